//! Pictures and data that the tests make for themselves.
#![allow(dead_code, reason = "each test binary uses a part")]

pub mod tiff_writer;

use std::sync::Arc;
use textonic::features::{FeatureConfig, InMemory, Purpose, pretrained};
use textonic::imaging::{Header, Picture, Plane, Samples};
use textonic::labels::Unit;
use textonic::labels::{Class, Label, Layer};
use textonic::math::{Matrix, Random};
use textonic::project::{Document, FileId, ImageEntry, ImageId};

pub fn grey(width: usize, height: usize, value: impl FnMut(usize, usize) -> u8) -> Picture {
    Picture::new(width, height, Samples::U8(Plane::from_fn(width, height, value).data)).unwrap()
}

pub fn noise(width: usize, height: usize, seed: u64) -> Picture {
    let mut random = Random::new(seed);
    grey(width, height, |_, _| random.below(256) as u8)
}

/// One of several kinds of texture as a function of place, so that it can be turned without resampling.
pub struct Texture {
    waves: Vec<[f32; 3]>,
}

impl Texture {
    /// Kind 0 is coarse blotches, 1 is stripes, 2 is fine grain, and 3 is a weave.
    pub fn new(kind: usize, seed: u64) -> Self {
        let mut random = Random::new(seed * 10 + kind as u64);
        let wave = |index: usize| {
            let (angle, rate) = match kind {
                0 => (6.3 * random.unit(), 0.2 + 0.2 * random.unit()),
                1 => (0.1 * random.unit(), 0.7 + 0.3 * random.unit()),
                2 => (6.3 * random.unit(), 1.2 + 0.7 * random.unit()),
                _ => (1.57 * (index % 2) as f32, 0.5 + 0.05 * random.unit()),
            };
            [rate * angle.cos(), rate * angle.sin(), 6.3 * random.unit()]
        };
        Self { waves: (0..16).map(wave).collect() }
    }

    pub fn at(&self, x: f32, y: f32) -> f32 {
        128.0 + 12.0 * self.waves.iter().map(|[u, v, phase]| (u * x + v * y + phase).sin()).sum::<f32>()
    }

    pub fn picture(&self, side: usize, angle: f32, gain: f32) -> Picture {
        let (sin, cos) = angle.sin_cos();
        let mut random = Random::new(side as u64);
        grey(side, side, |x, y| {
            let x = x as f32;
            let y = y as f32;
            (gain * (self.at(cos * x - sin * y, sin * x + cos * y) + 3.0 * random.normal())).round() as u8
        })
    }
}

pub fn texture(kind: usize, seed: u64) -> Picture {
    Texture::new(kind, seed).picture(64, 0.0, 1.0)
}

/// Three textures in slanted regions that move with the seed, and the index of the texture at each pixel.
pub fn mosaic(seed: u64) -> (Picture, Plane<u8>) {
    let truth = Plane::from_fn(192, 128, |x, y| ((x + y / 3 + 37 * seed as usize) / 78 % 3) as u8);
    let textures = [0, 1, 2].map(|kind| Texture::new(kind, seed));
    (grey(192, 128, |x, y| textures[usize::from(truth.at(x, y))].at(x as f32, y as f32) as u8), truth)
}

/// Dark discs with a radius of three pixels on a noisy ground of that brightness, one in each square of 24, and 1 on them.
pub fn particles(width: usize, height: usize, ground: f32, seed: u64) -> (Picture, Plane<u8>) {
    let mut random = Random::new(seed);
    let offsets = Plane::from_fn(width.div_ceil(24), height.div_ceil(24), |_, _| [0; 2].map(|_| 6 + random.below(12)));
    let truth = Plane::from_fn(width, height, |x, y| {
        let [across, down] = offsets.at(x / 24, y / 24);
        u8::from((x % 24).abs_diff(across).pow(2) + (y % 24).abs_diff(down).pow(2) <= 10)
    });
    (grey(width, height, |x, y| (ground - 25.0 * f32::from(truth.at(x, y)) + 6.0 * random.normal()) as u8), truth)
}

pub fn direct_labels(truth: &Plane<u8>) -> Layer {
    Layer::from_plane(truth, |class| Some(Label::direct(class.into())))
}

/// Points about one centre for each class, as positive values that sum to one.
pub fn clusters(classes: usize, each: usize, dims: usize, spread: f32, seed: u64) -> (Matrix, Vec<u16>) {
    let mut layout = Random::new(1);
    let mut random = Random::new(seed);
    let centres = Matrix::from_shape_simple_fn((classes, dims), || layout.normal());
    let mut rows = Matrix::from_shape_fn((classes * each, dims), |(row, column)| {
        (centres[(row % classes, column)] + spread * random.normal()).exp()
    });
    textonic::math::rows_mut(&mut rows).for_each(textonic::math::normalise);
    (rows, (0..classes * each).map(|row| (row % classes) as u16).collect())
}

pub fn config(features: &str, patch: Option<usize>) -> FeatureConfig {
    let unit = Unit::of_patch_side(patch);
    let config = FeatureConfig { features: features.parse().unwrap(), unit, ..FeatureConfig::default() };
    if config.uses_network() {
        install_network();
    }
    config
}

pub const WEIGHTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/weights/dinov2-small.safetensors");

pub fn install_network() {
    if !pretrained::is_installed() {
        pretrained::install(&std::fs::read(WEIGHTS).expect("`make weights` fetches them")).unwrap();
    }
}

pub fn image_id(number: usize) -> ImageId {
    ImageId { file: FileId(number as u128), page: 0 }
}

pub fn whole_label(picture: Picture, class: u16) -> (Picture, Layer) {
    let layer = Layer::filled(picture.width, picture.height, Some(Label::direct(class)));
    (picture, layer)
}

/// A document of the labelled pictures, in their order, and their features.
pub fn project(config: FeatureConfig, images: impl IntoIterator<Item = (Picture, Layer)>) -> (Document, InMemory) {
    let mut document = Document::default();
    let mut pictures = Vec::new();
    for (number, (picture, layer)) in images.into_iter().enumerate() {
        let header = Header { width: picture.width, height: picture.height, ..Header::default() };
        document.images.insert(
            image_id(number),
            ImageEntry { name: format!("{number}.png"), pages: 1, header, ..ImageEntry::default() },
        );
        for (_, label) in layer.rects().filter(|(_, label)| label.class != textonic::labels::IGNORED) {
            if document.class(label.class).is_none() {
                document.classes.push(Class::new(label.class, format!("kind {}", label.class), &document.classes));
            }
        }
        document.labels.extend((!layer.is_blank()).then(|| (image_id(number), Arc::new(layer))));
        pictures.push(picture);
    }
    let all_features = InMemory::extract(&config, pictures, Purpose::Both).unwrap();
    document.settings.config = config;
    (document, all_features)
}

pub fn share_equal<T: PartialEq>(a: &[T], b: &[T]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).filter(|(a, b)| a == b).count() as f32 / a.len() as f32
}

#[track_caller]
pub fn assert_close<'a>(
    found: impl IntoIterator<Item = &'a f32>,
    expected: impl IntoIterator<Item = &'a f32>,
    within: f32,
) {
    for (index, (found, expected)) in itertools::zip_eq(found, expected).enumerate() {
        assert!((found - expected).abs() <= within, "value {index} is {found}, not {expected}");
    }
}

#[track_caller]
pub fn assert_refused<T>(result: Result<T, impl std::fmt::Display>, cause: &str) {
    let error = result.err().unwrap_or_else(|| panic!("it was accepted, but should fail with \"{cause}\""));
    assert!(error.to_string().contains(cause), "\"{error}\" does not say \"{cause}\"");
}

/// Property tests run the same cases every time.
pub fn seeded(cases: u32) -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases,
        failure_persistence: None,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        ..Default::default()
    }
}
