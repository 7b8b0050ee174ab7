//! Helps to choose the Isomap's neighbourhood, by what each size costs (Balasubramanian et al. 2002).

use super::graph::{Graph, Neighbourhood};
use super::isomap::unfold;
use crate::math::{self, Distance, View};
use serde::{Deserialize, Serialize};

const SIZES: [usize; 11] = [3, 4, 5, 7, 9, 12, 15, 18, 21, 25, 30];
/// Epsilons to try, in median distances to the twelfth neighbour.
const REACHES: [f32; 7] = [0.75, 1.0, 1.25, 1.5, 2.0, 2.5, 3.0];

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
        let twelfths = lists.iter().filter_map(|list| list.get(11).or(list.last())).map(|found| found.distance);
        let typical = math::quantile(twelfths.collect(), 0.5).filter(|&squared| squared > 0.0).unwrap_or(1.0).sqrt();
        REACHES.map(|factor| Neighbourhood::about(factor * typical)).into()
    };
    let trial = |neighbourhood| {
        let graph = Graph::new(&lists, neighbourhood);
        let largest = graph.components().into_iter().next()?;
        let excluded = 1.0 - largest.len() as f32 / graph.len() as f32;
        Some(Trial { neighbourhood, residual_variance: unfold(&graph.component(&largest)).1, excluded })
    };
    candidates.into_iter().filter_map(trial).collect()
}

/// The smallest whose two costs together come close to the best: small neighbourhoods keep more local detail.
pub fn suggest(trials: &[Trial]) -> Option<Neighbourhood> {
    let cost = |trial: &Trial| trial.residual_variance + trial.excluded;
    let least = trials.iter().map(cost).fold(f32::INFINITY, f32::min);
    trials.iter().find(|trial| cost(trial) <= least + 0.01).map(|trial| trial.neighbourhood)
}
