//! What training is given, and what it gives back.

use super::error::Result;
use super::{Decision, Grouping, LabelledImage, PaintedMap, PatchLabels, TrainingOptions};
use super::{near_duplicates, painted, pipeline};
use crate::features::{FeatureConfig, FeatureReader, FeatureSource, TaughtExposure};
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
    /// In rising order of their images. Those for a superseded painting to label are blank.
    pub labelled_images: Vec<LabelledImage>,
    pub options: TrainingOptions,
    /// It is the classifier, or once superseded it labels what has no label.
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
        let mut images = LabelledImage::on_data(&self.labelled_images, source)?;
        // Groups only matter where some are held out.
        if matches!(effort, Effort::Answers | Effort::Full) {
            near_duplicates::join_groups(&mut images, source)?;
        }
        let (labels, grouping) = PatchLabels::of(&images);
        self.train_on(&labels, grouping, source, effort)
    }

    /// The painting, while no newer label has taken its place as the classifier.
    pub fn painted_classifier(&self) -> Option<&PaintedMap> {
        self.painting.as_ref().filter(|painting| !painting.is_superseded)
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
        let mut trained = match &self.painting {
            Some(painting) if painting.is_superseded => {
                let filled = painting.fill_in(labels, &self.labelled_images, reader)?;
                pipeline::train(self, &filled, grouping, reader, effort)
            }
            Some(painting) => painted::train(self, painting, labels, grouping, reader),
            None => pipeline::train(self, labels, grouping, reader, effort),
        }?;
        // Only deep images have an exposure, and only a model that is kept or tested needs theirs.
        if self.config.ranges().next().is_some() && matches!(effort, Effort::Answers | Effort::Full) {
            let exposure = |image: &PatchLabels| Ok(source.image_features(image.image)?.signal.exposure);
            let exposures: Vec<_> = labels.iter().map(exposure).collect::<crate::Result<_>>()?;
            trained.model.exposure = TaughtExposure::of(exposures.into_iter().flatten());
        }
        Ok(trained)
    }
}
