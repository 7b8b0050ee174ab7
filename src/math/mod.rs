//! Numerical tools that the maps and classifiers share.

mod distance;
mod linear;
mod neighbours;
mod optimise;
mod product;
mod random;
mod references;
mod vector;

pub use distance::{Distance, Match};
pub use linear::{Standardiser, eigen, principal_axes, solve_positive};
pub use neighbours::Search;
pub use optimise::minimise;
pub use product::{Panels, product};
pub use random::Random;
pub use references::References;
pub use vector::{argmax, argmin, exp_scaled, logarithms, margin, normalise, peak, softmax};

/// One row for each sample.
pub type Matrix = ndarray::Array2<f32>;
pub type View<'a> = ndarray::ArrayView2<'a, f32>;

pub fn matrix(values: Vec<f32>, dims: usize) -> Matrix {
    Matrix::from_shape_vec((values.len() / dims.max(1), dims), values).expect("whole rows")
}

/// The rows of a matrix in its usual row-major layout, as slices.
pub fn rows(matrix: &Matrix) -> std::slice::ChunksExact<'_, f32> {
    matrix.as_slice().expect("row-major").chunks_exact(matrix.ncols().max(1))
}

pub fn rows_mut(matrix: &mut Matrix) -> std::slice::ChunksExactMut<'_, f32> {
    let dims = matrix.ncols().max(1);
    matrix.as_slice_mut().expect("row-major").chunks_exact_mut(dims)
}

#[inline(always)]
pub fn row(matrix: &Matrix, index: usize) -> &[f32] {
    &matrix.as_slice().expect("row-major")[index * matrix.ncols()..][..matrix.ncols()]
}

pub fn span<'a>(matrix: &View<'a>, range: std::ops::Range<usize>) -> View<'a> {
    matrix.slice_move(ndarray::s![range, ..])
}

/// A row-major copy.
pub fn owned(view: View) -> Matrix {
    let Some(transposed) = view.t().to_slice().filter(|_| !view.is_standard_layout()) else {
        return view.as_standard_layout().into_owned();
    };
    // Far faster than the general copy, as it goes through both sides a cache line at a time.
    const LINE: usize = 16;
    let count = view.nrows();
    let mut out = Matrix::zeros(view.dim());
    for (first, columns) in (0..).step_by(LINE).zip(transposed.chunks(LINE * count)) {
        for (index, row) in rows_mut(&mut out).enumerate() {
            row[first..].iter_mut().zip(columns.chunks_exact(count)).for_each(|(value, column)| *value = column[index]);
        }
    }
    out
}

pub fn select(source: View, indices: &[usize]) -> Matrix {
    let mut out = Matrix::zeros((indices.len(), source.ncols()));
    out.rows_mut().into_iter().zip(indices).for_each(|(mut row, &index)| row.assign(&source.row(index)));
    out
}

pub fn select_columns(source: &Matrix, columns: &[usize]) -> Matrix {
    let runs: Vec<&[usize]> = columns.chunk_by(|a, b| a + 1 == *b).collect();
    let mut values = Vec::with_capacity(source.nrows() * columns.len());
    for row in rows(source) {
        for run in &runs {
            match run {
                [only] => values.push(row[*only]),
                _ => values.extend_from_slice(&row[run[0]..][..run.len()]),
            }
        }
    }
    matrix(values, columns.len())
}

/// The blocks one below the other.
pub fn stack<M: std::borrow::Borrow<Matrix>>(blocks: &[M], dims: usize) -> Matrix {
    let slices: Vec<&[f32]> = blocks.iter().map(|block| block.borrow().as_slice().expect("row-major")).collect();
    matrix(slices.concat(), dims)
}

/// The blocks side by side.
pub fn join(blocks: &[Matrix]) -> Matrix {
    let count = blocks.first().map_or(0, Matrix::nrows);
    let dims = blocks.iter().map(Matrix::ncols).sum();
    let mut values = Vec::with_capacity(count * dims);
    for index in 0..count {
        blocks.iter().for_each(|block| values.extend_from_slice(row(block, index)));
    }
    matrix(values, dims)
}

pub fn mean(rows: View) -> ndarray::Array1<f32> {
    let mut sums = vec![0.0; rows.ncols()];
    for row in rows.as_standard_layout().as_slice().expect("row-major").chunks_exact(rows.ncols().max(1)) {
        sums.iter_mut().zip(row).for_each(|(sum, &value)| *sum += f64::from(value));
    }
    sums.into_iter().map(|sum| (sum / rows.nrows().max(1) as f64) as f32).collect()
}

/// For each of `count` labels, the sum of its rows and their number.
pub fn sums_by_label(rows: View, labels: impl Iterator<Item = usize>, count: usize) -> (Matrix, Vec<f32>) {
    let dims = rows.ncols().max(1);
    let rows = rows.as_standard_layout();
    let mut sums = vec![0.0; count * dims];
    let mut counts = vec![0.0; count];
    for (row, label) in rows.as_slice().expect("row-major").chunks_exact(dims).zip(labels) {
        sums[label * dims..].iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
        counts[label] += 1.0;
    }
    (matrix(sums, dims), counts)
}

/// The most frequent item; of equally frequent ones, the least.
pub fn majority<T: Ord + Copy + std::hash::Hash>(items: impl IntoIterator<Item = T>) -> Option<T> {
    let mut counts = std::collections::HashMap::new();
    items.into_iter().for_each(|item| *counts.entry(item).or_insert(0_usize) += 1);
    counts.into_iter().max_by_key(|&(item, count)| (count, std::cmp::Reverse(item))).map(|(item, _)| item)
}

/// Indices from the least key to the greatest, with ties in their first order.
pub fn order(keys: &[f32]) -> Vec<usize> {
    let mut indices: Vec<usize> = (0..keys.len()).collect();
    indices.sort_by_cached_key(|&index| sort_key(keys[index]));
    indices
}

/// A whole number that sorts as the value does.
pub fn sort_key(value: f32) -> u64 {
    let bits = value.to_bits();
    u64::from(if value.is_sign_negative() { !bits } else { bits | 1 << 31 })
}

/// The value below which `share` of the values lie.
pub fn quantile(mut values: Vec<f32>, share: f32) -> Option<f32> {
    let rank = (share * values.len().checked_sub(1)? as f32).round() as usize;
    Some(*values.select_nth_unstable_by(rank, f32::total_cmp).1)
}

/// Marks and returns `start` and every unmarked cell of a grid that is joined to it, side by side, by open ones.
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
