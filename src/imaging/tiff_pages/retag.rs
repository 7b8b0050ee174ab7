//! Layouts that the tiff crate refuses or misreads, described to it as ones that it can read.

use super::{PageView, Reader, explain, has_palette, number};
use crate::{Result, ensure};
use tiff::tags::{ExtraSamples, PhotometricInterpretation, PlanarConfiguration, Predictor, Tag};

/// The interpretations up to this one are grey, and those after it are colour.
const GREY: u16 = PhotometricInterpretation::BlackIsZero.to_u16();

/// The reader's page, with its tags changed where they must be.
pub fn made_readable<'a>(mut page: PageView<'a>, reader: &mut Reader) -> Result<PageView<'a>> {
    let bits = u32::from(number(reader, Tag::BitsPerSample).unwrap_or(1));
    let samples = number(reader, Tag::SamplesPerPixel).unwrap_or(1);
    let is_planar = number(reader, Tag::PlanarConfiguration) == Some(PlanarConfiguration::Planar.to_u16());
    let mut changes = Vec::new();
    // It panics on planes whose last tiles overhang, so the page is made to end where they do.
    if is_planar && let Ok(tile_height) = reader.get_tag_u32(Tag::TileLength) {
        let (_, height) = reader.dimensions().map_err(explain)?;
        changes.extend(height.checked_next_multiple_of(tile_height).map(|padded| (Tag::ImageLength, padded)));
    }
    // It refuses these depths, but reads them as a wider page of single bits.
    if (9..16).contains(&bits) && samples == 1 {
        let widened = |tag| Some((tag, reader.get_tag_u32(tag).ok()?.checked_mul(bits)?));
        changes.extend([Tag::ImageWidth, Tag::TileWidth].into_iter().filter_map(widened));
        changes.push((Tag::BitsPerSample, 1));
    }
    // It refuses palettes, but reads the indices of a page that calls itself grey.
    if has_palette(reader) {
        changes.push((Tag::PhotometricInterpretation, GREY.into()));
    }
    // It drops further bands before it undoes a predictor, which garbles the rest. One band can pass for alpha.
    let extras = reader.get_tag_u16_vec(Tag::ExtraSamples).unwrap_or_default();
    let is_colour = number(reader, Tag::PhotometricInterpretation).is_some_and(|kind| kind > GREY);
    let has_predictor = number(reader, Tag::Predictor).is_some_and(|kind| kind > Predictor::None.to_u16());
    if is_colour && !is_planar && !extras.is_empty() && has_predictor {
        ensure!(
            extras.len() == 1,
            "colour with several further bands is not supported with a predictor; save the TIFF without compression"
        );
        changes.push((Tag::ExtraSamples, ExtraSamples::UnassociatedAlpha.to_u16().into()));
    }
    for (tag, value) in changes {
        page.retag(tag, value)?;
    }
    Ok(page)
}
