//! The engine of Textonic: texture features, maps, classifiers and projects, in plain Rust with no browser types.
//!
//! The page, its workers, the JavaScript module and the command all go from pixels to answers through
//! [`model::Model`].

pub mod classify;
mod error;
pub mod exchange;
pub mod features;
pub mod imaging;
pub mod jobs;
pub mod labels;
pub mod learn;
pub mod maps;
pub mod math;
pub mod measure;
pub mod model;
pub mod network;
pub mod project;
pub mod text;
pub mod train;
pub mod work;

pub use error::{Context, Error, Result};
