//! Histograms of circular LBP (Ojala et al. 2002). Invariant to any monotonic change of grey, and under the mappings
//! `ri` and `riu2` to rotation.

use crate::Result;
use crate::features::family::{Constructor, Family, Input, Preset, Registration, RingTerm};
use crate::features::{Block, Operator};
use crate::math::Matrix;
use std::sync::Arc;

pub const FAMILY: Registration = Registration {
    names: &["raw", "ri", "u2", "riu2"],
    version: 1,
    constructor: Constructor::OnRing(Lbp::of_term),
    presets: &[
        Preset { title: "Fine to coarse, any rotation", spec: "riu2:8,1+16,2+24,3" },
        Preset { title: "Fine to very coarse, any rotation", spec: "riu2:8,1+16,3+24,5" },
        Preset { title: "Fine detail with its direction (fastest)", spec: "u2:8,1" },
        Preset { title: "Noisy images", spec: "riu2:8,1,0.6+8,2.5,1+8,5,2~1" },
    ],
};

#[derive(Debug)]
struct Lbp(Operator);

impl Lbp {
    fn of_term(term: &RingTerm) -> Result<Arc<dyn Family>> {
        Ok(Arc::new(Self(Operator::new(term.name.parse()?, term.ring, term.tolerance)?)))
    }
}

impl Family for Lbp {
    fn blocks(&self) -> Vec<Block> {
        vec![Block::histogram("lbp", self.0.bins())]
    }

    fn extract(&self, input: &Input) -> Result<Matrix> {
        Ok(self.0.histograms(input.grey(), &input.cells))
    }

    fn needs_range(&self) -> bool {
        self.0.tolerance > 0.0
    }

    fn is_additive(&self) -> bool {
        true
    }

    fn operator(&self) -> Option<Operator> {
        Some(self.0)
    }
}
