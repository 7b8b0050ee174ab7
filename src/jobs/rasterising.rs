//! Jobs that turn run-length layers into a label for each patch, or into pixels for the screen.

use super::{Host, Job};
use crate::Result;
use crate::imaging::{Mask, Picture};
use crate::labels::{Class, Label, Layer, Layout, Origin, Run};
use serde::{Deserialize, Serialize};
use std::ops::Range;
use std::sync::Arc;

/// The opacity of a class's colour over an image: clear to see, and leaving the texture to be seen too.
pub const TINT_OPACITY: u8 = 120;
/// Direct labels are stronger and suggestions striped, so that the three can be told apart.
const DIRECT_OPACITY: u8 = 165;
const STRIPE_OPACITY: u8 = 190;
const STRIPE_PERIOD: usize = 8;
const STRIPE_WIDTH: usize = 3;
/// Direct labels over a result add to its tint.
const OVER_RESULT_OPACITY: u8 = 90;
const ERROR_COLOUR: [u8; 4] = [255, 32, 96, 200];
/// The long side of a drawn layer: enough for fine stripes on a small image, and about a screen's for a large one.
const MIN_SIDE: usize = 600;
const MAX_SIDE: usize = 1100;

/// For each image, the labels of its patches. They come as runs, which are quicker to send and to read.
#[derive(Serialize, Deserialize)]
pub struct LabelPatches(pub Vec<(Layout, Arc<Layer>)>);

impl Job for LabelPatches {
    type Output = Vec<Vec<Run>>;

    fn run(self, _: &dyn Host) -> Result<Self::Output> {
        let runs = |(layout, layer): &(Layout, Arc<Layer>)| {
            layer.patch_labels(layout).chunk_by(|a, b| a == b).map(|run| (run.len() as u32, run[0])).collect()
        };
        Ok(self.0.iter().map(runs).collect())
    }
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub enum LayerStyle {
    /// In the colours of these classes.
    AllLabels(Vec<Class>),
    DirectLabels(Vec<Class>),
    /// Where the layer differs from this mask, at the mask's size.
    Errors(Mask),
}

/// Draws the layer of an image of this size, at a size for the screen.
#[derive(Serialize, Deserialize)]
pub struct DrawLayer {
    pub layer: Arc<Layer>,
    pub width: usize,
    pub height: usize,
    pub style: LayerStyle,
}

#[derive(Serialize, Deserialize)]
pub struct DrawnLayer {
    pub width: usize,
    #[serde(with = "serde_bytes")]
    pub rgba: Vec<u8>,
}

impl Job for DrawLayer {
    type Output = DrawnLayer;

    fn run(self, _: &dyn Host) -> Result<DrawnLayer> {
        let (width, height) = match &self.style {
            LayerStyle::Errors(mask) => (mask.width, mask.height),
            _ => Picture::fitted_size(self.width, self.height, self.width.max(self.height).clamp(MIN_SIDE, MAX_SIDE)),
        };
        let mut pixels = vec![[0; 4]; width * height];
        for (rect, label) in self.layer.rects() {
            let colour = self.style.colour(label);
            let columns = rescaled(rect.x..rect.x + rect.width, self.width, width);
            for y in rescaled(rect.y..rect.y + rect.height, self.height, height) {
                for x in columns.clone().filter(|&x| self.style.covers(label, x, y)) {
                    pixels[y * width + x] = colour;
                }
            }
        }
        Ok(DrawnLayer { width, rgba: pixels.into_flattened() })
    }
}

impl LayerStyle {
    fn colour(&self, label: Label) -> [u8; 4] {
        let (classes, opacity) = match (self, label.origin) {
            (Self::Errors(_), _) => return ERROR_COLOUR,
            (Self::DirectLabels(classes), _) => (classes, OVER_RESULT_OPACITY),
            (Self::AllLabels(classes), Origin::Direct) => (classes, DIRECT_OPACITY),
            (Self::AllLabels(classes), Origin::Suggested) => (classes, STRIPE_OPACITY),
            (Self::AllLabels(classes), Origin::Cluster | Origin::Answer) => (classes, TINT_OPACITY),
        };
        let class = classes.iter().find(|class| class.id == label.class);
        let [red, green, blue] = class.map(|class| class.colour).unwrap_or_default();
        [red, green, blue, opacity]
    }

    /// Whether that pixel of the drawing, which has this label, gets its colour.
    fn covers(&self, label: Label, x: usize, y: usize) -> bool {
        match self {
            Self::AllLabels(_) => label.origin != Origin::Suggested || (x + y) % STRIPE_PERIOD < STRIPE_WIDTH,
            Self::DirectLabels(_) => label.origin == Origin::Direct,
            Self::Errors(mask) => label.class != u16::from(mask.at(x, y)),
        }
    }
}

/// The same stretch of a side that is `to` pixels long instead of `from`.
fn rescaled(span: Range<usize>, from: usize, to: usize) -> Range<usize> {
    let edge = |at: usize| (at as f64 * to as f64 / from as f64).round() as usize;
    edge(span.start)..edge(span.end)
}
