//! The default features for patches: colour, gradients and LBP of each patch, beside those of its surroundings.

mod pooling;
mod statistics;

use crate::Result;
use crate::features::Block;
use crate::features::family::{Constructor, Family, Input, Pooling, Registration};
use crate::math::Matrix;
use std::sync::Arc;

pub const FAMILY: Registration =
    Registration { names: &["scene"], version: 1, constructor: Constructor::Plain(|| Arc::new(Scene)), presets: &[] };

#[derive(Debug)]
struct Scene;

impl Family for Scene {
    fn blocks(&self) -> Vec<Block> {
        statistics::BLOCKS.to_vec()
    }

    fn extract(&self, input: &Input) -> Result<Matrix> {
        Ok(statistics::statistics(input.grey(), input.lab(), &input.cells))
    }

    fn needs_range(&self) -> bool {
        true
    }

    fn is_additive(&self) -> bool {
        true
    }

    fn pooling(&self) -> Option<&dyn Pooling> {
        Some(self)
    }
}

impl Pooling for Scene {
    fn pooled_blocks(&self) -> Vec<Block> {
        pooling::blocks()
    }

    fn pool(&self, rows: &Matrix, cols: usize, picks: Option<&[usize]>) -> Matrix {
        pooling::features(rows, cols, picks)
    }
}
