//! The CRF as a part of a model: fitted to a corpus, and applied to a description.

use crate::classify::belief::Potentials;
use crate::classify::crf::{Crf, Field, Likeness};
use crate::features::{FeatureConfig, FeatureReader, ImageFeatures};
use crate::labels::ClassId;
use crate::math::Matrix;
use crate::train::PatchLabels;
use crate::{Result, work};
use serde::{Deserialize, Serialize};
use std::sync::{Arc, OnceLock};

/// Weights settle long before more patches than this could move them.
const MAX_PATCHES: usize = 50_000;
const PASSES: usize = 16;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CrfStage {
    likeness: Likeness,
    crf: Crf,
    #[serde(skip)]
    potentials: OnceLock<Arc<Potentials>>,
}

impl CrfStage {
    pub fn untrained(
        reader: FeatureReader,
        all_labels: &[PatchLabels],
        classes: usize,
        directed: bool,
    ) -> Result<Self> {
        let some = all_labels
            .iter()
            .step_by(all_labels.len().div_ceil(8))
            .map(|patch_labels| reader.source.image_features(patch_labels.image));
        let all_features: Vec<_> = some.collect::<Result<_>>()?;
        let grids: Vec<_> = all_features.iter().map(|one| (&one.rows, one.layout.grid.cols())).collect();
        let likeness = Likeness::fit(&grids, &reader.config.spec().views());
        Ok(Self { likeness, crf: Crf::untrained(classes, directed), potentials: OnceLock::new() })
    }

    /// `local` must be a classifier that was not trained on the `all_labels`.
    pub fn learn(
        &mut self,
        reader: FeatureReader,
        all_labels: &[&PatchLabels],
        class_ids: &[ClassId],
        local: impl Fn(&Matrix) -> Matrix + Sync,
    ) -> Result<()> {
        let count = (MAX_PATCHES / all_labels[0].labels.len()).clamp(1, all_labels.len());
        let fields = work::try_map("Learning context", count, |index| {
            let image_features = reader.source.image_features(all_labels[index].image)?;
            let index_of = |label: &Option<crate::labels::Label>| {
                class_ids.binary_search(&label.as_ref()?.class).ok().map(|at| at as u16)
            };
            Ok(Field {
                probabilities: local(&reader.config.expand(&image_features, None)),
                edges: self.likeness.edges(&image_features.rows, all_labels[index].cols),
                labels: all_labels[index].labels.iter().map(index_of).collect(),
            })
        })?;
        self.crf = self.crf.fit(&fields, PASSES);
        Ok(())
    }

    pub fn apply(&self, image_features: &ImageFeatures, local: &Matrix) -> Matrix {
        let potentials = self.potentials.get_or_init(|| Arc::new(Potentials::new(&self.crf.tables())));
        Crf::marginals(local, &self.likeness.edges(&image_features.rows, image_features.layout.grid.cols()), potentials)
    }

    pub fn fits(&self, config: &FeatureConfig, classes: usize) -> bool {
        self.likeness.takes(config.spec().stored_dims()) && self.crf.takes(classes)
    }
}
