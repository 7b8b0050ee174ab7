//! The features that suit a project's images, as these come in.

use textonic::features::FeatureConfig;
use textonic::imaging::IntensityRange;
use textonic::project::Document;

/// For a project's first images. The features themselves may have been chosen already.
pub fn proposed_config(document: &Document, is_whole: Option<bool>) -> FeatureConfig {
    let headers = document.headers();
    let is_whole = is_whole.unwrap_or_else(|| FeatureConfig::suits_whole_images(&headers));
    let features = document.settings.config.features.clone();
    FeatureConfig { features, ..FeatureConfig::propose(&headers, is_whole) }.with_fitting_patch(&headers)
}

/// For later images, which the document already has: with room for their values and their patches.
pub fn widened_config(document: &Document, new_ranges: impl Iterator<Item = IntensityRange>) -> FeatureConfig {
    document.settings.config.clone().widened(&document.headers(), new_ranges)
}
