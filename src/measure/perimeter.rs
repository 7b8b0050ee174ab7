//! The length of the line through the middles of a region's border pixels, as scikit-image's `regionprops` has it.
//!
//! Each border pixel counts by which of its neighbours are border pixels too (Benkrid, Crookes and Benkrid 2000).

use super::runs::{Run, rows};
use crate::imaging::PixelSize;

/// With the memory that one region after another can use.
pub struct Perimeters {
    border: Vec<Run>,
    covered: Vec<Run>,
    /// The border in three rows, each at its number modulo three, with a margin of one pixel.
    marks: [Vec<u8>; 3],
}

impl Perimeters {
    pub fn new(width: usize) -> Self {
        Self { border: Vec::new(), covered: Vec::new(), marks: std::array::from_fn(|_| vec![0; width + 2]) }
    }

    /// Of a connected region.
    pub fn of(&mut self, region: &[Run], pixel: PixelSize) -> f64 {
        self.find_border(region);
        let Self { border, marks, .. } = self;
        // By the border pixels beside it, above or below it, and at its corners.
        let mut counts = [[[0_u32; 5]; 3]; 3];
        let mut lines = rows(border);
        let mut above: &[Run] = &[];
        let mut own: &[Run] = &[];
        loop {
            let below = lines.next().unwrap_or_default();
            mark(marks, below, 1);
            for run in own {
                let [upper, middle, lower] = [2, 0, 1].map(|ahead| &marks[(run.y as usize + ahead) % 3]);
                for x in run.columns() {
                    let beside = middle[x] + middle[x + 2];
                    let upright = upper[x + 1] + lower[x + 1];
                    let corners = upper[x] + upper[x + 2] + lower[x] + lower[x + 2];
                    counts[usize::from(beside)][usize::from(upright)][usize::from(corners)] += 1;
                }
            }
            mark(marks, above, 0);
            if below.is_empty() {
                mark(marks, own, 0);
                break;
            }
            above = own;
            own = below;
        }
        let diagonal = (pixel.width.powi(2) + pixel.height.powi(2)).sqrt();
        let mut length = 0.0;
        for (beside, by_upright) in counts.iter().enumerate() {
            for (upright, by_corners) in by_upright.iter().enumerate() {
                let sides = beside + upright;
                let straight = (beside as f64 * pixel.width + upright as f64 * pixel.height) / sides.max(1) as f64;
                let [none, one, two, three, _] = by_corners.map(f64::from);
                length += match sides {
                    0 => two * diagonal,
                    1 => (one + two) * (straight + diagonal) / 2.0 + three * diagonal,
                    2 | 3 => (none + one + two) * straight,
                    _ => 0.0,
                };
            }
        }
        length
    }

    /// The pixels that share a side with one outside the region.
    fn find_border(&mut self, region: &[Run]) {
        self.border.clear();
        let mut lines = rows(region).peekable();
        let mut above: &[Run] = &[];
        while let Some(own) = lines.next() {
            overlap(above, lines.peek().copied().unwrap_or_default(), &mut self.covered);
            let mut covered = &self.covered[..];
            for &run in own {
                while covered.first().is_some_and(|span| span.end <= run.start) {
                    covered = &covered[1..];
                }
                let mut start = run.start;
                for span in covered.iter().take_while(|span| span.start < run.end) {
                    let inner = span.start.max(run.start + 1)..span.end.min(run.end - 1);
                    if !inner.is_empty() {
                        self.border.push(Run { start, end: inner.start, ..run });
                        start = inner.end;
                    }
                }
                self.border.push(Run { start, ..run });
            }
            above = own;
        }
    }
}

fn mark(marks: &mut [Vec<u8>; 3], row: &[Run], value: u8) {
    for run in row {
        marks[run.y as usize % 3][1..][run.columns()].fill(value);
    }
}

/// The columns that both rows have.
fn overlap(mut first: &[Run], mut second: &[Run], shared: &mut Vec<Run>) {
    shared.clear();
    while let ([a, after_a @ ..], [b, after_b @ ..]) = (first, second) {
        let run = Run { y: a.y, start: a.start.max(b.start), end: a.end.min(b.end) };
        shared.extend((run.start < run.end).then_some(run));
        if a.end < b.end { first = after_a } else { second = after_b }
    }
}
