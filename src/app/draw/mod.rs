//! Canvases and what is drawn on them.

pub mod callouts;
pub mod chart;
pub mod geometry;
pub mod heat;
pub mod lasso;
pub mod lattice;
pub mod pane;
pub mod pen;
pub mod scatter;
pub mod sprite;
pub mod surface;
pub mod tiles;
