//! What the patches say of each class, at any place in their image.

use crate::features::filter_bank::planes::{Between, blurred, doubled, interpolate};
use crate::imaging::{Plane, Rect};
use crate::labels::Grid;
use crate::math::{self, Matrix};

/// Added to each probability, so that patches never rule out a class that is too fine for them to see.
const FLOOR: f32 = 0.02;
/// Patches are smooth enough to be looked up only every this many pixels. It is undone by doubling twice.
const STEP: usize = 4;

pub struct PatchScores {
    grid: Grid,
    /// For each class, the logarithm of each patch's probability.
    planes: Vec<Plane<f32>>,
}

impl PatchScores {
    pub fn new(probabilities: &Matrix, grid: Grid) -> Self {
        let plane = |column: ndarray::ArrayView1<f32>| {
            let shares = Plane { width: grid.cols(), height: grid.rows(), data: column.to_vec() };
            let mut plane = blurred(&shares).map(|share| share + FLOOR);
            math::logarithms(&mut plane.data);
            plane
        };
        Self { grid, planes: probabilities.columns().into_iter().map(plane).collect() }
    }

    /// Each class's score at the middle of a pixel of the cropped image, when that has this size.
    pub fn at(&self, x: usize, y: usize, (width, height): (usize, usize)) -> impl Iterator<Item = f32> {
        let across = self.across(x as f64 + 0.5, width);
        let down = self.down(y as f64 + 0.5, height);
        self.planes.iter().map(move |plane| interpolate(plane, across, down))
    }

    /// One class's scores in an area of it, whose sides are multiples of four.
    pub(super) fn plane(&self, class: usize, area: Rect, (width, height): (usize, usize)) -> Plane<f32> {
        let middles = |start: usize, len: usize| (start..start + len).step_by(STEP).map(|at| (at + STEP / 2) as f64);
        let columns: Vec<_> = middles(area.x, area.width).map(|x| self.across(x, width)).collect();
        let rows: Vec<_> = middles(area.y, area.height).map(|y| self.down(y, height)).collect();
        let sparse =
            Plane::from_fn(columns.len(), rows.len(), |x, y| interpolate(&self.planes[class], columns[x], rows[y]));
        doubled(&doubled(&sparse))
    }

    fn across(&self, x: f64, width: usize) -> Between {
        Between::at(x / width as f64 * self.grid.width as f64 / self.grid.patch as f64, self.grid.cols())
    }

    fn down(&self, y: f64, height: usize) -> Between {
        Between::at(y / height as f64 * self.grid.height as f64 / self.grid.patch as f64, self.grid.rows())
    }
}
