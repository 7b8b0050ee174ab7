//! Very many points on a plain 2D canvas. They are written straight into its pixels, which needs no GPU.

use super::geometry::{Area, Transform};
use super::pane::Pane;
use super::pen::Pen;
use super::sprite::{Rgba, TRANSPARENT};
use super::surface::Surface;
use leptos::prelude::*;
use textonic::maps::isomap::{self, Point};

/// A direction with less than this share of the other's spread is mere rounding, and is not stretched.
const MIN_SPREAD: f32 = 1e-4;

/// Points that fill a pane, each axis at a scale of its own.
#[derive(PartialEq)]
pub struct Stretched {
    pub points: Vec<Point>,
}

impl Stretched {
    /// A pane whose content is as large as its canvas, less the padding, and the points spread over that.
    pub fn in_pane(padding: f64, points: impl Fn() -> Vec<Point> + Send + Sync + 'static) -> (Pane, Memo<Self>) {
        let surface = Surface::new();
        let room = move || surface.size.get().map(|side| (side - 2.0 * padding).max(1.0));
        let pane = Pane::on(surface, padding, move || Area::of_size(room()));
        (pane, Memo::new(move |_| Self::to(points(), room().map(|side| side as f32))))
    }

    fn to(mut points: Vec<Point>, room: Point) -> Self {
        let [low, high] = isomap::bounds(&points);
        let spreads = [0, 1].map(|axis| high[axis] - low[axis]);
        let least = (MIN_SPREAD * spreads[0].max(spreads[1])).max(f32::MIN_POSITIVE);
        for point in &mut points {
            let from_middle = |axis: usize| (point[axis] - (low[axis] + high[axis]) / 2.0) / spreads[axis].max(least);
            *point = [0, 1].map(|axis| (0.5 + from_middle(axis)) * room[axis]);
        }
        Self { points }
    }
}

/// Keeps its buffer from one drawing to the next.
#[derive(Clone, Copy, Default)]
pub struct Scatter {
    pixels: StoredValue<Vec<Rgba>>,
}

impl Scatter {
    /// Draws each point in its colour, the opaque ones over the rest. Returns how many are in view.
    pub fn draw(self, pen: &Pen, transform: Transform, points: &[Point], colours: &[Rgba], diameter: f64) -> usize {
        let [width, height] = pen.size.map(|side| (side * pen.pixel_ratio).round() as usize);
        let side = ((diameter * pen.pixel_ratio).round() as usize).max(1);
        let scale = transform.scale * pen.pixel_ratio;
        let [left, top] = transform.shift.map(|shift| shift * pen.pixel_ratio - side as f64 / 2.0);
        let right = width.saturating_sub(side) as f64;
        let bottom = height.saturating_sub(side) as f64;
        let indents = dot_indents(side);

        let mut buffer = self.pixels.write_value();
        buffer.resize(width * height, TRANSPARENT);
        let pixels = buffer.as_mut_slice();
        pixels.as_flattened_mut().fill(0);
        let mut dot = |corner: usize, colour: Rgba| {
            for (row, &indent) in indents.iter().enumerate() {
                pixels[corner + row * width..][indent..side - indent].fill(colour);
            }
        };
        let mut opaque = Vec::new();
        let mut in_view = 0;
        for (&[x, y], &colour) in points.iter().zip(colours) {
            let x = f64::from(x) * scale + left;
            let y = f64::from(y) * scale + top;
            if x >= 0.0 && x < right && y >= 0.0 && y < bottom {
                let corner = y as usize * width + x as usize;
                if colour[3] == u8::MAX {
                    opaque.push((corner, colour));
                } else {
                    dot(corner, colour);
                }
                in_view += 1;
            }
        }
        for (corner, colour) in opaque {
            dot(corner, colour);
        }
        pen.put(pixels, width);
        in_view
    }
}

/// How far in each row of a round dot starts.
fn dot_indents(side: usize) -> Vec<usize> {
    let radius = side as f64 / 2.0;
    let half_chord = |row: usize| (radius * radius - (row as f64 + 0.5 - radius).powi(2)).sqrt();
    (0..side).map(|row| (radius - half_chord(row)).round() as usize).collect()
}

/// The point nearest to `at`, if any is within `reach`.
pub fn nearest(points: &[Point], at: [f64; 2], reach: f64) -> Option<usize> {
    let [at_x, at_y] = at.map(|along| along as f32);
    let squares: Vec<f32> = points.iter().map(|[x, y]| (x - at_x).powi(2) + (y - at_y).powi(2)).collect();
    let nearest = textonic::math::argmin(&squares);
    (f64::from(*squares.get(nearest)?) <= reach * reach).then_some(nearest)
}
