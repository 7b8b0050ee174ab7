//! Jobs that make the files a person takes away.

mod files;
mod render;

pub use files::{Coco, Features, Zip};
pub use render::{Basis, Product, Render, Rendered, Subject};
