//! Regions on a screen, at any zoom. The work grows with the runs and the screen, however many regions there are.

use super::Regions;
use crate::imaging::Plane;

/// An image on a screen: one of its points is at `point * scale + shift`.
#[derive(Clone, Copy)]
pub struct Viewport {
    pub size: (usize, usize),
    pub scale: f32,
    pub shift: [f32; 2],
}

/// Red, green, blue and opacity.
#[derive(Clone, Copy, PartialEq)]
pub struct Style {
    pub inside: [u8; 4],
    pub outline: [u8; 4],
}

/// A region lies over those before it in `order`. Even the smallest gets a pixel.
pub fn draw(regions: &Regions, order: &[(usize, Style)], viewport: Viewport, line: usize) -> Plane<[u8; 4]> {
    let Viewport { size: (width, height), scale, shift } = viewport;
    let on_screen = |start: u32, end: u32, shift: f32, len: usize| {
        let first = start as f32 * scale + shift + 0.5;
        let end = (end as f32 * scale + shift + 0.5).max(first + 1.0);
        (first as usize).min(len)..(end as usize).min(len)
    };
    // For each pixel, one more than the place of its region in the order.
    let mut owners = Plane::filled(width, height, 0_u32);
    for (owner, &(index, _)) in (1..).zip(order) {
        for run in regions.get(index) {
            let columns = on_screen(run.start, run.end, shift[0], width);
            for y in on_screen(run.y, run.y + 1, shift[1], height) {
                owners.row_mut(y)[columns.clone()].fill(owner);
            }
        }
    }
    let mut pixels = Plane::filled(width, height, [0; 4]);
    for y in 0..height {
        let own = owners.row(y);
        let above = owners.row(y.saturating_sub(line));
        let below = owners.row((y + line).min(height - 1));
        let row = pixels.row_mut(y);
        for x in (0..width).filter(|&x| own[x] != 0) {
            let owner = own[x];
            let (_, style) = order[owner as usize - 1];
            let is_level = own[x.saturating_sub(line)] == owner && own[(x + line).min(width - 1)] == owner;
            row[x] = if is_level && above[x] == owner && below[x] == owner { style.inside } else { style.outline };
        }
    }
    pixels
}
