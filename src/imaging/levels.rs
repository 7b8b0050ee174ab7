//! One channel of a picture as the integers that the LBP operators compare.

use super::picture::{is_present, quantiles};
use super::{IntensityRange, Picture, Plane, Samples};
use fearless_simd::{Level, dispatch};
use std::borrow::Cow;

/// Levels are signed, as SIMD comparisons are. This is taken off a 16-bit value to make it one.
const SIGN_OFFSET: u16 = 0x8000;
/// The bulk of an image's values lies between these quantiles,
const BULK: [f32; 2] = [0.005, 0.995];
/// and an outlier is further from the bulk than this many times its width.
const OUTLIER_WIDTHS: f32 = 4.0;

/// The levels, row by row.
#[derive(Clone)]
pub enum Depth<'a> {
    Bytes(Cow<'a, [u8]>),
    Words(Vec<i16>),
}

/// One channel of a picture. 8-bit and 16-bit values are kept exactly, and floats are quantised to 16 bits.
#[derive(Clone)]
pub struct Levels<'a> {
    pub width: usize,
    pub height: usize,
    pub depth: Depth<'a>,
    /// The level of the intensity range's black.
    pub black: f32,
    /// Levels from black to white.
    pub span: f32,
    /// The pixels that the picture marks as empty. They hold a copy of others, and no histogram counts them.
    pub holes: Option<Plane<bool>>,
}

/// Rec. 601 in 16-bit fixed point, rounded as JPEG and Pillow do.
#[inline(always)]
fn luma<T: Into<u32>>([red, green, blue]: [T; 3]) -> u32 {
    (19595 * red.into() + 38470 * green.into() + 7471 * blue.into() + 32768) >> 16
}

/// One value for each pixel of interleaved `channels`: that of `channel`, or without one its `luma`.
fn pick<T: Copy>(values: &[T], channels: usize, channel: Option<usize>, luma: impl Fn([T; 3]) -> T) -> Cow<'_, [T]> {
    let pixels = values.as_chunks::<3>().0.iter();
    match (channels, channel) {
        (1, _) => Cow::Borrowed(values),
        (_, Some(channel)) => pixels.map(|pixel| pixel[channel]).collect(),
        (_, None) => dispatch!(Level::new(), _ => pixels.map(|&pixel| luma(pixel)).collect()),
    }
}

/// Narrows an extent to near the bulk of the values, so that one hot pixel cannot flatten the rest.
fn without_outliers<T: Copy + Into<f32>>(values: &[T], (least, most): (f32, f32)) -> (f32, f32) {
    let [low, high] = quantiles(values, BULK);
    let reach = if high > low { OUTLIER_WIDTHS * (high - low) } else { f32::INFINITY };
    (least.max(low - reach), most.min(high + reach))
}

impl<'a> Levels<'a> {
    /// The luma of a grey or RGB picture that is [filled](Picture::filled). `range` gives black and white of a deep one, which otherwise has its own.
    pub fn grey(picture: &'a Picture, range: Option<IntensityRange>) -> Self {
        Self::mixed(picture, range, None)
    }

    /// Red, green and blue on one scale. A grey picture has the same values in all three.
    pub fn channels(picture: &'a Picture, range: Option<IntensityRange>) -> [Self; 3] {
        [0, 1, 2].map(|channel| Self::mixed(picture, range, Some(channel)))
    }

    /// That channel, or without one the luma.
    fn mixed(picture: &'a Picture, range: Option<IntensityRange>, channel: Option<usize>) -> Self {
        let width = picture.width;
        let height = picture.height;
        let channels = picture.channels;
        let IntensityRange { black, white } = picture.range_or_own(range);
        let levels = |depth, level| Self { width, height, depth, black: level, span: white - black, holes: None };
        let levels = match &picture.samples {
            Samples::U8(values) => levels(Depth::Bytes(pick(values, channels, channel, |rgb| luma(rgb) as u8)), 0.0),
            Samples::U16(values) => {
                let values = pick(values, channels, channel, |rgb| luma(rgb) as u16);
                let words = values.iter().map(|&value| (value ^ SIGN_OFFSET) as i16).collect();
                levels(Depth::Words(words), black - f32::from(SIGN_OFFSET))
            }
            Samples::F32(all) => {
                let values = pick(all, channels, channel, |[r, g, b]| 0.299 * r + 0.587 * g + 0.114 * b);
                Self::quantised(width, height, &values, all, IntensityRange { black, white })
            }
        };
        Self { holes: picture.empty.clone(), ..levels }
    }

    /// Spreads floats over all 16 bits.
    fn quantised(width: usize, height: usize, values: &[f32], all_channels: &[f32], range: IntensityRange) -> Self {
        let present = all_channels.iter().copied().filter(|&value| is_present(value));
        let extent = present.map(|value| (value, value)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (least, most) = without_outliers(all_channels, extent.unwrap_or_default());
        let span = if most > least { most - least } else { range.white - range.black };
        let gain = f32::from(u16::MAX) / span;
        let level = |value: f32| (value - least) * gain - f32::from(SIGN_OFFSET);
        let depth = Depth::Words(values.iter().map(|&value| level(value).round() as i16).collect());
        Self { width, height, depth, black: level(range.black), span: (range.white - range.black) * gain, holes: None }
    }

    pub fn from_words(plane: Plane<i16>, black: f32, span: f32, holes: Option<Plane<bool>>) -> Levels<'static> {
        Levels { width: plane.width, height: plane.height, depth: Depth::Words(plane.data), black, span, holes }
    }

    #[inline(always)]
    pub fn read_row(&self, y: usize, out: &mut [i16]) {
        let row = y * self.width..(y + 1) * self.width;
        match &self.depth {
            Depth::Bytes(bytes) => {
                for (level, &byte) in out.iter_mut().zip(&bytes[row]) {
                    *level = byte.into();
                }
            }
            Depth::Words(words) => out.copy_from_slice(&words[row]),
        }
    }

    pub fn at(&self, x: usize, y: usize) -> i16 {
        match &self.depth {
            Depth::Bytes(bytes) => bytes[y * self.width + x].into(),
            Depth::Words(words) => words[y * self.width + x],
        }
    }

    /// Bounds on the levels: exact for deep images, 0 and 255 for bytes.
    pub fn extent(&self) -> (i16, i16) {
        match &self.depth {
            Depth::Bytes(_) => (0, 255),
            Depth::Words(words) => words.iter().fold((i16::MAX, i16::MIN), |(low, high), &v| (low.min(v), high.max(v))),
        }
    }

    /// The least and greatest level, short of far outliers.
    pub fn robust_extent(&self) -> (i16, i16) {
        match &self.depth {
            Depth::Bytes(bytes) => {
                let (low, high) = bytes.iter().fold((u8::MAX, 0), |(low, high), &byte| (low.min(byte), high.max(byte)));
                (low.into(), high.into())
            }
            Depth::Words(words) => {
                let (low, high) = self.extent();
                let (low, high) = without_outliers(words, (low.into(), high.into()));
                (low as i16, high as i16)
            }
        }
    }
}
