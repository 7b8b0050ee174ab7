//! How the Results tab is laid out.

use super::state::use_tab;
use super::{figures, predictions, search, smaller, spot_check, warnings};
use crate::actions::navigation::show_tab;
use crate::parts::{apply, classifier};
use crate::project::{OpenProject, Tab, use_project};
use crate::widgets::{card, hint, primary, switch, when};
use leptos::prelude::*;

/// While the images are read, a model is likely to follow.
pub fn has_model(project: OpenProject) -> bool {
    project.training.model.get().is_some_and(|model| model.has_several_classes()) || project.library.is_working()
}

pub fn view() -> AnyView {
    let project = use_project();
    let columns = move |(has_model, _): (bool, bool)| {
        let tab = use_tab();
        view! {
            <div class="main-column">
                {if has_model { reports() } else { no_model("tells how good the result is") }}
            </div>
            <div class="side-column">
                {has_model.then(|| spot_check::view(tab.spot_check))} {classifier_card()}
                {has_model.then(|| smaller::view(tab.measurements))} {apply::view()}
            </div>
        }
        .into_any()
    };
    let node = NodeRef::new();
    let note_scroll = use_tab().place.keep_scroll(node);
    view! {
        <div class="results-tab">
            <div class="results" node_ref=node on:scroll=move |_| note_scroll()>
                {switch(move || (has_model(project), project.document.is_whole()), columns)}
            </div>
            {use_tab().place.refresh_button()}
        </div>
    }
    .into_any()
}

fn banner(words: &'static str) -> AnyView {
    view! {
        <div class="banner" role="status">
            <p>{words}</p>
        </div>
    }
    .into_any()
}

/// Why the figures may not be those that the person expects.
pub fn caveats() -> AnyView {
    let project = use_project();
    let outdated = || banner("The work was stopped, so these figures may be from before your last change.");
    let unrefined = || banner("These are the results of Fast, until the network has seen every image.");
    [
        when(move || project.tasks.has_stopped_stages(), outdated),
        when(move || project.refinement.is_behind(), unrefined),
        warnings::view(),
    ]
    .into_any()
}

fn reports() -> AnyView {
    let last = if use_project().document.is_whole() { predictions::view() } else { search::view() };
    [caveats(), figures::view(), figures::doubts(), last].into_any()
}

/// `promise` says what the page does once there is one.
pub fn no_model(promise: &str) -> AnyView {
    let project = use_project();
    let body = view! {
        <p>{format!("Label samples of at least two classes, and this page {promise}.")}</p>
        <div class="actions">{primary("Go to Label", move || show_tab(project, Tab::Label))}</div>
    };
    card("No classifier yet", body.into_any())
}

fn classifier_card() -> AnyView {
    let model = use_project().training.model;
    let notes =
        move || model.get().map(|model| model.facts.notes.iter().map(|note| hint(note.to_string())).collect_view());
    let body = view! {
        {classifier::view()}
        {notes}
    };
    card("Classifier", body.into_any())
}
