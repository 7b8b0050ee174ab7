//! Jobs that make the files a person takes away.

mod files;
mod render;

pub use files::{Coco, Features, Pages, Zip};
pub use render::{Basis, Finding, Product, Render, Rendered, Subject};
