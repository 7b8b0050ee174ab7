//! What training is given, and what it gives back.

use super::error::Result;
use super::{Decision, Grouping, LabelledImage, PaintedMap, PatchLabels, TrainingOptions, painted, pipeline};
use crate::features::{FeatureConfig, FeatureReader, FeatureSource};
use crate::labels::{Class, PatchRef, check_mask_ids};
use crate::model::Model;
use serde::{Deserialize, Serialize};

/// What a model is wanted for. Each does more than the one before it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effort {
    /// A preview within a blink, from a few images that include the one in view.
    Quick {
        visible: Option<usize>,
    },
    /// The classifier in full, without the choices that need held-out images.
    Draft,
    /// The same classes and masks as in full, for testing: without the operator's map and the limit for "unknown".
    Answers,
    Full,
}

/// Everything that training needs but the features.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TrainingSpec {
    pub config: FeatureConfig,
    pub classes: Vec<Class>,
    /// In rising order of their images.
    pub labelled_images: Vec<LabelledImage>,
    pub options: TrainingOptions,
    /// If there is one, it is the classifier.
    pub painting: Option<PaintedMap>,
}

pub struct Trained {
    pub model: Model,
    pub decisions: Vec<Decision>,
    /// The samples that the classifier was fitted to, if the options ask for keyframes.
    pub keyframes: Vec<PatchRef>,
}

impl TrainingSpec {
    pub fn train(&self, source: &dyn FeatureSource, effort: Effort) -> Result<Trained> {
        let (labels, grouping) = PatchLabels::of(&self.labelled_images);
        self.train_on(&labels, grouping, source, effort)
    }

    /// Trains on these labels in place of the spec's own, as one fold of a cross-validation does.
    pub fn train_on(
        &self,
        labels: &[PatchLabels],
        grouping: Grouping,
        source: &dyn FeatureSource,
        effort: Effort,
    ) -> Result<Trained> {
        self.options.check(&self.config)?;
        if self.config.unit.is_patch() {
            check_mask_ids(&self.classes)?;
        }
        let reader = FeatureReader { config: &self.config, source };
        match &self.painting {
            Some(painting) => painted::train(self, painting, labels, grouping, reader),
            None => pipeline::train(self, labels, grouping, reader, effort),
        }
    }
}
