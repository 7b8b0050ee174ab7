//! Views of the open project that more than one tab or dialog shows.

mod applied;
pub mod apply;
pub mod channels;
pub mod classifier;
pub mod close_up;
pub mod colouring;
pub mod dialog;
pub mod maps;
pub mod scale_bar;
pub mod settings_fields;
pub mod sharp_image;
pub mod shown_image;
pub mod start;
pub mod thumbnails;
