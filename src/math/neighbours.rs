//! An exact nearest-neighbour search that skips most comparisons.
//!
//! Distances along the leading principal axes never exceed the true ones. A k-d tree over those axes rules out whole
//! regions, each leaf rules out its points a few axes at a time, and only the survivors are compared in full.

use super::{Distance, Match, Matrix, References, View, mean, owned, principal_axes, product, row, rows, select, span};
use crate::work;
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use ndarray::Array1;

/// The points in a leaf: two SIMD vectors of sixteen.
const LEAF: usize = 32;
/// The principal axes that the tree is built on.
const AXES: usize = 32;
/// A leaf is given up as soon as this many more axes have ruled out all its points.
const AXES_PER_CHECK: usize = 8;
/// Below this many rows, one matrix product beats any tree.
const MIN_TREE_ROWS: usize = 1500;
/// The axis of a split is the one of greatest variance among about this many of the node's points.
const SPLIT_SAMPLES: usize = 64;
/// The queries that one core takes at a time.
const QUERIES_PER_BLOCK: usize = 4096;
/// Bounds are computed along other axes than distances are, so they round differently. These allow for that.
const ROUNDING_BELOW: f32 = 0.9999;
const ROUNDING_ABOVE: f32 = 1.0001;

/// An index of rows for k-nearest-neighbour queries, like scikit-learn's `NearestNeighbors`.
///
/// ```
/// use textonic::math::{self, Distance, Search};
///
/// let rows = math::matrix(vec![0.0, 1.0, 5.0], 1);
/// let queries = math::matrix(vec![4.0], 1);
/// let found = Search::new(Distance::Euclidean, rows.view()).nearest(queries.view(), 2);
/// assert_eq!([found[0][0].index, found[0][1].index], [2, 1]);
/// ```
#[derive(Clone, Debug)]
pub struct Search(Method);

#[derive(Clone, Debug)]
enum Method {
    Exhaustive(References),
    Pruned(Box<Tree>),
}

impl Search {
    pub fn new(distance: Distance, models: View) -> Self {
        // No embedding bounds log-likelihood from below, so a tree could not rule anything out.
        if models.nrows() < MIN_TREE_ROWS || distance == Distance::LogLikelihood {
            return Self(Method::Exhaustive(References::new(distance, models)));
        }
        Self(Method::Pruned(Box::new(Tree::new(distance, models))))
    }

    /// Compares each query with about `comparisons` rows at most. The search is then approximate, and linear in all.
    pub fn within_budget(mut self, comparisons: usize) -> Self {
        if let Method::Pruned(tree) = &mut self.0 {
            tree.leaf_budget = comparisons.div_ceil(LEAF);
        }
        self
    }

    /// The `k` nearest rows to each query, nearest first. Of equally near rows the earlier comes first.
    pub fn nearest(&self, queries: View, k: usize) -> Vec<Vec<Match>> {
        match &self.0 {
            Method::Exhaustive(references) => references.scan(queries, |distances| {
                let mut best = Shortlist::new(k);
                for (index, &distance) in distances.iter().enumerate() {
                    best.offer(index as u32, distance);
                }
                best.matches
            }),
            Method::Pruned(tree) => {
                let blocks = work::map_blocks(queries.nrows(), QUERIES_PER_BLOCK, |range| {
                    tree.nearest(span(&queries, range), k)
                });
                blocks.into_iter().flatten().collect()
            }
        }
    }

    /// For each row, its `k` nearest other rows.
    pub fn of_each_other(&self, models: View, k: usize) -> Vec<Vec<Match>> {
        let mut lists = self.nearest(models, k + 1);
        for (own, list) in lists.iter_mut().enumerate() {
            list.retain(|found| found.index as usize != own);
            list.truncate(k);
        }
        lists
    }
}

/// The `k` nearest rows so far, nearest first.
struct Shortlist {
    matches: Vec<Match>,
    k: usize,
    /// The distance that a newcomer must not exceed.
    threshold: f32,
}

impl Shortlist {
    /// Room is made beforehand for no more than this, since `k` may far exceed the number of rows.
    const MAX_RESERVED: usize = 64;

    fn new(k: usize) -> Self {
        Self { matches: Vec::with_capacity(k.min(Self::MAX_RESERVED) + 1), k: k.max(1), threshold: f32::INFINITY }
    }

    #[inline(always)]
    fn offer(&mut self, index: u32, distance: f32) {
        if distance <= self.threshold {
            let rank = self.matches.partition_point(|kept| (kept.distance, kept.index) < (distance, index));
            self.matches.insert(rank, Match { index, distance });
            self.matches.truncate(self.k);
            if self.matches.len() == self.k {
                self.threshold = self.matches[self.k - 1].distance;
            }
        }
    }

    /// Whether a point at least `bound` away cannot matter. Nothing improves on a full list of duplicates.
    #[inline(always)]
    fn rules_out(&self, bound: f32) -> bool {
        bound * ROUNDING_BELOW >= self.threshold
    }
}

#[derive(Clone, Debug)]
enum Node {
    Leaf(usize),
    /// The node of the lower side follows this one, and that of the upper side is at `upper`.
    Split {
        axis: usize,
        /// The last coordinate below the split, and the first above it.
        low: f32,
        high: f32,
        upper: usize,
    },
}

#[derive(Clone, Debug)]
struct Tree {
    distance: Distance,
    centre: Array1<f32>,
    axes: Matrix,
    nodes: Vec<Node>,
    /// For each leaf, the coordinates of its points, axis by axis.
    leaves: Vec<[[f32; LEAF]; AXES]>,
    /// The rows in leaf order, and where each came from.
    models: Matrix,
    origins: Vec<usize>,
    leaf_budget: usize,
}

struct Query<'a> {
    full: &'a [f32],
    projected: &'a [f32],
    /// How far the query lies outside the current cell along each axis, squared.
    outside: [f32; AXES],
    best: Shortlist,
    leaves_left: usize,
}

impl Tree {
    fn new(distance: Distance, models: View) -> Self {
        let embedded = distance.embed(models);
        let found = principal_axes(embedded.view(), AXES);
        let mut axes = Matrix::zeros((AXES, models.ncols()));
        axes.slice_mut(ndarray::s![..found.nrows(), ..]).assign(&found);
        let centre = mean(embedded.view());
        let projected = product((embedded - &centre).view(), axes.t());
        let mut origins: Vec<usize> = (0..models.nrows()).collect();
        let mut nodes = Vec::new();
        let mut leaves = Vec::new();
        grow(&projected, &mut origins, &mut nodes, &mut leaves);
        Self {
            distance,
            centre,
            axes,
            nodes,
            leaves,
            models: select(models, &origins),
            origins,
            leaf_budget: usize::MAX,
        }
    }

    fn nearest(&self, queries: View, k: usize) -> Vec<Vec<Match>> {
        let projected = product((self.distance.embed(queries) - &self.centre).view(), self.axes.t());
        let queries = owned(queries);
        let mut lists = vec![Vec::new(); queries.nrows()];
        // Similar queries in turn find their leaves in the cache.
        let homes: Vec<f32> = rows(&projected).map(|point| self.home(point) as f32).collect();
        for index in super::order(&homes) {
            let full = row(&queries, index);
            let projected = row(&projected, index);
            let mut query =
                Query { full, projected, outside: [0.0; AXES], best: Shortlist::new(k), leaves_left: self.leaf_budget };
            dispatch!(Level::new(), simd => visit(simd, self, 0, 0.0, &mut query));
            lists[index] = query.best.matches;
        }
        lists
    }

    /// The leaf node whose cell holds a projected point.
    fn home(&self, point: &[f32]) -> usize {
        let mut node = 0;
        while let Node::Split { axis, high, upper, .. } = self.nodes[node] {
            node = if point[axis] < high { node + 1 } else { upper };
        }
        node
    }
}

/// Appends the subtree of `members`, and brings them into leaf order.
fn grow(projected: &Matrix, members: &mut [usize], nodes: &mut Vec<Node>, leaves: &mut Vec<[[f32; LEAF]; AXES]>) {
    if members.len() <= LEAF {
        nodes.push(Node::Leaf(leaves.len()));
        let coordinate =
            |axis, lane| members.get(lane).map_or(f32::INFINITY, |&member: &usize| projected[(member, axis)]);
        leaves.push(std::array::from_fn(|axis| std::array::from_fn(|lane| coordinate(axis, lane))));
        return;
    }
    let probes: Vec<usize> = members.iter().copied().step_by(members.len().div_ceil(SPLIT_SAMPLES)).collect();
    let axis = super::argmax(&select(projected.view(), &probes).var_axis(ndarray::Axis(0), 0.0).to_vec());
    // Every leaf but the last is full, so a point's place in `members` follows from its leaf and lane.
    let middle = members.len().div_ceil(LEAF) / 2 * LEAF;
    members
        .select_nth_unstable_by(middle, |&a, &b| projected[(a, axis)].total_cmp(&projected[(b, axis)]).then(a.cmp(&b)));
    let (below, above) = members.split_at_mut(middle);
    let low = below.iter().map(|&member| projected[(member, axis)]).fold(f32::MIN, f32::max);
    let high = projected[(above[0], axis)];
    let own = nodes.len();
    // A placeholder, until it is known where the upper side starts.
    nodes.push(Node::Leaf(0));
    grow(projected, below, nodes, leaves);
    nodes[own] = Node::Split { axis, low, high, upper: nodes.len() };
    grow(projected, above, nodes, leaves);
}

/// Searches the subtree at `node`, all of whose points are at least `bound` from the query.
#[simd]
fn visit<S: Simd>(simd: S, tree: &Tree, node: usize, bound: f32, query: &mut Query) {
    match tree.nodes[node] {
        Node::Leaf(leaf) => scan_leaf(simd, tree, leaf, query),
        Node::Split { axis, low, high, upper } => {
            let at = query.projected[axis];
            let (near, far, apart) =
                if at - low < high - at { (node + 1, upper, high - at) } else { (upper, node + 1, at - low) };
            visit(simd, tree, near, bound, query);
            let before = query.outside[axis];
            let bound = bound - before + apart * apart;
            if !query.best.rules_out(bound) && (query.leaves_left > 0 || query.best.threshold.is_infinite()) {
                query.outside[axis] = apart * apart;
                visit(simd, tree, far, bound, query);
                query.outside[axis] = before;
            }
        }
    }
}

#[inline(always)]
fn scan_leaf<S: Simd>(simd: S, tree: &Tree, leaf: usize, query: &mut Query) {
    query.leaves_left = query.leaves_left.saturating_sub(1);
    let threshold = query.best.threshold * ROUNDING_ABOVE;
    let mut low = f32x16::splat(simd, 0.0);
    let mut high = f32x16::splat(simd, 0.0);
    let stages = tree.leaves[leaf].as_chunks::<AXES_PER_CHECK>().0;
    for (stage, coordinates) in stages.iter().zip(query.projected.as_chunks::<AXES_PER_CHECK>().0) {
        for (lanes, &at) in stage.iter().zip(coordinates) {
            let step = f32x16::from_slice(simd, &lanes[..16]) - at;
            low += step * step;
            let step = f32x16::from_slice(simd, &lanes[16..]) - at;
            high += step * step;
        }
        if (low.simd_lt(threshold) | high.simd_lt(threshold)).all_false() {
            return;
        }
    }
    let mut alive = low.simd_lt(threshold).to_bitmask() | high.simd_lt(threshold).to_bitmask() << 16;
    let bounds = [low.to_array(), high.to_array()];
    while alive != 0 {
        let lane = alive.trailing_zeros() as usize;
        alive &= alive - 1;
        if !query.best.rules_out(bounds.as_flattened()[lane]) {
            let position = leaf * LEAF + lane;
            let distance = tree.distance.between(query.full, row(&tree.models, position));
            query.best.offer(tree.origins[position] as u32, distance);
        }
    }
}
