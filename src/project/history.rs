//! Undo and redo.

use super::{Document, Edit};

#[derive(Debug, Default)]
pub struct History {
    undo: Vec<Edit>,
    redo: Vec<Edit>,
}

impl History {
    /// Each step holds the layers that it replaced, so the oldest are let go.
    const DEPTH: usize = 500;

    /// Applies a new edit, and returns it as it was applied, to be saved. One that changes nothing is no step.
    pub fn commit(&mut self, document: &mut Document, edit: Edit) -> Option<Edit> {
        let edit = document.mended(edit);
        let inverse = document.apply(&edit);
        if inverse.records.is_empty() {
            return None;
        }
        self.redo.clear();
        self.undo.drain(..self.undo.len().saturating_sub(Self::DEPTH - 1));
        self.undo.push(inverse);
        Some(edit)
    }

    pub fn undo(&mut self, document: &mut Document) -> Option<Edit> {
        let edit = document.mended(self.undo.pop()?);
        self.redo.push(document.apply(&edit));
        Some(edit)
    }

    pub fn redo(&mut self, document: &mut Document) -> Option<Edit> {
        let edit = document.mended(self.redo.pop()?);
        self.undo.push(document.apply(&edit));
        Some(edit)
    }

    /// The titles of what undo and redo would do next.
    pub fn titles(&self) -> [Option<String>; 2] {
        [&self.undo, &self.redo].map(|steps| steps.last().map(|edit| edit.title.clone()))
    }
}
