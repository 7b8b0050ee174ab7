//! The Defects tab: parts worst first, the one in view with its flaws, the limit, and the maps.

mod limit;
mod list;
mod map;
mod screen;
mod state;
mod viewer;

pub use screen::view;
pub use state::DefectsTab;
