//! The model and what it predicts. After a label a quick model shows first, and the full one replaces it.

use super::labels;
use super::library::{self, Library};
use crate::platform::activity::{self, Task};
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::{browser, key_of, pool};
use crate::state::{Tab, app};
use crate::store::{cache, originals};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::jobs::ModelPart;
use textonic::jobs::learning::{ModelFacts, OpenModel, Predict, Train};
use textonic::jobs::preview::Preview;
use textonic::labels::{ClassId, IGNORED};
use textonic::project::ImageId;
use textonic::train::{Effort, TrainingSpec};
use textonic::{Result, ensure};

pub struct TrainedModel {
    pub file: Slice,
    pub facts: ModelFacts,
    /// The key of what it was trained on. A quick model has none.
    pub inputs: Option<u64>,
}

impl TrainedModel {
    pub fn attach(&self, attachments: &mut Attachments) -> ModelPart {
        ModelPart { key: self.file.key, part: attachments.add(&self.file) }
    }

    /// Checks a model file, and gives its classes the names and colours that these now have.
    pub async fn open(file: &Slice, classes: Vec<textonic::labels::Class>) -> Result<Self> {
        let mut attachments = Attachments::default();
        let (facts, file) = pool::run(OpenModel { file: attachments.add(file), classes }, attachments, None).await?;
        Ok(Self { file, facts, inputs: None })
    }

    pub fn tells_apart(&self) -> bool {
        self.facts.classes.len() > 1
    }
}

/// The class and confidence of each sample of the library.
pub type Predictions = Vec<textonic::learn::prediction::Prediction>;

/// The key of all that training depends on, if there is anything to train on.
pub fn inputs(library: &Library) -> Option<u64> {
    let document = app().document.read_untracked();
    let painting = document.active_painting();
    let has_labels = app().labels.read_untracked().iter().flatten().any(|label| label.class != IGNORED);
    let (ids, groups): (Vec<ClassId>, Vec<_>) = (
        document.classes.iter().map(|class| class.id).collect(),
        document.images.values().map(|entry| &entry.group).collect(),
    );
    (has_labels || painting.is_some())
        .then(|| key_of(&(library.key, labels::key(), document.settings.training, painting, ids, groups)))
}

pub async fn train(
    library: &Library,
    training_spec: TrainingSpec,
    effort: Effort,
    task: Option<Task>,
) -> Result<TrainedModel> {
    let mut attachments = Attachments::default();
    let (facts, file) =
        pool::run(Train { store: library.store(&mut attachments), training_spec, effort }, attachments, task).await?;
    Ok(TrainedModel { file, facts, inputs: None })
}

/// The full model of the document as it is now, once it is trained, with the classes' present names.
pub async fn finished() -> Result<TrainedModel> {
    loop {
        let wanted = library::current().map(|library| inputs(&library));
        ensure!(wanted != Some(None), "there is no model yet: label some samples first");
        if let Some(model) = app().model.get_untracked().filter(|model| Some(model.inputs) == wanted) {
            let renamed = TrainedModel::open(&model.file, app().classes.get_untracked()).await?;
            return Ok(TrainedModel { inputs: model.inputs, ..renamed });
        }
        ensure!(
            activity::is_working("model") || activity::is_working("library"),
            "there is no model: add and label images, or press Resume"
        );
        browser::sleep(50).await;
    }
}

pub fn refresh() {
    let library = library::current();
    let wanted = library.as_deref().and_then(inputs);
    let is_obsolete = |model: &Arc<TrainedModel>| {
        !model.facts.config.gives_the_same_as(&app().settings.read().config) || library.is_some() && wanted.is_none()
    };
    if app().model.read().as_ref().is_some_and(is_obsolete)
        || app().listed.read().is_empty() && app().model.read().is_some()
    {
        app().model.set(None);
    }
    let own = library.clone();
    activity::keep("model", wanted, "Learning from your labels", async move |task| {
        let (Some(library), Some(key)) = (own, wanted) else { return Ok(()) };
        if let Some((facts, Some(blob))) = cache::recall("model", key).await {
            app().model.set(Some(Arc::new(TrainedModel { file: Slice::whole(blob), facts, inputs: wanted })));
            return Ok(());
        }
        let training_spec = app().document.read_untracked().training_spec();
        if training_spec.painting.is_none()
            && (training_spec.config.unit.is_patch() || training_spec.labelled_images.len() > 150)
        {
            let visible = app().current.get_untracked().and_then(|id| library.index(id));
            app()
                .model
                .set(Some(Arc::new(train(&library, training_spec.clone(), Effort::Quick { visible }, None).await?)));
            super::refresh();
        }
        let model = TrainedModel { inputs: wanted, ..train(&library, training_spec, Effort::Full, Some(task)).await? };
        cache::remember("model", key, &model.facts, Some(&model.file.blob));
        app().model.set(Some(Arc::new(model)));
        Ok(())
    });
    let pair = library.zip(app().model.get().filter(|model| model.tells_apart()));
    refresh_preview(pair.clone());
    refresh_predictions(pair, wanted);
}

fn refresh_preview(pair: Option<(Arc<Library>, Arc<TrainedModel>)>) {
    let shown = app().current.get().filter(|_| !app().is_whole() && app().tab.get() == Tab::Label);
    let detail = app().shown_detail();
    let job: Option<(_, _, ImageId, usize)> =
        pair.zip(shown).and_then(|((library, model), id)| Some((library.clone(), model, id, library.index(id)?)));
    if app().model.read().as_ref().is_none_or(|model| !model.tells_apart()) && app().preview.read().is_some() {
        app().preview.set(None);
    }
    activity::keep(
        "preview",
        job.as_ref().map(|(_, model, id, _)| key_of(&(model.file.key, id, detail))),
        "",
        async move |_| {
            let (Some((library, model, id, image)), mut attachments) = (job, Attachments::default()) else {
                return Ok(());
            };
            let store = library.store_of(&[image], &mut attachments);
            let original = originals::attach(id, &mut attachments)?;
            let (previewed, _) = pool::run(
                Preview { store, model: model.attach(&mut attachments), original, detail },
                attachments,
                None,
            )
            .await?;
            app().preview.set(Some((id, Arc::new(previewed))));
            Ok(())
        },
    );
}

pub async fn predict(task: Task, library: &Library, model: &TrainedModel) -> Result<Predictions> {
    let key = model.inputs.map(|inputs| key_of(&(inputs, library.key)));
    let stored = if let Some(key) = key { cache::recall("predictions", key).await } else { None };
    if let Some((predictions, _)) = stored {
        return Ok(predictions);
    }
    let batches =
        pool::batches(0..library.ids.len(), 500, 7000, |&image| library.sample_index.samples(image).len() as u64);
    let work = async |images: Vec<usize>| {
        let mut attachments = Attachments::default();
        let job = Predict { store: library.store_of(&images, &mut attachments), model: model.attach(&mut attachments) };
        Ok(pool::run(job, attachments, None).await?.0)
    };
    let predictions: Predictions = pool::spread(task, "Classifying", batches, pool::size(), work).await?.concat();
    if let Some(key) = key {
        cache::remember("predictions", key, &predictions, None);
    }
    Ok(predictions)
}

/// `wanted` is the key of the model that the labels call for.
fn refresh_predictions(pair: Option<(Arc<Library>, Arc<TrainedModel>)>, wanted: Option<u64>) {
    if pair.is_none() && app().predictions.read().is_some() {
        app().predictions.set(None);
    }
    // A quick or outdated model is about to be replaced, so it is run over a small library only.
    let pair = pair.filter(|(library, model)| {
        (model.inputs == wanted || library.sample_index.count() <= 80_000) && app().tab.get() != Tab::Live
    });
    activity::keep(
        "predictions",
        pair.as_ref().map(|(library, model)| key_of(&(library.key, model.file.key))),
        "Classifying",
        async move |task| {
            let Some((library, model)) = pair else { return Ok(()) };
            let predictions = predict(task, &library, &model).await?;
            app().predictions.set(Some(Arc::new(predictions)));
            Ok(())
        },
    );
}
