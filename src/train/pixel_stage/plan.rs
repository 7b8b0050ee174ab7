//! What the labels decide about the pixel stage, before any pixel is read.

use super::sampling::{Budget, PixelLabels};
use crate::Result;
use crate::features::{FeatureSource, Scale};
use crate::labels::{Label, Layer, Layout, Origin, is_finer_than_patches, thinnest_width};
use crate::model::PixelScale;
use crate::train::{Effort, LabelledImage, PatchLabels, TrainingSpec};
use itertools::Itertools;
use std::collections::HashSet;

/// Direct labels that cover this much of their images are masks, whose borders are true. Less is strokes.
const MIN_SHARE_OF_MASKS: f32 = 0.25;
/// In patches. A wider stroke says no more than the patches under it do.
const MAX_STROKE_WIDTH: f32 = 4.0;
/// An image is shrunk only while the thinnest class stays this many pixels wide,
const MIN_SHRUNK_WIDTH: f32 = 6.0;
/// and at native scale while its long side stays this long.
const MIN_SHRUNK_SIDE: f32 = 1024.0;

/// What most of the labelled pixels come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Teaching {
    Masks,
    Strokes,
    /// With some direct labels beside them.
    Clusters,
}

pub struct Plan {
    pub labels: Vec<PixelLabels>,
    pub teaching: Teaching,
    /// The width of the thinnest class's direct labels.
    pub patches_wide: f32,
    pub scale: PixelScale,
    pub budget: Budget,
    pub steps: usize,
}

impl Plan {
    /// `None` where pixels have nothing to add. `can_test` tells whether images are held out to judge the stage by.
    pub fn resolve(
        spec: &TrainingSpec,
        patch_labels: &[PatchLabels],
        source: &dyn FeatureSource,
        effort: Effort,
        can_test: bool,
    ) -> Result<Option<Self>> {
        let image_of = |own: &PatchLabels| {
            let found = spec.labelled_images.binary_search_by_key(&own.image, |image| image.image);
            &spec.labelled_images[found.expect("patch labels come from a labelled image")]
        };
        let images = patch_labels.iter().map(image_of).collect_vec();
        let Some(width) = thinnest_width(images.iter().map(|image| &*image.layer)) else { return Ok(None) };
        if images.iter().all(|image| has_only_whole_patches(image)) {
            return Ok(None);
        }
        let images = images.into_iter().zip(patch_labels).map(|(image, own)| filled_in(image, own)).collect_vec();
        let mean =
            |of: fn(&Layout) -> f32| images.iter().map(|image| of(&image.layout)).sum::<f32>() / images.len() as f32;
        let patches_wide = width / mean(Layout::patch_side);
        let is_fine = is_finer_than_patches(patches_wide);
        let teaching = teaching(&images);
        let is_wanted = match teaching {
            Teaching::Masks => can_test || is_fine,
            Teaching::Strokes => patches_wide < MAX_STROKE_WIDTH,
            Teaching::Clusters => is_fine,
        };
        if !is_wanted {
            return Ok(None);
        }

        let long_side = mean(|layout| layout.area.width.max(layout.area.height) as f32);
        let shrinkage = (width / MIN_SHRUNK_WIDTH).max(1.0);
        let scale = match spec.config.scale {
            Scale::Native => PixelScale::Shrunk(shrinkage.min(long_side / MIN_SHRUNK_SIDE).max(1.0) as usize),
            Scale::Fit(side) => PixelScale::Fit(((long_side / shrinkage) as usize).clamp(side, *Scale::SIDES.end())),
        };

        let mut labels = Vec::new();
        for (image, own) in images.iter().zip(patch_labels) {
            let Layout { width, height, .. } = image.layout;
            labels.push(PixelLabels {
                image: image.image,
                group: own.group,
                layout: scale.applied_to(&spec.config, width, height).layout(width, height),
                layer: trusted(&source.empty_pixels(image.image)?.erased_from(&image.layer), &image.layout, own),
            });
        }
        let (points, megapixels, steps) = match (effort, teaching) {
            (Effort::Quick { .. }, _) => (4000, 2, 120),
            (_, Teaching::Masks) => (120_000, 40, 3000),
            (_, Teaching::Strokes | Teaching::Clusters) => (24_000, 16, 500),
        };
        let budget = Budget { points, pixels: megapixels * 1_000_000 };
        Ok(Some(Self { labels, teaching, patches_wide, scale, budget, steps }))
    }
}

/// Whether its direct labels were given to patches, as in a selection or a spot check, and so say nothing of pixels.
fn has_only_whole_patches(image: &LabelledImage) -> bool {
    let patches = image.layer.patch_labels(&image.layout);
    let direct = |label: Label| label.is_taught_directly().then_some(label);
    image.layer.map(direct) == Layer::from_patches(&image.layout, |patch| patches[patch].and_then(direct))
}

/// With the labels by the cluster that only its `patches` have, which a superseded painting gave them.
fn filled_in(image: &LabelledImage, patches: &PatchLabels) -> LabelledImage {
    let by_cluster = |patch: usize| patches.labels[patch].filter(|label| label.origin == Origin::Cluster);
    let layer = Layer::from_patches(&image.layout, by_cluster).combine(&image.layer, Label::over);
    LabelledImage { layer: layer.into(), ..*image }
}

fn teaching(images: &[LabelledImage]) -> Teaching {
    let mut direct = 0;
    let mut by_cluster = 0;
    let mut of_brushed_images = 0;
    for image in images {
        let before = direct;
        for (rect, label) in image.layer.rects().filter(|(_, label)| label.is_taught()) {
            *(if label.origin == Origin::Direct { &mut direct } else { &mut by_cluster }) += rect.pixels();
        }
        if direct > before {
            of_brushed_images += image.layout.area.pixels();
        }
    }
    if by_cluster > direct {
        Teaching::Clusters
    } else if direct as f32 >= MIN_SHARE_OF_MASKS * of_brushed_images as f32 {
        Teaching::Masks
    } else {
        Teaching::Strokes
    }
}

/// The labels on the `patches` that are trained on. One by the cluster is only roughly right at its border, so it counts
/// where no other class lies next to it, unless its class has no such place in the image.
fn trusted(layer: &Layer, layout: &Layout, patches: &PatchLabels) -> Layer {
    let class_at = |patch: usize| patches.labels[patch].map(|label| label.class);
    let is_inner = |patch: usize| patches.around(patch).filter_map(class_at).all_equal();
    let is_rough = |patch: &usize| patches.labels[*patch].is_some_and(|label| label.origin != Origin::Direct);
    let inner: HashSet<usize> = (0..patches.labels.len()).filter(is_rough).filter(|&patch| is_inner(patch)).collect();
    let with_inner: HashSet<_> = inner.iter().map(|&patch| class_at(patch)).collect();
    let is_trusted = |patch| !is_rough(&patch) || inner.contains(&patch) || !with_inner.contains(&class_at(patch));
    let by_patch = Layer::from_patches(layout, |patch| patches.labels[patch].filter(|_| is_trusted(patch)));
    let keep = |label: Option<Label>, of_patch: Option<Label>| {
        label.filter(|label| label.is_taught() && of_patch.is_some_and(|of_patch| of_patch.origin <= label.origin))
    };
    layer.combine(&by_patch, keep)
}
