//! Fits what an operator needs beside the answer: a small map to follow the material on, and the limit for "unknown".

use super::Grouping;
use super::trainer::Fit;
use crate::Result;
use crate::classify::{Examples, LabelledSom};
use crate::features::{FeatureConfig, FeatureTransform};
use crate::labels::Unit;
use crate::maps::{Lattice, Som, SomOptions, Topology};
use crate::math::{self, Matrix, Random, References};
use crate::model::{DisplaySom, FittedSom, NoveltyDetector};

/// Enough for a map this small, and for a quantile of their distances.
pub const MAX_EXAMPLES: usize = 2000;
/// From 3x3 to 8x8: a map that is read at a glance.
const MIN_NODES: usize = 9;
const MAX_NODES: usize = 64;
/// Between the radius of a smooth map and that of one whose nodes are pure.
const RADIUS: f32 = 0.5;
/// Every frame is compared with each of them, and the model file holds them.
const PROTOTYPES: usize = 120;

/// The share of held-out samples that are within the limit. One patch must be rarer to count than one image.
const KNOWN_PATCHES: f32 = 0.99;
const KNOWN_IMAGES: f32 = 0.96;
const KNOWN_BY_CLASSIFIER: f32 = 0.95;
/// The same for the mask of a single class. Smoothing wins back most of the rest.
const KNOWN_IN_MASK: f32 = 0.8;
/// Few samples say little of the tail, so this many of them double the limit.
const FEW_SAMPLES: f32 = 12.0;
/// Neighbouring frames or patches are more alike than new ones will be, which widens the limit by this factor.
const ALLOWANCE_FOR_NEIGHBOURS: f32 = 3.0;

/// `examples` are full rows from `images` images.
pub fn fit(
    config: &FeatureConfig,
    examples: &Examples,
    fit: &Fit,
    images: usize,
    grouping: Grouping,
) -> Result<(DisplaySom, NoveltyDetector)> {
    // A classifying SOM is its own display, so the lit node never contradicts the answer.
    let display = match fit.classifier.as_som() {
        Some(LabelledSom { som, .. }) => {
            let shares = fit.classifier.predict_proba(som.codebook.view());
            let node_classes = math::rows(&shares).map(|shares| math::argmax(shares) as u16).collect();
            DisplaySom::new(FittedSom { transform: fit.transform.clone(), som: som.clone() }, node_classes)
        }
        None => fit_map(config, examples, images)?,
    };
    let classifier_limit = match (fit.classifier.held_out(), config.unit) {
        (Some(held_out), Unit::Image) => {
            // That score is a product of two distances, so the allowance counts twice.
            let once = limit(held_out.novelty_scores.clone(), KNOWN_BY_CLASSIFIER, grouping);
            once.map(|limit| limit * allowance(grouping))
        }
        _ => None,
    };
    let detector = calibrate(&display, examples, config.unit, grouping, classifier_limit);
    Ok((display, detector))
}

pub fn of_som(labelled: &LabelledSom, transform: FeatureTransform) -> DisplaySom {
    DisplaySom::new(FittedSom { transform, som: labelled.som.clone() }, labelled.node_classes())
}

fn fit_map(config: &FeatureConfig, examples: &Examples, images: usize) -> Result<DisplaySom> {
    let transform = FeatureTransform::for_map(config, &examples.rows, images);
    let examples = examples.with_rows(transform.apply(&examples.rows).into_owned());
    let lattice = Lattice::holding((examples.len() / 2).clamp(MIN_NODES, MAX_NODES), Topology::Square);
    let options = SomOptions { distance: config.distance(None), radius: RADIUS, ..SomOptions::default() };
    let som = Som::fit(examples.rows.view(), &options.on(lattice))?;
    Ok(of_som(&LabelledSom::by_majority(som, &examples), transform))
}

/// Sets the limit by how far each example is from the prototypes of other groups than its own.
pub fn calibrate(
    display: &DisplaySom,
    examples: &Examples,
    unit: Unit,
    grouping: Grouping,
    classifier_limit: Option<f32>,
) -> NoveltyDetector {
    let FittedSom { transform, som } = &display.fitted_som;
    let distance = som.distance.symmetric();
    let examples = examples.with_rows(transform.apply(&examples.rows).into_owned());
    let prototypes = examples.capped(PROTOTYPES, &mut Random::new(0));
    let distances = References::new(distance, prototypes.rows.view()).distances(examples.rows.view());
    let to_other_groups = |(row, own): (&[f32], &u32)| {
        let others = row.iter().zip(&prototypes.groups).filter(|(_, group)| *group != own);
        others.map(|(&distance, _)| distance).reduce(f32::min)
    };
    let held_out: Vec<f32> = math::rows(&distances).zip(&examples.groups).filter_map(to_other_groups).collect();
    let known_share = match unit {
        Unit::Image => KNOWN_IMAGES,
        Unit::Patch(_) => KNOWN_PATCHES,
    };
    let draws_a_mask = unit.is_patch() && examples.classes == 1;
    let mask_limit = limit(held_out.clone(), KNOWN_IN_MASK, grouping).filter(|_| draws_a_mask);
    let distance_limit = limit(held_out, known_share, grouping).unwrap_or(f32::INFINITY);
    NoveltyDetector::new(distance, prototypes.rows, distance_limit, classifier_limit).with_mask_limit(mask_limit)
}

/// For a map without any example to set a limit by: nothing is unknown to it.
pub fn without_limit(display: &DisplaySom) -> NoveltyDetector {
    let som = &display.fitted_som.som;
    let prototype: Matrix = math::select(som.codebook.view(), &[0]);
    NoveltyDetector::new(som.distance.symmetric(), prototype, f32::INFINITY, None)
}

fn allowance(grouping: Grouping) -> f32 {
    match grouping {
        Grouping::Groups => 1.0,
        Grouping::StretchesOfTime | Grouping::Regions => ALLOWANCE_FOR_NEIGHBOURS,
    }
}

/// A little beyond the score that `known_share` of the held-out samples stay within. None without any.
fn limit(held_out: Vec<f32>, known_share: f32, grouping: Grouping) -> Option<f32> {
    let slack = (1.0 + FEW_SAMPLES / held_out.len().max(1) as f32) * allowance(grouping);
    // Scores are divided by the limit, and those of identical images are zero.
    math::quantile(held_out, known_share).map(|score| score.max(1e-9) * slack)
}
