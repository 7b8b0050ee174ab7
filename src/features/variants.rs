//! Two relatives of the circular operator: LBP/C and centre-symmetric LBP.

use super::band::{Band, SLACK};
use super::lbp::{prepared, tolerance_in_levels};
use super::ring::{ONE, Ring, Tap, blend, weight_pair};
use super::tally::Tally;
use crate::imaging::Levels;
use crate::labels::Cells;
use crate::math::Matrix;
use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

/// Contrast is cut at 2, 4, 8 ... 128 255ths of the intensity range.
pub const CONTRAST_BINS: usize = 8;

/// The original 3x3 operator jointly with contrast (Ojala et al. 1996). It changes with lighting and rotation.
///
/// ```text
///       1   2   4     Contrast is the mean of the neighbours that are at least the centre,
///     128   c   8     less the mean of the others. The bin is 8 * code + the contrast's bin.
///      64  32  16
/// ```
pub fn with_contrast(levels: &Levels, cells: &Cells) -> Matrix {
    let mut tally = Tally::new(cells, 256 * CONTRAST_BINS, levels.holes.as_ref());
    let mut band = Band::new(levels.width, levels.height, 1);
    let mut bins = Vec::new();
    for top in Band::tops(levels.height) {
        band.load(levels, top);
        bins.resize(band.output_len(), 0);
        dispatch!(Level::new(), simd => contrast_bins(simd, &band, 255.0 / levels.span, &mut bins));
        tally.add(&band, &bins);
    }
    tally.finish()
}

#[simd]
fn contrast_bins<S: Simd>(_: S, band: &Band, gain: f32, out: &mut [u16]) {
    const CLOCKWISE: [(isize, isize); 8] = [(-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0)];
    let line = |(dx, dy): (isize, isize)| {
        &band.values[band.origin.wrapping_add_signed(dy * band.stride as isize + dx)..][..out.len()]
    };
    let centres = line((0, 0));
    let lines = CLOCKWISE.map(line);
    for (at, out) in out.iter_mut().enumerate() {
        let mut code = 0;
        let mut ones = 0;
        let mut above = 0;
        let mut all = 0;
        for (bit, line) in lines.iter().enumerate() {
            let step = i32::from(line[at]) - i32::from(centres[at]);
            let is_one = i32::from(step >= 0);
            code = code | is_one << bit;
            ones = ones + is_one;
            above = above + step.max(0);
            all = all + step;
        }
        let (ones, zeros) = (ones as f32, (8 - ones) as f32);
        // With all neighbours on one side there is no contrast between sides, and this is zero over one.
        let contrast = gain * (above as f32 * zeros - (all - above) as f32 * ones)
            / (ones * zeros + f32::from(ones * zeros == 0.0));
        let octave = ((contrast.to_bits() >> 23) as i32 - 127).clamp(0, CONTRAST_BINS as i32 - 1);
        *out = (code * CONTRAST_BINS as i32 + octave) as u16;
    }
}

/// Centre-symmetric LBP (Heikkilä et al. 2006): bit p is 1 when neighbour p exceeds the one opposite by more than
/// the tolerance. Half the bits, and invariant to any rising linear change of grey.
pub fn centre_symmetric(levels: &Levels, ring: Ring, tolerance: f32, cells: &Cells) -> Matrix {
    let levels = prepared(levels, ring);
    let mut tally = Tally::new(cells, 1 << (ring.points / 2), levels.holes.as_ref());
    let mut band = Band::new(levels.width, levels.height, ring.margin());
    let mut codes = Vec::new();
    let taps = ring.taps(0.0);
    let tolerance = i32::from(tolerance_in_levels(tolerance, &levels)) * ONE;
    for top in Band::tops(levels.height) {
        band.load(&levels, top);
        codes.resize(band.output_len() + SLACK, 0);
        dispatch!(Level::new(), simd => opposites(simd, &taps, &band, tolerance, &mut codes[..band.output_len()]));
        tally.add_bytes(&band, &codes);
    }
    tally.finish()
}

#[simd]
fn opposites<S: Simd>(simd: S, taps: &[Tap], band: &Band, tolerance: i32, out: &mut [u8]) {
    let lanes = S::u8s::LEN;
    let half = S::i16s::LEN;
    let mut sides = Vec::new();
    for tap in taps {
        let line = &band.values[tap.start(band)..];
        let [a, b, c, d] = tap.weights;
        sides.push(([line, &line[band.stride..]], [weight_pair(simd, a, b), weight_pair(simd, c, d)]));
    }
    let (near, far) = sides.split_at(taps.len() / 2);
    for (at, out) in (0..).step_by(lanes).zip(out.chunks_exact_mut(lanes)) {
        let mut code = S::i8s::splat(simd, 0);
        for (&(near, near_weights), &(far, far_weights)) in near.iter().zip(far).rev() {
            let [near, far] = [near, far].map(|lines| lines.map(|line| &line[at..][..lanes + 1]));
            let mut exceeds = [S::mask32s::splat(simd, false); 4];
            for (exceeds, start) in exceeds.iter_mut().zip([0, half, 1, half + 1]) {
                *exceeds =
                    (blend(simd, near, start, near_weights) - blend(simd, far, start, far_weights)).simd_gt(tolerance);
            }
            code = code + code - exceeds[0].narrow(exceeds[1]).narrow(exceeds[2].narrow(exceeds[3])).to_vector();
        }
        super::ring::interleave_halves(simd, code).store_slice(out);
    }
}
