//! Completed LBP (Guo et al. 2010): the signs of the eight differences, their sizes against the image's mean size,
//! and the centre against the image's mean grey. Invariant to rotation and to any rising linear change of grey.

use super::band::{Band, SLACK};
use super::mapping::{Mapper, Mapping};
use super::ring::{ONE, Ring, Tap, blend, weight_pair};
use super::smooth::smoothed;
use super::tally::Tally;
use crate::imaging::Levels;
use crate::labels::Cells;
use crate::math::{self, Matrix};
use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

/// The `riu2` bins of the signs, times those of the sizes, times the centre's bit.
pub const JOINT_BINS: usize = 10 * SIZE_BINS;
const SIZE_BINS: usize = 10 * 2;
const DIRECTED_BINS: usize = 59;
/// Where the sum of the differences is cut, in mean sizes.
const LAPLACIAN_EDGES: [f32; 11] = [-32.0, -16.0, -8.0, -4.0, -2.0, 0.0, 2.0, 4.0, 8.0, 16.0, 32.0];
pub const LAPLACIAN_BINS: usize = LAPLACIAN_EDGES.len() + 1;

/// The means are taken from about this many pixels, in rows an odd step apart so that both parities are seen.
const PIXELS_FOR_MEANS: usize = 40_000;
const MAX_ROW_STEP: usize = 7;

/// Histograms with a row for each cell, and the two means that they are relative to.
pub struct Completed {
    pub joint: Matrix,
    /// The signs alone, in `u2` bins.
    pub signs: Matrix,
    /// Meaningful only on levels of at most twelve bits, where the sum cannot overflow.
    pub laplacian: Matrix,
    pub mean_size: f32,
    pub mean_level: f32,
}

pub fn joint(levels: &Levels, ring: Ring, cells: &Cells) -> Matrix {
    let levels = smoothed(levels, ring.smoothing);
    let mut joint = Tally::new(cells, JOINT_BINS, levels.holes.as_ref());
    scan(&levels, ring, 0.0, Mapping::RotationInvariantUniform, &mut |band, bins, _| joint.add(band, bins));
    joint.finish()
}

/// Takes a band with its pixels' joint bins and their Laplacian bins.
type Count<'a> = dyn FnMut(&Band, &[u16], &[u8]) + 'a;

/// Returns the mean size and the mean level. The signs get the `mapping`, and `levels` must lie between 0 and 32767.
fn scan(levels: &Levels, ring: Ring, turn: f64, mapping: Mapping, count: &mut Count) -> (f32, f32) {
    let taps = ring.taps(turn);
    let mut band = Band::new(levels.width, levels.height, ring.margin());
    let (mean_size, mean_level) = means(levels, &taps, &mut band);
    let limits = Limits {
        size: mean_size.ceil() as i16,
        level: mean_level.ceil() as i16,
        edges: LAPLACIAN_EDGES.map(|edge| (edge * mean_size).floor() as i16),
    };
    let of_signs = Mapper::new(mapping, 8);
    let uniform = Mapper::new(Mapping::RotationInvariantUniform, 8);
    let sign_bins: [u16; 256] = std::array::from_fn(|code| of_signs.bin(code as u32) * SIZE_BINS as u16);
    let size_bins: [u16; 256] = std::array::from_fn(|code| uniform.bin(code as u32) * 2);
    let mut codes = Vec::new();
    let mut octaves = Vec::new();
    for top in Band::tops(levels.height) {
        band.load(levels, top);
        codes.resize(band.output_len(), 0);
        octaves.resize(band.output_len() + SLACK, 0);
        dispatch!(Level::new(), simd => encode(simd, &taps, &band, &limits, &mut codes, &mut octaves));
        for (code, &centre) in codes.iter_mut().zip(&band.values[band.origin..]) {
            let [signs, sizes] = code.to_le_bytes();
            *code = sign_bins[usize::from(signs)] + size_bins[usize::from(sizes)] + u16::from(centre >= limits.level);
        }
        count(&band, &codes, &octaves);
    }
    (mean_size, mean_level)
}

pub fn measure(levels: &Levels, ring: Ring, turn: f64, cells: &Cells) -> Completed {
    // One count of the signs by direction serves both the joint histogram and the signs alone.
    let mut fine = Tally::new(cells, DIRECTED_BINS * SIZE_BINS, levels.holes.as_ref());
    let mut laplacian = Tally::new(cells, LAPLACIAN_BINS, levels.holes.as_ref());
    let (mean_size, mean_level) = scan(levels, ring, turn, Mapping::Uniform, &mut |band, bins, octaves| {
        fine.add(band, bins);
        laplacian.add_bytes(band, octaves);
    });
    let mut joint = Matrix::zeros((cells.count(), JOINT_BINS));
    let mut signs = Matrix::zeros((cells.count(), DIRECTED_BINS));
    let fine = fine.finish();
    for (fine, joint, signs) in
        itertools::izip!(math::rows(&fine), math::rows_mut(&mut joint), math::rows_mut(&mut signs))
    {
        for (bin, shares) in fine.chunks_exact(SIZE_BINS).enumerate() {
            let ones = if bin == DIRECTED_BINS - 1 { 9 } else { bin.div_ceil(8) };
            joint[ones * SIZE_BINS..].iter_mut().zip(shares).for_each(|(sum, share)| *sum += share);
            signs[bin] = shares.iter().sum();
        }
    }
    Completed { joint, signs, laplacian: laplacian.finish(), mean_size, mean_level }
}

/// The mean size of a difference and the mean level, from enough evenly spread rows to fix both to under a percent.
fn means(levels: &Levels, taps: &[Tap], band: &mut Band) -> (f32, f32) {
    let step = (levels.width * levels.height / PIXELS_FOR_MEANS).clamp(1, MAX_ROW_STEP) | 1;
    let mut sizes = 0_u64;
    let mut total = 0_u64;
    let mut count = 0_u64;
    let mut row_sizes = vec![0; levels.width.next_multiple_of(SLACK)];
    for top in Band::tops(levels.height) {
        band.load(levels, top);
        for y in (0..band.rows).filter(|y| (top + y).is_multiple_of(step)) {
            dispatch!(Level::new(), simd => sum_sizes(simd, taps, band, y * band.stride, &mut row_sizes));
            let centres = &band.values[band.origin + y * band.stride..][..levels.width];
            if let Some(holes) = &levels.holes {
                for (&size, &centre, _) in
                    itertools::izip!(&row_sizes, centres, holes.row(top + y)).filter(|(.., hole)| !**hole)
                {
                    sizes += u64::from(size);
                    total += centre as u64;
                    count += 1;
                }
            } else {
                sizes += row_sizes[..levels.width].iter().map(|&size| u64::from(size)).sum::<u64>();
                total += centres.iter().map(|&centre| centre as u64).sum::<u64>();
                count += levels.width as u64;
            }
        }
    }
    let count = count.max(1) as f64;
    ((sizes as f64 / 8.0 / count) as f32, (total as f64 / count) as f32)
}

struct Limits {
    size: i16,
    level: i16,
    edges: [i16; LAPLACIAN_EDGES.len()],
}

/// A neighbour's two lines in a band, and its weights if it lies between pixels.
struct Neighbour<'a, S: Simd> {
    lines: [&'a [i16]; 2],
    weights: Option<[S::i16s; 2]>,
}

impl<'a, S: Simd> Neighbour<'a, S> {
    #[inline(always)]
    fn all(simd: S, taps: &[Tap], band: &'a Band) -> Vec<Self> {
        let mut all = Vec::with_capacity(taps.len());
        for tap in taps {
            let line = &band.values[tap.start(band)..];
            let [a, b, c, d] = tap.weights;
            let weights = [weight_pair(simd, a, b), weight_pair(simd, c, d)];
            all.push(Self { lines: [line, &line[band.stride..]], weights: (!tap.is_on_a_pixel()).then_some(weights) });
        }
        all
    }

    #[inline(always)]
    fn levels(&self, simd: S, at: usize) -> S::i16s {
        let lanes = S::i16s::LEN;
        let upper = &self.lines[0][at..][..lanes + 1];
        let Some(weights) = self.weights else { return S::i16s::from_slice(simd, &upper[..lanes]) };
        let lines = [upper, &self.lines[1][at..][..lanes + 1]];
        let even = (blend(simd, lines, 0, weights) + ONE / 2) >> 14;
        let odd = (blend(simd, lines, 1, weights) + ONE / 2) >> 14;
        (even | odd << 16).bitcast()
    }
}

#[simd]
fn sum_sizes<S: Simd>(simd: S, taps: &[Tap], band: &Band, start: usize, out: &mut [u32]) {
    let lanes = S::i16s::LEN;
    let neighbours = Neighbour::all(simd, taps, band);
    for (at, out) in (start..start + band.stride).step_by(lanes).zip(out.chunks_exact_mut(lanes)) {
        let centre = S::i16s::from_slice(simd, &band.values[band.origin + at..][..lanes]);
        let mut low = S::u32s::splat(simd, 0);
        let mut high = S::u32s::splat(simd, 0);
        for neighbour in &neighbours {
            let sizes = (neighbour.levels(simd, at) - centre).abs().cast_unsigned().widen();
            low += sizes.0;
            high += sizes.1;
        }
        low.store_slice(&mut out[..lanes / 2]);
        high.store_slice(&mut out[lanes / 2..]);
    }
}

/// Writes the sign code to the low byte of each of `codes` and the size code to the high byte.
#[simd]
fn encode<S: Simd>(simd: S, taps: &[Tap], band: &Band, limits: &Limits, codes: &mut [u16], octaves: &mut [u8]) {
    let lanes = S::i16s::LEN;
    let neighbours = Neighbour::all(simd, taps, band);
    let zero = S::i16s::splat(simd, 0);
    let small = S::i16s::splat(simd, limits.size - 1);
    let mut edges = [zero; LAPLACIAN_EDGES.len()];
    for (edge, &limit) in edges.iter_mut().zip(&limits.edges) {
        *edge = S::i16s::splat(simd, limit);
    }
    for (start, codes, octaves) in itertools::izip!(
        (0..).step_by(2 * lanes),
        codes.chunks_exact_mut(2 * lanes),
        octaves.chunks_exact_mut(2 * lanes)
    ) {
        let mut passed = [zero; 2];
        for half in 0..2 {
            let at = start + half * lanes;
            let centre = S::i16s::from_slice(simd, &band.values[band.origin + at..][..lanes]);
            let mut below = zero;
            let mut large = zero;
            let mut sum = zero;
            for neighbour in neighbours.iter().rev() {
                let difference = neighbour.levels(simd, at) - centre;
                below = below + below - difference.simd_lt(zero).to_vector();
                large = large + large - difference.abs().simd_gt(small).to_vector();
                sum += difference;
            }
            ((below ^ 0xFF) | large << 8).cast_unsigned().store_slice(&mut codes[half * lanes..][..lanes]);
            for edge in edges {
                passed[half] -= sum.simd_gt(edge).to_vector();
            }
        }
        passed[0].saturating_narrow(passed[1]).cast_unsigned().store_slice(octaves);
    }
}
