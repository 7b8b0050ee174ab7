//! All that is taken from the 3x3 neighbourhood of each pixel, in one pass.

use super::planes::repeat_ends;
use crate::imaging::Plane;
use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use itertools::izip;

/// The gradient's size, the Hessian's lower and higher eigenvalue, and the curvature along the gradient less that across.
pub const SHAPES: usize = 4;
/// The first shapes say how rough a place is, and are worth pooling.
const STRENGTHS: usize = 3;
/// Groups of `riu2` codes with eight neighbours: bright spots, straight edges, dark spots and the rest that is not uniform.
const PATTERNS: usize = 4;
const TENSOR: usize = SHAPES;
const RIDGE: usize = TENSOR + 3;
const FIRST_PATTERN: usize = RIDGE + 2;
const OUTPUTS: usize = FIRST_PATTERN + PATTERNS;
/// The widest SIMD vector, which rows have to spare so that loops need no tail.
const SLACK: usize = 16;
/// [`compress`] is about linear below this.
const KNEE: f32 = 0.25;
/// Keeps the direction of a gradient of next to nothing from counting.
const MIN_SQUARED_GRADIENT: f32 = 0.1;

/// The shapes at the plane's own size, and the rest as means over squares of four pixels.
pub struct Neighbourhoods {
    pub shapes: Vec<Plane<f32>>,
    pub strengths: Vec<Plane<f32>>,
    /// The structure tensor: the squared gradient as a vector of twice its angle, and its length.
    pub tensor: Vec<Plane<f32>>,
    /// The Hessian's anisotropy as such a vector, which adds up along a line and cancels in noise.
    pub ridge: Vec<Plane<f32>>,
    pub patterns: Vec<Plane<f32>>,
}

/// A signed square root, so that the few strong responses do not drown the many weak ones.
#[inline(always)]
pub fn compress(value: f32) -> f32 {
    ((value.abs() + KNEE).sqrt() - KNEE.sqrt()).copysign(value)
}

impl Neighbourhoods {
    /// Derivatives are those of `smooth`, and patterns those of `sharp`. An odd last row or column is not pooled.
    pub fn of(smooth: &Plane<f32>, sharp: &Plane<f32>) -> Self {
        dispatch!(Level::new(), simd => scan(simd, smooth, sharp))
    }
}

/// How far the Hessian's eigenvalues lie apart, as a fourth root.
pub fn anisotropy(plane: &Plane<f32>) -> Plane<f32> {
    let mut out = Plane::filled(plane.width, plane.height, 0.0);
    let mut rows = Window::new(plane.width);
    for y in 0..plane.height {
        rows.move_to(plane, y);
        let [above, own, below] = rows.0.each_ref().map(|row| row.windows(3));
        for (value, above, own, below) in izip!(out.row_mut(y), above, own, below) {
            let straight = own[0] + own[2] - above[1] - below[1];
            let slanted = 0.5 * (above[0] + below[2] - above[2] - below[0]);
            *value = (straight * straight + slanted * slanted).sqrt().sqrt();
        }
    }
    out
}

/// Three rows of a plane, each with a value repeated at both ends.
struct Window([Vec<f32>; 3]);

impl Window {
    fn new(width: usize) -> Self {
        Self(std::array::from_fn(|_| vec![0.0; width + 2 + SLACK]))
    }

    fn move_to(&mut self, plane: &Plane<f32>, y: usize) {
        let entering: &[usize] = if y == 0 { &[0, 0, 1] } else { &[y + 1] };
        for &row in entering {
            self.0.rotate_left(1);
            self.0[2][1..=plane.width].copy_from_slice(plane.row(row.min(plane.height - 1)));
            repeat_ends(&mut self.0[2], plane.width);
        }
    }

    /// The neighbours clockwise from the top left, and the centre.
    #[inline(always)]
    fn at<S: Simd>(&self, simd: S, x: usize) -> [S::f32s; 9] {
        let len = S::f32s::LEN;
        let above = &self.0[0][x..][..len + 2];
        let own = &self.0[1][x..][..len + 2];
        let below = &self.0[2][x..][..len + 2];
        [
            S::f32s::from_slice(simd, &above[..len]),
            S::f32s::from_slice(simd, &above[1..][..len]),
            S::f32s::from_slice(simd, &above[2..]),
            S::f32s::from_slice(simd, &own[2..]),
            S::f32s::from_slice(simd, &below[2..]),
            S::f32s::from_slice(simd, &below[1..][..len]),
            S::f32s::from_slice(simd, &below[..len]),
            S::f32s::from_slice(simd, &own[..len]),
            S::f32s::from_slice(simd, &own[1..][..len]),
        ]
    }
}

#[simd]
fn scan<S: Simd>(simd: S, smooth: &Plane<f32>, sharp: &Plane<f32>) -> Neighbourhoods {
    let width = smooth.width;
    let height = smooth.height;
    let stride = width + SLACK;
    let plane = |width, height| Plane { width, height, data: Vec::with_capacity(width * height) };
    let mut shapes: Vec<_> = (0..SHAPES).map(|_| plane(width, height)).collect();
    let pooled_outputs = (0..STRENGTHS).chain(TENSOR..OUTPUTS);
    let mut pooled: Vec<_> = pooled_outputs.clone().map(|_| Plane::filled(width / 2, height / 2, 0.0)).collect();
    let mut smooth_rows = Window::new(width);
    let mut sharp_rows = Window::new(width);
    let mut upper = vec![0.0; OUTPUTS * stride];
    let mut lower = vec![0.0; OUTPUTS * stride];
    for y in 0..height {
        std::mem::swap(&mut upper, &mut lower);
        smooth_rows.move_to(smooth, y);
        sharp_rows.move_to(sharp, y);
        let (of_derivatives, of_patterns) = lower.split_at_mut(FIRST_PATTERN * stride);
        for x in (0..width).step_by(S::f32s::LEN) {
            store::<S, _>(derivatives(simd, smooth_rows.at(simd, x)), &mut of_derivatives[x..], stride);
        }
        for x in (0..width).step_by(S::f32s::LEN) {
            store::<S, _>(patterns(simd, sharp_rows.at(simd, x)), &mut of_patterns[x..], stride);
        }
        for (shape, row) in shapes.iter_mut().zip(lower.chunks(stride)) {
            shape.data.extend_from_slice(&row[..width]);
        }
        if y % 2 == 1 {
            for (plane, output) in pooled.iter_mut().zip(pooled_outputs.clone()) {
                let upper = upper[output * stride..].as_chunks::<2>().0;
                let lower = lower[output * stride..].as_chunks::<2>().0;
                for (mean, upper, lower) in izip!(plane.row_mut(y / 2), upper, lower) {
                    *mean = 0.25 * ((upper[0] + lower[0]) + (upper[1] + lower[1]));
                }
            }
        }
    }
    let mut take = |count: usize| pooled.drain(..count).collect();
    Neighbourhoods {
        shapes,
        strengths: take(STRENGTHS),
        tensor: take(RIDGE - TENSOR),
        ridge: take(FIRST_PATTERN - RIDGE),
        patterns: take(PATTERNS),
    }
}

/// Each vector at the start of its row. In wasm, an iterator over the array would take three times as long.
#[inline(always)]
fn store<S: Simd, const N: usize>(vectors: [S::f32s; N], rows: &mut [f32], stride: usize) {
    for row in 0..N {
        vectors[row].store_slice(&mut rows[row * stride..][..S::f32s::LEN]);
    }
}

#[inline(always)]
fn derivatives<S: Simd>(simd: S, around: [S::f32s; 9]) -> [S::f32s; FIRST_PATTERN] {
    let [top_left, top, top_right, right, bottom_right, bottom, bottom_left, left, centre] = around;
    let dx = right - left;
    let dy = bottom - top;
    let energy = dx * dx + dy * dy;
    let slope = [dx * dx - dy * dy, dx * dy * 2.0];
    let laplacian = left + right + top + bottom - centre * 4.0;
    let ridge = [left + right - top - bottom, (top_left + bottom_right - top_right - bottom_left) * 0.5];
    let anisotropy = (ridge[0] * ridge[0] + ridge[1] * ridge[1]).sqrt();
    let along_gradient = (ridge[0] * slope[0] + ridge[1] * slope[1]) / (energy + MIN_SQUARED_GRADIENT);
    [
        compress_lanes(simd, energy.sqrt()),
        compress_lanes(simd, laplacian - anisotropy),
        compress_lanes(simd, laplacian + anisotropy),
        compress_lanes(simd, along_gradient),
        slope[0],
        slope[1],
        energy,
        ridge[0],
        ridge[1],
    ]
}

#[inline(always)]
fn compress_lanes<S: Simd>(_: S, values: S::f32s) -> S::f32s {
    ((values.abs() + KNEE).sqrt() - KNEE.sqrt()).copysign(values)
}

/// One for the group that a pixel's pattern is in, and zero for the others.
#[inline(always)]
fn patterns<S: Simd>(simd: S, around: [S::f32s; 9]) -> [S::f32s; PATTERNS] {
    let zero = S::f32s::splat(simd, 0.0);
    let one = S::f32s::splat(simd, 1.0);
    let mut ones = zero;
    let mut joined = zero;
    let mut previous = around[7].simd_ge(around[8]).select(one, zero);
    for neighbour in &around[..8] {
        let bit = neighbour.simd_ge(around[8]).select(one, zero);
        ones += bit;
        joined += bit * previous;
        previous = bit;
    }
    // Each run of ones has one more bit than it has joins.
    let uniform = (ones - joined).simd_le(one).select(one, zero);
    [
        ones.simd_le(one).select(one, zero),
        ones.simd_eq(one * 4.0).select(uniform, zero),
        ones.simd_ge(one * 7.0).select(one, zero),
        one - uniform,
    ]
}
