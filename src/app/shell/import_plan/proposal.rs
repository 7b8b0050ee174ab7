//! The classes that the values of masks can be matched to.

use itertools::Itertools;
use std::collections::HashMap;
use textonic::Result;
use textonic::exchange::mask_classes::{self, Matching};
use textonic::exchange::mask_set::MaskSet;
use textonic::imaging::mask::MaskValue;
use textonic::labels::{Class, ClassId, IGNORED, IGNORED_NAME, MAX_MASK_CLASSES, free_class_id};

pub struct Proposal {
    pub set: MaskSet,
    /// What the dialog starts with.
    pub matching: Matching,
    /// The project's.
    known: Vec<Class>,
    /// Those, and a new one for each value that matches none.
    offered: Vec<Class>,
    /// A further new class for each value that is matched by a guess, or to nothing.
    alternatives: HashMap<MaskValue, Class>,
    /// A number that no legend names was matched to a class that the project has.
    pub is_by_number: bool,
}

impl Proposal {
    pub fn new(set: MaskSet, known: Vec<Class>) -> Result<Self> {
        let mut offered = known.clone();
        let matching = mask_classes::match_values(&set, &set.unlabelled, &mut offered)?;
        let mut all = offered.clone();
        let mut alternatives = HashMap::new();
        let mut is_by_number = false;
        for &value in set.values.keys() {
            let name = mask_classes::unnamed(value);
            let is_unnamed = matches!(value, MaskValue::Id(_)) && set.legend.get(value).is_none();
            let is_guess = is_unnamed && known.iter().any(|class| matching.get(&value) == Some(&class.id));
            let is_open = is_guess || !matching.contains_key(&value);
            if is_open && all.len() < MAX_MASK_CLASSES && all.iter().all(|class| class.name != name) {
                let class = Class::new(free_class_id(&all), name, &all);
                all.push(class.clone());
                alternatives.insert(value, class);
                is_by_number |= is_guess;
            }
        }
        Ok(Self { set, matching, known, offered, alternatives, is_by_number })
    }

    /// For one value, or with none for any.
    pub fn options(&self, value: Option<MaskValue>) -> Vec<(Option<ClassId>, String)> {
        let option = |class: &Class| {
            let name =
                if self.known.contains(class) { class.name.clone() } else { format!("New class: {}", class.name) };
            (Some(class.id), name)
        };
        let classes = self.offered.iter().chain(value.and_then(|value| self.alternatives.get(&value)));
        [(None, "Unlabelled".into())]
            .into_iter()
            .chain(classes.map(option))
            .chain([(Some(IGNORED), IGNORED_NAME.into())])
            .collect()
    }

    pub fn colour(&self, id: ClassId) -> Option<[u8; 3]> {
        self.offered.iter().chain(self.alternatives.values()).find(|class| class.id == id).map(|class| class.colour)
    }

    /// Those that the matching uses, and those of an export that none of its masks shows.
    pub fn new_classes(&self, matching: &Matching) -> Vec<Class> {
        let alternatives = self.alternatives.values().sorted_by_key(|class| class.id);
        let is_in = |matching: &Matching, class: &Class| matching.values().contains(&class.id);
        let exported =
            self.offered[self.known.len()..].iter().filter(|own| is_in(matching, own) || !is_in(&self.matching, own));
        exported.chain(alternatives.filter(|own| is_in(matching, own))).cloned().collect()
    }
}
