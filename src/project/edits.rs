//! The records that each of a person's gestures comes to.

use super::{CheckedSample, Document, Edit, FileId, ImageEntry, ImageId, Record, Settings};
use crate::imaging::Header;
use crate::labels::{Class, ClassId, Label, Layer, Origin};
use crate::measure::{Calibration, SizeSource};
use crate::train::PaintedMap;
use std::collections::HashSet;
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

/// Whether all its pixels have the same label, or none.
fn is_uniform(layer: &Layer) -> bool {
    matches!(layer.strips(), [strip] if strip.runs.len() == 1)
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
        let over = |old: Option<&Arc<Layer>>| old.map_or(&blank, |old| old).combine(new, choose);
        if self.settings.config.unit.is_image() && is_uniform(new) {
            return Some(self.whole_record(id, over(self.layer(id))));
        }
        Some(labels_record(id, over(self.labels.get(&id))))
    }

    /// Gives the image a direct label as a whole, whichever kind of sample the project has.
    pub fn label_whole(&self, id: ImageId, class: ClassId) -> Option<Record> {
        Some(self.whole_record(id, Layer::whole(&self.images.get(&id)?.header, class)))
    }

    /// It goes beside any labels that the image has by the patch, and not over them.
    fn whole_record(&self, id: ImageId, layer: Layer) -> Record {
        if self.whole_labels.contains_key(&id) || self.labels.get(&id).is_some_and(|own| !is_uniform(own)) {
            Record::WholeLabel(id, Some(Arc::new(layer)))
        } else {
            labels_record(id, layer)
        }
    }

    /// The edit, which supersedes the painted map if it teaches something new and is not itself about the painting.
    pub(super) fn superseding(&self, mut edit: Edit) -> Edit {
        let Some(painting) = self.painted.as_ref().filter(|painting| !painting.is_superseded) else { return edit };
        let teaches = |record: &Record| {
            let (Record::Labels(id, Some(new)) | Record::WholeLabel(id, Some(new))) = record else { return false };
            match self.layer(*id) {
                Some(old) => new.combine(old, |new, old| new.filter(|_| new != old)).is_taught(),
                None => new.is_taught(),
            }
        };
        let is_painted = edit.records.iter().any(|record| matches!(record, Record::Painted(_)));
        if !is_painted && edit.records.iter().any(teaches) {
            edit.records.push(Record::Painted(Some(PaintedMap { is_superseded: true, ..painting.clone() }.into())));
        }
        edit
    }

    /// Changes labels in every image.
    pub fn relabel(&self, change: impl Fn(Label) -> Option<Label>) -> Vec<Record> {
        let is_touched =
            |(_, layer): &(&ImageId, &Arc<Layer>)| layer.rects().any(|(_, label)| change(label) != Some(label));
        let own = self.labels.iter().filter(is_touched).map(|(&id, layer)| labels_record(id, layer.map(&change)));
        let whole = self.whole_labels.iter().filter(is_touched);
        own.chain(whole.map(|(&id, layer)| Record::WholeLabel(id, Some(Arc::new(layer.map(&change)))))).collect()
    }

    /// Accepted suggestions count as labels by cluster: they follow from the features, and prove nothing.
    pub fn accept_suggestions(&self) -> Vec<Record> {
        self.relabel(|label| Some(Label { origin: label.origin.max(Origin::Cluster), ..label }))
    }

    pub fn clear_suggestions(&self) -> Vec<Record> {
        self.with_emptied_classes(self.relabel(|label| (label.origin != Origin::Suggested).then_some(label)))
    }

    /// The records, and one that removes the classes whose last suggestions they take away and that have nothing else,
    /// as those of a proposal have.
    pub fn with_emptied_classes(&self, records: Vec<Record>) -> Vec<Record> {
        let mut edit = Edit::new("", records);
        let mut after = self.clone();
        after.apply(&edit);
        let suggestions = self.all_labels().filter(|label| label.origin == Origin::Suggested);
        let suggested: HashSet<ClassId> = suggestions.map(|label| label.class).collect();
        let used = after.used_classes();
        after.classes.retain(|class| used.contains(&class.id) || !suggested.contains(&class.id));
        edit.records.push(Record::Classes(after.classes));
        edit.records
    }

    /// The classes that a label, the ground truth, the painted map or an answer of the spot check names.
    pub fn used_classes(&self) -> HashSet<ClassId> {
        let mut used: HashSet<ClassId> = self.all_labels().map(|label| label.class).collect();
        used.extend(self.painted.iter().flat_map(|map| &map.classes).flatten());
        used.extend(self.spot_check.iter().flat_map(|check| &check.answers).map(|answer| answer.class));
        used
    }

    /// Those of the ground truth too.
    fn all_labels(&self) -> impl Iterator<Item = Label> {
        let layers = self.labels.values().chain(self.whole_labels.values()).chain(self.truths.values());
        layers.flat_map(|layer| layer.rects()).map(|(_, label)| label)
    }

    /// Removes a class. Its labels go to `heir`, or with none are erased.
    pub fn remove_class(&self, gone: ClassId, heir: Option<ClassId>) -> Vec<Record> {
        let mut records = self.reassign(|class| if class == gone { heir } else { Some(class) });
        // A later class may get its id.
        records.push(self.change_settings(|Settings { objects, .. }| {
            objects.classes.iter_mut().chain([&mut objects.thin]).for_each(|ids| ids.retain(|&id| id != gone));
        }));
        records.push(Record::Classes(self.classes.iter().filter(|class| class.id != gone).cloned().collect()));
        records
    }

    /// Passes all that is said to be of a class on to its `heir`, or with none erases it.
    pub fn reassign(&self, heir: impl Fn(ClassId) -> Option<ClassId>) -> Vec<Record> {
        let change = |label: Label| Some(Label { class: heir(label.class)?, ..label });
        let mut records = self.relabel(change);
        records.extend(self.truths.iter().map(|(&id, layer)| Record::Truth(id, Some(Arc::new(layer.map(change))))));
        records.extend(self.painted.clone().map(|mut painted| {
            painted.classes.iter_mut().for_each(|class| *class = class.and_then(&heir));
            Record::Painted(Some(painted.into()))
        }));
        let change = |answer: CheckedSample| Some(CheckedSample { class: heir(answer.class)?, ..answer });
        records.extend(self.spot_check.as_ref().map(|check| check.changed(change)));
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
        Some(Record::Image(id, Some(Box::new(entry))))
    }

    /// Takes the print density for the size of a pixel, in the included images that have no other.
    pub fn adopt_print_sizes(&self) -> Vec<Record> {
        let adopt = |(id, entry): (ImageId, &ImageEntry)| {
            let size = entry.header.print_size.filter(|_| self.calibration(entry).is_none())?;
            self.calibrate(id, Some(Calibration { size, source: SizeSource::PrintDensity }))
        };
        self.included().filter_map(adopt).collect()
    }

    /// With `None` the image goes by its file again, or by the default.
    pub fn calibrate(&self, id: ImageId, calibration: Option<Calibration>) -> Option<Record> {
        self.change_image(id, |entry| entry.calibration = calibration)
    }

    /// Makes it the default, in place of any sizes that images were given. Those that files state stay.
    pub fn calibrate_all(&self, calibration: Calibration) -> Vec<Record> {
        let is_given =
            |(_, entry): &(&ImageId, &ImageEntry)| entry.calibration.is_some() && entry.header.pixel_size.is_none();
        let cleared = self.images.iter().filter(is_given).filter_map(|(&id, _)| self.calibrate(id, None));
        cleared.chain([self.change_settings(|settings| settings.default_calibration = Some(calibration))]).collect()
    }

    /// Replaces the provisional headers of a file's images by those of [`crate::imaging::survey_split`].
    pub fn settle_headers(&self, file: FileId, headers: &[Header]) -> Vec<Record> {
        let pages = self.images.range(ImageId { file, page: 0 }..=ImageId { file, page: u32::MAX });
        let settle = |(&id, entry): (&ImageId, &ImageEntry)| {
            let old = Some(&entry.header).filter(|old| old.is_provisional)?;
            // Its labels are of its size, whatever the file holds.
            let new = headers.get(id.page as usize).filter(|new| (new.width, new.height) == (old.width, old.height));
            let header = Header { taken: old.taken, is_provisional: false, ..new.unwrap_or(old).clone() };
            Some(Record::Image(id, Some(Box::new(ImageEntry { header, ..entry.clone() }))))
        };
        pages.filter_map(settle).collect()
    }

    pub fn remove_image(&self, id: ImageId) -> Vec<Record> {
        let others = |answer: CheckedSample| (answer.image != id).then_some(answer);
        let mut records = Vec::from_iter(self.spot_check.as_ref().map(|check| check.changed(others)));
        records.extend([Record::Labels(id, None), Record::WholeLabel(id, None), Record::Truth(id, None)]);
        records.push(Record::Image(id, None));
        records
    }
}
