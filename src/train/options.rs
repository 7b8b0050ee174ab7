//! What a person can choose about training.

use super::error::{Result, TrainingError};
use super::keyframes::Selection;
use super::sffs;
use crate::classify;
use crate::features::FeatureConfig;
use crate::model::Detail;
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

pub(super) const KEYFRAMES: RangeInclusive<usize> = 1..=1000;
pub(super) const BINS: RangeInclusive<usize> = 1..=sffs::MAX_BINS;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct TrainingOptions {
    pub classifier: classify::Options,
    pub detail: Detail,
    /// Gives the CRF one set of weights for edges across and down.
    pub isotropic: bool,
    /// Keeps only this many samples of each class.
    pub keyframes: Option<usize>,
    /// How the keyframes are chosen.
    pub selection: Selection,
    /// Keeps only this many of the features.
    pub bins: Option<usize>,
}

impl TrainingOptions {
    /// Whether a model can be trained in this way on those features.
    pub fn check(&self, config: &FeatureConfig) -> Result<()> {
        self.classifier.check()?;
        if let Some(asked) = self.classifier.distance
            && config.distance(Some(asked)) != asked
        {
            let features = config.spec().to_string();
            return Err(TrainingError::UnsuitedDistance { asked, usual: config.distance(None), features });
        }
        if self.keyframes.is_some_and(|count| !KEYFRAMES.contains(&count)) {
            return Err(TrainingError::Keyframes);
        }
        if self.bins.is_some_and(|count| !BINS.contains(&count)) {
            return Err(TrainingError::Bins);
        }
        if self.detail == Detail::Discs && config.unit.is_patch() {
            config.spec().check_discs()?;
        }
        Ok(())
    }
}
