//! The Label tab's shortcuts.

use super::state::{ImageTool, LabelTab, use_tab};
use crate::actions::{guide, labelling, navigation};
use crate::platform::{browser, keyboard};
use crate::project::{Dialog, OpenProject, Selection, use_project};
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use textonic::labels::IGNORED;
use textonic::project::Paint;

pub fn listen() {
    let project = use_project();
    let tab = use_tab();
    keyboard::on_shortcut(move |event| match keyboard::class_index(event) {
        Some(index) => on_number(project, index, paint_of(event)),
        None => !keyboard::is_command(event) && on_other_key(project, tab, event),
    });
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
    match event.key().to_ascii_lowercase().as_str() {
        "x" => labelling::apply_class(project, IGNORED, paint_of(event)),
        "delete" | "backspace" => labelling::clear_labels(project),
        "n" => browser::focus("#new-class"),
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
        "g" => tab.image_tool.set(ImageTool::Fill),
        "e" => tab.image_tool.set(ImageTool::Erase),
        _ => return false,
    }
    true
}
