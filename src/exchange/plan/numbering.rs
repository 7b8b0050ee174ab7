//! Shapes and black-and-white masks name their classes. Here those get the numbers that a mask has.

use super::forms::{Drawing, Form, Item};
use super::{Draft, MaskLabel, Page, ProblemKind};
use crate::exchange::legend::{Legend, NamedValue};
use crate::exchange::mask_source::{Mark, MaskSource};
use crate::imaging::mask::{MaskValue, UNLABELLED};
use crate::labels::plain_name;
use crate::{Result, error};
use itertools::Itertools;
use std::collections::HashMap;

/// Gives the names of all marks their numbers, in the plan's legend. What no mark covers is of the class `ground`.
pub fn labels(draft: &mut Draft, forms: Vec<Form>, ground: &str) -> Vec<(Page, MaskLabel)> {
    if let Some(own) = forms.iter().find(|form| form.legend.is_own).filter(|_| !draft.plan.legend.is_own) {
        draft.plan.legend = own.legend.clone();
    }
    let mut wishes: HashMap<&str, Option<&NamedValue>> = HashMap::new();
    for form in &forms {
        for item in &form.items {
            for (name, _) in item.drawing.marks() {
                wishes.entry(name).or_insert_with(|| form.legend.values.iter().find(|own| own.name == *name));
            }
        }
    }
    let mut ids = HashMap::new();
    // Those that wish for a number go first, so that it is still free.
    for (name, wish) in
        wishes.into_iter().sorted_by_key(|&(name, wish)| (wish.is_none(), name.parse::<u8>().is_err(), name))
    {
        match number(&mut draft.plan.legend, name, wish) {
            Ok(id) => drop(ids.insert(name.to_owned(), id)),
            Err(error) => {
                let first = forms.iter().flat_map(|form| &form.items).next().expect("a name has an item");
                draft.complain(ProblemKind::File, first.file, error);
                return Vec::new();
            }
        }
    }
    let mut rest = None;
    let mut labels = Vec::new();
    for Item { image, file, drawing } in forms.into_iter().flat_map(|form| form.items) {
        let is_test = matches!(drawing, Drawing::Samples { is_test: true, .. });
        let size = draft.size(image);
        let numbered = |marks: Vec<(String, Mark)>| marks.into_iter().map(|(name, mark)| (ids[&name], mark)).collect();
        let legend = &mut draft.plan.legend;
        let source = match drawing {
            Drawing::Whole(source) => source,
            Drawing::Marks(marks) => {
                let rest = *rest.get_or_insert_with(|| ground_number(legend, &ids, ground));
                MaskSource::Marks { size, rest, marks: numbered(marks) }
            }
            Drawing::Samples { marks, .. } => {
                if legend.get(MaskValue::WHITE).is_none() && !legend.is_own {
                    legend.values.push(NamedValue { id: UNLABELLED.into(), name: "unlabelled".into(), colour: None });
                }
                MaskSource::Marks { size, rest: UNLABELLED, marks: numbered(marks) }
            }
        };
        labels.push((image, MaskLabel { image: draft.id(image), path: draft.path(file).into(), source, is_test }));
    }
    labels
}

fn number(legend: &mut Legend, name: &str, wish: Option<&NamedValue>) -> Result<u8> {
    if name.is_empty() {
        return Ok(UNLABELLED);
    }
    let as_number = name.parse::<u8>().ok().filter(|&id| id != UNLABELLED);
    let listed = legend.named(name).or_else(|| legend.get(MaskValue::Id(as_number?.into())));
    if let Some(id) = listed.and_then(|own| u8::try_from(own.id).ok()) {
        return Ok(id);
    }
    let wished = wish.and_then(|own| u8::try_from(own.id).ok()).or(as_number);
    let is_free = |&id: &u8| id != UNLABELLED && legend.get(MaskValue::Id(id.into())).is_none();
    let id = wished.into_iter().chain(1..UNLABELLED).find(is_free);
    let id = id.ok_or_else(|| error!("there are more than 254 classes, which a mask cannot hold"))?;
    let name = if as_number.is_some() { format!("class {name}") } else { name.into() };
    legend.values.push(NamedValue { id: id.into(), name, colour: wish.and_then(|own| own.colour) });
    // Its numbers are now those of the masks.
    legend.is_unnumbered = false;
    Ok(id)
}

/// A listed class of that name, or else 0 if no mark has it.
fn ground_number(legend: &mut Legend, marks: &HashMap<String, u8>, name: &str) -> u8 {
    if legend.is_own {
        return UNLABELLED;
    }
    let is_ground = |own: &&NamedValue| plain_name(&own.name).trim_matches('_') == plain_name(name);
    let listed = legend.values.iter().find(is_ground).and_then(|own| u8::try_from(own.id).ok());
    listed.unwrap_or_else(|| match legend.get(MaskValue::Id(0)) {
        Some(_) if marks.values().all(|&id| id != 0) && !legend.is_unnumbered => 0,
        _ => {
            let zero = NamedValue { id: 0, name: name.into(), colour: None };
            number(legend, name, Some(&zero)).unwrap_or(UNLABELLED)
        }
    })
}
