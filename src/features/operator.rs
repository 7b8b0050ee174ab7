//! The circular LBP operator over an image: its codes, and their histograms in cells.

use super::band::Band;
use super::mapping::{Mapper, Mapping, count_uniform_ones};
use super::ring::{Ring, codes};
use super::smooth::smoothed;
use super::tally::Tally;
use crate::imaging::{Levels, Plane};
use crate::labels::Cells;
use crate::math::Matrix;
use crate::{Result, ensure};
use std::borrow::Cow;

/// In a cell of this many pixels it is cheaper to count the 256 codes as they are, and to map the counts.
const MIN_PIXELS_TO_MAP_COUNTS: usize = 1024;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Operator {
    pub mapping: Mapping,
    pub ring: Ring,
    /// How far below the centre a neighbour may be and still count as equal, in 255ths of the intensity range.
    pub tolerance: f32,
}

/// The levels that a ring looks at.
pub fn prepared<'a>(levels: &'a Levels<'a>, ring: Ring) -> Cow<'a, Levels<'a>> {
    if ring.smoothing > 0.0 { Cow::Owned(smoothed(levels, ring.smoothing)) } else { Cow::Borrowed(levels) }
}

pub fn tolerance_in_levels(tolerance: f32, levels: &Levels) -> i16 {
    (tolerance * levels.span / 255.0).round() as i16
}

impl Operator {
    pub fn new(mapping: Mapping, ring: Ring, tolerance: f32) -> Result<Self> {
        let max_points = mapping.max_points();
        ensure!(ring.points <= max_points, "{mapping} takes at most {max_points} neighbours; use u2 or riu2");
        Ok(Self { mapping, ring, tolerance })
    }

    pub const fn riu2(points: usize, radius: f32) -> Self {
        Self { mapping: Mapping::RotationInvariantUniform, ring: Ring::new(points, radius), tolerance: 0.0 }
    }

    pub fn bins(&self) -> usize {
        self.mapping.bins(self.ring.points)
    }

    /// A row for each cell, summing to one.
    pub fn histograms(&self, levels: &Levels, cells: &Cells) -> Matrix {
        self.tally(&prepared(levels, self.ring), None, cells)
    }

    /// [`Self::histograms`] of prepared levels. The `neighbours` may come from another channel than the centres.
    pub(super) fn tally(&self, centres: &Levels, neighbours: Option<&Levels>, cells: &Cells) -> Matrix {
        let points = self.ring.points;
        let mapper = Mapper::new(self.mapping, points);
        let is_large = cells.columns[0].len() * cells.rows[0].len() >= MIN_PIXELS_TO_MAP_COUNTS;
        if points <= 8 && is_large && self.mapping != Mapping::RotationInvariantUniform {
            let mut tally = Tally::new(cells, 256, centres.holes.as_ref());
            self.sweep(centres, neighbours, |band, bytes| tally.add(band, &bytes[0]));
            return tally.merged(self.mapping.bins(points), mapper.table()).finish();
        }
        let mut tally = Tally::new(cells, self.mapping.bins(points), centres.holes.as_ref());
        let mut narrow = Vec::new();
        let mut wide = Vec::new();
        self.sweep(centres, neighbours, |band, bytes| {
            if self.mapping == Mapping::RotationInvariantUniform {
                count_uniform_ones(points, bytes, &mut narrow);
                tally.add_bytes(band, &narrow);
            } else {
                mapper.map(bytes, &mut wide);
                tally.add(band, &wide);
            }
        });
        tally.finish()
    }

    /// Calls `take` with the codes of each band, from the top.
    fn sweep(&self, centres: &Levels, neighbours: Option<&Levels>, mut take: impl FnMut(&Band, &[Vec<u8>])) {
        let new_band = || Band::new(centres.width, centres.height, self.ring.margin());
        let mut band = new_band();
        let mut other = neighbours.map(|levels| (levels, new_band()));
        let taps = self.ring.taps(0.0);
        let tolerance = tolerance_in_levels(self.tolerance, centres);
        let mut bytes = Vec::new();
        for top in Band::tops(centres.height) {
            band.load(centres, top);
            if let Some((levels, other)) = &mut other {
                other.load(levels, top);
            }
            codes(&taps, &band, other.as_ref().map_or(&band, |(_, other)| other), tolerance, &mut bytes);
            take(&band, &bytes);
        }
    }

    /// The code of every pixel, before any mapping.
    pub fn code_image(&self, levels: &Levels) -> Plane<u32> {
        let mut image = Plane::filled(levels.width, levels.height, 0);
        self.sweep(&prepared(levels, self.ring), None, |band, bytes| {
            for (y, (index, byte)) in itertools::iproduct!(0..band.rows, bytes.iter().enumerate()) {
                let pixels = image.row_mut(band.top + y).iter_mut().zip(&byte[y * band.stride..]);
                pixels.for_each(|(code, &bits)| *code |= u32::from(bits) << (8 * index));
            }
        });
        image
    }
}
