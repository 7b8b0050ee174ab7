//! Sets of pixels as stretches of rows. Work on them grows with their outlines, and not with their area.

use crate::imaging::Mask;
use crate::imaging::mask::{IDS, stretches};
use serde::{Deserialize, Serialize};

/// The pixels of row `y` from `start` up to `end`. A list of runs is in reading order, and none touches the next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Run {
    pub y: u32,
    pub start: u32,
    pub end: u32,
}

impl Run {
    pub fn pixels(self) -> u32 {
        self.end - self.start
    }

    pub fn columns(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The runs of each of the ids.
pub fn of_ids(mask: &Mask, ids: &[u8]) -> Vec<Vec<Run>> {
    let mut places = [usize::MAX; IDS];
    for (place, &id) in ids.iter().enumerate() {
        places[usize::from(id)] = place;
    }
    let mut all = vec![Vec::new(); ids.len()];
    for y in 0..mask.height {
        for (id, columns) in stretches(mask.row(y)) {
            if let Some(runs) = all.get_mut(places[usize::from(id)]) {
                runs.push(Run { y: y as u32, start: columns.start as u32, end: columns.end as u32 });
            }
        }
    }
    all
}

/// Each row that has any.
pub fn rows(runs: &[Run]) -> impl Iterator<Item = &[Run]> {
    runs.chunk_by(|a, b| a.y == b.y)
}

/// The other pixels of an image of that size.
pub fn complement(runs: &[Run], (width, height): (usize, usize)) -> Vec<Run> {
    let mut gaps = Vec::with_capacity(runs.len() + height);
    let mut runs = runs.iter().peekable();
    for y in 0..height as u32 {
        let mut start = 0;
        while let Some(run) = runs.next_if(|run| run.y == y) {
            gaps.extend((start < run.start).then_some(Run { y, start, end: run.start }));
            start = run.end;
        }
        gaps.extend((start < width as u32).then_some(Run { y, start, end: width as u32 }));
    }
    gaps
}

/// Where a pixel is in a plane that has a margin of one pixel, so that each has eight neighbours.
#[derive(Clone, Copy)]
pub struct Padded {
    pub stride: usize,
    pub len: usize,
}

impl Padded {
    /// Across and down, clockwise from the one above. Those at even places share a side with the pixel.
    pub const STEPS: [[isize; 2]; 8] = [[0, -1], [1, -1], [1, 0], [1, 1], [0, 1], [-1, 1], [-1, 0], [-1, -1]];

    pub fn new((width, height): (usize, usize)) -> Self {
        Self { stride: width + 2, len: (width + 2) * (height + 2) }
    }

    pub fn span(self, run: Run) -> std::ops::Range<usize> {
        let row = (run.y as usize + 1) * self.stride + 1;
        row + run.start as usize..row + run.end as usize
    }

    #[inline(always)]
    pub fn neighbours(self, at: usize) -> [usize; 8] {
        let above = at - self.stride;
        let below = at + self.stride;
        [above, above + 1, at + 1, below + 1, below, below - 1, at - 1, above - 1]
    }
}
