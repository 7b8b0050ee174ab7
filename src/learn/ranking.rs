//! Search by content (Turtinen 2007, 5.1.2.2): how much of each class an image shows, and how well that ranks.

use crate::math::{self, Matrix};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Thresholds {
    /// Lower probabilities are dropped.
    pub probability: f32,
    /// Regions of this many patches or fewer are dropped.
    pub region: usize,
}

impl Default for Thresholds {
    fn default() -> Self {
        Self { probability: 0.2, region: 4 }
    }
}

/// For each class, the mean probability over the regions that pass both thresholds, or zero if none does.
pub fn scores(probabilities: &Matrix, cols: usize, thresholds: Thresholds) -> Vec<f32> {
    let least_region = thresholds.region.min(probabilities.nrows() - 1);
    let score = |shares: ndarray::ArrayView1<f32>| {
        let is_likely = |patch: usize| shares[patch] >= thresholds.probability;
        let mut seen = vec![false; shares.len()];
        let mut sum = 0.0;
        let mut count = 0;
        for start in (0..shares.len()).filter(|&patch| is_likely(patch)) {
            let region = if seen[start] { Vec::new() } else { math::flood(cols, &mut seen, start, is_likely) };
            if region.len() > least_region {
                sum = sum + region.iter().map(|&patch| shares[patch]).sum::<f32>();
                count = count + region.len();
            }
        }
        sum / count.max(1) as f32
    };
    probabilities.columns().into_iter().map(score).collect()
}

/// The (false positive rate, true positive rate) at every threshold, and the area under them.
/// `None` unless there are both images with the class and images without.
pub fn roc(mut scored: Vec<(f32, bool)>) -> Option<(Vec<[f32; 2]>, f32)> {
    let positives = scored.iter().filter(|one| one.1).count();
    let totals = [scored.len() - positives, positives];
    scored.sort_by_cached_key(|&(score, _)| math::sort_key(-score));
    let mut curve = vec![[0.0; 2]];
    let mut passed = [0; 2];
    for tied in scored.chunk_by(|a, b| a.0 == b.0) {
        tied.iter().for_each(|one| passed[usize::from(one.1)] += 1);
        curve.push([0, 1].map(|side| passed[side] as f32 / totals[side] as f32));
    }
    let area = curve.windows(2).map(|step| (step[1][0] - step[0][0]) * (step[0][1] + step[1][1]) / 2.0).sum();
    (!totals.contains(&0)).then_some((curve, area))
}
