//! The pixels of a polygon: those whose centres are inside it, by the even-odd rule.

use super::{Label, Layer};
use itertools::Itertools;
use std::ops::Range;

/// The row and the columns of each stretch, in reading order.
pub fn polygon_spans(width: usize, height: usize, rings: &[Vec<[f32; 2]>]) -> Vec<(usize, Range<usize>)> {
    // The first pixel whose centre is not before a place.
    let pixel = |place: f32, len: usize| ((place - 0.5).ceil() as usize).min(len);
    let mut crossings = Vec::new();
    for (&[ax, ay], &[bx, by]) in rings.iter().flat_map(|ring| ring.iter().zip(ring.iter().cycle().skip(1))) {
        for row in pixel(ay.min(by), height)..pixel(ay.max(by), height) {
            let x = ax + (row as f32 + 0.5 - ay) / (by - ay) * (bx - ax);
            crossings.push((row, pixel(x, width)));
        }
    }
    crossings.sort_unstable();
    crossings.into_iter().tuples().map(|((row, left), (_, right))| (row, left..right)).collect()
}

impl Layer {
    /// ```
    /// use textonic::labels::{Label, Layer};
    ///
    /// let triangle = Layer::from_polygon(9, 9, vec![[-4.0, 0.0], [4.2, 0.0], [-4.0, 8.2]], Label::direct(1));
    /// assert_eq!(triangle.rects().map(|(rect, _)| rect.width).collect::<Vec<_>>(), [4, 3, 2, 1]);
    /// ```
    pub fn from_polygon(width: usize, height: usize, corners: Vec<[f32; 2]>, label: Label) -> Self {
        let mut spans = polygon_spans(width, height, &[corners]).into_iter().peekable();
        let mut layer = Self::default();
        for y in 0..height {
            let mut runs = Vec::new();
            let mut done = 0;
            while let Some((_, span)) = spans.next_if(|(row, _)| *row == y) {
                runs.extend([((span.start - done) as u32, None), (span.len() as u32, Some(label))]);
                done = span.end;
            }
            layer.push(1, runs.into_iter().chain([((width - done) as u32, None)]));
        }
        layer
    }
}
