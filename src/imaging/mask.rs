//! Masks: a class id for each pixel, read from other tools' files and written as palette PNGs.

use super::{Picture, Plane, Samples, decode, tiff_pages};
use crate::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::io::Cursor;

pub type Mask = Plane<u8>;

pub const UNLABELLED: u8 = 255;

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
    pub fn decode(bytes: &[u8]) -> Result<Self> {
        super::headers(bytes)?;
        let (picture, palette) = match png_indices(bytes)? {
            Some(indexed) => indexed,
            None if tiff_pages::recognises(bytes) => tiff_pages::decode_indexed(bytes, 0)?,
            None => (decode(bytes, 0)?, None),
        };
        let key = |[r, g, b]: [u8; 3]| u32::from_be_bytes([1, r, g, b]);
        let (keys, step): (Box<dyn Iterator<Item = u32>>, _) = match &picture.samples {
            Samples::U8(values) if picture.channels == 3 && has_colour(values) => {
                (Box::new(values.as_chunks().0.iter().map(|&rgb| key(rgb))), 1)
            }
            Samples::U16(values) if picture.channels == 3 && has_colour(values) => {
                let shift = if values.iter().all(|&value| value < 256) { 0 } else { 8 };
                let narrow = move |rgb: &[u16; 3]| key(rgb.map(|value| (value >> shift) as u8));
                (Box::new(values.as_chunks().0.iter().map(narrow)), 1)
            }
            Samples::U8(values) => (Box::new(values.iter().map(|&value| value.into())), picture.channels),
            Samples::U16(values) => (Box::new(values.iter().map(|&value| value.into())), picture.channels),
            Samples::F32(values) => {
                ensure!(picture.channels == 1 || !has_colour(values), "a colour mask must have 8 or 16 bits a channel");
                let whole = values.iter().all(|value| value.fract() == 0.0 && *value < 65536.0);
                ensure!(whole, "a mask must hold whole class numbers, and this one holds fractions");
                (Box::new(values.iter().map(|&v| if v < 0.0 { UNLABELLED.into() } else { v as u32 })), picture.channels)
            }
        };
        let mut slots = HashMap::new();
        let mut values = Vec::new();
        let mut last = (u32::MAX, 0);
        let mut data = Vec::with_capacity(picture.width * picture.height);
        for key in keys.step_by(step) {
            if key != last.0 {
                let slot = *slots.entry(key).or_insert_with(|| {
                    values.push(match key.to_be_bytes() {
                        [1, r, g, b] => (MaskValue::Colour([r, g, b]), Some([r, g, b])),
                        _ => (MaskValue::Id(key as u16), palette.as_ref().and_then(|p| p.get(key as usize).copied())),
                    });
                    values.len() - 1
                });
                ensure!(slot < 256, "more than 256 different values: save masks as PNG, without smoothed edges");
                last = (key, slot as u8);
            }
            data.push(last.1);
        }
        let blurred = super::jpeg::recognises(bytes) && values.len() > 2;
        ensure!(!blurred, "JPEG blurs the values of a mask; save masks as PNG");
        Ok(Self { pixels: Plane { width: picture.width, height: picture.height, data }, values })
    }
}

fn has_colour<T: PartialEq>(rgb: &[T]) -> bool {
    rgb.as_chunks().0.iter().any(|[red, green, blue]| red != green || green != blue)
}

/// A picture, and the palette if its values are indices into one.
pub(super) type Indexed = (Picture, Option<Vec<[u8; 3]>>);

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
    Ok(Some((picture.oriented(super::decode::orientation_of(bytes)), Some(palette))))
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
    let mut palette = [[0; 3]; 256];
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
pub fn areas(mask: &Mask) -> Vec<u64> {
    let mut areas = vec![0; 256];
    for block in mask.data.chunks(32) {
        if block.iter().fold(true, |same, &id| same & (id == block[0])) {
            areas[usize::from(block[0])] += block.len() as u64;
        } else {
            block.iter().for_each(|&id| areas[usize::from(id)] += 1);
        }
    }
    areas
}
