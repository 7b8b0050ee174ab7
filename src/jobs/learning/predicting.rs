//! Jobs that apply a model to the project's own samples.

use crate::Result;
use crate::features::FeatureTransform;
use crate::jobs::{FeatureStore, Host, Job, ModelPart};
use crate::labels::PatchRef;
use crate::learn::cross_validation::Folds;
use crate::learn::evaluation::{Evaluation, TestSplit};
use crate::learn::prediction::{self, Prediction};
use crate::train::TrainingSpec;
use serde::{Deserialize, Serialize};

/// Browsers blur their clocks to a millisecond, so a timing must last many of those.
const TIMING_MILLISECONDS: f64 = 60.0;

/// The class of every sample in the store.
#[derive(Serialize, Deserialize)]
pub struct Predict {
    pub store: FeatureStore,
    pub model: ModelPart,
}

impl Job for Predict {
    type Output = Vec<Prediction>;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        let model = self.model.load(host)?;
        prediction::of_all_samples(&model, &self.store.open(host), self.store.images.len())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Evaluate {
    pub store: FeatureStore,
    pub test: Test,
}

#[derive(Serialize, Deserialize)]
pub enum Test {
    /// One fold of a cross-validation, so that each can have a worker.
    Fold(TrainingSpec, usize),
    /// A model of the split's training, against its ground truth.
    Truth(ModelPart, TestSplit),
}

impl Job for Evaluate {
    type Output = Evaluation;

    fn run(self, host: &dyn Host) -> Result<Evaluation> {
        let store = self.store.open(host);
        match &self.test {
            Test::Truth(model, split) => split.evaluate(&*model.load(host)?, &store),
            Test::Fold(spec, fold) => Folds::new(spec, &store)?.evaluate(*fold, &store),
        }
    }
}

/// The microseconds that a model takes to classify one sample whose features are known.
#[derive(Serialize, Deserialize)]
pub struct Time {
    pub store: FeatureStore,
    pub model: ModelPart,
    pub patch_refs: Vec<PatchRef>,
}

impl Job for Time {
    type Output = f32;

    fn run(self, host: &dyn Host) -> Result<f32> {
        let model = self.model.load(host)?;
        let rows = self.store.open(host).reader().rows(&self.patch_refs, &FeatureTransform::default())?;
        // The first call also builds what a classifier prepares only once.
        model.predict_proba(&rows);
        let start = host.milliseconds();
        let mut rounds = 0;
        while host.milliseconds() - start < TIMING_MILLISECONDS {
            std::hint::black_box(model.predict_proba(&rows));
            rounds += 1;
        }
        let microseconds = 1000.0 * (host.milliseconds() - start);
        Ok(microseconds as f32 / (rounds * rows.nrows()).max(1) as f32)
    }
}
