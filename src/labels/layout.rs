//! Where the patches of an image are in its own pixels, whatever the crop and the scale.

use crate::imaging::Rect;
use crate::labels::Grid;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Layout {
    pub width: usize,
    pub height: usize,
    /// What the crop leaves.
    pub area: Rect,
    /// The patches on that area after scaling.
    pub grid: Grid,
    /// Whether the image is one sample.
    pub whole: bool,
}

impl Layout {
    fn edge(start: usize, len: usize, scaled_len: usize, scaled: usize) -> usize {
        start
            + ((2 * scaled.min(scaled_len) as u64 * len as u64 + scaled_len as u64) / (2 * scaled_len as u64)) as usize
    }

    fn x(&self, col: usize) -> usize {
        Self::edge(self.area.x, self.area.width, self.grid.width, col.saturating_mul(self.grid.patch))
    }

    fn y(&self, row: usize) -> usize {
        Self::edge(self.area.y, self.area.height, self.grid.height, row.saturating_mul(self.grid.patch))
    }

    /// Of the whole image.
    pub fn pixels(&self) -> u64 {
        self.width as u64 * self.height as u64
    }

    /// In the image's own pixels.
    pub fn patch_side(&self) -> f32 {
        self.grid.patch as f32 * self.area.width as f32 / self.grid.width as f32
    }

    /// The borders of the columns, and those of the rows.
    pub fn edges(&self) -> [Vec<usize>; 2] {
        [
            (0..=self.grid.cols()).map(|col| self.x(col)).collect(),
            (0..=self.grid.rows()).map(|row| self.y(row)).collect(),
        ]
    }

    pub fn rect(&self, patch: usize) -> Rect {
        let col = patch % self.grid.cols();
        let row = patch / self.grid.cols();
        let x = self.x(col);
        let y = self.y(row);
        Rect { x, y, width: self.x(col + 1) - x, height: self.y(row + 1) - y }
    }

    /// The middle of a patch, in the image's pixels.
    pub fn centre(&self, patch: usize) -> [f32; 2] {
        let Rect { x, y, width, height } = self.rect(patch);
        [x as f32 + width as f32 / 2.0, y as f32 + height as f32 / 2.0]
    }

    /// A square of `growth` patches about a patch, moved inside the area where it would stick out.
    pub fn window(&self, patch: usize, growth: f32) -> Rect {
        let own = self.rect(patch);
        let first = self.rect(0);
        let area = self.area;
        let side = ((first.width.max(first.height) as f32 * growth) as usize).min(area.width).min(area.height).max(1);
        let place = |start: usize, len: usize, least: usize, room: usize| {
            (start + len / 2).saturating_sub(side / 2).clamp(least, least + room - side)
        };
        Rect {
            x: place(own.x, own.width, area.x, area.width),
            y: place(own.y, own.height, area.y, area.height),
            width: side,
            height: side,
        }
    }

    pub fn patch_at(&self, x: f32, y: f32) -> Option<usize> {
        let along = |at: f32, start: usize, len: usize, scaled: usize| {
            let share = (at - start as f32) / len as f32;
            (0.0..1.0).contains(&share).then(|| ((share * scaled as f32) as usize).min(scaled - 1) / self.grid.patch)
        };
        let col = along(x, self.area.x, self.area.width, self.grid.width)?;
        Some(along(y, self.area.y, self.area.height, self.grid.height)? * self.grid.cols() + col)
    }
}
