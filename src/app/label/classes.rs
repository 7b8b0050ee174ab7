//! The list of classes, and the box that names a new one.

use super::sensitivity;
use super::state::use_tab;
use crate::actions::labelling;
use crate::platform::words::grouped;
use crate::project::{Dialog, use_project};
use crate::stages::labels::{SampleLabels, accepted_class};
use crate::widgets::{class_key, each, icon, icon_button, icons};
use leptos::ev::{KeyboardEvent, MouseEvent, SubmitEvent};
use leptos::prelude::*;
use std::collections::HashMap;
use textonic::labels::{Class, ClassId, IGNORED};
use textonic::project::Paint;

type Counts = HashMap<ClassId, usize>;

fn count_accepted(labels: &SampleLabels) -> Counts {
    let mut counts = Counts::new();
    // Labels come in long runs, and a run costs one look-up.
    for run in labels.all().chunk_by(|a, b| a == b) {
        if let Some(class) = accepted_class(run[0]) {
            *counts.entry(class).or_default() += run.len();
        }
    }
    if let Some(ignored) = counts.remove(&IGNORED).map(|all| all - labels.empty_count()).filter(|&count| count > 0) {
        counts.insert(IGNORED, ignored);
    }
    counts
}

fn row(index: usize, class: Class, counts: Memo<Counts>) -> AnyView {
    let project = use_project();
    let id = class.id;
    let apply = move |event: MouseEvent| {
        labelling::apply_class(project, id, if event.shift_key() { Paint::Replace } else { Paint::Over });
    };
    let edit = move || project.view.open(Dialog::Class(id));
    let edit_button = (id != IGNORED).then(|| icon_button(icons::MORE, format!("Edit {}", class.name), edit));
    let is_active = move || project.view.class.get() == Some(id);
    view! {
        <li>
            <button type="button" class="class" aria-pressed=move || is_active().to_string() on:click=apply>
                {class_key(index, &class)}
                <span class="name">{class.name.clone()}</span>
                <span class="count">{move || counts.read().get(&id).map(grouped)}</span>
            </button>
            {edit_button}
        </li>
    }
    .into_any()
}

fn new_class_form() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let name = RwSignal::new(String::new());
    let create = move |event: SubmitEvent| {
        event.prevent_default();
        labelling::create_class(project, &name.get());
        name.set(String::new());
        tab.focus_canvas();
    };
    let on_key = move |event: KeyboardEvent| {
        if event.key() == "Escape" {
            name.set(String::new());
            tab.focus_canvas();
        }
    };
    view! {
        <form on:submit=create>
            <input
                id="new-class"
                type="text"
                aria-label="New class"
                autocomplete="off"
                maxlength="100"
                placeholder="New class"
                prop:value=name
                on:input=move |event| name.set(event_target_value(&event))
                on:keydown=on_key
            />
            <button type="submit" aria-label="Add the class" title="Add the class">
                {icon(icons::PLUS)}
            </button>
        </form>
    }
    .into_any()
}

pub fn view() -> AnyView {
    let project = use_project();
    let counts = Memo::new(move |_| count_accepted(&project.labels.shown()));
    let rows = move || {
        let mut classes = project.document.classes.get();
        if !classes.is_empty() || counts.read().contains_key(&IGNORED) {
            classes.extend(project.document.class(IGNORED));
        }
        classes.into_iter().enumerate()
    };
    view! {
        <section class="classes">
            <h2>"Classes"</h2>
            <ul>{each(rows, move |(index, class)| row(index, class, counts))}</ul>
            {new_class_form()}
            {sensitivity::view()}
        </section>
    }
    .into_any()
}
