//! Points and rectangles, and the way from a picture's coordinates to a canvas's.

use textonic::imaging::Rect;

pub type Point = [f64; 2];

pub fn distance(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// The point that lies `share` of the way from one point to another.
pub fn between(from: Point, to: Point, share: f64) -> Point {
    [0, 1].map(|axis| from[axis] + (to[axis] - from[axis]) * share)
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Area {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
}

impl Area {
    /// Stands in for content that is not there yet.
    pub const UNIT: Self = Self::of_size([1.0, 1.0]);

    pub const fn of_size([width, height]: Point) -> Self {
        Self { x: 0.0, y: 0.0, width, height }
    }

    pub fn of_pixels(width: usize, height: usize) -> Self {
        Self::of_size([width as f64, height as f64])
    }

    pub fn square_around([x, y]: Point, side: f64) -> Self {
        Self { x: x - side / 2.0, y: y - side / 2.0, width: side, height: side }
    }

    pub fn centre(self) -> Point {
        [self.x + self.width / 2.0, self.y + self.height / 2.0]
    }

    pub fn contains(self, [x, y]: Point) -> bool {
        (self.x..self.x + self.width).contains(&x) && (self.y..self.y + self.height).contains(&y)
    }

    /// The least area that has the point too.
    pub fn with(self, [x, y]: Point) -> Self {
        let left = self.x.min(x);
        let top = self.y.min(y);
        Self {
            x: left,
            y: top,
            width: (self.x + self.width).max(x) - left,
            height: (self.y + self.height).max(y) - top,
        }
    }

    /// With a margin on every side.
    pub fn grown(self, margin: f64) -> Self {
        Self {
            x: self.x - margin,
            y: self.y - margin,
            width: self.width + 2.0 * margin,
            height: self.height + 2.0 * margin,
        }
    }
}

impl From<Rect> for Area {
    fn from(rect: Rect) -> Self {
        Self { x: rect.x as f64, y: rect.y as f64, width: rect.width as f64, height: rect.height as f64 }
    }
}

/// From the content's own coordinates to the canvas's CSS pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    pub scale: f64,
    pub shift: Point,
}

impl Transform {
    /// Puts `point` in the middle of a canvas of `size`.
    pub fn centred_on(point: Point, size: Point, scale: f64) -> Self {
        Self { scale, shift: [0, 1].map(|axis| size[axis] / 2.0 - point[axis] * scale) }
    }

    /// Shows all the content, as large as the padding allows.
    pub fn fitting(content: Area, size: Point, padding: f64) -> Self {
        let [width, height] = size.map(|side| side - 2.0 * padding);
        // Above zero, so that the transform can be inverted also for a canvas that has no size yet.
        let scale = (width / content.width).min(height / content.height).max(1e-9);
        Self::centred_on(content.centre(), size, scale)
    }

    pub fn to_screen(self, point: Point) -> Point {
        [0, 1].map(|axis| point[axis] * self.scale + self.shift[axis])
    }

    pub fn to_content(self, point: Point) -> Point {
        [0, 1].map(|axis| (point[axis] - self.shift[axis]) / self.scale)
    }

    pub fn area(self, area: impl Into<Area>) -> Area {
        let area = area.into();
        let [x, y] = self.to_screen([area.x, area.y]);
        Area { x, y, width: area.width * self.scale, height: area.height * self.scale }
    }
}
