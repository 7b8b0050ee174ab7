//! From a page's samples, of any depth and in any colours, to a picture.

use super::{Reader, explain, has_palette, number};
use crate::imaging::picture::check_size;
use crate::imaging::{Picture, Samples, mask::unpack_bits};
use crate::{Result, ensure, error};
use tiff::ColorType;
use tiff::decoder::DecodingResult;
use tiff::tags::Tag;

/// `reader` says what the page holds, and `source` yields its bytes, perhaps with further rows.
pub fn read(reader: &mut Reader, mut source: Reader) -> Result<Picture> {
    let width = reader.dimensions().map_err(explain)?.0 as usize;
    let height = source.dimensions().map_err(explain)?.1 as usize;
    let kind = source.colortype().map_err(explain)?;
    check_size(width as u64, height as u64)?;
    let mut raw = DecodingResult::U8(Vec::new());
    let layout = source.read_image_to_buffer(&mut raw).map_err(explain)?;
    let bits = usize::from(number(reader, Tag::BitsPerSample).unwrap_or(1));
    let planes = layout.planes.max(1);
    let samples = if matches!(bits, 8 | 16 | 32 | 64) {
        widened(raw)
    } else {
        ensure!(bits < 16, "TIFF samples of {bits} bits are not supported; save the image at 16 or 32 bits");
        let stride = layout.row_stride.map_or(1, usize::from);
        let per_row = width * usize::from(number(reader, Tag::SamplesPerPixel).unwrap_or(1)) / planes;
        let buffer = raw.as_buffer(0);
        let rows = buffer.as_bytes().chunks_exact(stride).take(height * planes);
        let values = rows.flat_map(|row| unpack_bits(row, bits).take(per_row));
        let gain = if has_palette(reader) { 1.0 } else { 255.0 / ((1 << bits) - 1) as f32 };
        match bits {
            ..8 => Samples::U8(values.map(|value| (f32::from(value) * gain).round() as u8).collect()),
            _ => Samples::U16(values.collect()),
        }
    };
    let pixels = width * height;
    let samples = match samples {
        Samples::U8(values) => Samples::U8(to_grey_or_rgb(values, pixels, planes, kind, 255.0, |v| (v + 0.5) as u8)?),
        Samples::U16(values) => {
            Samples::U16(to_grey_or_rgb(values, pixels, planes, kind, 65535.0, |v| (v + 0.5) as u16)?)
        }
        Samples::F32(values) => Samples::F32(to_grey_or_rgb(values, pixels, planes, kind, 1.0, |v| v)?),
    };
    Picture::new(width, height, samples)
}

/// Unsigned samples of 8 and 16 bits as they are, and all others as floats.
fn widened(raw: DecodingResult) -> Samples {
    match raw {
        DecodingResult::U8(values) => Samples::U8(values),
        DecodingResult::U16(values) => Samples::U16(values),
        DecodingResult::F32(values) => Samples::F32(values),
        DecodingResult::F16(values) => Samples::F32(values.into_iter().map(f32::from).collect()),
        DecodingResult::I8(values) => Samples::F32(values.into_iter().map(f32::from).collect()),
        DecodingResult::I16(values) => Samples::F32(values.into_iter().map(f32::from).collect()),
        DecodingResult::F64(values) => Samples::F32(values.into_iter().map(|value| value as f32).collect()),
        DecodingResult::I32(values) => Samples::F32(values.into_iter().map(|value| value as f32).collect()),
        DecodingResult::U32(values) => Samples::F32(values.into_iter().map(|value| value as f32).collect()),
        DecodingResult::I64(values) => Samples::F32(values.into_iter().map(|value| value as f32).collect()),
        DecodingResult::U64(values) => Samples::F32(values.into_iter().map(|value| value as f32).collect()),
    }
}

/// Interleaves planes and converts print and video colours. Of many bands, the first three are kept.
fn to_grey_or_rgb<T: Copy + Into<f32>>(
    values: Vec<T>,
    pixels: usize,
    planes: usize,
    kind: ColorType,
    white: f32,
    narrow: impl Fn(f32) -> T,
) -> Result<Vec<T>> {
    let bands = values.len() / pixels;
    let at = |pixel: usize, band: usize| values[if planes > 1 { band * pixels + pixel } else { pixel * bands + band }];
    let rgb = |convert: &dyn Fn(usize) -> [T; 3]| Ok((0..pixels).flat_map(convert).collect());
    match kind {
        ColorType::Lab(_) => Err(error!("Lab colour is not supported; save the TIFF as RGB")),
        ColorType::CMYK(_) | ColorType::CMYKA(_) if bands >= 4 => rgb(&|pixel| {
            let paper = 1.0 - at(pixel, 3).into() / white;
            [0, 1, 2].map(|ink| narrow((white - at(pixel, ink).into()) * paper))
        }),
        ColorType::YCbCr(_) if bands >= 3 => rgb(&|pixel| {
            let [y, cb, cr] = [0, 1, 2].map(|band| at(pixel, band).into());
            let neutral = (white / 2.0).ceil();
            let cb = cb - neutral;
            let cr = cr - neutral;
            // The inverse of Rec. 601.
            [y + 1.402 * cr, y - 0.344_136 * cb - 0.714_136 * cr, y + 1.772 * cb].map(&narrow)
        }),
        _ if planes == 1 && bands <= 4 => Ok(values),
        _ if bands >= 3 => rgb(&|pixel| [0, 1, 2].map(|band| at(pixel, band))),
        _ => Ok(values.into_iter().take(pixels).collect()),
    }
}
