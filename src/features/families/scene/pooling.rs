//! Each patch's [`super::statistics`] beside those of its surroundings, and where it is in its image.

use super::statistics::{BLOCKS, CHROMA_EDGES, COLOUR, DIMS, GRADIENTS, LBP_BINS, SHARES};
use crate::features::block::{self, MapWeight};
use crate::features::{Block, Kind, Resolution, Role};
use crate::math::{self, Matrix};
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use itertools::izip;
use ndarray::{Axis, s};
use std::ops::Range;

/// The leading means that are worth having for every pool, and those worth having for a region.
const BRIEF: usize = GRADIENTS[0].end;
const FULL: usize = DIMS - LBP_BINS;

/// The patch itself, then its 3x3 neighbourhood.
const OWN: Range<usize> = 0..BRIEF;
const NEAR: Range<usize> = OWN.end..OWN.end + DIMS;
/// All that is connected to the patch without crossing a change of colour.
const REGION: Range<usize> = NEAR.end..NEAR.end + FULL;

/// The rest say where the patch is in its scene.
const ABOVE_AND_BELOW: Range<usize> = REGION.end..REGION.end + 2 * BRIEF;
const ROW: Range<usize> = ABOVE_AND_BELOW.end..ABOVE_AND_BELOW.end + BRIEF;
const IMAGE: Range<usize> = ROW.end..ROW.end + BRIEF;
const HEIGHT: usize = IMAGE.end;
const POOLED_DIMS: usize = HEIGHT + 2;

/// What lies above and below is a square of five patches on a side, this many patches away, and so clear of the patch.
const LOOK_AWAY: usize = 5;
/// A region's weight fades by this exponent with each patch, and by one more for each `COLOUR_STEP` of Lab crossed.
const FADE_PER_PATCH: f32 = 0.25;
const COLOUR_STEP: f32 = 10.0;
/// Added to strengths before their logarithm, so that the noise of a flat area makes no large differences.
const STRENGTH_FLOOR: f32 = 0.5;
const CHROMA_EDGE_FLOOR: f32 = 0.2;
/// Chroma is kept about linear up to this, and logarithmic beyond.
const CHROMA_KNEE: f32 = 8.0;

/// The blocks of [`features`]. A map goes mainly by the region, which is far less noisy than one patch. Where images
/// have an up, position refines that, and otherwise the neighbourhood does.
pub fn blocks() -> Vec<Block> {
    let if_upright = |upright| MapWeight { upright, isotropic: 0.0 };
    let position =
        |name, len, map_weight| Block { map_weight, ..Block::new(name, len, Kind::Unscaled, Role::Position) };
    let mut blocks = Vec::new();
    blocks.extend(pool(BRIEF, Resolution::Patch, MapWeight::NONE));
    blocks.extend(pool(DIMS, Resolution::Neighbourhood, MapWeight { upright: 0.0, isotropic: 0.4 }));
    blocks.extend(pool(FULL, Resolution::Region, MapWeight::FULL));
    blocks.push(position("above and below", ABOVE_AND_BELOW.len(), if_upright(1.0)));
    blocks.push(position("row", ROW.len(), MapWeight::NONE));
    blocks.extend(pool(BRIEF, Resolution::Image, if_upright(1.0)));
    blocks.push(position(block::HEIGHT, 1, if_upright(4.0)));
    blocks.push(position("distance from the middle", 1, MapWeight::NONE));
    blocks
}

/// The blocks of the first `dims` means, pooled at that resolution.
fn pool(dims: usize, resolution: Resolution, map_weight: MapWeight) -> impl Iterator<Item = Block> {
    let mut end = 0;
    let leading = BLOCKS.into_iter().take_while(move |block| {
        end += block.len;
        end <= dims
    });
    leading.map(move |block| Block { resolution, map_weight, ..block })
}

/// Features for the `picks` among patches on a grid of `cols` columns, or for all.
pub fn features(means: &Matrix, cols: usize, picks: Option<&[usize]>) -> Matrix {
    let rows = means.nrows() / cols;
    let picked = |pooled: Matrix| shaped(picks.map(|picks| math::select(pooled.view(), picks)).unwrap_or(pooled));
    let all: Vec<usize> = if picks.is_none() { (0..means.nrows()).collect() } else { Vec::new() };
    let picks = picks.unwrap_or(&all);
    let mut out = Matrix::zeros((picks.len(), POOLED_DIMS));
    let brief = math::owned(means.slice(s![.., ..BRIEF]));
    let mut fill = |columns: Range<usize>, pooled: Matrix| {
        for (row, values) in math::rows_mut(&mut out).zip(math::rows(&picked(pooled))) {
            row[columns.clone()].copy_from_slice(values);
        }
    };
    fill(OWN, brief.clone());
    fill(NEAR, boxed(means, cols, 1));
    fill(REGION, dispatch!(Level::new(), simd => regions(simd, means, cols)));
    let mut put = |columns: Range<usize>, pooled: &Matrix, source: &dyn Fn(usize) -> usize| {
        for (row, &patch) in math::rows_mut(&mut out).zip(picks) {
            row[columns.clone()].copy_from_slice(math::row(pooled, source(patch)));
        }
    };
    let wide = shaped(boxed(&brief, cols, 2));
    let above = ABOVE_AND_BELOW.start..ABOVE_AND_BELOW.start + BRIEF;
    put(above.clone(), &wide, &|patch| (patch / cols).saturating_sub(LOOK_AWAY) * cols + patch % cols);
    put(above.end..ABOVE_AND_BELOW.end, &wide, &|patch| (patch / cols + LOOK_AWAY).min(rows - 1) * cols + patch % cols);
    let lines = brief.into_shape_with_order((rows, cols, BRIEF)).expect("a full grid").sum_axis(Axis(1)) / cols as f32;
    put(IMAGE, &shaped(math::mean(lines.view()).insert_axis(Axis(0))), &|_| 0);
    put(ROW, &shaped(boxed(&math::owned(lines.view()), 1, 1)), &|patch| patch / cols);
    for (row, &patch) in math::rows_mut(&mut out).zip(picks) {
        row[HEIGHT] = ((patch / cols) as f32 + 0.5) / rows as f32;
        row[HEIGHT + 1] = (((patch % cols) as f32 + 0.5) / cols as f32 - 0.5).abs();
    }
    out
}

/// The mean over a square of patches, with the outermost ones repeated beyond the image.
fn boxed(means: &Matrix, cols: usize, reach: usize) -> Matrix {
    let dims = means.ncols();
    let line = cols * means.ncols();
    let source = means.as_slice().expect("row-major");
    let rows = means.nrows() / cols;
    let mut out = vec![0.0; source.len()];
    let mut down = vec![0.0; line + 2 * reach * dims];
    let share = 1.0 / ((2 * reach + 1) * (2 * reach + 1)) as f32;
    for (y, out) in out.chunks_exact_mut(line).enumerate() {
        down.fill(0.0);
        for other in (y..=y + 2 * reach).map(|other| other.saturating_sub(reach).min(rows - 1)) {
            izip!(&mut down[reach * dims..], &source[other * line..][..line])
                .for_each(|(sum, value)| *sum += value * share);
        }
        for outside in (0..reach).chain(reach + cols..2 * reach + cols) {
            let edge = outside.clamp(reach, reach + cols - 1);
            down.copy_within(edge * dims..(edge + 1) * dims, outside * dims);
        }
        (0..=2 * reach)
            .for_each(|shift| izip!(&mut *out, &down[shift * dims..]).for_each(|(sum, value)| *sum += value));
    }
    math::matrix(out, dims)
}

/// Means under a weight that fades along the grid, and fast across a change of colour: a recursive edge-aware filter.
#[simd]
fn regions<S: Simd>(_: S, means: &Matrix, cols: usize) -> Matrix {
    /// The means, then the weight itself, padded to whole vectors.
    type Sums = [f32; (FULL + 1).next_multiple_of(16)];
    let count = means.nrows();
    let gap = |a: usize, b: usize| {
        (0..3).map(|channel| (means[(a, channel)] - means[(b, channel)]).powi(2)).sum::<f32>().sqrt()
    };
    let links = [1, cols].map(|step| {
        let mut links: Vec<f32> =
            (0..count).map(|patch| FADE_PER_PATCH + gap(patch, patch.saturating_sub(step)) / COLOUR_STEP).collect();
        math::exp_scaled(&mut links, -1.0);
        links
    });
    let start = |row: &[f32]| {
        let mut sums = [1.0; _];
        sums[..FULL].copy_from_slice(&row[..FULL]);
        sums
    };
    let mut sums: Vec<Sums> = math::rows(means).map(start).collect();
    let mut before: Vec<Sums> = vec![[0.0; _]; cols.max(count / cols)];
    for direction in [0, 1, 0, 1] {
        let (lines, line_step, len, step) =
            if direction == 0 { (count / cols, cols, cols, 1) } else { (cols, 1, count / cols, cols) };
        for first in (0..lines).map(|line| line * line_step) {
            let mut carried: Sums = [0.0; _];
            for along in 1..len {
                let link = links[direction][first + along * step];
                let previous = &sums[first + (along - 1) * step];
                (0..carried.len()).for_each(|lane| carried[lane] = link * (carried[lane] + previous[lane]));
                before[along] = carried;
            }
            carried = [0.0; _];
            for along in (0..len).rev() {
                let link = links[direction][first + along * step];
                let own = &mut sums[first + along * step];
                for lane in 0..carried.len() {
                    let onward = own[lane] + carried[lane];
                    own[lane] = onward + before[along][lane];
                    carried[lane] = link * onward;
                }
            }
        }
    }
    let mut out = Matrix::zeros((count, FULL));
    for (row, sums) in math::rows_mut(&mut out).zip(&sums) {
        izip!(row, sums).for_each(|(mean, sum)| *mean = sum * (1.0 / sums[FULL]));
    }
    out
}

/// Brings means to scales on which equal steps matter equally: logarithms of strengths, and roots of shares.
/// Gradients become their overall strength and how each kind departs from it.
fn shaped(mut means: Matrix) -> Matrix {
    let logged = means.ncols().min(SHARES);
    let gradients = || GRADIENTS.into_iter().filter(move |columns| columns.end <= logged);
    let mut logs = vec![1.0; means.nrows() * logged];
    for (logs, means) in logs.chunks_exact_mut(logged).zip(math::rows(&means)) {
        for channel in 0..3 {
            let mean = means[COLOUR.start + channel];
            let square = means[COLOUR.start + 3 + channel];
            // The logarithm of this is the inverse hyperbolic sine of the mean over the knee.
            logs[channel] = mean / CHROMA_KNEE + (mean * mean / (CHROMA_KNEE * CHROMA_KNEE) + 1.0).sqrt();
            logs[3 + channel] = STRENGTH_FLOOR + (square - mean * mean).abs().sqrt();
        }
        for columns in gradients() {
            let [x, y, rising, falling, xx, yy] = std::array::from_fn(|at| means[columns.start + at] + STRENGTH_FLOOR);
            logs[columns].copy_from_slice(&[x, y, (rising + falling) / 2.0, xx, yy, rising / falling]);
        }
        (CHROMA_EDGES.start..logged).for_each(|column| logs[column] = means[column] + CHROMA_EDGE_FLOOR);
    }
    math::logarithms(&mut logs);
    for (logs, row) in logs.chunks_exact(logged).zip(math::rows_mut(&mut means)) {
        row[1..logged].copy_from_slice(&logs[1..]);
        for columns in gradients() {
            let [x, y, diagonal, xx, yy, slant] = std::array::from_fn(|at| logs[columns.start + at]);
            let strength = (x + y + diagonal) / 3.0;
            row[columns].copy_from_slice(&[
                strength,
                x - y,
                diagonal - strength,
                xx - strength,
                yy - strength,
                slant.abs(),
            ]);
        }
        row[logged..].iter_mut().for_each(|share| *share = share.abs().sqrt());
    }
    means
}
