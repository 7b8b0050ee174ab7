//! Helps to choose the Isomap's neighbourhood, by what each size costs (Balasubramanian et al. 2002).

use super::graph::{Graph, Neighbourhood};
use super::isomap::embed;
use crate::math::{self, Distance, Match, View};
use serde::{Deserialize, Serialize};

/// The numbers of neighbours to try.
const SIZES: [usize; 11] = [3, 4, 5, 7, 9, 12, 15, 18, 21, 25, 30];
/// Epsilons to try, in median distances to the neighbour of rank `TYPICAL_RANK`, which is the default k.
const REACHES: [f32; 7] = [0.75, 1.0, 1.25, 1.5, 2.0, 2.5, 3.0];
const TYPICAL_RANK: usize = 12;
/// A cost this close to the least counts as equally good.
const COST_TOLERANCE: f32 = 0.01;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    pub neighbourhood: Neighbourhood,
    pub residual_variance: f32,
    /// The share of points outside the largest component.
    pub excluded: f32,
}

/// Tries neighbourhoods of the same `kind`, from small to large.
pub fn try_neighbourhoods(samples: View, distance: Distance, kind: Neighbourhood) -> Vec<Trial> {
    let is_by_count = matches!(kind, Neighbourhood::Nearest(_));
    let most = if is_by_count { SIZES[SIZES.len() - 1] } else { Neighbourhood::MAX };
    let lists = Neighbourhood::Nearest(most).lists(samples, distance.symmetric());
    let candidates: Vec<Neighbourhood> = if is_by_count {
        SIZES.into_iter().filter(|&k| k < samples.nrows().max(4)).map(Neighbourhood::Nearest).collect()
    } else {
        let typical = typical_reach(&lists);
        REACHES.map(|factor| Neighbourhood::about(factor * typical)).into()
    };
    let trial = |neighbourhood| {
        let graph = Graph::new(&lists, neighbourhood);
        let largest = graph.components().into_iter().next()?;
        let excluded = 1.0 - largest.len() as f32 / graph.len() as f32;
        Some(Trial { neighbourhood, residual_variance: embed(&graph.component(&largest)).residual_variance, excluded })
    };
    candidates.into_iter().filter_map(trial).collect()
}

/// The median distance to the neighbour of the typical rank, or one if that is zero.
fn typical_reach(lists: &[Vec<Match>]) -> f32 {
    let neighbours = lists.iter().filter_map(|list| list.get(TYPICAL_RANK - 1).or(list.last()));
    let median = math::quantile(neighbours.map(|found| found.distance).collect(), 0.5);
    median.filter(|&squared| squared > 0.0).unwrap_or(1.0).sqrt()
}

/// The smallest whose two costs together come close to the best: small neighbourhoods keep more local detail.
pub fn suggest(trials: &[Trial]) -> Option<Neighbourhood> {
    let cost = |trial: &Trial| trial.residual_variance + trial.excluded;
    let least = trials.iter().map(cost).fold(f32::INFINITY, f32::min);
    trials.iter().find(|trial| cost(trial) <= least + COST_TOLERANCE).map(|trial| trial.neighbourhood)
}
