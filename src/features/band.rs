//! A few rows of an image with a mirrored margin, small enough to stay in the cache.

use crate::imaging::{Levels, mirror};
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

/// Two of the widest SIMD vectors, in bytes. Buffers have this much slack, so that loops need no tail.
pub const SLACK: usize = 128;

/// Operators run over a band as over one long row, margins and all, and write a value at the same `stride`.
pub struct Band {
    pub values: Vec<i16>,
    pub stride: usize,
    /// Where the first real pixel is in `values`.
    pub origin: usize,
    pub top: usize,
    pub rows: usize,
    margin: usize,
}

impl Band {
    /// Few enough that a byte can count them.
    pub const ROWS: usize = 64;

    pub fn new(width: usize, height: usize, margin: usize) -> Self {
        let stride = width + 2 * margin;
        let values = vec![0; stride * (Self::ROWS.min(height) + 2 * margin + 1) + 2 * SLACK + 2 * margin];
        Self { values, stride, origin: margin * stride + margin, top: 0, rows: 0, margin }
    }

    pub fn tops(height: usize) -> impl Iterator<Item = usize> {
        (0..height).step_by(Self::ROWS)
    }

    /// How many values an operator writes for the rows now loaded.
    pub fn output_len(&self) -> usize {
        (self.rows * self.stride).next_multiple_of(SLACK)
    }

    pub fn load(&mut self, levels: &Levels, top: usize) {
        self.top = top;
        self.rows = Self::ROWS.min(levels.height - top);
        dispatch!(Level::new(), simd => fill(simd, self, levels));
    }
}

#[simd]
fn fill<S: Simd>(_: S, band: &mut Band, levels: &Levels) {
    let margin = band.margin;
    let width = levels.width;
    for (index, row) in band.values.chunks_exact_mut(band.stride).take(band.rows + 2 * margin).enumerate() {
        let y = mirror((band.top + index) as isize - margin as isize, levels.height);
        levels.read_row(y, &mut row[margin..margin + width]);
        for outside in (0..margin).chain(margin + width..band.stride) {
            row[outside] = row[margin + mirror(outside as isize - margin as isize, width)];
        }
    }
}
