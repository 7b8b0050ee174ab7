//! A linear layer with 8-bit weights and 16-bit inputs.
//!
//! Browsers multiply 16 bits as quickly as 8, and the finer steps leave room for DINOv2's outlying channels.

use super::panel::{LANES, Lanes, Pairs, Panel};
use super::product::{can_multiply, multiply};
use fearless_simd::{Level, dispatch, f32x16, i8x32, i32x16, prelude::*};
use fearless_simd_macros::simd;
use itertools::izip;

const WEIGHT_LIMIT: i16 = -(i8::MIN as i16);
pub const INPUT_LIMIT: i16 = i16::MAX - WEIGHT_LIMIT;
const _: () = assert!(can_multiply(WEIGHT_LIMIT, INPUT_LIMIT, usize::MAX));

pub struct Linear {
    pub inputs: usize,
    /// For each [`LANES`] outputs and each two inputs, the two weights of one output after another.
    pub weights: Vec<i8>,
    /// One for each output.
    pub scales: Vec<f32>,
    pub biases: Vec<f32>,
}

impl Linear {
    /// Takes panels that are rounded to [`INPUT_LIMIT`], and writes the outputs of one after another.
    ///
    /// Lanes beyond the first `count` tokens are left as they were.
    pub fn apply(&self, tokens: &[Panel], count: usize, out: &mut [Lanes]) {
        for (index, weights) in self.weights.chunks_exact(LANES * self.inputs).enumerate() {
            let weights = dispatch!(Level::new(), simd => widen(simd, weights, &self.scales.as_chunks().0[index]));
            let biases = Lanes(self.biases.as_chunks().0[index]);
            for (done, tokens, out) in izip!((0..count).step_by(LANES), tokens, out.chunks_mut(self.biases.len())) {
                let out = &mut out.as_chunks_mut().0[index];
                match count - done {
                    LANES.. => multiply(&weights, LANES, tokens, &biases, out),
                    few => apply_to_few(&weights, &biases, tokens, few, out),
                }
            }
        }
    }
}

/// A product can skip rows but not lanes, so here the sides change places.
fn apply_to_few(weights: &Panel, biases: &Lanes, tokens: &Panel, count: usize, out: &mut [Lanes; LANES]) {
    let mut products = [Lanes::ZERO; LANES];
    multiply(tokens, count, weights, &Lanes::ZERO, &mut products);
    for (token, products) in products[..count].iter().enumerate() {
        for (out, product, bias) in izip!(out.iter_mut(), &products.0, &biases.0) {
            out.0[token] = bias + product;
        }
    }
}

/// Widening the weights as they are needed halves the memory that they take.
#[simd]
fn widen<S: Simd>(simd: S, weights: &[i8], scales: &[f32; LANES]) -> Panel {
    let mut pairs = Vec::with_capacity(weights.len() / (2 * LANES));
    for weights in weights.as_chunks().0 {
        let (low, high) = i8x32::load_array_ref(simd, weights).widen();
        pairs.push(Pairs(low.combine(high).bitcast::<i32x16<S>>().to_array()));
    }
    Panel::from_pairs(pairs, f32x16::load_array_ref(simd, scales))
}
