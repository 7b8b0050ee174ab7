//! Colour centiles (Silvén et al. 2003): where each channel's cumulative histogram reaches five heights.

use crate::Result;
use crate::features::family::{Constructor, Family, Input, Preset, Registration};
use crate::features::{Block, Kind, Role};
use crate::imaging::{Depth, IntensityRange, Levels, Picture};
use crate::labels::Cells;
use crate::math::{self, Matrix};
use std::sync::Arc;

pub const FAMILY: Registration = Registration {
    names: &["centiles"],
    version: 1,
    constructor: Constructor::Plain(|| Arc::new(Centiles)),
    presets: &[Preset { title: "Texture and colour", spec: "riu2:8,1+16,3+24,5 centiles" }],
};

#[derive(Debug)]
struct Centiles;

impl Family for Centiles {
    fn blocks(&self) -> Vec<Block> {
        vec![Block { is_coarse: true, ..Block::new("centiles", 3 * SHARES.len(), Kind::NonNegative, Role::Colour) }]
    }

    fn extract(&self, input: &Input) -> Result<Matrix> {
        Ok(math::join(&centiles(input.picture, input.range, &input.cells)))
    }

    fn needs_range(&self) -> bool {
        true
    }

    fn is_additive(&self) -> bool {
        false
    }
}

const SHARES: [f32; 5] = [0.1, 0.3, 0.5, 0.7, 0.9];

/// Five values each for red, green and blue, from 0 (black) to 1 (white).
fn centiles(picture: &Picture, range: Option<IntensityRange>, cells: &Cells) -> Vec<Matrix> {
    let channels = Levels::channels(picture, range);
    let blocks: Vec<Matrix> = channels[..picture.channels].iter().map(|levels| of_channel(levels, cells)).collect();
    blocks.into_iter().cycle().take(3).collect()
}

fn of_channel(levels: &Levels, cells: &Cells) -> Matrix {
    let mut values = Vec::with_capacity(cells.count() * SHARES.len());
    let mut pixels = Vec::new();
    for (rows, columns) in itertools::iproduct!(&cells.rows, &cells.columns) {
        let lines = rows.clone().map(|y| y * levels.width + columns.start..y * levels.width + columns.end);
        let found = match &levels.depth {
            Depth::Bytes(bytes) => {
                let mut counts = [0; 256];
                let mut count = |byte: u8| counts[usize::from(byte)] += 1;
                match &levels.holes {
                    None => lines.for_each(|line| bytes[line].iter().copied().for_each(&mut count)),
                    Some(holes) => lines.flatten().filter(|&at| !holes.data[at]).for_each(|at| count(bytes[at])),
                }
                let totals = running(counts);
                ranks(&totals).map(|rank| i16::from(locate(&totals, rank).0))
            }
            Depth::Words(words) => {
                pixels.clear();
                match &levels.holes {
                    None => lines.for_each(|line| pixels.extend_from_slice(&words[line])),
                    Some(holes) => pixels.extend(lines.flatten().filter(|&at| !holes.data[at]).map(|at| words[at])),
                }
                of_words(&pixels)
            }
        };
        values.extend(found.map(|level| ((f32::from(level) - levels.black) / levels.span).max(0.0)));
    }
    math::matrix(values, SHARES.len())
}

type Counts = [u32; 256];

fn running(mut counts: Counts) -> Counts {
    let mut total = 0;
    for count in &mut counts {
        total += *count;
        *count = total;
    }
    counts
}

fn ranks(totals: &Counts) -> [u32; 5] {
    SHARES.map(|share| (share * totals[255] as f32) as u32)
}

/// The byte that the pixel of this rank has, and its rank among those that have it.
fn locate(totals: &Counts, rank: u32) -> (u8, u32) {
    let byte = totals.partition_point(|&up_to| up_to <= rank);
    (byte as u8, rank - byte.checked_sub(1).map_or(0, |below| totals[below]))
}

/// Finds each centile's high byte, and then counts the low bytes of just the pixels that share it.
fn of_words(pixels: &[i16]) -> [i16; 5] {
    let bytes = || pixels.iter().map(|&level| (level ^ i16::MIN).to_be_bytes().map(usize::from));
    let mut counts = [0; 256];
    bytes().for_each(|[high, _]| counts[high] += 1);
    let totals = running(counts);
    let highs = ranks(&totals).map(|rank| locate(&totals, rank));
    // All other high bytes share the first slot.
    let mut slots = [0_u8; 256];
    let mut lows = [[0; 256]; 1 + SHARES.len()];
    highs.iter().zip(1..).for_each(|(&(high, _), slot)| slots[usize::from(high)] = slot);
    bytes().for_each(|[high, low]| lows[usize::from(slots[high])][low] += 1);
    highs.map(|(high, rank)| {
        let (low, _) = locate(&running(lows[usize::from(slots[usize::from(high)])]), rank);
        i16::from_be_bytes([high, low]) ^ i16::MIN
    })
}
