//! How well a detector's scores part good from bad, and maps of its cells and flaws.

use crate::Result;
use crate::maps::{Lattice, Som, SomOptions, Topology};
use crate::math::{self, Matrix};
use crate::train::MapSettings;
use itertools::Itertools;
use serde::{Deserialize, Serialize};

/// A node is named as a whole, so it should hold a few samples,
const SAMPLES_PER_NODE: usize = 3;
/// and its picture should be large enough to judge.
const NODES: std::ops::RangeInclusive<usize> = 4..=49;

/// The curve of the bad parts that are found against the good ones that fail, as the limit falls.
pub struct Roc {
    pub points: Vec<[f32; 2]>,
    pub area: f32,
}

impl Roc {
    /// ```
    /// let roc = textonic::learn::defects::Roc::new(&[0.1, 0.4], &[0.4, 0.8]).unwrap();
    /// assert_eq!(roc.area, 0.875);
    /// ```
    pub fn new(good: &[f32], bad: &[f32]) -> Option<Self> {
        if good.is_empty() || bad.is_empty() {
            return None;
        }
        let all = good.iter().map(|&score| (score, 0)).chain(bad.iter().map(|&score| (score, 1)));
        let all = all.sorted_by(|a, b| b.0.total_cmp(&a.0)).collect_vec();
        let mut counts = [0.0; 2];
        let mut points = vec![counts];
        for tied in all.chunk_by(|a, b| a.0 == b.0) {
            tied.iter().for_each(|&(_, side)| counts[side] += 1.0);
            points.push([counts[0] / good.len() as f32, counts[1] / bad.len() as f32]);
        }
        let area = points.windows(2).map(|step| (step[1][0] - step[0][0]) * step[0][1].midpoint(step[1][1])).sum();
        Some(Self { points, area })
    }
}

/// Some rows on a SOM.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SmallMap {
    pub lattice: Lattice,
    /// The rows on each node, the most typical first.
    pub members: Vec<Vec<usize>>,
}

impl SmallMap {
    pub fn new(rows: &Matrix) -> Result<Self> {
        let nodes = (rows.nrows() / SAMPLES_PER_NODE).clamp(*NODES.start(), *NODES.end());
        let lattice = Lattice::holding(nodes, Topology::Square);
        let options = SomOptions { distance: math::Distance::Euclidean, ..MapSettings::default().som }.on(lattice);
        let matches = Som::fit(rows.view(), &options)?.assign(rows.view());
        let mut members = vec![Vec::new(); lattice.nodes()];
        for row in math::order(&matches.iter().map(|found| found.distance).collect_vec()) {
            members[matches[row].index as usize].push(row);
        }
        Ok(Self { lattice, members })
    }
}
