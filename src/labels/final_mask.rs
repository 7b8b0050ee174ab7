//! The one mask that the screen, the exports and the measurements show. Evaluation takes the model's result alone.

use super::{Class, IGNORED, Label, Layer, Layout};
use crate::imaging::mask::{self, UNLABELLED};
use crate::imaging::{Mask, Rect};
use serde::{Deserialize, Serialize};

/// The model's `result` with the person's direct labels over it, and with what they ignore as unlabelled.
///
/// The result may be of any size that covers the image. The classes' ids must fit a byte.
pub fn final_mask(mut result: Mask, labels: &Layer, layout: &Layout) -> Mask {
    for (rect, label) in overrides(labels, layout) {
        let id = if label.class == IGNORED { UNLABELLED } else { label.class as u8 };
        result.fill(rect.rescaled((layout.width, layout.height), (result.width, result.height)), id);
    }
    result
}

/// The labels that overrule the model, as far as the crop leaves them.
pub fn overrides<'a>(labels: &'a Layer, layout: &Layout) -> impl Iterator<Item = (Rect, Label)> + use<'a> {
    let area = layout.area;
    let overriding = labels.rects().filter(|(_, label)| label.overrides_model());
    overriding.filter_map(move |(rect, label)| Some((rect.intersection(area)?, label)))
}

/// The pixels that shares are taken of: all that are neither cropped nor ignored.
pub fn counted_pixels(labels: Option<&Layer>, layout: &Layout) -> u64 {
    let overriding = labels.into_iter().flat_map(|labels| overrides(labels, layout));
    let ignored = overriding.filter(|(_, label)| label.class == IGNORED);
    layout.area.pixels() - ignored.map(|(rect, _)| rect.pixels()).sum::<u64>()
}

/// How much of a mask each of some classes covers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Areas {
    /// For each class.
    pub pixels: Vec<u64>,
    /// All those pixels, and those that a model of one class does not know.
    pub counted: u64,
}

impl Areas {
    pub fn of(mask: &Mask, classes: &[Class]) -> Self {
        let by_id = mask::areas(mask);
        let pixels: Vec<u64> = classes.iter().map(|class| by_id[usize::from(class.id)]).collect();
        Self { counted: pixels.iter().sum(), pixels }
    }

    pub fn shares(&self) -> impl Iterator<Item = f64> {
        self.pixels.iter().map(|&pixels| pixels as f64 / self.counted.max(1) as f64)
    }
}
