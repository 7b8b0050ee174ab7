//! Runs a network on every pixel of a part of a tile, one row at a time.
//!
//! The first layer is linear, so it is applied to each level at that level's size, and only its sums are enlarged.

use crate::classify::Network;
use crate::features::filter_bank::planes::{double_row, parents};
use crate::features::filter_bank::{LEVELS, Responses};
use crate::imaging::{Plane, Rect};
use crate::math::View;
use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use ndarray::s;

/// Outputs that are summed side by side, two vectors of pixels each: as many as a browser has registers for.
const TOGETHER: usize = 4;
/// Two of the widest SIMD vectors.
const BLOCK: usize = 32;

/// A row of values for each of some units.
#[derive(Clone)]
struct Rows {
    width: usize,
    stride: usize,
    values: Vec<f32>,
}

impl Rows {
    fn new(units: usize, width: usize) -> Self {
        // An odd number of half blocks, or all the rows of one column would fall into one set of the cache.
        let stride = width.next_multiple_of(BLOCK) + BLOCK / 2;
        Self { width, stride, values: vec![0.0; units.next_multiple_of(TOGETHER) * stride] }
    }

    fn iter(&self) -> impl Iterator<Item = &[f32]> {
        self.values.chunks_exact(self.stride).map(|row| &row[..self.width])
    }

    fn iter_mut(&mut self) -> impl Iterator<Item = &mut [f32]> {
        self.values.chunks_exact_mut(self.stride).map(|row| &mut row[..self.width])
    }
}

/// The weights of a layer, or of one level's part of the first.
struct Dense {
    inputs: usize,
    /// For each group of outputs, the weights of each input.
    weights: Vec<[f32; TOGETHER]>,
    /// With none, the layer adds to what its output holds.
    biases: Option<Vec<f32>>,
    is_rectified: bool,
}

impl Dense {
    fn new(weights: View, biases: Option<Vec<f32>>, is_rectified: bool) -> Self {
        let (inputs, outputs) = weights.dim();
        let places = itertools::iproduct!((0..outputs).step_by(TOGETHER), 0..inputs);
        let group =
            |(first, input)| std::array::from_fn(|own| weights.get((input, first + own)).map_or(0.0, |&weight| weight));
        let biases = biases.map(|biases| [biases, vec![0.0; TOGETHER]].concat());
        Self { inputs, weights: places.map(group).collect(), biases, is_rectified }
    }

    fn apply(&self, input: &Rows, output: &mut Rows) {
        dispatch!(Level::new(), simd => apply(simd, self, input, output));
    }
}

#[simd]
fn apply<S: Simd>(simd: S, layer: &Dense, input: &Rows, output: &mut Rows) {
    let len = S::f32s::LEN;
    let stride = input.stride;
    let zero = S::f32s::splat(simd, 0.0);
    for x in (0..input.width).step_by(2 * len) {
        for (first, weights) in (0..).step_by(TOGETHER).zip(layer.weights.chunks_exact(layer.inputs)) {
            let mut sums = [[zero; 2]; TOGETHER];
            for (unit, sums) in (first..).zip(&mut sums) {
                *sums = match &layer.biases {
                    Some(biases) => [S::f32s::splat(simd, biases[unit]); 2],
                    None => load(simd, &output.values[unit * stride + x..]),
                };
            }
            for (weights, row) in weights.iter().zip(input.values.chunks_exact(stride)) {
                let values = load(simd, &row[x..]);
                for (sums, &weight) in sums.iter_mut().zip(weights) {
                    let weight = S::f32s::splat(simd, weight);
                    sums[0] = values[0].mul_add(weight, sums[0]);
                    sums[1] = values[1].mul_add(weight, sums[1]);
                }
            }
            for (unit, sums) in (first..).zip(sums) {
                let out = &mut output.values[unit * stride + x..][..2 * len];
                for (out, sum) in out.chunks_exact_mut(len).zip(sums) {
                    let sum = if layer.is_rectified { sum.simd_gt(zero).select(sum, zero) } else { sum };
                    sum.store_slice(out);
                }
            }
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[f32]) -> [S::f32s; 2] {
    let (first, second) = values[..2 * S::f32s::LEN].split_at(S::f32s::LEN);
    [S::f32s::from_slice(simd, first), S::f32s::from_slice(simd, second)]
}

/// The first layer's sums over one level and all the coarser ones, for the last two rows that were asked for.
struct LevelSums<'a> {
    planes: &'a [Plane<f32>],
    left: usize,
    layer: Dense,
    features: Rows,
    /// Even rows are kept in the first, and odd ones in the second.
    sums: [Rows; 2],
    held: [Option<usize>; 2],
    scratch: Vec<f32>,
}

/// Makes the first of the `levels` hold its row `y`.
fn advance(levels: &mut [LevelSums], y: usize) {
    let (own, coarser) = levels.split_first_mut().expect("a level");
    if own.held[y % 2].replace(y) == Some(y) {
        return;
    }
    let sums = &mut own.sums[y % 2];
    if !coarser.is_empty() {
        let [near, far] = parents(y, coarser[0].planes[0].height);
        advance(coarser, near);
        advance(coarser, far);
        let [near, far] = [near, far].map(|y| &coarser[0].sums[y % 2]);
        dispatch!(Level::new(), simd => enlarge(simd, near, far, &mut own.scratch, sums));
    }
    for (row, plane) in own.features.iter_mut().zip(own.planes) {
        row.copy_from_slice(&plane.row(y)[own.left..][..row.len()]);
    }
    own.layer.apply(&own.features, sums);
}

#[simd]
fn enlarge<S: Simd>(_: S, near: &Rows, far: &Rows, scratch: &mut [f32], out: &mut Rows) {
    for (near, far, out) in itertools::izip!(near.iter(), far.iter(), out.iter_mut()) {
        double_row(near, far, scratch, out);
    }
}

/// A plane for each class, at the `finest` level that the network takes.
///
/// The edges of `area` are among those of the coarsest level. Within one of its steps of the left and the right edge,
/// scores are as if the tile ended there.
pub fn scores(network: &Network, responses: &Responses, finest: usize, area: Rect) -> Vec<Plane<f32>> {
    let layers = network.on_raw_inputs();
    let biases = |layer: View| layer.row(layer.nrows() - 1).to_vec();
    let units = layers[0].ncols();
    let mut levels = Vec::new();
    let mut first_input = 0;
    for level in finest..LEVELS {
        let planes = &responses.levels[level];
        let width = area.width >> level;
        let weights = layers[0].slice(s![first_input..first_input + planes.len(), ..]);
        first_input += planes.len();
        levels.push(LevelSums {
            planes,
            left: area.x >> level,
            layer: Dense::new(weights, (level + 1 == LEVELS).then(|| biases(layers[0].view())), level == finest),
            features: Rows::new(planes.len(), width),
            sums: [Rows::new(units, width), Rows::new(units, width)],
            held: [None; 2],
            scratch: vec![0.0; width + 2],
        });
    }

    let width = area.width >> finest;
    let height = area.height >> finest;
    let mut later = Vec::new();
    for (index, layer) in layers.iter().enumerate().skip(1) {
        let dense = Dense::new(layer.slice(s![..-1, ..]), Some(biases(layer.view())), index + 1 < layers.len());
        later.push((dense, Rows::new(layer.ncols(), width)));
    }
    let blank = |_| Plane { width, height, data: Vec::with_capacity(width * height) };
    let mut planes: Vec<_> = (0..layers[layers.len() - 1].ncols()).map(blank).collect();
    for y in (area.y >> finest..).take(height) {
        advance(&mut levels, y);
        let mut input = &levels[0].sums[y % 2];
        for (layer, output) in &mut later {
            layer.apply(input, output);
            input = output;
        }
        for (plane, row) in planes.iter_mut().zip(input.iter()) {
            plane.data.extend_from_slice(row);
        }
    }
    planes
}
