//! What a model makes of each sample of a project.

use crate::features::{FeatureReader, FeatureSource};
use crate::labels::{ClassId, PatchRef};
use crate::model::{Model, Verdict};
use crate::{Result, math, work};
use serde::{Deserialize, Serialize};

const STAGE: &str = "Classifying";

/// The likeliest class of a sample, and its probability.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    pub class: ClassId,
    pub confidence: f32,
    /// A whole image is far from all that was taught, so that the class is only the nearest.
    pub is_unknown: bool,
}

impl Prediction {
    /// `probabilities` are in the order of the model's classes.
    pub fn of(model: &Model, probabilities: &[f32]) -> Self {
        let best = math::argmax(probabilities);
        Self { class: model.classes[best].id, confidence: probabilities[best], is_unknown: false }
    }

    /// Zero for an unknown sample.
    pub fn known_confidence(self) -> f32 {
        if self.is_unknown { 0.0 } else { self.confidence }
    }

    /// The class, unless the sample is unknown.
    pub fn known_class(self) -> Option<ClassId> {
        (!self.is_unknown).then_some(self.class)
    }
}

/// A prediction for each sample of the first `images` images, in order. Patches are classified in their context.
pub fn of_all_samples(model: &Model, source: &dyn FeatureSource, images: usize) -> Result<Vec<Prediction>> {
    if model.config.unit.is_image() {
        // Whole images are one row each, so many are classified together.
        let patch_refs: Vec<PatchRef> = (0..images as u32).map(|image| PatchRef { image, patch: 0 }).collect();
        let predict = |verdict: Verdict| Prediction {
            is_unknown: verdict.unknown,
            ..Prediction::of(model, &verdict.probabilities)
        };
        let reader = FeatureReader { config: &model.config, source };
        return reader.map(STAGE, &patch_refs, |rows| model.verdicts(&rows).into_iter().map(predict).collect());
    }
    let of_image = |image| Ok(model.probabilities(&*source.image_features(image)?, model.detail));
    let blocks = work::try_map(STAGE, images, of_image)?;
    Ok(blocks.iter().flat_map(math::rows).map(|probabilities| Prediction::of(model, probabilities)).collect())
}
