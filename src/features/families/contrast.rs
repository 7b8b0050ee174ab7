//! The original 3x3 operator jointly with contrast (Ojala et al. 1996). It changes with lighting and rotation.
//!
//! ```text
//!       1   2   4     Contrast is the mean of the neighbours that are at least the centre,
//!     128   c   8     less the mean of the others. The bin is 8 * code + the contrast's bin.
//!      64  32  16
//! ```

use crate::Result;
use crate::features::Block;
use crate::features::band::Band;
use crate::features::family::{Constructor, Family, Input, Preset, Registration};
use crate::features::tally::Tally;
use crate::imaging::Levels;
use crate::labels::Cells;
use crate::math::Matrix;
use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use std::sync::Arc;

pub const FAMILY: Registration = Registration {
    names: &["lbpc"],
    version: 1,
    constructor: Constructor::Plain(|| Arc::new(LbpContrast)),
    presets: &[Preset { title: "Pattern and contrast, fixed lighting", spec: "lbpc" }],
};

#[derive(Debug)]
struct LbpContrast;

impl Family for LbpContrast {
    fn blocks(&self) -> Vec<Block> {
        vec![Block::histogram("lbp and contrast", 256 * CONTRAST_BINS)]
    }

    fn extract(&self, input: &Input) -> Result<Matrix> {
        Ok(with_contrast(input.grey(), &input.cells))
    }

    fn needs_range(&self) -> bool {
        true
    }

    fn is_additive(&self) -> bool {
        true
    }
}

/// Contrast is cut at 2, 4, 8 ... 128 255ths of the intensity range.
const CONTRAST_BINS: usize = 8;

fn with_contrast(levels: &Levels, cells: &Cells) -> Matrix {
    let mut tally = Tally::new(cells, 256 * CONTRAST_BINS, levels.holes.as_ref());
    let mut band = Band::new(levels.width, levels.height, 1);
    let mut bins = Vec::new();
    for top in Band::tops(levels.height) {
        band.load(levels, top);
        bins.resize(band.output_len(), 0);
        dispatch!(Level::new(), simd => contrast_bins(simd, &band, 255.0 / levels.span, &mut bins));
        tally.add(&band, &bins);
    }
    tally.finish()
}

#[simd]
fn contrast_bins<S: Simd>(_: S, band: &Band, gain: f32, out: &mut [u16]) {
    const CLOCKWISE: [(isize, isize); 8] = [(-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0)];
    let line = |(dx, dy): (isize, isize)| {
        &band.values[band.origin.wrapping_add_signed(dy * band.stride as isize + dx)..][..out.len()]
    };
    let centres = line((0, 0));
    let lines = CLOCKWISE.map(line);
    for (at, out) in out.iter_mut().enumerate() {
        let mut code = 0;
        let mut ones = 0;
        let mut above = 0;
        let mut all = 0;
        for (bit, line) in lines.iter().enumerate() {
            let step = i32::from(line[at]) - i32::from(centres[at]);
            let is_one = i32::from(step >= 0);
            code |= is_one << bit;
            ones += is_one;
            above += step.max(0);
            all += step;
        }
        let zeros = (8 - ones) as f32;
        let ones = ones as f32;
        // With all neighbours on one side there is no contrast between sides, and this is zero over one.
        let contrast = gain * (above as f32 * zeros - (all - above) as f32 * ones)
            / (ones * zeros + f32::from(ones * zeros == 0.0));
        let octave = ((contrast.to_bits() >> 23) as i32 - 127).clamp(0, CONTRAST_BINS as i32 - 1);
        *out = (code * CONTRAST_BINS as i32 + octave) as u16;
    }
}
