//! What the values of a set of masks mean. One file cannot tell that by itself.

use super::legend::Legend;
use super::mask_classes::unnamed;
use super::mask_source::PendingMask;
use super::vocabulary;
use crate::imaging::mask::MaskValue;
use crate::labels::Class;
use crate::learn::confusion::percent;
use crate::{Result, error};
use itertools::Itertools;
use std::collections::{BTreeMap, HashMap, HashSet};

const ZERO: MaskValue = MaskValue::Id(0);
/// Strokes leave at least this share of their images as ground.
const MIN_GROUND_SHARE: f32 = 0.75;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ValueFacts {
    /// The colour that its files show it in.
    pub shown: Option<[u8; 3]>,
    /// Of all the masks' pixels.
    pub share: f32,
}

#[derive(Clone, Debug, Default)]
pub struct MaskSet {
    /// Those that occur.
    pub values: BTreeMap<MaskValue, ValueFacts>,
    /// With the numbers that the masks use.
    pub legend: Legend,
    /// The values that are taken to be no class.
    pub unlabelled: Vec<MaskValue>,
    /// A sentence about a value whose meaning was a guess.
    pub guess: Option<String>,
}

impl MaskSet {
    /// Each mask comes with its path. One of a coloured set may be all black, and some programs number each file's
    /// palette anew; the masks of such a set are turned into colours.
    pub fn settle(mut masks: Vec<(&str, &mut PendingMask)>, legend: Legend) -> Result<Self> {
        if let Some(coloured) = first_coloured(&masks, &legend) {
            if let Some((numbered, _)) = masks.iter().find(|(_, mask)| holds_ids(mask, &legend)) {
                return Err(error!(
                    "{numbered} holds class ids, but {coloured} has colours of its own; save all masks alike"
                ));
            }
            masks.iter_mut().for_each(|(_, mask)| turn_into_colours(mask));
        }
        let mut areas: HashMap<MaskValue, u64> = HashMap::new();
        for (value, area) in masks.iter().flat_map(|(_, mask)| mask.areas()) {
            *areas.entry(value).or_default() += area;
        }
        let total: u64 = areas.values().sum();
        let facts = |&(value, shown)| (value, ValueFacts { shown, share: areas[&value] as f32 / total as f32 });
        let values = masks.iter().flat_map(|(_, mask)| &mask.values).map(facts).collect();
        let mut set = Self { values, legend, ..Self::default() };
        set.renumber_legend();
        set.choose_unlabelled(masks.iter().all(|(path, _)| vocabulary::hints_at_strokes(path)));
        Ok(set)
    }

    /// For masks that test a model of `classes`, in whose own masks `taught` was unlabelled. A few masks may lack a value
    /// that decided there, so the guess is not made again.
    pub fn unlabelled_as_in(&self, taught: &[MaskValue], classes: &[Class]) -> Vec<MaskValue> {
        let white = MaskValue::WHITE;
        let white_is_a_class = self.legend.get(white).is_some() || classes.iter().any(|own| own.name == unnamed(white));
        let own = self.unlabelled.iter().copied().filter(|&value| value != white || self.legend.is_no_class(white));
        own.chain(taught.iter().copied()).chain((!white_is_a_class).then_some(white)).collect()
    }

    fn has(&self, value: MaskValue) -> bool {
        self.values.contains_key(&value)
    }

    /// Only 0 and 255, and nothing shows that they are ids.
    fn is_black_and_white(&self) -> bool {
        let has_palette = self.values.values().any(|facts| facts.shown.is_some());
        self.values.keys().eq(&[ZERO, MaskValue::WHITE]) && !has_palette && !self.legend.is_own
    }

    /// If ids were stretched from 0 to 255 so that they can be seen, the id that is now 255.
    fn spread_top(&self) -> Option<u16> {
        let is_on_a_step = |top: u16, value: &MaskValue| match *value {
            MaskValue::Id(id @ ..=255) => (0..=top).any(|step| id.abs_diff(step * 255 / top) <= 1),
            _ => false,
        };
        let are_greys =
            self.values.iter().all(|(&value, facts)| facts.shown.is_none() && (value == ZERO || !value.is_small_id()));
        let may_be = are_greys && self.has(MaskValue::WHITE) && self.values.len() > 1 && !self.legend.is_own;
        let mut tops = (1..=self.values.len() as u16 + 1).filter(|_| may_be);
        tops.find(|&top| self.values.keys().all(|value| is_on_a_step(top, value)))
    }

    /// A list may count its classes from 0 where the masks count them from 1, or stretch them to 255.
    fn renumber_legend(&mut self) {
        let count = self.legend.values.len() as u16;
        let counts_from_zero = self.legend.values.iter().all(|own| own.id < count);
        let is_named = |value: &MaskValue| *value == ZERO || self.legend.get(*value).is_some();
        if self.values.keys().all(is_named) || self.legend.is_own {
            return;
        }
        if let Some(top) = self.spread_top() {
            let is_short = self.legend.is_unnumbered && count == top;
            let last = self.legend.values.iter().map(|own| own.id + u16::from(is_short)).max();
            for own in self.legend.values.iter_mut().filter(|_| last == Some(top)) {
                let level = (own.id + u16::from(is_short)) * 255 / top;
                let is_there = |id: &u16| self.values.contains_key(&MaskValue::Id(*id));
                own.id = (level.saturating_sub(1)..=level + 1).find(is_there).unwrap_or(level);
            }
        } else if counts_from_zero && self.has(MaskValue::Id(count)) && (self.legend.is_unnumbered || !self.has(ZERO)) {
            self.legend.values.iter_mut().for_each(|own| own.id += 1);
        }
    }

    fn choose_unlabelled(&mut self, are_named_as_strokes: bool) {
        let is_open = |value| self.has(value) && self.legend.get(value).is_none();
        let share = |value| percent(self.values.get(&value).map(|facts| facts.share));
        let mut unlabelled = self.values.keys().copied().filter(|&value| self.legend.is_no_class(value)).collect_vec();
        let mut guess = None;
        let white = MaskValue::WHITE;
        let has_strokes = |ground| self.values.len() > 2 && self.values[&ground].share > MIN_GROUND_SHARE;
        if self.has(MaskValue::Transparent) {
            // A single colour of paint needs something to be told from.
            if self.values.len() > 2 && self.legend.get(MaskValue::Transparent).is_none() {
                unlabelled.push(MaskValue::Transparent);
            }
        } else if is_open(white) && self.is_black_and_white() {
            guess = Some("These masks are black and white. White (255) is taken for a class.".into());
        } else if is_open(white) && self.spread_top().is_some() {
            guess = Some("The values are spread evenly up to 255, so 255 is taken for a class.".into());
        } else if is_open(white) {
            unlabelled.push(white);
            guess = Some(format!("255 is taken to be unlabelled, which leaves out {} of the pixels.", share(white)));
        } else if is_open(ZERO) && self.values.len() > 2 && are_named_as_strokes {
            unlabelled.push(ZERO);
            guess = Some(format!(
                "These masks are strokes, so 0 is taken to be unlabelled: {} of the pixels.",
                share(ZERO)
            ));
        } else if is_open(ZERO) && has_strokes(ZERO) {
            guess = Some(format!(
                "0 covers {} and is taken for a class. Under strokes it would be unlabelled.",
                share(ZERO)
            ));
        }
        self.unlabelled = unlabelled;
        self.guess = guess.filter(|_| !self.legend.is_own);
    }
}

/// The name of the first mask that shows the set to be one of colours: it has no ids, or a palette that disagrees with
/// an earlier one. With a legend the ids are trusted even then, unless one colour has two of them.
fn first_coloured<'a>(masks: &[(&'a str, &mut PendingMask)], legend: &Legend) -> Option<&'a str> {
    let all_values = masks.iter().flat_map(|(_, mask)| &mask.values);
    let pairings: HashSet<_> = all_values.filter_map(|&(value, shown)| Some((value, shown?))).collect();
    // Pixels that are unlabelled are black in a palette, as a class may be too.
    let colours = pairings.iter().filter(|(value, _)| *value != MaskValue::WHITE).map(|(_, colour)| colour);
    let trusts_ids = legend.is_own || (!legend.values.is_empty() && { colours }.all_unique());

    let mut first_colours = HashMap::new();
    for (name, mask) in masks {
        for &(value, shown) in &mask.values {
            let Some(colour) = shown else { continue };
            let first_colour = *first_colours.entry(value).or_insert(colour);
            if matches!(value, MaskValue::Colour(_)) || (colour != first_colour && !trusts_ids) {
                return Some(name);
            }
        }
    }
    None
}

/// Whether any of its values is plainly a class id, and not a colour.
fn holds_ids(mask: &PendingMask, legend: &Legend) -> bool {
    mask.values.iter().any(|&(value, shown)| match value {
        // Black and white may be either.
        MaskValue::Id(1..255) => {
            legend.get(value).is_some_and(|own| own.colour.is_none()) || (value.is_small_id() && shown.is_none())
        }
        _ => false,
    })
}

/// Replaces each id by the colour that the file shows it in: that of its palette, or a grey.
fn turn_into_colours(mask: &mut PendingMask) {
    for (value, shown) in &mut mask.values {
        let MaskValue::Id(id) = *value else { continue };
        // In a palette, 255 stays the transparent value that exports leave unlabelled.
        if shown.is_some() && *value == MaskValue::WHITE {
            continue;
        }
        let grey = u8::try_from(id).ok().map(|grey| [grey; 3]);
        if let Some(colour) = shown.or(grey) {
            *shown = Some(colour);
            *value = MaskValue::Colour(colour);
        }
    }
}
