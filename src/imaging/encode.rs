//! Pictures as files.

use super::{IntensityRange, Picture, Samples};
use crate::{Context, Result, error};
use std::io::Cursor;
use tiff::encoder::{Rational, TiffEncoder, TiffValue, colortype};
use tiff::tags::ResolutionUnit;

/// JPEGs are made to be looked at, and no feature is computed from them.
const JPEG_QUALITY: u8 = 88;

/// A lossless file of the picture. Floats are brought to 8 bits over `range`.
pub fn encode_png(picture: &Picture, range: Option<IntensityRange>) -> Result<Vec<u8>> {
    let (bytes, depth) = match &picture.samples {
        Samples::U16(values) => (values.iter().flat_map(|value| value.to_be_bytes()).collect(), png::BitDepth::Sixteen),
        _ => (picture.to_bytes(range), png::BitDepth::Eight),
    };
    png_file((picture.width, picture.height), &bytes, &|encoder| {
        encoder.set_color(if picture.channels == 1 { png::ColorType::Grayscale } else { png::ColorType::Rgb });
        encoder.set_depth(depth);
    })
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

/// An uncompressed TIFF that keeps the picture's depth, and the size of its pixels.
pub fn encode_tiff(picture: &Picture, microns_per_pixel: Option<f64>) -> Result<Vec<u8>> {
    let file = match (&picture.samples, picture.channels) {
        (Samples::U8(values), 1) => tiff_file::<colortype::Gray8>(picture, values, microns_per_pixel),
        (Samples::U8(values), _) => tiff_file::<colortype::RGB8>(picture, values, microns_per_pixel),
        (Samples::U16(values), 1) => tiff_file::<colortype::Gray16>(picture, values, microns_per_pixel),
        (Samples::U16(values), _) => tiff_file::<colortype::RGB16>(picture, values, microns_per_pixel),
        (Samples::F32(values), 1) => tiff_file::<colortype::Gray32Float>(picture, values, microns_per_pixel),
        (Samples::F32(values), _) => tiff_file::<colortype::RGB32Float>(picture, values, microns_per_pixel),
    };
    file.about("writing a TIFF")
}

fn tiff_file<C: colortype::ColorType>(
    picture: &Picture,
    values: &[C::Inner],
    microns_per_pixel: Option<f64>,
) -> tiff::TiffResult<Vec<u8>>
where
    [C::Inner]: TiffValue,
{
    const MICRONS_PER_CENTIMETRE: f64 = 1e4;
    /// The larger term of the density's fraction, which leaves both within 32 bits.
    const TERM: f64 = 1e9;
    let mut file = Cursor::new(Vec::new());
    let mut encoder = TiffEncoder::new(&mut file)?;
    let mut image = encoder.new_image::<C>(picture.width as u32, picture.height as u32)?;
    if let Some(microns) = microns_per_pixel {
        let density = MICRONS_PER_CENTIMETRE / microns;
        let denominator = (TERM / density).min(TERM).ceil();
        let fraction = Rational { n: (density * denominator).round() as u32, d: denominator as u32 };
        image.resolution(ResolutionUnit::Centimeter, fraction);
    }
    image.write_data(values)?;
    Ok(file.into_inner())
}

/// The picture as it is displayed.
pub fn encode_jpeg(picture: &Picture) -> Result<Vec<u8>> {
    use jpeg_encoder::ColorType::{Luma, Rgb};
    let (Ok(width), Ok(height)) = (picture.width.try_into(), picture.height.try_into()) else {
        return Err(error!("a JPEG is at most 65,535 pixels on a side"));
    };
    let mut file = Vec::new();
    let kind = if picture.channels == 1 { Luma } else { Rgb };
    jpeg_encoder::Encoder::new(&mut file, JPEG_QUALITY)
        .encode(&picture.to_bytes(picture.display_range(0.0)), width, height, kind)
        .about("writing a JPEG")?;
    Ok(file)
}
