//! The Results tab: how good the classifier is, what it says, and how to make it smaller.

pub mod apply;
mod areas;
mod figures;
mod predictions;
mod review;
mod search;
mod smaller;
mod spot_check;

use crate::exports::{self, Maker};
use crate::pipeline::library::{self, Library};
use crate::pipeline::models::{self, TrainedModel};
use crate::platform::activity::{self, Task};
use crate::platform::blobs::Attachments;
use crate::platform::{key_of, pool, shared};
use crate::state::{Tab, app};
use crate::store::originals;
use crate::widgets::{self, card, switch, when};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::Result;
use textonic::jobs::learning::{Evaluate, Test};
use textonic::labels::ClassId;
use textonic::learn::cross_validation;
use textonic::learn::evaluation::Evaluation;
use textonic::learn::ranking::Thresholds;
use textonic::model::Detail;
use textonic::project::ImageId;
use textonic::train::{LabelledImage, TrainingSpec};

/// What the full model finds in each image: for each of its classes, the pixels and the score.
#[derive(PartialEq)]
struct Survey {
    /// The key of what the model was trained on.
    model: Option<u64>,
    classes: Vec<ClassId>,
    images: Vec<(ImageId, Vec<u64>, Vec<f32>)>,
}

#[derive(Clone, Copy, Default)]
struct Results {
    /// With the library that its places are in.
    evaluation: RwSignal<Option<(u64, Result<Arc<Evaluation>>)>>,
    survey: RwSignal<Option<Arc<Survey>>>,
    /// The keys of what those two were made from.
    inputs: StoredValue<[u64; 2]>,
    /// The classes that are searched for.
    sought: RwSignal<std::collections::HashSet<ClassId>>,
    thresholds: RwSignal<Thresholds>,
    /// Cross-validates even though there is ground truth to test on.
    ignores_truth: RwSignal<bool>,
}

shared!(fn results() -> Results);

pub fn forget_all() {
    results().evaluation.set(None);
    results().survey.set(None);
    results().inputs.set_value([0; 2]);
    results().sought.write().clear();
    spot_check::forget();
}

/// The evaluation, unless its samples are no longer those of the library.
fn evaluation() -> Option<Result<Arc<Evaluation>>> {
    let (library, evaluation) = results().evaluation.get()?;
    (app().library.read().as_ref()?.key == library).then_some(evaluation)
}

/// On the model's ground truth if that is given, or else by cross-validation with a worker for each fold.
async fn evaluate(
    task: Task,
    library: &Library,
    training_spec: TrainingSpec,
    test: Option<(&TrainedModel, Vec<LabelledImage>)>,
) -> Result<Evaluation> {
    let part = async |fold: Vec<usize>| {
        let mut attachments = Attachments::default();
        let needed = library.ids.iter().filter(|_| training_spec.options.detail == Detail::Discs);
        let originals = needed.map(|&id| originals::attach(id, &mut attachments)).collect::<Result<_>>()?;
        let (test, progress) = match &test {
            Some((model, truths)) => (Test::Truth(model.attach(&mut attachments), truths.clone()), Some(task)),
            None => (Test::Fold(fold[0]), None),
        };
        let job =
            Evaluate { store: library.store(&mut attachments), training_spec: training_spec.clone(), originals, test };
        Ok(pool::run(job, attachments, progress).await?.0)
    };
    let parts = if test.is_some() { 1 } else { cross_validation::most_folds(&training_spec) };
    let folds = (0..parts).map(|fold| vec![fold]).collect();
    Evaluation::of_parts(pool::spread(task, "Testing the classifier", folds, pool::size(), part).await?)
}

pub fn refresh() {
    let library = library::current().filter(|_| app().tab.get() == Tab::Results);
    let wanted = library.as_deref().and_then(models::inputs);
    if app().tab.get() == Tab::Results {
        smaller::refresh();
        // The evaluation stays until the next replaces it, as labels are corrected in its lists. Areas get downloaded.
        if results().survey.read().as_ref().is_some_and(|survey| survey.model != wanted) {
            results().survey.set(None);
            results().inputs.write_value()[1] = 0;
        }
    }
    let model = app().model.get().filter(|model| wanted.is_some() && model.inputs == wanted && model.tells_apart());
    let ready = library.zip(model);
    let is_tested = ready.is_some() && !results().ignores_truth.get();
    let truths = if is_tested { app().document.read().unseen_truths() } else { Vec::new() };
    let [evaluated, surveyed] = results().inputs.get_value();
    let own = ready.clone();
    let key = ready
        .as_ref()
        .map(|(_, model)| key_of(&(model.inputs, &truths)))
        .filter(|&key| key != evaluated && !spot_check::is_running());
    activity::keep("evaluation", key, "Testing the classifier", async move |task| {
        let Some(((library, model), key)) = own.zip(key) else { return Ok(()) };
        let training_spec = app().document.read_untracked().training_spec();
        let outcome = evaluate(task, &library, training_spec, (!truths.is_empty()).then_some((&model, truths))).await;
        results().evaluation.set(Some((library.key, outcome.map(Arc::new))));
        results().inputs.write_value()[0] = key;
        Ok(())
    });
    let ready = ready.filter(|_| !app().is_whole() && !spot_check::is_running());
    let thresholds = results().thresholds.get();
    let key = ready.as_ref().map(|(_, model)| key_of(&(model.inputs, thresholds))).filter(|&key| key != surveyed);
    activity::keep("survey", key, "Measuring areas", async move |task| {
        let Some(((library, model), key)) = ready.zip(key) else { return Ok(()) };
        let renditions =
            exports::render(task, exports::own_sitters()?, Maker::Model(&model, Some(&library)), &[], thresholds)
                .await?;
        let images = renditions
            .into_iter()
            .filter_map(|(sitter, result, _)| result.ok().map(|done| (sitter.id, done.areas, done.scores)))
            .collect();
        results().survey.set(Some(Arc::new(Survey {
            model: model.inputs,
            classes: model.facts.classes.iter().map(|class| class.id).collect(),
            images,
        })));
        results().inputs.write_value()[1] = key;
        Ok(())
    });
}

/// Shows the first rows, and more on request.
fn paged(size: usize, total: usize, rows: impl Fn(usize) -> AnyView + Send + Sync + 'static) -> AnyView {
    let count = RwSignal::new(size);
    view! {
        {switch(move || count.get(), rows)}
        {when(move || count.get() < total, move || widgets::button("Show more", move || *count.write() += 5 * size))}
    }
    .into_any()
}

fn outdated() -> AnyView {
    view! {
        <div class="banner" role="status">
            <p>"The work was stopped, so these figures may be from before your last change."</p>
        </div>
    }
    .into_any()
}

pub fn view() -> AnyView {
    let has_model = || {
        app().model.read().as_ref().is_some_and(|model| model.tells_apart())
            || activity::activity().running.with(|_| activity::is_working("library"))
    };
    let notes = || app().model.get().map(|model| model.facts.notes.iter().map(widgets::hint).collect_view());
    let cards = move |(has_model, is_whole): (bool, bool)| {
        let empty = || {
            card(
                "No classifier yet",
                view! {
                    <p>"Label samples of at least two classes, and this page tells how good the result is."</p>
                    <div class="actions">
                        {widgets::primary("Go to Label", || crate::actions::show_tab(Tab::Label))}
                    </div>
                }
                .into_any(),
            )
        };
        let outputs = || {
            if is_whole {
                predictions::view()
            } else {
                view! {
                    {search::view()}
                    {areas::view()}
                }
                .into_any()
            }
        };
        view! {
            <div class="main-column">
                {if has_model {
                    view! {
                        {when(|| !activity::activity().stopped.read().is_empty(), outdated)}
                        {figures::view()}
                        {review::doubts()}
                        {outputs()}
                    }
                        .into_any()
                } else {
                    empty()
                }}
            </div>
            <div class="side-column">
                {has_model.then(spot_check::view)}
                {card(
                    "Classifier",
                    view! {
                        {crate::shell::classifier::view()}
                        {notes}
                    }
                        .into_any(),
                )} {has_model.then(smaller::view)}{apply::view()}
            </div>
        }
        .into_any()
    };
    view! { <div class="results">{switch(move || (has_model(), app().is_whole()), cards)}</div> }.into_any()
}
