//! The CRF as a stage of a model: it lets the patches of an image correct their neighbours.

use crate::classify::EdgeFeatures;
use crate::classify::belief::Potentials;
use crate::classify::crf::Crf;
use crate::features::{FeatureConfig, ImageFeatures};
use crate::math::Matrix;
use std::sync::{Arc, OnceLock};

#[derive(Clone, Debug)]
pub struct CrfStage {
    pub(crate) edge_features: EdgeFeatures,
    pub(super) crf: Crf,
    potentials: OnceLock<Arc<Potentials>>,
}

impl CrfStage {
    pub fn new(edge_features: EdgeFeatures, crf: Crf) -> Self {
        Self { edge_features, crf, potentials: OnceLock::new() }
    }

    pub fn crf(&self) -> &Crf {
        &self.crf
    }

    /// Each patch's probabilities given all the others, from the `probabilities` of each by itself.
    pub fn apply(&self, features: &ImageFeatures, probabilities: &Matrix) -> Matrix {
        let potentials = self.potentials.get_or_init(|| Arc::new(Potentials::new(&self.crf.tables())));
        let edges = self.edge_features.edges(&features.rows, features.layout.grid.cols());
        Crf::marginals(probabilities, &edges, potentials)
    }

    pub(super) fn fits(&self, config: &FeatureConfig, classes: usize) -> bool {
        self.edge_features.takes(config.fast().spec().stored_blocks().dims()) && self.crf.takes(classes)
    }
}
