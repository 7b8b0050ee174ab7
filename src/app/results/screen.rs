//! How the Results tab is laid out.

use super::state::use_tab;
use super::{areas, figures, predictions, search, smaller, spot_check, warnings};
use crate::actions::navigation::show_tab;
use crate::parts::{apply, classifier};
use crate::project::{Tab, use_project};
use crate::widgets::{card, hint, primary, switch, when};
use leptos::prelude::*;

pub fn view() -> AnyView {
    let project = use_project();
    // While the images are read, a model is likely to follow.
    let has_model = move || {
        project.training.model.get().is_some_and(|model| model.has_several_classes()) || project.library.is_working()
    };
    let columns = move |(has_model, _): (bool, bool)| {
        let tab = use_tab();
        view! {
            <div class="main-column">{if has_model { reports() } else { no_model() }}</div>
            <div class="side-column">
                {has_model.then(|| spot_check::view(tab.spot_check))}
                {classifier_card()}
                {has_model.then(|| smaller::view(tab.measurements))}
                {apply::view()}
            </div>
        }
        .into_any()
    };
    view! { <div class="results">{switch(move || (has_model(), project.document.is_whole()), columns)}</div> }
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

fn reports() -> AnyView {
    let project = use_project();
    let outdated = || banner("The work was stopped, so these figures may be from before your last change.");
    let unrefined = || banner("These are the results of Fast, until the network has seen every image.");
    let mut cards = vec![
        when(move || project.tasks.has_stopped_stages(), outdated),
        when(move || project.refinement.is_behind(), unrefined),
        warnings::view(),
        figures::view(),
        figures::doubts(),
    ];
    if project.document.is_whole() {
        cards.push(predictions::view());
    } else {
        cards.extend([search::view(), areas::view()]);
    }
    cards.into_any()
}

fn no_model() -> AnyView {
    let project = use_project();
    let body = view! {
        <p>"Label samples of at least two classes, and this page tells how good the result is."</p>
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
