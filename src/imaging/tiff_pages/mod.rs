//! TIFF as microscopes and scanners write it: any depth, signed, float, planar, palette, many pages.

mod pixels;
mod retag;
mod view;

use super::decode::{MAX_DECODED_BYTES, check_bytes};
use super::mask::Indexed;
use super::picture::check_size;
use super::{Header, Picture, Rect, Samples, metadata};
use crate::{Result, ensure, error};
use itertools::Itertools;
use tiff::decoder::{Decoder, Limits, ifd::Value};
use tiff::tags::{PhotometricInterpretation, ResolutionUnit, SampleFormat, Tag};
use view::PageView;

/// Every page becomes an image of the project, and a damaged file can claim any number.
const MAX_PAGES: usize = 20_000;

type Reader<'a> = Decoder<PageView<'a>>;

pub fn recognises(bytes: &[u8]) -> bool {
    [b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"].iter().any(|magic| bytes.starts_with(*magic))
}

fn explain(cause: tiff::TiffError) -> crate::Error {
    error!("the TIFF is damaged or uses a rare coding ({cause}); save it again without compression, or as PNG")
}

fn open(page: PageView) -> Result<Reader> {
    let mut limits = Limits::default();
    limits.decoding_buffer_size = MAX_DECODED_BYTES as usize;
    limits.intermediate_buffer_size = MAX_DECODED_BYTES as usize;
    Ok(Decoder::new(page).map_err(explain)?.with_limits(limits))
}

/// The first value of a tag, if the page has it.
fn number(reader: &mut Reader, tag: Tag) -> Option<u16> {
    reader.find_tag_unsigned_vec(tag).ok()??.first().copied()
}

fn has_palette(reader: &mut Reader) -> bool {
    number(reader, Tag::PhotometricInterpretation) == Some(PhotometricInterpretation::RGBPalette.to_u16())
}

fn orientation(reader: &mut Reader) -> u8 {
    number(reader, Tag::Orientation).map_or(metadata::UPRIGHT, |exif| exif as u8)
}

pub fn headers(bytes: &[u8]) -> Result<Vec<Header>> {
    let directories = view::directories(bytes).collect_vec();
    let is_chain = !directories.is_empty() && directories.iter().all_unique();
    ensure!(is_chain, "the TIFF is damaged: its list of pages is broken");
    ensure!(directories.len() <= MAX_PAGES, "the TIFF has more than the limit of {MAX_PAGES} pages; split it");
    let mut pages: Vec<Header> = Vec::new();
    for directory in directories {
        let page = header(&mut open(PageView::new(bytes, directory))?)?;
        // A stack often states its pixel size on the first page alone.
        let of_first = pages.first().and_then(|first| first.microns_per_pixel);
        pages.push(Header { microns_per_pixel: page.microns_per_pixel.or(of_first), ..page });
    }
    Ok(pages)
}

fn header(reader: &mut Reader) -> Result<Header> {
    let (width, height) = reader.dimensions().map_err(explain)?;
    let pixels = check_size(width.into(), height.into())?;
    let samples = number(reader, Tag::SamplesPerPixel).unwrap_or(1);
    let bits = number(reader, Tag::BitsPerSample).unwrap_or(1);
    check_bytes(pixels as u64 * u64::from(samples) * u64::from(bits.div_ceil(8)))?;
    let header = Header {
        width: width as usize,
        height: height as usize,
        colour: samples >= 3 || has_palette(reader),
        deep: bits > 8 || number(reader, Tag::SampleFormat) == Some(SampleFormat::Int.to_u16()),
        taken: reader.get_tag_ascii_string(Tag::DateTime).ok().and_then(|text| metadata::seconds(text.as_bytes())),
        microns_per_pixel: pixel_size(reader),
    };
    Ok(header.oriented(orientation(reader)))
}

fn pixel_size(reader: &mut Reader) -> Option<f64> {
    let Value::Rational(pixels, units) = reader.get_tag(Tag::XResolution).ok()? else { return None };
    // ImageJ names its unit in the description, because TIFF knows only inches and centimetres.
    let description = reader.get_tag_ascii_string(Tag::ImageDescription).unwrap_or_default();
    let named = description.lines().find_map(|line| line.strip_prefix("unit="));
    let unit = number(reader, Tag::ResolutionUnit).map_or(Some(ResolutionUnit::Inch), ResolutionUnit::from_u16);
    let microns_per_unit = match (named, unit) {
        (Some("nm"), _) => 1e-3,
        (Some("micron" | "um" | "µm" | "\\u00B5m"), _) => 1.0,
        (Some("mm"), _) => 1e3,
        (_, Some(ResolutionUnit::Centimeter)) => 1e4,
        (_, Some(ResolutionUnit::Inch)) => metadata::MICRONS_PER_INCH,
        _ => return None,
    };
    metadata::pixel_size(f64::from(pixels) / f64::from(units), microns_per_unit)
}

pub fn decode(bytes: &[u8], page: usize) -> Result<Picture> {
    let Indexed { picture, palette } = decode_indexed(bytes, page)?;
    let (Some(palette), Samples::U8(indices)) = (palette, &picture.samples) else { return Ok(picture) };
    let colours = indices.iter().flat_map(|&index| palette.get(usize::from(index)).copied().unwrap_or_default());
    Picture::new(picture.width, picture.height, Samples::U8(colours.collect()))
}

/// Leaves a palette image as its indices, and returns the palette beside them.
pub fn decode_indexed(bytes: &[u8], page: usize) -> Result<Indexed> {
    let directory = view::directories(bytes).nth(page);
    let page = PageView::new(bytes, directory.ok_or_else(|| error!("the TIFF has no page {}", page + 1))?);
    let mut reader = open(page.clone())?;
    header(&mut reader)?;
    let (width, height) = reader.dimensions().map_err(explain)?;
    let palette = has_palette(&mut reader).then(|| palette(&mut reader)).transpose()?;
    let source = open(retag::made_readable(page, &mut reader)?)?;
    let mut picture = pixels::read(&mut reader, source)?;
    ensure!(picture.height >= height as usize, "the TIFF is damaged: it has two heights");
    if picture.height > height as usize {
        picture = picture.cropped(Rect { x: 0, y: 0, width: width as usize, height: height as usize });
    }
    Ok(Indexed { picture: picture.oriented(orientation(&mut reader)), palette })
}

fn palette(reader: &mut Reader) -> Result<Vec<[u8; 3]>> {
    let table = reader.get_tag_u16_vec(Tag::ColorMap).map_err(explain)?;
    let count = table.len() / 3;
    Ok((0..count).map(|index| [0, 1, 2].map(|channel| (table[channel * count + index] >> 8) as u8)).collect())
}
