//! From the paths that a person gives to the image files that they stand for.

use crate::output::or_complain;
use anyhow::{Context, Result, ensure};
use std::io::Read;
use std::path::{Path, PathBuf};
use textonic::exchange::{bundle, names};
use textonic::imaging;

/// A batch has this many items for each core, so that cores seldom wait for the last of it.
pub const RESULTS_PER_CORE: usize = 32;

pub struct Input {
    pub path: PathBuf,
    /// The path below the folder that it was found in, or just the file's name.
    pub relative: String,
}

pub fn read(path: &Path) -> Result<Vec<u8>> {
    read_unnamed(path).with_context(|| path.display().to_string())
}

/// For a caller that names the file in errors itself.
pub fn read_unnamed(path: &Path) -> Result<Vec<u8>> {
    bundle::check_file_size(path.metadata()?.len())?;
    Ok(std::fs::read(path)?)
}

/// Enough of a file to tell its format, or nothing if it cannot be read.
pub fn read_start(path: &Path) -> Vec<u8> {
    let mut start = Vec::new();
    // A file that cannot be read is reported when it is read in full.
    let _ =
        std::fs::File::open(path).and_then(|file| file.take(imaging::SIGNATURE_BYTES as u64).read_to_end(&mut start));
    start
}

/// The images among [`files_in`] a folder.
pub fn in_folder(folder: &Path, skip: Option<&Path>) -> Vec<Input> {
    let mut files = files_in(folder, skip);
    files.retain(|file| imaging::is_image_name(&file.relative) || imaging::is_image(&read_start(&file.path)));
    files
}

/// The files in a folder and below it, sorted. Clutter and the folder `skip` are passed over.
pub fn files_in(folder: &Path, skip: Option<&Path>) -> Vec<Input> {
    let skip = skip.and_then(|skip| skip.canonicalize().ok());
    let is_wanted = |entry: &walkdir::DirEntry| {
        let is_skipped = skip.is_some() && entry.file_type().is_dir() && entry.path().canonicalize().ok() == skip;
        entry.depth() == 0 || !(is_skipped || names::is_clutter(&entry.file_name().to_string_lossy()))
    };
    let walk = walkdir::WalkDir::new(folder).follow_links(true).into_iter().filter_entry(is_wanted);
    let files = walk.filter_map(or_complain).filter(|entry| entry.file_type().is_file()).map(|entry| entry.into_path());
    let mut inputs: Vec<Input> =
        files.map(|path| Input { relative: below(&path, folder).unwrap_or_default(), path }).collect();
    inputs.sort_by(|a, b| a.relative.cmp(&b.relative));
    inputs
}

/// The path relative to a folder that holds it, with forward slashes.
pub fn below(path: &Path, folder: &Path) -> Option<String> {
    let parts = path.strip_prefix(folder).ok()?.iter().map(|part| part.to_string_lossy());
    Some(itertools::join(parts, "/"))
}

/// The files that were given, those in the folders that were given, and for `-` those listed on standard input.
pub fn expand(given: &[PathBuf], skip: Option<&Path>) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    for path in given {
        let listed = if path == Path::new("-") { listed_on_standard_input()? } else { vec![path.clone()] };
        for path in listed {
            if path.is_dir() {
                inputs.extend(in_folder(&path, skip));
            } else {
                inputs.push(Input { relative: names::file_name(&path.to_string_lossy()).to_owned(), path });
            }
        }
    }
    ensure!(
        !inputs.is_empty(),
        "there are no images in {}",
        itertools::join(given.iter().map(|path| path.display()), ", ")
    );
    Ok(inputs)
}

fn listed_on_standard_input() -> Result<Vec<PathBuf>> {
    let mut bytes = Vec::new();
    std::io::stdin().read_to_end(&mut bytes)?;
    let text = textonic::text::decode(&bytes).context("the list on standard input")?;
    Ok(text.lines().filter(|line| !line.trim().is_empty()).map(PathBuf::from).collect())
}

/// Runs `work` on all cores, a batch at a time, and yields the results in order. Memory stays flat.
pub fn stream<'a, I: Sync, T: Send + 'a>(
    stage: &'a str,
    items: &'a [I],
    work: impl Fn(&I) -> T + Send + Sync + 'a,
) -> impl Iterator<Item = T> + 'a {
    stream_holding(RESULTS_PER_CORE, stage, items, work)
}

/// [`stream`] for large results, of which each core holds only `per_core`.
pub fn stream_holding<'a, I: Sync, T: Send + 'a>(
    per_core: usize,
    stage: &'a str,
    items: &'a [I],
    work: impl Fn(&I) -> T + Send + Sync + 'a,
) -> impl Iterator<Item = T> + 'a {
    in_batches(per_core, stage, items, move |batch| textonic::work::map(batch.len(), |at| work(&batch[at])))
}

/// [`stream_holding`] for `work` that spreads a batch over the cores itself.
pub fn in_batches<'a, I, T: 'a>(
    per_core: usize,
    stage: &'a str,
    items: &'a [I],
    work: impl Fn(&[I]) -> Vec<T> + 'a,
) -> impl Iterator<Item = T> + 'a {
    let size = per_core * rayon::current_num_threads();
    items.chunks(size).enumerate().flat_map(move |(index, batch)| {
        textonic::work::report(stage, index * size, items.len());
        work(batch)
    })
}
