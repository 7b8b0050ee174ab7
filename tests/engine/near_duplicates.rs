//! Shots of one specimen are found by their content, and nothing else is taken for them.

use crate::support::*;
use itertools::Itertools;
use std::borrow::Cow;
use std::sync::{Arc, Mutex};
use textonic::classify::{Method, Options};
use textonic::features::{FeatureConfig, FeatureSource, ImageFeatures};
use textonic::imaging::Picture;
use textonic::learn::cross_validation;
use textonic::math::Random;
use textonic::train::near_duplicates::{self, NearDuplicates};

/// A specimen of specks, of which `shot` 0 is plain, and the others are darker, cropped otherwise and noisy.
fn shot_of(specimen: u64, shot: usize, background: impl Fn(usize, usize) -> f32) -> Picture {
    let mut layout = Random::new(specimen);
    let specks = (0..80 * 80).map(|_| layout.normal()).collect_vec();
    let mut noise = Random::new(1000 * specimen + shot as u64);
    grey(200 - 3 * shot, 190 + 2 * shot, |x, y| {
        let x = x + 2 * shot;
        let level = background(x, y) + 12.0 * specks[y / 3 * 80 + x / 3];
        (level * (1.0 - 0.2 * shot as f32) + 3.0 * noise.normal()) as u8
    })
}

fn groups_of(pictures: impl IntoIterator<Item = Picture>) -> (Vec<u32>, NearDuplicates) {
    let (document, features) = project(config("riu2:8,1", None), pictures.into_iter().map(|own| whole_label(own, 0)));
    let mut images = document.training_spec().labelled_images;
    let count = near_duplicates::join_groups(&mut images, &features).unwrap();
    (images.iter().map(|image| image.group).collect(), count)
}

#[test]
fn other_exposures_and_crops_of_a_specimen_join_its_group() {
    let shots = itertools::iproduct!(0..4, 0..3).map(|(specimen, shot)| shot_of(specimen, shot, |_, _| 128.0));
    let lone = shot_of(9, 0, |_, _| 128.0);
    assert_eq!(
        groups_of(shots.chain([lone])),
        (vec![0, 0, 0, 3, 3, 3, 6, 6, 6, 9, 9, 9, 12], NearDuplicates { grouped: 12, ungrouped: 0 })
    );
}

#[test]
fn two_specimens_are_told_apart_in_any_order() {
    let shots = itertools::iproduct!(2..4, 0..2).map(|(specimen, shot)| shot_of(specimen, shot, |_, _| 128.0));
    for order in shots.permutations(4) {
        assert_eq!(groups_of(order).1, NearDuplicates { grouped: 4, ungrouped: 0 });
    }
}

#[test]
fn a_shared_shape_a_weave_or_a_blank_background_makes_no_duplicate() {
    let shape = |x: usize, y: usize| 128.0 + 60.0 * ((x * x + 2 * y * y) as f32 / 900.0).sin();
    let weave = |number: u64| {
        let wave = move |at: usize| ((at as f32 + 5.0 * number as f32) / 2.2).sin();
        shot_of(number, 0, move |x, y| 128.0 + 40.0 * wave(x) * wave(y))
    };
    let speck_on_black = |number: u64| grey(200, 200, |x, y| u8::from(x / 9 == number as usize && y / 9 == 7) * 200);
    let cases: [(&str, &dyn Fn(u64) -> Picture); 3] =
        [("shape", &|number| shot_of(number, 0, shape)), ("weave", &weave), ("blank", &speck_on_black)];
    for ((name, make), count) in itertools::iproduct!(cases, [8, 12]) {
        assert_eq!(groups_of((0..count).map(make)).1, NearDuplicates::default(), "{count} of {name}");
    }
    // Among weaves that are few, too.
    assert_eq!(groups_of((0..3).map(weave)).1, NearDuplicates::default());
}

#[test]
fn test_images_with_a_twin_in_training_are_counted() {
    let [(tested, tested_features), (taught, taught_features)] = [([1, 2, 3], 0), ([3, 4, 1], 1)].map(|(all, shot)| {
        let images = all.map(|specimen| whole_label(shot_of(specimen, shot, |_, _| 128.0), 0));
        let (document, features) = project(config("riu2:8,1", None), images);
        (document.training_spec().labelled_images, features)
    });
    let found = near_duplicates::between((&tested, &tested_features), (&taught, &taught_features)).unwrap();
    assert_eq!(found.ungrouped, 2);
}

/// Notes which images are read.
struct Watched<'a>(&'a dyn FeatureSource, Mutex<Vec<usize>>);

impl FeatureSource for Watched<'_> {
    fn image_features(&self, image: usize) -> textonic::Result<Arc<ImageFeatures>> {
        self.1.lock().unwrap().push(image);
        self.0.image_features(image)
    }

    fn picture(&self, image: usize) -> textonic::Result<Cow<'_, Picture>> {
        self.0.picture(image)
    }
}

#[test]
fn mixed_classes_are_read_in_one_pass_and_joined_apart() {
    let shots = itertools::iproduct!(0..2, 0..2, 0..2)
        .map(|(specimen, shot, class)| whole_label(shot_of(specimen, shot, |_, _| 128.0), class));
    let (document, features) = project(config("riu2:8,1", None), shots);
    let mut images = document.training_spec().labelled_images;
    let watched = Watched(&features, Mutex::default());
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    one_thread.install(|| near_duplicates::join_groups(&mut images, &watched)).unwrap();
    assert_eq!(*watched.1.lock().unwrap(), (0..8).collect_vec());
    assert_eq!(images.iter().map(|image| image.group).collect_vec(), [0, 1, 0, 1, 4, 5, 4, 5]);
}

#[test]
fn a_class_of_one_specimen_keeps_its_groups() {
    let shots = (0..3).map(|shot| shot_of(1, shot, |_, _| 128.0));
    assert_eq!(groups_of(shots), (vec![0, 1, 2], NearDuplicates { grouped: 0, ungrouped: 3 }));
}

#[test]
fn near_duplicates_cannot_vouch_for_each_other_though_nobody_grouped_them() {
    // The labels are arbitrary, so only a leak between the shots of a specimen could predict them.
    let shots = itertools::iproduct!(0..24, 0..3).map(|(specimen, shot)| {
        let texture = Texture::new(0, specimen);
        let picture = shot_of(specimen, shot, |x, y| texture.at(x as f32 / 2.0, y as f32 / 2.0));
        whole_label(picture, (specimen % 2) as u16)
    });
    let (mut document, features) = project(FeatureConfig::default(), shots);
    document.settings.training.classifier = Options { classifier: Method::Knn, k: 1, ..Options::default() };
    let evaluation = cross_validation::run(&document.training_spec(), &features).unwrap();
    assert!(evaluation.direct.accuracy().unwrap() < 0.7);
    let description = evaluation.description();
    assert!(description.contains("72 images have near-duplicates") && !description.contains("of its group"));
}
