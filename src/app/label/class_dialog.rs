//! The dialog that renames, recolours, merges or deletes a class.

use super::state::MAP_CANVAS;
use crate::actions::{classes, navigation};
use crate::parts::dialog::dialog;
use crate::platform::browser;
use crate::project::use_project;
use crate::widgets::{DialogStyle, button, choice, field, hint, nothing, primary, text_box, when};
use leptos::prelude::*;
use textonic::labels::{Class, ClassId};

pub fn view(id: ClassId) -> AnyView {
    let project = use_project();
    let Some(class) = project.document.class(id) else { return nothing() };
    let name = move || project.document.class_name(id);
    let recolour = move |event| {
        if let Some(colour) = Class::parse_colour(&event_target_value(&event)) {
            classes::recolour(project, id, colour);
        }
    };
    let remove = move |heir: Option<ClassId>| {
        project.view.close_dialog();
        // The button that opened the dialog goes with its class.
        request_animation_frame(|| browser::focus(MAP_CANVAS));
        classes::remove(project, id, heir);
    };
    let samples = move || project.labels.shown().samples_of(id);
    let open_map = move || {
        project.view.close_dialog();
        navigation::open_map_of(project, name(), samples());
    };

    let others = project.document.classes.get().into_iter().filter(|other| other.id != id);
    let mut heirs = vec![(None, String::from("Choose a class"))];
    heirs.extend(others.map(|other| (Some(other.id), other.name)));
    let heir = RwSignal::new(None);
    let heir_choice =
        (heirs.len() > 1).then(|| choice("Merge into", heirs, move || heir.get(), move |new| heir.set(new)));

    let body = view! {
        <div class="fields">
            {text_box("Name", "", name, move |name| classes::rename(project, id, name))}
            {field("Colour", view! { <input type="color" prop:value=class.hex() on:change=recolour /> }.into_any())}
            {heir_choice}
        </div>
        {hint(format!("{} labelled. Its value in masks is {id}.", project.document.counted_samples(samples().len())))}
        <div class="actions">
            {when(move || heir.read().is_some(), move || primary("Merge", move || remove(heir.get())))}
            {button("Map of this class", open_map)} {button("Delete the class", move || remove(None))}
        </div>
    };
    dialog("Edit class", DialogStyle::Narrow, body.into_any())
}
