//! A sense of "unknown": how far an image is from everything that the model was taught.

use crate::math::{self, Distance, Matrix, References};
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

/// An image is unknown when more than this share of its patches is, as a few odd ones are in any image.
const UNKNOWN_SHARE: f32 = 0.15;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Novelty {
    /// The node of the display map that most of the image falls on.
    pub node: u32,
    /// One at the limit between known and unknown.
    pub score: f32,
}

/// It sees samples as the model's display map does, through that map's transform.
#[derive(Clone, Debug)]
pub struct NoveltyDetector {
    pub(super) distance: Distance,
    /// Some of the training samples.
    pub(super) prototypes: Matrix,
    /// The distance from the nearest prototype beyond which a sample is unknown. Infinite if nothing is.
    pub(super) distance_limit: f32,
    /// The limit for a classifier's own novelty score, which is the better measure where there is one.
    pub(super) classifier_limit: Option<f32>,
    /// With one class of patches, the distance at which its mask ends. It is nearer than that for a whole frame, which
    /// must seldom be unknown, and would take in much of everything else.
    pub(super) mask_limit: Option<f32>,
    references: OnceLock<References>,
}

impl NoveltyDetector {
    pub fn new(distance: Distance, prototypes: Matrix, distance_limit: f32, classifier_limit: Option<f32>) -> Self {
        Self { distance, prototypes, distance_limit, classifier_limit, mask_limit: None, references: OnceLock::new() }
    }

    pub fn with_mask_limit(self, mask_limit: Option<f32>) -> Self {
        Self { mask_limit, ..self }
    }

    /// The chance that each row is of the one class that was taught: a half at the limit.
    pub(super) fn known_shares(&self, rows: &Matrix) -> Vec<f32> {
        let limit = self.mask_limit.unwrap_or(self.distance_limit);
        self.distances(rows).into_iter().map(|distance| 1.0 / (1.0 + (distance / limit).powi(2))).collect()
    }

    /// The [`Novelty::score`] of one image, from some of its rows or from the classifier's own scores for them.
    pub(super) fn score(&self, rows: &Matrix, classifier_scores: Option<Vec<f32>>) -> f32 {
        math::quantile(self.scores(rows, classifier_scores), 1.0 - UNKNOWN_SHARE).unwrap_or(0.0)
    }

    /// The same for each row by itself.
    pub(super) fn scores(&self, rows: &Matrix, classifier_scores: Option<Vec<f32>>) -> Vec<f32> {
        let (scores, limit) = match classifier_scores.zip(self.classifier_limit) {
            Some(own) => own,
            None => (self.distances(rows), self.distance_limit),
        };
        scores.into_iter().map(|score| score / limit).collect()
    }

    fn distances(&self, rows: &Matrix) -> Vec<f32> {
        let references = self.references.get_or_init(|| References::new(self.distance, self.prototypes.view()));
        references.nearest(rows.view()).iter().map(|nearest| nearest.distance).collect()
    }

    pub(super) fn takes(&self, dims: usize) -> bool {
        !self.prototypes.is_empty() && self.prototypes.ncols() == dims
    }
}
