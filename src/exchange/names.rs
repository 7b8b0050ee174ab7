//! File names: which to pass over, how they match, and how they stay safe and distinct on the way out.

use crate::text::{composed, lower};
use itertools::Itertools;
use std::collections::{HashMap, HashSet};

/// File systems allow 255 bytes in a name. This leaves room for a page number and an extension.
const MAX_NAME_BYTES: usize = 200;
/// What data sets put after an image's name to name its mask.
const MASK_SUFFIXES: [&str; 7] = ["_mask", "-mask", ".mask", "_label", "_labels", "_gt", "_seg"];

fn parts(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split(['/', '\\']).filter(|part| !matches!(*part, "" | "." | ".."))
}

/// What operating systems leave in folders and zips.
pub fn is_clutter(path: &str) -> bool {
    let is_litter =
        |part: &str| ["__MACOSX", "Thumbs.db", "desktop.ini"].iter().any(|name| name.eq_ignore_ascii_case(part));
    parts(path).any(|part| part.starts_with('.') || is_litter(part))
}

pub fn file_name(path: &str) -> &str {
    parts(path).next_back().unwrap_or(path)
}

pub fn without_extension(path: &str) -> &str {
    path.rsplit_once('.')
        .filter(|(stem, end)| !end.contains(['/', '\\']) && !stem.ends_with('/') && !stem.is_empty())
        .map_or(path, |(stem, _)| stem)
}

pub fn has_extension(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.').is_some_and(|(_, end)| extensions.iter().any(|known| known.eq_ignore_ascii_case(end)))
}

fn is_barred(letter: char) -> bool {
    letter.is_control() || "/\\:*?\"<>|".contains(letter)
}

/// One name that every file system takes as a plain file or folder.
pub fn safe_part(name: &str) -> String {
    let mut safe = name.replace(is_barred, "_");
    let end = (0..=MAX_NAME_BYTES.min(safe.len())).rfind(|&at| safe.is_char_boundary(at)).unwrap_or(0);
    safe.truncate(end);
    let safe = safe.trim_end_matches([' ', '.']);
    if is_reserved(safe) { format!("_{safe}") } else { safe.to_owned() }
}

/// Whether the name is empty before its first dot, or is one that Windows takes for a device.
fn is_reserved(name: &str) -> bool {
    let device = name.split('.').next().unwrap_or("").to_ascii_uppercase();
    let is_port = matches!(device.as_bytes(), [b'C', b'O', b'M', b'0'..=b'9'] | [b'L', b'P', b'T', b'0'..=b'9']);
    is_port || ["", "CON", "PRN", "AUX", "NUL"].contains(&device.as_str())
}

/// A relative path that cannot leave the folder that it is joined to.
pub fn safe_path(path: &str) -> String {
    let safe: Vec<String> = parts(path).map(safe_part).collect();
    if safe.is_empty() { "_".into() } else { safe.join("/") }
}

/// Numbers the names that repeat, as file systems that ignore letter case see them.
pub fn distinct(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut taken = HashSet::new();
    let mut last_numbers: HashMap<String, usize> = HashMap::new();
    let mut distinct = Vec::new();
    for name in names {
        let mut candidate = name.clone();
        while !taken.insert(lower(&candidate)) {
            let number = last_numbers.entry(lower(&name)).or_insert(1);
            *number += 1;
            candidate = format!("{name}-{number}");
        }
        distinct.push(candidate);
    }
    distinct
}

/// For each file, the name that its outputs get before their own extension. It keeps its extension if it must.
///
/// ```
/// let stems = textonic::exchange::names::output_stems(["a.png", "b.jpg", "b.png", "../c.png"]);
/// assert_eq!(stems, ["a", "b.jpg", "b.png", "c"]);
/// ```
pub fn output_stems<'a>(paths: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let paths: Vec<String> = paths.into_iter().map(safe_path).collect();
    let counts = paths.iter().counts_by(|path| lower(without_extension(path)));
    let is_alone = |path: &str| counts[&lower(without_extension(path))] == 1;
    distinct(paths.iter().map(|path| if is_alone(path) { without_extension(path) } else { path }.to_owned()))
}

/// The output name of one page of a file with several.
pub fn page_stem(stem: &str, path: &str, page: usize) -> String {
    let extension = &path[without_extension(path).len()..];
    let bare = stem.strip_suffix(extension).unwrap_or(stem);
    let safe_extension = extension.replace(|letter: char| !letter.is_alphanumeric(), ".");
    format!("{bare}{safe_extension}.page{}", page + 1)
}

/// Finds the image that a mask or a row of a table is about.
pub struct Finder {
    /// The folders and the file name of each image, in lower case.
    paths: Vec<Vec<String>>,
    /// The images that each name may stand for.
    by_stem: HashMap<String, Vec<usize>>,
    /// The folders that images lie in.
    parents: HashSet<String>,
}

/// A name such as `stack.tif#2` as the file, and the page counted from zero.
pub fn split_page(name: &str) -> Option<(&str, usize)> {
    let (file, page) = name.rsplit_once('#')?;
    Some((file, page_index(page)?))
}

/// People count pages from one.
pub fn page_index(number: &str) -> Option<usize> {
    number.parse::<usize>().ok()?.checked_sub(1)
}

impl Finder {
    /// Each image as its path, with `#2` after it for a second page.
    pub fn new<'a>(titles: impl IntoIterator<Item = &'a str>) -> Self {
        let paths: Vec<Vec<String>> = titles.into_iter().map(folded_parts).collect();
        let mut by_stem: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, name) in paths.iter().enumerate().filter_map(|(index, path)| Some((index, path.last()?))) {
            let (file, page) = split_page(name).unzip();
            let stem = without_extension(file.unwrap_or(name));
            let paged = file.zip(page).map_or(format!("{name}#1"), |(file, page)| format!("{file}.page{}", page + 1));
            let keys = [name, file.unwrap_or(name), stem, &paged];
            // An exported mask has other characters in place of those that file systems bar.
            for key in keys.into_iter().flat_map(|key| [key.into(), key.replace(is_barred, "_")]).dedup() {
                by_stem.entry(key).or_default().push(index);
            }
        }
        let parents = paths.iter().filter_map(|path| path.iter().nth_back(1)).cloned().collect();
        Self { paths, by_stem, parents }
    }

    /// The images that match best: by file name, then by the folders that they share. Several mean it is ambiguous.
    pub fn find(&self, path: &str) -> Vec<usize> {
        let wanted = folded_parts(path);
        let Some((name, folders)) = wanted.split_last() else { return Vec::new() };
        let stem = if split_page(name).is_some() { name } else { without_extension(name) };
        let unsuffixed = MASK_SUFFIXES.iter().filter_map(|suffix| stem.strip_suffix(suffix));
        let same_name = self.by_stem.get(name).into_iter().flatten();
        let same_stem =
            [stem].into_iter().chain(unsuffixed).find_map(|key| self.by_stem.get(key)).into_iter().flatten();
        let rank = |&index: &usize| {
            let (own_name, own) = self.paths[index].split_last().expect("indexed by its name");
            let last_in_common = own.iter().rev().zip(folders.iter().rev()).take_while(|(a, b)| a == b).count();
            let in_common = own.iter().filter(|folder| folders.contains(folder)).count();
            let other_folders = own.len() - in_common;
            (last_in_common, in_common, own_name == name, std::cmp::Reverse(other_folders))
        };
        // A path into one of the images' folders is not about a namesake in another.
        let parent = folders.last().filter(|parent| self.parents.contains(*parent));
        let is_there =
            |&index: &usize| self.paths[index].len() == 1 || parent.is_none_or(|own| self.paths[index].contains(own));
        same_name.chain(same_stem).copied().filter(is_there).sorted_unstable().dedup().max_set_by_key(rank)
    }
}

fn folded_parts(path: &str) -> Vec<String> {
    // macOS stores accents apart from their letters, and spreadsheets together.
    parts(path).map(|part| lower(&composed(part))).collect()
}
