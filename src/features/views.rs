//! Two views of the same samples that err in different ways, as co-training and the CRF need them.

use super::block::CHROMA;
use super::{Block, Blocks, Resolution, Role};
use crate::math::Matrix;

/// Chroma below this is rounding in a grey image.
const MIN_CHROMA: f32 = 0.05;

impl Blocks {
    /// The local columns in two sets: the network and the rest, or else texture and colour, or else fine and coarse.
    pub fn views(&self) -> [Vec<usize>; 2] {
        // Tentative colour is a few columns that may all be flat, and could not carry a view by itself.
        let is_colour = |block: &Block| block.role == Role::Colour && !block.is_tentative;
        self.learned_and_rest().or_else(|| self.split(is_colour)).unwrap_or_else(|| self.fine_and_coarse())
    }

    /// [`Self::views`] for these `rows`, whose colour blocks tell too little for a view if the images are grey.
    pub fn views_of(&self, rows: &Matrix) -> [Vec<usize>; 2] {
        let chroma = self.columns(|block| block.name == CHROMA && block.resolution == Resolution::Patch);
        let is_flat = |&column: &usize| rows.column(column).iter().all(|value| value.abs() <= MIN_CHROMA);
        let are_grey = !chroma.is_empty() && chroma.iter().all(is_flat);
        if are_grey { self.learned_and_rest().unwrap_or_else(|| self.fine_and_coarse()) } else { self.views() }
    }

    fn learned_and_rest(&self) -> Option<[Vec<usize>; 2]> {
        self.split(|block| block.role == Role::Learned)
    }

    /// Where no block says that it is coarse, the later half of the families is, as rings are listed from the inside.
    fn fine_and_coarse(&self) -> [Vec<usize>; 2] {
        if let Some(views) = self.split(|block| block.is_coarse) {
            return views;
        }
        let families: Vec<_> = self.family_columns().collect();
        let middle = if families.len() > 1 { families[families.len() / 2].start } else { self.dims() / 2 };
        let (fine, coarse) = self.columns(Block::is_local).into_iter().partition(|&column| column < middle);
        [fine, coarse]
    }

    /// `None` if either view would be empty.
    fn split(&self, is_second: impl Fn(&Block) -> bool) -> Option<[Vec<usize>; 2]> {
        let views = [false, true].map(|second| self.columns(|block| block.is_local() && is_second(block) == second));
        views.iter().all(|columns| !columns.is_empty()).then_some(views)
    }
}
