//! Takes in whatever is dropped, picked or pasted: images, folders, zips, masks, label tables, projects and models.

mod adding;
pub mod examples;
mod folders;
mod images;
mod incoming;
mod masks;
mod names;
mod proposal;
mod sorting;
mod tables;

pub use adding::{ADDING, add, add_files, add_masks, open_model_file, read};
pub use images::ImportOptions;
pub use incoming::{Incoming, ProjectFile};
pub use sorting::{Purpose, Sorted, sort};
