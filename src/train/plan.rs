//! All that the settings and the labels decide about training, settled once before any feature is read.

use super::{Effort, PatchLabels, TrainingSpec};
use crate::classify::crf::Crf;
use crate::classify::{Method, Thoroughness};
use crate::features::MIN_IMAGES_FOR_POSITION;
use crate::labels::Unit;
use crate::model::{Detail, PixelStage};
use itertools::Itertools;
use std::borrow::Cow;
use std::collections::HashSet;

/// The feature values that a training set may hold: 96 MB.
const MAX_VALUES: usize = 24_000_000;
/// A preview reads about this many images, as reading is most of its time.
const PREVIEW_IMAGES: usize = 10;

/// What becomes of blocks of features that help on some data and mislead on other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Usage {
    /// Also where there are no such blocks.
    Kept,
    Dropped,
    /// Held-out images decide.
    OnTrial,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Context {
    None,
    /// A CRF that only smooths within like regions.
    Untrained,
    /// A CRF that is fitted to held-out images, if there are enough to hold some out.
    Learned,
}

pub struct Plan<'a> {
    /// The labels to learn from.
    pub labels: Cow<'a, [PatchLabels]>,
    /// Never `auto`.
    pub method: Method,
    pub thoroughness: Thoroughness,
    pub max_examples: usize,
    /// Of the blocks that say where a patch is, or describe its whole image.
    pub position: Usage,
    /// Of the tentative blocks, such as hue.
    pub tentative: Usage,
    /// Whether a classifier may be trained without some images, to be tested on them.
    pub holds_out: bool,
    pub context: Context,
    /// Whether there may be a stage for single pixels.
    pub tries_pixels: bool,
    /// Whether the families' augmented rows are further examples.
    pub augments: bool,
    /// Whether the features are brought to one scale before distances are taken.
    pub standardises: bool,
    /// Whether the model gets the operator's map and the limit for "unknown".
    pub has_display: bool,
}

impl<'a> Plan<'a> {
    pub fn resolve(spec: &TrainingSpec, labels: &'a [PatchLabels], effort: Effort) -> Self {
        let TrainingSpec { config, options, .. } = spec;
        let features = config.spec();
        let blocks = features.blocks();
        let groups = labels.iter().map(|image| image.group).unique().count();
        let classes = labels.iter().flat_map(PatchLabels::classes).unique().count();
        let is_preview = matches!(effort, Effort::Quick { .. });
        let holds_out = matches!(effort, Effort::Answers | Effort::Full);
        let segments = config.unit.is_patch() && classes > 1;
        // Chosen bins are all that the classifier sees, so no block goes on trial beside them.
        let has_bins = options.bins.is_some();

        // By the unit, and not by the number of examples as for bare rows, so that more labels never change the method.
        let method = match (options.classifier.classifier, config.unit) {
            (Method::Auto, Unit::Image) => Method::Discriminant,
            (Method::Auto, Unit::Patch(_)) => Method::Network,
            (chosen, _) => chosen,
        };
        let position = if !blocks.any(|block| !block.is_local()) {
            Usage::Kept
        } else if groups < MIN_IMAGES_FOR_POSITION {
            Usage::Dropped
        } else if segments && !has_bins {
            Usage::OnTrial
        } else {
            Usage::Kept
        };
        let tentative = if config.unit.is_patch() || has_bins || !blocks.any(|block| block.is_tentative) {
            Usage::Kept
        } else if is_preview {
            Usage::Dropped
        } else {
            Usage::OnTrial
        };
        let context = if !segments || classes > Crf::MAX_CLASSES {
            Context::None
        } else if holds_out {
            Context::Learned
        } else {
            Context::Untrained
        };
        let labels = match (effort, config.unit) {
            (Effort::Quick { visible }, Unit::Patch(_)) => Cow::Owned(few_covering(labels, visible)),
            _ => Cow::Borrowed(labels),
        };
        let budget = method.info().budget;
        let max_examples = if is_preview {
            budget.preview
        } else if 2 * labels.iter().filter(|image| image.are_all_direct()).count() > labels.len() {
            budget.direct
        } else {
            budget.by_cluster
        };
        let has_keyframes = options.keyframes.is_some();
        Self {
            labels,
            method,
            thoroughness: if is_preview { Thoroughness::Preview } else { Thoroughness::Full },
            max_examples: max_examples.min(MAX_VALUES / blocks.dims()),
            position,
            tentative,
            holds_out,
            context,
            tries_pixels: segments && options.detail == Detail::Pixels && classes <= PixelStage::MAX_CLASSES,
            augments: features.has_augmentation()
                && config.unit.is_image()
                && !(is_preview || has_bins || has_keyframes),
            // Keyframes are chosen by distance, whatever the classifier.
            standardises: blocks.need_standardising() && (has_keyframes || !method.info().standardises),
            // The mask of a single class is where that class is known.
            has_display: effort == Effort::Full || (is_preview && classes == 1 && config.unit.is_patch()),
        }
    }
}

/// A few evenly spaced images, with the visible one and one for each class that is still missing.
fn few_covering(labels: &[PatchLabels], visible: Option<usize>) -> Vec<PatchLabels> {
    let spacing = labels.len().div_ceil(PREVIEW_IMAGES);
    let mut covered = HashSet::new();
    let mut few = Vec::new();
    for (index, image) in labels.iter().enumerate() {
        let covered_before = covered.len();
        covered.extend(image.classes());
        if covered.len() > covered_before || Some(image.image) == visible || index % spacing == 0 {
            few.push(image.clone());
        }
    }
    few
}
