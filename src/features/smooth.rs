//! Gaussian smoothing, which keeps a wide ring from sampling single noisy pixels.

use crate::imaging::{Levels, Plane, mirror};
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

/// Smoothed levels span at most this, so that the difference of any two fits sixteen bits.
const TOP: f32 = 32767.0;
/// Under a hundredth of a Gaussian's weight lies further out than this.
const KERNEL_SIGMAS: f32 = 2.6;
/// Adding 2^23 to a float leaves the nearest integer in its low bits, without a costly checked conversion.
pub const ROUNDER: f32 = 8_388_608.0;

/// The nearest byte, in a form that vectorises.
#[inline(always)]
pub fn to_byte(value: f32) -> u8 {
    let value = if value > 0.0 { value } else { 0.0 };
    ((if value < 255.0 { value } else { 255.0 }) + ROUNDER).to_bits() as u8
}

/// Blurs by `sigma`, and spreads the result over 15 bits so that rounding adds no ties.
pub fn smoothed(levels: &Levels, sigma: f32) -> Levels<'static> {
    smoothed_within(levels, levels.extent(), sigma)
}

/// [`smoothed`] with a given extent of levels, so that several channels stay on one scale.
pub fn smoothed_within(levels: &Levels, (low, high): (i16, i16), sigma: f32) -> Levels<'static> {
    let gain = 2_f32.powf((TOP / (f32::from(high) - f32::from(low)).max(1.0)).log2().floor());
    let plane = dispatch!(Level::new(), simd => blur(simd, levels, &kernel(sigma), low.into(), gain));
    Levels::from_words(plane, (levels.black - f32::from(low)) * gain, levels.span * gain, levels.holes.clone())
}

/// The weights from the centre outwards.
fn kernel(sigma: f32) -> Vec<f32> {
    let mut weights: Vec<f32> = (0..=(KERNEL_SIGMAS * sigma).round() as usize).map(|at| (at * at) as f32).collect();
    crate::math::exp_scaled(&mut weights, -0.5 / (sigma * sigma).max(1e-6));
    let sum = 2.0 * weights.iter().sum::<f32>() - weights[0];
    weights.iter().map(|weight| weight / sum).collect()
}

#[simd]
fn blur<S: Simd>(simd: S, levels: &Levels, weights: &[f32], low: f32, gain: f32) -> Plane<i16> {
    let width = levels.width;
    let height = levels.height;
    let reach = weights.len() - 1;
    let padded = width.next_multiple_of(16);
    let window = 2 * reach + 1;
    let mut out = Plane::filled(width, height, 0);
    let mut words = vec![0; width];
    let mut recent = vec![0.0; window * padded];
    let mut down = vec![0.0; padded + 2 * reach];
    let mut across = vec![0.0; padded];
    let mut starts = vec![0; window];
    let shifts: Vec<usize> = (0..window).collect();
    let mut loaded = 0;
    for y in 0..height {
        for row in loaded..y + window {
            levels.read_row(mirror(row as isize - reach as isize, height), &mut words);
            let line = recent[row % window * padded..].iter_mut();
            line.zip(&words).for_each(|(value, &word)| *value = (f32::from(word) - low) * gain);
        }
        loaded = y + window;
        starts.iter_mut().zip(y..).for_each(|(start, row)| *start = row % window * padded);
        convolve(simd, &recent, &starts, weights, &mut down[reach..reach + padded]);
        for outside in (0..reach).chain(reach + width..2 * reach + width) {
            down[outside] = down[reach + mirror(outside as isize - reach as isize, width)];
        }
        convolve(simd, &down, &shifts, weights, &mut across);
        let rounded = |value: f32| (value + ROUNDER).to_bits() as i16;
        out.row_mut(y).iter_mut().zip(&across).for_each(|(word, &value)| *word = rounded(value));
    }
    out
}

/// Sums the lines that begin at `starts`, with `weights` mirrored about the middle line.
#[inline(always)]
fn convolve<S: Simd>(simd: S, source: &[f32], starts: &[usize], weights: &[f32], out: &mut [f32]) {
    let middle = weights.len() - 1;
    for (at, out) in (0..).step_by(16).zip(out.chunks_exact_mut(16)) {
        let source = &source[at..];
        let mut sum = f32x16::from_slice(simd, &source[starts[middle]..][..16]) * weights[0];
        for ((&before, &after), &weight) in starts[..middle].iter().rev().zip(&starts[middle + 1..]).zip(&weights[1..])
        {
            let pair =
                f32x16::from_slice(simd, &source[before..][..16]) + f32x16::from_slice(simd, &source[after..][..16]);
            sum += pair * weight;
        }
        sum.store_slice(out);
    }
}
