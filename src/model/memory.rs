//! How much memory an answer takes, for those who work on several images at once. The figures are measured ones.

use super::{Model, Wanted, sections};
use crate::imaging::Header;

/// For each pixel of an image: its mask, and what is made on the way to that.
const MASK_BYTES: u64 = 3;
/// For each pixel that features are taken from, and for each that the pixel stage has in work.
const FEATURE_BYTES: u64 = 8;
const STAGE_BYTES: u64 = 50;
/// Four tiles with their margins.
const MAX_STAGE_PIXELS: u64 = 9_500_000;
/// The network's work on one tile.
const NETWORK_BYTES: u64 = 40_000_000;

impl Model {
    /// The most that is held at once from decoding such an image to its answer, roughly.
    pub fn working_bytes(&self, image: &Header, wanted: Wanted) -> u64 {
        let config = &self.config;
        let layout = config.layout(image.width, image.height);
        let decoded = image.channel_names().len() as u64 * if image.deep { 4 } else { 1 };
        let scores = if self.detector.is_some() { 2 * size_of::<f32>() } else { 0 };
        let probabilities = if wanted == Wanted::Mask { 0 } else { (self.classes.len() + 1) * size_of::<u16>() };
        let of_image = layout.pixels() * (decoded + MASK_BYTES + (scores + probabilities) as u64);

        let is_sectioned = sections::are_needed(self, &layout);
        let patches = if is_sectioned { 2 * sections::SIDE.pow(2) } else { layout.grid.count() } as u64;
        let scaled = layout.grid.width as u64 * layout.grid.height as u64 * patches / layout.grid.count() as u64;
        let rows = patches * (config.spec().stored_blocks().dims() * size_of::<f32>()) as u64;
        let of_features = (scaled * FEATURE_BYTES + rows) * config.channels.used.len().max(1) as u64;

        let of_stage = self.pixels.as_ref().map_or(0, |stage| {
            let grid = stage.scale.applied_to(config, image.width, image.height).layout(image.width, image.height).grid;
            STAGE_BYTES * MAX_STAGE_PIXELS.min(grid.width as u64 * grid.height as u64)
        });
        of_image + of_features + of_stage + if config.uses_network() { NETWORK_BYTES } else { 0 }
    }
}
