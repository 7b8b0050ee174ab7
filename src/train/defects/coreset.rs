//! Chooses rows that leave no other far from all of them: greedy farthest points, a batch at a time.

use crate::math::{self, Distance, Matrix, References};
use crate::network::Vectors;
use crate::work;
use itertools::Itertools;

/// Each round looks at so many of the farthest rows,
const FARTHEST: usize = 256;
/// and takes so many of them, each the farthest that the ones before it leave.
const BATCH: usize = 64;

/// At most `count` rows, and no more than bring all within `radius`. `distances` are those to what is known already.
pub fn choose(rows: &Matrix, mut distances: Vec<f32>, count: usize, radius: f32) -> Vec<usize> {
    let all = Vectors::new(rows);
    let mut chosen = Vec::new();
    while chosen.len() < count {
        work::report("Choosing what to remember", chosen.len(), count);
        let batch = next_batch(rows, &distances, BATCH.min(count - chosen.len()), radius);
        if batch.is_empty() {
            break;
        }
        let matches = Vectors::new(&math::select(rows.view(), &batch)).nearest(&all, |_| true);
        distances.iter_mut().zip(matches).for_each(|(distance, found)| *distance = distance.min(found.distance));
        // Rounding leaves a row a little way from itself.
        batch.iter().for_each(|&row| distances[row] = 0.0);
        chosen.extend(batch);
    }
    chosen
}

fn next_batch(rows: &Matrix, distances: &[f32], count: usize, radius: f32) -> Vec<usize> {
    let farthest = (0..distances.len()).k_largest_by(FARTHEST, |&a, &b| distances[a].total_cmp(&distances[b]));
    let farthest = farthest.collect_vec();
    let squares = References::all_pairs(Distance::Euclidean, math::select(rows.view(), &farthest).view());
    let mut left = farthest.iter().map(|&row| distances[row]).collect_vec();
    let mut batch = Vec::new();
    while batch.len() < count {
        let next = math::argmax(&left);
        if left[next] <= radius {
            break;
        }
        left.iter_mut().zip(math::row(&squares, next)).for_each(|(own, square)| *own = own.min(square.sqrt()));
        batch.push(farthest[next]);
    }
    batch
}
