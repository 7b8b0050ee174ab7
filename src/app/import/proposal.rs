//! The features that suit a project's images, as these come in.

use textonic::features::FeatureConfig;
use textonic::imaging::IntensityRange;
use textonic::project::Document;

/// The intensity range is widened only for images that need this much more, as every feature must then be made again.
const RANGE_TOLERANCE: f32 = 1.5;

/// For a project's first images. The features themselves may have been chosen already.
pub fn proposed_config(document: &Document, is_whole: Option<bool>) -> FeatureConfig {
    let headers = document.headers();
    let is_whole = is_whole.unwrap_or_else(|| FeatureConfig::suits_whole_images(&headers));
    let FeatureConfig { features, range, .. } = document.settings.config.clone();
    FeatureConfig { features, range, ..FeatureConfig::propose(&headers, is_whole) }.with_fitting_patch(&headers)
}

/// For later images, which the document already has: with room for their values and their patches.
pub fn widened_config(document: &Document, new_ranges: impl Iterator<Item = IntensityRange>) -> FeatureConfig {
    let config = &document.settings.config;
    let width = |range: IntensityRange| range.white - range.black;
    let is_beyond =
        |new: &IntensityRange| config.range.is_none_or(|old| width(new.union(old)) > RANGE_TOLERANCE * width(old));
    let range = new_ranges.filter(is_beyond).chain(config.range).reduce(IntensityRange::union);
    FeatureConfig { range, ..config.clone() }.within_limits(&document.headers())
}
