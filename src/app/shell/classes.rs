//! The list of classes, and the dialog that edits one.

use crate::pipeline::labels;
use crate::state::{self, Dialog, app};
use crate::widgets::{self, button, counted, grouped, icon_button, icons};
use crate::{actions, label};
use leptos::prelude::*;
use std::collections::HashMap;
use textonic::ensure;
use textonic::labels::{Class, ClassId, IGNORED, Origin, plain_name};
use textonic::project::Paint;

pub fn view() -> AnyView {
    let counts = Memo::new(|_| {
        let mut counts = HashMap::<ClassId, usize>::new();
        for run in app().labels.read().chunk_by(|a, b| a == b) {
            if let Some(label) = &run[0].filter(|label| label.origin != Origin::Suggested) {
                *counts.entry(label.class).or_default() += run.len();
            }
        }
        counts
    });
    let row = move |(index, class): (usize, Class)| {
        let id = class.id;
        let apply = move |event: leptos::ev::MouseEvent| {
            actions::apply_class(id, if event.shift_key() { Paint::Replace } else { Paint::Over }, None)
        };
        view! {
            <li>
                <button
                    type="button"
                    class="class"
                    aria-pressed=move || (app().active_class.get() == Some(id)).to_string()
                    on:click=apply
                >
                    {widgets::class_key(index, &class)}
                    <span class="name">{class.name.clone()}</span>
                    <span class="count">{move || counts.read().get(&id).map(grouped)}</span>
                </button>
                {(id != IGNORED)
                    .then(|| icon_button(
                        icons::MORE,
                        format!("Edit {}", class.name),
                        widgets::opener(Dialog::Class(id)),
                    ))}
            </li>
        }
        .into_any()
    };
    let rows = || {
        let classes = app().classes.get();
        let ignored = app().class(IGNORED).filter(|_| !classes.is_empty() || app().selection.read().count > 0);
        classes.into_iter().chain(ignored).enumerate().collect::<Vec<_>>()
    };
    let name = RwSignal::new(String::new());
    let create = move |event: leptos::ev::SubmitEvent| {
        event.prevent_default();
        actions::create_class(&std::mem::take(&mut *name.write()));
        // Back on the map, the number keys label instead of typing.
        crate::platform::browser::focus("[data-testid=map]");
    };
    let placeholder = || if app().selection.read().count > 0 { "Click to name it" } else { "New class" };
    view! {
        <section class="classes">
            <h2>"Classes"</h2>
            <ul>{widgets::each(rows, row)}</ul>
            <form on:submit=create>
                <input
                    id="new-class"
                    type="text"
                    aria-label="New class"
                    autocomplete="off"
                    maxlength="100"
                    placeholder=placeholder
                    class:inviting=|| { app().selection.read().count > 0 }
                    prop:value=name
                    on:input=move |event| name.set(event_target_value(&event))
                />
                <button type="submit" aria-label="Add the class" title="Add the class">
                    {widgets::icon(icons::PLUS)}
                </button>
            </form>
            {label::helpers::view()}
        </section>
    }
    .into_any()
}

pub fn dialog(id: ClassId) -> AnyView {
    let Some(class) = app().class(id) else { return ().into_any() };
    let rename = move |name: &str| {
        ensure!(!name.is_empty(), "a class needs a name");
        let is_taken = app()
            .classes
            .read_untracked()
            .iter()
            .any(|other| other.id != id && plain_name(&other.name) == plain_name(name));
        ensure!(!is_taken, "another class has this name; merge the two below");
        state::commit("Rename a class", |document| [document.change_class(id, |class| class.name = name.into())]);
        Ok(())
    };
    let recolour = move |event| {
        let colour = Class::parse_colour(&event_target_value(&event));
        state::commit("Recolour a class", |document| {
            colour.map(|colour| document.change_class(id, |class| class.colour = colour))
        });
    };
    let remove = move |heir: Option<ClassId>| {
        app().dialog.set(None);
        // The button that opened the dialog goes with its class.
        request_animation_frame(|| crate::platform::browser::focus("[data-testid=map]"));
        state::commit(if heir.is_some() { "Merge classes" } else { "Delete a class" }, |document| {
            document.remove_class(id, heir)
        });
    };
    let samples = move || labels::samples_where(|label| label.is_some_and(|label| label.class == id));
    let others =
        app().classes.get().into_iter().filter(|other| other.id != id).map(|other| (Some(other.id), other.name));
    let heirs: Vec<(Option<ClassId>, String)> = [(None, "Choose a class".into())].into_iter().chain(others).collect();
    let heir = RwSignal::new(None);
    let open_map = move || {
        app().dialog.set(None);
        actions::open_map_of(app().class_name(id), samples());
    };
    widgets::dialog(
        "Edit class",
        "narrow",
        view! {
            <div class="fields">
                {widgets::entry("Name", "", Signal::derive(move || app().class_name(id)), Box::new(rename))}
                {widgets::field(
                    "Colour",
                    view! { <input type="color" prop:value=class.hex() on:change=recolour /> }.into_any(),
                )}
                {(heirs.len() > 1)
                    .then(|| widgets::choice("Merge into", heirs, move || heir.get(), move |chosen| heir.set(chosen)))}
            </div>
            {widgets::hint(format!("{} labelled. Its value in masks is {id}.", counted(samples().len(), app().noun())))}
            <div class="actions">
                {widgets::when(
                    move || heir.read().is_some(),
                    move || widgets::primary("Merge", move || remove(heir.get())),
                )} {button("Map of this class", open_map)}{button("Delete the class", move || remove(None))}
            </div>
        }
        .into_any(),
    )
}
