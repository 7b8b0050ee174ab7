//! Trains without each fold of groups in turn, and tests on it.

use super::evaluation::{Evaluation, EvaluationMethod};
use crate::classify::examples;
use crate::features::FeatureSource;
use crate::labels::{ClassId, Label, Layer, Origin};
use crate::math::{self, Random};
use crate::train::near_duplicates::{self, NearDuplicates};
use crate::train::{Effort, Grouping, LabelledImage, PatchLabels, TrainingSpec};
use crate::{Result, ensure};
use itertools::{Itertools, iproduct};
use std::collections::HashSet;
use std::sync::Arc;

/// Each fold is a whole training, and one on patches takes much longer than one on whole images.
const PATCH_FOLDS: usize = 3;
const IMAGE_FOLDS: usize = 5;
/// A fold cannot learn a class that lies in its own group alone. Beyond this share of the labels, such classes would
/// decide the figures.
const MAX_CONFINED_SHARE: f32 = 0.05;

/// All folds in turn. Groups are kept whole and classes balanced, as in scikit-learn's `StratifiedGroupKFold`.
pub fn run(spec: &TrainingSpec, source: &dyn FeatureSource) -> Result<Evaluation> {
    let folds = Folds::new(spec, source)?;
    let parts = (0..most_folds(spec)).map(|index| folds.evaluate(index, source));
    Evaluation::of_parts(parts.collect::<Result<Vec<_>>>()?)
}

/// The folds to run. With fewer groups than this, the last ones are empty.
pub fn most_folds(spec: &TrainingSpec) -> usize {
    if spec.config.unit.is_patch() { PATCH_FOLDS } else { IMAGE_FOLDS }
}

/// The labels as they are dealt into folds, with near-duplicates in one group.
pub struct Folds {
    spec: TrainingSpec,
    all_labels: Vec<PatchLabels>,
    grouping: Grouping,
    has_given_groups: bool,
    near_duplicates: NearDuplicates,
}

impl Folds {
    pub fn new(spec: &TrainingSpec, source: &dyn FeatureSource) -> Result<Self> {
        let mut images = LabelledImage::on_data(&spec.labelled_images, source)?;
        // Suggestions come from a model that saw every label, and would pass the held-out ones on.
        for image in &mut images {
            image.layer = Arc::new(image.layer.map(|label| (label.origin != Origin::Suggested).then_some(label)));
        }
        let has_given_groups = !images.iter().map(|image| image.group).all_unique();
        let near_duplicates = near_duplicates::join_groups(&mut images, source)?;
        let (all_labels, grouping) = PatchLabels::of(&images);
        ensure!(!all_labels.is_empty(), "there is nothing to test on: label some samples first");
        let spec = TrainingSpec { labelled_images: images, ..spec.clone() };
        Ok(Self { spec, all_labels, grouping, has_given_groups, near_duplicates })
    }

    /// One fold's part of the evaluation, which is empty where there are too few groups for it.
    pub fn evaluate(&self, fold: usize, source: &dyn FeatureSource) -> Result<Evaluation> {
        let Self { ref spec, ref all_labels, grouping, has_given_groups, near_duplicates } = *self;
        let (method, split) = if spec.painted_classifier().is_some() {
            (EvaluationMethod::PaintedMap, Split::of_painted_map(spec, fold))
        } else if grouping == Grouping::Regions {
            (EvaluationMethod::Regions, Split::by_region(spec, all_labels, fold))
        } else if spec.config.unit.is_patch() && confined_share(all_labels) > MAX_CONFINED_SHARE {
            (EvaluationMethod::RegionsOfSeveral, Split::by_region(spec, all_labels, fold))
        } else {
            let folds = all_labels.iter().map(|image| image.group).unique().count().min(most_folds(spec));
            let method = if grouping == Grouping::Groups {
                EvaluationMethod::GroupFolds { folds, has_given_groups }
            } else {
                EvaluationMethod::TimeFolds { folds }
            };
            (method, Split::by_group(spec, all_labels, folds, fold))
        };
        let mut evaluation = Evaluation::empty(&spec.classes, method);
        evaluation.near_duplicates = near_duplicates;
        if let Some(split) = split {
            let model = spec.train_on(&split.train, grouping, source, split.effort)?.model;
            evaluation.add(&model, &split.test, source)?;
        }
        Ok(evaluation)
    }
}

/// Of the labelled patches, those whose class lies in a single group.
fn confined_share(all_labels: &[PatchLabels]) -> f32 {
    let in_groups = all_labels.iter().flat_map(|image| image.classes().map(|class| (class, image.group))).unique();
    let groups = in_groups.counts_by(|(class, _)| class);
    let labels = || all_labels.iter().flat_map(|image| image.labels.iter().flatten());
    labels().filter(|label| groups[&label.class] == 1).count() as f32 / labels().count() as f32
}

/// What one fold trains on and is tested on. A fold with nothing on one side has none.
struct Split {
    train: Vec<PatchLabels>,
    test: Vec<LabelledImage>,
    effort: Effort,
}

impl Split {
    /// A painted map learns nothing from the labels, so the first fold tests it on all of them.
    fn of_painted_map(spec: &TrainingSpec, fold: usize) -> Option<Self> {
        (fold == 0).then(|| Self { train: Vec::new(), test: spec.labelled_images.clone(), effort: Effort::Answers })
    }

    fn by_group(spec: &TrainingSpec, all_labels: &[PatchLabels], folds: usize, fold: usize) -> Option<Self> {
        let groups = all_labels.iter().map(|image| image.group).collect_vec();
        let main_class = |image: &PatchLabels| math::majority(image.labels.iter().flatten().map(|label| label.class));
        let main_classes = all_labels.iter().filter_map(main_class).collect_vec();
        let mut random = Random::new(spec.options.classifier.seed);
        let (train, test) = examples::split(&examples::folds(&main_classes, &groups, folds, &mut random), fold);
        let train = train.iter().map(|&index| all_labels[index].clone()).collect_vec();

        // A class with a single image cannot be both taught and tested.
        let taught: HashSet<ClassId> = train.iter().flat_map(PatchLabels::classes).collect();
        let is_testable =
            |image: &&PatchLabels| spec.config.unit.is_patch() || image.classes().all(|class| taught.contains(&class));
        let tested: HashSet<usize> =
            test.iter().map(|&index| &all_labels[index]).filter(is_testable).map(|labels| labels.image).collect();
        let test = spec.labelled_images.iter().filter(|image| tested.contains(&image.image)).cloned().collect_vec();
        (!train.is_empty() && !test.is_empty()).then_some(Self { train, test, effort: Effort::Answers })
    }

    fn by_region(spec: &TrainingSpec, all_labels: &[PatchLabels], fold: usize) -> Option<Self> {
        let (mut train, test): (Vec<_>, Vec<_>) = all_labels.iter().map(|own| Self::of_image(spec, own, fold)).unzip();
        train.retain(|image| image.labels.iter().any(Option::is_some));
        (!train.is_empty()).then_some(Self { train, test, effort: Effort::Draft })
    }

    /// Holds out a third of each class from left to right, and trains on nothing next to it.
    fn of_image(spec: &TrainingSpec, patches: &PatchLabels, fold: usize) -> (PatchLabels, LabelledImage) {
        let cols = patches.cols;
        let rows = patches.labels.len() / cols;
        let mut is_held_out = vec![false; patches.labels.len()];
        for class in patches.classes().unique() {
            let from_the_left = iproduct!(0..cols, 0..rows).map(|(x, y)| y * cols + x);
            let is_of_class = |&patch: &usize| patches.labels[patch].is_some_and(|label| label.class == class);
            let members = from_the_left.filter(is_of_class).collect_vec();
            for (rank, &patch) in members.iter().enumerate() {
                is_held_out[patch] = rank * most_folds(spec) / members.len() == fold;
            }
        }

        let mut train = patches.clone();
        for patch in is_held_out.iter().positions(|&is_held_out| is_held_out) {
            for near in patches.around(patch) {
                train.labels[near] = None;
            }
        }

        let image = spec.labelled_images.iter().find(|image| image.image == patches.image);
        let image = image.expect("patch labels come from a labelled image");
        // Only where this layer has a label matters, and not which.
        let region = Layer::from_patches(&image.layout, |patch| is_held_out[patch].then_some(Label::direct(0)));
        let layer = Arc::new(image.layer.combine(&region, |label, inside| inside.and(label)));
        (train, LabelledImage { layer, ..image.clone() })
    }
}
