//! A dense layer on a row of pixels, with SIMD across the pixels.

use crate::math::View;
use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

/// Outputs that are summed side by side, two vectors of pixels each: as many as a browser has registers for.
const TOGETHER: usize = 4;
/// Two of the widest SIMD vectors.
const BLOCK: usize = 32;

/// A row of values for each of some units.
pub struct Rows {
    width: usize,
    stride: usize,
    values: Vec<f32>,
}

impl Rows {
    pub fn new(units: usize, width: usize) -> Self {
        // An odd number of half blocks, or all the rows of one column would fall into one set of the cache.
        let stride = width.next_multiple_of(BLOCK) + BLOCK / 2;
        Self { width, stride, values: vec![0.0; units.next_multiple_of(TOGETHER) * stride] }
    }

    pub fn iter(&self) -> impl Iterator<Item = &[f32]> {
        self.values.chunks_exact(self.stride).map(|row| &row[..self.width])
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        self.values.chunks_exact_mut(self.stride).map(|row| &mut row[..self.width])
    }
}

/// The weights of a layer, or of one level's part of the first.
pub struct Dense {
    inputs: usize,
    /// For each group of outputs, the weights of each input.
    weights: Vec<[f32; TOGETHER]>,
    /// With none, the layer adds to what its output holds.
    biases: Option<Vec<f32>>,
    is_rectified: bool,
}

impl Dense {
    pub fn new(weights: View, biases: Option<Vec<f32>>, is_rectified: bool) -> Self {
        let (inputs, outputs) = weights.dim();
        let places = itertools::iproduct!((0..outputs).step_by(TOGETHER), 0..inputs);
        let group =
            |(first, input)| std::array::from_fn(|own| weights.get((input, first + own)).map_or(0.0, |&weight| weight));
        Self { inputs, weights: places.map(group).collect(), biases, is_rectified }
    }

    pub fn apply(&self, input: &Rows, output: &mut Rows) {
        dispatch!(Level::new(), simd => apply(simd, self, input, output));
    }
}

#[simd]
fn apply<S: Simd>(simd: S, layer: &Dense, input: &Rows, output: &mut Rows) {
    let len = S::f32s::LEN;
    let stride = input.stride;
    let floor = S::f32s::splat(simd, if layer.is_rectified { 0.0 } else { f32::MIN });
    let groups = layer.weights.chunks_exact(layer.inputs).zip(output.values.chunks_exact_mut(TOGETHER * stride));
    for (group, (weights, outputs)) in groups.enumerate() {
        if let Some(biases) = &layer.biases {
            for (row, &bias) in outputs.chunks_exact_mut(stride).zip(&biases[group * TOGETHER..]) {
                row.fill(bias);
            }
        }
        // Written out, since the wasm build would keep the sums in memory if it looped over them.
        let (first, outputs) = outputs.split_at_mut(stride);
        let (second, outputs) = outputs.split_at_mut(stride);
        let (third, fourth) = outputs.split_at_mut(stride);
        let [first, second, third, fourth] = [first, second, third, fourth].map(|row| row.chunks_exact_mut(2 * len));
        let starts = (0..input.width).step_by(2 * len);
        for (x, first, second, third, fourth) in itertools::izip!(starts, first, second, third, fourth) {
            let mut sums = [load(simd, first), load(simd, second), load(simd, third), load(simd, fourth)];
            for (weights, row) in weights.iter().zip(input.values.chunks_exact(stride)) {
                let values = load(simd, &row[x..]);
                for (sums, &weight) in sums.iter_mut().zip(weights) {
                    let weight = S::f32s::splat(simd, weight);
                    sums[0] = values[0].mul_add(weight, sums[0]);
                    sums[1] = values[1].mul_add(weight, sums[1]);
                }
            }
            store::<S>(sums[0], floor, first);
            store::<S>(sums[1], floor, second);
            store::<S>(sums[2], floor, third);
            store::<S>(sums[3], floor, fourth);
        }
    }
}

#[inline(always)]
fn store<S: Simd>([first, second]: [S::f32s; 2], floor: S::f32s, out: &mut [f32]) {
    let (front, back) = out.split_at_mut(S::f32s::LEN);
    first.simd_lt(floor).select(floor, first).store_slice(front);
    second.simd_lt(floor).select(floor, second).store_slice(back);
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f32]) -> [S::f32s; 2] {
    let (first, second) = values[..2 * S::f32s::LEN].split_at(S::f32s::LEN);
    [S::f32s::from_slice(simd, first), S::f32s::from_slice(simd, second)]
}
