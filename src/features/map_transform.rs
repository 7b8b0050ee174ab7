//! The weighting of features under which similar samples lie closest on a map.

use super::block::{CHROMA, HEIGHT, LIGHTNESS};
use super::transform::{balanced, fit_scaler};
use super::{Block, Blocks, FeatureConfig, FeatureTransform, Resolution, levelling};
use crate::math::{Matrix, Standardiser};

/// With fewer images than this, or in training fewer groups of them, where things are in them is an accident.
pub const MIN_IMAGES_FOR_POSITION: usize = 8;
/// Chroma that needs less gain than this to be standardised varies enough for the images to count as coloured.
const MAX_GAIN_OF_COLOUR: f32 = 10.0;
/// A region's mean colour is three columns among dozens, and would hardly count at their weight.
const COLOUR_WEIGHT: f32 = 3.0;
/// A weaker correlation with height than this is put down to chance.
const MIN_CORRELATION_WITH_HEIGHT: f32 = 0.25;

fn is_of_region(block: &Block) -> bool {
    block.resolution == Resolution::Region
}

impl FeatureTransform {
    /// From the full `rows` of a sample of `images` images. Features that are on one scale already are left alone.
    pub fn for_map(config: &FeatureConfig, rows: &Matrix, images: usize) -> Self {
        let spec = config.spec();
        let blocks = spec.blocks();
        if !blocks.need_standardising() {
            return Self::default();
        }
        let has_an_up = images >= MIN_IMAGES_FOR_POSITION && is_upright(blocks, rows);
        // Photographs are exposed by their camera, and how bright one is says much about what is in it.
        let baselines = if has_an_up { Vec::new() } else { levelling::for_map(blocks, rows) };
        let levelled = Self { baselines, ..Self::default() };
        let all = fit_scaler(&levelled.apply(rows));
        let chroma = blocks.columns(|block| is_of_region(block) && block.name == CHROMA);
        let has_colour = chroma.iter().any(|&column| all.gain[column] < MAX_GAIN_OF_COLOUR);

        let mut columns = Vec::new();
        let mut weights = Vec::new();
        for (block, own_columns) in blocks.iter() {
            let mut weight = if has_an_up { block.map_weight.upright } else { block.map_weight.isotropic };
            if has_colour && is_of_region(block) && [LIGHTNESS, CHROMA].contains(&block.name) {
                weight *= COLOUR_WEIGHT;
            }
            for column in own_columns.filter(|_| weight > 0.0) {
                columns.push(column);
                weights.push(weight);
            }
        }
        let picked = |values: &[f32]| columns.iter().map(|&column| values[column]).collect();
        let own = Standardiser { centre: picked(&all.centre), gain: picked(&all.gain) };
        let scaler = balanced(blocks, &columns, &own, &weights);
        Self { columns: Some(columns), scaler: Some(scaler), ..levelled }
    }
}

/// Whether looks change with height in the image, as in photographs and unlike in micrographs or aerial tiles.
pub fn is_upright(blocks: &Blocks, rows: &Matrix) -> bool {
    let Some(&height) = blocks.columns(|block| block.name == HEIGHT).first() else { return false };
    let standard = fit_scaler(rows).apply(rows.view());
    let correlation = |column: usize| standard.column(column).dot(&standard.column(height)) / rows.nrows() as f32;
    blocks.columns(is_of_region).into_iter().any(|column| correlation(column).abs() > MIN_CORRELATION_WITH_HEIGHT)
}
