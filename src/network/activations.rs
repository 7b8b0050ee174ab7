//! What happens between the products. It uses only operations that round alike on every target.

use super::panel::{LANES, Lanes, Panel, ROUNDER, greater, pack};
use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*};
use fearless_simd_macros::simd;

/// What DINOv2 adds to a variance.
const EPSILON: f32 = 1e-6;

/// LayerNorm without its gain and bias, rounded to `limit`.
pub fn standardise(terms: &[Lanes], limit: i16) -> Panel {
    dispatch!(Level::new(), simd => standardise_lanes(simd, terms, limit))
}

#[simd]
fn standardise_lanes<S: Simd>(simd: S, terms: &[Lanes], limit: i16) -> Panel {
    let mut sum = f32x16::splat(simd, 0.0);
    for term in terms {
        sum += term.load(simd);
    }
    let mean = sum / terms.len() as f32;
    let mut deviations = terms.to_vec();
    let mut squares = f32x16::splat(simd, 0.0);
    let mut peaks = f32x16::splat(simd, 0.0);
    for term in &mut deviations {
        let deviation = term.load(simd) - mean;
        term.0 = deviation.to_array();
        squares += deviation * deviation;
        peaks = greater(peaks, deviation.abs());
    }
    let mut panel = Panel::with_peaks(&deviations, peaks, limit);
    panel.scales.0 = (panel.scales.load(simd) / (squares / terms.len() as f32 + EPSILON).sqrt()).to_array();
    panel
}

/// Multiplies each value by the share of the normal distribution below it, to three decimals, and rounds to `limit`.
pub fn gelu(terms: &mut [Lanes], limit: i16) -> Panel {
    dispatch!(Level::new(), simd => gelu_lanes(simd, terms, limit))
}

#[simd]
fn gelu_lanes<S: Simd>(simd: S, terms: &mut [Lanes], limit: i16) -> Panel {
    // Twice the normal tail is this series to the power of -4: Abramowitz and Stegun, formula 26.2.18.
    const SERIES: [f32; 4] = [0.019_527, 0.000_344, 0.115_194, 0.196_854];
    // The tail is nothing beyond this, and further out its series would overflow.
    const MAX_SIZE: f32 = 8.0;
    let mut peaks = f32x16::splat(simd, 0.0);
    for term in terms.iter_mut() {
        for value in &mut term.0 {
            let size = if MAX_SIZE < value.abs() { MAX_SIZE } else { value.abs() };
            let series = 1.0 + SERIES[1..].iter().fold(SERIES[0] * size, |sum, term| (sum + term) * size);
            let square = series * series;
            *value = 0.5 * (*value + value.abs() - size / (square * square));
        }
        peaks = greater(peaks, term.load(simd).abs());
    }
    Panel::with_peaks(terms, peaks, limit)
}

/// The softmax of each lane, from scores that are powers of two, with the likeliest term rounded to `limit`.
pub fn softmax(scores: &[Lanes], limit: i16) -> Panel {
    dispatch!(Level::new(), simd => softmax_lanes(simd, scores, limit.into()))
}

#[simd]
fn softmax_lanes<S: Simd>(simd: S, scores: &[Lanes], limit: f32) -> Panel {
    const IMPOSSIBLE: Lanes = Lanes([f32::MIN; LANES]);
    let mut top = IMPOSSIBLE.load(simd);
    for score in scores {
        top = greater(top, score.load(simd));
    }
    let mut sum = f32x16::splat(simd, 0.0);
    let mut pairs = Vec::with_capacity(2 * scores.len().div_ceil(4));
    for two in scores.chunks(2) {
        let low = exp2(two[0].load(simd) - top, limit);
        let high = exp2(two.get(1).unwrap_or(&IMPOSSIBLE).load(simd) - top, limit);
        sum += low + high;
        pairs.push(pack(low, high));
    }
    Panel::from_pairs(pairs, sum.recip())
}

/// `gain` times two to the `power`, to four digits.
#[inline(always)]
fn exp2<S: Simd>(power: f32x16<S>, gain: f32) -> f32x16<S> {
    // Far less than rounds to zero, and far more than the least float.
    const MIN_POWER: f32 = -60.0;
    // The cubic through one that is nearest to two to the x, between minus and plus a half.
    const CUBIC: [f32; 3] = [0.055_008_93, 0.242_210_96, 0.693_282_9];
    let power = greater(power, f32x16::splat(power.simd, MIN_POWER));
    let rounded = power + ROUNDER;
    let fraction = power - (rounded - ROUNDER);
    let mantissa = ((fraction * (CUBIC[0] * gain) + CUBIC[1] * gain) * fraction + CUBIC[2] * gain) * fraction + gain;
    (mantissa.bitcast::<i32x16<S>>() + (rounded.bitcast::<i32x16<S>>() << 23)).bitcast()
}
