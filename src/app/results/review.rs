//! Samples beside what the classifier makes of them, to be corrected in place.

use crate::actions::{navigation, painting};
use crate::parts::thumbnails;
use crate::platform::reactive::effect;
use crate::project::{Tab, use_project};
use crate::widgets::{bare_choice, hint, paged, tile_button};
use leptos::prelude::*;
use textonic::labels::{ClassId, IGNORED, Label};
use textonic::learn::confusion::percent;
use textonic::learn::evaluation::{Evaluation, Outcome};
use textonic::project::Paint;

const PAGE: usize = 12;

/// A list that shows a sample's label and sets it directly.
pub fn label_choice(sample: u32) -> AnyView {
    let project = use_project();
    let classes = project.document.classes.get().into_iter().chain(project.document.class(IGNORED));
    let options = [(None, "No label".into())].into_iter().chain(classes.map(|class| (Some(class.id), class.name)));
    // The list shows a choice at once, and would otherwise spring back until the samples' labels have caught up.
    let pending = RwSignal::new(None);
    effect(move || {
        if !project.labels.is_behind() {
            pending.set(None);
        }
    });
    let label = move || {
        let shown = project.labels.shown().of(sample).map(|label| label.class);
        pending.get().filter(|_| project.labels.is_behind()).unwrap_or(shown)
    };
    let choose = move |class: Option<ClassId>| {
        let paint = if class.is_some() { Paint::Replace } else { Paint::Erase };
        painting::label_samples(project, &[sample], Label::direct(class.unwrap_or(IGNORED)), paint, None);
        pending.set(Some(class));
    };
    bare_choice("Label", options, label, choose)
}

/// It leads to the sample in its image.
pub fn picture(sample: u32) -> AnyView {
    let project = use_project();
    tile_button(&project.title_of_sample(sample), thumbnails::sample(sample), move || {
        navigation::focus(project, sample);
        navigation::show_tab(project, Tab::Label);
    })
}

pub fn samples(evaluation: &Evaluation, outcomes: Vec<Outcome>) -> AnyView {
    let project = use_project();
    let Some(library) = project.library.shown().filter(|_| !outcomes.is_empty()) else {
        return hint("No sample lies mostly in this cell: these are pixels along borders.");
    };
    let ids: Vec<ClassId> = evaluation.classes.iter().map(|class| class.id).collect();
    let is_of_truth = evaluation.is_of_test_set();
    let item = move |outcome: &Outcome| {
        let name = |index| project.document.class_name(ids[usize::from(index)]);
        let sample = library.index.sample(outcome.patch_ref);
        let answer = format!("{} {}", name(outcome.predicted), percent(Some(outcome.confidence)));
        let label = if is_of_truth { hint(format!("Truth: {}", name(outcome.truth))) } else { label_choice(sample) };
        view! { <li>{picture(sample)}<small title=answer.clone()>{answer.clone()}</small>{label}</li> }
    };
    paged(PAGE, outcomes.len(), move |count| {
        view! { <ul class="review">{outcomes.iter().take(count).map(&item).collect_view()}</ul> }.into_any()
    })
}
