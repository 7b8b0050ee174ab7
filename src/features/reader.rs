//! The samples of many images under one numbering, read a few images at a time.

use crate::features::{FeatureConfig, FeatureTransform, ImageFeatures};
use crate::labels::PatchRef;
use crate::math::{self, Matrix};
use crate::{Result, work};
use std::sync::Arc;

/// Where descriptions are kept: in memory for the command, in storage for the page.
pub trait FeatureSource: Sync {
    fn image_features(&self, image: usize) -> Result<Arc<ImageFeatures>>;
}

impl FeatureSource for Vec<Arc<ImageFeatures>> {
    fn image_features(&self, image: usize) -> Result<Arc<ImageFeatures>> {
        Ok(self[image].clone())
    }
}

#[derive(Clone, Copy)]
pub struct FeatureReader<'a> {
    pub config: &'a FeatureConfig,
    pub source: &'a dyn FeatureSource,
}

impl FeatureReader<'_> {
    /// Calls `read` on the expanded rows of `patch_refs`, which are sorted, in blocks of whole images.
    pub fn scan<T: Send>(
        &self,
        stage: &str,
        patch_refs: &[PatchRef],
        read: impl Fn(Matrix) -> T + Send + Sync,
    ) -> Result<Vec<T>> {
        let mut blocks: Vec<(usize, Vec<&[PatchRef]>)> = Vec::new();
        for image in patch_refs.chunk_by(|a, b| a.image == b.image) {
            match blocks.last_mut() {
                Some((rows, images)) if *rows < 256 && (self.config.unit.is_image() || images.len() < 4) => {
                    *rows += image.len();
                    images.push(image);
                }
                _ => blocks.push((image.len(), vec![image])),
            }
        }
        work::try_map(stage, blocks.len(), |block| {
            let expand = |patch_refs: &&[PatchRef]| {
                let picks: Vec<usize> = patch_refs.iter().map(|patch_ref| patch_ref.patch as usize).collect();
                Ok(self
                    .config
                    .expand(&*self.source.image_features(patch_refs[0].image as usize)?, Some(&picks))
                    .into_owned())
            };
            let mut parts: Vec<Matrix> = blocks[block].1.iter().map(expand).collect::<Result<_>>()?;
            Ok(read(if parts.len() == 1 { parts.remove(0) } else { math::stack(&parts, self.config.expanded_dims()) }))
        })
    }

    /// One value for each place.
    pub fn map<T: Send>(
        &self,
        stage: &str,
        patch_refs: &[PatchRef],
        read: impl Fn(Matrix) -> Vec<T> + Send + Sync,
    ) -> Result<Vec<T>> {
        Ok(self.scan(stage, patch_refs, read)?.into_iter().flatten().collect())
    }

    pub fn rows(&self, patch_refs: &[PatchRef], transform: &FeatureTransform) -> Result<Matrix> {
        let dims = transform.output_dims(self.config.expanded_dims()).unwrap_or(0);
        Ok(math::stack(&self.scan("Reading features", patch_refs, |rows| transform.apply(&rows).into_owned())?, dims))
    }
}
