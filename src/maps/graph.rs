//! The neighbourhood graph that Isomap measures its distances along.

use crate::math::{self, Distance, Match, Random, References, Search, View};
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Neighbourhood {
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

    fn among(self, nearest_first: &[Match]) -> &[Match] {
        &nearest_first[..match self {
            Self::Nearest(k) => k.min(nearest_first.len()),
            Self::Within(epsilon) => nearest_first.partition_point(|found| found.distance <= epsilon * epsilon),
        }]
    }

    pub(super) fn lists(self, samples: View, distance: Distance) -> Vec<Vec<Match>> {
        let search = Search::new(distance, samples);
        // Past this size an exact search grows faster than the data, and a missed neighbour changes no geodesic much.
        let search = if samples.nrows() > 20_000 { search.within_budget(1024) } else { search };
        match self {
            Self::Nearest(k) => search.of_each_other(samples, k),
            Self::Within(_) => {
                let mut lists = search.of_each_other(samples, Self::MAX);
                lists.iter_mut().for_each(|list| list.truncate(self.among(list).len()));
                lists
            }
        }
    }
}

/// Undirected, with each edge as (other end, length).
pub(super) struct Graph {
    edges: Vec<Vec<(u32, f32)>>,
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

    fn link(&mut self, a: usize, b: usize, squared: f32) {
        self.edges[a].push((b as u32, squared.sqrt()));
        self.edges[b].push((a as u32, squared.sqrt()));
    }

    /// The members of each connected component, the largest first.
    pub fn components(&self) -> Vec<Vec<usize>> {
        let mut seen = vec![false; self.edges.len()];
        let mut components = Vec::new();
        for start in 0..self.edges.len() {
            let mut members = Vec::new();
            let mut open = vec![start];
            while let Some(node) = open.pop() {
                if !std::mem::replace(&mut seen[node], true) {
                    members.push(node);
                    open.extend(self.edges[node].iter().map(|&(to, _)| to as usize).filter(|&to| !seen[to]));
                }
            }
            members.sort_unstable();
            components.extend((!members.is_empty()).then_some(members));
        }
        components.sort_by_cached_key(|members| u64::MAX - members.len() as u64);
        components
    }

    /// The graph among `members`, a component in rising order, numbered from zero.
    pub fn component(&self, members: &[usize]) -> Self {
        let renumber = |&(to, length): &(u32, f32)| (members.partition_point(|&m| m < to as usize) as u32, length);
        Self { edges: members.iter().map(|&member| self.edges[member].iter().map(renumber).collect()).collect() }
    }

    /// Joins each pair of the larger components by its shortest link, and each other component to the nearest of those.
    pub fn join(&mut self, components: &[Vec<usize>], samples: View, distance: Distance) {
        const LARGER: usize = 40;
        const CANDIDATES: usize = 6000;
        let (larger, smaller) = components.split_at(components.len().min(LARGER));
        let total: usize = larger.iter().map(Vec::len).sum();
        let mut random = Random::new(0);
        let share = |members: &Vec<usize>| (members.len() as u64 * CANDIDATES as u64).div_ceil(total as u64) as usize;
        let ends: Vec<Vec<usize>> =
            larger.iter().map(|members| random.choose(members, share(members).max(20))).collect();
        let prepare = |ends: &[usize]| References::new(distance, math::select(samples, ends).view());
        let mut link_nearest = |from: &[usize], to: &[usize], references: &References| {
            let found = references.nearest(math::select(samples, from).view());
            let best = math::argmin(&found.iter().map(|found| found.distance).collect::<Vec<_>>());
            self.link(from[best], to[found[best].index as usize], found[best].distance);
        };
        for (index, to) in ends.iter().enumerate() {
            let references = prepare(to);
            ends[index + 1..].iter().for_each(|from| link_nearest(from, to, &references));
        }
        if !smaller.is_empty() {
            let to = random.choose(&ends.concat(), 1000);
            let references = prepare(&to);
            smaller.iter().for_each(|from| link_nearest(from, &to, &references));
        }
    }

    pub fn len(&self) -> usize {
        self.edges.len()
    }

    /// The length of the shortest path from `source` to every node (Dijkstra).
    pub fn geodesics(&self, source: usize) -> Vec<f32> {
        let mut lengths = vec![f32::INFINITY; self.edges.len()];
        // The bits of non-negative floats sort as the floats do, so one integer orders by length and then by node.
        let entry = |length: f32, node: u32| Reverse(u64::from(length.to_bits()) << 32 | u64::from(node));
        let mut open = BinaryHeap::from([entry(0.0, source as u32)]);
        lengths[source] = 0.0;
        while let Some(Reverse(top)) = open.pop() {
            let length = f32::from_bits((top >> 32) as u32);
            let node = top as u32 as usize;
            if length > lengths[node] {
                continue;
            }
            for &(to, step) in &self.edges[node] {
                if length + step < lengths[to as usize] {
                    lengths[to as usize] = length + step;
                    open.push(entry(length + step, to));
                }
            }
        }
        lengths
    }
}
