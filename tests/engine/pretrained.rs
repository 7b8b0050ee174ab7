//! Features from the network, with its real weights.

use crate::models::labelled_mosaic;
use crate::reference;
use crate::support::*;
use itertools::iproduct;
use textonic::features::{Channels, FeatureConfig, FeatureReader, FeatureTransform, Purpose, Role};
use textonic::imaging::{Band, Header, IntensityRange, Picture, Samples};
use textonic::labels::{PatchRef, Unit};
use textonic::math::{self, Matrix};
use textonic::model::{Answer, Model, Verdict};
use textonic::train::Effort;

fn cosine(a: &[f32], b: &[f32]) -> f32 {
    let dot = |a: &[f32], b: &[f32]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f32>();
    dot(a, b) / (dot(a, a) * dot(b, b)).sqrt()
}

fn least_cosine(a: &Matrix, b: &Matrix) -> f32 {
    itertools::zip_eq(math::rows(a), math::rows(b)).map(|(a, b)| cosine(a, b)).fold(1.0, f32::min)
}

fn plain() -> FeatureConfig {
    config("dinov2", Some(14))
}

fn verdict(model: &Model, picture: &Picture) -> Verdict {
    let Ok(Answer::Class(verdict)) = model.classify(picture) else { panic!("expected a class") };
    verdict
}

#[test]
fn tokens_are_those_of_the_float_network_in_onnx_runtime() {
    let values = iproduct!(0..28, 0..42, 0..3).map(|(y, x, colour)| (5 * x + x * y * (colour + 1) / 7) as u8);
    let picture = Picture::new(42, 28, Samples::U8(values.collect())).unwrap();
    let least = least_cosine(&plain().features_of(&picture).unwrap(), &reference("tokens"));
    assert!(least > 0.995, "{least}");
}

#[test]
fn grey_rgb_deep_and_banded_forms_of_a_picture_give_its_tokens() {
    let bytes = texture(0, 0).to_bytes(None);
    let expected = plain().features_of(&texture(0, 0)).unwrap();
    let repeated = |count| Samples::U8(bytes.iter().flat_map(|&value| vec![value; count]).collect());
    let twelve_bits = FeatureConfig { range: Some(IntensityRange { black: 0.0, white: 4080.0 }), ..plain() };
    let header = Header { bands: vec![Band::default(); 5], ..Header::default() };
    let five_bands = FeatureConfig { channels: Channels::proposed(&[&header]), ..plain() };
    let deep = Samples::U16(bytes.iter().map(|&value| 16 * u16::from(value)).collect());
    for (config, samples) in [(plain(), repeated(3)), (twelve_bits, deep)] {
        let found = config.features_of(&Picture::new(64, 64, samples).unwrap()).unwrap();
        assert!(least_cosine(&found, &expected) > 0.999, "{config:?}");
    }

    // A composite has its own tints, but must still show what any one band holds.
    let with_band = |band: usize, kind: usize| {
        let other = texture(kind, 0).to_bytes(None);
        let values = iproduct!(0..bytes.len(), 0..5).map(|(at, own)| if own == band { other[at] } else { 128 });
        five_bands.features_of(&Picture::of_bands(64, 64, 5, Samples::U8(values.collect())).unwrap()).unwrap()
    };
    for band in 0..5 {
        assert!(least_cosine(&with_band(band, 0), &with_band(band, 1)) < 0.9, "band {band}");
    }
}

#[test]
fn tiles_meet_without_a_seam() {
    // Single tokens are too noisy to show a seam, so these are the means of each column of them.
    let columns_of = |cols: usize| {
        let tokens = plain().features_of(&noise(14 * cols, 14 * 12, 0)).unwrap();
        math::sums_by_label(tokens.view(), (0..tokens.nrows()).map(|token| token % cols), cols).0
    };
    let gap = |columns: &Matrix, a: usize, b: usize| 1.0 - cosine(math::row(columns, a), math::row(columns, b));
    let abutting = gap(&columns_of(30), 29, 0);
    let tiled = columns_of(90);
    // The image's own edges do differ from the rest.
    let widest = (3..86).map(|col| gap(&tiled, col, col + 1)).fold(0.0, f32::max);
    assert!(widest < abutting / 2.0, "{widest} against {abutting} between tiles that only abut");
}

#[test]
fn rows_that_are_read_in_parts_equal_those_read_at_once() {
    let config = config("pretrained", Some(4));
    let (_, images) = project(config.clone(), (0..2).map(labelled_mosaic));
    let picks = [vec![3, 700], Vec::from_iter(5..1400)];
    let patch_refs = |(image, own): (u32, &Vec<usize>)| {
        Vec::from_iter(own.iter().map(|&patch| PatchRef { image, patch: patch as u32 }))
    };
    let patch_refs: Vec<PatchRef> = (0..).zip(&picks).flat_map(patch_refs).collect();
    let found = FeatureReader { config: &config, source: &images }.rows(&patch_refs, &FeatureTransform::default());
    let all = |image: usize| math::select(config.expand(&images.features[image], None).view(), &picks[image]);
    assert_eq!(found.unwrap(), math::stack(&[all(0), all(1)], config.expanded_dims()));

    let blocks = config.spec().blocks().clone();
    assert_eq!(blocks.views()[1], blocks.columns(|block| block.role == Role::Learned), "a view of its own");
}

#[test]
fn tokens_depend_on_neither_the_patches_nor_the_fast_features() {
    let [first, second] = [config("pretrained", Some(4)), config("riu2:8,1 pretrained", Some(23))];
    assert_eq!(first.token_config(), second.token_config());
    let tokens = |config: &FeatureConfig| config.tokens(&texture(1, 0), Purpose::Both).unwrap();
    assert_eq!(tokens(&first), tokens(&second));
    assert_ne!(first.token_config(), FeatureConfig { unit: Unit::Image, ..first.clone() }.token_config());
}

#[test]
fn pictures_of_any_shape_have_finite_features() {
    for (patch, (width, height)) in iproduct!([None, Some(8)], [(1, 1), (2, 300), (900, 3), (15, 13)]) {
        let config = config("pretrained", patch);
        let features = config.extract(&noise(width, height, 0), Purpose::Both).unwrap();
        let rows = [Some(config.expand(&features, None)), config.expand_augmented(&features)];
        assert!(rows.iter().flatten().all(|rows| rows.iter().all(|value| value.is_finite())), "{width}x{height}");
    }
}

#[test]
fn a_model_with_the_network_segments_from_its_file_and_names_its_weights() {
    let (document, images) = project(config("pretrained", Some(8)), (0..3).map(labelled_mosaic));
    let file = document.training_spec().train(&images, Effort::Full).unwrap().model.to_bytes();
    assert!(String::from_utf8_lossy(&file).contains(textonic::features::pretrained::SOURCE_SHA256));
    assert!(file.len() < 2_000_000, "it does not hold them");
    let (picture, truth) = mosaic(99);
    let Ok(Answer::Mask(mask)) = Model::from_bytes(&file).unwrap().classify(&picture) else { panic!("no mask") };
    let accuracy = share_equal(&mask.data, &truth.map(|kind| 2 * kind + 2).data);
    assert!(accuracy > 0.95, "{accuracy}");
}

#[test]
fn whole_images_keep_their_class_when_turned_and_an_untaught_one_is_unknown() {
    let images = iproduct!(0..3, 0..6).map(|(kind, seed)| whole_label(texture(kind, seed), kind as u16));
    let (document, images) = project(config("pretrained", None), images);
    let model = document.training_spec().train(&images, Effort::Full).unwrap().model;
    for (kind, angle) in iproduct!(0..3, [0.0, 0.5, 0.8, 1.57, 3.0]) {
        assert_eq!(verdict(&model, &Texture::new(kind, 50).picture(64, angle, 1.0)).class, kind, "at {angle}");
    }
    assert!(!verdict(&model, &texture(1, 50)).unknown);
    assert!(verdict(&model, &particles(64, 64, 120.0, 0).0).unknown);
}

#[test]
fn a_small_flaw_decides_the_class_of_a_whole_image() {
    let part = |seed: u64| {
        let grain = Texture::new(2, seed);
        let [across, down] = [37, 61].map(|stride| 15 + stride * seed as usize % 98);
        let is_hole = |x: usize, y: usize| seed % 2 == 1 && x.abs_diff(across).pow(2) + y.abs_diff(down).pow(2) < 20;
        grey(128, 128, |x, y| if is_hole(x, y) { 50 } else { grain.at(x as f32, y as f32) as u8 })
    };
    let (document, images) = project(config("pretrained", None), (0..12).map(|n| whole_label(part(n), n as u16 % 2)));
    let model = document.training_spec().train(&images, Effort::Full).unwrap().model;
    for seed in 20..28 {
        assert_eq!(verdict(&model, &part(seed)).class, seed as usize % 2, "{seed}");
    }
}
