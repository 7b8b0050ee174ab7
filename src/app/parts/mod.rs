//! Views of the open project that more than one tab or dialog shows.

pub mod apply;
pub mod channels;
pub mod classifier;
pub mod colouring;
pub mod dialog;
pub mod maps;
pub mod settings_fields;
pub mod thumbnails;
