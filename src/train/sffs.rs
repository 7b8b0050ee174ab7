//! Sequential floating forward selection of features (Pudil et al. 1994), as in Turtinen 2007, 5.2.

use crate::classify::Examples;
use crate::math::{self, Matrix, Random, Standardiser};
use crate::work;
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use itertools::Itertools;

/// Each step scores every candidate on every pair of samples, so these three bound the time.
pub const MAX_BINS: usize = 64;
const MAX_SAMPLES: usize = 300;
const MAX_CANDIDATES: usize = 256;
/// Stands in for the distance to its own class in a class of one, so that being far from the others still counts.
const LONE_SPREAD: f32 = 0.01;
/// A distance at which a sample is nobody's neighbour.
const BARRED: f32 = 1e12;
/// What a sample's margin counts beside its being right, so that it mostly settles ties.
const MARGIN_WEIGHT: f32 = 0.1;
/// Dropping a column must gain this much, so that rounding cannot make the search go round in a circle.
const MIN_GAIN: f32 = 0.01;
/// Added to each column's spread, so that a constant one is not divided by zero.
const SPREAD_FLOOR: f32 = 1e-3;

/// Scores sets of columns by leave-one-out nearest-neighbour accuracy, with ties going to the wider margins.
struct Criterion {
    /// A row for each feature, with samples in order of class.
    columns: Matrix,
    /// For each sample, the samples of its class.
    classmates: Vec<std::ops::Range<usize>>,
    groups: Vec<u32>,
}

impl Criterion {
    /// Squared distances over the chosen columns. No sample may answer for its own group.
    fn distances(&self, chosen: &[usize]) -> Matrix {
        let count = self.groups.len();
        let start = |(a, b): (usize, usize)| match self.groups[a] == self.groups[b] {
            true if a == b && self.classmates[a].len() == 1 => LONE_SPREAD,
            true => BARRED,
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
fn score<S: Simd>(simd: S, criterion: &Criterion, distances: &Matrix, values: &[f32], sign: f32) -> f32 {
    let mut changed = vec![0.0; values.len()];
    let mut total = 0.0;
    for (row, own, classmates) in itertools::izip!(math::rows(distances), values, &criterion.classmates) {
        for (sum, base, other) in itertools::izip!(&mut changed, row, values) {
            *sum = base + sign * (own - other) * (own - other);
        }
        let to_own_class = (-math::peak(simd, &changed[classmates.clone()], -1.0)).clamp(0.0, BARRED);
        changed[classmates.clone()].fill(BARRED);
        let to_others = (-math::peak(simd, &changed, -1.0)).clamp(0.0, BARRED);
        total += f32::from(to_own_class < to_others)
            + MARGIN_WEIGHT * (to_others - to_own_class) / (to_others + to_own_class + 1e-12);
    }
    total
}

/// How columns are brought to one scale before samples are compared.
#[derive(Clone, Copy, Debug)]
pub enum Scaling {
    /// For values that are never negative, such as the bins of histograms.
    Roots,
    Standardised,
}

/// The best set of one size so far.
#[derive(Clone)]
struct Best {
    score: f32,
    columns: Vec<usize>,
}

/// The best `count` columns found, in rising order.
pub fn select(examples: &Examples, count: usize, scaling: Scaling) -> Vec<usize> {
    let sample = examples.capped(MAX_SAMPLES, &mut Random::new(0));
    let rows = match scaling {
        Scaling::Roots => sample.rows.mapv(f32::sqrt),
        Scaling::Standardised => Standardiser::fit(sample.rows.view(), SPREAD_FLOOR).apply(sample.rows.view()),
    };
    let members = sample.by_class();
    let classmates = |&label: &u16| {
        let own = &members[usize::from(label)];
        own[0]..own[0] + own.len()
    };
    // A class that lies in one group has only its own samples to answer for it.
    let mut groups = sample.groups.clone();
    for class in members.iter().filter(|class| class.iter().map(|&index| sample.groups[index]).all_equal()) {
        for &index in class {
            groups[index] = u32::MAX - index as u32;
        }
    }
    let criterion = Criterion {
        columns: math::owned(rows.t()),
        classmates: sample.labels.iter().map(classmates).collect(),
        groups,
    };
    let nothing = criterion.distances(&[]);
    let all = 0..rows.ncols();
    let alone = work::map(all.len(), |column| -criterion.score(&nothing, column, 1.0));
    let candidates: Vec<usize> = math::order(&alone).into_iter().take(MAX_CANDIDATES).collect();
    let count = count.min(candidates.len());
    let mut best = vec![Best { score: f32::MIN, columns: Vec::new() }; count + 1];
    let mut chosen = Vec::new();
    while chosen.len() < count {
        work::report("Choosing bins", chosen.len(), count);
        let distances = criterion.distances(&chosen);
        let added = |index: usize| {
            if chosen.contains(&candidates[index]) {
                f32::MIN
            } else {
                criterion.score(&distances, candidates[index], 1.0)
            }
        };
        let scores = work::map(candidates.len(), added);
        chosen.push(candidates[math::argmax(&scores)]);
        let mut score = scores[math::argmax(&scores)];
        // Float back while dropping a column beats the best set of that size so far.
        loop {
            if score > best[chosen.len()].score {
                best[chosen.len()] = Best { score, columns: chosen.clone() };
            }
            let distances = criterion.distances(&chosen);
            let without: Vec<f32> = chosen.iter().map(|&column| criterion.score(&distances, column, -1.0)).collect();
            score = without[math::argmax(&without)];
            if chosen.len() <= 2 || score <= best[chosen.len() - 1].score + MIN_GAIN {
                break;
            }
            chosen.remove(math::argmax(&without));
        }
    }
    itertools::sorted_unstable(best.swap_remove(count).columns).collect()
}
