//! The pixels of an image that hold no data. They are never trained on, classified or counted.

use super::{IGNORED, Label, Layer, Layout};
use crate::imaging::mask::UNLABELLED;
use crate::imaging::{Mask, Plane, Rect};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The default has none.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EmptyPixels {
    /// At the image's size, with a label where it is empty.
    layer: Option<Arc<Layer>>,
    /// The patches without any data, rising.
    patches: Vec<u32>,
}

impl EmptyPixels {
    pub fn of(is_empty: &Plane<bool>, layout: &Layout) -> Self {
        let layer = Layer::from_plane(is_empty, |is_empty| is_empty.then_some(Label::direct(IGNORED)));
        Self { layer: Some(Arc::new(layer)), patches: Vec::new() }.on(layout)
    }

    /// The same pixels under another grid of patches.
    pub fn on(&self, layout: &Layout) -> Self {
        let Some(layer) = &self.layer else { return Self::default() };
        let everywhere = Arc::new(Layer::filled(layout.width, layout.height, Some(Label::direct(0))));
        let with_data = self.erased_from(&everywhere).patch_labels(layout);
        let patches = (0..).zip(with_data).filter(|(_, label)| label.is_none()).map(|(patch, _)| patch);
        Self { layer: Some(layer.clone()), patches: patches.collect() }
    }

    pub fn any(&self) -> bool {
        self.layer.is_some()
    }

    /// The patches without any data, rising.
    pub fn patches(&self) -> &[u32] {
        &self.patches
    }

    pub fn covers_patch(&self, patch: usize) -> bool {
        self.patches.binary_search(&(patch as u32)).is_ok()
    }

    /// The image's labels, without those on empty pixels.
    pub fn erased_from(&self, labels: &Arc<Layer>) -> Arc<Layer> {
        match &self.layer {
            Some(empty) => Arc::new(labels.combine(empty, |label, empty| label.filter(|_| empty.is_none()))),
            None => labels.clone(),
        }
    }

    /// How many lie in the area.
    pub fn count_in(&self, area: Rect) -> u64 {
        self.rects().filter_map(|rect| rect.intersection(area)).map(Rect::pixels).sum()
    }

    /// Makes them unlabelled in a mask of any size that covers the image.
    pub fn clear(&self, mask: &mut Mask, layout: &Layout) {
        let along = |start: usize, len: usize, from: usize, to: usize| {
            let edge = |at: usize| (at as f64 * to as f64 / from as f64).round() as usize;
            (edge(start), edge(start + len) - edge(start))
        };
        for rect in self.rects() {
            let (x, width) = along(rect.x, rect.width, layout.width, mask.width);
            let (y, height) = along(rect.y, rect.height, layout.height, mask.height);
            mask.fill(Rect { x, y, width, height }, UNLABELLED);
        }
    }

    pub fn rects(&self) -> impl Iterator<Item = Rect> {
        self.layer.iter().flat_map(|layer| layer.rects()).map(|(rect, _)| rect)
    }
}
