//! The pretrained network's tokens as features of pixels.

use crate::features::Tokens;
use crate::imaging::{Plane, Rect};
use crate::math::{self, Matrix};

/// They have a value for every eight pixels each way, which resolves a token at any usual scale.
pub const LEVEL: usize = 3;

/// An image's tokens, and the few directions of them that pixels see.
#[derive(Clone, Copy)]
pub struct Learned<'a> {
    pub tokens: &'a Tokens,
    /// A row for each direction.
    pub axes: &'a Matrix,
}

impl<'a> Learned<'a> {
    pub fn of(tokens: Option<&'a Tokens>, axes: Option<&'a Matrix>) -> Option<Self> {
        Some(Self { tokens: tokens?, axes: axes? })
    }

    /// A plane for each direction, over a tile's `outer` rectangle in an image of that size.
    pub(super) fn planes(self, outer: Rect, (width, height): (usize, usize)) -> Vec<Plane<f32>> {
        let step = 1 << LEVEL;
        let middles = |start: usize, len: usize, whole: usize| {
            (start..start + len).step_by(step).map(move |at| (at + step / 2) as f64 / whole as f64)
        };
        let places = itertools::iproduct!(middles(outer.y, outer.height, height), middles(outer.x, outer.width, width));
        let values = math::product(self.tokens.at(places.map(|(y, x)| [x, y])).view(), self.axes.t());
        let plane = |data| Plane { width: outer.width / step, height: outer.height / step, data };
        values.columns().into_iter().map(|column| plane(column.to_vec())).collect()
    }
}
