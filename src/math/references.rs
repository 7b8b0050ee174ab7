//! The distances from many samples to a fixed set of rows, a block at a time.

use super::distance::at_least_empty;
use super::product::{LANES, Panels};
use super::{Distance, Match, Matrix, View, argmin, logarithms, mean, owned, rows, rows_mut, span};
use crate::work;
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use ndarray::Array1;

/// A block of a scan holds about this many distances, within the limits on its rows, so that it stays in the cache.
const SCAN_BLOCK_DISTANCES: usize = 1_000_000;
const MIN_SCAN_BLOCK_ROWS: usize = 32;
const MAX_SCAN_BLOCK_ROWS: usize = 256;
/// The matrix of all pairs is filled in blocks of this many rows,
const PAIR_BLOCK_ROWS: usize = 128;
/// and only a few of those exist at a time, so that the pieces never double the memory.
const PAIR_ROWS_AT_ONCE: usize = 8 * PAIR_BLOCK_ROWS;
/// Chi-squared multiplies four sums of reciprocals. Bins are clamped to this range, so that the product fits an `f32`.
const MIN_BIN: f32 = 1e-9;
const MAX_BIN: f32 = 1e9;

/// Rows prepared so that their distances to many samples cost one matrix product, or one SIMD sweep.
#[derive(Clone, Debug)]
pub struct References {
    distance: Distance,
    count: usize,
    /// Factors of the product, a column for each reference. For chi-squared they are reciprocals.
    prepared: Panels,
    /// The term that depends on the reference alone.
    offsets: Vec<f32>,
    /// Subtracted first, so that small distances between large values do not cancel to noise.
    centre: Array1<f32>,
}

impl References {
    pub fn new(distance: Distance, models: View) -> Self {
        let count = models.nrows();
        let mut centre = Array1::zeros(0);
        let (prepared, offsets) = match distance {
            Distance::LogLikelihood => (-log_shares(models), vec![0.0; count]),
            Distance::ChiSquared => (reciprocals(models), models.rows().into_iter().map(|model| model.sum()).collect()),
            Distance::Euclidean | Distance::Hellinger => {
                let mut embedded = distance.embed(models);
                centre = mean(embedded.view());
                embedded -= &centre;
                let offsets = embedded.rows().into_iter().map(|model| model.dot(&model)).collect();
                (embedded * -2.0, offsets)
            }
        };
        Self { distance, count, prepared: Panels::new(prepared.t()), offsets, centre }
    }

    pub fn len(&self) -> usize {
        self.count
    }

    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// A row for each sample and a column for each reference.
    pub fn distances(&self, samples: View) -> Matrix {
        self.distances_to_first(samples, self.count)
    }

    /// Each distance is a cross term, plus a term of the reference alone, plus a term of the sample alone.
    fn distances_to_first(&self, samples: View, count: usize) -> Matrix {
        let (mut cross, own): (Matrix, Vec<f32>) = match self.distance {
            Distance::LogLikelihood => {
                let logs = log_shares(samples);
                let own = samples.rows().into_iter().zip(logs.rows()).map(|(sample, logs)| sample.dot(&logs));
                (self.prepared.after(samples, count), own.collect())
            }
            Distance::ChiSquared => {
                let inverse = reciprocals(samples);
                let mut cross = Matrix::zeros((samples.nrows(), count));
                dispatch!(Level::new(), simd => harmonic_sums(simd, &inverse, &self.prepared, &mut cross));
                (cross, samples.rows().into_iter().map(|sample| sample.sum()).collect())
            }
            Distance::Euclidean | Distance::Hellinger => {
                let embedded = self.distance.embed(samples) - &self.centre;
                let own = embedded.rows().into_iter().map(|row| row.dot(&row));
                (self.prepared.after(embedded.view(), count), own.collect())
            }
        };
        for (row, own) in rows_mut(&mut cross).zip(own) {
            for (value, offset) in row.iter_mut().zip(&self.offsets) {
                let sum = *value + offset + own;
                *value = if sum > 0.0 { sum } else { 0.0 };
            }
        }
        cross
    }

    /// Calls `read` on each sample's distances, in blocks that stay in the cache.
    pub fn scan<T: Send>(&self, samples: View, read: impl Fn(&[f32]) -> T + Send + Sync) -> Vec<T> {
        let size = (SCAN_BLOCK_DISTANCES / self.count.max(1)).clamp(MIN_SCAN_BLOCK_ROWS, MAX_SCAN_BLOCK_ROWS);
        let block = |range| rows(&self.distances(span(&samples, range))).map(&read).collect::<Vec<T>>();
        work::map_blocks(samples.nrows(), size, block).into_iter().flatten().collect()
    }

    /// The nearest reference to each sample; of equally near ones, the first.
    pub fn nearest(&self, samples: View) -> Vec<Match> {
        self.scan(samples, |distances| {
            let index = argmin(distances);
            Match { index: index as u32, distance: distances[index] }
        })
    }

    /// Every pair of `samples` under a symmetric distance, each computed once.
    pub fn all_pairs(distance: Distance, samples: View) -> Matrix {
        let references = Self::new(distance.symmetric(), samples);
        let count = samples.nrows();
        let mut pairs = Matrix::zeros((count, count));
        for first in (0..count).step_by(PAIR_ROWS_AT_ONCE) {
            let lower = work::map_blocks((count - first).min(PAIR_ROWS_AT_ONCE), PAIR_BLOCK_ROWS, |range| {
                let range = first + range.start..first + range.end;
                (references.distances_to_first(span(&samples, range.clone()), range.end), range)
            });
            for (block, range) in lower {
                pairs.slice_mut(ndarray::s![..range.end, range.clone()]).assign(&owned(block.t()));
                pairs.slice_mut(ndarray::s![range.clone(), ..range.end]).assign(&block);
            }
        }
        pairs.diag_mut().fill(0.0);
        pairs
    }
}

fn log_shares(histograms: View) -> Matrix {
    let mut logs = owned(histograms).mapv_into(at_least_empty);
    logarithms(logs.as_slice_mut().expect("row-major"));
    logs
}

/// With empty bins added, up to a multiple of four.
fn reciprocals(histograms: View) -> Matrix {
    let mut padded = Matrix::zeros((histograms.nrows(), histograms.ncols().next_multiple_of(4)));
    padded.slice_mut(ndarray::s![.., ..histograms.ncols()]).assign(&histograms);
    padded.mapv_into(|value| 1.0 / value.clamp(MIN_BIN, MAX_BIN))
}

/// Chi-squared is sum(a) + sum(b) - 4 sum(1 / (1/a + 1/b)). This writes the last term, and puts four fractions
/// over one denominator because division is the slow step.
#[simd]
fn harmonic_sums<S: Simd>(simd: S, samples: &Matrix, panels: &Panels, out: &mut Matrix) {
    let count = out.ncols();
    let out = out.as_slice_mut().expect("row-major");
    for (first, panel) in (0..count).step_by(LANES).zip(panels.each()) {
        for (index, sample) in rows(samples).enumerate() {
            let mut sum = f32x16::splat(simd, 0.0);
            for (a, b) in sample.as_chunks::<4>().0.iter().zip(panel.as_chunks::<4>().0) {
                let p = f32x16::from_slice(simd, &b[0]) + a[0];
                let q = f32x16::from_slice(simd, &b[1]) + a[1];
                let pq = p * q;
                let p_plus_q = p + q;
                let r = f32x16::from_slice(simd, &b[2]) + a[2];
                let s = f32x16::from_slice(simd, &b[3]) + a[3];
                sum += (p_plus_q * (r * s) + (r + s) * pq) / (pq * (r * s));
            }
            let sum = sum * -4.0;
            let target = &mut out[index * count + first..(index + 1) * count];
            match target.first_chunk_mut::<LANES>() {
                Some(whole) => sum.store_slice(whole),
                None => target.copy_from_slice(&sum.to_array()[..count - first]),
            }
        }
    }
}
