//! What a person can choose about the maps, and training a SOM on a project's patches.

use crate::features::{FeatureConfig, FeatureReader};
use crate::labels::PatchRef;
use crate::maps::{IsomapOptions, Lattice, Som, SomOptions};
use crate::math::Distance;
use crate::model::FittedSom;
use crate::{Result, ensure};
use serde::{Deserialize, Serialize};

/// A node is labelled as a whole, so pure nodes matter more here than a perfectly smooth order.
const RADIUS: f32 = 0.3;
const EPOCHS: usize = 16;

/// The nodes grow with the square root of the samples, by this factor.
const NODES_PER_ROOT: f32 = 4.0;
/// A node of fewer samples would save no labelling.
const MIN_SAMPLES_PER_NODE: f32 = 3.0;
const MIN_NODES: f32 = 4.0;
/// As many as can be told apart on a screen.
const MAX_NODES: f32 = 144.0;

/// A map is trained on a sample for at least and at most this many nodes: a small map should still see rare textures.
const MIN_SAMPLED_NODES: usize = 100;
const MAX_SAMPLED_NODES: usize = 1000;
/// Long rows get fewer samples, so that the sample stays within 40 MB.
const MAX_SAMPLED_VALUES: usize = 10_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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
        let som = SomOptions { radius: RADIUS, epochs: EPOCHS, ..SomOptions::default() };
        Self { size: None, distance: None, som, isomap: IsomapOptions::default() }
    }
}

impl MapSettings {
    /// With the size and the distance settled, for that many samples of those features.
    pub fn som_options(&self, config: &FeatureConfig, samples: usize) -> SomOptions {
        let samples = samples as f32;
        let nodes = (NODES_PER_ROOT * samples.sqrt()).min(samples / MIN_SAMPLES_PER_NODE).clamp(MIN_NODES, MAX_NODES);
        let lattice = Lattice::sized_or_holding(self.size, nodes as usize, self.som.grid);
        SomOptions { distance: config.distance(self.distance), ..self.som }.on(lattice)
    }
}

/// Trains a SOM on a bounded sample of the sorted patches.
pub fn fit_som(reader: FeatureReader, patch_refs: &[PatchRef], options: &SomOptions) -> Result<FittedSom> {
    ensure!(!patch_refs.is_empty(), "a map needs at least one sample");
    let nodes = options.width.saturating_mul(options.height).clamp(MIN_SAMPLED_NODES, MAX_SAMPLED_NODES);
    let limit = (Som::SAMPLES_PER_NODE * nodes).min(MAX_SAMPLED_VALUES / reader.config.expanded_dims());
    let (transform, rows) = reader.sample_for_map(patch_refs, limit, options.seed)?;
    Ok(FittedSom { transform, som: Som::fit(rows.view(), options)? })
}
