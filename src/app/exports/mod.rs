//! Everything that leaves the page as a file.

pub mod download;
pub mod labels;
pub mod map;
pub mod model;
pub mod project_file;
pub mod rendering;
pub mod results;
