//! The document, and what is derived from it. Each stage is given the stages that it reads, and knows no others.
//!
//! ```text
//! document -> library -> labels, refinement -> maps
//!          -> tokens                        -> training -> predictions, preview
//!                                          -> defects
//! ```

pub mod defects;
pub mod document;
mod early_model;
pub mod features;
pub mod headers;
pub mod isomap;
pub mod labels;
mod left_out;
pub mod library;
mod map_choice;
pub mod maps;
pub mod predictions;
pub mod preview;
pub mod refinement;
pub mod refining;
pub mod sample_set;
pub mod services;
pub mod shown_channels;
pub mod som;
pub mod tokens;
pub mod training;
