//! Exact nearest neighbours that skips most comparisons.
//!
//! Distances along the leading principal axes never exceed the true ones. A k-d tree over those axes rules out whole
//! regions, each leaf rules out its points a few axes at a time, and only the survivors are compared in full.

use super::{Distance, Match, Matrix, References, View, mean, owned, principal_axes, product, row, rows, select, span};
use crate::work;
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;
use ndarray::Array1;

const LEAF: usize = 32;
const AXES: usize = 32;
const AXES_PER_CHECK: usize = 8;
/// Below this many rows, one matrix product beats any tree.
const WORTH_A_TREE: usize = 1500;

#[derive(Clone, Debug)]
pub struct Search(Method);

#[derive(Clone, Debug)]
enum Method {
    Exhaustive(References),
    Pruned(Box<Tree>),
}

impl Search {
    pub fn new(distance: Distance, models: View) -> Self {
        if models.nrows() < WORTH_A_TREE || distance == Distance::LogLikelihood {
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
                distances.iter().enumerate().for_each(|(index, &distance)| best.offer(index as u32, distance));
                best.matches
            }),
            Method::Pruned(tree) => {
                let blocks = work::map_blocks(queries.nrows(), 4096, |range| tree.nearest(span(&queries, range), k));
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

struct Shortlist {
    matches: Vec<Match>,
    k: usize,
    /// The distance that a newcomer must not exceed.
    bar: f32,
}

impl Shortlist {
    fn new(k: usize) -> Self {
        Self { matches: Vec::with_capacity(k.min(64) + 1), k: k.max(1), bar: f32::INFINITY }
    }

    #[inline(always)]
    fn offer(&mut self, index: u32, distance: f32) {
        if distance <= self.bar {
            let place = self.matches.partition_point(|kept| (kept.distance, kept.index) < (distance, index));
            self.matches.insert(place, Match { index, distance });
            self.matches.truncate(self.k);
            if self.matches.len() == self.k {
                self.bar = self.matches[self.k - 1].distance;
            }
        }
    }

    /// Whether a point at least `bound` away cannot matter. Nothing improves on a full list of duplicates.
    #[inline(always)]
    fn rules_out(&self, bound: f32) -> bool {
        bound * 0.9999 >= self.bar
    }
}

#[derive(Clone, Debug)]
enum Node {
    Leaf(usize),
    /// The lower side follows this node. `gap` is the last coordinate below the split and the first above it.
    Split {
        axis: usize,
        gap: (f32, f32),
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

    fn home(&self, point: &[f32]) -> usize {
        let mut node = 0;
        while let Node::Split { axis, gap, upper } = self.nodes[node] {
            node = if point[axis] < gap.1 { node + 1 } else { upper };
        }
        node
    }
}

fn grow(projected: &Matrix, members: &mut [usize], nodes: &mut Vec<Node>, leaves: &mut Vec<[[f32; LEAF]; AXES]>) {
    if members.len() <= LEAF {
        nodes.push(Node::Leaf(leaves.len()));
        let coordinate =
            |axis, lane| members.get(lane).map_or(f32::INFINITY, |&member: &usize| projected[(member, axis)]);
        leaves.push(std::array::from_fn(|axis| std::array::from_fn(|lane| coordinate(axis, lane))));
        return;
    }
    let probes: Vec<usize> = members.iter().copied().step_by(members.len().div_ceil(64)).collect();
    let axis = super::argmax(&select(projected.view(), &probes).var_axis(ndarray::Axis(0), 0.0).to_vec());
    // Every leaf but the last is full, so a point's place in `members` follows from its leaf and lane.
    let middle = members.len().div_ceil(LEAF) / 2 * LEAF;
    members
        .select_nth_unstable_by(middle, |&a, &b| projected[(a, axis)].total_cmp(&projected[(b, axis)]).then(a.cmp(&b)));
    let (below, above) = members.split_at_mut(middle);
    let gap = (below.iter().map(|&i| projected[(i, axis)]).fold(f32::MIN, f32::max), projected[(above[0], axis)]);
    let own = nodes.len();
    nodes.push(Node::Leaf(0));
    grow(projected, below, nodes, leaves);
    nodes[own] = Node::Split { axis, gap, upper: nodes.len() };
    grow(projected, above, nodes, leaves);
}

#[simd]
fn visit<S: Simd>(simd: S, tree: &Tree, node: usize, bound: f32, query: &mut Query) {
    match tree.nodes[node] {
        Node::Leaf(leaf) => scan_leaf(simd, tree, leaf, query),
        Node::Split { axis, gap: (low, high), upper } => {
            let at = query.projected[axis];
            let (near, far, apart) =
                if at - low < high - at { (node + 1, upper, high - at) } else { (upper, node + 1, at - low) };
            visit(simd, tree, near, bound, query);
            let before = query.outside[axis];
            let bound = bound - before + apart * apart;
            if !query.best.rules_out(bound) && (query.leaves_left > 0 || query.best.bar.is_infinite()) {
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
    let bar = query.best.bar * 1.0001;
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
        if (low.simd_lt(bar) | high.simd_lt(bar)).all_false() {
            return;
        }
    }
    let mut alive = low.simd_lt(bar).to_bitmask() | high.simd_lt(bar).to_bitmask() << 16;
    let bounds = [low.to_array(), high.to_array()];
    while alive != 0 {
        let lane = alive.trailing_zeros() as usize;
        alive &= alive - 1;
        if !query.best.rules_out(bounds.as_flattened()[lane]) {
            let place = leaf * LEAF + lane;
            query.best.offer(tree.origins[place] as u32, tree.distance.between(query.full, row(&tree.models, place)));
        }
    }
}
