//! Orientation, capture time and pixel size, where a file states them.

use std::ops::RangeInclusive;

/// The EXIF orientation that asks for no change, and those that exchange width and height.
pub const UPRIGHT: u8 = 1;
pub const TRANSPOSING: RangeInclusive<u8> = 5..=8;

pub const MICRONS_PER_INCH: f64 = 25_400.0;
const MICRONS_PER_METRE: f64 = 1e6;
/// The dots per inch that programs write when they know nothing of the specimen.
const PLACEHOLDER_DPIS: [f64; 5] = [1.0, 72.0, 96.0, 100.0, 144.0];
/// PNG stores whole pixels per metre, so those come back slightly off.
const DPI_TOLERANCE: f64 = 0.1;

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

pub fn png_pixel_size(bytes: &[u8]) -> Option<f64> {
    let reader = png::Decoder::new(std::io::Cursor::new(bytes)).read_info().ok()?;
    let density = reader.info().pixel_dims.filter(|density| density.unit == png::Unit::Meter)?;
    pixel_size(density.xppu.into(), MICRONS_PER_METRE)
}

/// Microns per pixel, unless the density is one that programs write for screens when they know nothing.
pub fn pixel_size(pixels_per_unit: f64, microns_per_unit: f64) -> Option<f64> {
    let microns = microns_per_unit / pixels_per_unit;
    let is_screen = PLACEHOLDER_DPIS.iter().any(|dpi| (MICRONS_PER_INCH / microns - dpi).abs() < DPI_TOLERANCE);
    (microns.is_finite() && microns > 0.0 && !is_screen).then_some(microns)
}
