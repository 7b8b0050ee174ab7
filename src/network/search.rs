//! The nearest among many long vectors, by the network's integer product.

use super::panel::{LANES, Lanes, Panel, side_by_side};
use super::product::{can_multiply, multiply};
use crate::math::{Match, Matrix};
use crate::work;
use itertools::izip;

const LIMIT: i16 = 2047;
const _: () = assert!(can_multiply(LIMIT, LIMIT, usize::MAX));
/// So many panels of queries stay in the cache while they meet every other vector.
const PANELS_AT_ONCE: usize = 6;

/// Rows, rounded for searching.
pub struct Vectors {
    panels: Vec<Panel>,
    /// Each one's squared length.
    squares: Vec<f32>,
}

impl Vectors {
    pub fn new(rows: &Matrix) -> Self {
        let dims = rows.ncols();
        let values = rows.as_slice().expect("row-major");
        let panels = values.chunks(LANES * dims).map(|group| Panel::new(&side_by_side(group, dims), LIMIT));
        Self { panels: panels.collect(), squares: rows.rows().into_iter().map(|row| row.dot(&row)).collect() }
    }

    /// For each of the `queries`, the nearest of these that `counts`, and its Euclidean distance.
    pub fn nearest(&self, queries: &Self, counts: impl Fn(usize) -> bool) -> Vec<Match> {
        // The nearest has the greatest product, less half of its own square.
        let bias = |index: usize| self.squares.get(index).filter(|_| counts(index)).map_or(f32::MIN, |own| -own / 2.0);
        let biases = (0..self.panels.len()).map(|panel| Lanes(std::array::from_fn(|lane| bias(panel * LANES + lane))));
        let biases: Vec<Lanes> = biases.collect();
        let best = work::map_blocks(queries.panels.len(), PANELS_AT_ONCE, |range| {
            let mut best = vec![Best { values: [f32::MIN; LANES], indices: [0; LANES] }; range.len()];
            let mut products = [Lanes::ZERO; LANES];
            for (first, panel, bias) in izip!((0..).step_by(LANES), &self.panels, &biases) {
                for (queries, best) in queries.panels[range.clone()].iter().zip(&mut best) {
                    multiply(panel, LANES, queries, bias, &mut products);
                    best.update(&products, first);
                }
            }
            best
        });
        let found = best.into_iter().flatten().flat_map(|best| best.values.into_iter().zip(best.indices));
        let as_match = |((value, index), square): ((f32, u32), &f32)| Match {
            index,
            distance: (square - 2.0 * value).max(0.0).sqrt(),
        };
        found.zip(&queries.squares).map(as_match).collect()
    }
}

/// For each query of a panel.
#[derive(Clone)]
struct Best {
    values: [f32; LANES],
    indices: [u32; LANES],
}

impl Best {
    fn update(&mut self, products: &[Lanes; LANES], first: u32) {
        for (index, products) in (first..).zip(products) {
            for (value, best, &product) in izip!(&mut self.values, &mut self.indices, &products.0) {
                *best = if *value < product { index } else { *best };
                *value = if *value < product { product } else { *value };
            }
        }
    }
}
