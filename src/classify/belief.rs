//! Loopy sum-product belief propagation on a four-connected grid.

use crate::math::{self, Matrix};
use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use fearless_simd_macros::simd;

/// Values for the classes, in blocks of eight that are padded with zeros.
type Lanes = [f32; 8];

const FROM_LEFT: usize = 0;
const FROM_RIGHT: usize = 1;
const FROM_ABOVE: usize = 2;
const FROM_BELOW: usize = 3;

/// The edges of a grid. Each names one of a few shared tables of potentials.
#[derive(Clone, Debug)]
pub struct Edges {
    pub cols: usize,
    /// For each node, the table of its edge to the right and of its edge down. Those off the grid are unused.
    pub tables: Vec<[u8; 2]>,
}

impl Edges {
    /// Each edge as (first node, second node, 0 for across or 1 for down).
    pub fn all(cols: usize, nodes: usize) -> impl DoubleEndedIterator<Item = (usize, usize, usize)> + Clone {
        // Column by column, consecutive messages do not wait for each other.
        let across = (0..cols - 1).flat_map(move |x| (x..nodes).step_by(cols).map(|node| (node, node + 1, 0)));
        across.chain((0..nodes - cols).map(move |node| (node, node + cols, 1)))
    }
}

/// Tables of positive potentials, each with a row for every class of an edge's first node.
#[derive(Debug)]
pub struct Potentials {
    classes: usize,
    /// Each table, and then its transpose.
    lanes: Vec<Lanes>,
}

impl Potentials {
    pub fn new(tables: &[Matrix]) -> Self {
        let both = |table: &Matrix| [padded(table), padded(&math::owned(table.t()))].concat();
        Self { classes: tables[0].nrows(), lanes: tables.iter().flat_map(both).collect() }
    }
}

fn padded(matrix: &Matrix) -> Vec<Lanes> {
    let blocks = matrix.ncols().div_ceil(8);
    let mut lanes = vec![[0.0; 8]; matrix.nrows() * blocks];
    for (lanes, row) in lanes.chunks_exact_mut(blocks).zip(math::rows(matrix)) {
        lanes.as_flattened_mut()[..row.len()].copy_from_slice(row);
    }
    lanes
}

pub struct Beliefs<'a> {
    edges: &'a Edges,
    potentials: &'a Potentials,
    blocks: usize,
    unary: Vec<Lanes>,
    /// What each node hears from each side.
    messages: Vec<[Lanes; 4]>,
}

impl<'a> Beliefs<'a> {
    /// `unary` has a row of non-negative potentials for each node. A sweep goes right, down, up and left.
    pub fn propagate(unary: &Matrix, edges: &'a Edges, potentials: &'a Potentials, sweeps: usize) -> Self {
        let blocks = potentials.classes.div_ceil(8);
        let unary = padded(unary);
        let mut beliefs = Self { edges, potentials, blocks, messages: vec![[[1.0; 8]; 4]; unary.len()], unary };
        dispatch!(Level::new(), simd => sweep(simd, &mut beliefs, sweeps));
        beliefs
    }

    /// The node's own potential times what it hears from every side but `except`.
    #[inline(always)]
    fn gather<S: Simd>(&self, simd: S, node: usize, except: usize, out: &mut [Lanes]) {
        for (block, out) in out.iter_mut().enumerate() {
            let at = node * self.blocks + block;
            let mut product = f32x8::splat(simd, 1.0);
            for side in (0..4).filter(|&side| side != except) {
                product *= f32x8::from_slice(simd, &self.messages[at][side]);
            }
            (product * f32x8::from_slice(simd, &self.unary[at])).store_slice(out);
        }
    }

    /// Carries `heard` over an edge through one of the stored tables, and returns the sum of the result.
    #[inline(always)]
    fn carry<S: Simd>(&self, simd: S, heard: &[Lanes], table: usize, out: &mut [Lanes]) -> f32 {
        let size = self.potentials.classes * self.blocks;
        let table = &self.potentials.lanes[table * size..][..size];
        let mut total = 0.0;
        for (block, out) in out.iter_mut().enumerate() {
            let mut sum = f32x8::splat(simd, 0.0);
            for (row, &weight) in table.chunks_exact(self.blocks).zip(heard.as_flattened()) {
                sum += f32x8::from_slice(simd, &row[block]) * weight;
            }
            total += sum.reduce_sum();
            sum.store_slice(out);
        }
        total
    }

    /// Each node's belief before it is normalised.
    fn unnormalised(&self) -> Matrix {
        let mut beliefs = Matrix::zeros((self.edges.tables.len(), self.potentials.classes));
        let mut heard = vec![[0.0; 8]; self.blocks];
        dispatch!(Level::new(), simd => for (node, belief) in math::rows_mut(&mut beliefs).enumerate() {
            self.gather(simd, node, usize::MAX, &mut heard);
            belief.copy_from_slice(&heard.as_flattened()[..belief.len()]);
        });
        beliefs
    }

    pub fn marginals(&self) -> Matrix {
        let mut beliefs = self.unnormalised();
        math::rows_mut(&mut beliefs).for_each(math::normalise);
        beliefs
    }

    /// The Bethe estimate of the log partition function. Also adds to each of `slopes`, times `sign`, the derivative
    /// of that estimate by the table's potentials.
    pub fn log_partition(&self, sign: f32, slopes: &mut [Matrix]) -> f64 {
        let totals: Vec<f32> = math::rows(&self.unnormalised()).map(|belief| belief.iter().sum()).collect();
        let mut log = totals.iter().map(|&total| f64::from(total.ln())).sum();
        let [mut first, mut second, mut carried] = [(); 3].map(|()| vec![[0.0; 8]; self.blocks]);
        dispatch!(Level::new(), simd => for (a, b, direction) in Edges::all(self.edges.cols, totals.len()) {
            let table = usize::from(self.edges.tables[a][direction]);
            self.gather(simd, a, [FROM_RIGHT, FROM_BELOW][direction], &mut first);
            self.gather(simd, b, [FROM_LEFT, FROM_ABOVE][direction], &mut second);
            first.as_flattened_mut().iter_mut().for_each(|value| *value /= totals[a]);
            second.as_flattened_mut().iter_mut().for_each(|value| *value /= totals[b]);
            self.carry(simd, &first, 2 * table, &mut carried);
            let joint: f32 = carried.as_flattened().iter().zip(second.as_flattened()).map(|(x, y)| x * y).sum();
            log += f64::from(joint.ln());
            let rows = math::rows_mut(&mut slopes[table]).zip(first.as_flattened());
            for (row, &weight) in rows.filter(|(_, weight)| **weight > 0.0) {
                let weight = sign * weight / joint;
                row.iter_mut().zip(second.as_flattened()).for_each(|(slope, other)| *slope += weight * other);
            }
        });
        log
    }
}

#[simd]
fn sweep<S: Simd>(simd: S, beliefs: &mut Beliefs, sweeps: usize) {
    let edges = beliefs.edges;
    let blocks = beliefs.blocks;
    let mut heard = vec![[0.0; 8]; blocks];
    let mut carried = vec![[0.0; 8]; blocks];
    let order: Vec<_> = Edges::all(edges.cols, edges.tables.len()).collect();
    for backwards in (0..2 * sweeps).map(|pass| pass % 2) {
        for step in 0..order.len() {
            let (a, b, direction) = order[if backwards == 1 { order.len() - 1 - step } else { step }];
            let (from, to, side) = if backwards == 1 { (b, a, 2 * direction + 1) } else { (a, b, 2 * direction) };
            beliefs.gather(simd, from, side ^ 1, &mut heard);
            let total =
                beliefs.carry(simd, &heard, 2 * usize::from(edges.tables[a][direction]) + backwards, &mut carried);
            for (block, carried) in carried.iter().enumerate() {
                (f32x8::from_slice(simd, carried) * (1.0 / total))
                    .store_slice(&mut beliefs.messages[to * blocks + block][side]);
            }
        }
    }
}
