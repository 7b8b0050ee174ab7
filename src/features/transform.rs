//! Which of the features a classifier or a map looks at, and how much each counts.

use super::{Block, Blocks, Kind};
use crate::math::{self, Matrix, Standardiser};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::Range;

/// Added to each column's spread before dividing by it, so that the noise of a nearly constant one is not blown up.
const SPREAD_FLOOR: f32 = 0.02;

/// Levels some columns, picks some, and then scales them. The default changes nothing.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FeatureTransform {
    /// Columns, each with another that is taken off it.
    pub baselines: Vec<[usize; 2]>,
    /// In rising order. With none, all.
    pub columns: Option<Vec<usize>>,
    /// Adds one column that sums those left out, so that a histogram stays one.
    pub rest: bool,
    pub scaler: Option<Standardiser>,
}

/// Brings features of many units to one scale.
pub(super) fn fit_scaler(rows: &Matrix) -> Standardiser {
    Standardiser::fit(rows.view(), SPREAD_FLOOR)
}

/// The `own` scaler of these `columns`, times their `weights`.
///
/// A family that is on one scale already keeps its proportions, since scaling its columns one by one would blow up
/// its rare bins. It gets one gain, with which it varies as much in all as the standardised columns do.
pub(super) fn balanced(blocks: &Blocks, columns: &[usize], own: &Standardiser, weights: &[f32]) -> Standardiser {
    let mut gain: Vec<f32> = own.gain.iter().zip(weights).map(|(gain, weight)| gain * weight).collect();
    let spread = |index: usize| 1.0 / own.gain[index] - SPREAD_FLOOR;
    let indices_in = |range: Range<usize>| {
        columns.partition_point(|&column| column < range.start)..columns.partition_point(|&column| column < range.end)
    };
    let standardised = blocks.family_columns_where(has_unscaled).flat_map(indices_in);
    let target: f32 = standardised.map(|index| (spread(index) * gain[index]).powi(2)).sum();
    for family in blocks.family_columns_where(|blocks| !has_unscaled(blocks)).map(indices_in) {
        let variance: f32 = family.clone().map(|index| spread(index).powi(2)).sum();
        let common = target.max(1.0).sqrt() / (variance.sqrt() + SPREAD_FLOOR);
        for index in family {
            gain[index] = common * weights[index];
        }
    }
    Standardiser { centre: own.centre.clone(), gain }
}

fn has_unscaled(blocks: &[Block]) -> bool {
    blocks.iter().any(|block| block.kind == Kind::Unscaled)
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
        let kept = Self::of_columns(columns.into_iter().filter(|column| !unwanted.contains(column)).collect());
        Self { baselines: self.baselines.clone(), ..kept }
    }

    /// The same columns on one scale, judged by these full `rows`.
    pub fn standardised(self, blocks: &Blocks, rows: &Matrix) -> Self {
        let columns = self.columns.clone().unwrap_or_else(|| (0..blocks.dims()).collect());
        let unscaled = Self { scaler: None, ..self };
        let own = fit_scaler(&unscaled.apply(rows));
        let mut scaler = balanced(blocks, &columns, &own, &vec![1.0; columns.len()]);
        let weights = Vec::from_iter(blocks.iter().flat_map(|(block, own)| own.map(|_| block.weight)));
        scaler.gain.iter_mut().zip(&columns).for_each(|(gain, &column)| *gain *= weights[column]);
        Self { scaler: Some(scaler), ..unscaled }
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
        for &[column, baseline] in &self.baselines {
            let place = self.columns.as_ref().map_or(Ok(column), |columns| columns.binary_search(&column));
            if let Ok(place) = place {
                output.to_mut().column_mut(place).scaled_add(-1.0, &rows.column(baseline));
            }
        }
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
        let columns = self.columns.as_deref().unwrap_or_default();
        let is_within = columns.is_sorted_by(|a, b| a < b) && columns.last().is_none_or(|&last| last < dims);
        let kept = self.columns.as_ref().map_or(dims, Vec::len);
        let output = kept + usize::from(self.rest);
        let is_scaled_right = self.scaler.as_ref().is_none_or(|scaler| scaler.takes(output));
        let has_baselines = self.baselines.iter().flatten().all(|&column| column < dims);
        (is_within && has_baselines && kept > 0 && is_scaled_right).then_some(output)
    }
}
