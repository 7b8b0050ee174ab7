//! What happens between the products. It uses only operations that round alike on every target.

use super::panel::{LANES, Lanes, Panel, ROUNDER, greater, pack};
use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*};
use fearless_simd_macros::simd;

/// What DINOv2 adds to a variance.
const EPSILON: f32 = 1e-6;

/// LayerNorm without its gain and bias, on each run of `dims` terms.
pub fn standardised(tokens: &[Lanes], dims: usize) -> Vec<Lanes> {
    let mut out = tokens.to_vec();
    for terms in out.chunks_exact_mut(dims) {
        dispatch!(Level::new(), simd => standardise(simd, terms));
    }
    out
}

#[simd]
fn standardise<S: Simd>(simd: S, terms: &mut [Lanes]) {
    let mut sum = f32x16::splat(simd, 0.0);
    for term in terms.iter() {
        sum += f32x16::from_slice(simd, term);
    }
    let mean = sum / terms.len() as f32;
    let mut squares = f32x16::splat(simd, 0.0);
    for term in terms.iter() {
        let deviation = f32x16::from_slice(simd, term) - mean;
        squares += deviation * deviation;
    }
    let gain = f32x16::splat(simd, 1.0) / (squares / terms.len() as f32 + EPSILON).sqrt();
    for term in terms {
        *term = ((f32x16::from_slice(simd, term) - mean) * gain).to_array();
    }
}

/// Multiplies each value by the share of the normal distribution below it.
pub fn gelu(values: &mut [f32]) {
    dispatch!(Level::new(), simd => gelu_lanes(simd, values));
}

#[simd]
fn gelu_lanes<S: Simd>(_: S, values: &mut [f32]) {
    // Twice the normal tail is this series to the power of -16: Abramowitz and Stegun, formula 26.2.19.
    const SERIES: [f32; 6] = [5.383e-6, 4.889_06e-5, 3.800_36e-5, 3.277_626_3e-3, 0.021_141_006, 0.049_867_347];
    // The tail is nothing beyond this, and would soon be a slow subnormal number.
    const MAX_SIZE: f32 = 8.0;
    for value in values {
        let size = if MAX_SIZE < value.abs() { MAX_SIZE } else { value.abs() };
        let series = 1.0 + SERIES[1..].iter().fold(SERIES[0] * size, |sum, term| (sum + term) * size);
        let power = (0..4).fold(series, |power, _| power * power);
        *value = 0.5 * (*value + value.abs() - size / power);
    }
}

/// The softmax of each lane, from scores that are powers of two, with the likeliest term rounded to `limit`.
pub fn softmax(scores: &[Lanes], limit: i16) -> Panel {
    let mut panel = Panel::zeros(scores.len());
    dispatch!(Level::new(), simd => softmax_lanes(simd, scores, limit.into(), &mut panel));
    panel
}

#[simd]
fn softmax_lanes<S: Simd>(simd: S, scores: &[Lanes], limit: f32, panel: &mut Panel) {
    let mut top = f32x16::splat(simd, f32::MIN);
    for score in scores {
        top = greater(top, f32x16::from_slice(simd, score));
    }
    let mut sum = f32x16::splat(simd, 0.0);
    for (pairs, two) in panel.pairs.iter_mut().zip(scores.chunks(2)) {
        let low = exp2(f32x16::from_slice(simd, &two[0]) - top, limit);
        let high = exp2(f32x16::from_slice(simd, two.get(1).unwrap_or(&[f32::MIN; LANES])) - top, limit);
        sum += low + high;
        *pairs = pack(low, high);
    }
    panel.scales = (f32x16::splat(simd, 1.0) / sum).to_array();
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
