//! Undo and redo. With the answer to one of the guide's questions, they also take back or repeat the question.

use super::guide;
use crate::project::{LabelsChange, OpenProject};
use crate::stages::document::DocumentState;
use textonic::project::{Edit, ImageId, Record};

pub fn undo(project: OpenProject) {
    step(project, "Undone", DocumentState::undo);
}

pub fn redo(project: OpenProject) {
    step(project, "Redone", DocumentState::redo);
}

/// Turns to an image that the edit changed, unless one is in view.
fn reveal(project: OpenProject, edit: &Edit) {
    let image_of = |record: &Record| match *record {
        Record::Image(id, _) | Record::Labels(id, _) | Record::WholeLabel(id, _) | Record::Truth(id, _) => Some(id),
        _ => None,
    };
    let changed: Vec<ImageId> = edit.records.iter().filter_map(image_of).collect();
    if !project.view.image.get().is_some_and(|shown| changed.contains(&shown))
        && let Some(&id) = changed.iter().find(|&&id| project.document.image(id).is_some())
    {
        project.view.image.set(id);
    }
}

fn step(project: OpenProject, verb: &str, step: fn(&DocumentState) -> Option<Edit>) {
    let before = project.labels.key();
    let Some(edit) = step(&project.document) else { return };
    project.notices.tell(format!("{verb}: {}.", edit.title));
    reveal(project, &edit);
    if let (Some(from), Some(to)) = (before, project.labels.key())
        && from != to
        && project.guide.recall(LabelsChange { from, to })
    {
        guide::show(project);
    }
}
