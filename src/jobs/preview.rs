//! Jobs whose results are looked at: masks for the screen, close-ups and the inspector.

use super::{FeatureStore, Host, Job, ModelPart, Opaque, Original, Span, importing};
use crate::features::inspection::Inspection;
use crate::features::{FeatureReader, FeatureSource};
use crate::imaging::{Mask, Picture, Rect, look::Look};
use crate::labels::{Grid, PatchRef};
use crate::model::{Detail, Segmenting};
use crate::{Result, math};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// A larger mask would be slow to draw after every label.
const MAX_MASK_SIDE: usize = 2048;
/// Thin things would break up in that, so they are worth the wait up to this size.
const MAX_FINE_MASK_SIDE: usize = 4096;

/// The model's result for the store's one image: the very pixels of its export, unless the image is larger than a screen.
#[derive(Serialize, Deserialize)]
pub struct Preview {
    pub store: FeatureStore,
    pub model: ModelPart,
    pub detail: Detail,
    /// For a first look, only this part of the image is classified pixel by pixel.
    pub part: Option<Rect>,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Previewed {
    pub mask: Arc<Opaque<Mask>>,
    /// For each patch, how narrowly its class won, from 0 (clearly) to 1.
    pub doubts: Vec<f32>,
}

impl Job for Preview {
    type Output = Previewed;

    fn run(self, host: &dyn Host) -> Result<Previewed> {
        let model = self.model.load(host)?;
        let store = self.store.open(host);
        let features = store.image_features(0)?;
        let layout = features.layout;
        let probabilities = model.probabilities(&features, self.detail);
        let classified = model.pixels.as_ref().map_or(0, |stage| {
            let config = stage.scale.applied_to(&model.config, layout.width, layout.height);
            let grid = config.layout(layout.width, layout.height).grid;
            grid.width.max(grid.height)
        });
        let side = layout.width.max(layout.height).min(classified.clamp(MAX_MASK_SIDE, MAX_FINE_MASK_SIDE));
        let size = Picture::fitted_size(layout.width, layout.height, side);
        let image = Segmenting {
            features: &features,
            probabilities: &probabilities,
            detail: self.detail,
            original: &|| store.picture(0),
        };
        let mask = model.segment_part(&image, size, self.part.unwrap_or(layout.area))?;
        let mut doubts: Vec<f32> =
            math::rows(&model.for_masks(&probabilities)).map(|shares| 1.0 - math::margin(shares)).collect();
        for &patch in features.empty.patches() {
            doubts[patch as usize] = 0.0;
        }
        Ok(Previewed { mask: Arc::new(Opaque::of(&mask)), doubts })
    }
}

/// Makes the previews of images anew, of other channels.
#[derive(Serialize, Deserialize)]
pub struct ShowChannels {
    pub images: Vec<(Original, Grid)>,
    pub shown_channels: Vec<usize>,
}

impl Job for ShowChannels {
    /// Where each JPEG is in the blob.
    type Output = Vec<Span>;

    fn run(self, host: &dyn Host) -> Result<Vec<Span>> {
        let show = |(original, grid): &(Original, Grid)| {
            Ok(host.emit(&importing::preview(&original.picture(host)?, *grid, &self.shown_channels)?))
        };
        self.images.iter().map(show).collect()
    }
}

/// Part of an original as RGBA, at most `side` pixels long.
#[derive(Serialize, Deserialize)]
pub struct Magnify {
    pub original: Original,
    pub area: Rect,
    pub side: usize,
    pub look: Look,
    pub shown_channels: Vec<usize>,
}

impl Job for Magnify {
    /// The width and height of the pixels in the blob.
    type Output = (usize, usize);

    fn run(self, host: &dyn Host) -> Result<(usize, usize)> {
        let whole = self.original.picture(host)?;
        let whole = whole.shown(&self.shown_channels);
        let part = whole.cropped(self.area);
        let part = part.shrunk_for(part.width.max(part.height), self.side);
        host.emit(&self.look.render(&part, &whole));
        Ok((part.width, part.height))
    }
}

/// What the first ring of the features sees around one patch.
#[derive(Serialize, Deserialize)]
pub struct Inspect {
    pub store: FeatureStore,
    pub original: Original,
    pub patch_ref: PatchRef,
    /// Samples of its class, to compare with.
    pub kin: Vec<PatchRef>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspected {
    pub window: Inspection,
    /// The patch's own features, and the mean of those of its class.
    pub features: Vec<f32>,
    pub kin_features: Option<Vec<f32>>,
}

impl Job for Inspect {
    type Output = Inspected;

    fn run(self, host: &dyn Host) -> Result<Inspected> {
        let store = self.store.open(host);
        let picture = self.original.picture(host)?;
        Ok(Inspected {
            window: Inspection::new(&self.store.config, &picture, self.patch_ref.patch as usize)?,
            features: mean_features(store.reader(), &[self.patch_ref])?,
            kin_features: if self.kin.is_empty() { None } else { Some(mean_features(store.reader(), &self.kin)?) },
        })
    }
}

fn mean_features(reader: FeatureReader, patch_refs: &[PatchRef]) -> Result<Vec<f32>> {
    let rows = reader.rows(patch_refs, &reader.config.local_columns())?;
    Ok(math::mean(rows.view()).to_vec())
}
