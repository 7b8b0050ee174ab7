//! Ways to get labels with less work, to tell how good a model is, and to watch a camera with one.

pub mod active;
pub mod comparison;
pub mod confusion;
pub mod cotraining;
pub mod cross_validation;
pub mod defects;
pub mod evaluation;
pub mod guide;
pub mod monitor;
pub mod prediction;
pub mod proposals;
pub mod ranking;
pub mod sample_maps;
pub mod similar;
