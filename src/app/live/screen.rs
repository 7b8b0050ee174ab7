//! How the Live tab is laid out, and the card of its model.

use super::state::use_tab;
use super::{operator, source, teach, timeline, video};
use crate::import;
use crate::parts::apply;
use crate::project::use_project;
use crate::widgets::{Picker, button, card, css, each, hint, switch, when};
use leptos::prelude::*;
use textonic::labels::Class;

/// More bars would be redrawn for every frame, and not be read.
const MAX_BARS: usize = 40;

pub fn view() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    teach::listen_for_corrections();
    on_cleanup(move || source::stop(project, tab));
    let has_model_file = move || project.opened_model.read().is_some();
    view! {
        <div class="live">
            <div class="main-column">{video::view()}{timeline::view()}</div>
            <div class="side-column">
                // Teaching comes first, so that its buttons stay under the hand as the model's card grows.
                {when(move || !has_model_file(), teach::view)} {model_card()} {operator::view()}
                {when(has_model_file, apply::view)}
            </div>
        </div>
    }
    .into_any()
}

fn share_bar(index: usize, class: Class) -> AnyView {
    let monitor = use_tab().monitor;
    // No class has a share of a material that is unknown.
    let percent = Memo::new(move |_| monitor.read().shares().get(index).map(|share| (100.0 * share).round()));
    let scale = move || format!("{} 1", percent.get().unwrap_or(0.0) / 100.0);
    view! {
        <li>
            <span class="name">{class.name}</span>
            <span class="bar">
                <i style:background=css(class.colour) style:scale=scale></i>
            </span>
            <span class="count">{move || percent.get().map_or("–".into(), |percent| format!("{percent}%"))}</span>
        </li>
    }
    .into_any()
}

fn model_card() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let case = move || (project.opened_model.get().map(|opened| opened.name), tab.model.read().is_some());
    let origin = move |(file_name, has_model): (Option<String>, bool)| match file_name {
        Some(name) => view! {
            <p class="hint">"From "{name}</p>
            {button("Close it", move || project.opened_model.set(None))}
        }
        .into_any(),
        None if has_model => hint("This project's model"),
        None if tab.finds_defects() => hint("Record good material, or open a model file."),
        None => hint("Teach two classes, or open a model file."),
    };
    let open = move |files| import::open_model_file(project, files);
    let classes =
        move || tab.classes.get().into_iter().enumerate().take(if tab.finds_defects() { 0 } else { MAX_BARS });
    let score =
        Memo::new(move |_| Some(format!("Score {:.2}, where 1 is the limit", tab.inspection.read().as_ref()?.score)));
    let body = view! {
        <div class="actions">
            {switch(case, origin)} <span class="spacer"></span>
            {Picker::files("Open a model").test_id("open-model").view("Open a model", open)}
        </div>
        <ul class="bars">{each(classes, |(index, class)| share_bar(index, class))}</ul>
        {when(move || score.read().is_some(), move || view! { <p>{score}</p> }.into_any())}
    };
    card("Model", body.into_any())
}
