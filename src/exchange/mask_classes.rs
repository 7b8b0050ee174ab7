//! Matches the values in mask files to classes.

use super::legend::Legend;
use crate::classify::MAX_CLASSES;
use crate::imaging::mask::{MaskFile, MaskValue, UNLABELLED};
use crate::labels::{
    Class, ClassId, Label, Layer, MAX_MASK_CLASSES, find_class, find_or_add_class, free_class_id, plain_name,
};
use crate::{Result, ensure, error};
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

/// Nobody paints with greys darker than this, so such values are class ids.
const MIN_PAINTED_GREY: u16 = 16;

/// The values that occur, each with the colour that its file shows it in.
pub type Values = BTreeMap<MaskValue, Option<[u8; 3]>>;
/// A value that is absent stays unlabelled.
pub type Matching = HashMap<MaskValue, ClassId>;

/// The values of a set of named masks. A file cannot tell by itself whether its values are ids or colours: one of a
/// coloured set may be all black, and some programs number each file's palette anew. Such a set is turned into colours.
pub fn settle_values(mut masks: Vec<(&str, &mut PendingMask)>, legend: &Legend) -> Result<Values> {
    if let Some(coloured) = first_coloured(&masks, legend) {
        if let Some((numbered, _)) = masks.iter().find(|(_, mask)| mask.holds_ids(legend)) {
            return Err(error!(
                "{numbered} holds class ids, but {coloured} has colours of its own; save all masks alike"
            ));
        }
        for (_, mask) in &mut masks {
            mask.turn_into_colours();
        }
    }
    Ok(masks.iter().flat_map(|(_, mask)| &mask.values).copied().collect())
}

/// The name of the first mask that shows the set to be one of colours: it has no ids, or a palette that disagrees with
/// an earlier one. With a legend the ids are trusted even then, unless one colour has two of them.
fn first_coloured<'a>(masks: &[(&'a str, &mut PendingMask)], legend: &Legend) -> Option<&'a str> {
    let all_values = masks.iter().flat_map(|(_, mask)| &mask.values);
    let pairings: HashSet<_> = all_values.filter_map(|&(value, shown)| Some((value, shown?))).collect();
    let colour_has_two_ids = !pairings.iter().map(|(_, colour)| colour).all_unique();
    let trusts_ids = !legend.is_empty() && !colour_has_two_ids;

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

/// With only 0 and 255, white may be a class, or may be what nobody labelled.
pub fn is_ambiguous(values: &Values) -> bool {
    values.keys().eq(&[MaskValue::Id(0), MaskValue::Id(UNLABELLED.into())])
}

/// Gives each value but `unlabelled` a class, adding to `classes` where none fits.
/// A name in the legend finds its class; otherwise a number keeps its id and a colour finds the class of that colour.
pub fn match_values(
    values: &Values,
    legend: &Legend,
    unlabelled: Option<u16>,
    classes: &mut Vec<Class>,
) -> Result<Matching> {
    let mut matching = Matching::new();
    for (&value, &shown) in values.iter().filter(|(value, _)| Some(**value) != unlabelled.map(MaskValue::Id)) {
        let name = match value {
            MaskValue::Id(number) => legend.get(&number),
            MaskValue::Colour(_) => None,
        };
        let fits = |class: &&Class| match value {
            MaskValue::Id(id) => class.id == id || class.name == format!("class {id}"),
            MaskValue::Colour(colour) => class.colour == colour,
        };
        let known = match name {
            Some(name) => find_class(classes, name),
            None => classes.iter().find(fits).map(|class| class.id),
        };
        matching.insert(value, known.unwrap_or_else(|| add_class(classes, value, name, shown)));
        ensure!(classes.len() <= MAX_MASK_CLASSES, "the masks hold more than {MAX_MASK_CLASSES} different values");
    }
    Ok(matching)
}

/// Adds a class for a value. It keeps the value's number if that is free, and the colour that its file shows.
fn add_class(classes: &mut Vec<Class>, value: MaskValue, name: Option<&String>, shown: Option<[u8; 3]>) -> ClassId {
    let id = match value {
        MaskValue::Id(id) if id < UNLABELLED.into() && classes.iter().all(|class| class.id != id) => id,
        _ => free_class_id(classes),
    };
    let mut class = Class::new(id, name.cloned().unwrap_or_else(|| format!("class {value}")), classes);
    if let Some([red, green, blue]) = shown {
        // A palette of greys only spells out the ids, and nobody chose those colours.
        let is_grey_palette = matches!(value, MaskValue::Id(_)) && red == green && green == blue;
        if !is_grey_palette {
            class.colour = [red, green, blue];
        }
    }
    classes.push(class);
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

/// A mask as a layer whose classes are indices into its `values`, compact enough to keep until they are matched.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct PendingMask {
    /// Width and height.
    pub size: (usize, usize),
    /// As in [`MaskFile`]: each value that occurs, with the colour that the file shows it in.
    pub values: Vec<(MaskValue, Option<[u8; 3]>)>,
    layer: Layer,
}

impl PendingMask {
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        let MaskFile { pixels, values } = MaskFile::decode(bytes)?;
        let layer = Layer::from_plane(&pixels, |slot| Some(Label::direct(slot.into())));
        Ok(Self { size: (pixels.width, pixels.height), values, layer })
    }

    pub fn check_size(&self, width: usize, height: usize) -> Result<()> {
        let (own_width, own_height) = self.size;
        ensure!(
            self.size == (width, height),
            "the mask is {own_width}x{own_height}, but its image is {width}x{height}"
        );
        Ok(())
    }

    /// The pixels of each value, piece by piece.
    pub fn areas(&self) -> impl Iterator<Item = (MaskValue, u64)> {
        self.layer
            .rects()
            .map(|(rect, slot)| (self.values[usize::from(slot.class)].0, (rect.width * rect.height) as u64))
    }

    /// Whether any of its values is plainly a class id, and not a colour.
    fn holds_ids(&self, legend: &Legend) -> bool {
        self.values.iter().any(|&(value, shown)| match value {
            // Black and white may be either.
            MaskValue::Id(id @ 1..255) => legend.contains_key(&id) || (id < MIN_PAINTED_GREY && shown.is_none()),
            _ => false,
        })
    }

    /// Replaces each id by the colour that the file shows it in: that of its palette, or a grey.
    fn turn_into_colours(&mut self) {
        for (value, shown) in &mut self.values {
            let MaskValue::Id(id) = *value else { continue };
            // In a palette, 255 stays the transparent value that exports leave unlabelled.
            if shown.is_some() && id == u16::from(UNLABELLED) {
                continue;
            }
            let grey = u8::try_from(id).ok().map(|grey| [grey; 3]);
            if let Some(colour) = shown.or(grey) {
                *shown = Some(colour);
                *value = MaskValue::Colour(colour);
            }
        }
    }

    /// Direct labels of the matched classes.
    pub fn resolve(&self, matching: &Matching) -> Layer {
        self.layer.map(|slot| matching.get(&self.values[usize::from(slot.class)].0).copied().map(Label::direct))
    }
}
