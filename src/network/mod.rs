//! DINOv2-small, a vision transformer, in integer arithmetic. Its tokens have the same bits on every target.

mod activations;
mod attention;
mod linear;
mod panel;
mod positions;
mod product;
mod quantise;
mod weights;

pub use quantise::quantise;

use crate::math::{Matrix, rows_mut};
use activations::{gelu, standardised};
use linear::Linear;
use panel::{LANES, Lanes, side_by_side};

/// The side of a patch in pixels.
pub const PATCH: usize = 14;
pub const DIMS: usize = 384;
pub const LAYERS: usize = 12;

const PATCH_VALUES: usize = 3 * PATCH * PATCH;
const HIDDEN: usize = 4 * DIMS;
/// The hidden values of so many tokens stay in the cache while they meet every weight.
const TOKENS_AT_ONCE: usize = 192;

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

/// The gains and biases of its LayerNorms and LayerScales are part of these weights.
struct Layer {
    qkv: Linear,
    projection: Linear,
    up: Linear,
    down: Linear,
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
        let mut done = 0;
        let mut found = Vec::new();
        for &last in layers {
            for layer in &self.layers[done..last] {
                layer.apply(&mut tokens, count + 1);
            }
            done = last;
            found.push(self.normalised(&tokens, count));
        }
        found
    }

    /// [`DIMS`] terms for each [`LANES`] tokens. The class token comes last, so a patch keeps its index.
    fn embed(&self, patches: &[f32], cols: usize, rows: usize) -> Vec<Lanes> {
        let in_lanes = |values: &[f32], len: usize| -> Vec<Lanes> {
            values.chunks(LANES * len).flat_map(|group| side_by_side(group, len)).collect()
        };
        let mut tokens = self.embedding.apply(&in_lanes(patches, PATCH_VALUES));
        add(&mut tokens, &in_lanes(&positions::interpolated(&self.positions, cols, rows), DIMS));
        let count = cols * rows;
        tokens.resize((count + 1).div_ceil(LANES) * DIMS, [0.0; LANES]);
        for (term, &value) in tokens[count / LANES * DIMS..].iter_mut().zip(&self.class_token) {
            term[count % LANES] = value;
        }
        tokens
    }

    /// The first `count` tokens after the final LayerNorm, one in each row.
    fn normalised(&self, tokens: &[Lanes], count: usize) -> Matrix {
        let tokens = standardised(tokens, DIMS);
        let mut out = Matrix::zeros((count, DIMS));
        for (index, row) in rows_mut(&mut out).enumerate() {
            let terms = &tokens[index / LANES * DIMS..];
            for (value, term, gain, bias) in itertools::izip!(row, terms, &self.gains, &self.biases) {
                *value = term[index % LANES] * gain + bias;
            }
        }
        out
    }
}

impl Layer {
    fn apply(&self, tokens: &mut [Lanes], count: usize) {
        let mixed = attention::attend(&self.qkv.apply(&standardised(tokens, DIMS)), count);
        add(tokens, &self.projection.apply(&mixed));
        for tokens in tokens.chunks_mut(TOKENS_AT_ONCE / LANES * DIMS) {
            let mut hidden = self.up.apply(&standardised(tokens, DIMS));
            gelu(hidden.as_flattened_mut());
            add(tokens, &self.down.apply(&hidden));
        }
    }
}

fn add(tokens: &mut [Lanes], changes: &[Lanes]) {
    for (value, change) in tokens.as_flattened_mut().iter_mut().zip(changes.as_flattened()) {
        *value += change;
    }
}
