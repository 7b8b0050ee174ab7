//! Matches the values in mask files to classes.

use super::legend::Legend;
use crate::classify::MAX_CLASSES;
use crate::imaging::mask::{MaskFile, MaskValue, UNLABELLED};
use crate::labels::{Class, ClassId, Label, Layer, MAX_MASK_CLASSES, find_or_add_class, free_class_id, plain_name};
use crate::{Result, ensure, error};
use itertools::Itertools;
use std::collections::{BTreeMap, HashMap, HashSet};

/// The values that occur, each with the colour that its file shows it in.
pub type Values = BTreeMap<MaskValue, Option<[u8; 3]>>;
/// A value that is absent stays unlabelled.
pub type Matching = HashMap<MaskValue, ClassId>;

/// The values of a set of named masks. A file cannot tell by itself whether its values are ids or colours: one of a
/// coloured set may be all black, and some programs number each file's palette anew. Such a set is turned into colours.
pub fn settle_values(mut masks: Vec<(&str, &mut PendingMask)>, legend: &Legend) -> Result<Values> {
    let all = || masks.iter().flat_map(|(name, mask)| mask.values.iter().map(move |value| (*name, *value)));
    let shown: HashSet<_> = all().filter_map(|(_, (value, colour))| Some((value, colour?))).collect();
    let colour_has_two_ids = !shown.iter().map(|(_, colour)| colour).all_unique();
    let mut colours = HashMap::new();
    let coloured = all().find(|&(_, (value, colour))| {
        let disagrees = colour.is_some_and(|colour| *colours.entry(value).or_insert(colour) != colour);
        matches!(value, MaskValue::Colour(_)) || disagrees && (legend.is_empty() || colour_has_two_ids)
    });
    if let Some((coloured, _)) = coloured {
        // Nobody paints with greys so near to black.
        let is_an_id = |(value, shown): (MaskValue, Option<_>)| match value {
            MaskValue::Id(id @ 1..255) => legend.contains_key(&id) || id < 16 && shown.is_none(),
            _ => false,
        };
        if let Some((numbered, _)) = all().find(|&(_, value)| is_an_id(value)) {
            return Err(error!(
                "{numbered} holds class ids, but {coloured} has colours of its own; save all masks alike"
            ));
        }
        for (value, shown) in masks.iter_mut().flat_map(|(_, mask)| &mut mask.values) {
            let MaskValue::Id(id) = *value else { continue };
            // In a palette, 255 stays the transparent value that exports leave unlabelled.
            if shown.is_none() || id != u16::from(UNLABELLED) {
                *shown = shown.or(u8::try_from(id).ok().map(|grey| [grey; 3]));
                *value = shown.map_or(*value, MaskValue::Colour);
            }
        }
    }
    let mut values = Values::new();
    values.extend(masks.iter().flat_map(|(_, mask)| &mask.values).copied());
    Ok(values)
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
        let number = if let MaskValue::Id(number) = value { Some(number) } else { None };
        let name = number.and_then(|number| legend.get(&number));
        let fits = |class: &&Class| match (name, value) {
            (Some(name), _) => plain_name(&class.name) == plain_name(name),
            (None, MaskValue::Id(id)) => class.id == id || class.name == format!("class {id}"),
            (None, MaskValue::Colour(colour)) => class.colour == colour,
        };
        let id = classes.iter().find(fits).map(|class| class.id).unwrap_or_else(|| {
            let is_free = |id: &u16| *id < UNLABELLED.into() && classes.iter().all(|class| class.id != *id);
            let id = number.filter(is_free).unwrap_or_else(|| free_class_id(classes));
            let mut class = Class::new(id, name.cloned().unwrap_or_else(|| format!("class {value}")), classes);
            let is_greyscale = |[red, green, blue]: &[u8; 3]| number.is_some() && red == green && green == blue;
            class.colour = shown.filter(|colour| !is_greyscale(colour)).unwrap_or(class.colour);
            classes.push(class);
            id
        });
        matching.insert(value, id);
        ensure!(classes.len() <= MAX_MASK_CLASSES, "the masks hold more than {MAX_MASK_CLASSES} different values");
    }
    Ok(matching)
}

/// Adds a class for each name, in sorted order so that ids do not depend on the order of files.
pub fn classes_for_names<'a>(
    names: impl IntoIterator<Item = &'a str>,
    classes: &mut Vec<Class>,
) -> Result<HashMap<&'a str, ClassId>> {
    let mut counts: HashMap<&str, usize> = HashMap::new();
    names.into_iter().for_each(|name| *counts.entry(name).or_default() += 1);
    let known = classes.iter().map(|class| class.name.as_str());
    let count = known.chain(counts.keys().copied()).map(plain_name).unique().count();
    ensure!(count <= MAX_CLASSES, "{count} different labels are past the limit of {MAX_CLASSES} classes");
    // Of several spellings of a name, the commonest is the one kept.
    let mut names: Vec<&str> = counts.keys().copied().collect();
    names.sort_by_cached_key(|name| name.to_string());
    names.sort_by_cached_key(|name| u64::MAX - counts[name] as u64);
    names.sort_by_cached_key(|name| plain_name(name));
    Ok(names.into_iter().map(|name| (name, find_or_add_class(classes, name))).collect())
}

/// A mask as a layer whose classes are indices into its `values`, compact enough to keep until they are matched.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
pub struct PendingMask {
    pub size: (usize, usize),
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

    pub fn resolve(&self, matching: &Matching) -> Layer {
        self.layer.map(|slot| matching.get(&self.values[usize::from(slot.class)].0).copied().map(Label::direct))
    }
}
