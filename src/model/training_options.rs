//! What a person can choose about training.

use super::{Detail, Recipe};
use crate::classify;
use crate::learn::keyframes::Selection;
use crate::learn::sffs;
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
    pub fn check(&self, recipe: &Recipe) -> Result<()> {
        let spec = recipe.spec();
        let asked = self.classifier.distance;
        self.classifier.check()?;
        ensure!(
            asked.is_none_or(|asked| recipe.distance(Some(asked)) == asked),
            "the {} distance compares histograms, and the features {spec} are not all histograms; use {}",
            asked.unwrap_or_default(),
            recipe.distance(None)
        );
        ensure!(
            self.keyframes.is_none_or(|count| (1..=1000).contains(&count)),
            "keyframes must be from 1 to 1000 for each class"
        );
        ensure!(
            self.bins.is_none_or(|count| (1..=sffs::MOST_BINS).contains(&count)),
            "bins must be from 1 to {}",
            sffs::MOST_BINS
        );
        if self.detail == Detail::Discs && recipe.patch.is_some() { spec.check_discs() } else { Ok(()) }
    }
}
