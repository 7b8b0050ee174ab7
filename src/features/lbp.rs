//! Histograms of the circular operator: plain, between colour channels, and over multi-scale windows.

use super::band::Band;
use super::mapping::{Mapper, Mapping, count_uniform_ones};
use super::ring::{Ring, codes};
use super::smooth::{smoothed, smoothed_within};
use super::tally::Tally;
use crate::imaging::{IntensityRange, Levels, Picture, Plane};
use crate::labels::Cells;
use crate::math::Matrix;
use crate::{Result, ensure};
use std::borrow::Cow;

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
    pub const fn riu2(points: usize, radius: f32) -> Self {
        Self { mapping: Mapping::RotationInvariantUniform, ring: Ring::new(points, radius), tolerance: 0.0 }
    }

    pub fn histograms(&self, levels: &Levels, cells: &Cells) -> Matrix {
        self.tally(&prepared(levels, self.ring), None, cells)
    }

    fn tally(&self, centres: &Levels, neighbours: Option<&Levels>, cells: &Cells) -> Matrix {
        let points = self.ring.points;
        let mapper = Mapper::new(self.mapping, points);
        // In large cells it is cheaper to count the codes as they are, and to map the counts.
        let is_large = cells.columns[0].len() * cells.rows[0].len() >= 1024;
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

    /// Opponent-colour LBP (Mäenpää and Pietikäinen 2004): each channel alone, then the centre of one against the
    /// neighbours of another for red-green, red-blue and green-blue.
    pub fn opponent(&self, picture: &Picture, range: Option<IntensityRange>, cells: &Cells) -> Vec<Matrix> {
        let mut channels = Levels::channels(picture, range);
        if self.ring.smoothing > 0.0 {
            let extent =
                channels.iter().map(Levels::extent).fold((i16::MAX, i16::MIN), |a, b| (a.0.min(b.0), a.1.max(b.1)));
            channels = channels.map(|levels| smoothed_within(&levels, extent, self.ring.smoothing));
        }
        let within = (0..3).map(|channel| self.tally(&channels[channel], None, cells));
        let between =
            [(0, 1), (0, 2), (1, 2)].map(|(centre, ring)| self.tally(&channels[centre], Some(&channels[ring]), cells));
        within.chain(between).collect()
    }
}

pub const WINDOW_OPERATORS: [Operator; 3] = [Operator::riu2(8, 1.0), Operator::riu2(16, 2.0), Operator::riu2(24, 3.0)];
pub const WINDOW_GROWTHS: [f64; 3] = [1.0, 2.0, 4.0];

/// Windows of 1, 2 and 4 times the patch, each seen at 65x65 pixels (Turtinen 2007, 5.1.1).
pub fn windows(picture: &Picture, range: Option<IntensityRange>, cells: &Cells) -> Result<Vec<Matrix>> {
    const SIDE: f64 = 65.0;
    const MAX_PATCHES: usize = 30_000;
    ensure!(cells.count() <= MAX_PATCHES, "windows takes at most {MAX_PATCHES} patches an image; use larger patches");
    let patch = cells.columns[0].len().max(cells.rows[0].len()) as f64;
    let mut blocks = Vec::new();
    for growth in WINDOW_GROWTHS {
        let scaled = |side: usize| ((side as f64 * SIDE / (growth * patch)).round() as usize).max(1);
        let size = (scaled(picture.width), scaled(picture.height));
        let resized = picture.resized(size.0, size.1);
        let windows = cells.rescaled((picture.width, picture.height), size, growth);
        let levels = Levels::grey(&resized, range);
        blocks.extend(WINDOW_OPERATORS.map(|operator| operator.histograms(&levels, &windows)));
    }
    Ok(blocks)
}
