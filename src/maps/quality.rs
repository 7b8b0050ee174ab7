//! Measures for comparing maps and the features behind them (Turtinen 2007, 3.2).

use super::{Lattice, Som, isomap::Point};
use crate::math::{self, Distance, Match, Search, View};

/// The k of the nearest-neighbour accuracies.
const VOTERS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SomErrors {
    /// The mean length from a sample to its best-matching node.
    pub quantisation: f32,
    /// The share of samples whose two best nodes do not touch.
    pub topographic: f32,
}

pub fn som_errors(som: &Som, samples: View) -> SomErrors {
    let best_two = Search::new(som.distance, som.codebook.view()).nearest(samples, 2);
    let is_torn = |nodes: &&Vec<Match>| match nodes[..] {
        [first, second] => !som.lattice.touch(first.index as usize, second.index as usize),
        _ => false,
    };
    let count = best_two.len().max(1) as f32;
    SomErrors {
        quantisation: best_two.iter().map(|nodes| nodes[0].distance.sqrt()).sum::<f32>() / count,
        topographic: best_two.iter().filter(is_torn).count() as f32 / count,
    }
}

/// The share of nodes that hold samples of more than one class.
pub fn mixed_nodes(lattice: Lattice, nodes: &[u32], labels: &[u16]) -> f32 {
    let members = by_node(lattice, nodes, labels);
    let mixed = members.iter().filter(|labels| labels.iter().any(|&label| label != labels[0])).count();
    mixed as f32 / lattice.nodes() as f32
}

/// The labels of each node's samples.
fn by_node(lattice: Lattice, nodes: &[u32], labels: &[u16]) -> Vec<Vec<u16>> {
    let mut members = vec![Vec::new(); lattice.nodes()];
    for (&node, &label) in nodes.iter().zip(labels) {
        members[node as usize].push(label);
    }
    members
}

/// The class with most neighbours; of equals, the one with the nearest.
pub fn vote(neighbours: &[Match], labels: &[u16]) -> Option<u16> {
    let label = |found: &Match| labels[found.index as usize];
    let votes = |class: &u16| neighbours.iter().filter(|found| label(found) == *class).count();
    neighbours.iter().rev().map(label).max_by_key(votes)
}

/// Leave-one-out 3-NN accuracy.
pub fn nearest_neighbour_accuracy(samples: View, labels: &[u16], distance: Distance) -> f32 {
    let lists = Search::new(distance, samples).of_each_other(samples, VOTERS);
    let correct = lists.iter().zip(labels).filter(|(list, label)| vote(list, labels) == Some(**label)).count();
    correct as f32 / labels.len().max(1) as f32
}

/// Leave-one-out 3-NN accuracy in the plane of the map.
pub fn isomap_accuracy(points: &[Point], labels: &[u16]) -> f32 {
    nearest_neighbour_accuracy(math::matrix(points.concat(), 2).view(), labels, Distance::Euclidean)
}

/// Leave-one-out 3-NN accuracy along the lattice. All equally near samples vote.
///
/// The thesis also counts a sample as right with any three votes. On crowded nodes every sample would have those.
pub fn som_accuracy(lattice: Lattice, nodes: &[u32], labels: &[u16]) -> f32 {
    let members = by_node(lattice, nodes, labels);
    let is_correct = |&(&node, &label): &(&u32, &u16)| {
        let mut voters = members[node as usize].clone();
        let own = voters.iter().position(|&voter| voter == label).expect("a sample is on its node");
        voters.swap_remove(own);
        for steps in 1..lattice.width + lattice.height {
            if voters.len() >= VOTERS {
                break;
            }
            let ring = (0..lattice.nodes()).filter(|&other| lattice.steps(node as usize, other) == steps);
            voters.extend(ring.flat_map(|other| &members[other]));
        }
        math::majority(voters) == Some(label)
    };
    nodes.iter().zip(labels).filter(is_correct).count() as f32 / labels.len().max(1) as f32
}

/// Classification rate reduction (Eq. 3): the share of the features' correct answers that the map loses.
pub fn rate_reduction(in_features: f32, on_map: f32) -> f32 {
    if in_features > 0.0 { (in_features - on_map) / in_features } else { 0.0 }
}
