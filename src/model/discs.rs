//! Pixel-wise classification by the features of a disc around each place (Turtinen and Pietikäinen 2003, II.C).
//!
//! A disc has the area of a patch. Its features are the mean of those of the small cells inside it, and the discs lie
//! a cell apart: single pixels for patches up to eight pixels, and an eighth of a patch beyond, as memory allows.

use super::Model;
use super::outline::Outline;
use super::probabilities::{Wanted, quantised};
use crate::imaging::{Picture, Plane};
use crate::labels::Grid;
use crate::math::{self, Matrix};
use crate::{Result, work};
use itertools::Itertools;

/// Finer cells than these would hardly change a disc's mean.
const MAX_CELLS_ACROSS: usize = 8;
/// Long features get coarser cells, so that those of one image stay within 200 MB.
const MAX_VALUES: f64 = 5e7;

pub fn outline(model: &Model, picture: &Picture, wanted: Wanted) -> Result<Outline> {
    let config = &model.config;
    let spec = model.config.spec();
    spec.check_discs()?;
    let layout = config.layout(picture.width, picture.height);
    let values_at_every_pixel = (layout.grid.width * layout.grid.height) as f64 * spec.stored_blocks().dims() as f64;
    let min_cell = (values_at_every_pixel / MAX_VALUES).sqrt().ceil() as usize;
    let cell = layout.grid.patch.div_ceil(MAX_CELLS_ACROSS).max(min_cell).min(layout.grid.patch);
    let fine = Grid { patch: cell, ..layout.grid };
    let cells = config.extract_cells(picture, &fine.cells())?;
    let cols = fine.cols();
    let rows = fine.rows();
    let cells_across = layout.grid.patch as f32 / fine.patch as f32;
    let step = cells_across.round() as usize;
    let radius = cells_across / std::f32::consts::PI.sqrt();
    let mut outline = Outline {
        classes: Plane::filled(cols, rows, 0),
        margins: Plane::filled(cols, rows, 0.0),
        probabilities: wanted.blank(model.classes.len(), (cols, rows)),
    };
    // Discs a patch apart make an ordinary grid of patches, which the model reads as it reads any.
    for top in 0..step.min(rows) {
        let lines = work::map((rows - top).div_ceil(step), |line| disc_means(&cells, cols, top + line * step, radius));
        let grids = work::map(step.min(cols), |left| {
            let centres: Vec<(usize, usize)> =
                itertools::iproduct!((top..rows).step_by(step), (left..cols).step_by(step)).collect();
            let means: Vec<&[f32]> = centres.iter().map(|&(y, x)| math::row(&lines[y / step], x)).collect();
            let grid = Grid { width: cols - left, height: rows - top, patch: step };
            let rows = math::matrix(means.concat(), cells.ncols());
            let probabilities = model.predict_proba(&spec.expand(&rows, grid.cols(), None));
            (centres, model.for_masks(&probabilities))
        });
        for (&(y, x), shares) in grids.iter().flat_map(|(centres, shares)| centres.iter().zip(math::rows(shares))) {
            outline.classes.row_mut(y)[x] = math::argmax(shares) as u8;
            outline.margins.row_mut(y)[x] = math::margin(shares);
            for (plane, &share) in outline.probabilities.0.iter_mut().zip(shares) {
                plane.row_mut(y)[x] = quantised(share);
            }
        }
    }
    Ok(outline)
}

/// For each cell of row `y`, the mean of the cells in the disc about it, as far as that lies in the image.
fn disc_means(cells: &Matrix, cols: usize, y: usize, radius: f32) -> Matrix {
    let dims = cells.ncols();
    let line = cols * cells.ncols();
    let reach = radius as usize;
    let lines: Vec<&[f32]> = cells.as_slice().expect("row-major").chunks(line).collect();
    let add = |sums: &mut [f32], values: &[f32]| sums.iter_mut().zip(values).for_each(|(sum, value)| *sum += value);
    let mut sums = vec![0.0; line];
    let mut counts = vec![0.0; cols];
    // A disc is a row of columns that grow towards its middle, so each column starts from the one before it.
    let mut columns = lines[y].to_vec();
    let mut heights = vec![1.0; cols];
    let mut half_height = 0;
    for dx in (0..=reach).rev() {
        while half_height < (radius * radius - (dx * dx) as f32).sqrt() as usize {
            half_height += 1;
            for row in [y.wrapping_sub(half_height), y + half_height].into_iter().filter_map(|row| lines.get(row)) {
                add(&mut columns, row);
                heights.iter_mut().for_each(|height| *height += 1.0);
            }
        }
        for [to, from] in [[0, dx], [dx, 0]].into_iter().dedup().filter(|_| dx < cols) {
            add(&mut sums[to * dims..], &columns[from * dims..]);
            add(&mut counts[to..], &heights[from..]);
        }
    }
    math::matrix(sums, dims) / math::matrix(counts, 1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn means_are_those_of_the_cells_within_the_radius() {
        for (cols, rows, radius) in itertools::iproduct!([1, 3, 12], [1, 11], [0.56, 1.13, 2.3, 4.51]) {
            let mut random = math::Random::new(0);
            let cells = Matrix::from_shape_simple_fn((cols * rows, 3), || random.unit());
            for (y, x) in itertools::iproduct!(0..rows, 0..cols) {
                let apart = |cell: usize| ((cell / cols).abs_diff(y).pow(2) + (cell % cols).abs_diff(x).pow(2)) as f32;
                let inside = (0..cols * rows).filter(|&cell| apart(cell) <= radius * radius).collect_vec();
                let expected = math::mean(math::select(cells.view(), &inside).view());
                let gaps = &disc_means(&cells, cols, y, radius).row(x) - expected;
                assert!(gaps.iter().all(|gap| gap.abs() < 1e-5), "{cols}x{rows} at {x},{y} within {radius}");
            }
        }
    }
}
