//! The neighbourhood graph that Isomap measures its distances along.

use crate::math::{self, Distance, Match, Random, References, Search, View};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// Past this size an exact search grows faster than the data, and a missed neighbour changes no geodesic much,
const MAX_EXACT_SAMPLES: usize = 20_000;
/// so each sample is then compared with about this many.
const APPROXIMATE_COMPARISONS: usize = 1024;

/// Joining every pair of components costs the square of their number, so only this many are joined in that way.
const MAX_PAIRWISE_COMPONENTS: usize = 40;
/// Their links are sought among about this many samples in all, drawn in proportion to their sizes,
const LINK_CANDIDATES: usize = 6000;
/// but at least this many of each.
const MIN_CANDIDATES_PER_COMPONENT: usize = 20;
/// The other components each link to the nearest of this many of those candidates.
const CANDIDATES_FOR_SMALL_COMPONENTS: usize = 1000;

/// Which samples are linked: scikit-learn's `n_neighbors` or `radius`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Neighbourhood {
    /// The k nearest samples.
    Nearest(usize),
    /// Every sample within this distance, up to [`Neighbourhood::MAX`] of them.
    Within(f32),
}

impl Neighbourhood {
    pub const MAX: usize = 100;

    /// An epsilon rounded to two digits, as a person would type it.
    pub fn about(epsilon: f32) -> Self {
        let unit = 10_f64.powi(epsilon.log10().floor() as i32 - 1);
        Self::Within(((f64::from(epsilon) / unit).round() * unit) as f32)
    }

    pub fn check(self) -> crate::Result<()> {
        match self {
            Self::Nearest(k) => {
                crate::ensure!((1..=Self::MAX).contains(&k), "neighbours must be from 1 to {}", Self::MAX)
            }
            Self::Within(epsilon) => crate::ensure!(epsilon > 0.0 && epsilon.is_finite(), "epsilon must be above zero"),
        }
        Ok(())
    }

    /// The k, or the epsilon.
    pub fn size(self) -> f32 {
        match self {
            Self::Nearest(k) => k as f32,
            Self::Within(epsilon) => epsilon,
        }
    }

    /// The start of a list that lies in the neighbourhood.
    fn among(self, nearest_first: &[Match]) -> &[Match] {
        let count = match self {
            Self::Nearest(k) => k.min(nearest_first.len()),
            Self::Within(epsilon) => nearest_first.partition_point(|found| found.distance <= epsilon * epsilon),
        };
        &nearest_first[..count]
    }

    /// The neighbours of each sample, nearest first.
    pub(super) fn lists(self, samples: View, distance: Distance) -> Vec<Vec<Match>> {
        let mut search = Search::new(distance, samples);
        if samples.nrows() > MAX_EXACT_SAMPLES {
            search = search.within_budget(APPROXIMATE_COMPARISONS);
        }
        match self {
            Self::Nearest(k) => search.of_each_other(samples, k),
            Self::Within(_) => {
                let mut lists = search.of_each_other(samples, Self::MAX);
                for list in &mut lists {
                    list.truncate(self.among(list).len());
                }
                lists
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Edge {
    to: u32,
    length: f32,
}

/// Undirected: each edge is listed at both its ends.
pub(super) struct Graph {
    edges: Vec<Vec<Edge>>,
}

impl Graph {
    /// Links each sample to those of its list that are in the neighbourhood.
    pub fn new(lists: &[Vec<Match>], neighbourhood: Neighbourhood) -> Self {
        let mut graph = Self { edges: vec![Vec::new(); lists.len()] };
        for (from, list) in lists.iter().enumerate() {
            for found in neighbourhood.among(list) {
                let to = found.index as usize;
                let is_linked =
                    to < from && neighbourhood.among(&lists[to]).iter().any(|back| back.index as usize == from);
                if !is_linked {
                    graph.link(from, to, found.distance);
                }
            }
        }
        graph
    }

    fn link(&mut self, a: usize, b: usize, squared_length: f32) {
        let length = squared_length.sqrt();
        self.edges[a].push(Edge { to: b as u32, length });
        self.edges[b].push(Edge { to: a as u32, length });
    }

    /// The members of each connected component, the largest first.
    pub fn components(&self) -> Vec<Vec<usize>> {
        let mut seen = vec![false; self.edges.len()];
        let mut components = Vec::new();
        for start in 0..self.edges.len() {
            if seen[start] {
                continue;
            }
            seen[start] = true;
            let mut members = Vec::new();
            let mut open = vec![start];
            while let Some(node) = open.pop() {
                members.push(node);
                for edge in &self.edges[node] {
                    let to = edge.to as usize;
                    if !seen[to] {
                        seen[to] = true;
                        open.push(to);
                    }
                }
            }
            members.sort_unstable();
            components.push(members);
        }
        components.sort_by_key(|members| Reverse(members.len()));
        components
    }

    /// The graph among `members`, a component in rising order, numbered from zero.
    pub fn component(&self, members: &[usize]) -> Self {
        let renumber = |edge: &Edge| {
            let to = members.partition_point(|&member| member < edge.to as usize) as u32;
            Edge { to, length: edge.length }
        };
        Self { edges: members.iter().map(|&member| self.edges[member].iter().map(renumber).collect()).collect() }
    }

    /// Joins each pair of the larger components by its shortest link, and each other component to the nearest of those.
    pub fn join(&mut self, components: &[Vec<usize>], samples: View, distance: Distance) {
        let (larger, smaller) = components.split_at(components.len().min(MAX_PAIRWISE_COMPONENTS));
        let total: usize = larger.iter().map(Vec::len).sum();
        let mut random = Random::new(0);
        let mut candidates = Vec::new();
        for members in larger {
            let share = (members.len() as u64 * LINK_CANDIDATES as u64).div_ceil(total as u64) as usize;
            candidates.push(random.choose(members, share.max(MIN_CANDIDATES_PER_COMPONENT)));
        }
        for (index, targets) in candidates.iter().enumerate() {
            self.link_each(&candidates[index + 1..], targets, samples, distance);
        }
        if !smaller.is_empty() {
            let targets = random.choose(&candidates.concat(), CANDIDATES_FOR_SMALL_COMPONENTS);
            self.link_each(smaller, &targets, samples, distance);
        }
    }

    /// Adds the shortest link from each of the groups to the targets.
    fn link_each(&mut self, groups: &[Vec<usize>], targets: &[usize], samples: View, distance: Distance) {
        let references = References::new(distance, math::select(samples, targets).view());
        for group in groups {
            let nearest = references.nearest(math::select(samples, group).view());
            let best = math::argmin(&nearest.iter().map(|found| found.distance).collect::<Vec<_>>());
            self.link(group[best], targets[nearest[best].index as usize], nearest[best].distance);
        }
    }

    pub fn len(&self) -> usize {
        self.edges.len()
    }

    /// The length of the shortest path from `source` to every node (Dijkstra).
    pub fn geodesics(&self, source: usize) -> Vec<f32> {
        let mut lengths = vec![f32::INFINITY; self.edges.len()];
        let mut open = BinaryHeap::from([Reverse(Path::new(0.0, source as u32))]);
        lengths[source] = 0.0;
        while let Some(Reverse(path)) = open.pop() {
            if path.length() > lengths[path.node()] {
                continue;
            }
            for edge in &self.edges[path.node()] {
                let length = path.length() + edge.length;
                if length < lengths[edge.to as usize] {
                    lengths[edge.to as usize] = length;
                    open.push(Reverse(Path::new(length, edge.to)));
                }
            }
        }
        lengths
    }
}

/// A path's length and last node, ordered by length and then by node.
///
/// Comparing these is Dijkstra's inner loop. The bits of non-negative floats sort as the floats do, so packed into
/// one integer the pair takes a single comparison.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Path(u64);

impl Path {
    fn new(length: f32, node: u32) -> Self {
        Self(u64::from(length.to_bits()) << 32 | u64::from(node))
    }

    fn length(self) -> f32 {
        f32::from_bits((self.0 >> 32) as u32)
    }

    fn node(self) -> usize {
        self.0 as u32 as usize
    }
}
