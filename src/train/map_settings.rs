//! What a person can choose about the maps, and a map that they have painted.

use crate::features::FeatureConfig;
use crate::labels::ClassId;
use crate::maps::{IsomapOptions, Lattice, SomOptions};
use crate::math::Distance;
use crate::model::FittedSom;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MapSettings {
    /// Width and height in nodes. Without them the size follows the number of samples.
    pub size: Option<(usize, usize)>,
    /// Without one, the features' own.
    pub distance: Option<Distance>,
    pub som: SomOptions,
    pub isomap: IsomapOptions,
}

impl Default for MapSettings {
    fn default() -> Self {
        // A node is labelled as a whole, so pure nodes matter more here than a perfectly smooth order.
        let som = SomOptions { radius: 0.3, epochs: 16, ..SomOptions::default() };
        Self { size: None, distance: None, som, isomap: IsomapOptions::default() }
    }
}

impl MapSettings {
    /// A few samples to a node, up to as many nodes as can be told apart on a screen.
    pub fn som_options(&self, config: &FeatureConfig, samples: usize) -> SomOptions {
        let nodes = (4.0 * (samples as f32).sqrt()).min(samples as f32 / 3.0).clamp(4.0, 144.0);
        let lattice = Lattice::sized_or_holding(self.size, nodes as usize, self.som.grid);
        SomOptions { distance: config.distance(self.distance), ..self.som }.on(lattice)
    }
}

/// A SOM with classes painted on its nodes, frozen so that the painting keeps its meaning.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PaintedMap {
    /// The features that the codebook is in.
    pub config: FeatureConfig,
    pub fitted_som: Arc<FittedSom>,
    pub classes: Vec<Option<ClassId>>,
}

impl PaintedMap {
    /// Whether its codebook is in those features.
    pub fn is_in(&self, config: &FeatureConfig) -> bool {
        self.config.gives_the_same_as(config)
    }
}
