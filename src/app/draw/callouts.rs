//! Which points of a scatter are shown as pictures, and where those go so as to hide the fewest points.

use super::geometry::{Area, Transform};
use super::pen::Pen;
use itertools::iproduct;
use textonic::maps::isomap::Point;

/// The points of each cell are counted in this many bins each way.
const BINS: usize = 10;
/// The pixels that a picture keeps free around it.
const MARGIN: f64 = 3.0;
/// A picture may lie over this share of the points in view, or over a few. More could be a whole class.
const MAX_HIDDEN_SHARE: f64 = 0.01;
const FEW_POINTS: u32 = 4;

/// A point that is shown as a picture.
#[derive(Clone, Copy)]
pub struct Callout {
    pub index: usize,
    /// On the canvas.
    pub area: Area,
}

#[derive(Clone)]
struct Cell {
    counts: [[u32; BINS]; BINS],
    /// The point nearest to its middle: its index, and the square of that distance.
    central: Option<(usize, f32)>,
}

impl Cell {
    /// Of the squares of `side` bins with an `allowed` corner, the one with the fewest points, and of those the nearest
    /// to `near`: its count and its corner.
    fn emptiest(
        &self,
        side: usize,
        near: [f64; 2],
        allowed: impl Fn(&[usize; 2]) -> bool,
    ) -> Option<(u32, [usize; 2])> {
        let rank = |[x, y]: [usize; 2]| {
            let count = self.counts[y..y + side].iter().flat_map(|row| &row[x..x + side]).sum();
            let off = |corner: usize, at: f64| corner as f64 + side as f64 / 2.0 - at;
            (count, off(x, near[0]).hypot(off(y, near[1])).to_bits(), [x, y])
        };
        let corners = iproduct!(0..=BINS - side, 0..=BINS - side).map(<[usize; 2]>::from);
        corners.filter(allowed).map(rank).min().map(|(count, _, corner)| (count, corner))
    }
}

/// Chooses points to show as pictures of `side` pixels that do not overlap: at most one in each cell of a grid at least
/// `spacing` wide. The grid is fixed to the map, so that panning does not change the choice.
pub fn spread_out(pen: &Pen, transform: Transform, points: &[Point], side: f64, spacing: f64) -> Vec<Callout> {
    // In steps of half an octave, so that a slight zoom does not change the choice either.
    let cell_side = ((2.0 * (spacing / transform.scale).log2()).ceil() / 2.0).exp2();
    let per_cell = 1.0 / cell_side;
    let first = transform.to_content([0.0; 2]).map(|at| (at / cell_side).floor());
    let in_cells = |point: Point| [0, 1].map(|axis| f64::from(point[axis]) * per_cell - first[axis]);
    let [cols, rows] = pen.size.map(|side| (side / transform.scale / cell_side) as usize + 2);
    let mut cells = vec![Cell { counts: [[0; BINS]; BINS], central: None }; cols * rows];
    let mut in_view = 0;
    for (index, point) in points.iter().enumerate() {
        let x = f64::from(point[0]) * per_cell - first[0];
        let y = f64::from(point[1]) * per_cell - first[1];
        if x >= 0.0 && x < cols as f64 && y >= 0.0 && y < rows as f64 {
            let cell = &mut cells[y as usize * cols + x as usize];
            let across = x - x.floor();
            let down = y - y.floor();
            cell.counts[(down * BINS as f64) as usize][(across * BINS as f64) as usize] += 1;
            let off_centre = ((across - 0.5).powi(2) + (down - 0.5).powi(2)) as f32;
            if cell.central.is_none_or(|(_, known)| off_centre < known) {
                cell.central = Some((index, off_centre));
            }
            in_view += 1;
        }
    }

    let bin_pixels = cell_side * transform.scale / BINS as f64;
    let bins = (((side + MARGIN) / bin_pixels).ceil() as usize).min(BINS);
    let max_hidden = FEW_POINTS.max((MAX_HIDDEN_SHARE * in_view as f64) as u32);
    // With the whole map in view nothing is beyond the edge, so no picture is cut off by it.
    let is_all_in_view = in_view == points.len();
    let room = pen.area().grown(-side / 2.0 - MARGIN);
    let place = |(slot, cell): (usize, &Cell)| {
        let (index, _) = cell.central?;
        let cell_corner = [first[0] + (slot % cols) as f64, first[1] + (slot / cols) as f64].map(|at| at * cell_side);
        let on_screen = transform.to_screen(cell_corner);
        let centre = |corner: [usize; 2]| {
            [0, 1].map(|axis| on_screen[axis] + (corner[axis] as f64 + bins as f64 / 2.0) * bin_pixels)
        };
        let is_allowed = |&corner: &[usize; 2]| !is_all_in_view || room.contains(centre(corner));
        let near = in_cells(points[index]).map(|at| at.fract() * BINS as f64);
        let (hidden, corner) = cell.emptiest(bins, near, is_allowed)?;
        (hidden <= max_hidden).then(|| Callout { index, area: Area::square_around(centre(corner), side) })
    };
    cells.iter().enumerate().filter_map(place).collect()
}
