//! Which of the features a classifier or a map looks at, and how much each counts.

use super::{Block, Blocks};
use crate::math::{self, Matrix, Standardiser};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// Added to each column's spread before dividing by it, so that the noise of a nearly constant one is not blown up.
const SPREAD_FLOOR: f32 = 0.02;

/// Picks columns, and then scales them. The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FeatureTransform {
    /// With none, all.
    pub columns: Option<Vec<usize>>,
    /// Adds one column that sums those left out, so that a histogram stays one.
    pub rest: bool,
    pub scaler: Option<Standardiser>,
}

/// Brings features of many units to one scale.
pub(super) fn fit_scaler(rows: &Matrix) -> Standardiser {
    Standardiser::fit(rows.view(), SPREAD_FLOOR)
}

impl FeatureTransform {
    pub fn of_columns(columns: Vec<usize>) -> Self {
        Self { columns: Some(columns), ..Self::default() }
    }

    /// Keeps the wanted blocks.
    pub fn of_blocks(blocks: &Blocks, is_wanted: impl Fn(&Block) -> bool) -> Self {
        let columns = blocks.columns(is_wanted);
        if columns.len() == blocks.dims() { Self::default() } else { Self::of_columns(columns) }
    }

    /// Its columns but the `unwanted`, for rows of `dims` values.
    pub fn without(&self, unwanted: &[usize], dims: usize) -> Self {
        let columns = self.columns.clone().unwrap_or_else(|| (0..dims).collect());
        Self::of_columns(columns.into_iter().filter(|column| !unwanted.contains(column)).collect())
    }

    /// The same columns, each standardised over the `rows`.
    pub fn standardised(self, rows: &Matrix) -> Self {
        let unscaled = Self { scaler: None, ..self };
        Self { scaler: Some(fit_scaler(&unscaled.apply(rows))), ..unscaled }
    }

    pub fn is_identity(&self) -> bool {
        *self == Self::default()
    }

    /// The input column that the output's `column` is taken from.
    pub fn source_column(&self, column: usize) -> usize {
        self.columns.as_ref().map_or(column, |columns| columns[column])
    }

    pub fn apply<'a>(&self, rows: &'a Matrix) -> Cow<'a, Matrix> {
        let mut output = match &self.columns {
            Some(columns) => Cow::Owned(math::select_columns(rows, columns)),
            None => Cow::Borrowed(rows),
        };
        if self.rest {
            let left_out =
                |(all, kept): (&[f32], &[f32])| (all.iter().sum::<f32>() - kept.iter().sum::<f32>()).max(0.0);
            let rest = math::rows(rows).zip(math::rows(&output)).map(left_out).collect();
            output = Cow::Owned(math::join(&[output.into_owned(), math::matrix(rest, 1)]));
        }
        if let Some(scaler) = &self.scaler {
            output = Cow::Owned(scaler.apply(output.view()));
        }
        output
    }

    /// `None` if it does not fit rows of `dims` values.
    pub fn output_dims(&self, dims: usize) -> Option<usize> {
        let is_within = self.columns.iter().flatten().all(|&column| column < dims);
        let kept = self.columns.as_ref().map_or(dims, Vec::len);
        let output = kept + usize::from(self.rest);
        let is_scaled_right = self.scaler.as_ref().is_none_or(|scaler| scaler.takes(output));
        (is_within && kept > 0 && is_scaled_right).then_some(output)
    }
}
