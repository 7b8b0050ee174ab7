//! What a key stands for.

use super::browser;
use leptos::ev::{self, KeyboardEvent};
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use web_sys::Element;

/// Ctrl or Cmd is held. With Alt too it is AltGr, which types characters.
pub fn is_command(event: &KeyboardEvent) -> bool {
    (event.ctrl_key() || event.meta_key()) && !event.alt_key()
}

/// The place in the list of classes that a number key stands for, on any keyboard layout and with Shift held.
pub fn class_index(event: &KeyboardEvent) -> Option<usize> {
    if event.repeat() || event.ctrl_key() || event.meta_key() || event.alt_key() {
        return None;
    }
    let key = event.key();
    let digit: usize = match key.parse() {
        Ok(digit) => digit,
        // Some layouts have these shortcuts on the number keys.
        Err(_) if ["-", "+", "[", "]", "?"].contains(&key.as_str()) => return None,
        Err(_) => event.code().strip_prefix("Digit")?.parse().ok()?,
    };
    digit.checked_sub(1)
}

/// Whether the key begins a word, also by way of an accent or an input method.
pub fn is_letter(event: &KeyboardEvent) -> bool {
    let key = event.key();
    let is_plain = !event.alt_key() && !is_command(event);
    is_plain && (key.parse().is_ok_and(char::is_alphabetic) || ["Dead", "Process"].contains(&key.as_str()))
}

/// In lower case. With Alt a Mac types another character, so a letter is then told by its place.
pub fn name(event: &KeyboardEvent) -> String {
    let key = event.key();
    let by_place = event
        .code()
        .strip_prefix("Key")
        .filter(|_| event.alt_key() && (!key.is_ascii() || key == "Dead"))
        .map(String::from);
    by_place.unwrap_or(key).to_ascii_lowercase()
}

/// The step right and down that an arrow key asks for.
pub fn arrow(key: &str) -> Option<[i32; 2]> {
    match key {
        "ArrowLeft" => Some([-1, 0]),
        "ArrowRight" => Some([1, 0]),
        "ArrowUp" => Some([0, -1]),
        "ArrowDown" => Some([0, 1]),
        _ => None,
    }
}

/// The cell that a step leads to on a grid, stopping at its sides.
pub fn stepped(cell: usize, [right, down]: [i32; 2], cols: usize, rows: usize) -> usize {
    let along = |at: usize, step: i32, len: usize| at.saturating_add_signed(step as isize).min(len - 1);
    along(cell / cols, down, rows) * cols + along(cell % cols, right, cols)
}

/// While the calling view is shown, hands it the keys that are pressed outside text boxes and dialogs.
/// `handle` says whether it took the key.
pub fn on_shortcut(handle: impl Fn(&KeyboardEvent) -> bool + 'static) {
    let listener = window_event_listener(ev::keydown, move |event| {
        let is_dialog_open = browser::element::<Element>("dialog[open]").is_some();
        if !is_typing(&event) && !is_dialog_open && untrack(|| handle(&event)) {
            event.prevent_default();
        }
    });
    on_cleanup(move || listener.remove());
}

fn is_typing(event: &KeyboardEvent) -> bool {
    let target = event.target().and_then(|target| target.dyn_into::<Element>().ok());
    target.is_some_and(|target| target.matches("input[type=text], input[type=search], textarea") == Ok(true))
}
