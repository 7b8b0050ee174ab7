//! Search by content (Turtinen 2007, 5.1.2.2): how much of each class an image shows, and how well that ranks.

use crate::math::{self, Matrix};
use itertools::Itertools;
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
///
/// `probabilities` has a row for each patch of a grid of `cols` columns, and a column for each class.
pub fn scores(probabilities: &Matrix, cols: usize, thresholds: Thresholds) -> Vec<f32> {
    // A region that fills a tiny image is never too small.
    let max_dropped = thresholds.region.min(probabilities.nrows() - 1);
    let score = |shares: ndarray::ArrayView1<f32>| {
        let is_likely = |patch: usize| shares[patch] >= thresholds.probability;
        let mut seen = vec![false; shares.len()];
        let mut sum = 0.0;
        let mut count = 0;
        for start in 0..shares.len() {
            if seen[start] || !is_likely(start) {
                continue;
            }
            let region = math::flood(cols, &mut seen, start, is_likely);
            if region.len() > max_dropped {
                sum += region.iter().map(|&patch| shares[patch]).sum::<f32>();
                count += region.len();
            }
        }
        sum / count.max(1) as f32
    };
    probabilities.columns().into_iter().map(score).collect()
}

/// The receiver operating characteristic, from each image's score and whether it truly shows the class.
///
/// Returns the (false positive rate, true positive rate) at every threshold, and the area under them. `None` unless
/// there are both images with the class and images without.
pub fn roc(mut scored: Vec<(f32, bool)>) -> Option<(Vec<[f32; 2]>, f32)> {
    let positives = scored.iter().filter(|(_, is_positive)| *is_positive).count();
    let negatives = scored.len() - positives;
    if positives == 0 || negatives == 0 {
        return None;
    }
    scored.sort_by(|(a, _), (b, _)| b.total_cmp(a));
    let mut curve = vec![[0.0; 2]];
    let mut true_positives = 0;
    let mut false_positives = 0;
    for tied in scored.chunk_by(|(a, _), (b, _)| a == b) {
        let hits = tied.iter().filter(|(_, is_positive)| *is_positive).count();
        true_positives += hits;
        false_positives += tied.len() - hits;
        curve.push([false_positives as f32 / negatives as f32, true_positives as f32 / positives as f32]);
    }
    let trapezoids = curve.iter().tuple_windows().map(|([left, from], [right, to])| (right - left) * (from + to) / 2.0);
    let area = trapezoids.sum();
    Some((curve, area))
}
