//! Smoothing, halving and doubling of planes. Beyond a plane, its outermost values are repeated.

use crate::imaging::Plane;
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use itertools::izip;

/// Smoothed by the binomial kernel 1 2 1, whose sigma is 0.7.
pub fn blurred(plane: &Plane<f32>) -> Plane<f32> {
    dispatch!(Level::new(), simd => blur(simd, plane))
}

#[simd]
fn blur<S: Simd>(_: S, plane: &Plane<f32>) -> Plane<f32> {
    let width = plane.width;
    let mut out = Plane::filled(width, plane.height, 0.0);
    let mut down = vec![0.0; width + 2];
    for y in 0..plane.height {
        let above = plane.row(y.saturating_sub(1));
        let below = plane.row((y + 1).min(plane.height - 1));
        for (sum, above, own, below) in izip!(&mut down[1..], above, plane.row(y), below) {
            *sum = above + below + 2.0 * own;
        }
        repeat_ends(&mut down, width);
        for (value, left, own, right) in izip!(out.row_mut(y), &down, &down[1..], &down[2..]) {
            *value = (left + right + 2.0 * own) * (1.0 / 16.0);
        }
    }
    out
}

/// At half the size, by the kernel 1 3 3 1. Both sides must be even.
pub fn halved(plane: &Plane<f32>) -> Plane<f32> {
    dispatch!(Level::new(), simd => halve(simd, plane))
}

#[simd]
fn halve<S: Simd>(_: S, plane: &Plane<f32>) -> Plane<f32> {
    let mut out = Plane::filled(plane.width / 2, plane.height / 2, 0.0);
    let mut down = vec![0.0; plane.width + 2];
    for y in 0..out.height {
        let first = plane.row((2 * y).saturating_sub(1));
        let last = plane.row((2 * y + 2).min(plane.height - 1));
        for (sum, first, upper, lower, last) in
            izip!(&mut down[1..], first, plane.row(2 * y), plane.row(2 * y + 1), last)
        {
            *sum = first + last + 3.0 * (upper + lower);
        }
        repeat_ends(&mut down, plane.width);
        let pairs = down.as_chunks::<2>().0;
        for (value, left, right) in izip!(out.row_mut(y), pairs, &pairs[1..]) {
            *value = (left[0] + right[1] + 3.0 * (left[1] + right[0])) * (1.0 / 64.0);
        }
    }
    out
}

/// At twice the size, bilinearly.
pub fn doubled(plane: &Plane<f32>) -> Plane<f32> {
    dispatch!(Level::new(), simd => double(simd, plane))
}

#[simd]
fn double<S: Simd>(_: S, plane: &Plane<f32>) -> Plane<f32> {
    let mut out = Plane::filled(2 * plane.width, 2 * plane.height, 0.0);
    let mut scratch = vec![0.0; plane.width + 2];
    for y in 0..out.height {
        let [near, far] = parents(y, plane.height);
        double_row(plane.row(near), plane.row(far), &mut scratch, out.row_mut(y));
    }
    out
}

/// The two of `height` rows that row `y` of twice as many lies between, the nearer first.
pub fn parents(y: usize, height: usize) -> [usize; 2] {
    let near = y / 2;
    let far = if y.is_multiple_of(2) { near.saturating_sub(1) } else { (near + 1).min(height - 1) };
    [near, far]
}

/// One row of [`doubled`], from its [`parents`]. `scratch` is at least two values longer than they are.
#[inline(always)]
pub fn double_row(near: &[f32], far: &[f32], scratch: &mut [f32], out: &mut [f32]) {
    for (sum, near, far) in izip!(&mut scratch[1..], near, far) {
        *sum = (3.0 * near + far) * (1.0 / 16.0);
    }
    repeat_ends(scratch, near.len());
    for (pair, left, own, right) in izip!(out.as_chunks_mut::<2>().0, &*scratch, &scratch[1..], &scratch[2..]) {
        *pair = [3.0 * own + left, 3.0 * own + right];
    }
}

/// For a row of `width` values that starts at index 1.
#[inline(always)]
pub(super) fn repeat_ends(padded: &mut [f32], width: usize) {
    padded[0] = padded[1];
    padded[width + 1] = padded[width];
}

/// What `combine` makes of the two planes, value by value.
#[inline(always)]
pub fn combined(mut first: Plane<f32>, second: &Plane<f32>, combine: impl Fn(f32, f32) -> f32) -> Plane<f32> {
    for (value, &other) in first.data.iter_mut().zip(&second.data) {
        *value = combine(*value, other);
    }
    first
}

/// Along one axis, the weights of three neighbouring values of a plane in one value of it after [`doubled`] some times.
#[derive(Clone, Copy)]
pub(super) struct Taps {
    first: usize,
    weights: [f32; 3],
}

impl Taps {
    /// Before any doubling.
    pub fn at(index: usize) -> Self {
        Self { first: index, weights: [1.0, 0.0, 0.0] }
    }

    /// In the plane of that length, which is doubled once more.
    pub fn coarser(self, len: usize) -> Self {
        let first = self.first.saturating_sub(1) / 2;
        let mut weights = [0.0; 3];
        for (index, weight) in (self.first..2 * len).zip(self.weights) {
            let [near, far] = parents(index, len);
            weights[near - first] += 0.75 * weight;
            weights[far - first] += 0.25 * weight;
        }
        Self { first, weights }
    }

    /// These across and those `down`, as indices into the plane's data with their weights.
    pub fn with(self, down: Self, plane: &Plane<f32>) -> [(usize, f32); 9] {
        std::array::from_fn(|tap| {
            let x = (self.first + tap % 3).min(plane.width - 1);
            let y = (down.first + tap / 3).min(plane.height - 1);
            (y * plane.width + x, self.weights[tap % 3] * down.weights[tap / 3])
        })
    }
}

/// The two values along one axis that a place lies between, and the share of the way from the first to the second.
#[derive(Clone, Copy)]
pub struct Between {
    pub before: usize,
    pub after: usize,
    pub share: f32,
}

impl Between {
    /// Value `i` of the `len` lies at `i + 0.5`.
    pub fn at(place: f64, len: usize) -> Self {
        let place = (place - 0.5).clamp(0.0, (len - 1) as f64);
        let before = place as usize;
        Self { before, after: (before + 1).min(len - 1), share: place.fract() as f32 }
    }
}

/// Bilinear interpolation.
#[inline(always)]
pub fn interpolate(plane: &Plane<f32>, x: Between, y: Between) -> f32 {
    let along = |row: &[f32]| row[x.before] + x.share * (row[x.after] - row[x.before]);
    let upper = along(plane.row(y.before));
    upper + y.share * (along(plane.row(y.after)) - upper)
}
