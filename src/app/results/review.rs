//! Samples beside what the classifier makes of them, to be corrected in place.

use super::state::use_tab;
use crate::actions::{navigation, painting};
use crate::parts::thumbnails;
use crate::project::{Tab, use_project};
use crate::widgets::{button, class_tag, hint, menu, paged_by, switch, tile_button, when};
use leptos::prelude::*;
use textonic::labels::{Class, ClassId, IGNORED, Label};
use textonic::learn::confusion::percent;
use textonic::learn::evaluation::{Evaluation, Outcome};
use textonic::project::Paint;

const PAGE: usize = 16;

/// A menu that shows a sample's label and sets it directly. In a drop-down list, an arrow key would relabel.
pub fn label_choice(sample: u32) -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let label = Memo::new(move |_| project.document.class(project.labels.shown().of(sample)?.class));
    let item = move |class: Option<Class>| {
        let id = class.as_ref().map(|class| class.id);
        button(class.map_or("No label".into(), |class| class.name), move || {
            tab.place.held.set(Some(tab.lists(project)));
            let paint = if id.is_some() { Paint::Replace } else { Paint::Erase };
            painting::label_samples(project, &[sample], Label::direct(id.unwrap_or(IGNORED)), paint, None);
        })
    };
    // There may be many classes in each of many rows.
    let is_wanted = RwSignal::new(false);
    let items = move || {
        let classes = project.document.classes.get().into_iter().chain(project.document.class(IGNORED));
        Vec::from_iter(classes.map(Some).chain([None]).map(item)).into_any()
    };
    let face = switch(move || label.get(), |class| class.as_ref().map_or_else(|| "No label".into_any(), class_tag));
    view! {
        <div class="label-choice" on:click=move |_| is_wanted.set(true)>
            {menu(face, when(move || is_wanted.get(), items))}
        </div>
    }
    .into_any()
}

/// It leads to the sample in its image.
pub fn picture(sample: u32) -> AnyView {
    let project = use_project();
    tile_button(&project.title_of_sample(sample), thumbnails::sample(sample), move || {
        navigation::focus(project, sample);
        navigation::show_tab(project, Tab::Label);
    })
}

pub fn samples(evaluation: &Evaluation, outcomes: Vec<Outcome>, shown: RwSignal<usize>) -> AnyView {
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
    paged_by(shown, PAGE, outcomes.len(), move |count| {
        view! { <ul class="review">{outcomes.iter().take(count).map(&item).collect_view()}</ul> }.into_any()
    })
}
