//! The records that each of a person's gestures comes to.

use super::{Document, ImageEntry, ImageId, Record, Settings};
use crate::labels::{Class, ClassId, Label, Layer, Origin};
use std::sync::Arc;

/// What happens to the pixels under a gesture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Paint {
    /// Lays the new labels over the old, unless those are stronger.
    Over,
    /// Replaces even stronger labels.
    Replace,
    Erase,
}

fn labels_record(id: ImageId, layer: Layer) -> Record {
    Record::Labels(id, (!layer.is_blank()).then(|| Arc::new(layer)))
}

impl Document {
    /// Paints with the labelled pixels of `new`, a layer of the image's size.
    pub fn paint(&self, id: ImageId, new: &Layer, paint: Paint) -> Option<Record> {
        let header = &self.images.get(&id)?.header;
        let blank = Layer::filled(header.width, header.height, None);
        let choose = |old, new: Option<Label>| match paint {
            Paint::Over => Label::over(old, new),
            Paint::Replace => new.or(old),
            Paint::Erase => old.filter(|_| new.is_none()),
        };
        Some(labels_record(id, self.labels.get(&id).map_or(&blank, |old| old).combine(new, choose)))
    }

    /// Changes labels in every image.
    pub fn relabel(&self, change: impl Fn(Label) -> Option<Label>) -> Vec<Record> {
        let is_touched = |layer: &Layer| layer.rects().any(|(_, label)| change(label) != Some(label));
        let touched = self.labels.iter().filter(|(_, layer)| is_touched(layer));
        touched.map(|(&id, layer)| labels_record(id, layer.map(&change))).collect()
    }

    /// Accepted suggestions count as labels by cluster: they follow from the features, and prove nothing.
    pub fn settle_suggestions(&self, accept: bool) -> Vec<Record> {
        self.relabel(|label| match label.origin {
            Origin::Suggested => accept.then_some(Label { origin: Origin::Cluster, ..label }),
            _ => Some(label),
        })
    }

    /// Removes a class. Its labels go to `heir`, or with none are erased.
    pub fn remove_class(&self, gone: ClassId, heir: Option<ClassId>) -> Vec<Record> {
        let passed = |class: ClassId| if class == gone { heir } else { Some(class) };
        let change = |label: Label| Some(Label { class: passed(label.class)?, ..label });
        let mut records = self.relabel(change);
        records.extend(self.truths.iter().map(|(&id, layer)| Record::Truth(id, Some(Arc::new(layer.map(change))))));
        records.push(Record::Classes(self.classes.iter().filter(|class| class.id != gone).cloned().collect()));
        records.extend(self.painted.clone().map(|mut painted| {
            painted.classes.iter_mut().for_each(|class| *class = class.and_then(passed));
            Record::Painted(Some(painted.into()))
        }));
        records
    }

    pub fn change_class(&self, id: ClassId, change: impl FnOnce(&mut Class)) -> Record {
        let mut classes = self.classes.clone();
        if let Some(value) = classes.iter_mut().find(|class| class.id == id) {
            change(value);
        }
        Record::Classes(classes)
    }

    pub fn change_settings(&self, change: impl FnOnce(&mut Settings)) -> Record {
        let mut settings = self.settings.clone();
        change(&mut settings);
        Record::Settings(settings.into())
    }

    pub fn change_image(&self, id: ImageId, change: impl FnOnce(&mut ImageEntry)) -> Option<Record> {
        let mut entry = self.images.get(&id)?.clone();
        change(&mut entry);
        Some(Record::Image(id, Some(entry)))
    }

    pub fn remove_image(&self, id: ImageId) -> [Record; 3] {
        [Record::Labels(id, None), Record::Truth(id, None), Record::Image(id, None)]
    }
}
