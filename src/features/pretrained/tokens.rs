//! An image's tokens as they are kept, and their values at any place or over any patch.

use crate::labels::Grid;
use crate::math::{self, Matrix};
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize};

/// Adding this leaves the nearest integer in the low bits of a float, in two's complement.
const SIGNED_ROUNDER: f32 = 1.5 * crate::features::smooth::ROUNDER;

/// A grid of tokens over the cropped image, each in 8 bits with a scale of its own. A whole image has one, pooled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Tokens {
    cols: usize,
    dims: usize,
    /// The image's width and height in tokens. The last column and row may reach beyond it.
    extent: [f64; 2],
    #[serde(with = "serde_bytes")]
    values: Vec<u8>,
    scales: Vec<f32>,
    /// Of turned views of a whole image, which training takes as a further example.
    pub augmented: Option<Box<Tokens>>,
}

/// Some tokens along one axis, each with its share of a mean.
type Taps = Vec<(usize, f32)>;

impl Tokens {
    /// Without any token yet.
    pub(super) fn new(extent: [f64; 2], dims: usize) -> Self {
        let cols = extent[0].ceil() as usize;
        let count = cols * extent[1].ceil() as usize;
        let values = Vec::with_capacity(count * dims);
        Self { cols, dims, extent, values, scales: Vec::with_capacity(count), augmented: None }
    }

    /// The one of a whole image.
    pub(super) fn single(token: &[f32]) -> Self {
        let mut tokens = Self::new([1.0, 1.0], token.len());
        tokens.extend(token);
        tokens
    }

    /// Appends tokens, row by row.
    pub(super) fn extend(&mut self, tokens: &[f32]) {
        dispatch!(Level::new(), simd => quantise(simd, tokens, self));
    }

    pub fn dims(&self) -> usize {
        self.dims
    }

    pub fn extent(&self) -> [f64; 2] {
        self.extent
    }

    fn rows(&self) -> usize {
        self.scales.len() / self.cols
    }

    /// A row for each of the `picks` among the patches of a grid over the image, or for all.
    pub fn of_patches(&self, grid: Grid, picks: Option<&[usize]>) -> Matrix {
        let along = |axis: usize, pixels: usize| {
            let side = self.extent[axis] * grid.patch as f64 / pixels as f64;
            let patches = 0..pixels.div_ceil(grid.patch);
            Vec::from_iter(patches.map(|patch| self.taps(axis, (patch as f64 + 0.5) * side, side)))
        };
        let across = along(0, grid.width);
        let down = along(1, grid.height);
        let taps_of = |patch: usize| [&across[patch % across.len()], &down[patch / across.len()]];
        match picks {
            Some(picks) => self.means(picks.iter().copied().map(taps_of).collect()),
            None => self.means((0..grid.count()).map(taps_of).collect()),
        }
    }

    /// A row for each place, which is given in shares of the image's width and height.
    pub fn at(&self, places: impl IntoIterator<Item = [f64; 2]>) -> Matrix {
        let taps_of = |place: [f64; 2]| [0, 1].map(|axis| self.taps(axis, place[axis] * self.extent[axis], 0.0));
        let taps: Vec<[Taps; 2]> = places.into_iter().map(taps_of).collect();
        self.means(taps.iter().map(<[Taps; 2]>::each_ref).collect())
    }

    /// The tokens under a box that is at least one token wide. At that width, this interpolates linearly.
    fn taps(&self, axis: usize, middle: f64, width: f64) -> Taps {
        let len = [self.cols, self.rows()][axis] as f64;
        let reach = width.max(1.0) / 2.0;
        let start = (middle - reach).clamp(0.0, len - 1.0);
        let end = (middle + reach).clamp(start + 1.0, len);
        let share = |token: usize| (end.min(token as f64 + 1.0) - start.max(token as f64)) / (end - start);
        (start as usize..end.ceil() as usize).map(|token| (token, share(token) as f32)).collect()
    }

    fn means(&self, taps: Vec<[&Taps; 2]>) -> Matrix {
        let mut means = Matrix::zeros((taps.len(), self.dims));
        dispatch!(Level::new(), simd => add_means(simd, self, &taps, &mut means));
        means
    }
}

#[simd]
fn quantise<S: Simd>(simd: S, floats: &[f32], tokens: &mut Tokens) {
    for token in floats.chunks_exact(tokens.dims) {
        let peak = math::peak(simd, token, 1.0).max(math::peak(simd, token, -1.0));
        let scale = peak.max(f32::EPSILON) / f32::from(i8::MAX);
        tokens.values.extend(token.iter().map(|value| (value / scale + SIGNED_ROUNDER).to_bits() as u8));
        tokens.scales.push(scale);
    }
}

#[simd]
fn add_means<S: Simd>(_: S, tokens: &Tokens, taps: &[[&Taps; 2]], means: &mut Matrix) {
    for (&[across, down], mean) in taps.iter().zip(math::rows_mut(means)) {
        for &(row, of_row) in down {
            for &(col, of_col) in across {
                let index = row * tokens.cols + col;
                let weight = of_row * of_col * tokens.scales[index];
                for (sum, &value) in mean.iter_mut().zip(&tokens.values[index * tokens.dims..]) {
                    *sum += weight * f32::from(value as i8);
                }
            }
        }
    }
}
