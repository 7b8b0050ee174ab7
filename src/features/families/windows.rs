//! Three-ring `riu2` in windows of 1, 2 and 4 times the patch (Turtinen 2007, 5.1.1).

use crate::features::family::{Constructor, Family, Input, Preset, Registration};
use crate::features::{Block, Operator};
use crate::imaging::Levels;
use crate::math::{self, Matrix};
use crate::{Result, ensure};
use std::sync::Arc;

pub const FAMILY: Registration = Registration {
    names: &["windows"],
    version: 1,
    constructor: Constructor::Plain(|| Arc::new(Windows)),
    presets: &[Preset { title: "Patch and surroundings", spec: "windows" }],
};

const OPERATORS: [Operator; 3] = [Operator::riu2(8, 1.0), Operator::riu2(16, 2.0), Operator::riu2(24, 3.0)];
const GROWTHS: [f64; 3] = [1.0, 2.0, 4.0];
/// Each window is seen at this many pixels on a side, as in the thesis.
const SIDE: f64 = 65.0;
/// The image is enlarged until each patch has that side, and this many patches make it 127 million pixels.
const MAX_PATCHES: usize = 30_000;

#[derive(Debug)]
struct Windows;

impl Family for Windows {
    fn blocks(&self) -> Vec<Block> {
        let bins = OPERATORS.iter().map(Operator::bins).sum();
        vec![Block::histogram("window", bins); GROWTHS.len()]
    }

    fn extract(&self, input: &Input) -> Result<Matrix> {
        let Input { picture, cells, .. } = input;
        ensure!(
            cells.count() <= MAX_PATCHES,
            "windows takes at most {MAX_PATCHES} patches an image; use larger patches"
        );
        let patch = cells.columns[0].len().max(cells.rows[0].len()) as f64;
        let mut histograms = Vec::new();
        for growth in GROWTHS {
            let scaled = |side: usize| ((side as f64 * SIDE / (growth * patch)).round() as usize).max(1);
            let resized = picture.resized(scaled(picture.width), scaled(picture.height));
            let windows = cells.rescaled((picture.width, picture.height), (resized.width, resized.height), growth);
            let levels = Levels::grey(&resized, input.range);
            histograms.extend(OPERATORS.map(|operator| operator.histograms(&levels, &windows)));
        }
        Ok(math::join(&histograms))
    }

    fn needs_range(&self) -> bool {
        false
    }

    fn is_additive(&self) -> bool {
        false
    }
}
