//! Numerical tools that the maps and classifiers share.

mod distance;
mod linear;
mod matrices;
mod neighbours;
mod optimise;
mod product;
mod random;
mod references;
mod statistics;
mod vector;

pub use distance::{Distance, Match};
pub use linear::{Standardiser, eigen, principal_axes, solve_positive};
pub use matrices::{
    Matrix, View, join, matrix, mean, owned, row, rows, rows_mut, select, select_columns, span, stack, sums_by_label,
};
pub use neighbours::Search;
pub use optimise::minimise;
pub use product::{Panels, product};
pub use random::Random;
pub use references::References;
pub use statistics::{majority, order, quantile};
pub use vector::{argmax, argmin, exp_scaled, logarithms, margin, normalise, peak, softmax};

/// Flood fill on a grid of `cols` columns, with 4-connectivity.
///
/// Marks and returns `start`, and every unmarked cell that is joined to it by cells for which `is_open` holds.
pub fn flood(cols: usize, marked: &mut [bool], start: usize, is_open: impl Fn(usize) -> bool) -> Vec<usize> {
    let mut found = vec![start];
    let mut done = 0;
    marked[start] = true;
    while let Some(&cell) = found.get(done) {
        let sides = [
            (cell % cols > 0).then(|| cell - 1),
            (cell % cols + 1 < cols).then_some(cell + 1),
            cell.checked_sub(cols),
            Some(cell + cols),
        ];
        for next in sides.into_iter().flatten() {
            if marked.get(next) == Some(&false) && is_open(next) {
                marked[next] = true;
                found.push(next);
            }
        }
        done += 1;
    }
    found
}
