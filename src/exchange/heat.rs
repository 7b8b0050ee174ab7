//! A detector's heat map as colours and as files.

use crate::Result;
use crate::imaging::{self, Picture, Samples};
use crate::model::Inspection;

/// Good material mostly stays below this score, and is left clear.
const CLEAR_UP_TO: f32 = 0.7;
const HOTTEST: f32 = 1.15;
const MAX_OPACITY: f32 = 150.0;

/// From clear through yellow to red, with its opacity last.
pub fn colour(score: f32) -> [u8; 4] {
    let heat = ((score - CLEAR_UP_TO) / (HOTTEST - CLEAR_UP_TO)).clamp(0.0, 1.0);
    [255, (230.0 - 210.0 * heat) as u8, 20, (MAX_OPACITY * heat) as u8]
}

/// Floats at the image's size.
pub fn scores_tiff(inspection: &Inspection) -> Result<Vec<u8>> {
    let heat = inspection.pixel_scores();
    imaging::encode_tiff(&Picture::new(heat.width, heat.height, Samples::F32(heat.data))?, None)
}

/// `picture` is grey or RGB.
pub fn overlay_jpeg(picture: &Picture, inspection: &Inspection) -> Result<Vec<u8>> {
    let bytes = picture.to_bytes(None);
    let blend = |(pixel, &score): (&[u8], &f32)| {
        let tint = colour(score).map(u32::from);
        let under = |channel: usize| u32::from(pixel[channel % pixel.len()]);
        [0, 1, 2].map(|channel| ((under(channel) * (255 - tint[3]) + tint[channel] * tint[3]) / 255) as u8)
    };
    let rgb = bytes.chunks(picture.channels).zip(&inspection.heat().data).flat_map(blend).collect();
    imaging::encode_jpeg(&Picture::new(picture.width, picture.height, Samples::U8(rgb))?)
}
