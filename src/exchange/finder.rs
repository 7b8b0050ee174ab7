//! Finds the image that a mask or a row of a table is about.

use super::names::{self, safe_part, without_extension};
use super::vocabulary::Split;
use crate::text::{composed, lower};
use itertools::Itertools;
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::hash::{Hash, Hasher};

/// What parts the words of a file name.
pub(super) const SEPARATORS: [char; 4] = ['_', '-', '.', ' '];
/// With more namesakes than this, only those near a folder of the same name are ranked.
const FEW_NAMESAKES: usize = 16;
/// How many of its last folders an image is near.
const NEAR_FOLDERS: usize = 4;

/// How much of its image's name a mask has, from the most to the least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, strum::VariantArray)]
pub enum Likeness {
    /// All of it, perhaps with words added: `a.jpg` and `a_mask.png`.
    Name,
    /// All but the words after its number: `x_01_left.png` and `x_01_gt_ids.png`.
    Core,
    /// Its number: `img01.png` and `mask_01.png`.
    Number,
    /// Nothing but a folder: `case7/scan.png` and `case7/masks/tumour.png`.
    Folder,
}

#[derive(Debug, Default, PartialEq)]
pub struct Found {
    /// Those that match best. Several mean that it is ambiguous.
    pub images: Vec<usize>,
    /// If the name has one, as `stack.tif#2` and `stack.tif.page2.png` do. It counts from zero.
    pub page: Option<usize>,
}

/// A path with its letter case, accents and barred characters made as an export would make them.
struct Folded {
    folders: Vec<String>,
    /// The file name as it is, and as it would be exported if that differs.
    names: Vec<String>,
}

impl Folded {
    fn of(path: &str) -> Self {
        // macOS stores accents apart from their letters, and spreadsheets together.
        let fold = |name: &str| lower(&composed(name));
        let name = names::file_name(path);
        Self {
            folders: names::folders(path).iter().map(|folder| fold(&safe_part(folder))).collect(),
            names: [fold(name), fold(&safe_part(name))].into_iter().dedup().collect(),
        }
    }

    fn stem(&self) -> &str {
        without_extension(&self.names[0])
    }

    fn near_folders(&self) -> impl Iterator<Item = &String> {
        self.folders.iter().rev().take(NEAR_FOLDERS)
    }

    /// Its own folder, and the one above if that is not the top.
    fn folder_keys(&self) -> impl Iterator<Item = String> {
        let depths = (self.folders.len().saturating_sub(1).max(1)..=self.folders.len()).rev();
        depths.map(|depth| self.folders[..depth].join("/"))
    }
}

pub struct Finder {
    /// Each with the number that the caller knows it by.
    images: Vec<(usize, Folded)>,
    /// Indices into `images`, by the hash of a key and perhaps a near folder.
    by_key: HashMap<u64, Vec<usize>>,
    /// The folders that images lie in.
    parents: HashSet<String>,
    splits: HashSet<Split>,
}

fn hash(likeness: Likeness, key: &str, near: Option<&String>) -> u64 {
    let mut hasher = std::hash::DefaultHasher::new();
    (likeness, key, near).hash(&mut hasher);
    hasher.finish()
}

impl Finder {
    pub fn new<'a>(paths: impl IntoIterator<Item = (usize, &'a str)>) -> Self {
        let images = paths.into_iter().map(|(number, path)| (number, Folded::of(path))).collect_vec();
        let mut by_key: HashMap<u64, Vec<usize>> = HashMap::new();
        for (index, (_, image)) in images.iter().enumerate() {
            let names = image.names.iter().flat_map(|name| [name.as_str(), without_extension(name)]).unique();
            let loose = [(Likeness::Core, core(image.stem())), (Likeness::Number, number(image.stem()))];
            for (likeness, key) in names.map(|name| (Likeness::Name, name)).chain(loose) {
                for near in image.near_folders().dedup().map(Some).chain([None]) {
                    by_key.entry(hash(likeness, key, near)).or_default().push(index);
                }
            }
            for key in image.folder_keys() {
                by_key.entry(hash(Likeness::Folder, &key, None)).or_default().push(index);
            }
        }
        let folders = images.iter().map(|(_, image)| &image.folders).unique().collect_vec();
        let parents = folders.iter().filter_map(|own| own.last()).cloned().collect();
        let splits = folders.iter().filter_map(|own| Split::of_folders(own)).collect();
        Self { images, by_key, parents, splits }
    }

    /// For a path in a table, which may lack the extension or have another.
    pub fn find(&self, path: &str) -> Found {
        let paged = names::split_page(path).or_else(|| names::split_page_stem(path));
        let wanted = Folded::of(path);
        let named = |names: &[String]| self.namesakes(Likeness::Name, &wanted, names).collect_vec();
        let mut candidates = named(&wanted.names);
        if let Some((file, page)) = paged.filter(|_| candidates.is_empty()) {
            let images = self.find(file).images;
            if !images.is_empty() {
                return Found { images, page: Some(page) };
            }
        }
        candidates.extend(named(&[wanted.stem().into()]));
        Found { images: self.best(&wanted, candidates), page: None }
    }

    /// For the path of a mask, whose name is at least that like its image's.
    pub fn find_for_mask(&self, path: &str, least: Likeness) -> Found {
        let found = self.find(path);
        if !found.images.is_empty() {
            return found;
        }
        let wanted = Folded::of(path);
        let mut keys = loose_keys(&wanted).into_iter().filter(|(likeness, _)| *likeness <= least);
        let images = keys.find_map(|(likeness, key)| {
            let candidates = self.namesakes(likeness, &wanted, std::slice::from_ref(&key));
            // A folder of many images says nothing about one.
            let candidates = candidates.take(if likeness == Likeness::Folder { FEW_NAMESAKES } else { usize::MAX });
            Some(self.best(&wanted, candidates.collect())).filter(|images| !images.is_empty())
        });
        Found { images: images.unwrap_or_default(), page: None }
    }

    /// Whether the path could be that of a mask for one of the images that `is_wanted` takes, by a few that are tried.
    pub fn has_namesake(&self, path: &str, is_wanted: impl Fn(usize) -> bool) -> bool {
        let wanted = Folded::of(path);
        let file = names::split_page_stem(wanted.stem()).map(|(file, _)| file);
        let own = file.into_iter().chain([wanted.stem()]).map(|key| (Likeness::Name, key.to_owned()));
        own.chain(loose_keys(&wanted)).filter(|(likeness, _)| *likeness < Likeness::Folder).any(|(likeness, key)| {
            self.listed(likeness, &key, None).iter().take(FEW_NAMESAKES).any(|&index| is_wanted(self.images[index].0))
        })
    }

    fn listed(&self, likeness: Likeness, key: &str, near: Option<&String>) -> &[usize] {
        self.by_key.get(&hash(likeness, key, near)).map_or(&[], Vec::as_slice)
    }

    fn namesakes(&self, likeness: Likeness, wanted: &Folded, keys: &[String]) -> impl Iterator<Item = usize> {
        let lists = keys.iter().map(move |key| {
            let all = self.listed(likeness, key, None);
            let near = wanted.near_folders().map(|folder| self.listed(likeness, key, Some(folder)));
            let nearest = near.filter(|list| !list.is_empty()).min_by_key(|list| list.len());
            nearest.filter(|_| all.len() > FEW_NAMESAKES).unwrap_or(all)
        });
        lists.flatten().copied()
    }

    /// By the folders that they share with the path.
    fn best(&self, wanted: &Folded, candidates: Vec<usize>) -> Vec<usize> {
        let folders = &wanted.folders;
        // A path into one of the images' folders or splits is not about a namesake in another.
        let parent = folders.last().filter(|parent| self.parents.contains(*parent));
        let split = Split::of_folders(folders).filter(|split| self.splits.contains(split));
        let is_there = |(_, image): &&(usize, Folded)| {
            let is_in_parent = image.folders.is_empty() || parent.is_none_or(|own| image.folders.contains(own));
            is_in_parent && split.is_none_or(|split| Split::of_folders(&image.folders).is_none_or(|own| own == split))
        };
        let rank = |(_, image): &&(usize, Folded)| {
            let own = &image.folders;
            let last_in_common = own.iter().rev().zip(folders.iter().rev()).take_while(|(a, b)| a == b).count();
            let in_common = own.iter().filter(|folder| folders.contains(folder)).count();
            (last_in_common, in_common, image.names[0] == wanted.names[0], Reverse(own.len() - in_common))
        };
        let images = candidates.into_iter().sorted_unstable().dedup().map(|index| &self.images[index]);
        images.filter(is_there).max_set_by_key(rank).into_iter().map(|(number, _)| *number).collect()
    }
}

/// What a mask's image may be called, if not just as the mask is. The likeliest come first.
fn loose_keys(mask: &Folded) -> Vec<(Likeness, String)> {
    let stem = mask.stem();
    let shortened = shortenings(stem).map(|key| (Likeness::Name, key));
    let loose = [(Likeness::Core, core(stem)), (Likeness::Number, number(stem))];
    let keys = shortened.chain(loose).map(|(likeness, key)| (likeness, key.to_owned()));
    keys.chain(mask.folder_keys().map(|key| (Likeness::Folder, key))).collect()
}

/// The stem without words at its end, and then without a first word that says "mask".
pub(super) fn shortenings(stem: &str) -> impl Iterator<Item = &str> {
    let is_before_word = |at: &usize| *at > 0 && stem[at + 1..].starts_with(char::is_alphabetic);
    let ends = stem.rmatch_indices(SEPARATORS).map(|(at, _)| at).filter(is_before_word);
    let rest = stem.split_once(SEPARATORS).filter(|(first, _)| super::vocabulary::hints_at_masks(first));
    ends.map(|at| stem[..at].trim_end_matches(SEPARATORS)).chain(rest.map(|(_, rest)| rest))
}

/// The stem up to the words that follow its number.
pub(super) fn core(mut stem: &str) -> &str {
    while let Some((rest, last)) = stem.rsplit_once(SEPARATORS)
        && !last.starts_with(|first: char| first.is_ascii_digit())
        && rest.contains(|letter: char| letter.is_ascii_digit())
    {
        stem = rest;
    }
    stem
}

/// The core from its first digit on, and without the zeros that pad it.
fn number(stem: &str) -> &str {
    let core = core(stem);
    core.find(|letter: char| letter.is_ascii_digit()).map_or(core, |at| core[at..].trim_start_matches('0'))
}
