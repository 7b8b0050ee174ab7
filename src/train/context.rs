//! Makes a model's CRF, and fits it to images that the classifier has not seen.

use super::PatchLabels;
use super::trainer::Fit;
use crate::classify::EdgeFeatures;
use crate::classify::crf::{Crf, Field};
use crate::features::FeatureReader;
use crate::labels::{ClassId, Label};
use crate::model::CrfStage;
use crate::{Result, work};

/// Enough images to learn how much neighbouring patches usually differ.
const EDGE_IMAGES: usize = 8;
/// Weights settle long before more patches than this could move them.
const MAX_PATCHES: usize = 50_000;
/// A budget of work: each pass propagates beliefs over all those patches twice.
const PASSES: usize = 16;

/// A CRF that only smooths within like regions.
pub fn untrained(reader: FeatureReader, labels: &[PatchLabels], classes: usize, is_directed: bool) -> Result<CrfStage> {
    let some_images = labels.iter().step_by(labels.len().div_ceil(EDGE_IMAGES));
    let features = some_images.map(|image| reader.source.image_features(image.image)).collect::<Result<Vec<_>>>()?;
    let grids: Vec<_> = features.iter().map(|features| (&features.rows, features.layout.grid.cols())).collect();
    let edge_features = EdgeFeatures::fit(&grids, &reader.config.fast().spec().stored_blocks().views());
    Ok(CrfStage::new(edge_features, Crf::untrained(classes, is_directed)))
}

/// The stage with its weights fitted to the `images`, which `fit` must not have been trained on.
pub fn learn(
    stage: &CrfStage,
    reader: FeatureReader,
    images: &[&PatchLabels],
    class_ids: &[ClassId],
    fit: &Fit,
) -> Result<CrfStage> {
    let class_index = |label: Label| class_ids.binary_search(&label.class).ok().map(|index| index as u16);
    let count = (MAX_PATCHES / images[0].labels.len()).clamp(1, images.len());
    let fields = work::try_map("Learning context", count, |index| {
        let image = images[index];
        let features = reader.source.image_features(image.image)?;
        Ok(Field {
            probabilities: fit.of_patches(reader.config, &features),
            edges: stage.edge_features.edges(&features.rows, image.cols),
            labels: image.labels.iter().map(|label| label.and_then(class_index)).collect(),
        })
    })?;
    Ok(CrfStage::new(stage.edge_features.clone(), stage.crf().fit(&fields, PASSES)))
}
