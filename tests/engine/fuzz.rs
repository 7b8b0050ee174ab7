//! Damaged input is refused or read, and never panics. `FUZZ_CASES` runs more cases than the usual few.

use crate::documents::{FIRST_VERSION, open};
use crate::support::*;
use strum::VariantArray;
use textonic::exchange::label_table::LabelTable;
use textonic::features::FeatureConfig;
use textonic::features::{FeatureSpec, PRESETS};
use textonic::imaging;
use textonic::math::Random;
use textonic::model::Model;
use textonic::project::format;
use textonic::train::Effort;

/// Calls `read` on copies of `clean` with a few bytes changed, cut out or repeated, mostly near the two ends.
fn fuzz(clean: &[u8], alphabet: &[u8], read: impl Fn(&[u8])) {
    let cases = std::env::var("FUZZ_CASES").map_or(300, |cases| cases.parse().unwrap());
    let mut random = Random::new(clean.len() as u64);
    for _ in 0..cases {
        let mut bytes = clean.to_vec();
        for _ in 0..=random.below(3) {
            let near = random.below(bytes.len().clamp(1, 200));
            let at = [near, bytes.len().saturating_sub(near + 1), random.below(bytes.len().max(1))][random.below(3)];
            let new = alphabet.get(random.below(alphabet.len() + 1)).copied().unwrap_or(random.below(256) as u8);
            let (removed, added) = [(1, 1), (1, 1), (1, 1), (0, 1), (0, 9), (3, 0)][random.below(6)];
            bytes.splice(at..(at + removed).min(bytes.len()), vec![new; added]);
        }
        read(&bytes);
    }
}

#[test]
fn feature_specs() {
    for preset in PRESETS.iter() {
        fuzz(preset.spec.as_bytes(), b"0123456789,.+:~ -e", |bytes| {
            if let Ok(features) = String::from_utf8_lossy(bytes).parse::<FeatureSpec>() {
                assert_eq!(features.to_string().parse().as_ref(), Ok(&features));
                FeatureConfig { features, ..FeatureConfig::default() }.features_of(&noise(5, 4, 0)).unwrap();
            }
        });
    }
}

#[test]
fn sun_rasters() {
    for (depth, kind) in itertools::iproduct!([1, 8, 24, 32], 1..=3) {
        fuzz(&crate::formats::sun_raster(depth, kind, &[5; 12], &[0x80; 40]), &[0, 1, 0x80, 255], |bytes| {
            assert!(imaging::decode(bytes, 0).is_err() || imaging::headers(bytes).is_ok());
        });
    }
}

#[test]
fn tiffs() {
    let ome = tiff_writer::ome(r#"SizeC="2" SizeZ="1" PhysicalSizeX="2""#, r#"<TiffData IFD="0" PlaneCount="2"/>"#);
    let tile = tiff_writer::Page::new(9, 9, vec![vec![1; 512]]).with(277, &[2]).with(322, &[16]).with(323, &[16]);
    let stack = tiff_writer::file(&[tile.clone().with_text(270, ome), tile.with(317, &[2]).with(338, &[2])]);
    for file in crate::instruments::compressed_checks().into_iter().map(|(_, page)| page.file()).chain([stack]) {
        fuzz(&file, &[0, 1, 2, 3, 16, 255], |bytes| {
            // A damaged size can be within the limits, and then takes long to be found false.
            if imaging::headers(bytes).is_ok_and(|pages| pages[0].width * pages[0].height < 100_000)
                && let Ok(picture) = imaging::decode(bytes, 0)
            {
                assert_eq!(picture.to_bytes(None).len(), picture.width * picture.height * picture.channels);
            }
        });
    }
}

#[test]
fn label_tables() {
    fuzz(b"title\nimage;label;group\na.png;\"x\";1\n", b"\";,\n\r' ", |bytes| {
        let table = textonic::text::decode(bytes).and_then(|text| LabelTable::parse(&text));
        assert!(table.iter().flat_map(|table| &table.rows).all(|row| !row.image.is_empty()));
    });
}

#[test]
fn project_files_and_their_records() {
    let document = open(FIRST_VERSION).unwrap();
    fuzz(FIRST_VERSION, &[0, 255], |bytes| {
        assert!(open(bytes).iter().all(|opened| *opened == document), "damage went unnoticed")
    });
    let records: Vec<(String, String)> =
        document.records().iter().map(format::encode).map(|(key, text)| (key, text.unwrap())).collect();
    for (damaged, text) in &records {
        fuzz(text.as_bytes(), b"0123456789", |bytes| {
            let pairs = records.iter().map(|(key, text)| {
                (key.clone(), if key == damaged { String::from_utf8_lossy(bytes).into() } else { text.clone() })
            });
            for labelled_image in
                format::decode_document(pairs).iter().flat_map(|document| document.training_spec().labelled_images)
            {
                assert_eq!(
                    labelled_image.layer.patch_labels(&labelled_image.layout).len(),
                    labelled_image.layout.grid.count()
                );
            }
        });
    }
}

#[test]
fn model_files_of_version_1_even_with_a_checksum_that_fits() {
    fuzz_model_file(include_bytes!("../fixtures/version-1/bins.textonic"));
    fuzz_model_file(include_bytes!("../fixtures/version-1/discs.textonic"));
}

#[test]
fn model_files_even_with_a_checksum_that_fits() {
    let (document, all_features) = project(config("riu2:4,1", Some(32)), (0..2).map(crate::models::labelled_mosaic));
    for &classifier in textonic::classify::Method::VARIANTS {
        let mut training_spec = document.training_spec();
        training_spec.options.classifier.classifier = classifier;
        let clean = training_spec.train(&all_features, Effort::Full).unwrap().model.to_bytes();
        fuzz_model_file(&clean);
    }
}

#[test]
fn model_files_with_a_pixel_stage_even_with_a_checksum_that_fits() {
    fuzz_model_file(include_bytes!("../fixtures/version-2/pixels.textonic"));
}

fn fuzz_model_file(clean: &[u8]) {
    fuzz(clean, &[0, 1, 2, b'0', b'9', 0x7F, 0x80, 255], |bytes| {
        assert!(
            bytes == clean || bytes.get(12..) == clean.get(12..) || Model::from_bytes(bytes).is_err(),
            "damage went unnoticed"
        );
        let body = bytes.get(20..).unwrap_or_default();
        if let Ok(model) =
            Model::from_bytes(&[&clean[..12], &xxhash_rust::xxh3::xxh3_64(body).to_le_bytes(), body].concat())
        {
            let image_features =
                model.config.extract(&noise(40, 40, 0), textonic::features::Purpose::Answering).unwrap();
            model.examine(&image_features, &|| Ok(std::borrow::Cow::Owned(noise(40, 40, 0))), (40, 40)).unwrap();
        }
    });
}
