//! Jobs that turn run-length layers into a label for each patch, or into pixels for the screen.

use super::{Host, Job, Opaque};
use crate::Result;
use crate::imaging::mask::{self, UNLABELLED};
use crate::imaging::{Mask, Picture, Plane, Rect};
use crate::labels::{Class, ClassId, Label, Layer, Layout, Origin, Run, final_mask, overrides};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// The opacity of a class's colour over an image: clear to see, and leaving the texture to be seen too.
pub const TINT_OPACITY: u8 = 120;
/// Direct labels are stronger and suggestions striped, so that the three can be told apart.
const DIRECT_OPACITY: u8 = 165;
const STRIPE_OPACITY: u8 = 190;
const STRIPE_PERIOD: usize = 8;
const STRIPE_WIDTH: usize = 3;
/// Borders in a result are nearly solid, so that classes of like colour still part.
const BORDER_OPACITY: u8 = 235;
const ERROR_COLOUR: Rgba = [255, 32, 96, 200];
const TRANSPARENT: Rgba = [0; 4];
/// The long side of a drawing: enough for fine stripes and borders on a small image, and for labels about a screen's.
const MIN_SIDE: usize = 600;
const MAX_SIDE_OF_LABELS: usize = 1100;

type Rgba = [u8; 4];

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
pub enum Overlay {
    Labels(Arc<Layer>),
    /// The [`final_mask`] of a model's result and these labels.
    Result(Arc<Opaque<Mask>>, Option<Arc<Layer>>),
    /// Where a model's result differs from this ground truth.
    Errors(Arc<Opaque<Mask>>, Arc<Layer>),
}

/// Draws what lies over an image, at a size for the screen.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct DrawOverlay {
    pub layout: Layout,
    /// With one that stands for what is ignored.
    pub classes: Vec<Class>,
    pub overlay: Overlay,
}

#[derive(Serialize, Deserialize)]
pub struct Drawing {
    pub width: usize,
    #[serde(with = "serde_bytes")]
    pub rgba: Vec<u8>,
}

impl Job for DrawOverlay {
    type Output = Drawing;

    fn run(self, _: &dyn Host) -> Result<Drawing> {
        let pixels = match &self.overlay {
            Overlay::Labels(layer) => self.labels(layer),
            Overlay::Result(result, labels) => self.result(result.open()?, labels.as_deref()),
            Overlay::Errors(result, truth) => self.errors(&result.open()?, truth),
        };
        Ok(Drawing { width: pixels.width, rgba: pixels.data.into_flattened() })
    }
}

impl DrawOverlay {
    fn colour(&self, class: ClassId, opacity: u8) -> Rgba {
        let class = self.classes.iter().find(|known| known.id == class);
        class.map_or(TRANSPARENT, |Class { colour: [red, green, blue], .. }| [*red, *green, *blue, opacity])
    }

    /// Where a rectangle of the image lies in a drawing.
    fn place(&self, rect: Rect, pixels: &Plane<Rgba>) -> Rect {
        rect.rescaled((self.layout.width, self.layout.height), (pixels.width, pixels.height))
    }

    /// Colours the pixels under a rectangle of the image for which `is_covered` holds.
    fn cover(&self, pixels: &mut Plane<Rgba>, rect: Rect, colour: Rgba, is_covered: impl Fn(usize, usize) -> bool) {
        let Rect { x: left, y: top, width, height } = self.place(rect, pixels);
        for y in top..top + height {
            for x in (left..left + width).filter(|&x| is_covered(x, y)) {
                pixels.row_mut(y)[x] = colour;
            }
        }
    }

    fn labels(&self, layer: &Layer) -> Plane<Rgba> {
        let Layout { width, height, .. } = self.layout;
        let (width, height) =
            Picture::fitted_size(width, height, width.max(height).clamp(MIN_SIDE, MAX_SIDE_OF_LABELS));
        let mut pixels = Plane::filled(width, height, TRANSPARENT);
        for (rect, Label { class, origin }) in layer.rects() {
            let opacity = match origin {
                Origin::Direct => DIRECT_OPACITY,
                Origin::Suggested => STRIPE_OPACITY,
                Origin::Cluster | Origin::Answer => TINT_OPACITY,
            };
            let is_covered = |x, y| origin != Origin::Suggested || (x + y) % STRIPE_PERIOD < STRIPE_WIDTH;
            self.cover(&mut pixels, rect, self.colour(class, opacity), is_covered);
        }
        pixels
    }

    fn result(&self, mut result: Mask, labels: Option<&Layer>) -> Plane<Rgba> {
        if let Some(labels) = labels {
            result = final_mask(result, labels, &self.layout);
        }
        let ids = result.enlarged(MIN_SIDE.div_ceil(result.width.max(result.height)));
        let colours: [Rgba; mask::IDS] = std::array::from_fn(|id| self.colour(id as ClassId, TINT_OPACITY));
        let mut pixels = ids.map(|id| colours[usize::from(id)]);
        // The person's own part of the mask stands out, and what they ignore gets its grey.
        for (rect, label) in labels.into_iter().flat_map(|labels| overrides(labels, &self.layout)) {
            pixels.fill(self.place(rect, &pixels), self.colour(label.class, DIRECT_OPACITY));
        }
        mark_borders(&ids, &mut pixels.data);
        pixels
    }

    fn errors(&self, result: &Mask, truth: &Layer) -> Plane<Rgba> {
        let mut pixels = Plane::filled(result.width, result.height, TRANSPARENT);
        for (rect, label) in truth.rects().filter(|(_, label)| label.is_taught()) {
            self.cover(&mut pixels, rect, ERROR_COLOUR, |x, y| label.class != ClassId::from(result.at(x, y)));
        }
        pixels
    }
}

fn mark_borders(mask: &Mask, pixels: &mut [Rgba]) {
    let ids = mask.data.as_slice();
    let mut mark = |one: usize, other: usize| {
        for side in [one, other].into_iter().filter(|&side| ids[side] != UNLABELLED) {
            pixels[side][3] = BORDER_OPACITY;
        }
    };
    for at in 0..ids.len().saturating_sub(mask.width) {
        let right = at + 1;
        let below = at + mask.width;
        if ids[right] != ids[at] && !right.is_multiple_of(mask.width) {
            mark(at, right);
        }
        if ids[below] != ids[at] {
            mark(at, below);
        }
    }
}
