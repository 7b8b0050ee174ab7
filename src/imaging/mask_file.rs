//! Masks as other tools write them: ids, palettes, colours, paint on transparency, or a plane for each class.

use super::mask::{IDS, Indexed, UNLABELLED, unpack_bits};
use super::{Picture, Plane, Samples, decode, jpeg, mask_edges, tiff_pages};
use crate::{Context, Result, ensure, error};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use std::io::Cursor;

/// Nobody paints with greys darker than this, so such values are class ids.
const MIN_PAINTED_GREY: u16 = 16;

/// What a mask file holds at a pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum MaskValue {
    Id(u16),
    Colour([u8; 3]),
    Transparent,
}

impl MaskValue {
    pub const WHITE: Self = Self::Id(UNLABELLED as u16);

    /// Whether it is too dark to be a grey that somebody chose.
    pub fn is_small_id(self) -> bool {
        matches!(self, Self::Id(..MIN_PAINTED_GREY))
    }
}

impl std::fmt::Display for MaskValue {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Id(id) => write!(out, "{id}"),
            Self::Colour([red, green, blue]) => write!(out, "#{red:02x}{green:02x}{blue:02x}"),
            Self::Transparent => write!(out, "transparent"),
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
        Self::decode_page(bytes, 0)
    }

    /// The same for one page of a stack.
    pub fn decode_page(bytes: &[u8], page: usize) -> Result<Self> {
        if tiff_pages::recognises(bytes) {
            let Indexed { picture, palette } = tiff_pages::decode_indexed(bytes, page)?;
            if picture.channels == 1 {
                return Self::of(&picture, palette.as_deref());
            }
        }
        // This checks the limits on size, which reading a PNG by itself does not.
        super::headers(bytes)?;
        match png_mask(bytes)? {
            Some(mask) => Ok(mask),
            None if jpeg::recognises(bytes) => Self::of_jpeg(&decode(bytes, 0)?),
            None => Self::of_image(&decode(bytes, page)?),
        }
    }

    /// Reads a file with a page for each class. The first is class 1, and 0 is where none is.
    pub fn decode_planes(bytes: &[u8]) -> Result<Self> {
        let pages = super::headers(bytes)?.len();
        let planes = (0..pages).map(|page| Self::decode_page(bytes, page));
        Self::of_planes(planes).about(format_args!("it has {pages} pages, and its image has one"))
    }

    /// For each of its values, whether that marks the class, if the mask has nothing but that and a ground.
    pub fn marks(&self) -> Option<Vec<bool>> {
        let is_ground = |value| matches!(value, MaskValue::Id(0) | MaskValue::Colour([0, 0, 0]));
        let has_transparency = self.values.iter().any(|(value, _)| *value == MaskValue::Transparent);
        let is_mark = |value| if has_transparency { value != MaskValue::Transparent } else { !is_ground(value) };
        let marks = self.values.iter().map(|&(value, _)| is_mark(value)).collect_vec();
        (marks.iter().filter(|&&is_mark| is_mark).count() <= 1).then_some(marks)
    }

    fn of_planes(planes: impl Iterator<Item = Result<Self>>) -> Result<Self> {
        let mut ids = Plane::default();
        for (id, plane) in (1..).zip(planes) {
            let plane = plane?;
            let marks = plane.marks().filter(|_| id < usize::from(UNLABELLED));
            let marks = marks.ok_or_else(|| error!("they are not black and white, with one for each class"))?;
            if id == 1 {
                ids = plane.pixels.map(|_| 0);
            }
            ensure!((ids.width, ids.height) == (plane.pixels.width, plane.pixels.height), "they differ in size");
            for (own, &slot) in ids.data.iter_mut().zip(&plane.pixels.data) {
                *own = if marks[usize::from(slot)] { id as u8 } else { *own };
            }
        }
        Self::of_ids(&ids)
    }

    pub fn of_ids(ids: &Plane<u8>) -> Result<Self> {
        Self::of_values(ids.width, ids.height, ids.data.iter().map(|&id| MaskValue::Id(id.into())))
    }

    fn of_values(width: usize, height: usize, pixels: impl ExactSizeIterator<Item = MaskValue>) -> Result<Self> {
        Ok(Self::of_indices(width, height, index(pixels)?))
    }

    fn of_indices(width: usize, height: usize, (data, values): (Vec<u8>, Vec<MaskValue>)) -> Self {
        let shown = |value| if let MaskValue::Colour(colour) = value { Some(colour) } else { None };
        let values = values.into_iter().map(|value| (value, shown(value))).collect();
        Self { pixels: Plane { width, height, data }, values }
    }

    fn of_colours(colours: &Plane<[u8; 3]>) -> Result<Self> {
        if has_colour(colours.data.as_flattened()) {
            Self::of_values(colours.width, colours.height, colours.data.iter().copied().map(MaskValue::Colour))
        } else {
            Self::of_ids(&colours.map(|[grey, ..]| grey))
        }
    }

    fn of(picture: &Picture, palette: Option<&[[u8; 3]]>) -> Result<Self> {
        if has_a_channel_for_each_class(picture) {
            let planes = (0..picture.channels).map(|channel| Self::of(&picture.select(&[channel]), None));
            return Self::of_planes(planes).about(format_args!("it has {} channels", picture.channels));
        }
        let exact = index_values(picture).map(|indices| Self::of_indices(picture.width, picture.height, indices));
        // A palette of greys only spells out the values, or turns them round for the eye.
        if let Some(palette) = palette.filter(|palette| has_colour(palette.as_flattened())) {
            return Ok(exact?.shown_in(palette));
        }
        let is_plain = |mask: &Self| {
            mask.values.len() <= 3 || mask.values.iter().all(|&(id, _)| id.is_small_id() || id == MaskValue::WHITE)
        };
        if exact.as_ref().is_ok_and(is_plain) {
            return exact;
        }
        let sharp = colours_of(picture).and_then(|colours| {
            let two_tones = mask_edges::has_ringing(&colours).then(|| mask_edges::two_tones(&colours));
            two_tones.flatten().or_else(|| mask_edges::sharpened(&colours))
        });
        sharp.map_or(exact, |sharp| Self::of_colours(&sharp))
    }

    /// Its empty pixels are transparent.
    fn of_image(picture: &Picture) -> Result<Self> {
        let Some(empty) = picture.empty.as_ref().filter(|_| picture.bands.is_empty()) else {
            return Self::of(picture, None);
        };
        let alpha =
            Picture::new(empty.width, empty.height, Samples::U8(empty.map(|is_empty| u8::from(!is_empty)).data))?;
        Self::of_paint(picture, &alpha)?.map_or_else(|| Self::of(picture, None), Ok)
    }

    fn of_jpeg(picture: &Picture) -> Result<Self> {
        let exact = index_values(picture).ok().filter(|(_, values)| values.len() <= 2);
        let exact = exact.map(|indices| Ok(Self::of_indices(picture.width, picture.height, indices)));
        let sharp = colours_of(picture).and_then(|colours| mask_edges::two_tones(&colours));
        let mask = sharp.map(|sharp| Self::of_colours(&sharp)).or(exact);
        mask.ok_or_else(|| error!("JPEG blurs the values of a mask that has more than two; save masks as PNG"))?
    }

    fn shown_in(mut self, palette: &[[u8; 3]]) -> Self {
        for (value, shown) in &mut self.values {
            if let MaskValue::Id(id) = *value {
                *shown = palette.get(usize::from(id)).copied();
            }
        }
        self
    }

    /// What is at least half as opaque as the paint is painted, in the nearest of the paint's colours.
    fn of_paint(picture: &Picture, alpha: &Picture) -> Result<Option<Self>> {
        let (Some(colours), Samples::U8(alpha)) = (colours_of(picture), &alpha.samples) else { return Ok(None) };
        if !alpha.contains(&0) {
            return Ok(None);
        }
        let full = alpha.iter().copied().max().unwrap_or(0).max(1);
        let pixels = || colours.data.iter().copied().zip(alpha.iter().copied());
        let solid = pixels().filter(|&(_, alpha)| alpha == full).map(|(rgb, _)| rgb);
        let paints = solid.dedup().unique().take(IDS).collect_vec();
        ensure!(paints.len() < IDS, "more than {IDS} different values: paint masks with a hard brush");
        let is_grey = !has_colour(paints.as_flattened());
        let value = |(rgb, alpha): ([u8; 3], u8)| {
            let paint = (alpha > full / 2).then(|| mask_edges::nearest(rgb, paints.iter().copied())).flatten();
            let painted = |rgb: [u8; 3]| if is_grey { MaskValue::Id(rgb[0].into()) } else { MaskValue::Colour(rgb) };
            paint.map_or(MaskValue::Transparent, painted)
        };
        Self::of_values(colours.width, colours.height, pixels().map(value)).map(Some)
    }
}

/// The share of a picture's values that equal those of the pixel before. It is high in a mask, and low in a photograph.
pub fn flat_share(picture: &Picture) -> f32 {
    fn of<T: PartialEq>(values: &[T], channels: usize) -> f32 {
        let equal = values.iter().zip(&values[channels..]).filter(|(first, second)| first == second).count();
        equal as f32 / (values.len() - channels).max(1) as f32
    }
    match &picture.samples {
        Samples::U8(values) => of(values, picture.channels),
        Samples::U16(values) => of(values, picture.channels),
        Samples::F32(values) => of(values, picture.channels),
    }
}

/// Red, green and blue are colours, unless they hold only 0 and 1.
fn has_a_channel_for_each_class(picture: &Picture) -> bool {
    match (picture.channels, &picture.samples) {
        (1, _) => false,
        _ if !picture.bands.is_empty() => true,
        (3, Samples::U8(values)) => values.iter().all(|&value| value <= 1) && has_colour(values),
        (3, Samples::F32(values)) => has_colour(values),
        _ => false,
    }
}

/// Of a picture of 8 bits.
fn colours_of(picture: &Picture) -> Option<Plane<[u8; 3]>> {
    let Samples::U8(values) = &picture.samples else { return None };
    let data = if picture.channels == 1 {
        values.iter().map(|&grey| [grey; 3]).collect()
    } else {
        values.as_chunks().0.into()
    };
    Some(Plane { width: picture.width, height: picture.height, data })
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
    !super::channels::is_grey(rgb.as_chunks().0)
}

/// A PNG with a palette or transparency, both of which the usual decoding loses.
fn png_mask(bytes: &[u8]) -> Result<Option<MaskFile>> {
    const DAMAGED: &str = "the PNG is damaged";
    let Ok(header) = png::Decoder::new(Cursor::new(bytes)).read_info() else { return Ok(None) };
    let info = header.info();
    let is_indexed = info.color_type == png::ColorType::Indexed;
    if !is_indexed && !info.color_type.samples().is_multiple_of(2) {
        return Ok(None);
    }
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.set_transformations(png::Transformations::STRIP_16);
    let mut reader = decoder.read_info().about(DAMAGED)?;
    let mut packed = vec![0; reader.output_buffer_size().unwrap_or(0)];
    let frame = reader.next_frame(&mut packed).about(DAMAGED)?;
    let width = frame.width as usize;
    let height = frame.height as usize;
    let orientation = super::decode::orientation_of(bytes);
    let upright = |values| Picture::new(width, height, Samples::U8(values)).map(|own| own.oriented(orientation));
    if !is_indexed {
        let pixels = || packed.chunks(info.color_type.samples()).filter_map(<[u8]>::split_last);
        let paint = upright(pixels().flat_map(|(_, paint)| paint).copied().collect())?;
        return MaskFile::of_paint(&paint, &upright(pixels().map(|(&alpha, _)| alpha).collect())?);
    }

    let rows = packed.chunks(frame.line_size).take(height);
    let indices = match frame.bit_depth as usize {
        8 => packed,
        bits => rows.flat_map(|row| unpack_bits(row, bits).take(width).map(|index| index as u8)).collect(),
    };
    let mut mask = MaskFile::of(&upright(indices)?, info.palette.as_ref().map(|palette| palette.as_chunks().0))?;
    // In an export it is 255 that is transparent, and that is known to be unlabelled.
    let clear = info.trns.iter().flat_map(|alphas| alphas.iter()).position(|&alpha| alpha == 0);
    let clear = clear.filter(|&id| id != usize::from(UNLABELLED)).map(|id| MaskValue::Id(id as u16));
    if let Some(ground) = mask.values.iter_mut().find(|(value, _)| Some(*value) == clear) {
        *ground = (MaskValue::Transparent, None);
    }
    Ok(Some(mask))
}
