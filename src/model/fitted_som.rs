//! A SOM together with the view of the features that it was trained in.

use crate::Result;
use crate::classify::{Classifier, LabelledSom, Rule};
use crate::features::{FeatureConfig, FeatureReader, FeatureTransform};
use crate::labels::PatchRef;
use crate::maps::{Som, SomOptions};
use crate::math::{Match, Matrix, Random};

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FittedSom {
    pub transform: FeatureTransform,
    pub som: Som,
}

impl FeatureReader<'_> {
    /// The map's view of at most `most` of the places, drawn at random.
    pub fn sample_for_map(
        &self,
        patch_refs: &[PatchRef],
        most: usize,
        seed: u64,
    ) -> Result<(FeatureTransform, Matrix)> {
        let chosen = Random::new(seed).choose(patch_refs, most);
        let rows = self.rows(&chosen, &FeatureTransform::default())?;
        let transform =
            FeatureTransform::for_map(self.config, &rows, chosen.chunk_by(|a, b| a.image == b.image).count());
        let seen = transform.apply(&rows).into_owned();
        Ok((transform, seen))
    }
}

impl FittedSom {
    pub fn fit(reader: FeatureReader, patch_refs: &[PatchRef], options: &SomOptions) -> Result<Self> {
        crate::ensure!(!patch_refs.is_empty(), "a map needs at least one sample");
        let nodes = options.width.saturating_mul(options.height).clamp(100, 1000);
        // Long rows get fewer samples, so that the sample stays within about 40 MB.
        let most = (Som::SAMPLES_PER_NODE * nodes).min(10_000_000 / reader.config.expanded_dims());
        let (transform, rows) = reader.sample_for_map(patch_refs, most, options.seed)?;
        Ok(Self { som: Som::fit(rows.view(), options)?, transform })
    }

    pub fn assign(&self, reader: FeatureReader, patch_refs: &[PatchRef]) -> Result<Vec<Match>> {
        let references = self.som.references();
        reader.map("Placing samples on the map", patch_refs, |rows| {
            references.nearest(self.transform.apply(&rows).view())
        })
    }

    /// The classifier that a painting of the nodes makes, in this atlas's view.
    pub fn painted(&self, nodes: &[Option<u16>], classes: usize) -> Classifier {
        Classifier { classes, rooted: false, rule: Rule::Som(LabelledSom::painted(self.som.clone(), nodes, classes)) }
    }

    pub fn fits(&self, config: &FeatureConfig) -> bool {
        self.transform.output_dims(config.expanded_dims()).is_some_and(|dims| self.som.takes(dims))
    }
}
