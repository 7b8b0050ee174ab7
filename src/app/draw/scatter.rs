//! Very many points on a plain 2D canvas. They are written straight into its pixels, which needs no GPU.

use super::pane::Transform;
use super::pen::{Area, Pen};
use std::cell::RefCell;
use textonic::maps::isomap::{self, Point};

pub fn bounds(points: &[Point]) -> Area {
    let [low, high] = isomap::bounds(points).map(|corner| corner.map(f64::from));
    let least = ((high[0] - low[0]).max(high[1] - low[1]) / 100.0).max(1e-6);
    let [width, height] = [0, 1].map(|axis| (high[axis] - low[axis]).max(least));
    [(low[0] + high[0] - width) / 2.0, (low[1] + high[1] - height) / 2.0, width, height]
}

/// Draws each point in its colour, and those that `is_raised` accepts over the rest. Returns how many are in view.
pub fn draw(
    pen: &Pen,
    transform: Transform,
    points: &[Point],
    colours: &[[u8; 4]],
    diameter: f64,
    is_raised: impl Fn(usize) -> bool,
) -> usize {
    thread_local!(static PIXELS: RefCell<Vec<[u8; 4]>> = RefCell::default());
    let [width, height] = pen.size.map(|side| (side * pen.ratio).round() as usize);
    let side = ((diameter * pen.ratio).round() as usize).max(1);
    let scale = transform.scale * pen.ratio;
    let [left, top] = transform.shift.map(|shift| shift * pen.ratio - side as f64 / 2.0);
    // How far in each row of a round dot starts.
    let indent = |row: usize| {
        (side as f64 / 2.0 - ((side * side) as f64 / 4.0 - (row as f64 + 0.5 - side as f64 / 2.0).powi(2)).sqrt())
            .round() as usize
    };
    let indents: Vec<usize> = (0..side).map(indent).collect();
    let right = width.saturating_sub(side) as f64;
    let bottom = height.saturating_sub(side) as f64;
    PIXELS.with_borrow_mut(|pixels| {
        pixels.resize(width * height, [0; 4]);
        pixels.as_flattened_mut().fill(0);
        let mut dot = |corner: usize, colour: [u8; 4]| {
            for (row, &indent) in indents.iter().enumerate() {
                pixels[corner + row * width..][indent..side - indent].fill(colour);
            }
        };
        let mut raised = Vec::new();
        let mut count = 0;
        for (index, (&[x, y], &colour)) in points.iter().zip(colours).enumerate() {
            let x = f64::from(x) * scale + left;
            let y = f64::from(y) * scale + top;
            if x >= 0.0 && x < right && y >= 0.0 && y < bottom {
                let corner = y as usize * width + x as usize;
                if is_raised(index) {
                    raised.push((corner, colour))
                } else {
                    dot(corner, colour)
                }
                count += 1;
            }
        }
        raised.into_iter().for_each(|(corner, colour)| dot(corner, colour));
        pen.put(pixels, width);
        count
    })
}

/// Chooses points to show as pictures of `side` pixels that do not overlap: one in each cell of a grid at least
/// `spacing` wide. The grid is fixed to the map, so that panning does not change the choice.
pub fn spread_out(pen: &Pen, transform: Transform, points: &[Point], side: f64, spacing: f64) -> Vec<(usize, Area)> {
    let cell = ((2.0 * (spacing / transform.scale).log2()).ceil() / 2.0).exp2();
    let first = transform.to_content([0.0; 2]).map(|at| (at / cell).floor());
    let [cols, rows] = pen.size.map(|side| (side / transform.scale / cell) as usize + 2);
    let mut best = vec![(f32::MAX, 0); cols * rows];
    let gain = 1.0 / cell;
    let limits = [cols as f64, rows as f64];
    for (index, point) in points.iter().enumerate() {
        let [x, y] = [0, 1].map(|axis| f64::from(point[axis]) * gain - first[axis]);
        if x >= 0.0 && x < limits[0] && y >= 0.0 && y < limits[1] {
            let col = x as u32;
            let row = y as u32;
            let off_centre = ((x - f64::from(col) - 0.5).powi(2) + (y - f64::from(row) - 0.5).powi(2)) as f32;
            let slot = &mut best[row as usize * cols + col as usize];
            *slot = if off_centre < slot.0 { (off_centre, index) } else { *slot };
        }
    }
    let placed = |(slot, &(_, index)): (usize, &(f32, usize))| {
        let corner =
            transform.to_screen([(first[0] + (slot % cols) as f64) * cell, (first[1] + (slot / cols) as f64) * cell]);
        let own = transform.to_screen(points[index].map(f64::from));
        let [x, y] = [0, 1].map(|axis| {
            (own[axis] - side / 2.0).min(corner[axis] + cell * transform.scale - side - 2.0).max(corner[axis] + 2.0)
        });
        (index, [x, y, side, side])
    };
    best.iter().enumerate().filter(|(_, (off_centre, _))| *off_centre < f32::MAX).map(placed).collect()
}

/// The point nearest to `at`, if any is within `reach`.
pub fn nearest(points: &[Point], at: [f64; 2], reach: f64) -> Option<usize> {
    let squares: Vec<f32> =
        points.iter().map(|[x, y]| (x - at[0] as f32).powi(2) + (y - at[1] as f32).powi(2)).collect();
    Some(textonic::math::argmin(&squares))
        .filter(|&index| squares.get(index).is_some_and(|&square| f64::from(square) <= reach * reach))
}
