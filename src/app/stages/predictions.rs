//! The model's class for every sample.

use super::library::Library;
use super::services::Services;
use super::training::{ModelInUse, TrainedModel, Training};
use crate::platform::batches::{BatchSize, Batches};
use crate::platform::blobs::Attachments;
use crate::platform::hashing::key_of;
use crate::platform::reactive::until;
use crate::platform::stage::{Run, Stage};
use crate::platform::tasks::Task;
use crate::store::cache::name_for;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::Result;
use textonic::jobs::learning::Predict;
use textonic::learn::prediction::Prediction;

const CLASSIFYING: &str = "Classifying";
const CACHE_NAME: &str = "predictions";
/// Weighed in samples. A batch is short, as a new label cancels it and the preview waits for its worker.
const BATCH: BatchSize = BatchSize { max_items: 500, max_weight: 7000 };
/// A quick or outdated model is about to be replaced, so it is run over no more samples than this.
const MAX_SAMPLES_FOR_DRAFT: usize = 80_000;

#[derive(Clone, Copy)]
pub struct Predictions {
    /// For each sample of the current library. They may be of an earlier model.
    pub shown: Memo<Option<Arc<Vec<Prediction>>>>,
    stage: Stage<ModelInUse, Vec<Prediction>>,
    training: Training,
}

impl Predictions {
    pub fn new(services: Services, training: Training, is_wanted: Signal<bool>) -> Self {
        let is_worthwhile = move |in_use: &ModelInUse| {
            training.is_current(&in_use.model) || in_use.library.index.count() <= MAX_SAMPLES_FOR_DRAFT
        };
        let inputs = move || training.in_use().filter(|in_use| is_wanted.get() && is_worthwhile(in_use));
        let work = async move |run: &Run<ModelInUse, Vec<Prediction>>| {
            predict(services, run.task, &run.inputs.library, &run.inputs.model).await.map(Arc::new)
        };
        let stage = Stage::new(services.tasks, CLASSIFYING, inputs, work);
        let shown = stage.latest_while(move |made, _| training.in_use().is_some_and(|now| now.library == made.library));
        Self { shown, stage, training }
    }

    pub fn of(self, sample: u32) -> Option<Prediction> {
        let prediction = self.shown.read().as_ref()?.get(sample as usize).copied()?;
        self.training.in_use()?.library.has_data(sample).then_some(prediction)
    }

    /// Those of the full model of the document as it is now.
    pub fn current(self) -> Option<Arc<Vec<Prediction>>> {
        let is_current = self.stage.inputs().is_some_and(|in_use| self.training.is_current(&in_use.model));
        self.stage.current().filter(|_| is_current)
    }

    /// Whether new ones, or a model that will lead to new ones, are on their way.
    pub fn is_working(self) -> bool {
        self.training.is_working() || self.stage.is_working()
    }

    pub async fn finished(self) -> Option<Arc<Vec<Prediction>>> {
        until(move || !self.is_working()).await;
        self.shown.get()
    }
}

/// Runs the model over the library on all workers, unless the cache has the result.
pub async fn predict(
    services: Services,
    task: Task,
    library: &Library,
    model: &TrainedModel,
) -> Result<Vec<Prediction>> {
    let config = &model.facts.config;
    let cache_name = name_for(CACHE_NAME, config);
    let key = model.training_key.map(|training_key| key_of(&(training_key, library.key)));
    if let Some(key) = key
        && let Some(cached) = services.cache.get(&cache_name, key).await
    {
        return Ok(cached.value);
    }
    let classify = async |positions: Vec<usize>| {
        let mut attachments = Attachments::default();
        let store = library.attach_images(config, &positions, &mut attachments);
        let job = Predict { store, model: model.attach(&mut attachments) };
        services.pool.run(job, attachments).await
    };
    let batches =
        Batches::new(0..library.images.len(), BATCH, |&position| library.index.samples(position).len() as u64);
    let predictions = batches.run(task, CLASSIFYING, services.pool.size(), classify).await?;
    if let Some(key) = key {
        services.cache.put(&cache_name, key, &predictions, None);
    }
    Ok(predictions)
}
