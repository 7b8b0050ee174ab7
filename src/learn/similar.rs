//! Samples that look like a given one: anywhere, or connected to it in its image.

use crate::Result;
use crate::features::{FeatureReader, FeatureTransform};
use crate::labels::PatchRef;
use crate::math::{self, Random, References};

/// The distance from `seed` to each of the sorted `patch_refs`, wherever in their images they are.
pub fn distances(reader: FeatureReader, patch_refs: &[PatchRef], seed: PatchRef) -> Result<Vec<f32>> {
    let sample = reader.rows(&Random::new(0).choose(patch_refs, 3000), &FeatureTransform::default())?;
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
