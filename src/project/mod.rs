//! What a person makes: images, classes, labels and settings, with edits, undo and the saved form.

mod document;
mod edits;
pub mod format;
mod history;
mod integrity;
mod parts;
mod saved_image;
mod saved_objects;
mod saved_painting;
mod saved_settings;
mod spot_check;

pub use document::{Document, Edit, FileId, ImageEntry, ImageId, MAX_IMAGES, Record, Settings, image_title};
pub use edits::Paint;
pub use history::History;
pub use parts::{DefectSettings, PartRole, names_good_parts};
pub use spot_check::{CheckedSample, SpotCheck};
