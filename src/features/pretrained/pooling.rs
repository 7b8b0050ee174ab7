//! One row for a whole image: the mean of its tokens, and that of its oddest few, in which a small flaw still counts.
//!
//! The network is not invariant to rotation. So it sees the image upright and sideways, and training also sees the two
//! diagonal views as a further example.

use super::tiling::Tiling;
use super::view::View;
use super::{Readout, Tokens};
use crate::features::Purpose;
use crate::features::working::Working;
use crate::labels::Grid;
use crate::math::{self, Matrix};
use crate::network::{DIMS, Network, PATCH};
use itertools::Itertools;
use ndarray::s;
use std::f64::consts::FRAC_1_SQRT_2;

/// An image is shrunk to so many tokens: a standard pass.
const MAX_TOKENS: f64 = 560.0;
/// A small one is enlarged towards so many, as the network then sees finer texture,
const USUAL_TOKENS: f64 = 196.0;
/// but its area by no more than this, so that small images of several sizes stay at one scale,
const MAX_GROWTH: f64 = 2.25;
/// unless that leaves too few to pool.
const MIN_TOKENS: f64 = 81.0;

/// A token is as odd as it is unlike so many of the tokens that are most like it,
const PEERS: usize = 5;
/// other than those within this reach, which may lie on the same flaw.
const REACH: usize = 2;
const ODDEST: usize = 5;

/// The tokens across and down that an image of this size is stretched to.
fn grid_of(width: f64, height: f64, max_tokens: f64) -> [usize; 2] {
    let own = width * height / (PATCH * PATCH) as f64;
    let wanted = USUAL_TOKENS.min(MAX_GROWTH * own).max(own).clamp(MIN_TOKENS, max_tokens);
    [width, height].map(|side| (side / PATCH as f64 * (wanted / own).sqrt()).round().clamp(1.0, max_tokens) as usize)
}

fn upright_grid(width: usize, height: usize) -> [usize; 2] {
    grid_of(width as f64, height as f64, MAX_TOKENS)
}

/// The diagonal views show half of a square image.
fn diagonal_side(width: usize, height: usize) -> usize {
    let side = width.min(height) as f64 * FRAC_1_SQRT_2;
    grid_of(side, side, MAX_TOKENS / 2.0)[0]
}

/// In standard passes.
pub fn work(width: usize, height: usize, purpose: Purpose) -> f32 {
    let [cols, rows] = upright_grid(width, height);
    let side = diagonal_side(width, height);
    let diagonal = if purpose.is_trained_on() { Tiling::new(side, side).work() } else { 0.0 };
    2.0 * (Tiling::new(cols, rows).work() + diagonal)
}

pub fn pooled(network: &Network, working: &Working, purpose: Purpose) -> Tokens {
    let layers = Readout::Images.layers();
    let both_ways = |view: View| {
        let pool = |view: &View| {
            let tokens = view.tokens(network, layers);
            let odd = oddest(&math::owned(tokens.slice(s![.., ..DIMS])), view.cols());
            ndarray::Array1::from([math::mean(tokens.view()).to_vec(), odd].concat())
        };
        ((pool(&view) + pool(&view.sideways())) / 2.0).to_vec()
    };
    let Grid { width, height, .. } = working.layout.grid;
    let upright = View::stretched(working, upright_grid(width, height));
    let diagonal = purpose.is_trained_on().then(|| upright.diamond(diagonal_side(width, height)));
    let row = both_ways(upright);
    let mut tokens = Tokens::single(&row);
    if let Some(diagonal) = diagonal {
        // A flaw may lie outside the middle, and the example must not lose it.
        let means = layers.len() * DIMS;
        tokens.augmented = Some(Tokens::single(&[&both_ways(diagonal)[..means], &row[means..]].concat()).into());
    }
    tokens
}

/// The mean of those of a grid's `tokens` that are least like any others.
fn oddest(tokens: &Matrix, cols: usize) -> Vec<f32> {
    let lengths = tokens.map_axis(ndarray::Axis(1), |token| token.dot(&token).sqrt().max(f32::EPSILON));
    let directions = tokens / &lengths.insert_axis(ndarray::Axis(1));
    let cosines = math::product(directions.view(), directions.t());
    let likeness = |(own, cosines): (usize, &[f32])| {
        let is_far =
            |other: usize| (own % cols).abs_diff(other % cols).max((own / cols).abs_diff(other / cols)) > REACH;
        let far = cosines.iter().enumerate().filter(|&(other, _)| is_far(other)).map(|(_, &cosine)| cosine);
        far.k_largest_by(PEERS, f32::total_cmp).sum::<f32>()
    };
    let mut order = math::order(&math::rows(&cosines).enumerate().map(likeness).collect_vec());
    order.truncate(ODDEST);
    math::mean(math::select(tokens.view(), &order).view()).to_vec()
}
