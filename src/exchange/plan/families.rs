//! Pictures that lie together and are named alike are of one kind, so a look at a few tells it of all.

use super::Draft;
use crate::exchange::finder::{SEPARATORS, core, shortenings};
use crate::exchange::names;
use crate::imaging::mask::{MaskFile, MaskValue, flat_share};
use crate::imaging::{self};
use crate::text::lower;
use itertools::Itertools;
use std::collections::HashSet;

/// How many of a family are looked at.
const SAMPLES: usize = 8;
/// In a folder of no more pictures than this, a way of naming counts even if only one has it.
const SMALL_FOLDER: usize = 8;
/// A picture is flat if this share of its pixels repeat the one before, whatever its values.
const FLAT: f32 = 0.9;
/// Down to this share it is flat if it has few values, as a mask of fine structures has.
const NEARLY_FLAT: f32 = 0.4;
const FEW_VALUES: usize = 16;

/// What a picture holds, from the least to the most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Content {
    /// One value.
    Blank,
    /// One mark on a ground, in white or in paint.
    TwoTones,
    ZeroAndOne,
    Ids,
    Colours,
    Photograph,
}

pub struct Family {
    pub members: Vec<usize>,
    /// What its names have before and after the part that varies.
    pub affixes: String,
}

impl Family {
    /// Of the new pictures that have no role yet.
    pub fn all(draft: &Draft) -> Vec<Self> {
        let stem = |entry| lower(names::stem(draft.path(entry)));
        let all_stems: HashSet<String> = draft.targets().map(stem).collect();
        let open = draft.images().filter(|&entry| draft.roles[entry].is_none());
        let place = |&entry: &usize| (names::folders(draft.path(entry)), names::extension(draft.path(entry)));
        let mut families = Vec::new();
        for together in open.into_group_map_by(place).into_values().sorted() {
            let stems = together.iter().map(|&entry| stem(entry)).collect_vec();
            let chosen = |index: usize| draft.entries[together[index]].choice;
            let kinds = affixes(&stems, &all_stems).into_iter().enumerate();
            let by_affixes = kinds.map(|(index, affixes)| ((affixes, chosen(index)), together[index])).into_group_map();
            families.extend(by_affixes.into_iter().map(|((affixes, _), members)| Self { members, affixes }));
        }
        families.sort_by_key(|family| family.members[0]);
        families
    }

    /// Some from all along it.
    pub fn samples(&self) -> impl Iterator<Item = usize> {
        self.members.iter().copied().step_by(self.members.len().div_ceil(SAMPLES))
    }

    /// The most that any of its samples holds. One that cannot be read says nothing, and is reported when it is used.
    pub fn content(&self, draft: &Draft) -> Content {
        let mut most = Content::Blank;
        for own in self.samples().filter_map(|entry| content(&draft.files.bytes(entry).ok()?)) {
            most = most.max(own);
            if most == Content::Photograph {
                break;
            }
        }
        most
    }
}

/// For each stem of one folder, what marks its kind: what it adds to another picture's name, or the words about its
/// number.
fn affixes(stems: &[String], all_stems: &HashSet<String>) -> Vec<String> {
    let added = |stem: &String| Some(stem.replacen(shortenings(stem).find(|own| all_stems.contains(*own))?, "*", 1));
    let additions = stems.iter().map(added).collect_vec();
    // A mask whose image is missing is still named like the others.
    let common =
        additions.iter().flatten().counts().into_iter().sorted_by_key(|&(own, count)| (usize::MAX - count, own));
    let common = common.filter_map(|(own, _)| own.split_once('*')).take(SMALL_FOLDER).collect_vec();
    let like_others = |stem: &str| {
        let (before, after) =
            common.iter().find(|(before, after)| stem.starts_with(before) && stem.ends_with(after))?;
        Some(format!("{before}*{after}"))
    };
    let about_number = |stem: &String| {
        let before = stem.split(|letter: char| letter.is_ascii_digit()).next().unwrap_or("");
        format!("{}*{}", before.trim_end_matches(SEPARATORS), &stem[core(stem).len()..])
    };
    let counts = stems.iter().map(about_number).counts();
    let shared = |stem: &String| Some(about_number(stem)).filter(|own| stems.len() <= SMALL_FOLDER || counts[own] > 1);
    let kind = |(stem, added): (&String, &Option<String>)| {
        added.clone().or_else(|| like_others(stem)).or_else(|| shared(stem))
    };
    stems.iter().zip(&additions).map(kind).map(Option::unwrap_or_default).collect()
}

fn content(bytes: &[u8]) -> Option<Content> {
    let flat_share = flat_share(&imaging::decode(bytes, 0).ok()?);
    let mask = (flat_share >= NEARLY_FLAT).then(|| MaskFile::decode(bytes).ok()).flatten();
    let Some(mask) = mask.filter(|mask| mask.values.len() <= FEW_VALUES || flat_share >= FLAT) else {
        return Some(if flat_share >= FLAT { Content::Colours } else { Content::Photograph });
    };
    let has = |is_so: fn(MaskValue) -> bool| mask.values.iter().any(|&(value, _)| is_so(value));
    let is_single_mark = mask.marks().is_some();
    let has_palette = mask.values.iter().any(|&(value, shown)| shown.is_some() && matches!(value, MaskValue::Id(_)));
    Some(match mask.values.len() {
        1 if is_single_mark && has(|value| matches!(value, MaskValue::Id(0 | 255) | MaskValue::Transparent)) => {
            Content::Blank
        }
        _ if is_single_mark && has(|value| value == MaskValue::Id(1)) => Content::ZeroAndOne,
        _ if is_single_mark
            && !has_palette
            && has(|value| matches!(value, MaskValue::WHITE | MaskValue::Transparent)) =>
        {
            Content::TwoTones
        }
        _ if has(|value| matches!(value, MaskValue::Colour(_))) => Content::Colours,
        _ => Content::Ids,
    })
}
