//! Runs a network on every pixel of a part of a tile, one row at a time.
//!
//! The first layer is linear, so it is applied to each level at that level's size, and only its sums are enlarged.

use super::dense::{Dense, Rows};
use crate::classify::Network;
use crate::features::filter_bank::planes::{double_row, parents};
use crate::features::filter_bank::{LEVELS, Responses};
use crate::imaging::{Plane, Rect};
use crate::math::View;
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use ndarray::s;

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
