//! What each input's masks are called.

use crate::inputs::{self, Input};
use itertools::Itertools;
use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::Path;
use textonic::exchange::names;
use textonic::imaging;

/// A stem for each input. With a root it is the one that a run over all of the root gives, whichever files this run
/// has, so that the masks of several runs can be joined.
pub fn output_stems(inputs: &[Input], root: Option<&Path>) -> Vec<String> {
    let Some(root) = root else { return names::output_stems(inputs.iter().map(|input| input.relative.as_str())) };
    let images = with_neighbours(inputs, root);
    let stems: HashMap<&String, String> =
        images.iter().zip(names::output_stems(images.iter().map(String::as_str))).collect();
    // A file that is no image gets no mask.
    let stem = |input: &Input| stems.get(&input.relative).cloned().unwrap_or_else(|| names::safe_path(&input.relative));
    inputs.iter().map(stem).collect()
}

/// The paths below the root of the inputs that are images, and of the images whose names could clash with theirs.
fn with_neighbours(inputs: &[Input], root: &Path) -> BTreeSet<String> {
    let folders = inputs.iter().flat_map(|input| Path::new(&input.relative).ancestors().skip(1)).unique();
    let folders: HashSet<String> = folders.map(|folder| names::output_key(&folder.to_string_lossy())).collect();
    let stem_key = |relative: &str| names::output_key(names::without_extension(relative));
    let stems: HashSet<String> = inputs.iter().map(|input| stem_key(&input.relative)).collect();
    // Only a file that matters is opened to see what it is.
    let is_image = |path: &Path, relative: &str| {
        imaging::is_image_name(relative)
            || (stems.contains(&stem_key(relative)) && imaging::is_image(&inputs::read_start(path)))
    };

    let relative = |entry: &walkdir::DirEntry| inputs::below(entry.path(), root).unwrap_or_default();
    let walk = walkdir::WalkDir::new(root).follow_links(true).into_iter();
    let walk = walk
        .filter_entry(|entry| !entry.file_type().is_dir() || folders.contains(&names::output_key(&relative(entry))));
    // What cannot be listed gives no mask either, unless it is an input.
    let neighbours = walk.flatten().filter(|entry| entry.file_type().is_file());
    let neighbours = neighbours.map(|entry| (relative(&entry), entry.into_path()));
    let own =
        inputs.iter().filter(|input| input.path.exists()).map(|input| (input.relative.clone(), input.path.clone()));
    neighbours.chain(own).filter(|(relative, path)| is_image(path, relative)).map(|(relative, _)| relative).collect()
}
