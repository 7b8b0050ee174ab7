//! Sequential floating forward selection of features (Pudil et al. 1994), as in Turtinen 2007, 5.2.

use crate::classify::Examples;
use crate::math::{self, Matrix, Random, Standardiser};
use crate::work;
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use itertools::Itertools;

pub const MAX_BINS: usize = 64;
const MAX_SAMPLES: usize = 300;
const MAX_CANDIDATES: usize = 256;
/// Stands in for the distance to a friend in a class of one, so that being far from the others still counts.
const LONE_SPREAD: f32 = 0.01;

/// Scores sets of columns by leave-one-out nearest-neighbour accuracy, with ties going to the wider margins.
struct Judge {
    /// A row for each feature, with samples in order of class.
    columns: Matrix,
    /// For each sample, the samples of its class.
    kin: Vec<std::ops::Range<usize>>,
    groups: Vec<u32>,
}

impl Judge {
    /// Squared distances over the chosen columns. No sample may answer for its own group.
    fn distances(&self, chosen: &[usize]) -> Matrix {
        let count = self.groups.len();
        let start = |(a, b): (usize, usize)| match self.groups[a] == self.groups[b] {
            true if a == b && self.kin[a].len() == 1 => LONE_SPREAD,
            true => 1e12,
            false => 0.0,
        };
        let mut distances = Matrix::from_shape_fn((count, count), start);
        for values in chosen.iter().map(|&column| math::row(&self.columns, column)) {
            for (row, own) in math::rows_mut(&mut distances).zip(values) {
                row.iter_mut().zip(values).for_each(|(sum, other)| *sum += (own - other) * (own - other));
            }
        }
        distances
    }

    /// The score once `column` is added to the `distances`, or with a `sign` of minus one taken out of them.
    fn score(&self, distances: &Matrix, column: usize, sign: f32) -> f32 {
        dispatch!(Level::new(), simd => score(simd, self, distances, math::row(&self.columns, column), sign))
    }
}

#[simd]
fn score<S: Simd>(simd: S, judge: &Judge, distances: &Matrix, values: &[f32], sign: f32) -> f32 {
    let mut changed = vec![0.0; values.len()];
    let mut total = 0.0;
    for (row, own, kin) in itertools::izip!(math::rows(distances), values, &judge.kin) {
        for (sum, base, other) in itertools::izip!(&mut changed, row, values) {
            *sum = base + sign * (own - other) * (own - other);
        }
        let friend = (-math::peak(simd, &changed[kin.clone()], -1.0)).clamp(0.0, 1e12);
        changed[kin.clone()].fill(1e12);
        let foe = (-math::peak(simd, &changed, -1.0)).clamp(0.0, 1e12);
        total += f32::from(friend < foe) + 0.1 * (foe - friend) / (foe + friend + 1e-12);
    }
    total
}

/// The best `count` columns found, in rising order. Histogram bins are compared by their square roots.
pub fn select(examples: &Examples, count: usize, are_shares: bool) -> Vec<usize> {
    let sample = examples.capped(MAX_SAMPLES, &mut Random::new(0));
    let rows = if are_shares {
        sample.rows.mapv(f32::sqrt)
    } else {
        Standardiser::fit(sample.rows.view(), 1e-3).apply(sample.rows.view())
    };
    let members = sample.by_class();
    let kin = |&label: &u16| {
        members[usize::from(label)][0]..members[usize::from(label)][0] + members[usize::from(label)].len()
    };
    // A class that lies in one group has only its own samples to answer for it.
    let mut groups = sample.groups.clone();
    for class in members.iter().filter(|class| class.iter().map(|&index| sample.groups[index]).all_equal()) {
        class.iter().for_each(|&index| groups[index] = u32::MAX - index as u32);
    }
    let judge = Judge { columns: math::owned(rows.t()), kin: sample.labels.iter().map(kin).collect(), groups };
    let nothing = judge.distances(&[]);
    let all = 0..rows.ncols();
    let alone = work::map(all.len(), |column| -judge.score(&nothing, column, 1.0));
    let candidates: Vec<usize> = math::order(&alone).into_iter().take(MAX_CANDIDATES).collect();
    let count = count.min(candidates.len());
    let mut best: Vec<(f32, Vec<usize>)> = vec![(f32::MIN, Vec::new()); count + 1];
    let mut chosen = Vec::new();
    while chosen.len() < count {
        work::report("Choosing bins", chosen.len(), count);
        let distances = judge.distances(&chosen);
        let added = |index: usize| {
            if chosen.contains(&candidates[index]) { f32::MIN } else { judge.score(&distances, candidates[index], 1.0) }
        };
        let scores = work::map(candidates.len(), added);
        chosen.push(candidates[math::argmax(&scores)]);
        let mut score = scores[math::argmax(&scores)];
        // Float back while dropping a column beats the best set of that size so far.
        loop {
            if score > best[chosen.len()].0 {
                best[chosen.len()] = (score, chosen.clone());
            }
            let distances = judge.distances(&chosen);
            let without: Vec<f32> = chosen.iter().map(|&column| judge.score(&distances, column, -1.0)).collect();
            score = without[math::argmax(&without)];
            if chosen.len() <= 2 || score <= best[chosen.len() - 1].0 + 0.01 {
                break;
            }
            chosen.remove(math::argmax(&without));
        }
    }
    itertools::sorted_unstable(best.swap_remove(count).1).collect()
}
