//! The part of a camera's frame that is looked at, and its scale.

use super::{Picture, Rect};
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// However far a frame is scaled down, its longer side keeps this many pixels, so that some texture is left.
const MIN_SCALED_SIDE: usize = 16;

/// The left, top, right and bottom of a region of interest, as shares of the frame.
pub type Region = [f32; 4];

/// What is taken of a frame, alike for classifying and for teaching.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Framing {
    pub region: Option<Region>,
    /// Scales the frame, for a model at native scale whose training images had finer or coarser pixels.
    pub zoom: Option<f32>,
}

impl Framing {
    /// Crops, and then scales.
    pub fn apply(self, mut frame: Picture) -> Picture {
        if let Some([left, top, right, bottom]) = self.region {
            let across = covering(left, right, frame.width);
            let down = covering(top, bottom, frame.height);
            frame = frame.cropped(Rect { x: across.start, y: down.start, width: across.len(), height: down.len() });
        }
        if let Some(zoom) = self.zoom.filter(|&zoom| zoom != 1.0) {
            let side = (frame.width.max(frame.height) as f32 * zoom) as usize;
            let (width, height) = Picture::fitted_size(frame.width, frame.height, side.max(MIN_SCALED_SIDE));
            frame = frame.resized(width, height);
        }
        frame
    }
}

/// The pixels, at least one, that cover the shares `from` to `to` of a side of `len`.
fn covering(from: f32, to: f32, len: usize) -> Range<usize> {
    let start = ((from * len as f32) as usize).min(len - 1);
    let end = ((to * len as f32).ceil() as usize).clamp(start + 1, len);
    start..end
}
