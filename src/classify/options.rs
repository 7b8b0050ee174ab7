//! What a person can choose about the classifier.

use super::{Balance, Coding, Decoding, FitError, Method};
use crate::maps::Lattice;
use crate::math::Distance;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

pub(super) const NEIGHBOURS: RangeInclusive<usize> = 1..=1000;
/// Further out, single precision has too few digits left for the solvers.
pub(super) const PENALTIES: RangeInclusive<f32> = 1e-6..=1e6;

/// The names of the fields are those of the JavaScript module's options.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    pub classifier: Method,
    pub balance: Balance,
    pub distance: Option<Distance>,
    /// The neighbours that vote in k-NN.
    pub k: usize,
    /// The penalty for errors in the SVM and in logistic regression.
    pub c: Option<f32>,
    /// The SVM's kernel is exp(-gamma * distance / mean distance).
    pub gamma: Option<f32>,
    pub coding: Coding,
    pub decoding: Decoding,
    /// The width and height of the SOM. Without them its size follows the number of examples.
    pub map: Option<(usize, usize)>,
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            classifier: Method::Auto,
            balance: Balance::Auto,
            distance: None,
            k: 3,
            c: None,
            gamma: None,
            coding: Coding::default(),
            decoding: Decoding::default(),
            map: None,
            seed: 0,
        }
    }
}

impl Options {
    pub fn check(&self) -> Result<(), FitError> {
        if !NEIGHBOURS.contains(&self.k) {
            return Err(FitError::Neighbours);
        }
        if ![self.c, self.gamma].iter().flatten().all(|value| PENALTIES.contains(value)) {
            return Err(FitError::Penalty);
        }
        if let Some(size) = self.map {
            Lattice::check_size(size)?;
        }
        Ok(())
    }
}
