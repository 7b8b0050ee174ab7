//! What a detector makes of one image: a score, a heat map and the flaws. All scores are 1 at the limit.

use super::{CellGrid, PartCells};
use crate::imaging::{Mask, Plane, Rect};
use crate::labels::Class;
use crate::math::{self, Match};
use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};

/// A part's score is the mean of this share of its cells, the oddest.
const WORST_SHARE: f32 = 0.01;
/// A flaw has a cell beyond the limit, and reaches as far as cells score more than this.
const OUTLINE: f32 = 0.85;

/// From the matches of its cells, in the units of their distances.
pub fn part_score(matches: &[Match]) -> f32 {
    let count = (WORST_SHARE * matches.len() as f32).ceil() as usize;
    matches.iter().map(|found| found.distance).k_largest_by(count, f32::total_cmp).sum::<f32>() / count as f32
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Flaw {
    /// Around its outline, in the image's pixels.
    pub rect: Rect,
    /// Within its outline.
    pub pixels: u64,
    /// Its oddest cell, with that cell's score and the nearest to it in the memory.
    pub peak: usize,
    pub score: f32,
    pub nearest: u32,
    /// What its kind is told by.
    pub row: Vec<f32>,
    /// An index into the model's classes, if it knows kinds.
    pub kind: Option<usize>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Inspection {
    pub score: f32,
    pub grid: CellGrid,
    /// The worst first. A part that passes has none.
    pub flaws: Vec<Flaw>,
    /// Of the cells, and zero where there is no part.
    scores: Plane<f32>,
    /// For each cell the index of its flaw.
    owners: Plane<Option<u32>>,
}

impl Inspection {
    pub const GOOD: &str = "good";
    pub const DEFECT: &str = "defect";

    pub(super) fn new(cells: &PartCells, matches: &[Match], limit: f32) -> Self {
        let grid = cells.grid;
        let mut scores = Plane::filled(grid.cols(), grid.rows(), 0.0);
        for (&cell, found) in cells.places.iter().zip(matches) {
            scores.data[cell] = found.distance / limit;
        }
        let owners = scores.map(|_| None);
        let mut inspection = Self { score: part_score(matches) / limit, grid, flaws: Vec::new(), scores, owners };
        if inspection.is_defect() {
            inspection.find_flaws(cells, matches);
        }
        inspection
    }

    fn find_flaws(&mut self, cells: &PartCells, matches: &[Match]) {
        let scores = self.scores.data.clone();
        let row_of = |cell: usize| cells.places.binary_search(&cell).expect("only the part's cells have a score");
        let mut is_taken = vec![false; scores.len()];
        let mut members_of = Vec::new();
        for peak in math::order(&scores).into_iter().rev().take_while(|&cell| scores[cell] > 1.0) {
            if !is_taken[peak] {
                let members = math::flood(self.scores.width, &mut is_taken, peak, |cell| scores[cell] > OUTLINE);
                members.iter().for_each(|&cell| self.owners.data[cell] = Some(members_of.len() as u32));
                members_of.push(members);
            }
        }
        for (index, members) in (0..).zip(members_of) {
            let mut row = ndarray::Array1::zeros(cells.rows.ncols());
            let total: f32 = members.iter().map(|&cell| scores[cell] - OUTLINE).sum();
            for &cell in &members {
                row.scaled_add((scores[cell] - OUTLINE) / total, &cells.rows.row(row_of(cell)));
            }
            let peak = members[0];
            let reach = members.iter().map(|&cell| self.grid.around(cell, 1)).reduce(Rect::union);
            let mut rect = None;
            let mut pixels = 0;
            for (x, y) in self.within_outline(index, reach.expect("it has its peak")) {
                let pixel = Rect { x, y, width: 1, height: 1 };
                rect = Some(rect.map_or(pixel, |rect: Rect| rect.union(pixel)));
                pixels += 1;
            }
            self.flaws.push(Flaw {
                rect: rect.unwrap_or(self.grid.around(peak, 0)),
                pixels,
                peak,
                score: scores[peak],
                nearest: matches[row_of(peak)].index,
                row: row.to_vec(),
                kind: None,
            });
        }
    }

    /// The pixels of a flaw that lie in `rect`: where the scores are high, and the oddest cell around is the flaw's.
    fn within_outline(&self, flaw: u32, rect: Rect) -> impl Iterator<Item = (usize, usize)> {
        let across = self.taps(0, rect.x..rect.x + rect.width);
        let down = self.taps(1, rect.y..rect.y + rect.height);
        let is_within = move |(down, across): &(Tap, Tap)| {
            let corners = iproduct!(across.cells, down.cells);
            let oddest = corners.max_by(|a, b| self.scores.at(a.0, a.1).total_cmp(&self.scores.at(b.0, b.1)));
            oddest.is_some_and(|(x, y)| self.owners.at(x, y) == Some(flaw))
                && between(&self.scores, *across, *down) > OUTLINE
        };
        iproduct!(down, across).filter(is_within).map(|(down, across)| (across.pixel, down.pixel))
    }

    fn taps(&self, axis: usize, pixels: std::ops::Range<usize>) -> Vec<Tap> {
        let area = self.grid.layout.area;
        let start = [area.x, area.y][axis];
        let last = [self.scores.width, self.scores.height][axis] - 1;
        let size = self.grid.cell_size()[axis];
        let tap = |pixel: usize| {
            let at = (((pixel - start) as f64 + 0.5) / size - 0.5).clamp(0.0, last as f64);
            Tap { pixel, cells: [at as usize, last.min(at as usize + 1)], share: at.fract() as f32 }
        };
        pixels.map(tap).collect()
    }

    pub fn is_defect(&self) -> bool {
        self.score > 1.0
    }

    pub fn label(&self) -> &'static str {
        if self.is_defect() { Self::DEFECT } else { Self::GOOD }
    }

    /// That of its worst flaw, among its model's classes.
    pub fn kind<'a>(&self, classes: &'a [Class]) -> Option<&'a str> {
        Some(&classes.get(self.flaws.first()?.kind?)?.name)
    }

    /// The classes of a [`Self::mask`].
    pub fn mask_classes() -> Vec<Class> {
        let class = |id, name: &str, colour| Class { id, name: name.into(), colour, sensitivity: 0 };
        vec![class(0, Self::GOOD, [0, 0, 0]), class(1, Self::DEFECT, [255, 72, 72])]
    }

    /// At the image's size: 1 within the flaws, and 0 elsewhere.
    pub fn mask(&self) -> Mask {
        let mut mask = Mask::filled(self.grid.layout.width, self.grid.layout.height, 0);
        for (index, flaw) in (0..).zip(&self.flaws) {
            for (x, y) in self.within_outline(index, flaw.rect) {
                mask.row_mut(y)[x] = 1;
            }
        }
        mask
    }

    /// The cells' scores, smoothed. What is not the part stays at zero, and does not cool its neighbours.
    fn smoothed(&self) -> Plane<f32> {
        const WEIGHTS: [f32; 5] = [1.0, 4.0, 6.0, 4.0, 1.0];
        let Plane { width, height, .. } = self.scores;
        let near = |at: usize, len: usize| {
            (0..)
                .zip(WEIGHTS)
                .filter_map(move |(step, weight)| Some(((at + step).checked_sub(2).filter(|&at| at < len)?, weight)))
        };
        Plane::from_fn(width, height, |x, y| {
            let mut sum = 0.0;
            let mut total = 0.0;
            for ((x, across), (y, down)) in iproduct!(near(x, width), near(y, height)) {
                let score = self.scores.at(x, y);
                sum += across * down * score;
                total += if score > 0.0 { across * down } else { 0.0 };
            }
            if self.scores.at(x, y) > 0.0 { sum / total } else { 0.0 }
        })
    }

    /// A score for each pixel. It is smoothed, which tells flawed pixels from good ones better than the cells do.
    pub fn pixel_scores(&self) -> Plane<f32> {
        self.enlarged(&self.smoothed())
    }

    /// For the eye: the smoothed scores of the cells, or nearer to their own where a small flaw would otherwise fade.
    pub fn cell_heat(&self) -> Plane<f32> {
        let mut heat = self.smoothed();
        heat.data.iter_mut().zip(&self.scores.data).for_each(|(heat, &own)| *heat = heat.max(heat.midpoint(own)));
        heat
    }

    /// The same at the image's size.
    pub fn heat(&self) -> Plane<f32> {
        self.enlarged(&self.cell_heat())
    }

    fn enlarged(&self, cells: &Plane<f32>) -> Plane<f32> {
        let layout = self.grid.layout;
        let area = layout.area;
        let across = self.taps(0, area.x..area.x + area.width);
        let mut heat = Plane::filled(layout.width, layout.height, 0.0);
        for down in self.taps(1, area.y..area.y + area.height) {
            for (value, &across) in heat.row_mut(down.pixel)[area.x..].iter_mut().zip(&across) {
                *value = between(cells, across, down);
            }
        }
        heat
    }
}

/// The two cells that a pixel lies between along one axis.
#[derive(Clone, Copy)]
struct Tap {
    pixel: usize,
    cells: [usize; 2],
    /// Of the second.
    share: f32,
}

fn between(cells: &Plane<f32>, across: Tap, down: Tap) -> f32 {
    let mix = |[first, second]: [f32; 2], share: f32| first + share * (second - first);
    mix(down.cells.map(|y| mix(across.cells.map(|x| cells.at(x, y)), across.share)), down.share)
}
