//! From the probabilities of patches to a mask at any size.

use super::probabilities::{Probabilities, Wanted, quantised};
use crate::features::filter_bank::planes::Between;
use crate::features::lab::Guide;
use crate::imaging::{Mask, Plane, Rect, mask::UNLABELLED};
use crate::labels::Grid;
use crate::labels::Layout;
use crate::math::{self, Matrix};
use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use fearless_simd_macros::simd;
use std::ops::Range;

/// A pixel listens to the patches within this many of its own.
const REACH: usize = 2;
const SIDE: usize = 2 * REACH + 1;
/// The Gaussian by which a patch's say fades with its distance, in patches.
const SIGMA: f32 = 1.5;
/// The differences in L, a and b at which a patch's say falls to a quarter. Shadows change L, so it gets more room.
const TOLERANCES: [f32; 3] = [10.0, 5.0, 5.0];
/// Added to every margin, so that a border between two pixels that both barely won falls midway.
const MIN_MARGIN: f32 = 0.02;

/// The class of each pixel of the cropped area at some resolution, and by how much it won.
pub struct Outline<Margin = f32> {
    pub classes: Plane<u8>,
    pub margins: Plane<Margin>,
    pub probabilities: Probabilities,
}

/// Where an edge in the image's pixels falls in a mask of another size.
fn scaled(edge: usize, from: usize, to: usize) -> usize {
    (edge as f64 * to as f64 / from as f64).round() as usize
}

/// Where the layout's area is in a mask of that size.
pub fn scaled_area(layout: &Layout, (width, height): (usize, usize)) -> Rect {
    let area = layout.area;
    let [x, right] = [area.x, area.x + area.width].map(|edge| scaled(edge, layout.width, width));
    let [y, bottom] = [area.y, area.y + area.height].map(|edge| scaled(edge, layout.height, height));
    Rect { x, y, width: right - x, height: bottom - y }
}

/// Each patch filled with its likeliest class.
pub fn blocks(probabilities: &Matrix, layout: &Layout, ids: &[u8], size: (usize, usize)) -> Mask {
    let best: Vec<u8> = math::rows(probabilities).map(|row| ids[math::argmax(row)]).collect();
    fill_patches(&best, UNLABELLED, layout, size)
}

/// Each patch filled with its value, and what is cropped with `outside`.
pub fn fill_patches<T: Copy>(values: &[T], outside: T, layout: &Layout, (width, height): (usize, usize)) -> Plane<T> {
    let [xs, ys] = layout.edges();
    let mut plane = Plane::filled(width, height, outside);
    let mut line = vec![outside; width];
    for (rows, values) in ys.windows(2).zip(values.chunks(layout.grid.cols())) {
        for (columns, &value) in xs.windows(2).zip(values) {
            line[scaled(columns[0], layout.width, width)..scaled(columns[1], layout.width, width)].fill(value);
        }
        for y in scaled(rows[0], layout.height, height)..scaled(rows[1], layout.height, height) {
            plane.row_mut(y).copy_from_slice(&line);
        }
    }
    plane
}

impl Outline {
    /// Joint bilateral upsampling: a pixel takes the probabilities of nearby patches that are like it in colour.
    pub fn along_edges(probabilities: &Matrix, grid: Grid, guide: &Guide, wanted: Wanted) -> Self {
        dispatch!(Level::new(), simd => upsample(simd, probabilities, grid, guide, wanted))
    }
}

impl<Margin: Copy + Into<f32>> Outline<Margin> {
    /// Fills the layout's area in a mask of any size that covers the image.
    ///
    /// Between pixels of two classes the border falls where their margins balance, so outlines stay smooth at any size.
    pub fn draw(&self, mut mask: Mask, layout: &Layout, ids: &[u8]) -> Mask {
        let area = scaled_area(layout, (mask.width, mask.height));
        let xs = area.x..area.x + area.width;
        let ys = area.y..area.y + area.height;
        if (xs.len(), ys.len()) == (self.classes.width, self.classes.height) {
            for (y, classes) in ys.zip(self.classes.data.chunks(xs.len())) {
                for (id, &class) in mask.row_mut(y)[xs.clone()].iter_mut().zip(classes) {
                    *id = ids[usize::from(class)];
                }
            }
            return mask;
        }
        let columns: Vec<_> = (0..xs.len()).map(|x| between(x, xs.len(), self.classes.width)).collect();
        let mut spans: Vec<Range<usize>> = Vec::new();
        for run in columns.chunk_by(|a, b| a.before == b.before) {
            let start = spans.last().map_or(0, |span| span.end);
            spans.push(start..start + run.len());
        }
        // Most pixels lie among four of one class. They are filled once for all rows between the same two.
        let mut filled_for = None;
        let mut line = Vec::new();
        let mut borders = Vec::new();
        for y in ys.clone() {
            let Between { before: top, after: bottom, share: down } =
                between(y - ys.start, ys.len(), self.classes.height);
            if filled_for.replace(top) != Some(top) {
                let upper = self.classes.row(top);
                let lower = self.classes.row(bottom);
                line.clear();
                line.extend(columns.iter().map(|column| ids[usize::from(upper[column.before])]));
                borders.clear();
                for span in &spans {
                    let Between { before: left, after: right, .. } = columns[span.start];
                    let classes = [upper[left], upper[right], lower[left], lower[right]];
                    if classes != [classes[0]; 4] {
                        let margins = [(left, top), (right, top), (left, bottom), (right, bottom)];
                        borders.push((span, Border::new(classes, margins.map(|(x, y)| self.margins.at(x, y).into()))));
                    }
                }
            }
            let row = &mut mask.row_mut(y)[xs.clone()];
            row.copy_from_slice(&line);
            for (span, border) in &borders {
                for x in (*span).clone() {
                    row[x] = ids[usize::from(border.class_at(columns[x].share, down))];
                }
            }
        }
        mask
    }
}

/// Where a pixel of the mask lies between two of the outline, along one axis.
pub fn between(at: usize, mask_len: usize, outline_len: usize) -> Between {
    Between::at((at as f64 + 0.5) * outline_len as f64 / mask_len as f64, outline_len)
}

/// Four neighbouring pixels of an outline, row by row, that are not all of one class.
struct Border {
    classes: [u8; 4],
    /// For each corner, what it adds to the class of each corner.
    votes: [[f32; 4]; 4],
}

impl Border {
    fn new(classes: [u8; 4], margins: [f32; 4]) -> Self {
        let votes = |corner: usize| {
            classes.map(|class| if class == classes[corner] { margins[corner] + MIN_MARGIN } else { 0.0 })
        };
        Self { classes, votes: std::array::from_fn(votes) }
    }

    #[inline(always)]
    fn class_at(&self, across: f32, down: f32) -> u8 {
        let shares = [(1.0 - across) * (1.0 - down), across * (1.0 - down), (1.0 - across) * down, across * down];
        let mut support = [0.0; 4];
        for (votes, share) in self.votes.iter().zip(shares) {
            support.iter_mut().zip(votes).for_each(|(sum, vote)| *sum += share * vote);
        }
        self.classes[math::argmax(&support)]
    }
}

/// For each of the neighbouring patches along one axis, its Gaussian weight at every pixel, with room to read eight.
fn closeness(spans: &[Range<usize>], len: usize) -> [Vec<f32>; SIDE] {
    std::array::from_fn(|neighbour| {
        let mut squares = vec![0.0; len + 8];
        for (at, span) in spans.iter().flat_map(|span| span.clone().map(move |at| (at, span))) {
            squares[at] = (((at - span.start) as f32 + 0.5) / spans[0].len() as f32 - 0.5 + REACH as f32
                - neighbour as f32)
                .powi(2);
        }
        math::exp_scaled(&mut squares, -0.5 / (SIGMA * SIGMA));
        squares
    })
}

#[simd]
fn upsample<S: Simd>(simd: S, probabilities: &Matrix, grid: Grid, guide: &Guide, wanted: Wanted) -> Outline {
    let width = guide.width;
    let height = guide.height;
    let cols = grid.cols();
    let rows = grid.rows();
    let cells = grid.cells().rescaled((grid.width, grid.height), (width, height), 1.0);
    let best: Vec<u8> = math::rows(probabilities).map(|row| math::argmax(row) as u8).collect();
    let planes = [0, 1, 2].map(|channel| guide.plane(channel, 1.0 / TOLERANCES[channel]));
    let mean = |(ys, xs): (&Range<usize>, &Range<usize>)| {
        let sum =
            |plane: &Vec<f32>| ys.clone().map(|y| plane[y * width..][xs.clone()].iter().sum::<f32>()).sum::<f32>();
        planes.each_ref().map(|plane| sum(plane) / (xs.len() * ys.len()) as f32)
    };
    let colours: Vec<[f32; 3]> = itertools::iproduct!(&cells.rows, &cells.columns).map(mean).collect();
    let across = closeness(&cells.columns, width);
    let down = closeness(&cells.rows, height);
    let mut outline = Outline {
        classes: Plane::filled(width, height, 0),
        margins: Plane::filled(width, height, 1.0),
        probabilities: wanted.blank(probabilities.ncols(), (width, height)),
    };
    let mut near = Vec::new();
    let mut rivals = Vec::new();
    let mut weights = [f32x8::splat(simd, 0.0); SIDE * SIDE];
    for (row, col) in itertools::iproduct!(0..rows, 0..cols) {
        near.clear();
        rivals.clear();
        for y in row.saturating_sub(REACH)..rows.min(row + REACH + 1) {
            for x in col.saturating_sub(REACH)..cols.min(col + REACH + 1) {
                near.push((y * cols + x, x + REACH - col, y + REACH - row));
                if !rivals.contains(&best[y * cols + x]) {
                    rivals.push(best[y * cols + x]);
                }
            }
        }
        let xs = &cells.columns[col];
        for (y, x) in itertools::iproduct!(cells.rows[row].clone(), xs.clone().step_by(8)) {
            let at = y * width + x;
            let len = (xs.end - x).min(8);
            if let ([only], Wanted::Mask) = (&rivals[..], wanted) {
                outline.classes.data[at..at + len].fill(*only);
                continue;
            }
            let l = &planes[0][at..at + 8];
            let a = &planes[1][at..at + 8];
            let b = &planes[2][at..at + 8];
            let l = f32x8::from_slice(simd, l);
            let a = f32x8::from_slice(simd, a);
            let b = f32x8::from_slice(simd, b);
            let zero = f32x8::splat(simd, 0.0);
            let mut total = zero;
            for (weight, &(patch, dx, dy)) in weights.iter_mut().zip(&near) {
                let l = l - colours[patch][0];
                let a = a - colours[patch][1];
                let b = b - colours[patch][2];
                let unlike = l * l + a * a + b * b + 1.0;
                *weight = f32x8::from_slice(simd, &across[dx][x..x + 8]) * down[dy][y] / (unlike * unlike);
                total += *weight;
            }
            let mut first = zero;
            let mut second = zero;
            let mut winner = zero;
            for (class, plane) in outline.probabilities.0.iter_mut().enumerate() {
                let shares = (weighed(zero, &weights, &near, probabilities, class) / total).to_array();
                plane.data[at..at + len].copy_from_slice(&shares.map(quantised)[..len]);
            }
            if let [only] = rivals[..] {
                outline.classes.data[at..at + len].fill(only);
                continue;
            }
            for &class in &rivals {
                let score = weighed(zero, &weights, &near, probabilities, class.into());
                winner = score.simd_gt(first).select(f32x8::splat(simd, class.into()), winner);
                second = second.max(first.min(score));
                first = first.max(score);
            }
            outline.margins.data[at..at + len].copy_from_slice(&((first - second) / total).to_array()[..len]);
            outline.classes.data[at..at + len]
                .iter_mut()
                .zip(winner.to_array())
                .for_each(|(class, winner)| *class = winner as u8);
        }
    }
    outline
}

/// Adds a class's probability in each of the `near` patches, by their weights.
#[inline(always)]
fn weighed<S: Simd>(
    mut sum: f32x8<S>,
    weights: &[f32x8<S>],
    near: &[(usize, usize, usize)],
    probabilities: &Matrix,
    class: usize,
) -> f32x8<S> {
    for (&weight, &(patch, ..)) in weights.iter().zip(near) {
        sum += weight * probabilities[(patch, class)];
    }
    sum
}
