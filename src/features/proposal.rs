//! The unit, scale and patch size that suit a set of images, judged from their headers.

use crate::features::{FeatureConfig, Scale};
use crate::imaging::Header;
use crate::labels::Unit;

const PATCHES_ACROSS: usize = 64;

fn long_side(headers: &[&Header]) -> usize {
    let sides = headers.iter().map(|header| header.width.max(header.height) as f32).collect();
    crate::math::quantile(sides, 0.5).unwrap_or(512.0) as usize
}

fn mostly(headers: &[&Header], holds: impl Fn(&Header) -> bool) -> bool {
    2 * headers.iter().filter(|header| holds(header)).count() > headers.len()
}

impl FeatureConfig {
    /// Many small grey or square images are samples of one texture each, and anything else is a scene.
    pub fn suits_whole_images(headers: &[&Header]) -> bool {
        headers.len() >= 12
            && long_side(headers) <= 300
            && mostly(headers, |header| !header.colour || header.width == header.height)
    }

    /// Photographs are fitted to a size, so that one model serves any camera. Instruments' images keep their pixels.
    pub fn propose(headers: &[&Header], whole: bool) -> Self {
        let side = long_side(headers);
        let are_photographs = mostly(headers, |header| header.colour && !header.deep);
        let scale = match whole {
            true if are_photographs && side > 640 => Scale::Fit(512),
            // Enlarged further, a patch would cover less than one of the image's own pixels.
            false if are_photographs => Scale::Fit(side.clamp((3 * side).clamp(16, 256), 512)),
            _ => Scale::Native,
        };
        let unit = if whole { Unit::Image } else { Unit::Patch(Self::propose_patch(headers, scale)) };
        Self { scale, unit, ..Self::default() }
    }

    pub fn propose_patch(headers: &[&Header], scale: Scale) -> usize {
        let side = if let Scale::Fit(side) = scale { side } else { long_side(headers) };
        ((side + PATCHES_ACROSS / 2) / PATCHES_ACROSS).clamp(3, 64)
    }

    /// A patch size for these features: plain histograms need enough pixels to fill their bins.
    pub fn with_fitting_patch(self, headers: &[&Header]) -> Self {
        let fine = Self::propose_patch(headers, self.scale);
        let side = if self.features.resolved(true).is_scene() { fine } else { (2 * fine).clamp(12, 64) };
        if self.unit.is_patch() { Self { unit: Unit::Patch(side), ..self } } else { self }
    }
}
