//! Matches the values in masks, and the names in folders and tables, to classes.

use super::legend::Legend;
use super::mask_set::MaskSet;
use crate::classify::MAX_CLASSES;
use crate::imaging::mask::{MaskValue, UNLABELLED};
use crate::labels::{Class, ClassId, MAX_MASK_CLASSES, find_class, find_or_add_class, free_class_id, plain_name};
use crate::{Result, ensure};
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::HashMap;

/// What the class is called that has all which no shape or paint covers.
pub const BACKGROUND: &str = "background";

/// A value that is absent stays unlabelled.
pub type Matching = HashMap<MaskValue, ClassId>;

/// The name of the class of a value that no list names.
pub fn unnamed(value: MaskValue) -> String {
    if value == MaskValue::Transparent { BACKGROUND.into() } else { format!("class {value}") }
}

/// Gives each value but the `unlabelled` ones a class, adding to `classes` where none fits.
/// A name in the legend finds its class; otherwise a number keeps its id and a colour finds the class of that colour.
pub fn match_values(set: &MaskSet, unlabelled: &[MaskValue], classes: &mut Vec<Class>) -> Result<Matching> {
    add_exported_classes(&set.legend, classes);
    let mut matching = Matching::new();
    for (&value, facts) in set.values.iter().filter(|(value, _)| !unlabelled.contains(value)) {
        let named = set.legend.get(value);
        let usual_name = unnamed(value);
        let fits = |class: &&Class| match value {
            MaskValue::Id(id) => class.id == id || class.name == usual_name,
            MaskValue::Colour(colour) => class.colour == colour,
            MaskValue::Transparent => class.name == usual_name,
        };
        let known = match named {
            Some(named) => find_class(classes, &named.name),
            None => classes.iter().find(fits).map(|class| class.id),
        };
        let number = match value {
            MaskValue::Id(id) => Some(id),
            MaskValue::Colour(_) => named.map(|named| named.id),
            MaskValue::Transparent => Some(0),
        };
        // A palette of greys only spells out the ids, and nobody chose those colours.
        let is_chosen = |colour: &[u8; 3]| !matches!(value, MaskValue::Id(_)) || !colour.iter().all_equal();
        let colour = named.and_then(|named| named.colour).or(facts.shown).filter(is_chosen);
        let name = named.map_or(usual_name.as_str(), |named| &named.name);
        matching.insert(value, known.unwrap_or_else(|| add_class(classes, number, name, colour)));
        ensure!(classes.len() <= MAX_MASK_CLASSES, "the masks hold more than {MAX_MASK_CLASSES} different values");
    }
    Ok(matching)
}

/// If Textonic wrote the legend, all its classes come back, in their order and colours.
pub fn add_exported_classes(legend: &Legend, classes: &mut Vec<Class>) {
    for own in legend.values.iter().filter(|_| legend.is_own) {
        if find_class(classes, &own.name).is_none() {
            add_class(classes, Some(own.id), &own.name, own.colour);
        }
    }
}

/// The class keeps its number if that is free.
fn add_class(classes: &mut Vec<Class>, number: Option<u16>, name: &str, colour: Option<[u8; 3]>) -> ClassId {
    let is_free = |&id: &u16| id < UNLABELLED.into() && classes.iter().all(|class| class.id != id);
    let id = number.filter(is_free).unwrap_or_else(|| free_class_id(classes));
    let class = Class::new(id, name, classes);
    classes.push(Class { colour: colour.unwrap_or(class.colour), ..class });
    id
}

/// Refuses names that would make too many classes.
pub fn check_class_count<'a>(names: impl IntoIterator<Item = &'a str>, classes: &[Class]) -> Result<()> {
    let new = names.into_iter().unique().filter(|name| find_class(&[], name).is_none()).map(plain_name);
    let count = classes.iter().map(|class| plain_name(&class.name)).chain(new).unique().count();
    ensure!(count <= MAX_CLASSES, "{count} different labels are past the limit of {MAX_CLASSES} classes");
    Ok(())
}

/// Adds a class for each name, in sorted order so that ids do not depend on the order of files.
pub fn classes_for_names<'a>(
    names: impl IntoIterator<Item = &'a str>,
    classes: &mut Vec<Class>,
) -> Result<HashMap<&'a str, ClassId>> {
    let counts = names.into_iter().counts();
    check_class_count(counts.keys().copied(), classes)?;
    // Of several spellings of a name, the commonest is the one kept.
    let mut names: Vec<&str> = counts.keys().copied().collect();
    names.sort_by_cached_key(|&name| (plain_name(name), Reverse(counts[name]), name));
    Ok(names.into_iter().map(|name| (name, find_or_add_class(classes, name))).collect())
}
