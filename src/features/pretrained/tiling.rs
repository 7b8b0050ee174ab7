//! Cuts a large grid of tokens into overlapping tiles, which fade into each other.

use std::ops::Range;

/// Attention takes time by the square of the tokens, so more than the network's own 37 by 37 are tiled.
const MAX_UNTILED: usize = 37 * 37;
/// Its position embeddings are not stretched further than to this many tokens.
const MAX_UNTILED_SIDE: usize = 56;
const MAX_SIDE: usize = 32;
const OVERLAP: usize = 6;

/// The tokens of a standard pass: 392 by 280 pixels.
const STANDARD_TOKENS: f32 = 560.0;
/// With this many tokens, attention is as much work as the rest.
const TOKENS_OF_EQUAL_ATTENTION: f32 = 1500.0;

/// The part of one axis that a tile covers.
#[derive(Clone, Debug)]
pub struct Span {
    pub tokens: Range<usize>,
    /// Of the whole axis.
    len: usize,
}

impl Span {
    /// How much the tile counts at one of its tokens. Over all spans it sums to one.
    pub fn weight(&self, token: usize) -> f32 {
        let ramp = |steps: usize| ((steps as f32 + 0.5) / OVERLAP as f32).min(1.0);
        let rising = if self.tokens.start == 0 { 1.0 } else { ramp(token - self.tokens.start) };
        let falling = if self.tokens.end == self.len { 1.0 } else { ramp(self.tokens.end - 1 - token) };
        rising * falling
    }

    /// Where the next span starts, and so up to where this one is the last to count.
    pub fn settled(&self) -> usize {
        if self.tokens.end == self.len { self.len } else { self.tokens.end - OVERLAP }
    }
}

/// Every span across, crossed with every span down.
pub struct Tiling {
    pub across: Vec<Span>,
    pub down: Vec<Span>,
}

impl Tiling {
    pub fn new(cols: usize, rows: usize) -> Self {
        let is_small = cols * rows <= MAX_UNTILED && cols.max(rows) <= MAX_UNTILED_SIDE;
        let max_side = if is_small { MAX_UNTILED_SIDE } else { MAX_SIDE };
        Self { across: spans(cols, max_side), down: spans(rows, max_side) }
    }

    /// In standard passes.
    pub fn work(&self) -> f32 {
        let cost = |tokens: f32| tokens * (1.0 + tokens / TOKENS_OF_EQUAL_ATTENTION);
        let tiles = itertools::iproduct!(&self.across, &self.down);
        let total: f32 = tiles.map(|(across, down)| cost((across.tokens.len() * down.tokens.len()) as f32)).sum();
        total / cost(STANDARD_TOKENS)
    }
}

/// As few as cover the axis, of nearly one length.
fn spans(len: usize, max_side: usize) -> Vec<Span> {
    let steps = len.saturating_sub(OVERLAP);
    let count = steps.div_ceil(max_side - OVERLAP).max(1);
    let start = |index: usize| index * steps / count;
    (0..count).map(|index| Span { tokens: start(index)..len.min(start(index + 1) + OVERLAP), len }).collect()
}

#[cfg(test)]
mod tests {
    use super::{MAX_SIDE, Tiling};

    #[test]
    fn every_token_counts_once_in_all() {
        for len in 1..400 {
            let spans = Tiling::new(len, 100).across;
            assert!(spans.iter().all(|span| span.tokens.len() <= MAX_SIDE));
            for token in 0..len {
                let covering = spans.iter().filter(|span| span.tokens.contains(&token));
                let sum: f32 = covering.map(|span| span.weight(token)).sum();
                assert!((sum - 1.0).abs() < 1e-6, "{token} of {len}: {sum}");
            }
        }
    }

    #[test]
    fn work_follows_the_area() {
        assert_eq!(Tiling::new(28, 20).work(), 1.0);
        let ratio = Tiling::new(800, 800).work() / Tiling::new(200, 200).work();
        assert!((15.0..18.0).contains(&ratio), "{ratio}");
    }
}
