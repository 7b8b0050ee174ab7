//! A SOM together with the transform of the features that it was trained under.

use crate::Result;
use crate::classify::{Classifier, LabelledSom};
use crate::features::{FeatureConfig, FeatureReader, FeatureTransform};
use crate::labels::PatchRef;
use crate::maps::Som;
use crate::math::Match;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FittedSom {
    pub transform: FeatureTransform,
    pub som: Som,
}

impl FittedSom {
    /// The best-matching node of each of the sorted patches.
    pub fn assign(&self, reader: FeatureReader, patch_refs: &[PatchRef]) -> Result<Vec<Match>> {
        let references = self.som.references();
        let nearest = |rows| references.nearest(self.transform.apply(&rows).view());
        reader.map("Placing samples on the map", patch_refs, nearest)
    }

    /// The classifier that a painting of the nodes makes. It takes rows under this map's transform.
    pub fn painted(&self, nodes: &[Option<u16>], classes: usize) -> Classifier {
        Classifier::of_som(LabelledSom::painted(self.som.clone(), nodes, classes))
    }

    pub fn fits(&self, config: &FeatureConfig) -> bool {
        self.transform.output_dims(config.expanded_dims()).is_some_and(|dims| self.som.takes(dims))
    }
}
