//! A rectangle of whole pixels.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Rect {
    pub x: usize,
    pub y: usize,
    pub width: usize,
    pub height: usize,
}

impl Rect {
    /// The smallest that holds both.
    pub fn union(self, other: Self) -> Self {
        let x = self.x.min(other.x);
        let y = self.y.min(other.y);
        let width = (self.x + self.width).max(other.x + other.width) - x;
        Self { x, y, width, height: (self.y + self.height).max(other.y + other.height) - y }
    }

    /// The largest square in the middle of an image of that size.
    pub fn middle_square(width: usize, height: usize) -> Self {
        let side = width.min(height);
        Self { x: (width - side) / 2, y: (height - side) / 2, width: side, height: side }
    }

    pub fn pixels(self) -> u64 {
        self.width as u64 * self.height as u64
    }

    pub fn contains(self, x: usize, y: usize) -> bool {
        (self.x..self.x + self.width).contains(&x) && (self.y..self.y + self.height).contains(&y)
    }

    /// Counted from the corner of `outer`, which it lies in.
    pub fn relative_to(self, outer: Self) -> Self {
        Self { x: self.x - outer.x, y: self.y - outer.y, ..self }
    }

    pub fn intersection(self, other: Self) -> Option<Self> {
        let x = self.x.max(other.x);
        let y = self.y.max(other.y);
        let right = (self.x + self.width).min(other.x + other.width);
        let bottom = (self.y + self.height).min(other.y + other.height);
        (x < right && y < bottom).then(|| Self { x, y, width: right - x, height: bottom - y })
    }

    /// The same place in an image of another size. It keeps at least a pixel, so that no thin line vanishes.
    pub fn rescaled(self, from: (usize, usize), to: (usize, usize)) -> Self {
        let along = |start: usize, len: usize, from: usize, to: usize| {
            let edge = |at: usize| (at as f64 * to as f64 / from as f64).round() as usize;
            let first = edge(start).min(to - 1);
            (first, (edge(start + len) - first).max(1))
        };
        let (x, width) = along(self.x, self.width, from.0, to.0);
        let (y, height) = along(self.y, self.height, from.1, to.1);
        Self { x, y, width, height }
    }
}
