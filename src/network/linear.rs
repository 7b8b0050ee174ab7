//! A linear layer with 8-bit weights and 16-bit inputs.
//!
//! Browsers multiply 16 bits as quickly as 8, and the finer steps leave room for DINOv2's outlying channels.

use super::panel::{LANES, Lanes, Pairs, Panel};
use super::product::{MAX_PRODUCT, multiply};
use fearless_simd::{Level, dispatch, i8x32, i32x16, prelude::*};
use fearless_simd_macros::simd;

const INPUT_LIMIT: i16 = i16::MAX;
const _: () = assert!(INPUT_LIMIT as i32 * -(i8::MIN as i32) <= MAX_PRODUCT);

pub struct Linear {
    pub inputs: usize,
    /// For each [`LANES`] outputs and each two inputs, the two weights of one output after another.
    pub weights: Vec<i8>,
    /// One for each output.
    pub scales: Vec<f32>,
    pub biases: Vec<f32>,
}

impl Linear {
    /// Takes the inputs of [`LANES`] tokens after those of the previous ones, and gives the outputs likewise.
    pub fn apply(&self, tokens: &[Lanes]) -> Vec<Lanes> {
        let tokens: Vec<Panel> = tokens.chunks_exact(self.inputs).map(|terms| Panel::new(terms, INPUT_LIMIT)).collect();
        let outputs = self.biases.len();
        let mut out = vec![[0.0; LANES]; tokens.len() * outputs];
        let mut wide = Panel::zeros(self.inputs);
        for (index, weights) in self.weights.chunks_exact(LANES * self.inputs).enumerate() {
            dispatch!(Level::new(), simd => widen(simd, weights, &mut wide.pairs));
            wide.scales = self.scales.as_chunks().0[index];
            for (tokens, out) in tokens.iter().zip(out.chunks_exact_mut(outputs)) {
                multiply(&wide, tokens, &self.biases.as_chunks().0[index], &mut out.as_chunks_mut().0[index]);
            }
        }
        out
    }
}

#[simd]
fn widen<S: Simd>(simd: S, weights: &[i8], wide: &mut [Pairs]) {
    for (weights, pairs) in weights.as_chunks::<{ 2 * LANES }>().0.iter().zip(wide) {
        let (low, high) = i8x32::from_slice(simd, weights).widen();
        pairs.0 = low.combine(high).bitcast::<i32x16<S>>().to_array();
    }
}
