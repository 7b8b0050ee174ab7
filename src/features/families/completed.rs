//! The joint histogram of completed LBP on one ring.

use crate::features::completed::{self, JOINT_BINS};
use crate::features::family::{Constructor, Family, Input, Preset, Registration, RingTerm};
use crate::features::{Block, Ring};
use crate::math::Matrix;
use crate::{Result, ensure};
use std::sync::Arc;

pub const FAMILY: Registration = Registration {
    names: &["clbp"],
    version: 1,
    constructor: Constructor::OnRing(CompletedLbp::of_term),
    presets: &[Preset { title: "Pattern and strength", spec: "clbp:8,1+8,2,0.8+8,3,1.2+8,5,2" }],
};

#[derive(Debug)]
struct CompletedLbp(Ring);

impl CompletedLbp {
    fn of_term(term: &RingTerm) -> Result<Arc<dyn Family>> {
        ensure!(term.ring.points == 8 && term.tolerance == 0.0, "clbp takes P = 8, and no tolerance");
        Ok(Arc::new(Self(term.ring)))
    }
}

impl Family for CompletedLbp {
    fn blocks(&self) -> Vec<Block> {
        vec![Block::histogram("completed lbp", JOINT_BINS)]
    }

    fn extract(&self, input: &Input) -> Result<Matrix> {
        Ok(completed::joint(input.grey(), self.0, &input.cells))
    }

    fn needs_range(&self) -> bool {
        false
    }

    fn is_additive(&self) -> bool {
        true
    }
}
