//! Takes in whatever is dropped, picked or pasted: images, folders, zips, masks, label tables, projects and models.

mod adding;
pub mod examples;
mod folders;
mod images;
mod incoming;
mod planned;
mod planning;
mod proposal;
mod sorting;

use adding::add_data_set;
pub use adding::{ADDING, add, add_files, add_masks, open_model_file, read};
pub use images::ImportOptions;
pub use incoming::{Incoming, ProjectFile};
pub use planned::{MaskUse, carry_out};
pub use planning::correct;
pub use sorting::{Purpose, Sorted, sort};
