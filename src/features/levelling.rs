//! Whether brightness should count from each image's own mean, as it should where exposure varies and means nothing.

use super::block::{CHROMA, LIGHTNESS};
use super::{Blocks, Resolution};
use crate::math::Matrix;
use itertools::Itertools;

/// A classifier's lightness is levelled only if that parts the classes this many times as well.
const MIN_GAIN: f32 = 1.5;
/// The lightness of 3x3 patches varies a ninth as much as that of one where it is only noise. Above this it is structure.
const MIN_SHARE_OF_STRUCTURE: f32 = 0.3;
/// A variance of chroma that does not show.
const CHROMA_NOISE: f32 = 0.01;

/// How much of a quantity's variance lies between some groups, and how much within them.
#[derive(Clone, Copy, Debug)]
pub struct Variances {
    pub between: f32,
    pub within: f32,
}

impl Variances {
    /// Of values that each come with their group.
    pub fn of<G: Ord + Copy>(values: impl IntoIterator<Item = (G, f32)>) -> Self {
        let values = values.into_iter().sorted_by_key(|&(group, _)| group).collect_vec();
        let mean =
            |values: &[(G, f32)]| values.iter().map(|&(_, value)| f64::from(value)).sum::<f64>() / values.len() as f64;
        let overall = mean(&values);
        let mut between = 0.0;
        let mut within = 0.0;
        for group in values.chunk_by(|a, b| a.0 == b.0) {
            let own = mean(group);
            between += group.len() as f64 * (own - overall).powi(2);
            within += group.iter().map(|&(_, value)| (f64::from(value) - own).powi(2)).sum::<f64>();
        }
        Self { between: (between / values.len() as f64) as f32, within: (within / values.len() as f64) as f32 }
    }

    /// Fisher's ratio, with `noise` as further variance within the groups.
    pub fn separation(self, noise: f32) -> f32 {
        self.between / (self.within + noise).max(f32::MIN_POSITIVE)
    }
}

/// Each local column of lightness, with the column that holds the lightness of its whole image.
pub fn all(blocks: &Blocks) -> Vec<[usize; 2]> {
    let of_images = blocks.columns(|block| block.name == LIGHTNESS && block.resolution == Resolution::Image);
    let local = blocks.columns(|block| block.name == LIGHTNESS && block.is_local());
    // A family lists its image's blocks after its local ones.
    local.into_iter().filter_map(|column| Some([column, *of_images.iter().find(|&&image| image > column)?])).collect()
}

/// The [`baselines`](super::FeatureTransform::baselines) for a classifier of these full `rows`.
pub fn for_classes(blocks: &Blocks, rows: &Matrix, labels: &[u16]) -> Vec<[usize; 2]> {
    let is_better = |pairs: &&[[usize; 2]]| {
        let [own, image] = pairs[0].map(|column| rows.column(column));
        let plain = Variances::of(labels.iter().zip(own.iter().copied()));
        let levelled = Variances::of(labels.iter().zip(&own - &image));
        levelled.separation(0.0) > MIN_GAIN * plain.separation(0.0)
    };
    all(blocks).chunk_by(|a, b| a[1] == b[1]).filter(is_better).flatten().copied().collect()
}

/// The same for a map, which has no labels to go by. Images must differ in lightness more than the parts of one do, but
/// not in colour, and each must have parts: one that is all of one material has none, and keeps its lightness.
pub fn for_map(blocks: &Blocks, rows: &Matrix) -> Vec<[usize; 2]> {
    let chroma = blocks.columns(|block| block.name == CHROMA && block.resolution == Resolution::Neighbourhood);
    let is_better = |pairs: &&[[usize; 2]]| {
        let &&[[own, image], [near, _], ..] = pairs else { return false };
        // The rows of one image are those with the same mean.
        let images = rows.column(image).mapv(f32::to_bits);
        let by_image = |column| Variances::of(images.iter().zip(rows.column(column).iter().copied()));
        let near = by_image(near);
        near.separation(0.0) > 1.0
            && near.within > MIN_SHARE_OF_STRUCTURE * by_image(own).within
            && chroma.iter().all(|&column| by_image(column).separation(CHROMA_NOISE) < 1.0)
    };
    all(blocks).chunk_by(|a, b| a[1] == b[1]).filter(is_better).flatten().copied().collect()
}
