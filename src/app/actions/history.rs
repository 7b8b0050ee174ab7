//! Undo and redo. With the answer to one of the guide's questions, they also take back or repeat the question.

use super::guide;
use crate::project::{LabelsChange, OpenProject};
use crate::stages::document::DocumentState;

pub fn undo(project: OpenProject) {
    step(project, DocumentState::undo);
}

pub fn redo(project: OpenProject) {
    step(project, DocumentState::redo);
}

fn step(project: OpenProject, step: fn(&DocumentState)) {
    let before = project.labels.key();
    step(&project.document);
    if let (Some(from), Some(to)) = (before, project.labels.key())
        && from != to
        && project.guide.recall(LabelsChange { from, to })
    {
        guide::show(project);
    }
}
