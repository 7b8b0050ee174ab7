//! The keyboard shortcuts, and the dialog that lists them.

use crate::label::{guide, viewer};
use crate::pipeline::maps;
use crate::platform::browser;
use crate::state::{self, Dialog, Selection, Tab, app};
use crate::{actions, widgets};
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use textonic::labels::IGNORED;
use textonic::project::Paint;
use wasm_bindgen::JsCast;

const KEYS: [(&str, &str); 19] = [
    (
        "1 … 9",
        "Give the selection that class. The next free number makes a class. On the Live tab, correct the verdict",
    ),
    ("Shift + 1 … 9", "The same, also over labels that were given more directly"),
    ("N", "Name a new class for the selection"),
    ("X", "Ignore the selection"),
    ("Delete", "Clear the selection's labels"),
    ("D", "Drill down: open a map of the selection. So does a double click on the SOM"),
    ("Esc", "Clear the selection, or go back up a map"),
    ("A", "Select everything on this map"),
    ("Shift, Alt", "Held while selecting: add, or take away"),
    ("Arrows, Space", "On the SOM or in the image: move, and select"),
    ("+  −  0", "On a map or the image: zoom in, zoom out, show all. Drag with the right button to pan"),
    ("F", "Find samples like the one last clicked"),
    ("I", "Inspect the sample last clicked"),
    ("S", "Skip a suggested question"),
    ("V  B  G  E", "In the image: select, brush, fill, erase"),
    ("[  ]", "The previous or the next image"),
    ("Ctrl + Z", "Undo"),
    ("Ctrl + Shift + Z", "Redo"),
    ("?", "This list"),
];

pub fn dialog() -> AnyView {
    let row = |(keys, meaning): (&'static str, &'static str)| {
        view! {
            <dt>
                <kbd>{keys}</kbd>
            </dt>
            <dd>{meaning}</dd>
        }
    };
    widgets::dialog(
        "Keys",
        "",
        view! {
            <dl class="keys" tabindex="0">
                {KEYS.map(row)}
            </dl>
        }
        .into_any(),
    )
}

/// The place in the list of classes that a number key stands for, on any keyboard layout and with Shift held.
pub fn class_index(event: &KeyboardEvent) -> Option<usize> {
    let key = event.key();
    let code = event.code();
    let digit = key.parse::<usize>().ok().or_else(|| {
        code.strip_prefix("Digit")?.parse().ok().filter(|_| !["-", "+", "[", "]"].contains(&key.as_str()))
    })?;
    digit.checked_sub(1).filter(|_| !(event.ctrl_key() || event.meta_key() || event.alt_key()))
}

pub fn handle(event: KeyboardEvent) {
    let target = event.target().and_then(|target| target.dyn_into::<web_sys::Element>().ok());
    let is_typing =
        target.is_some_and(|target| target.matches("input[type=text], input[type=search], textarea").unwrap_or(false));
    if is_typing || browser::element::<web_sys::Element>("dialog[open]").is_some() {
        return;
    }
    let key = event.key().to_ascii_lowercase();
    let is_command = (event.ctrl_key() || event.meta_key()) && !event.alt_key();
    let was_taken = match (is_command, key.as_str(), app().tab.get_untracked()) {
        (true, "z", _) if !event.shift_key() => {
            state::undo();
            Some(())
        }
        (true, "z" | "y", _) => {
            state::redo();
            Some(())
        }
        (true, ..) => None,
        (_, "?", _) => {
            app().dialog.set(Some(Dialog::Keys));
            Some(())
        }
        (.., Tab::Live) => class_index(&event).filter(|_| !event.repeat()).map(crate::live::teach::correct),
        (.., Tab::Label) if !app().listed.read_untracked().is_empty() => untrack(|| on_label_tab(&event, &key)),
        _ => None,
    };
    if was_taken.is_some() {
        event.prevent_default();
    }
}

fn on_label_tab(event: &KeyboardEvent, key: &str) -> Option<()> {
    let has_selection = app().selection.read().count > 0;
    let paint = if event.shift_key() { Paint::Replace } else { Paint::Over };
    if let Some(index) = class_index(event).filter(|_| !event.repeat()) {
        let classes = app().classes.get();
        match classes.get(index) {
            Some(class) if app().is_whole() && !has_selection => actions::label_current_image(class.id),
            Some(class) => actions::apply_class(class.id, paint, None),
            None if index == classes.len() => actions::create_class(""),
            None => return None,
        }
        return Some(());
    }
    match key {
        "x" => actions::apply_class(IGNORED, paint, None),
        "delete" | "backspace" => actions::apply_class(IGNORED, Paint::Erase, None),
        "n" => browser::focus("#new-class"),
        "d" if has_selection => actions::drill_down(),
        "a" => {
            maps::top().map(|level| app().selection.set(Selection::of(level.samples.iter().copied(), level.origin)))?
        }
        "escape" if has_selection => app().selection.set(Selection::default()),
        "escape" => maps::close_to(app().levels.with(Vec::len).saturating_sub(1)),
        "f" => actions::find_similar(app().focused.get()?),
        "i" => app().focused.get().map(|_| app().dialog.set(Some(Dialog::Inspector)))?,
        "s" => guide::skip(),
        "[" => actions::step_image(-1),
        "]" => actions::step_image(1),
        _ => viewer::viewer().tool.set(viewer::Tool::for_key(key)?),
    }
    Some(())
}
