//! DINOv2-small, a vision transformer, in integer arithmetic. Its tokens have the same bits on every target.

pub mod activations;
pub mod attention;
mod layer;
mod linear;
pub mod panel;
mod positions;
pub mod product;
mod quantise;
mod search;
mod weights;

pub use quantise::quantise;
pub use search::Vectors;

use crate::math::{Matrix, matrix};
use activations::standardise;
use itertools::{Itertools, izip};
use layer::{Layer, Scratch};
use linear::{INPUT_LIMIT, Linear};
use panel::{LANES, Lanes, Panel, add, side_by_side};

/// The side of a patch in pixels.
pub const PATCH: usize = 14;
pub const DIMS: usize = 384;
pub const LAYERS: usize = 12;

const PATCH_VALUES: usize = 3 * PATCH * PATCH;
const HIDDEN: usize = 4 * DIMS;

pub struct Network {
    embedding: Linear,
    positions: Vec<f32>,
    /// With its position embedding added.
    class_token: Vec<f32>,
    layers: Vec<Layer>,
    /// Of the final LayerNorm.
    gains: Vec<f32>,
    biases: Vec<f32>,
}

impl Network {
    /// For each of the rising `layers`, counted from one, the token of each patch after the final LayerNorm.
    ///
    /// `patches` has a grid of `cols` by `rows`, row by row, each with its normalised values by channel, y and x.
    pub fn tokens(&self, patches: &[f32], cols: usize, rows: usize, layers: &[usize]) -> Vec<Matrix> {
        let count = cols * rows;
        assert!(count > 0 && patches.len() == count * PATCH_VALUES, "the patches fill the grid");
        assert!(layers.is_sorted() && layers.iter().all(|layer| (1..=LAYERS).contains(layer)), "rising layers");
        let mut tokens = self.embed(patches, cols, rows);
        let mut scratch = Scratch::new(count + 1);
        let mut done = 0;
        let mut found = Vec::new();
        for &last in layers {
            for layer in &self.layers[done..last] {
                layer.apply(&mut tokens, count + 1, &mut scratch);
            }
            done = last;
            found.push(self.normalised(&tokens, count));
        }
        found
    }

    /// [`DIMS`] terms for each [`LANES`] tokens. The class token comes last, so a patch keeps its index.
    fn embed(&self, patches: &[f32], cols: usize, rows: usize) -> Vec<Lanes> {
        let count = cols * rows;
        let rounded = |group| Panel::new(&side_by_side(group, PATCH_VALUES), INPUT_LIMIT);
        let mut tokens = vec![Lanes::ZERO; (count + 1).div_ceil(LANES) * DIMS];
        self.embedding.apply(&patches.chunks(LANES * PATCH_VALUES).map(rounded).collect_vec(), count, &mut tokens);
        let positions = positions::interpolated(&self.positions, cols, rows);
        for (terms, group) in tokens.chunks_exact_mut(DIMS).zip(positions.chunks(LANES * DIMS)) {
            add(terms, &side_by_side(group, DIMS));
        }
        for (term, &value) in tokens[count / LANES * DIMS..].iter_mut().zip(&self.class_token) {
            term.0[count % LANES] = value;
        }
        tokens
    }

    /// The first `count` tokens after the final LayerNorm, one in each row.
    fn normalised(&self, tokens: &[Lanes], count: usize) -> Matrix {
        let mut values = Vec::with_capacity(count * DIMS);
        for (first, terms) in (0..count).step_by(LANES).zip(tokens.chunks_exact(DIMS)) {
            let panel = standardise(terms, i16::MAX);
            for lane in 0..LANES.min(count - first) {
                let terms = izip!(panel.vector(lane), &self.gains, &self.biases);
                values.extend(terms.map(|(value, gain, bias)| value * gain + bias));
            }
        }
        matrix(values, DIMS)
    }
}
