//! Splits and classes, by the folders that the new images lie in.

use super::{ClassLabel, Draft, Page, Problem, ProblemKind};
use crate::exchange::mask_classes::check_class_count;
use crate::exchange::names;
use crate::exchange::vocabulary::Split;
use crate::labels::plain_name;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap, HashSet};

/// A level is shown by this many of its names.
const EXAMPLES: usize = 3;

/// Which of an image's folders is its class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum ClassFolder {
    #[default]
    Auto,
    None,
    /// From zero at the top, without the folders of splits.
    Depth(usize),
}

/// The folders at one depth, of which there are several.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FolderLevel {
    pub depth: usize,
    pub count: usize,
    pub examples: Vec<String>,
}

pub struct Folders<'a> {
    /// Those of each new image, without its split.
    by_image: BTreeMap<usize, Vec<&'a str>>,
    depth: Option<usize>,
    levels: Vec<FolderLevel>,
}

/// How many folders from the top all the paths have in common.
pub fn shared_depth(all: &[Vec<&str>]) -> usize {
    let Some(first) = all.first() else { return 0 };
    (0..first.len()).take_while(|&depth| all.iter().all(|own| own.get(depth) == first.get(depth))).count()
}

impl<'a> Folders<'a> {
    /// Also puts the images of a test or validation folder among the tested ones.
    pub(super) fn of(draft: &mut Draft<'a>) -> Self {
        let images = draft.images().filter(|&entry| !draft.entries[entry].is_in_project).collect_vec();
        let mut all = images.iter().map(|&entry| names::folders(draft.path(entry))).collect_vec();
        take_splits(draft, &images, &mut all);

        let deepest = all.iter().map(Vec::len).max().unwrap_or(0);
        let names_at = |depth: usize| all.iter().filter_map(move |own| own.get(depth).copied()).unique();
        let level = |depth| {
            let examples = names_at(depth).sorted().take(EXAMPLES).map(String::from).collect();
            FolderLevel { depth, count: names_at(depth).count(), examples }
        };
        let levels = (0..deepest).map(level).filter(|level| level.count > 1).collect_vec();
        let legend = &draft.plan.legend;
        let exported = legend.values.iter().filter(|_| legend.is_own).map(|own| &own.name);
        let known: HashSet<String> =
            draft.options.classes.iter().chain(exported).map(|name| plain_name(name)).collect();
        let is_known = |&depth: &usize| names_at(depth).all(|name| known.contains(&plain_name(name)));
        let depth = match draft.options.class_folder {
            ClassFolder::None => None,
            ClassFolder::Depth(depth) => Some(depth),
            ClassFolder::Auto => {
                let by_difference = levels.first().map(|level| level.depth);
                // Above the first level that differs, a known name may be that of the whole set.
                let is_above_classes = |&depth: &usize| {
                    by_difference.is_some_and(|below| {
                        depth < below && names_at(below).any(|own| known.contains(&plain_name(own)))
                    })
                };
                let by_name = (0..deepest).filter(is_known).find(|depth| !is_above_classes(depth));
                by_name.or(by_difference).or((draft.options.needs_labels && deepest > 0).then_some(0))
            }
        };
        Self { by_image: images.into_iter().zip(all).collect(), depth, levels }
    }

    pub fn class_of(&self, entry: usize) -> Option<&'a str> {
        self.by_image.get(&entry)?.get(self.depth?).copied()
    }

    pub fn named_images(&self) -> impl Iterator<Item = (usize, &'a str)> {
        self.by_image.keys().filter_map(|&entry| Some((entry, self.class_of(entry)?)))
    }

    pub fn are_several(&self) -> bool {
        self.levels.iter().any(|level| Some(level.depth) == self.depth)
    }

    /// What `find` gives with the classes as they are, or else with those of a deeper level, which then stay.
    pub fn search<T>(&mut self, may_descend: bool, find: impl Fn(&Self) -> Option<T>) -> Option<T> {
        let own = self.depth;
        let deeper = self.levels.iter().map(|level| Some(level.depth)).filter(|&depth| may_descend && depth > own);
        for depth in [own].into_iter().chain(deeper).collect_vec() {
            self.depth = depth;
            if let Some(found) = find(self) {
                return Some(found);
            }
        }
        self.depth = own;
        None
    }

    /// A label for each page of each image that lies in a class's folder.
    pub(super) fn classes(self, draft: &mut Draft) -> Vec<(Page, ClassLabel)> {
        if draft.options.has_patches {
            return Vec::new();
        }
        if let Err(error) = check_class_count(self.named_images().map(|(_, name)| name), &[]) {
            draft.plan.problems.push(Problem { kind: ProblemKind::Folders, text: error.to_string() });
            return Vec::new();
        }
        let legend = &draft.plan.legend;
        // An export names its folders safely, and has one more for what is unknown.
        let name = |folder: &str| match legend.is_own {
            true => legend.named(folder).map(|own| own.name.clone()),
            false => Some(folder.to_owned()),
        };
        let names: HashMap<&str, Option<String>> =
            self.named_images().map(|(_, own)| own).unique().map(|own| (own, name(own))).collect();
        let mut labels = Vec::new();
        for (entry, name) in self.named_images().filter_map(|(entry, folder)| Some((entry, names[folder].as_ref()?))) {
            for page in (0..draft.pages(entry).len()).map(|page| Page { entry, page }) {
                labels.push((page, ClassLabel { image: draft.id(page), name: name.clone(), is_by_folder: true }));
            }
        }
        draft.plan.folder_levels = self.levels;
        draft.plan.class_depth = self.depth.filter(|_| !labels.is_empty());
        labels
    }
}

/// If most images are in the folders of splits, takes those out of their paths. One class among many may be "train".
fn take_splits(draft: &mut Draft, images: &[usize], all: &mut [Vec<&str>]) {
    let is_class = |name: &str| draft.options.classes.iter().any(|class| plain_name(class) == plain_name(name));
    let split_of = |name: &'_ str| Split::of(name).filter(|_| !is_class(name));
    let by_name: HashMap<String, Split> =
        all.iter().flatten().unique().filter_map(|name| Some((name.to_string(), split_of(name)?))).collect();
    let splits = all.iter().map(|own| own.iter().rev().find_map(|&name| by_name.get(name).copied())).collect_vec();
    let has_both = splits.contains(&Some(Split::Training)) && splits.iter().flatten().any(|own| own.is_held_out());
    let in_splits = splits.iter().flatten().count();
    // "Test 1" and "Test 2" by themselves are classes.
    let deepest = all.iter().map(|own| own.iter().rfind(|&&name| by_name.contains_key(name)));
    let is_one_split = in_splits == images.len() && { deepest }.all_equal();
    if 2 * in_splits <= images.len() || !(has_both || is_one_split) {
        return;
    }
    for (&entry, folders, split) in itertools::izip!(images, all, splits) {
        folders.retain(|&name| split.is_some() && !by_name.contains_key(name));
        draft.tested.extend(split.is_some_and(Split::is_held_out).then_some(entry));
    }
}
