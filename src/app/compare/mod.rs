//! The Compare tab: feature presets side by side on the same samples.

mod canvas;
mod comparing;
mod measures;
mod recommendation;
mod screen;
mod state;

pub use screen::view;
pub use state::CompareTab;
