//! An image at the scale that its pixels are classified at, and the tiles that it is worked on in.

use super::learned::Learned;
use super::{ALIGNMENT, Responses};
use crate::Result;
use crate::features::FeatureConfig;
use crate::features::working::Working;
use crate::imaging::{IntensityRange, Picture, Plane, Rect, Samples, mirror};
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use std::ops::Range;

/// No feature reaches further than this, context included, so tiles meet without a seam.
pub const MARGIN: usize = 256;
/// With its margins, a tile of this side takes about 150 MB.
const TILE_SIDE: usize = 1024;
/// Brightness is judged by a grid of this many squares each way,
const PROBES: usize = 64;
/// of this side, which evens out most noise.
const PROBE_SIDE: usize = 4;
/// A deep image's values count up to this many times its range, so that a wild pixel cannot overflow a square.
const MAX_OVERSHOOT: f32 = 16.0;
const WHITE: f32 = 255.0;

/// On a scale of 0 to 255, whatever the image's depth.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Brightness {
    pub mean: f32,
    /// The standard deviation of small squares.
    pub spread: f32,
}

/// A part of an image, with all that lies near enough to count in it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tile {
    pub core: Rect,
    /// It may reach past the right and the bottom of the image, which is mirrored there.
    pub outer: Rect,
}

impl Tile {
    /// With at least that `margin` as far as the image goes, and with edges that every level has.
    pub fn grown(rect: Rect, margin: usize, (width, height): (usize, usize)) -> Rect {
        let along = |start: usize, len: usize, all: usize| {
            let first = start.saturating_sub(margin) / ALIGNMENT * ALIGNMENT;
            (first, (start + len + margin).min(all).next_multiple_of(ALIGNMENT) - first)
        };
        let (x, width) = along(rect.x, rect.width, width);
        let (y, height) = along(rect.y, rect.height, height);
        Rect { x, y, width, height }
    }

    /// Tiles whose cores cover the `area`, row by row.
    pub fn covering(area: Rect, size: (usize, usize)) -> Vec<Self> {
        let cut = |start: usize, len: usize, all: usize| -> Vec<Range<usize>> {
            // An image that is no larger than one tile with its margins is taken whole.
            let count = if all <= TILE_SIDE + 2 * MARGIN { 1 } else { len.div_ceil(TILE_SIDE) };
            let step = len.div_ceil(count).next_multiple_of(ALIGNMENT);
            (start..start + len).step_by(step).map(|first| first..(first + step).min(start + len)).collect()
        };
        let cores = itertools::iproduct!(cut(area.y, area.height, size.1), cut(area.x, area.width, size.0));
        let tile = |(ys, xs): (Range<usize>, Range<usize>)| {
            let core = Rect { x: xs.start, y: ys.start, width: xs.len(), height: ys.len() };
            Self { core, outer: Self::grown(core, MARGIN, size) }
        };
        cores.map(tile).collect()
    }
}

/// The used channels of a picture, cropped, filled where they are empty, and scaled.
pub struct PixelSource<'a> {
    working: Working<'a>,
    /// For each of its parts.
    ranges: Vec<IntensityRange>,
    colours: usize,
    learned: Option<Learned<'a>>,
}

impl<'a> PixelSource<'a> {
    /// A grey picture has `colours` that are all zero, and a coloured one is read as grey where there are none.
    pub fn new(config: &FeatureConfig, picture: &'a Picture, colours: usize) -> Result<Self> {
        let working = Working::new(config, picture)?;
        let ranges = working.parts.iter().map(|part| part.picture.range_or_own(part.range)).collect();
        Ok(Self { working, ranges, colours, learned: None })
    }

    /// With the picture's tokens as further features.
    pub fn with(self, learned: Option<Learned<'a>>) -> Self {
        Self { learned, ..self }
    }

    /// How many planes of colour this picture has beside its grey.
    pub fn colours_of(config: &FeatureConfig, channels: usize) -> usize {
        match config.channels.used.len() {
            0 if channels >= 3 => 2,
            0 | 1 => 0,
            used => used,
        }
    }

    pub fn size(&self) -> (usize, usize) {
        (self.working.layout.grid.width, self.working.layout.grid.height)
    }

    pub fn brightness(&self) -> Brightness {
        let (width, height) = self.size();
        let starts = |len: usize| (0..PROBES).map(move |probe| probe * len.saturating_sub(PROBE_SIDE) / (PROBES - 1));
        let mut rows = vec![vec![0.0; width]; 1 + self.colours];
        let mut means = Vec::new();
        for top in starts(height) {
            let mut sums = [0.0; PROBES];
            for y in top..height.min(top + PROBE_SIDE) {
                self.read_row(y, 0..width, &mut rows);
                for (sum, left) in sums.iter_mut().zip(starts(width)) {
                    *sum += rows[0][left..width.min(left + PROBE_SIDE)].iter().sum::<f32>();
                }
            }
            means.extend(sums.map(|sum| sum / (PROBE_SIDE.min(width) * PROBE_SIDE.min(height)) as f32));
        }
        let means = ndarray::Array1::from(means);
        Brightness { mean: means.sum() / means.len() as f32, spread: means.std(0.0) }
    }

    /// The features of a tile's `outer` rectangle, with grey values that are counted from `zero`.
    pub fn responses(&self, outer: Rect, zero: f32) -> Responses {
        let (width, height) = self.size();
        let inside = outer.x..width.min(outer.x + outer.width);
        let blank =
            || Plane { width: outer.width, height: outer.height, data: Vec::with_capacity(outer.pixels() as usize) };
        let mut planes: Vec<_> = (0..=self.colours).map(|_| blank()).collect();
        let mut rows = vec![vec![0.0; inside.len()]; planes.len()];
        for y in outer.y..outer.y + outer.height {
            self.read_row(mirror(y as isize, height), inside.clone(), &mut rows);
            for value in &mut rows[0] {
                *value -= zero;
            }
            for (plane, row) in planes.iter_mut().zip(&rows) {
                plane.data.extend_from_slice(row);
                plane.data.extend((row.len()..outer.width).map(|x| row[mirror(x as isize, row.len())]));
            }
        }
        let grey = planes.remove(0);
        let mut responses = Responses::new(grey, planes);
        if let Some(learned) = self.learned {
            responses.add_tokens(learned.planes(outer, (width, height)));
        }
        responses
    }

    /// Into a row for the grey, and one for each colour.
    fn read_row(&self, y: usize, columns: Range<usize>, rows: &mut [Vec<f32>]) {
        let values = self.working.parts.iter().zip(&self.ranges);
        let parts: Vec<Vec<f32>> = values.map(|(part, &range)| scaled(&part.picture, range, y, &columns)).collect();
        dispatch!(Level::new(), simd => separate(simd, &parts, rows));
    }
}

/// Part of a row on a scale of 0 to 255, with the channels of a pixel side by side.
fn scaled(picture: &Picture, range: IntensityRange, y: usize, columns: &Range<usize>) -> Vec<f32> {
    let start = (y * picture.width + columns.start) * picture.channels;
    let span = start..start + columns.len() * picture.channels;
    let gain = WHITE / (range.white - range.black);
    let deep = |value: f32| ((value - range.black) * gain).clamp(-MAX_OVERSHOOT * WHITE, MAX_OVERSHOOT * WHITE);
    match &picture.samples {
        Samples::U8(values) => values[span].iter().map(|&value| value.into()).collect(),
        Samples::U16(values) => values[span].iter().map(|&value| deep(value.into())).collect(),
        Samples::F32(values) => values[span].iter().map(|&value| deep(value)).collect(),
    }
}

/// RGB becomes luma and two opponent colours. Bands become their mean, and how far each lies from it.
#[simd]
fn separate<S: Simd>(_: S, parts: &[Vec<f32>], rows: &mut [Vec<f32>]) {
    let (grey, colours) = rows.split_first_mut().expect("a row for the grey");
    if let [part] = parts
        && part.len() > grey.len()
    {
        let pixels = part.as_chunks::<3>().0;
        for (grey, [red, green, blue]) in grey.iter_mut().zip(pixels) {
            // Relative to green, so that a grey pixel keeps its value exactly.
            *grey = green + 0.299 * (red - green) + 0.114 * (blue - green);
        }
        if let [redness, yellowness] = colours {
            for (redness, yellowness, [red, green, blue]) in itertools::izip!(redness, yellowness, pixels) {
                *redness = red - green;
                *yellowness = 0.5 * (red + green) - blue;
            }
        }
        return;
    }
    grey.fill(0.0);
    for part in parts {
        for (mean, value) in grey.iter_mut().zip(part) {
            *mean += value * (1.0 / parts.len() as f32);
        }
    }
    for (colour, part) in colours.iter_mut().zip(parts) {
        for (colour, value, mean) in itertools::izip!(colour, part, &*grey) {
            *colour = value - mean;
        }
    }
}
