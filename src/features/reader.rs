//! The rows of many images, read a few images at a time so that memory stays bounded.

use super::{FeatureConfig, FeatureTransform, ImageFeatures, Purpose};
use crate::imaging::Picture;
use crate::labels::{EmptyPixels, PatchRef};
use crate::math::{self, Matrix, Random};
use crate::{Result, work};
use std::borrow::Cow;
use std::sync::Arc;

/// A batch with this many rows is long enough for matrix products to run at full speed.
const BATCH_ROWS: usize = 256;
/// Pooling costs much the same for one patch of an image as for all, so few images are a batch's worth of work.
const BATCH_IMAGES_OF_PATCHES: usize = 4;

/// Where images and their features are kept: in memory and files for the command, in storage for the page.
pub trait FeatureSource: Sync {
    fn image_features(&self, image: usize) -> Result<Arc<ImageFeatures>>;

    /// What the features were taken from. Only masks that are finer than patches need it.
    fn picture(&self, image: usize) -> Result<Cow<'_, Picture>>;

    /// A source for which reading has a price may know without it that there are none.
    fn empty_pixels(&self, image: usize) -> Result<EmptyPixels> {
        Ok(self.image_features(image)?.empty.clone())
    }
}

/// Pictures that are all at hand, each with its features.
#[derive(Clone)]
pub struct InMemory {
    pub pictures: Vec<Picture>,
    pub features: Vec<Arc<ImageFeatures>>,
}

impl InMemory {
    pub fn extract(config: &FeatureConfig, pictures: Vec<Picture>, purpose: Purpose) -> Result<Self> {
        let extract = |index: usize| config.extract(&pictures[index], purpose).map(Arc::new);
        Ok(Self { features: work::try_map("Extracting features", pictures.len(), extract)?, pictures })
    }
}

impl FeatureSource for InMemory {
    fn image_features(&self, image: usize) -> Result<Arc<ImageFeatures>> {
        Ok(self.features[image].clone())
    }

    fn picture(&self, image: usize) -> Result<Cow<'_, Picture>> {
        Ok(Cow::Borrowed(&self.pictures[image]))
    }
}

/// Reads full rows from a source. Every list of patches that it is given must be sorted.
#[derive(Clone, Copy)]
pub struct FeatureReader<'a> {
    pub config: &'a FeatureConfig,
    pub source: &'a dyn FeatureSource,
}

/// The wanted patches of a few images.
struct Batch<'a> {
    images: Vec<&'a [PatchRef]>,
    rows: usize,
}

impl FeatureReader<'_> {
    /// Calls `read` on the rows of the patches, a batch at a time, on all cores.
    pub fn scan<T: Send>(
        &self,
        stage: &str,
        patch_refs: &[PatchRef],
        read: impl Fn(Matrix) -> T + Send + Sync,
    ) -> Result<Vec<T>> {
        let batches = self.batches(patch_refs);
        let results = work::try_map(stage, batches.len(), |index| self.read_batch(&batches[index], &read))?;
        Ok(results.into_iter().flatten().collect())
    }

    /// One value for each patch.
    pub fn map<T: Send>(
        &self,
        stage: &str,
        patch_refs: &[PatchRef],
        read: impl Fn(Matrix) -> Vec<T> + Send + Sync,
    ) -> Result<Vec<T>> {
        Ok(self.scan(stage, patch_refs, read)?.into_iter().flatten().collect())
    }

    /// A transformed row for each patch.
    pub fn rows(&self, patch_refs: &[PatchRef], transform: &FeatureTransform) -> Result<Matrix> {
        let dims = transform.output_dims(self.config.expanded_dims()).unwrap_or(0);
        let batches = self.scan("Reading features", patch_refs, |rows| transform.apply(&rows).into_owned())?;
        Ok(math::stack(&batches, dims))
    }

    /// The transform for a map, and the rows under it of at most `limit` of the patches, drawn at random.
    pub fn sample_for_map(
        &self,
        patch_refs: &[PatchRef],
        limit: usize,
        seed: u64,
    ) -> Result<(FeatureTransform, Matrix)> {
        let chosen = Random::new(seed).choose(patch_refs, limit);
        let rows = self.rows(&chosen, &FeatureTransform::default())?;
        let images = chosen.chunk_by(|a, b| a.image == b.image).count();
        let transform = FeatureTransform::for_map(self.config, &rows, images);
        let transformed = transform.apply(&rows).into_owned();
        Ok((transform, transformed))
    }

    fn batches<'a>(&self, patch_refs: &'a [PatchRef]) -> Vec<Batch<'a>> {
        let max_images = if self.config.unit.is_patch() { BATCH_IMAGES_OF_PATCHES } else { BATCH_ROWS };
        let mut batches: Vec<Batch> = Vec::new();
        for image in patch_refs.chunk_by(|a, b| a.image == b.image) {
            match batches.last_mut() {
                Some(batch) if batch.rows < BATCH_ROWS && batch.images.len() < max_images => {
                    batch.rows += image.len();
                    batch.images.push(image);
                }
                _ => batches.push(Batch { images: vec![image], rows: image.len() }),
            }
        }
        batches
    }

    fn read_batch<T: Send>(&self, batch: &Batch, read: impl Fn(Matrix) -> T + Send + Sync) -> Result<Vec<T>> {
        let read_together = |mut parts: Vec<Matrix>| match parts.len() {
            0 | 1 => parts.pop().map(&read),
            _ => Some(read(math::stack(&parts, self.config.expanded_dims()))),
        };
        let mut results = Vec::new();
        let mut parts = Vec::new();
        for patch_refs in &batch.images {
            let features = self.source.image_features(patch_refs[0].image as usize)?;
            let picks: Vec<usize> = patch_refs.iter().map(|patch_ref| patch_ref.patch as usize).collect();
            let rows = self.config.full_rows(&features, Some(&picks));
            if rows.are_many() {
                results.extend(read_together(std::mem::take(&mut parts)));
                results.extend(rows.scan(&read));
            } else {
                parts.push(rows.into_matrix().into_owned());
            }
        }
        results.extend(read_together(parts));
        Ok(results)
    }
}
