//! The part of a camera's frame that is looked at, and its scale.

use super::{Picture, Plane, Rect};
use crate::{Result, ensure};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::ops::{Range, RangeInclusive};

/// However far a frame is scaled down, its longer side keeps this many pixels, so that some texture is left.
const MIN_SCALED_SIDE: usize = 16;

/// The left, top, right and bottom of a region of interest, as shares of the frame.
pub type Region = [f32; 4];

/// What is taken of a frame, alike for classifying and for teaching.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Framing {
    pub region: Option<Region>,
    /// Scales the frame, for a model at native scale whose training images had finer or coarser pixels.
    pub zoom: Option<f32>,
    /// The width and height of the frames that it was set on, by which a saved frame is known.
    pub frame_size: Option<[usize; 2]>,
}

impl Framing {
    pub const ZOOMS: RangeInclusive<f32> = 0.1..=2.0;

    /// Whether it leaves a frame as it is.
    pub fn is_whole(self) -> bool {
        self.region.is_none() && self.zoom.is_none_or(|zoom| zoom == 1.0)
    }

    pub fn check(self) -> Result<()> {
        let is_stretch = |from: f32, to: f32| 0.0 <= from && from < to && to <= 1.0;
        let is_region = |[left, top, right, bottom]: Region| is_stretch(left, right) && is_stretch(top, bottom);
        ensure!(self.region.is_none_or(is_region), "the camera's region must be a part of the frame");
        ensure!(self.zoom.is_none_or(|zoom| Self::ZOOMS.contains(&zoom)), "the camera's scale must be from 0.1 to 2");
        Ok(())
    }

    /// What is taken of a still image. One of the frames' size is a saved frame. Any other is left whole: it is
    /// from elsewhere, or is cut already, as are the frames that were taught and those of alarms.
    pub fn for_still(self, width: usize, height: usize) -> Self {
        if self.frame_size == Some([width, height]) { self } else { Self::default() }
    }

    /// The pixels of the region in a frame of that size.
    pub fn area(self, width: usize, height: usize) -> Rect {
        let Some([left, top, right, bottom]) = self.region else { return Rect { x: 0, y: 0, width, height } };
        let across = covering(left, right, width);
        let down = covering(top, bottom, height);
        Rect { x: across.start, y: down.start, width: across.len(), height: down.len() }
    }

    /// Of a region of that size.
    pub fn scaled_size(self, width: usize, height: usize) -> (usize, usize) {
        let Some(zoom) = self.zoom.filter(|&zoom| zoom != 1.0) else { return (width, height) };
        let side = (width.max(height) as f32 * zoom) as usize;
        Picture::fitted_size(width, height, side.max(MIN_SCALED_SIDE))
    }

    /// Crops, and then scales.
    pub fn apply(self, mut frame: Picture) -> Picture {
        if self.region.is_some() {
            frame = frame.cropped(self.area(frame.width, frame.height));
        }
        let (width, height) = self.scaled_size(frame.width, frame.height);
        if (width, height) != (frame.width, frame.height) {
            frame = Picture::filled(Cow::Owned(frame)).resized(width, height);
        }
        frame
    }

    /// The mask of a whole frame of that size, from the mask of what was taken of it. The rest is `outside`.
    pub fn restore<T: Copy>(self, mask: &Plane<T>, outside: T, width: usize, height: usize) -> Plane<T> {
        let area = self.area(width, height);
        let mut whole = Plane::filled(width, height, outside);
        whole.paste(&mask.sampled(area.width, area.height), area.x, area.y);
        whole
    }
}

/// The pixels, at least one, that cover the shares `from` to `to` of a side of `len`.
fn covering(from: f32, to: f32, len: usize) -> Range<usize> {
    let start = ((from * len as f32) as usize).min(len - 1);
    let end = ((to * len as f32).ceil() as usize).clamp(start + 1, len);
    start..end
}
