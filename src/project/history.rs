//! Undo and redo, within a budget of memory.

use super::{Document, Edit, ImageId, Record, format};
use crate::labels::Difference;
use std::collections::VecDeque;
use std::sync::Arc;

/// One record of a step. A layer that was changed is kept as its difference from the layer that replaced it.
#[derive(Debug)]
enum Change {
    Whole(Record),
    Labels(ImageId, Difference),
    Truth(ImageId, Difference),
}

impl Change {
    /// For a record that would be applied to `document` as it is now.
    fn of(record: Record, document: &Document) -> Self {
        match &record {
            Record::Labels(id, Some(layer)) => {
                document.labels.get(id).map(|now| Self::Labels(*id, Difference::between(now, layer)))
            }
            Record::Truth(id, Some(layer)) => {
                document.truths.get(id).map(|now| Self::Truth(*id, Difference::between(now, layer)))
            }
            _ => None,
        }
        .unwrap_or(Self::Whole(record))
    }

    /// `None` if the layer has gone with an image that was set aside.
    fn into_record(self, document: &Document) -> Option<Record> {
        Some(match self {
            Self::Whole(record) => record,
            Self::Labels(id, change) => Record::Labels(id, Some(change.applied_to(document.labels.get(&id)?).into())),
            Self::Truth(id, change) => Record::Truth(id, Some(change.applied_to(document.truths.get(&id)?).into())),
        })
    }

    /// The memory that it holds beside `document`.
    fn bytes(&self, document: &Document) -> usize {
        let held = match self {
            Self::Labels(_, difference) | Self::Truth(_, difference) => difference.bytes(),
            Self::Whole(Record::Labels(_, layer) | Record::WholeLabel(_, layer) | Record::Truth(_, layer)) => {
                layer.as_ref().map_or(0, |own| own.bytes())
            }
            Self::Whole(Record::Image(_, entry)) => entry.as_deref().map_or(0, |own| size_of_val(own) + own.name.len()),
            Self::Whole(Record::Painted(Some(map)))
                if document.painted.as_ref().is_some_and(|now| Arc::ptr_eq(&now.fitted_som, &map.fitted_som)) =>
            {
                size_of_val(&**map) + size_of_val(&*map.classes)
            }
            // The saved text is about as large, or larger.
            Self::Whole(record) => format::encode(record).1.map_or(0, |text| text.len()),
        };
        size_of::<Self>() + held
    }
}

#[derive(Debug)]
struct Step {
    title: String,
    changes: Box<[Change]>,
    bytes: usize,
}

impl Step {
    /// Applies the edit, and gives the step that takes it back.
    fn taking_back(edit: &Edit, document: &mut Document) -> Self {
        let Edit { title, records } = document.apply(edit);
        let changes: Box<[Change]> = records.into_iter().map(|record| Change::of(record, document)).collect();
        let held: usize = changes.iter().map(|change| change.bytes(document)).sum();
        Self { bytes: size_of::<Self>() + title.len() + held, title, changes }
    }

    fn into_edit(self, document: &Document) -> Edit {
        let records = self.changes.into_iter().filter_map(|change| change.into_record(document));
        document.mended(Edit::new(self.title, records))
    }
}

/// In both lists, the step that would be taken next is the last.
#[derive(Debug, Default)]
pub struct History {
    undo: VecDeque<Step>,
    redo: VecDeque<Step>,
}

impl History {
    /// Past this, the furthest steps are let go. The next one in each direction stays, however large it is.
    pub const MAX_BYTES: usize = 50_000_000;

    /// Applies a new edit, and returns it as it was applied, to be saved. One that changes nothing is no step.
    pub fn commit(&mut self, document: &mut Document, edit: Edit) -> Option<Edit> {
        let edit = document.mended(document.superseding(edit));
        let step = Step::taking_back(&edit, document);
        if step.changes.is_empty() {
            return None;
        }
        self.redo.clear();
        self.undo.push_back(step);
        self.keep_to_budget();
        Some(edit)
    }

    pub fn undo(&mut self, document: &mut Document) -> Option<Edit> {
        let edit = self.undo.pop_back()?.into_edit(document);
        self.redo.push_back(Step::taking_back(&edit, document));
        self.keep_to_budget();
        Some(edit)
    }

    pub fn redo(&mut self, document: &mut Document) -> Option<Edit> {
        let edit = self.redo.pop_back()?.into_edit(document);
        self.undo.push_back(Step::taking_back(&edit, document));
        self.keep_to_budget();
        Some(edit)
    }

    /// The titles of what undo and redo would do next.
    pub fn titles(&self) -> [Option<String>; 2] {
        [&self.undo, &self.redo].map(|steps| steps.back().map(|step| step.title.clone()))
    }

    fn keep_to_budget(&mut self) {
        let mut bytes: usize = self.undo.iter().chain(&self.redo).map(|step| step.bytes).sum();
        for steps in [&mut self.undo, &mut self.redo] {
            while bytes > Self::MAX_BYTES && steps.len() > 1 {
                bytes -= steps.pop_front().map_or(0, |step| step.bytes);
            }
        }
    }
}
