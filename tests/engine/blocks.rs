//! Families of features in combination, and what training does with their blocks.

use crate::models::labelled_mosaic;
use crate::support::*;
use textonic::classify::Method;
use textonic::features::{FeatureSpec, FeatureTransform, Purpose, Role, family_names};
use textonic::imaging::{Header, Picture, Samples};
use textonic::labels::Unit;
use textonic::math;
use textonic::model::{Answer, Model};
use textonic::train::{Decision, Effort};

fn every_family() -> Vec<String> {
    let specs = family_names().into_iter().map(|name| name.replace("P,R", "8,1"));
    specs.filter(|spec| !spec.parse::<FeatureSpec>().unwrap().uses_network()).collect()
}

/// Texture 0 in red, or in green.
fn tinted(class: u16, seed: u64) -> Picture {
    let pixel = |grey: u8| if class == 0 { [grey, grey / 2, grey / 2] } else { [grey / 2, grey / 4 * 3, grey / 2] };
    Picture::new(64, 64, Samples::U8(texture(0, seed).to_bytes(None).into_iter().flat_map(pixel).collect())).unwrap()
}

#[test]
fn every_family_gives_the_blocks_that_it_declares() {
    for name in every_family() {
        let config = config(&name, Some(32));
        let spec = config.spec();
        let features = config.extract(&tinted(0, 0), Purpose::Training).unwrap();
        let rows = config.expand(&features, None);
        assert!(spec.blocks().columns(|block| block.is_local() && !block.is_tentative).len() >= 2, "{name}");
        assert_eq!(features.rows.dim(), (4, spec.stored_blocks().dims()), "{name}");
        assert_eq!(rows.dim(), (4, spec.blocks().dims()), "{name}");
        assert_eq!(spec.blocks().are_non_negative(), rows.iter().all(|&value| value >= 0.0), "{name}");
    }
}

#[test]
fn any_two_families_give_side_by_side_what_each_gives_alone() {
    let picture = tinted(1, 0).resized(24, 16);
    let rows = |spec: &str| config(spec, Some(8)).features_of(&picture).unwrap();
    for (first, second) in itertools::iproduct!(every_family(), ["scene", "material", "centiles"]) {
        let expected = math::join(&[rows(&first), rows(second)]);
        assert_eq!(rows(&format!("{first} {second}")), expected, "{first} with {second}");
    }
}

#[test]
fn a_family_keeps_its_augmentation_in_any_company() {
    let extract = |spec: &str| config(spec, None).extract(&texture(1, 0), Purpose::Training).unwrap();
    let alone = extract("material");
    let other = extract("riu2:8,1");
    assert_eq!(other.augmented, None);
    assert_ne!(alone.augmented.as_ref(), Some(&alone.rows));
    assert_eq!(extract("riu2:8,1 material").augmented, Some(math::join(&[other.rows, alone.augmented.unwrap()])));
}

#[test]
fn a_combination_trains_on_the_augmented_examples_too() {
    let images = itertools::iproduct!(0..2, 0..3).map(|(kind, seed)| whole_label(texture(kind, seed), kind as u16));
    let (mut document, features) = project(config("riu2:8,1 material scene", None), images);
    document.settings.training.classifier.classifier = Method::Knn;
    let file = document.training_spec().train(&features, Effort::Full).unwrap().model.to_bytes();
    let tensors = safetensors::SafeTensors::deserialize(&file[20..]).unwrap();
    assert_eq!(tensors.tensor("classifier.rows").unwrap().shape()[0], 2 * 6);
}

#[test]
fn hue_is_on_trial_in_any_company() {
    for spec in ["material", "riu2:8,1 material"] {
        let images = (0..24).map(|seed| whole_label(tinted(seed as u16 % 2, seed), seed as u16 % 2));
        let (document, features) = project(config(spec, None), images);
        let decisions = document.training_spec().train(&features, Effort::Full).unwrap().decisions;
        assert_eq!(decisions, [Decision::ColourIsUsed], "{spec}");
    }
}

#[test]
fn scene_combines_with_other_families_from_training_to_the_file() {
    let (picture, truth) = mosaic(99);
    for (spec, bins) in [("riu2:16,2 scene", None), ("scene centiles", None), ("scene riu2:16,2", Some(8))] {
        let (mut document, features) = project(config(spec, Some(8)), (0..8).map(labelled_mosaic));
        document.settings.training.bins = bins;
        let trained = document.training_spec().train(&features, Effort::Full).unwrap();
        let expected = bins.is_none().then_some(Decision::Position { is_used: false, held_out: 2 });
        let of_patches = trained.decisions.iter().filter(|decision| !matches!(decision, Decision::Pixels { .. }));
        assert_eq!(Vec::from_iter(of_patches), Vec::from_iter(&expected), "{spec}");
        let model = Model::from_bytes(&trained.model.to_bytes()).unwrap();
        let Ok(Answer::Mask(mask)) = model.classify(&picture) else { panic!("expected a mask") };
        let accuracy = share_equal(&mask.data, &truth.map(|kind| 2 * kind + 2).data);
        assert!(accuracy > 0.9, "{spec}: {accuracy}");
    }
}

#[test]
fn the_two_views_are_texture_and_colour_or_else_fine_and_coarse() {
    let views = |spec: &str| spec.parse::<FeatureSpec>().unwrap().blocks().views();
    assert_eq!(views("centiles riu2:8,1"), [Vec::from_iter(15..25), Vec::from_iter(0..15)]);
    assert_eq!(views("riu2:8,1+16,2"), [Vec::from_iter(0..10), Vec::from_iter(10..28)]);
    assert_eq!(views("riu2:8,1"), [Vec::from_iter(0..5), Vec::from_iter(5..10)]);

    let config = config("scene", Some(16));
    let spec = config.spec();
    let views_of = |picture: &Picture| {
        let features = config.extract(picture, Purpose::Training).unwrap();
        spec.blocks().views_of(&config.expand(&features, None))
    };
    let local = |is_wanted: fn(&textonic::features::Block) -> bool| {
        spec.blocks().columns(|block| block.is_local() && is_wanted(block))
    };
    assert_eq!(views_of(&tinted(0, 0))[1], local(|block| block.role == Role::Colour));
    assert_eq!(views_of(&texture(0, 0))[1], local(|block| block.is_coarse));
    // Six of colour in each of the three pools, and two of its edges in the two wider ones.
    assert_eq!(views_of(&tinted(0, 0))[1].len(), 3 * 6 + 2 * 2);
}

#[test]
fn a_spec_is_saved_with_its_versions_and_reads_back() {
    let spec: FeatureSpec = "riu2:8,1+16,2~2 centiles".parse().unwrap();
    assert_eq!(spec.to_versioned(), "riu2@1:8,1+16,2~2 centiles@1");
    assert_eq!(FeatureSpec::default().resolved(Unit::Patch(8)).to_versioned(), "scene@1");
    for name in every_family() {
        let spec: FeatureSpec = name.parse().unwrap();
        assert_eq!(FeatureSpec::parse_saved(&spec.to_versioned()).unwrap(), spec);
        assert_eq!(FeatureSpec::parse_saved(&spec.to_string()).unwrap(), spec);
    }
    assert_refused(FeatureSpec::parse_saved("scene@99"), "update Textonic");
}

#[test]
fn a_histogram_beside_scene_keeps_its_proportions_and_counts_as_much() {
    let config = config("scene lbpc", Some(16));
    let features = config.extract(&mosaic(0).0, Purpose::Training).unwrap();
    let rows = config.expand(&features, None);
    for transform in [
        FeatureTransform::for_map(&config, &rows, 1),
        config.local_columns().standardised(config.spec().blocks(), &rows),
    ] {
        let variances = transform.apply(&rows).var_axis(ndarray::Axis(0), 0.0).to_vec();
        let first_bin = variances.len() - 2048;
        let ratio = variances[first_bin..].iter().sum::<f32>() / variances[..first_bin].iter().sum::<f32>();
        assert!((0.6..=1.0).contains(&ratio), "{ratio}");
        assert!(itertools::Itertools::all_equal(&mut transform.scaler.unwrap().gain[first_bin..].iter()));
    }
}

#[test]
fn a_histogram_beside_scene_gets_a_patch_that_can_fill_it() {
    let header = Header { width: 512, height: 384, ..Header::default() };
    let unit = |spec: &str| config(spec, Some(2)).with_fitting_patch(&[&header]).unit;
    assert_eq!(["scene", "lbpc", "scene lbpc"].map(unit), [8, 16, 16].map(Unit::Patch));
}

#[test]
fn a_transform_cannot_repeat_a_column() {
    assert_eq!(FeatureTransform::of_columns(vec![0, 2]).output_dims(3), Some(2));
    assert_eq!(FeatureTransform::of_columns(vec![2, 2]).output_dims(3), None);
    assert_eq!(FeatureTransform::of_columns(vec![0, 3]).output_dims(3), None);
}
