//! The image in view, with the selection or the result over it, and the tools that label it directly.

mod canvas;
mod menus;
mod overlays;
mod panel;
mod shapes;
mod tools;

pub use panel::view;
