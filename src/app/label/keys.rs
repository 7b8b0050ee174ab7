//! The Label tab's shortcuts. While something is selected, letters are its name, and a shortcut needs Alt.

use super::naming;
use super::state::{ImageTool, LabelTab, use_tab};
use crate::actions::{guide, labelling, navigation};
use crate::platform::keyboard;
use crate::project::{Dialog, OpenProject, Selection, use_project};
use leptos::ev::{self, KeyboardEvent};
use leptos::prelude::*;
use textonic::labels::IGNORED;
use textonic::project::Paint;

pub fn listen() {
    let project = use_project();
    let tab = use_tab();
    keyboard::on_shortcut(move |event| match keyboard::class_index(event) {
        Some(index) => on_number(project, index, paint_of(event)),
        None if project.has_selection() && keyboard::is_letter(event) => {
            naming::begin_typing();
            false
        }
        None => !keyboard::is_command(event) && on_other_key(project, tab, event),
    });
    let stop_peeking = move || {
        if tab.is_peeking.get_untracked() {
            tab.is_peeking.set(false);
        }
    };
    let listeners = [
        window_event_listener(ev::keyup, move |_| stop_peeking()),
        window_event_listener(ev::blur, move |_| stop_peeking()),
    ];
    on_cleanup(move || listeners.into_iter().for_each(WindowListenerHandle::remove));
}

fn paint_of(event: &KeyboardEvent) -> Paint {
    if event.shift_key() { Paint::Replace } else { Paint::Over }
}

/// Says whether it took the key.
fn on_number(project: OpenProject, index: usize, paint: Paint) -> bool {
    let classes = project.document.classes.get();
    match classes.get(index) {
        Some(class) if project.document.is_whole() && !project.has_selection() => {
            labelling::label_current_image(project, class.id);
        }
        Some(class) => labelling::apply_class(project, class.id, paint),
        None if index == classes.len() => labelling::create_class(project, ""),
        None => return false,
    }
    true
}

/// Says whether it took the key.
fn on_other_key(project: OpenProject, tab: LabelTab, event: &KeyboardEvent) -> bool {
    match keyboard::name(event).as_str() {
        "x" => labelling::apply_class(project, IGNORED, paint_of(event)),
        "delete" | "backspace" => labelling::clear_labels(project),
        "n" => naming::begin_typing(),
        "h" => tab.is_peeking.set(true),
        "d" if project.has_selection() => navigation::drill_down(project),
        "a" => {
            let Some(set) = project.maps.top.get() else { return false };
            project.selection.set(Selection::of(set.samples.iter().copied(), set.origin));
        }
        "escape" if project.guide.is_asking() || project.guide.is_preparing() => guide::back_out(project),
        "escape" if project.has_selection() => {
            project.selection.clear();
            project.view.image.release();
        }
        "escape" => navigation::close_maps_to(project, project.maps.depth().saturating_sub(1)),
        "f" => {
            let Some(sample) = project.focused.get() else { return false };
            navigation::find_similar(project, sample);
        }
        "i" if project.focused.get().is_some() => project.view.open(Dialog::Inspector),
        "s" => guide::skip(project),
        "[" => navigation::step_image(project, -1),
        "]" => navigation::step_image(project, 1),
        "v" => tab.image_tool.set(ImageTool::Select),
        "b" => tab.image_tool.set(ImageTool::Brush),
        "r" => tab.image_tool.set(ImageTool::Rectangle),
        "p" => tab.image_tool.set(ImageTool::Polygon),
        "g" => tab.image_tool.set(ImageTool::Fill),
        "e" => tab.image_tool.set(ImageTool::Erase),
        _ => return false,
    }
    true
}
