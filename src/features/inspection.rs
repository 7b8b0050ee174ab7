//! How one LBP ring sees one patch, pixel by pixel, for a person who wants to understand the features.

use super::working::Working;
use super::{FeatureConfig, Mapper, Operator, prepared};
use crate::Result;
use crate::imaging::{Picture, Plane, mirror};
use serde::{Deserialize, Serialize};

/// The pixels on a side of the window: enough to show a texture, and few enough to point at one.
const MIN_SIDE: usize = 16;
const MAX_SIDE: usize = 32;

/// A square window about the middle of a patch, in the scaled image that the features are made of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inspection {
    /// The ring in the spec's notation.
    pub ring: String,
    /// Where each neighbour lies.
    pub offsets: Vec<[f32; 2]>,
    /// The levels that the ring compares, with a margin that it can reach into.
    pub grey: Plane<u8>,
    pub margin: usize,
    /// For each pixel inside the margin.
    pub codes: Plane<PixelCode>,
    /// The number of bins in the ring's histogram.
    pub bins: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct PixelCode {
    /// A bit for each neighbour.
    pub pattern: u32,
    /// The bin that the mapping counts it in.
    pub bin: u16,
}

impl Inspection {
    /// Of the first plain LBP ring among the features, or of `riu2:8,1` if they have none. Of several channels it
    /// shows the first.
    pub fn new(config: &FeatureConfig, picture: &Picture, patch: usize) -> Result<Self> {
        let operator = first_operator(config);
        let ring = operator.ring;
        let working = Working::new(config, picture)?;
        let input = working.inputs().next().expect("there is a part");
        let levels = input.grey();

        let rect = working.layout.grid.rect(patch);
        let side = rect.width.max(rect.height).clamp(MIN_SIDE, MAX_SIDE);
        let left = (rect.x + rect.width / 2) as isize - (side / 2) as isize;
        let top = (rect.y + rect.height / 2) as isize - (side / 2) as isize;
        // The pixel of the image at a position in the window with a margin of that width.
        let source = |x: usize, y: usize, margin: usize| {
            let x = mirror(left + x as isize - margin as isize, levels.width);
            let y = mirror(top + y as isize - margin as isize, levels.height);
            (x, y)
        };

        let margin = ring.margin();
        let smoothed = prepared(levels, ring);
        let grey = Plane::from_fn(side + 2 * margin, side + 2 * margin, |x, y| {
            let (x, y) = source(x, y, margin);
            ((f32::from(smoothed.at(x, y)) - smoothed.black) * 255.0 / smoothed.span).round() as u8
        });
        let patterns = operator.code_image(levels);
        let mapper = Mapper::new(operator.mapping, ring.points);
        let codes = Plane::from_fn(side, side, |x, y| {
            let (x, y) = source(x, y, 0);
            let pattern = patterns.at(x, y);
            PixelCode { pattern, bin: mapper.bin(pattern) }
        });
        Ok(Self {
            ring: format!("{}:{},{}", operator.mapping, ring.points, ring.radius),
            offsets: (0..ring.points).map(|point| ring.offset(point as f64).map(|along| along as f32)).collect(),
            grey,
            margin,
            codes,
            bins: operator.mapping.bins(ring.points),
        })
    }
}

fn first_operator(config: &FeatureConfig) -> Operator {
    config.spec().operator().unwrap_or(Operator::riu2(8, 1.0))
}
