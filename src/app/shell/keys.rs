//! The shortcuts that work on every tab, and the dialog that lists all of them.

use crate::actions::history;
use crate::parts::dialog::dialog;
use crate::platform::keyboard;
use crate::project::Dialog;
use crate::widgets::DialogStyle;
use crate::workspace::Workspace;
use leptos::prelude::*;

const KEYS: [(&str, &str); 21] = [
    (
        "1 … 9",
        "Give the selection that class. The next free number makes a class. On the Live tab, correct the verdict",
    ),
    ("Shift + 1 … 9", "The same, also over labels that were given more directly"),
    ("A letter", "While something is selected: type its name. Hold Alt for the letter's shortcut"),
    ("N", "Name a new class"),
    ("Alt + X", "Ignore the selection"),
    ("Delete", "Clear the selection's labels"),
    ("Alt + D", "Drill down: open a map of the selection. So do Enter and a double click on the SOM"),
    ("Esc", "Clear the selection, go back up a map, or stop the questions"),
    ("A", "Select everything on this map"),
    ("Shift, Alt", "Held while selecting: add, or take away"),
    ("Arrows, Space", "On the SOM or in the image: move, and select"),
    ("+  −  0", "On a map or the image: zoom in, zoom out, show all. Drag with the right button to pan"),
    ("F", "Find samples like the one last clicked"),
    ("I", "Inspect the sample last clicked"),
    ("Alt + S", "Skip a suggested question"),
    (
        "V  B  R  P  G  E",
        "In the image: select, brush, rectangle, polygon, fill, erase. With Shift, a fill replaces direct labels too",
    ),
    ("H", "Held: peek under the overlay"),
    ("[  ]", "The previous or the next image"),
    ("Ctrl + Z", "Undo"),
    ("Ctrl + Shift + Z", "Redo"),
    ("?", "This list"),
];

pub fn listen(workspace: Workspace) {
    keyboard::on_shortcut(move |event| {
        let project = workspace.project();
        match (keyboard::is_command(event), event.key().to_ascii_lowercase().as_str()) {
            (true, "z") if !event.shift_key() => history::undo(project),
            (true, "z" | "y") => history::redo(project),
            (false, "?") => project.view.open(Dialog::Keys),
            _ => return false,
        }
        true
    });
}

pub fn view() -> AnyView {
    let row = |(keys, meaning): (&'static str, &'static str)| {
        view! {
            <dt>
                <kbd>{keys}</kbd>
            </dt>
            <dd>{meaning}</dd>
        }
    };
    let list = view! {
        <dl class="keys" tabindex="0">
            {KEYS.map(row)}
        </dl>
    };
    dialog("Keys", DialogStyle::Normal, list.into_any())
}
