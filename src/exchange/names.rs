//! File names: which to pass over, their parts, and how they stay safe and distinct on the way out.

use crate::text::{composed, lower};
use itertools::Itertools;
use std::collections::{HashMap, HashSet};

/// File systems allow 255 bytes in a name. This leaves room for two extensions, a page number and a patch's corner.
const MAX_STEM_BYTES: usize = 200;
/// What is longer after the last dot is no extension.
const MAX_EXTENSION_BYTES: usize = 10;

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

/// The folders that the file is in, from the top.
pub fn folders(path: &str) -> Vec<&str> {
    parts(path).dropping_back(1).collect()
}

/// Whether the file is anywhere below a folder of that name.
pub fn is_in_folder(path: &str, name: &str) -> bool {
    parts(path).rev().skip(1).any(|folder| folder.eq_ignore_ascii_case(name))
}

/// The path that a `file` means by `relative`, with each `..` resolved as far as it can be.
///
/// ```
/// use textonic::exchange::names::resolved;
///
/// assert_eq!(resolved("set/lists/a.csv", "../images/./1.png"), "set/images/1.png");
/// assert_eq!(resolved("a.csv", "../1.png"), "../1.png");
/// ```
pub fn resolved(file: &str, relative: &str) -> String {
    if relative.starts_with('/') {
        return relative.into();
    }
    let mut resolved = file.split('/').dropping_back(1).collect_vec();
    for part in relative.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part != ".." || resolved.pop_if(|last| *last != "..").is_none() {
            resolved.push(part);
        }
    }
    resolved.join("/")
}

/// In lower case, and without its dot.
pub fn extension(path: &str) -> String {
    lower(path[without_extension(path).len()..].trim_start_matches('.'))
}

pub fn without_extension(path: &str) -> &str {
    path.rsplit_once('.')
        .filter(|(stem, end)| !end.contains(['/', '\\']) && !stem.ends_with('/') && !stem.is_empty())
        .map_or(path, |(stem, _)| stem)
}

/// The file's name without its extension.
pub fn stem(path: &str) -> &str {
    without_extension(file_name(path))
}

pub fn has_extension(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.').is_some_and(|(_, end)| extensions.iter().any(|known| known.eq_ignore_ascii_case(end)))
}

pub fn is_table_name(path: &str) -> bool {
    has_extension(path, &["csv", "tsv"])
}

fn is_barred(letter: char) -> bool {
    letter.is_control() || "/\\:*?\"<>|".contains(letter)
}

/// One name that every file system takes as a plain file or folder. A long one is shortened before its extension.
pub fn safe_part(name: &str) -> String {
    let name = name.replace(is_barred, "_");
    let name = name.trim_end_matches([' ', '.']);
    let name = if is_reserved(name) { format!("_{name}") } else { name.to_owned() };
    let stem = Some(without_extension(&name)).filter(|stem| name.len() - stem.len() <= MAX_EXTENSION_BYTES);
    let (stem, extension) = name.split_at(stem.unwrap_or(&name).len());
    if stem.len() <= MAX_STEM_BYTES { name } else { shortened(stem) + extension }
}

/// Its beginning and a hash of all of it, so that stems which differ only further on stay apart.
fn shortened(stem: &str) -> String {
    let stem = composed(stem);
    let hash = format!("~{:016x}", xxhash_rust::xxh3::xxh3_64(lower(&stem).as_bytes()));
    let end = (0..=MAX_STEM_BYTES - hash.len()).rfind(|&at| stem.is_char_boundary(at)).unwrap_or(0);
    // After a dot, the hash could pass for a part of an extension.
    stem[..end].replace('.', "_") + &hash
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
    let files: HashSet<String> = paths.iter().map(|path| lower(path)).collect();
    let is_alone = |path: &str| {
        let stem = lower(without_extension(path));
        counts[&stem] == 1 && split_page_stem(&stem).is_none_or(|(stack, _)| !files.contains(stack))
    };
    distinct(paths.iter().map(|path| if is_alone(path) { without_extension(path) } else { path }.to_owned()))
}

/// Equal for paths that would be the same among the outputs.
pub fn output_key(path: &str) -> String {
    parts(path).map(|part| lower(&safe_part(part))).join("/")
}

/// The output name of one page of a file with several.
pub fn page_stem(stem: &str, path: &str, page: usize) -> String {
    let name = safe_part(file_name(path));
    let extension = &name[without_extension(&name).len()..];
    let bare = stem.strip_suffix(extension).unwrap_or(stem);
    let safe_extension = extension.replace(|letter: char| !letter.is_alphanumeric(), ".");
    format!("{bare}{safe_extension}.page{}", page + 1)
}

/// The name of a page's mask, such as `stack.tif.page2.png`, as the image's file and the page counted from zero.
pub fn split_page_stem(name: &str) -> Option<(&str, usize)> {
    let (file, rest) = name.rsplit_once(".page")?;
    let number = rest.split('.').next()?;
    Some((file, page_index(number)?))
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
