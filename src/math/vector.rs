//! Small SIMD routines on one slice.

use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use fearless_simd_macros::simd;

/// A shorter slice has at most one whole vector, which is not worth choosing an instruction set for.
const MIN_SIMD_LEN: usize = 16;

/// The first index of the greatest value, or 0 for an empty slice.
#[inline]
pub fn argmax(values: &[f32]) -> usize {
    if values.len() < MIN_SIMD_LEN {
        return (1..values.len()).fold(0, |best, index| if values[index] > values[best] { index } else { best });
    }
    dispatch!(Level::new(), simd => extreme(simd, values, 1.0))
}

/// The first index of the least value, or 0 for an empty slice.
pub fn argmin(values: &[f32]) -> usize {
    dispatch!(Level::new(), simd => extreme(simd, values, -1.0))
}

/// The greatest of the values times `sign`, or minus infinity.
#[inline(always)]
pub fn peak<S: Simd>(simd: S, values: &[f32], sign: f32) -> f32 {
    // A browser's own maximum minds NaN and the sign of zero, and takes several times as long as this.
    let greater = |a: f32x8<S>, b: f32x8<S>| b.simd_gt(a).select(b, a);
    let (blocks, tail) = values.as_chunks::<8>();
    let mut lanes = f32x8::splat(simd, f32::NEG_INFINITY);
    for block in blocks {
        lanes = greater(lanes, f32x8::from_slice(simd, block) * sign);
    }
    let mut best = lanes.reduce_max();
    for value in tail {
        best = if value * sign > best { value * sign } else { best };
    }
    best
}

#[simd]
fn extreme<S: Simd>(simd: S, values: &[f32], sign: f32) -> usize {
    let best = sign * peak(simd, values, sign);
    let blocks = values.as_chunks::<8>().0;
    let start = 8 * blocks.iter().take_while(|block| f32x8::from_slice(simd, *block).simd_eq(best).all_false()).count();
    values[start..].iter().position(|&value| value == best).map_or(0, |within| start + within)
}

/// Replaces each value by exp(`scale` * value), to six digits, with the same bits on every target.
pub fn exp_scaled(values: &mut [f32], scale: f32) {
    dispatch!(Level::new(), simd => exp_lanes(simd, values, scale));
}

#[simd]
fn exp_lanes<S: Simd>(_: S, values: &mut [f32], scale: f32) {
    // Adding this leaves the nearest integer in the low bits of the float.
    const ROUNDER: f32 = 12_582_912.0;
    // Stopping far short of the least float keeps later products clear of slow subnormal numbers.
    const MIN_POWER: f32 = -60.0;
    // An `f32` ends just short of two to the 128th.
    const MAX_POWER: f32 = 120.0;
    // The series of two to the x, from the sixth power of x down to the first.
    const TAYLOR: [f32; 6] =
        [1.540_353e-4, 1.333_355_8e-3, 9.618_129e-3, 0.055_504_11, 0.240_226_5, std::f32::consts::LN_2];
    for value in values {
        let power = *value * (scale * std::f32::consts::LOG2_E);
        let power = if power > MIN_POWER { power } else { MIN_POWER };
        let power = if power < MAX_POWER { power } else { MAX_POWER };
        let rounded = power + ROUNDER;
        let fraction = power - (rounded - ROUNDER);
        let mantissa = 1.0 + TAYLOR.iter().fold(0.0, |sum, term| (sum + term) * fraction);
        *value = f32::from_bits(mantissa.to_bits().wrapping_add(rounded.to_bits() << 23));
    }
}

/// Replaces each value, which must be positive, by its natural logarithm, with the same bits on every target.
pub fn logarithms(values: &mut [f32]) {
    dispatch!(Level::new(), simd => log_lanes(simd, values));
}

#[simd]
fn log_lanes<S: Simd>(_: S, values: &mut [f32]) {
    for value in values {
        // Splits off a power of two, so that what is left lies between the square roots of a half and of two.
        let exponent = (value.to_bits() as i32).wrapping_sub(std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32) >> 23;
        let mantissa = f32::from_bits((value.to_bits() as i32).wrapping_sub(exponent << 23) as u32);
        // The logarithm is twice the inverse hyperbolic tangent of this ratio, whose series converges fast.
        let ratio = (mantissa - 1.0) / (mantissa + 1.0);
        let square = ratio * ratio;
        let series = 2.0 + square * (2.0 / 3.0 + square * (2.0 / 5.0 + square * (2.0 / 7.0)));
        *value = ratio * series + exponent as f32 * std::f32::consts::LN_2;
    }
}

/// How far the greatest probability leads the next.
pub fn margin(probabilities: &[f32]) -> f32 {
    let mut first = 0.0_f32;
    let mut second = 0.0_f32;
    for &probability in probabilities {
        second = second.max(first.min(probability));
        first = first.max(probability);
    }
    first - second
}

/// Scales the values to sum to one, unless they sum to nothing.
#[inline]
pub fn normalise(values: &mut [f32]) {
    let sum: f32 = values.iter().sum();
    if sum > 0.0 {
        for value in values {
            *value *= 1.0 / sum;
        }
    }
}

/// Turns each row of scores into probabilities, at the given inverse temperature.
pub fn softmax(scores: &mut super::Matrix, sharpness: f32) {
    for row in super::rows_mut(scores) {
        let top = row[argmax(row)];
        for score in row {
            *score -= top;
        }
    }
    exp_scaled(scores.as_slice_mut().expect("row-major"), sharpness);
    for row in super::rows_mut(scores) {
        normalise(row);
    }
}
