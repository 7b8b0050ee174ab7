//! What a person can choose about training.

use crate::classify;
use crate::features::FeatureConfig;
use crate::model::Detail;
use crate::train::keyframes::Selection;
use crate::train::sffs;
use crate::{Result, ensure};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct TrainingOptions {
    pub classifier: classify::Options,
    pub detail: Detail,
    /// Gives the CRF one set of weights for edges across and down.
    pub isotropic: bool,
    /// Keeps only this many samples of each class.
    pub keyframes: Option<usize>,
    pub selection: Selection,
    /// Keeps only this many of the features.
    pub bins: Option<usize>,
}

impl TrainingOptions {
    pub fn check(&self, config: &FeatureConfig) -> Result<()> {
        let spec = config.spec();
        let asked = self.classifier.distance;
        self.classifier.check()?;
        ensure!(
            asked.is_none_or(|asked| config.distance(Some(asked)) == asked),
            "the {} distance compares histograms, and the features {spec} are not all histograms; use {}",
            asked.unwrap_or_default(),
            config.distance(None)
        );
        ensure!(
            self.keyframes.is_none_or(|count| (1..=1000).contains(&count)),
            "keyframes must be from 1 to 1000 for each class"
        );
        ensure!(
            self.bins.is_none_or(|count| (1..=sffs::MAX_BINS).contains(&count)),
            "bins must be from 1 to {}",
            sffs::MAX_BINS
        );
        if self.detail == Detail::Discs && config.unit.is_patch() { spec.check_discs() } else { Ok(()) }
    }
}
