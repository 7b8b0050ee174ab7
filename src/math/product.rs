//! The matrix product that maps and classifiers spend most of their time in.
//!
//! The usual libraries keep more sums than a browser has registers for, and lay the right side out anew in each call.

use super::{Matrix, View, owned};
use fearless_simd::{Level, dispatch, f32x16, prelude::*};
use fearless_simd_macros::simd;

pub const LANES: usize = 16;
/// Rows and terms that stay in the cache while they meet every column.
const ROWS_AT_ONCE: usize = 64;
const TERMS_AT_ONCE: usize = 256;

/// The right side of a product, in panels of [`LANES`] columns that are padded with zeros.
#[derive(Clone, Debug)]
pub struct Panels {
    terms: usize,
    values: Vec<[f32; LANES]>,
}

impl Panels {
    pub fn new(right: View) -> Self {
        let terms = right.nrows();
        let mut values = vec![[0.0; LANES]; terms * right.ncols().div_ceil(LANES)];
        if right.strides()[1] == 1 {
            for (term, row) in right.rows().into_iter().enumerate() {
                let pieces = row.to_slice().expect("adjacent").chunks(LANES);
                for (lanes, piece) in values[term..].iter_mut().step_by(terms).zip(pieces) {
                    match piece.first_chunk() {
                        Some(whole) => *lanes = *whole,
                        None => lanes[..piece.len()].copy_from_slice(piece),
                    }
                }
            }
        } else {
            let columns = right.t();
            for (index, column) in slices(&columns, &mut None).into_iter().enumerate() {
                let panel = &mut values[index / LANES * terms..];
                for (lanes, &value) in panel.iter_mut().zip(column) {
                    lanes[index % LANES] = value;
                }
            }
        }
        Self { terms, values }
    }

    /// The panels from left to right, each with one entry for every term.
    pub fn each(&self) -> impl Iterator<Item = &[[f32; LANES]]> {
        self.values.chunks_exact(self.terms.max(1))
    }

    /// `left` times the first `columns` columns.
    pub fn after(&self, left: View, columns: usize) -> Matrix {
        assert_eq!(left.ncols(), self.terms, "the sides of a product fit");
        let mut copy = None;
        let mut out = Matrix::zeros((left.nrows(), columns));
        let blocks = out.as_slice_mut().expect("row-major").chunks_mut(ROWS_AT_ONCE * columns.max(1));
        for (rows, out) in slices(&left, &mut copy).chunks(ROWS_AT_ONCE).zip(blocks) {
            dispatch!(Level::new(), simd => multiply(simd, rows, self, out));
        }
        out
    }
}

/// `left` times `right`, always row-major.
pub fn product(left: View, right: View) -> Matrix {
    Panels::new(right).after(left, right.ncols())
}

/// Each row as a slice: of the matrix itself where its values are adjacent, or else of a `copy`.
fn slices<'a>(matrix: &'a View, copy: &'a mut Option<Matrix>) -> Vec<&'a [f32]> {
    let source = if matrix.strides()[1] == 1 { matrix.view() } else { copy.insert(owned(*matrix)).view() };
    source.into_outer_iter().map(|row| row.to_slice().expect("adjacent")).collect()
}

#[simd]
fn multiply<S: Simd>(simd: S, rows: &[&[f32]], right: &Panels, out: &mut [f32]) {
    // Eight of the machine's own vectors of sums hide the latency of adding, and leave registers for the factors.
    const MAX_ROWS: usize = 8;
    let together = MAX_ROWS * S::f32s::LEN / LANES;
    let columns = out.len() / rows.len();
    for start in (0..right.terms).step_by(TERMS_AT_ONCE) {
        let len = TERMS_AT_ONCE.min(right.terms - start);
        for column in (0..columns).step_by(LANES) {
            let panel = &right.values[column / LANES * right.terms + start..][..len];
            for (rows, out) in rows.chunks(together).zip(out.chunks_mut(together * columns)) {
                let mut lines = [&rows[0][start..][..len]; MAX_ROWS];
                for row in 1..together {
                    lines[row] = &rows[row.min(rows.len() - 1)][start..][..len];
                }
                let mut sums = [f32x16::splat(simd, 0.0); MAX_ROWS];
                for (term, lanes) in panel.iter().enumerate() {
                    let lanes = f32x16::from_slice(simd, lanes);
                    for row in 0..together {
                        sums[row] = lanes.mul_add(f32x16::splat(simd, lines[row][term]), sums[row]);
                    }
                }
                for row in (0..together).filter(|&row| row < rows.len()) {
                    let out = &mut out[row * columns + column..(row + 1) * columns];
                    match out.first_chunk_mut::<LANES>() {
                        Some(whole) => (sums[row] + f32x16::from_slice(simd, whole)).store_slice(whole),
                        None => out.iter_mut().zip(sums[row].to_array()).for_each(|(value, sum)| *value += sum),
                    }
                }
            }
        }
    }
}
