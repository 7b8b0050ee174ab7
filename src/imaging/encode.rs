//! Pictures as files.

use super::picture::at_any_depth;
use super::result_tiffs::{Page, write_layout};
use super::{COLOUR_NAMES, IntensityRange, Picture, PixelSize, Samples};
use crate::{Context, Result, error};
use std::io::{Cursor, Seek, Write};
use tiff::encoder::{Rational, TiffEncoder};
use tiff::tags::{ExtraSamples, PhotometricInterpretation, ResolutionUnit, SampleFormat, Tag};

/// JPEGs are made to be looked at, and no feature is computed from them.
const JPEG_QUALITY: u8 = 88;

/// A lossless file of a grey or RGB picture, with empty pixels transparent. Floats are brought to 8 bits over `range`,
/// and bands are saved as they are shown.
pub fn encode_png(picture: &Picture, range: Option<IntensityRange>) -> Result<Vec<u8>> {
    let picture = picture.shown(&[]);
    let empty = picture.empty_pixels();
    let empty = empty.as_ref().map(|empty| &empty.data[..]);
    let (bytes, depth) = match &picture.samples {
        Samples::U16(values) => {
            let words = with_alpha(values.clone(), empty, u16::MAX);
            (words.into_iter().flat_map(u16::to_be_bytes).collect(), png::BitDepth::Sixteen)
        }
        _ => (with_alpha(picture.to_bytes(range), empty, u8::MAX), png::BitDepth::Eight),
    };
    png_file((picture.width, picture.height), &bytes, &|encoder| {
        encoder.set_color(match (picture.channels, empty) {
            (1, None) => png::ColorType::Grayscale,
            (1, Some(_)) => png::ColorType::GrayscaleAlpha,
            (_, None) => png::ColorType::Rgb,
            (_, Some(_)) => png::ColorType::Rgba,
        });
        encoder.set_depth(depth);
    })
}

/// With one more channel, if any pixel is empty.
fn with_alpha<T: Copy + Default>(values: Vec<T>, empty: Option<&[bool]>, opaque: T) -> Vec<T> {
    let Some(empty) = empty else { return values };
    let alphas = empty.iter().map(|&is_empty| if is_empty { T::default() } else { opaque });
    let pixels = values.chunks_exact(values.len() / empty.len()).zip(alphas);
    pixels.flat_map(|(pixel, alpha)| pixel.iter().copied().chain([alpha])).collect()
}

/// A PNG of the bytes. `describe` tells the encoder their colour type and depth.
pub(super) fn png_file(
    (width, height): (usize, usize),
    bytes: &[u8],
    describe: &dyn Fn(&mut png::Encoder<'static, &mut Vec<u8>>),
) -> Result<Vec<u8>> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width as u32, height as u32);
    encoder.set_compression(png::Compression::Fast);
    describe(&mut encoder);
    encoder.write_header().and_then(|mut writer| writer.write_image_data(bytes)).about("writing a PNG")?;
    Ok(file)
}

/// An uncompressed TIFF that keeps the picture's depth, its bands, its empty pixels and the size of its pixels.
pub fn encode_tiff(picture: &Picture, pixel_size: Option<PixelSize>) -> Result<Vec<u8>> {
    tiff_file(picture, pixel_size).about("writing a TIFF")
}

fn tiff_file(picture: &Picture, pixel_size: Option<PixelSize>) -> tiff::TiffResult<Vec<u8>> {
    let empty = picture.empty.as_ref().map(|empty| &empty.data[..]);
    let (samples, bits, format) = match picture.samples.clone() {
        Samples::U8(values) => (Samples::U8(with_alpha(values, empty, u8::MAX)), 8_u16, SampleFormat::Uint),
        Samples::U16(values) => (Samples::U16(with_alpha(values, empty, u16::MAX)), 16, SampleFormat::Uint),
        Samples::F32(values) => (Samples::F32(with_alpha(values, empty, 1.0)), 32, SampleFormat::IEEEFP),
    };
    let (photometric, colours) = if picture.channel_names().starts_with(&COLOUR_NAMES) {
        (PhotometricInterpretation::RGB, 3)
    } else {
        (PhotometricInterpretation::BlackIsZero, 1)
    };
    let mut extras = vec![ExtraSamples::Unspecified; picture.channels - colours];
    extras.extend(empty.map(|_| ExtraSamples::UnassociatedAlpha));
    let count = colours + extras.len();
    let bytes: &[u8] = at_any_depth!(&samples, values => bytemuck::cast_slice(values));

    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file)?;
    let mut page = encoder.image_directory()?;
    let offset = page.write_data(bytes)?;
    write_layout(&mut page, (picture.width, picture.height), picture.height, &[(offset as u32, bytes.len() as u32)])?;
    page.write_tag(Tag::Compression, tiff::tags::CompressionMethod::None)?;
    page.write_tag(Tag::PhotometricInterpretation, photometric)?;
    page.write_tag(Tag::SamplesPerPixel, count as u16)?;
    page.write_tag(Tag::BitsPerSample, &vec![bits; count][..])?;
    page.write_tag(Tag::SampleFormat, &vec![format; count][..])?;
    if !extras.is_empty() {
        page.write_tag(Tag::ExtraSamples, &extras[..])?;
    }
    if let Some(size) = pixel_size {
        page.write_tag(Tag::ImageDescription, "ImageJ=1.54\nunit=micron\n")?;
        write_density(&mut page, size)?;
    }
    page.finish()?;
    Ok(file.into_inner())
}

/// TIFF's own units are for printing, so the size is stated as ImageJ states it, with its unit in the description.
pub(super) fn write_density<W: Write + Seek>(page: &mut Page<W>, size: PixelSize) -> tiff::TiffResult<()> {
    page.write_tag(Tag::ResolutionUnit, ResolutionUnit::None)?;
    page.write_tag(Tag::XResolution, reciprocal(size.width))?;
    page.write_tag(Tag::YResolution, reciprocal(size.height))
}

fn reciprocal(value: f64) -> Rational {
    /// The larger term, which leaves both within 32 bits.
    const TERM: f64 = 1e9;
    let numerator = (TERM / value).min(TERM).ceil();
    Rational { n: numerator as u32, d: (value * numerator).round() as u32 }
}

/// The picture as it is displayed.
pub fn encode_jpeg(picture: &Picture) -> Result<Vec<u8>> {
    use jpeg_encoder::ColorType::{Luma, Rgb};
    let (Ok(width), Ok(height)) = (picture.width.try_into(), picture.height.try_into()) else {
        return Err(error!("a JPEG is at most 65,535 pixels on a side"));
    };
    let picture = picture.shown(&[]);
    let mut file = Vec::new();
    let kind = if picture.channels == 1 { Luma } else { Rgb };
    jpeg_encoder::Encoder::new(&mut file, JPEG_QUALITY)
        .encode(&picture.to_shown_bytes(picture.display_range(0.0)), width, height, kind)
        .about("writing a JPEG")?;
    Ok(file)
}
