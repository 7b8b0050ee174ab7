//! A loop drawn around points.

use super::geometry::{Point, Transform};
use super::pen::Pen;
use itertools::Itertools;

/// With this many bands a point is tested against a few edges, however long the loop is.
const BANDS: usize = 128;

#[derive(Clone, Copy)]
struct Edge {
    from: Point,
    to: Point,
}

impl Edge {
    /// Whether a ray from the point to the right crosses it.
    fn is_right_of(self, [x, y]: Point) -> bool {
        let Self { from, to } = self;
        (from[1] > y) != (to[1] > y) && x < from[0] + (y - from[1]) / (to[1] - from[1]) * (to[0] - from[0])
    }
}

/// A drawn loop, ready to be asked about very many points.
pub struct Lasso {
    top: f64,
    band_height: f64,
    /// The edges that reach into each horizontal band.
    bands: Vec<Vec<Edge>>,
}

impl Lasso {
    pub fn new(path: &[Point]) -> Self {
        let (top, bottom) = path.iter().map(|point| point[1]).minmax().into_option().unwrap_or_default();
        let band_height = (bottom - top).max(1e-12) / (BANDS - 1) as f64;
        let mut lasso = Self { top, band_height, bands: vec![Vec::new(); BANDS] };
        for (&from, &to) in path.iter().circular_tuple_windows() {
            for band in lasso.band(from[1].min(to[1]))..=lasso.band(from[1].max(to[1])) {
                lasso.bands[band].push(Edge { from, to });
            }
        }
        lasso
    }

    fn band(&self, y: f64) -> usize {
        (((y - self.top) / self.band_height) as usize).min(BANDS - 1)
    }

    pub fn contains(&self, point: Point) -> bool {
        self.bands[self.band(point[1])].iter().filter(|edge| edge.is_right_of(point)).count() % 2 == 1
    }

    pub fn draw(pen: &Pen, transform: Transform, path: &[Point]) {
        if path.len() > 1 {
            pen.polygon(path.iter().map(|&point| transform.to_screen(point)));
            pen.fill_with("#fff", 0.15);
            pen.outline(1.5);
        }
    }
}
