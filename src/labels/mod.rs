//! What is labelled, and with what: classes, layers of labels, and the grid of patches that they are read on.

mod classes;
mod difference;
mod empty;
mod final_mask;
mod grid;
mod layer;
mod layout;
mod polygon;
mod samples;
mod structure;

pub use classes::{
    Class, IGNORED_NAME, MAX_MASK_CLASSES, check_mask_ids, find_class, find_or_add_class, free_class_id, plain_name,
};
pub use difference::Difference;
pub use empty::EmptyPixels;
pub use final_mask::{Areas, counted_pixels, final_mask, overrides};
pub use grid::{Cells, Grid, Unit};
pub use layer::{ClassId, IGNORED, Label, Layer, Origin, Run, Strip};
pub use layout::Layout;
pub use polygon::polygon_spans;
pub use samples::{PatchRef, SampleIndex};
pub use structure::{is_finer_than_patches, thinnest_width};
