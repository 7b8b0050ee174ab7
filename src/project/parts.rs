//! What the labels of a project that finds defects say of its images.
//!
//! A good image is labelled as a whole with a class of a name such as "good", and every other class is a kind of flaw.

use super::{Document, ImageId, Record};
use crate::labels::{ClassId, IGNORED, Label, Layer, Origin, find_or_add_class, plain_name};
use crate::model::{Inspection, Outside};
use crate::train::defects::{FalseAlarms, GoodImage, GoodSet};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

const GOOD_WORDS: [&str; 8] = ["good", "ok", "normal", "pass", "free", "flawless", "negative", "background"];
const DENIALS: [&str; 3] = ["not", "non", "no"];

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct DefectSettings {
    pub false_alarms: FalseAlarms,
    pub outside: Outside,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PartRole {
    /// The detector learns from it.
    Good,
    /// It was a false alarm.
    Accepted,
    /// With whether it has a defect, where a label or the ground truth says so.
    Inspected(Option<bool>),
}

/// Whether a folder or a class of this name holds good parts. That of a mask's zero does, too.
pub fn names_good_parts(name: &str) -> bool {
    let name = plain_name(name);
    let has = |wanted: &[&str]| name.split(|letter: char| !letter.is_alphanumeric()).any(|word| wanted.contains(&word));
    name == "class 0" || (has(&GOOD_WORDS) && !has(&DENIALS)) || (has(&DENIALS) && has(&["defect", "defective"]))
}

impl Document {
    pub fn is_kind(&self, class: ClassId) -> bool {
        class != IGNORED && !self.class(class).is_some_and(|class| names_good_parts(&class.name))
    }

    pub fn part_role(&self, id: ImageId) -> PartRole {
        let origins = |layer: &Layer, of_kinds: bool| {
            let labels = layer.rects().map(|(_, label)| label).filter(|label| label.class != IGNORED);
            let labels = labels.unique_by(|label| (label.class, label.origin as u8));
            labels.filter(|label| self.is_kind(label.class) == of_kinds).map(|label| label.origin).max()
        };
        match self.labels.get(&id).map(|layer| (origins(layer, false), origins(layer, true))) {
            Some((Some(Origin::Answer), None)) => PartRole::Accepted,
            Some((Some(_), None)) => PartRole::Good,
            Some((_, Some(Origin::Direct))) => PartRole::Inspected(Some(true)),
            _ => PartRole::Inspected(self.truths.get(&id).map(|truth| origins(truth, true).is_some())),
        }
    }

    /// Its images count the included ones.
    pub fn good_set(&self) -> GoodSet {
        let good = self
            .labelled_images(|id, _| self.labels.get(&id).filter(|_| self.part_role(id) == PartRole::Good).cloned());
        let images = good.iter().map(|own| GoodImage { image: own.image, group: own.group, moment: own.moment });
        GoodSet {
            config: self.settings.config.clone(),
            images: images.collect(),
            outside: self.settings.defects.outside.clone(),
        }
    }

    /// The class for good parts, and the record that adds it if there is none.
    pub fn good_class(&self) -> (ClassId, Record) {
        let mut classes = self.classes.clone();
        let known = classes.iter().find(|class| names_good_parts(&class.name)).map(|class| class.id);
        (known.unwrap_or_else(|| find_or_add_class(&mut classes, Inspection::GOOD)), Record::Classes(classes))
    }

    /// Makes the images good ones, accepted false alarms, or ones to inspect, in place of any label that they have.
    pub fn set_part_role(&self, ids: impl IntoIterator<Item = ImageId>, role: PartRole) -> Vec<Record> {
        let (class, classes) = self.good_class();
        let label = match role {
            PartRole::Good => Some(Label::direct(class)),
            PartRole::Accepted => Some(Label { class, origin: Origin::Answer }),
            PartRole::Inspected(_) => None,
        };
        let record = |id: ImageId| {
            let header = &self.images.get(&id)?.header;
            Some(Record::Labels(id, label.map(|_| Arc::new(Layer::filled(header.width, header.height, label)))))
        };
        [classes].into_iter().chain(ids.into_iter().filter_map(record)).collect()
    }
}
