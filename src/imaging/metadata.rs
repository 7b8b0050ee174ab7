//! Orientation, capture time and print density, where a file states them.

use super::PixelSize;
use super::pixel_size::{MICRONS_PER_INCH, MICRONS_PER_METRE};
use std::ops::RangeInclusive;

/// The EXIF orientation that asks for no change, and those that exchange width and height.
pub const UPRIGHT: u8 = 1;
pub const TRANSPOSING: RangeInclusive<u8> = 5..=8;

/// Where a BMP with a header of 40 bytes or more has its pixels per metre, across and down.
const BMP_DENSITY_OFFSETS: [usize; 2] = [38, 42];

/// The EXIF orientation, from 1 to 8.
pub fn orientation(exif: Option<&Vec<u8>>) -> u8 {
    exif.and_then(|exif| image::metadata::Orientation::from_exif_chunk(exif)).map_or(UPRIGHT, |turn| turn.to_exif())
}

/// Seconds since 1970 on the camera's clock.
pub fn capture_time(exif: Vec<u8>) -> Option<i64> {
    let fields = exif::Reader::new().read_raw(exif).ok()?;
    let tags = [exif::Tag::DateTimeOriginal, exif::Tag::DateTime];
    match &tags.iter().find_map(|&tag| fields.get_field(tag, exif::In::PRIMARY))?.value {
        exif::Value::Ascii(texts) => seconds(texts.first()?),
        _ => None,
    }
}

/// Reads the "2003:12:31 23:59:59" of EXIF and TIFF.
pub fn seconds(text: &[u8]) -> Option<i64> {
    let time = exif::DateTime::from_ascii(text).ok()?;
    let month = time::Month::try_from(time.month).ok()?;
    let day = time::Date::from_calendar_date(time.year.into(), month, time.day).ok()?;
    Some(day.with_hms(time.hour, time.minute, time.second).ok()?.assume_utc().unix_timestamp())
}

pub fn exif_print_size(exif: Vec<u8>) -> Option<PixelSize> {
    let fields = exif::Reader::new().read_raw(exif).ok()?;
    let value = |tag| Some(&fields.get_field(tag, exif::In::PRIMARY)?.value);
    let density = |tag| match value(tag)? {
        exif::Value::Rational(densities) => Some(densities.first()?.to_f64()),
        _ => None,
    };
    let microns = match value(exif::Tag::ResolutionUnit).and_then(|unit| unit.get_uint(0)) {
        None | Some(2) => MICRONS_PER_INCH,
        Some(3) => MICRONS_PER_METRE / 100.0,
        Some(_) => return None,
    };
    PixelSize::of_print_density(density(exif::Tag::XResolution)?, density(exif::Tag::YResolution)?, microns)
}

/// Of a PNG or a BMP.
pub fn print_size(bytes: &[u8]) -> Option<PixelSize> {
    let [across, down] = if bytes.starts_with(b"BM") {
        let word = |at: usize| Some(u32::from_le_bytes(*bytes.get(at..)?.first_chunk()?));
        word(14).filter(|&header_len| header_len >= 40)?;
        BMP_DENSITY_OFFSETS.map(word)
    } else {
        let reader = png::Decoder::new(std::io::Cursor::new(bytes)).read_info().ok()?;
        let density = reader.info().pixel_dims.filter(|density| density.unit == png::Unit::Meter)?;
        [density.xppu, density.yppu].map(Some)
    };
    PixelSize::of_print_density(across?.into(), down?.into(), MICRONS_PER_METRE)
}
