//! One layer of the transformer: attention, then a perceptron, each added to the tokens.

use super::activations::{gelu, standardise};
use super::attention::attend;
use super::linear::{INPUT_LIMIT, Linear};
use super::panel::{LANES, Lanes, Panel, add};
use super::{DIMS, HIDDEN};
use itertools::{Itertools, izip};

/// So many panels of tokens stay in the cache while they meet every weight.
const PANELS_AT_ONCE: usize = 12;

/// The gains and biases of its LayerNorms and LayerScales are part of these weights.
pub struct Layer {
    pub qkv: Linear,
    pub projection: Linear,
    pub up: Linear,
    pub down: Linear,
}

/// Room for what a layer works out on the way.
pub struct Scratch {
    qkv: Vec<Lanes>,
    mixed: Vec<Lanes>,
    hidden: Vec<Lanes>,
}

impl Scratch {
    pub fn new(count: usize) -> Self {
        let panels = count.div_ceil(LANES);
        Self {
            qkv: vec![Lanes::ZERO; panels * 3 * DIMS],
            mixed: vec![Lanes::ZERO; panels * DIMS],
            hidden: vec![Lanes::ZERO; panels.min(PANELS_AT_ONCE) * HIDDEN],
        }
    }
}

impl Layer {
    /// Updates `count` tokens, of which each [`LANES`] have [`DIMS`] terms.
    pub fn apply(&self, tokens: &mut [Lanes], count: usize, scratch: &mut Scratch) {
        const BATCH: usize = PANELS_AT_ONCE * DIMS;
        let counts = || (0..count).step_by(PANELS_AT_ONCE * LANES).map(|done| count - done);
        for (tokens, count, qkv) in izip!(tokens.chunks(BATCH), counts(), scratch.qkv.chunks_mut(3 * BATCH)) {
            self.qkv.apply(&panels(tokens, standardise), count, qkv);
        }
        attend(&scratch.qkv, count, &mut scratch.mixed);
        for (tokens, count, changes) in izip!(tokens.chunks_mut(BATCH), counts(), scratch.mixed.chunks_mut(BATCH)) {
            self.projection.apply(&panels(changes, Panel::new), count, changes);
            add(tokens, changes);
            let hidden = &mut scratch.hidden[..tokens.len() / DIMS * HIDDEN];
            self.up.apply(&panels(tokens, standardise), count, hidden);
            let hidden = hidden.chunks_exact_mut(HIDDEN).map(|terms| gelu(terms, INPUT_LIMIT)).collect_vec();
            self.down.apply(&hidden, count, changes);
            add(tokens, changes);
        }
    }
}

fn panels(tokens: &[Lanes], round: fn(&[Lanes], i16) -> Panel) -> Vec<Panel> {
    tokens.chunks_exact(DIMS).map(|terms| round(terms, INPUT_LIMIT)).collect()
}
