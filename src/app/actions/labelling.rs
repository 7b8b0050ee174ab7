//! What the keys and buttons of the classes do.

use super::{classes, guide, navigation, painting};
use crate::project::OpenProject;
use textonic::labels::{ClassId, IGNORED, Label, Origin};
use textonic::project::{Paint, Record};

/// Labels the selection, and makes it the brush's class.
pub fn apply_class(project: OpenProject, class: ClassId, paint: Paint) {
    label_selection(project, class, paint, None);
    project.view.class.set(class);
}

pub fn clear_labels(project: OpenProject) {
    label_selection(project, IGNORED, Paint::Erase, None);
}

/// Makes a class, and gives it the selection if there is one. Without a name it gets a number.
pub fn create_class(project: OpenProject, name: &str) {
    match classes::find_or_add(project, name) {
        Ok((class, record)) => {
            if project.has_selection() {
                label_selection(project, class, Paint::Over, Some(record));
            } else {
                project.document.commit("Add a class", |_| [record]);
            }
            project.view.class.set(class);
        }
        Err(error) => project.notices.refuse(error.to_string()),
    }
}

/// Labels the image in view, and goes on to the next. A key that comes just after a selection or a question has gone
/// was meant for that, and labels nothing.
pub fn label_current_image(project: OpenProject, class: ClassId) {
    if project.guide.is_asking() {
        return guide::show(project);
    }
    if project.guide.is_preparing() {
        return;
    }
    let Some(id) = project.view.image.in_hand() else {
        return project.notices.tell("Nothing is selected. To label images one by one, click one in the list first.");
    };
    project.document.commit("Label 1 image", |document| document.label_whole(id, class));
    navigation::step_image(project, 1);
}

fn label_selection(project: OpenProject, class: ClassId, paint: Paint, with: Option<Record>) {
    if !project.has_selection() {
        return;
    }
    let selection = project.selection.update(std::mem::take);
    // What is ignored stays so, whatever cluster is labelled later.
    let origin = if class == IGNORED { Origin::Direct } else { selection.origin };
    let before = project.labels.key();
    project.view.image.release();
    painting::label_samples(project, &selection.samples(), Label { class, origin }, paint, with);
    if paint != Paint::Erase {
        guide::answer(project, &selection, class, before);
    } else if project.guide.is_asking() {
        guide::show(project);
    }
}
