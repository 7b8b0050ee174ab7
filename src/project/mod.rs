//! What a person makes: images, classes, labels and settings, with edits, undo and the saved form.

mod document;
mod edits;
pub mod format;
mod history;
mod integrity;
mod saved_painting;
mod saved_settings;

pub use document::{Document, Edit, FileId, ImageEntry, ImageId, MAX_IMAGES, Record, Settings};
pub use edits::Paint;
pub use history::History;
