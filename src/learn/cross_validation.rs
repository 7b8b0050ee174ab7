//! Trains without each fold of groups in turn, and tests on it.

use super::evaluation::{Evaluation, EvaluationMethod, Originals};
use crate::classify::examples;
use crate::features::FeatureSource;
use crate::labels::{ClassId, Label, Layer};
use crate::math::{self, Random};
use crate::train::{Effort, Grouping, LabelledImage, PatchLabels, TrainingSpec};
use crate::{Result, ensure};
use itertools::Itertools;
use std::collections::HashSet;
use std::sync::Arc;

/// Each fold is a whole training, and one on patches takes much longer than one on whole images.
const PATCH_FOLDS: usize = 3;
const IMAGE_FOLDS: usize = 5;

/// All folds in turn. Groups are kept whole and classes balanced, as in scikit-learn's `StratifiedGroupKFold`.
pub fn run(training_spec: &TrainingSpec, source: &dyn FeatureSource, originals: Originals) -> Result<Evaluation> {
    let folds = (0..most_folds(training_spec)).map(|index| fold(training_spec, index, source, originals));
    Evaluation::of_parts(folds.collect::<Result<Vec<_>>>()?)
}

/// The folds to run. With fewer groups than this, the last ones are empty.
pub fn most_folds(training_spec: &TrainingSpec) -> usize {
    if training_spec.config.unit.is_patch() { PATCH_FOLDS } else { IMAGE_FOLDS }
}

/// One fold's part of the evaluation, which is empty where there are too few groups for it.
pub fn fold(
    training_spec: &TrainingSpec,
    fold: usize,
    source: &dyn FeatureSource,
    originals: Originals,
) -> Result<Evaluation> {
    let (all_labels, grouping) = PatchLabels::of(&training_spec.labelled_images);
    ensure!(!all_labels.is_empty(), "there is nothing to test on: label some samples first");
    if training_spec.painting.is_some() {
        let mut evaluation = Evaluation::empty(&training_spec.classes, EvaluationMethod::PaintedMap);
        if fold == 0 {
            let model = training_spec.train_on(&[], grouping, source, Effort::Answers)?.model;
            evaluation.add(&model, &training_spec.labelled_images, source, originals)?;
        }
        return Ok(evaluation);
    }
    if grouping == Grouping::Regions {
        return fold_of_regions(training_spec, &all_labels[0], fold, source, originals);
    }
    let groups = all_labels.iter().map(|patch_labels| patch_labels.group).collect_vec();
    let count = groups.iter().copied().unique().count().min(most_folds(training_spec));
    let main_class =
        |patch_labels: &PatchLabels| math::majority(patch_labels.labels.iter().flatten().map(|label| label.class));
    let main_classes = all_labels.iter().filter_map(main_class).collect_vec();
    let folds = examples::folds(&main_classes, &groups, count, &mut Random::new(training_spec.options.classifier.seed));
    let method = match grouping {
        Grouping::Groups => EvaluationMethod::GroupFolds { folds: count },
        _ => EvaluationMethod::TimeFolds { folds: count },
    };
    let mut evaluation = Evaluation::empty(&training_spec.classes, method);
    let (kept, held) = examples::split(&folds, fold);
    let kept = kept.iter().map(|&index| all_labels[index].clone()).collect_vec();
    // A class with a single image cannot be both taught and tested.
    let known: HashSet<ClassId> = kept.iter().flat_map(PatchLabels::classes).collect();
    let is_testable = |index: &&usize| {
        training_spec.config.unit.is_patch() || all_labels[**index].classes().all(|class| known.contains(&class))
    };
    let images = held.iter().filter(is_testable).map(|&index| all_labels[index].image).collect_vec();
    let labelled_images = training_spec
        .labelled_images
        .iter()
        .filter(|labelled_image| images.binary_search(&labelled_image.image).is_ok())
        .cloned()
        .collect_vec();
    if !kept.is_empty() && !labelled_images.is_empty() {
        let model = training_spec.train_on(&kept, grouping, source, Effort::Answers)?.model;
        evaluation.add(&model, &labelled_images, source, originals)?;
    }
    Ok(evaluation)
}

/// With one image, holds out a third of each class from left to right, and trains on nothing next to it.
fn fold_of_regions(
    training_spec: &TrainingSpec,
    patch_labels: &PatchLabels,
    fold: usize,
    source: &dyn FeatureSource,
    originals: Originals,
) -> Result<Evaluation> {
    let mut evaluation = Evaluation::empty(&training_spec.classes, EvaluationMethod::Regions);
    let labelled_image = training_spec
        .labelled_images
        .iter()
        .find(|labelled_image| labelled_image.image == patch_labels.image)
        .expect("patch labels come from a labelled image");
    let cols = patch_labels.cols;
    let rows = patch_labels.labels.len() / patch_labels.cols;
    let mut is_held = vec![false; patch_labels.labels.len()];
    for class in patch_labels.classes().unique() {
        let from_the_left = itertools::iproduct!(0..cols, 0..rows).map(|(x, y)| y * cols + x);
        let members = from_the_left
            .filter(|&patch| patch_labels.labels[patch].is_some_and(|label| label.class == class))
            .collect_vec();
        for (rank, &patch) in members.iter().enumerate() {
            is_held[patch] = rank * most_folds(training_spec) / members.len() == fold;
        }
    }
    let is_near = |patch: usize| {
        let around = |at: usize, len: usize| at.saturating_sub(1)..len.min(at + 2);
        itertools::iproduct!(around(patch / cols, rows), around(patch % cols, cols)).any(|(y, x)| is_held[y * cols + x])
    };
    let labels =
        patch_labels.labels.iter().enumerate().map(|(patch, label)| label.filter(|_| !is_near(patch))).collect_vec();
    if labels.iter().any(Option::is_some) {
        let model = training_spec
            .train_on(&[PatchLabels { labels, ..patch_labels.clone() }], Grouping::Regions, source, Effort::Draft)?
            .model;
        let region = Layer::from_patches(&labelled_image.layout, |patch| is_held[patch].then_some(Label::direct(0)));
        let layer = Arc::new(labelled_image.layer.combine(&region, |label, inside| inside.and(label)));
        evaluation.add(&model, &[LabelledImage { layer, ..labelled_image.clone() }], source, originals)?;
    }
    Ok(evaluation)
}
