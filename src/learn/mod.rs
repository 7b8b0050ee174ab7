//! Ways to get labels with less work, and to tell how good a model is.

pub mod active;
pub mod comparison;
pub mod confusion;
pub mod cotraining;
pub mod cross_validation;
pub mod evaluation;

pub mod proposals;
pub mod ranking;

pub mod similar;
