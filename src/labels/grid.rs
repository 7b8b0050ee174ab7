//! The rectangles that features are gathered over.

use crate::imaging::Rect;
use serde::{Deserialize, Serialize};
use std::ops::Range;

/// What one sample is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Unit {
    /// A whole image, which gets one class.
    #[default]
    Image,
    /// A square of this side in pixels after scaling. The image gets a mask.
    Patch(usize),
}

impl Unit {
    /// As options and files give it: without a side, whole images.
    pub fn of_patch_side(side: Option<usize>) -> Self {
        side.map_or(Self::Image, Self::Patch)
    }

    pub fn patch_side(self) -> Option<usize> {
        match self {
            Self::Image => None,
            Self::Patch(side) => Some(side),
        }
    }

    pub fn is_image(self) -> bool {
        self == Self::Image
    }

    pub fn is_patch(self) -> bool {
        self != Self::Image
    }
}

/// Square patches that cover an image, row by row. The last row and column may be smaller.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Grid {
    pub width: usize,
    pub height: usize,
    pub patch: usize,
}

impl Grid {
    /// A whole image is one patch.
    pub fn new(width: usize, height: usize, unit: Unit) -> Self {
        Self { width, height, patch: unit.patch_side().unwrap_or(width.max(height)) }
    }

    pub fn cols(&self) -> usize {
        self.width.div_ceil(self.patch)
    }

    pub fn rows(&self) -> usize {
        self.height.div_ceil(self.patch)
    }

    pub fn count(&self) -> usize {
        self.cols() * self.rows()
    }

    pub fn rect(&self, index: usize) -> Rect {
        let x = index % self.cols() * self.patch;
        let y = index / self.cols() * self.patch;
        Rect { x, y, width: self.patch.min(self.width - x), height: self.patch.min(self.height - y) }
    }

    pub fn cells(&self) -> Cells {
        let cut =
            |len: usize| (0..len).step_by(self.patch).map(|at| at..len.min(at.saturating_add(self.patch))).collect();
        Cells { columns: cut(self.width), rows: cut(self.height) }
    }
}

/// Every column range crossed with every row range. Ranges rise and may overlap.
#[derive(Clone, Debug, PartialEq)]
pub struct Cells {
    pub columns: Vec<Range<usize>>,
    pub rows: Vec<Range<usize>>,
}

impl Cells {
    pub fn count(&self) -> usize {
        self.columns.len() * self.rows.len()
    }

    /// The same places in an image of another size, each widened by `growth` about its centre, and never empty.
    pub fn rescaled(&self, from: (usize, usize), to: (usize, usize), growth: f64) -> Self {
        let along = |ranges: &[Range<usize>], from: usize, to: usize| {
            let gain = to as f64 / from as f64;
            let moved = |range: &Range<usize>| {
                let margin = (growth - 1.0) / 2.0 * ranges[0].len() as f64;
                let start = (((range.start as f64 - margin) * gain).round() as usize).min(to - 1);
                start..(((range.end as f64 + margin) * gain).round() as usize).clamp(start + 1, to)
            };
            ranges.iter().map(moved).collect()
        };
        Self { columns: along(&self.columns, from.0, to.0), rows: along(&self.rows, from.1, to.1) }
    }
}
