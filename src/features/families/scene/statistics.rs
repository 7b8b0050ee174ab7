//! What is stored of a scene: means over each patch of colour, gradients and LBP.
//! All are plain means, so that [`super::pooling`] can average them over any set of patches.

use crate::features::band::Band;
use crate::features::block;
use crate::features::lab::Lab;
use crate::features::smooth::smoothed;
use crate::features::{Block, Kind, Operator, Role};
use crate::imaging::{Levels, mirror};
use crate::labels::Cells;
use crate::math::{self, Matrix};
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use itertools::izip;
use std::ops::Range;

/// L, a and b, then their squares.
pub const COLOUR: Range<usize> = 0..6;
/// At one and at two pixels: |dx|, |dy|, the two diagonals, |dxx| and |dyy|.
pub const GRADIENTS: [Range<usize>; 2] = [6..12, 12..18];
/// How much a and b change between neighbours.
pub const CHROMA_EDGES: Range<usize> = 18..20;
/// From here on: edge directions, then `riu2` at radii 1, 2 and 4.
pub const SHARES: usize = 20;
const DIRECTIONS: usize = 5;
/// The bins of `riu2` with eight neighbours.
pub const LBP_BINS: usize = 10;
pub const DIMS: usize = SHARES + DIRECTIONS + 3 * LBP_BINS;

/// The blur before the rings of radius 2 and 4, as a share of the radius, so that they sample no single noisy pixels.
const BLUR_PER_RADIUS: f32 = 0.4;
/// The gradient at which an edge counts half, so that a few strong edges do not outweigh all others.
const HALF_EDGE: f32 = 8.0;

const fn fine(name: &'static str, len: usize, role: Role) -> Block {
    Block::new(name, len, Kind::Unscaled, role)
}

const fn coarse(name: &'static str, len: usize, role: Role) -> Block {
    Block { is_coarse: true, ..fine(name, len, role) }
}

pub const BLOCKS: [Block; 10] = [
    coarse(block::LIGHTNESS, 1, Role::Colour),
    coarse(block::CHROMA, 2, Role::Colour),
    coarse("colour spread", 3, Role::Colour),
    fine("gradients at 1", 6, Role::Texture),
    coarse("gradients at 2", 6, Role::Texture),
    fine("chroma edges", 2, Role::Colour),
    fine("edge directions", DIRECTIONS, Role::Texture),
    fine("lbp at 1", LBP_BINS, Role::Texture),
    coarse("lbp at 2", LBP_BINS, Role::Texture),
    coarse("lbp at 4", LBP_BINS, Role::Texture),
];

pub fn statistics(grey: &Levels, lab: &Lab, cells: &Cells) -> Matrix {
    let small_cells = cells.rescaled((grey.width, grey.height), (lab.0[0].width, lab.0[0].height), 1.0);
    let colour = dispatch!(Level::new(), simd => colour_means(simd, lab, &small_cells));
    let fine = dispatch!(Level::new(), simd => gradient_means(simd, grey, 1, cells));
    let lbp = |levels: &Levels, radius| Operator::riu2(8, radius).histograms(levels, cells);
    let softer = smoothed(grey, 2.0 * BLUR_PER_RADIUS);
    let coarse = dispatch!(Level::new(), simd => gradient_means(simd, &softer, 2, cells));
    let middle = lbp(&softer, 2.0);
    drop(softer);
    let part = |block: &Matrix, columns: Range<usize>| math::owned(block.slice(ndarray::s![.., columns]));
    let strengths = part(&fine, 0..6);
    let directions = part(&fine, 6..6 + DIRECTIONS);
    let wide = lbp(&smoothed(grey, 4.0 * BLUR_PER_RADIUS), 4.0);
    math::join(&[part(&colour, 0..6), strengths, coarse, part(&colour, 6..8), directions, lbp(grey, 1.0), middle, wide])
}

/// Sums of several quantities down each column of pixels, gathered into cells whenever a row of cells ends.
struct Means<'a> {
    cells: &'a Cells,
    columns: Vec<Vec<f32>>,
    values: Vec<f32>,
}

impl<'a> Means<'a> {
    fn new(cells: &'a Cells, quantities: usize, width: usize) -> Self {
        Self {
            cells,
            columns: vec![vec![0.0; width]; quantities],
            values: Vec::with_capacity(cells.count() * quantities),
        }
    }

    fn close(&mut self, rows: &Range<usize>) {
        for span in &self.cells.columns {
            let share = 1.0 / (span.len() * rows.len()) as f32;
            self.values.extend(self.columns.iter().map(|sums| sums[span.clone()].iter().sum::<f32>() * share));
        }
        self.columns.iter_mut().for_each(|sums| sums.fill(0.0));
    }

    fn finish(self) -> Matrix {
        math::matrix(self.values, self.columns.len())
    }
}

#[simd]
fn colour_means<S: Simd>(_: S, lab: &Lab, cells: &Cells) -> Matrix {
    let width = lab.0[0].width;
    let height = lab.0[0].height;
    let mut means = Means::new(cells, 8, width);
    for rows in &cells.rows {
        for (y, (channel, plane)) in itertools::iproduct!(rows.clone(), lab.0.iter().enumerate()) {
            let own = plane.row(y);
            izip!(&mut means.columns[channel], own).for_each(|(sum, value)| *sum += value);
            izip!(&mut means.columns[3 + channel], own).for_each(|(sum, value)| *sum += value * value);
            if channel > 0 {
                let [above, below] = [-1, 1].map(|dy| plane.row(mirror(y as isize + dy, height)));
                let sums = &mut means.columns[5 + channel];
                izip!(&mut *sums, above, below).for_each(|(sum, above, below)| *sum += (above - below).abs());
                izip!(&mut sums[1..], own, &own[2.min(width)..])
                    .for_each(|(sum, left, right)| *sum += (left - right).abs());
            }
        }
        means.close(rows);
    }
    means.finish()
}

/// Differences over `reach` pixels, in 255ths of the intensity range. At one pixel, also edge strength by direction.
#[simd]
fn gradient_means<S: Simd>(_: S, levels: &Levels, reach: usize, cells: &Cells) -> Matrix {
    /// The tangents of 10, 30, 60 and 80 degrees.
    const SECTORS: [f32; DIRECTIONS + 1] = [f32::NEG_INFINITY, 0.1763, 0.5774, 1.732, 5.671, f32::INFINITY];
    let width = levels.width;
    let gain = 255.0 / levels.span;
    let mut band = Band::new(width, levels.height, reach);
    let mut values = Vec::new();
    let mut means = Means::new(cells, if reach == 1 { 6 + DIRECTIONS } else { 6 }, width);
    let mut slopes = vec![0.0; width];
    let mut strengths = vec![0.0; width];
    for rows in &cells.rows {
        for y in rows.clone() {
            if !(band.top..band.top + band.rows).contains(&y) {
                band.load(levels, y);
                values.clear();
                values.extend(band.values.iter().map(|&level| f32::from(level) * gain));
            }
            let line =
                |x: usize, down: usize| &values[(y - band.top + down * reach) * band.stride + x * reach..][..width];
            let own = line(1, 1);
            let left = line(0, 1);
            let right = line(2, 1);
            let above = line(1, 0);
            let below = line(1, 2);
            let pairs = [(left, right), (above, below), (line(0, 0), line(2, 2)), (line(0, 2), line(2, 0))];
            for (sums, (first, second)) in means.columns.iter_mut().zip(pairs) {
                izip!(sums, first, second).for_each(|(sum, first, second)| *sum += (first - second).abs());
            }
            for (sums, (first, second)) in means.columns[4..6].iter_mut().zip(pairs) {
                izip!(sums, first, own, second)
                    .for_each(|(sum, first, own, second)| *sum += (first + second - 2.0 * own).abs());
            }
            if reach == 1 {
                for (slope, strength, left, right, above, below) in
                    izip!(&mut slopes, &mut strengths, left, right, above, below)
                {
                    let dx = (left - right).abs();
                    let dy = (above - below).abs();
                    let size = (dx * dx + dy * dy).sqrt();
                    *slope = dy / (dx + 1e-6);
                    *strength = size / (size + HALF_EDGE);
                }
                for (sums, sector) in means.columns[6..].iter_mut().zip(SECTORS.windows(2)) {
                    for (sum, &slope, &strength) in izip!(sums, &slopes, &strengths) {
                        *sum += if (slope > sector[0]) & (slope <= sector[1]) { strength } else { 0.0 };
                    }
                }
            }
        }
        means.close(rows);
    }
    means.finish()
}
