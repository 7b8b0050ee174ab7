//! Recognises a file by its content and decodes it.

use super::channels::{check_count, is_grey};
use super::picture::check_size;
use super::tiff_pages::{self, Tiff};
use super::{Header, IntensityRange, Picture, Samples, jpeg, metadata, sun_raster};
use crate::{Result, ensure, error};
use image::{ImageDecoder, ImageFormat, ImageReader};
use std::io::Cursor;

/// The most pixels in one image. With its planes and features, a larger one would not fit the 4 GB that wasm has.
pub const MAX_PIXELS: u64 = 150_000_000;
/// The most that one image may take once decoded, whatever its depth.
pub(super) const MAX_DECODED_BYTES: u64 = 1_000_000_000;

/// This much of the start of a file is enough to tell its format.
pub const SIGNATURE_BYTES: usize = 32;

/// What a file says of one page.
pub(super) struct Declared {
    pub header: Header,
    /// Its pixels may show it to have other channels.
    pub is_unsettled: bool,
}

/// Whether a name inside a folder or zip promises an image. Content decides how it is read.
pub fn is_image_name(name: &str) -> bool {
    const KNOWN: &str =
        "jpg jpeg jpe jfif png apng tif tiff btf bmp dib gif webp pbm pgm ppm pnm pam ras sun im1 avif heic heif";
    name.rsplit_once('.').is_some_and(|(_, end)| KNOWN.split(' ').any(|known| known.eq_ignore_ascii_case(end)))
}

/// Whether the first bytes of a file are those of an image.
pub fn is_image(start: &[u8]) -> bool {
    let is_common = image::guess_format(start).is_ok_and(|format| format.reading_enabled());
    // "BM" and "P1" also begin ordinary words, which the bytes that follow tell apart.
    let is_text = start.starts_with(b"BM") && !start.contains(&0)
        || start.starts_with(b"P") && !start.get(2).is_some_and(u8::is_ascii_whitespace);
    let others = [jpeg::recognises, tiff_pages::recognises, sun_raster::recognises, needs_browser];
    is_common && !is_text || others.iter().any(|recognises| recognises(start))
}

/// AVIF and HEIC, which only a browser can decode for us.
pub fn needs_browser(bytes: &[u8]) -> bool {
    const BRANDS: [&[u8]; 8] = [b"avif", b"avis", b"heic", b"heix", b"hevc", b"heim", b"mif1", b"msf1"];
    bytes.get(4..8) == Some(b"ftyp") && bytes.get(8..12).is_some_and(|brand| BRANDS.contains(&brand))
}

/// One header for each page of the file, as far as that is known without reading pixels.
pub fn headers(bytes: &[u8]) -> Result<Vec<Header>> {
    let pages = if tiff_pages::recognises(bytes) { Tiff::open(bytes)?.declared()? } else { vec![declared(bytes)?] };
    Ok(pages.into_iter().map(|page| page.header).collect())
}

/// Of a file that is no TIFF.
fn declared(bytes: &[u8]) -> Result<Declared> {
    if sun_raster::recognises(bytes) {
        return Ok(Declared { header: sun_raster::header(bytes)?, is_unsettled: false });
    }
    if jpeg::recognises(bytes) {
        return Ok(Declared { header: jpeg::header(bytes)?, is_unsettled: false });
    }
    let mut decoder = open(bytes)?;
    let (width, height) = decoder.dimensions();
    let kind = decoder.color_type();
    let palette = Palette::of(bytes);
    let header = Header {
        width: width as usize,
        height: height as usize,
        colour: kind.has_color() && palette != Some(Palette::Grey),
        deep: is_deep(kind),
        taken: exif(&mut decoder).and_then(metadata::capture_time),
        print_size: metadata::print_size(bytes),
        ..Header::default()
    };
    let is_unsettled = palette == Some(Palette::PerhapsColoured);
    Ok(Declared { header: header.oriented(orientation(&mut decoder)), is_unsettled })
}

#[derive(Clone, Copy, PartialEq)]
enum Palette {
    Grey,
    PerhapsColoured,
}

impl Palette {
    /// Of a PNG, BMP or GIF that has one.
    fn of(bytes: &[u8]) -> Option<Self> {
        let is_grey = match image::guess_format(bytes).ok()? {
            ImageFormat::Png => {
                let reader = png::Decoder::new(Cursor::new(bytes)).read_info().ok()?;
                let info = reader.info();
                is_grey(info.palette.as_ref().filter(|_| info.color_type == png::ColorType::Indexed)?.as_chunks().0)
            }
            ImageFormat::Bmp => is_grey(image::codecs::bmp::BmpDecoder::new(Cursor::new(bytes)).ok()?.get_palette()?),
            ImageFormat::Gif => false,
            _ => return None,
        };
        Some(if is_grey { Self::Grey } else { Self::PerhapsColoured })
    }
}

/// The headers of a file with all that its pixels add, and the intensity range of its pages of more than 8 bits.
pub fn survey(bytes: &[u8]) -> Result<(Vec<Header>, Option<IntensityRange>)> {
    let headers = if tiff_pages::recognises(bytes) {
        let tiff = Tiff::open(bytes)?;
        let pages = tiff.declared()?;
        pages.iter().try_for_each(|page| check_count(page.header.bands.len()))?;
        settled(pages, &|page| tiff.decode(page))?
    } else {
        settled(vec![declared(bytes)?], &|page| decode(bytes, page))?
    };
    let range = headers.iter().filter_map(|header| header.range).reduce(IntensityRange::union);
    Ok((headers, range))
}

/// The headers of [`survey`] for the pages of [`decode_split`].
pub fn survey_split(bytes: &[u8]) -> Result<Vec<Header>> {
    let headers = if tiff_pages::recognises(bytes) {
        let tiff = Tiff::open(bytes)?.with_channels_as_pages();
        settled(tiff.declared()?, &|page| tiff.decode(page))?
    } else {
        survey(bytes)?.0
    };
    Ok(Header::split(&headers))
}

fn settled(pages: Vec<Declared>, decode: &dyn Fn(usize) -> Result<Picture>) -> Result<Vec<Header>> {
    let settle = |(page, Declared { header, is_unsettled })| {
        Ok(if header.deep || is_unsettled { header.measured(&decode(page)?) } else { header })
    };
    pages.into_iter().enumerate().map(settle).collect()
}

/// [`decode`] where each channel that has a directory of its own in a TIFF counts as a page.
pub fn decode_split(bytes: &[u8], page: usize) -> Result<Picture> {
    if tiff_pages::recognises(bytes) {
        return Tiff::open(bytes)?.with_channels_as_pages().decode(page);
    }
    decode(bytes, page)
}

/// The pixels of one page, upright and at full depth. Pages count from zero, and only a TIFF has several.
///
/// ```
/// use textonic::imaging::{self, Samples};
///
/// let picture = imaging::decode(b"P2 2 1 255 0 200 ", 0)?;
/// assert_eq!((picture.width, picture.height, picture.samples), (2, 1, Samples::U8(vec![0, 200])));
/// # Ok::<(), textonic::Error>(())
/// ```
pub fn decode(bytes: &[u8], page: usize) -> Result<Picture> {
    if tiff_pages::recognises(bytes) {
        let tiff = Tiff::open(bytes)?;
        tiff.check_channels(page)?;
        return tiff.decode(page);
    }
    if sun_raster::recognises(bytes) {
        return sun_raster::decode(bytes);
    }
    if jpeg::recognises(bytes) {
        return jpeg::decode(bytes);
    }
    let mut decoder = open(bytes)?;
    let exif = orientation(&mut decoder);
    let (width, height) = decoder.dimensions();
    let len = decoder.total_bytes() as usize;
    let kind = decoder.color_type();
    let samples = if is_deep(kind) {
        let mut words = vec![0; len / 2];
        decoder.read_image(bytemuck::cast_slice_mut(&mut words)).map(|()| Samples::U16(words))
    } else {
        let mut bytes = vec![0; len];
        decoder.read_image(&mut bytes).map(|()| Samples::U8(bytes))
    };
    let channels = kind.channel_count().into();
    let mut picture = Picture::of_channels(width as usize, height as usize, channels, samples.map_err(unreadable)?);
    if kind.has_alpha() {
        picture = picture.with_alpha(channels - 1);
    }
    if Palette::of(bytes).is_some() {
        picture = picture.grey_if_colourless();
    }
    Ok(picture.oriented(exif))
}

fn is_deep(kind: image::ColorType) -> bool {
    kind.bytes_per_pixel() > kind.channel_count()
}

pub(super) fn orientation_of(bytes: &[u8]) -> u8 {
    open(bytes).map_or(metadata::UPRIGHT, |mut decoder| orientation(&mut decoder))
}

fn orientation(decoder: &mut impl ImageDecoder) -> u8 {
    metadata::orientation(exif(decoder).as_ref())
}

/// Some programs copy JPEG's prefix into a WebP or PNG.
fn exif(decoder: &mut impl ImageDecoder) -> Option<Vec<u8>> {
    let chunk = decoder.exif_metadata().ok()??;
    Some(chunk.strip_prefix(b"Exif\0\0").unwrap_or(&chunk).to_vec())
}

fn open(bytes: &[u8]) -> Result<impl ImageDecoder> {
    ensure!(!bytes.is_empty(), "the file is empty");
    ensure!(!needs_browser(bytes), "AVIF and HEIC need a browser that shows them; save the image as PNG or JPEG");
    let format = image::guess_format(bytes).ok().filter(ImageFormat::reading_enabled).ok_or_else(|| {
        error!("not a JPEG, PNG, TIFF, BMP, GIF, WebP, PNM or Sun raster image; save it as PNG or TIFF")
    })?;

    let mut reader = ImageReader::with_format(Cursor::new(bytes), format);
    let mut limits = image::Limits::no_limits();
    limits.max_alloc = Some(MAX_DECODED_BYTES);
    reader.limits(limits);
    let decoder = reader.into_decoder().map_err(unreadable)?;
    let (width, height) = decoder.dimensions();
    check_size(width.into(), height.into())?;
    check_bytes(decoder.total_bytes())?;
    Ok(decoder)
}

pub(super) fn check_bytes(decoded: u64) -> Result<()> {
    ensure!(decoded <= MAX_DECODED_BYTES, "the pixels take more than the limit of 1 GB; cut the image into tiles");
    Ok(())
}

pub(super) fn unreadable(cause: impl ToString) -> crate::Error {
    error!("the image is damaged or uses a rare coding ({}); save it again as PNG", cause.to_string().trim())
}
