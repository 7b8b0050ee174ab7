//! Samples that look like a given one: anywhere, or connected to it in its image.

use crate::Result;
use crate::features::{FeatureReader, FeatureTransform};
use crate::labels::PatchRef;
use crate::math::{self, Random, References};

/// The scaling of the features is estimated from this many samples.
const TRANSFORM_SAMPLES: usize = 3000;

/// The indices of the `count` of the sorted `patch_refs` that are most like `seed`, the nearest first.
pub fn nearest(reader: FeatureReader, patch_refs: &[PatchRef], seed: PatchRef, count: usize) -> Result<Vec<usize>> {
    let mut nearest = math::order(&distances(reader, patch_refs, seed)?);
    nearest.truncate(count);
    Ok(nearest)
}

/// The distance from `seed` to each of the sorted `patch_refs`, wherever in their images they are.
pub fn distances(reader: FeatureReader, patch_refs: &[PatchRef], seed: PatchRef) -> Result<Vec<f32>> {
    let sample = reader.rows(&Random::new(0).choose(patch_refs, TRANSFORM_SAMPLES), &FeatureTransform::default())?;
    // As if they were of one image, so that position plays no part.
    let transform = FeatureTransform::for_map(reader.config, &sample, 1);
    let references =
        References::new(reader.config.distance(None).symmetric(), reader.rows(&[seed], &transform)?.view());
    reader.map("Comparing", patch_refs, |rows| references.distances(transform.apply(&rows).view()).column(0).to_vec())
}

/// The patches that a fill from `seed` reaches: those joined to it by patches nearer to it than `tolerance` times
/// the image's mean distance from it.
pub fn flood(reader: FeatureReader, seed: PatchRef, tolerance: f32) -> Result<Vec<bool>> {
    let grid = reader.source.image_features(seed.image as usize)?.layout.grid;
    let patch_refs: Vec<PatchRef> = (0..grid.count() as u32).map(|patch| PatchRef { patch, ..seed }).collect();
    let distances = distances(reader, &patch_refs, seed)?;
    let limit = tolerance * distances.iter().sum::<f32>() / distances.len() as f32;
    let mut reached = vec![false; grid.count()];
    math::flood(grid.cols(), &mut reached, seed.patch as usize, |patch| distances[patch] <= limit);
    Ok(reached)
}
