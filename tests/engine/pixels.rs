//! Bands, empty pixels and the intensity range, from the features to the answer.

use crate::support::tiff_writer::{self, Page};
use crate::support::*;
use itertools::{Itertools, izip};

use textonic::features::{Channels, FeatureConfig, PRESETS};
use textonic::imaging::mask::UNLABELLED;
use textonic::imaging::{self, Header, Mask, Picture, PixelSize, Plane, Samples};
use textonic::labels::{Label, Layer};
use textonic::learn::evaluation;
use textonic::model::{Answer, Model};
use textonic::project::{Document, Edit, format};
use textonic::train::Effort;

const PATCH: usize = 8;

fn train(config: FeatureConfig, images: impl IntoIterator<Item = (Picture, Layer)>) -> Model {
    let (mut document, features) = project(config, images);
    document.settings.training.classifier.classifier = textonic::classify::Method::Logistic;
    let model = document.training_spec().train(&features, Effort::Answers).unwrap().model;
    Model::from_bytes(&model.to_bytes()).unwrap()
}

fn layer(truth: &Mask) -> Layer {
    Layer::from_plane(truth, |id| Some(Label::direct(id.into())))
}

fn mask(model: &Model, picture: &Picture) -> Mask {
    let Answer::Mask(mask) = model.classify(picture).unwrap() else { panic!("expected a mask") };
    mask
}

fn header(picture: &Picture) -> Header {
    Header::default().measured(picture)
}

/// Loud noise in the first two bands, and the mosaic, ten thousand times fainter, in the third.
fn in_bands(seed: u64) -> (Picture, Mask) {
    let (grey, truth) = mosaic(seed);
    let [first, second] = [1, 2].map(|band| noise(grey.width, grey.height, 10 * seed + band).to_bytes(None));
    let pixels = izip!(first, second, grey.to_bytes(None));
    let values = pixels.flat_map(|(a, b, c)| [100.0 * f32::from(a), 100.0 * f32::from(b), 0.01 * f32::from(c)]);
    let picture = Picture::of_bands(grey.width, grey.height, 3, Samples::F32(values.collect())).unwrap();
    (Picture { bands: ["A", "B", "C"].map(String::from).into(), ..picture }, truth)
}

#[test]
fn every_band_reaches_the_model_which_finds_them_by_name_or_refuses() {
    let images = || (0..2).map(in_bands).map(|(picture, truth)| (picture, layer(&truth)));
    let (new, truth) = in_bands(5);
    let proposed =
        FeatureConfig { unit: config("auto", Some(PATCH)).unit, ..FeatureConfig::propose(&[&header(&new)], false) };
    let model = train(proposed.clone(), images());
    let answer = mask(&model, &new);
    assert!(share_equal(&answer.data, &truth.data) > 0.85);

    let reordered = Picture { bands: ["C", "A", "B"].map(String::from).into(), ..new.select(&[2, 0, 1]) };
    assert_eq!(mask(&model, &reordered), answer);
    let renamed = Picture { bands: ["A", "B", "D"].map(String::from).into(), ..new.clone() };
    assert_refused(model.classify(&renamed), "lacks channel 3 (C): it has A, B, D");
    assert_refused(model.classify(&mosaic(5).0), "it is grey");
    assert_refused(model.classify(&new.select(&[0, 1, 2])), "it is RGB");

    let channels = Channels::chosen(&[&header(&new)], &["1".into(), "b".into()]).unwrap();
    let blind = train(FeatureConfig { channels, ..proposed }, images());
    assert!(share_equal(&mask(&blind, &new).data, &truth.data) < 0.6);
    assert_refused(Channels::chosen(&[&header(&new)], &["4".into()]), "the images have 1 (A), 2 (B), 3 (C)");
}

#[test]
fn the_features_of_bands_are_those_of_each_as_a_grey_image() {
    let greys = [0, 1, 2, 3].map(|kind| texture(kind, 1));
    let planes = greys.each_ref().map(|grey| grey.to_bytes(None));
    let values = (0..64 * 64).flat_map(|at| planes.each_ref().map(|plane| plane[at]));
    let picture = Picture::of_bands(64, 64, 4, Samples::U8(values.collect())).unwrap();
    for preset in PRESETS.iter() {
        let plain = config(preset.spec, Some(32));
        let of_bands = FeatureConfig { channels: Channels::proposed(&[&header(&picture)]), ..plain.clone() };
        let expected = textonic::math::join(&greys.each_ref().map(|grey| plain.features_of(grey).unwrap()));
        assert_eq!(of_bands.features_of(&picture).unwrap(), expected, "{}", preset.spec);
    }
}

/// A slanted border, and single pixels elsewhere.
fn is_empty(x: usize, y: usize) -> bool {
    x < 50 + y / 4 || (x * 7 + y * 13).is_multiple_of(97)
}

/// The mosaic with empty pixels, which hold `hidden`.
fn holed(seed: u64, hidden: u8) -> (Picture, Mask) {
    let (whole, truth) = mosaic(seed);
    let bytes = whole.to_bytes(None);
    let mut picture =
        grey(whole.width, whole.height, |x, y| if is_empty(x, y) { hidden } else { bytes[y * whole.width + x] });
    picture.mark_empty(Plane::from_fn(whole.width, whole.height, is_empty));
    (picture, truth)
}

#[test]
fn what_empty_pixels_hold_changes_no_feature() {
    for (preset, patch) in itertools::iproduct!(PRESETS.iter(), [None, Some(48)]) {
        let [dark, bright] =
            [0, 255].map(|hidden| config(preset.spec, patch).features_of(&holed(0, hidden).0).unwrap());
        assert_eq!(dark, bright, "{}", preset.spec);
        assert!(patch.is_none() || dark.row(0).iter().all(|&value| value == 0.0));
    }
}

#[test]
fn empty_pixels_are_never_trained_on_classified_or_counted() {
    let mislabelled = |seed| {
        let (picture, truth) = holed(seed, 200);
        (
            picture,
            layer(&Plane::from_fn(truth.width, truth.height, |x, y| if is_empty(x, y) { 9 } else { truth.at(x, y) })),
        )
    };
    let config = config("auto", Some(PATCH));
    let model = train(config.clone(), (0..3).map(mislabelled));
    assert_eq!(model.classes.iter().map(|class| class.id).collect_vec(), [0, 1, 2]);

    let (picture, truth) = holed(5, 0);
    let expected = Plane::from_fn(truth.width, truth.height, is_empty);
    let with_data = expected.data.iter().filter(|&&is_empty| !is_empty).count();
    let found = mask(&model, &picture);
    assert_eq!(found.map(|id| id == UNLABELLED), expected);
    assert!(izip!(&found.data, &truth.data).filter(|(a, b)| a == b).count() > with_data * 85 / 100);
    assert_eq!(model.report(&picture).unwrap().areas.counted, with_data as u64);
    let (document, features) = project(config, [mislabelled(5)]);
    let spec = document.training_spec();
    let tested = evaluation::test(&model, &spec.classes, &spec.labelled_images, &features).unwrap();
    assert_eq!(tested.direct.total(), with_data as u64);

    let whole = train(
        FeatureConfig::default(),
        (0..4).map(|seed| whole_label(texture(seed % 2, seed as u64), seed as u16 % 2)),
    );
    let nothing = Picture::new(8, 8, Samples::F32(vec![f32::NAN; 64])).unwrap();
    assert_refused(whole.classify(&nothing), "all of the image's pixels are empty");
}

#[test]
fn an_image_far_outside_the_models_intensity_range_is_flagged() {
    let deep = |seed: usize, gain: u16| {
        let words = texture(seed % 2, seed as u64).to_bytes(None).into_iter().map(|byte| gain * u16::from(byte));
        Picture::new(64, 64, Samples::U16(words.collect())).unwrap()
    };
    for (taught, other, side) in [(16, 256, "far above"), (256, 16, "far below"), (256, 64, "far below")] {
        let config = FeatureConfig::propose(&[&header(&deep(0, taught))], true);
        let mut model = train(config, (0..6).map(|seed| whole_label(deep(seed, taught), seed as u16 % 2)));
        let warning = |model: &Model, gain| model.report(&deep(9, gain)).unwrap().warning;
        assert!(warning(&model, other).is_some_and(|warning| warning.contains(side)), "{taught} on {other}");
        assert_eq!([taught, taught / 2].map(|gain| warning(&model, gain)), [None, None]);
        // As a model of format 1 is.
        model.exposure = None;
        assert_eq!([taught, other].map(|gain| warning(&model, gain).is_some()), [false, other != 64]);
    }
}

#[test]
fn an_older_project_keeps_its_pages_and_gets_the_true_pixel_size() {
    let description = "ImageJ=1.54\nimages=2\nchannels=2\n";
    let first =
        Page::new(4, 2, vec![vec![1; 8]]).with_text(270, description).with_text(34682, "[Scan]\nPixelWidth=2e-6");
    let file = tiff_writer::file(&[first, Page::new(4, 2, vec![vec![2; 8]])]);
    let id = textonic::project::FileId::of(&file);
    let record = |key: String, name: &str| {
        let rest = r#""width":4,"height":2,"colour":false,"deep":false,"taken":5,"microns_per_pixel":396.875,"excluded":false"#;
        (format!("images/{key}"), format!(r#"{{"name":"{name}","pages":2,{rest}}}"#))
    };
    let saved = [record(format!("{id}-0"), "a.tif"), record(format!("{id}-1"), "a.tif"), record("1-0".into(), "b.png")];
    let reopened = |document: &Document| {
        let saved = document.records().into_iter().map(|record| format::encode(&record));
        format::decode_document(saved.map(|(key, text)| (key, text.unwrap()))).unwrap()
    };
    let sizes = |document: &Document| {
        document.images.values().map(|entry| document.calibration(entry).map(|own| own.size)).collect_vec()
    };
    let mut document = format::decode_document(saved).unwrap();
    assert_eq!(sizes(&document), [None; 3]);
    assert_eq!(reopened(&document), document);

    document.apply(&Edit::new("", document.settle_headers(id, &imaging::survey_split(&file).unwrap())));
    let stated = PixelSize::new(2.0, 2.0);
    assert_eq!(sizes(&document), [None, stated, stated]);
    assert!(
        document.headers()[1..]
            .iter()
            .all(|header| header.is_split && !header.is_provisional && header.taken == Some(5))
    );
    document.apply(&Edit::new("", document.adopt_print_sizes()));
    assert_eq!(sizes(&document), [PixelSize::new(396.875, 396.875), stated, stated]);

    document.settings.config = FeatureConfig::propose(&[&header(&in_bands(0).0)], false);
    document.settings.shown_channels = vec![2];
    assert_eq!(reopened(&document), document);
}
