//! Masks: a class id for each pixel, read from other tools' files and written as palette PNGs.

use super::{Picture, Plane, Samples, decode, tiff_pages};
use crate::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::io::Cursor;

pub type Mask = Plane<u8>;

/// The id of a pixel without a class, as in Pascal VOC and Cityscapes.
pub const UNLABELLED: u8 = 255;
/// The number of values that a byte of a mask can have.
pub const IDS: usize = 256;

/// What a mask file holds at a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum MaskValue {
    Id(u16),
    Colour([u8; 3]),
}

impl std::fmt::Display for MaskValue {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Id(id) => write!(out, "{id}"),
            Self::Colour([red, green, blue]) => write!(out, "#{red:02x}{green:02x}{blue:02x}"),
        }
    }
}

/// A mask before its values are matched to classes.
#[derive(Clone, Debug, PartialEq)]
pub struct MaskFile {
    /// Indices into `values`.
    pub pixels: Plane<u8>,
    /// Each value that occurs, with the colour that the file shows it in, if any.
    pub values: Vec<(MaskValue, Option<[u8; 3]>)>,
}

impl MaskFile {
    /// Reads a palette, grey, colour or float image as class values. A grey image saved as RGB counts as grey.
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        // This checks the limits on size, which reading a palette PNG's indices does not.
        super::headers(bytes)?;
        let Indexed { picture, palette } = match png_indices(bytes)? {
            Some(indexed) => indexed,
            None if tiff_pages::recognises(bytes) => tiff_pages::decode_indexed(bytes, 0)?,
            None => Indexed { picture: decode(bytes, 0)?, palette: None },
        };
        let (pixels, values) = index_values(&picture)?;
        // Black and white may survive JPEG, but more values than two do not.
        let is_blurred = super::jpeg::recognises(bytes) && values.len() > 2;
        ensure!(!is_blurred, "JPEG blurs the values of a mask; save masks as PNG");
        let shown = |value: MaskValue| match value {
            MaskValue::Colour(colour) => Some(colour),
            MaskValue::Id(id) => palette.as_ref()?.get(usize::from(id)).copied(),
        };
        let pixels = Plane { width: picture.width, height: picture.height, data: pixels };
        Ok(Self { pixels, values: values.into_iter().map(|value| (value, shown(value))).collect() })
    }
}

/// For each pixel an index into the values that occur, and those values in the order of their first pixel.
fn index_values(picture: &Picture) -> Result<(Vec<u8>, Vec<MaskValue>)> {
    let channels = picture.channels;
    match &picture.samples {
        Samples::U8(values) if channels == 3 && has_colour(values) => {
            index(values.as_chunks().0.iter().map(|&rgb| MaskValue::Colour(rgb)))
        }
        Samples::U16(values) if channels == 3 && has_colour(values) => {
            // Some programs store 8-bit colours in 16 bits without scaling them.
            let shift = if values.iter().all(|&value| value <= u8::MAX.into()) { 0 } else { 8 };
            let narrow = |rgb: &[u16; 3]| MaskValue::Colour(rgb.map(|value| (value >> shift) as u8));
            index(values.as_chunks().0.iter().map(narrow))
        }
        Samples::U8(values) => index(values.iter().step_by(channels).map(|&id| MaskValue::Id(id.into()))),
        Samples::U16(values) => index(values.iter().step_by(channels).map(|&id| MaskValue::Id(id))),
        Samples::F32(values) => {
            ensure!(channels == 1 || !has_colour(values), "a colour mask must have 8 or 16 bits a channel");
            let are_whole = values.iter().all(|&value| value.fract() == 0.0 && value <= u16::MAX.into());
            ensure!(are_whole, "a mask must hold whole class numbers, and this one holds fractions");
            let id = |&value: &f32| MaskValue::Id(if value < 0.0 { UNLABELLED.into() } else { value as u16 });
            index(values.iter().step_by(channels).map(id))
        }
    }
}

fn index(pixels: impl ExactSizeIterator<Item = MaskValue>) -> Result<(Vec<u8>, Vec<MaskValue>)> {
    let mut indices = Vec::with_capacity(pixels.len());
    let mut values = Vec::new();
    let mut known = HashMap::new();
    // Most pixels repeat the one before, and need no look-up.
    let mut last_value = None;
    let mut last_index = 0;
    for value in pixels {
        if last_value != Some(value) {
            let index = *known.entry(value).or_insert(values.len());
            ensure!(index < IDS, "more than {IDS} different values: save masks as PNG, without smoothed edges");
            if index == values.len() {
                values.push(value);
            }
            last_value = Some(value);
            last_index = index as u8;
        }
        indices.push(last_index);
    }
    Ok((indices, values))
}

fn has_colour<T: PartialEq>(rgb: &[T]) -> bool {
    rgb.as_chunks().0.iter().any(|[red, green, blue]| red != green || green != blue)
}

/// A picture, and the palette if its values are indices into one.
pub(super) struct Indexed {
    pub picture: Picture,
    pub palette: Option<Vec<[u8; 3]>>,
}

/// A palette PNG as its indices: the usual decoders expand them to colours, which loses the ids.
fn png_indices(bytes: &[u8]) -> Result<Option<Indexed>> {
    let Ok(mut reader) = png::Decoder::new(Cursor::new(bytes)).read_info() else { return Ok(None) };
    let info = reader.info();
    let Some(palette) = info.palette.as_ref().filter(|_| info.color_type == png::ColorType::Indexed) else {
        return Ok(None);
    };
    let palette = palette.as_chunks().0.to_vec();
    let mut packed = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut packed).about("the PNG is damaged")?;
    let width = frame.width as usize;
    let height = frame.height as usize;
    let rows = packed.chunks(frame.line_size).take(height);
    let indices = match frame.bit_depth as usize {
        8 => packed,
        bits => rows.flat_map(|row| unpack_bits(row, bits).take(width).map(|index| index as u8)).collect(),
    };
    let picture = Picture::new(width, height, Samples::U8(indices))?;
    Ok(Some(Indexed { picture: picture.oriented(super::decode::orientation_of(bytes)), palette: Some(palette) }))
}

/// Values of fewer than 16 bits, packed from the high end of each byte.
pub(super) fn unpack_bits(row: &[u8], bits: usize) -> impl Iterator<Item = u16> {
    (0..row.len() * 8 / bits).map(move |index| {
        let byte = |ahead: usize| row.get(index * bits / 8 + ahead).copied().unwrap_or(0);
        let window = u32::from_be_bytes([byte(0), byte(1), byte(2), 0]);
        (window << (index * bits % 8) >> (32 - bits)) as u16
    })
}

/// A palette PNG, which looks coloured and reads back as ids. Unlabelled pixels are transparent.
pub fn encode(mask: &Mask, colours: impl IntoIterator<Item = (u8, [u8; 3])>) -> Result<Vec<u8>> {
    let mut palette = [[0; 3]; IDS];
    for (id, colour) in colours {
        palette[usize::from(id)] = colour;
    }
    super::encode::png_file((mask.width, mask.height), &mask.data, &|encoder| {
        encoder.set_color(png::ColorType::Indexed);
        encoder.set_palette(palette.as_flattened().to_vec());
        encoder.set_trns((0..=255).map(|id| if id == UNLABELLED { 0 } else { 255 }).collect::<Vec<u8>>());
        // Rows mostly repeat the one above, which this filter turns into zeros.
        encoder.set_filter(png::Filter::Up);
    })
}

/// How many pixels hold each id.
///
/// ```
/// use textonic::imaging::{Mask, mask};
///
/// let areas = mask::areas(&Mask::from_fn(10, 4, |x, _| u8::from(x >= 3)));
/// assert_eq!(areas[..3], [12, 28, 0]);
/// ```
pub fn areas(mask: &Mask) -> Vec<u64> {
    // Masks are mostly flat, and a block of this many pixels is compared in a few SIMD instructions.
    const BLOCK: usize = 32;
    let mut areas = vec![0; IDS];
    for block in mask.data.chunks(BLOCK) {
        // Unlike `all`, this does not stop early, which lets the compiler vectorise it.
        let is_flat = block.iter().fold(true, |same, &id| same & (id == block[0]));
        if is_flat {
            areas[usize::from(block[0])] += block.len() as u64;
        } else {
            for &id in block {
                areas[usize::from(id)] += 1;
            }
        }
    }
    areas
}
