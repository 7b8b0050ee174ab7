//! Matrices of samples: making them, and reading their rows as slices.

/// One row for each sample. It is kept in row-major order, which the functions here rely on.
pub type Matrix = ndarray::Array2<f32>;
pub type View<'a> = ndarray::ArrayView2<'a, f32>;

/// The values as rows of `dims` each.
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

/// A range of rows, without a copy.
pub fn span<'a>(matrix: &View<'a>, range: std::ops::Range<usize>) -> View<'a> {
    matrix.slice_move(ndarray::s![range, ..])
}

/// A row-major copy.
pub fn owned(view: View) -> Matrix {
    match view.t().to_slice() {
        Some(columns) if !view.is_standard_layout() => from_columns(columns, view.nrows(), view.ncols()),
        _ => view.as_standard_layout().into_owned(),
    }
}

/// Far faster than the general copy, as it goes through both sides a cache line at a time.
fn from_columns(values: &[f32], count: usize, dims: usize) -> Matrix {
    const VALUES_PER_CACHE_LINE: usize = 16;
    let mut out = Matrix::zeros((count, dims));
    for (first, columns) in (0..).step_by(VALUES_PER_CACHE_LINE).zip(values.chunks(VALUES_PER_CACHE_LINE * count)) {
        for (index, row) in rows_mut(&mut out).enumerate() {
            for (value, column) in row[first..].iter_mut().zip(columns.chunks_exact(count)) {
                *value = column[index];
            }
        }
    }
    out
}

/// A copy of the rows at `indices`, in that order.
pub fn select(source: View, indices: &[usize]) -> Matrix {
    let mut out = Matrix::zeros((indices.len(), source.ncols()));
    for (mut row, &index) in out.rows_mut().into_iter().zip(indices) {
        row.assign(&source.row(index));
    }
    out
}

/// A copy of these columns, in that order. Consecutive ones are copied together.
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
        for block in blocks {
            values.extend_from_slice(row(block, index));
        }
    }
    matrix(values, dims)
}

/// The mean of each column, summed in double precision. Without rows it is zero.
pub fn mean(rows: View) -> ndarray::Array1<f32> {
    let mut sums = vec![0.0; rows.ncols()];
    for row in rows.as_standard_layout().as_slice().expect("row-major").chunks_exact(rows.ncols().max(1)) {
        for (sum, &value) in sums.iter_mut().zip(row) {
            *sum += f64::from(value);
        }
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
        for (sum, value) in sums[label * dims..].iter_mut().zip(row) {
            *sum += value;
        }
        counts[label] += 1.0;
    }
    (matrix(sums, dims), counts)
}
