//! Position embeddings for a grid of any size.

use super::DIMS;

/// The side of the grid that the network was trained on.
pub const SIDE: usize = 37;

/// The embedding of each patch, row by row, interpolated bicubically from the `trained` ones.
pub fn interpolated(trained: &[f32], cols: usize, rows: usize) -> Vec<f32> {
    let mut out = vec![0.0; cols * rows * DIMS];
    for (row, out) in out.chunks_exact_mut(cols * DIMS).enumerate() {
        let mut line = vec![0.0; SIDE * DIMS];
        blend(trained, row, rows, &mut line);
        for (col, out) in out.chunks_exact_mut(DIMS).enumerate() {
            blend(&line, col, cols, out);
        }
    }
    out
}

/// Adds step `at` of `len` to `out`, from the four nearest of the [`SIDE`] parts of `source`.
fn blend(source: &[f32], at: usize, len: usize, out: &mut [f32]) {
    let centre = (at as f32 + 0.5) * SIDE as f32 / len as f32 - 0.5;
    for offset in [-1.0, 0.0, 1.0, 2.0] {
        let tap = centre.floor() + offset;
        let weight = cubic((tap - centre).abs());
        let part = &source[(tap as usize).min(SIDE - 1) * out.len()..];
        for (sum, value) in out.iter_mut().zip(part) {
            *sum += weight * value;
        }
    }
}

/// Keys's kernel.
fn cubic(distance: f32) -> f32 {
    // As in PyTorch and OpenCV.
    const SLOPE: f32 = -0.75;
    if distance <= 1.0 {
        ((SLOPE + 2.0) * distance - (SLOPE + 3.0)) * distance * distance + 1.0
    } else {
        SLOPE * (((distance - 5.0) * distance + 8.0) * distance - 4.0)
    }
}
