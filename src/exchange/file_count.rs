//! The limit on the images of one import, judged by the files' names so that nothing has to be read first.

use super::{names, vocabulary};
use crate::imaging::is_image_name;
use crate::project::MAX_IMAGES;
use crate::{Result, ensure};
use itertools::Itertools;

/// Each image may come with a mask, and the set with a few tables and notes.
const MAX_FILES: usize = 2 * MAX_IMAGES + 1000;

pub fn check_image_count(count: usize) -> Result<()> {
    ensure!(count <= MAX_IMAGES, "{count} images are past the limit of {MAX_IMAGES} in a project");
    Ok(())
}

/// Refuses the paths of a drop or a zip if they are too many. A table of masks may name half of the images as masks.
pub fn check_file_count(paths: &[&str], has_mask_table: bool) -> Result<()> {
    if paths.len() <= MAX_IMAGES {
        return Ok(());
    }
    let is_image = |path: &&&str| is_image_name(path) && !vocabulary::hints_at_masks(path);
    // A mask may also lie beside its image, with another extension.
    let images = paths.iter().filter(is_image).unique_by(|path| names::without_extension(path)).count();
    check_image_count(if has_mask_table { images.div_ceil(2) } else { images })?;
    ensure!(
        paths.len() <= MAX_FILES,
        "{} files are past the limit of {MAX_IMAGES} images with their masks",
        paths.len()
    );
    Ok(())
}
