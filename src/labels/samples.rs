//! The patches of many images under one numbering.

use super::Layout;
use crate::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// One sample: an image by its index, and a patch of its grid. A whole image is patch 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct PatchRef {
    pub image: u32,
    pub patch: u32,
}

/// Numbers the patches of all images in one run, image after image.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SampleIndex {
    pub layouts: Vec<Layout>,
    /// For each image, the number after that of its last patch.
    ends: Vec<u32>,
}

impl SampleIndex {
    pub const MAX_SAMPLES: u64 = 5_000_000;

    pub fn new(layouts: Vec<Layout>) -> Result<Self> {
        let total: u64 = layouts.iter().map(|layout| layout.grid.count() as u64).sum();
        ensure!(
            total <= Self::MAX_SAMPLES,
            "{total} patches are past the limit of 5 million; use larger patches or fewer images"
        );
        let mut ends = Vec::with_capacity(layouts.len());
        let mut end = 0;
        for layout in &layouts {
            end += layout.grid.count() as u32;
            ends.push(end);
        }
        Ok(Self { layouts, ends })
    }

    pub fn count(&self) -> usize {
        self.ends.last().map_or(0, |&end| end as usize)
    }

    pub fn all(&self) -> Vec<u32> {
        (0..self.count() as u32).collect()
    }

    pub fn samples(&self, image: usize) -> Range<usize> {
        let end = self.ends[image] as usize;
        end - self.layouts[image].grid.count()..end
    }

    pub fn patch_ref(&self, sample: u32) -> PatchRef {
        let image = self.ends.partition_point(|&end| end <= sample);
        PatchRef { image: image as u32, patch: sample - self.samples(image).start as u32 }
    }

    pub fn sample(&self, patch_ref: PatchRef) -> u32 {
        self.samples(patch_ref.image as usize).start as u32 + patch_ref.patch
    }

    pub fn patch_refs(&self, samples: &[u32]) -> Vec<PatchRef> {
        samples.iter().map(|&sample| self.patch_ref(sample)).collect()
    }
}
