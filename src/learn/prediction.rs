//! What a model makes of each sample of a project.

use crate::features::{FeatureReader, FeatureSource};
use crate::labels::{ClassId, PatchRef};
use crate::model::Model;
use crate::{Result, math, work};
use serde::{Deserialize, Serialize};

const STAGE: &str = "Classifying";

/// The likeliest class of a sample, and its probability.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prediction {
    pub class: ClassId,
    pub confidence: f32,
}

impl Prediction {
    /// `probabilities` are in the order of the model's classes.
    pub fn of(model: &Model, probabilities: &[f32]) -> Self {
        let best = math::argmax(probabilities);
        Self { class: model.classes[best].id, confidence: probabilities[best] }
    }
}

/// A prediction for each sample of the first `images` images, in order. Patches are classified in their context.
pub fn of_all_samples(model: &Model, source: &dyn FeatureSource, images: usize) -> Result<Vec<Prediction>> {
    let blocks = if model.config.unit.is_patch() {
        work::try_map(STAGE, images, |image| Ok(model.probabilities(&*source.image_features(image)?, model.detail)))?
    } else {
        // Whole images are one row each, so many are classified together.
        let patch_refs: Vec<PatchRef> = (0..images as u32).map(|image| PatchRef { image, patch: 0 }).collect();
        FeatureReader { config: &model.config, source }.scan(STAGE, &patch_refs, |rows| model.predict_proba(&rows))?
    };
    Ok(blocks.iter().flat_map(math::rows).map(|probabilities| Prediction::of(model, probabilities)).collect())
}
