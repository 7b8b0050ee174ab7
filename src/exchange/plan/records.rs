//! Puts a plan's labels into a document that has its images.

use super::{MaskLabel, Plan};
use crate::Result;
use crate::exchange::mask_classes::{add_exported_classes, classes_for_names};
use crate::labels::{ClassId, Label, Layer, Origin, check_mask_ids};
use crate::project::{Document, ImageId, Paint, Record};
use itertools::Itertools;
use std::collections::HashMap;
use std::sync::Arc;

#[derive(Default)]
pub struct Labelled {
    pub records: Vec<Record>,
    /// The class that each image got from its folder.
    pub by_folder: HashMap<ImageId, ClassId>,
    /// A line for each image that was given two labels, beginning with its name.
    pub conflicts: Vec<String>,
}

impl Plan {
    /// The records for its classes and groups, and for `masks`, which are its own once their values are matched.
    pub fn label(&self, document: &Document, masks: Vec<(&MaskLabel, Layer)>) -> Result<Labelled> {
        let mut labelled = Labelled::default();
        let exists = |image: &ImageId| document.images.contains_key(image);
        for (image, group) in &self.groups {
            labelled.records.extend(document.change_image(*image, |entry| entry.group = Some(group.clone())));
        }
        let mut classes = document.classes.clone();
        if !self.classes.is_empty() {
            add_exported_classes(&self.legend, &mut classes);
        }
        let ids = classes_for_names(self.classes.iter().map(|label| label.name.as_str()), &mut classes)?;
        if document.settings.config.unit.is_patch() {
            check_mask_ids(&classes)?;
        }
        labelled.records.push(Record::Classes(classes));

        for label in self.classes.iter().filter(|label| exists(&label.image)) {
            let image = label.image;
            let class = ids[label.name.as_str()];
            let is_other = |(_, own): (_, Label)| own.origin == Origin::Direct && own.class != class;
            if self.held_out.contains(&image) {
                let layer = Layer::whole(&document.images[&image].header, class);
                labelled.records.push(Record::Truth(image, Some(Arc::new(layer))));
            } else if label.is_by_folder && document.layer(image).is_some_and(|own| own.rects().any(is_other)) {
                let title = document.images[&image].title(image);
                let name = &label.name;
                labelled.conflicts.push(format!("{title}: it is in the folder \"{name}\" too, and keeps its label"));
            } else {
                labelled.records.extend(document.label_whole(image, class));
                labelled.by_folder.extend(label.is_by_folder.then_some((image, class)));
            }
        }

        let keyed = masks.into_iter().map(|(mask, layer)| ((mask.image, mask.is_test), layer));
        let by_image = keyed.filter(|((image, _), _)| exists(image)).into_group_map();
        for ((image, is_test), layers) in by_image.into_iter().sorted_by_key(|(key, _)| *key) {
            if !layers.iter().all_equal() {
                let title = document.images[&image].title(image);
                labelled.conflicts.push(format!("{title}: it has two masks; where they differ, neither is used"));
            }
            let agreed = |first: Layer, second: Layer| first.combine(&second, |a, b| a.filter(|_| a == b));
            let layer = layers.into_iter().reduce(agreed).expect("a group has a member");
            if let Some(earlier) = document.truths.get(&image).filter(|_| is_test) {
                labelled.records.push(Record::Truth(image, Some(Arc::new(layer.combine(earlier, Option::or)))));
            } else if is_test || self.held_out.contains(&image) {
                labelled.records.push(Record::Truth(image, Some(Arc::new(layer))));
            } else {
                labelled.records.extend(document.paint(image, &layer, Paint::Replace));
            }
        }
        Ok(labelled)
    }
}
