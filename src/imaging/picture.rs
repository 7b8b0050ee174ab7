//! A decoded image at its own depth, and upright.

use super::{MAX_PIXELS, Plane, Rect, metadata};
use crate::{Result, ensure};
use fast_image_resize::images::{TypedImage, TypedImageRef};
use fast_image_resize::{FilterType, PixelTrait, ResizeAlg, ResizeOptions, Resizer, pixels};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// GIS files mark "no data" with values near the limit of a float, 3.4e38. No measurement is as large as this.
const NO_DATA_MAGNITUDE: f32 = 1e30;
/// Quantiles are estimated from about this many values, which bounds their cost.
const QUANTILE_SAMPLES: usize = 100_000;
/// The intensity range of a float image lies between these quantiles, so that a few wild pixels do not set it.
const FLOAT_RANGE_QUANTILES: [f32; 2] = [0.001, 0.999];
/// A float image whose top lies here is taken to run from 0 to 1. A darker one is in some other unit.
const UNIT_RANGE_TOPS: std::ops::RangeInclusive<f32> = 0.25..=1.0;
/// A deep image is shown with at least this share of its pixels clipped at each end, for the same reason.
const MIN_DEEP_TAILS: f32 = 0.002;

/// The values of a picture, row by row, with the channels of a pixel side by side.
#[derive(Clone, Debug, PartialEq)]
pub enum Samples {
    U8(Vec<u8>),
    U16(Vec<u16>),
    F32(Vec<f32>),
}

/// Evaluates `$body` for whichever depth `$samples` has, and wraps the result at that depth.
macro_rules! at_same_depth {
    ($samples:expr, $values:ident => $body:expr) => {
        match $samples {
            Samples::U8($values) => Samples::U8($body),
            Samples::U16($values) => Samples::U16($body),
            Samples::F32($values) => Samples::F32($body),
        }
    };
}

/// Evaluates `$body` for whichever depth `$samples` has.
macro_rules! at_any_depth {
    ($samples:expr, $values:ident => $body:expr) => {
        match $samples {
            Samples::U8($values) => $body,
            Samples::U16($values) => $body,
            Samples::F32($values) => $body,
        }
    };
}

pub(super) use {at_any_depth, at_same_depth};

impl Samples {
    pub(super) fn len(&self) -> usize {
        at_any_depth!(self, values => values.len())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Picture {
    pub width: usize,
    pub height: usize,
    pub channels: usize,
    pub samples: Samples,
    /// For a picture that is neither plain grey nor RGB, a name for each channel, which may be empty.
    pub bands: Vec<String>,
    /// The pixels that are marked as having no data, if any are. See also [`Self::empty_pixels`].
    pub empty: Option<Plane<bool>>,
}

/// The values that stand for black and white in 16-bit and float images. 8-bit images always span 0 to 255.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct IntensityRange {
    pub black: f32,
    pub white: f32,
}

impl IntensityRange {
    pub fn union(self, other: Self) -> Self {
        Self { black: self.black.min(other.black), white: self.white.max(other.white) }
    }
}

impl std::str::FromStr for IntensityRange {
    type Err = crate::Error;

    fn from_str(text: &str) -> Result<Self> {
        let ends =
            text.split_once(',').and_then(|(black, white)| black.trim().parse().ok().zip(white.trim().parse().ok()));
        ends.map(|(black, white)| Self { black, white }).ok_or_else(|| crate::error!("give two values, such as 0,4095"))
    }
}

/// NaN, the infinities and the huge values that GIS files use for "no data" are not pixels.
pub(super) fn is_present(value: f32) -> bool {
    value.abs() < NO_DATA_MAGNITUDE
}

/// The values below which the two `shares` of the present `values` lie, from an even sample.
pub(super) fn quantiles<T: Copy + Into<f32>>(values: &[T], shares: [f32; 2]) -> [f32; 2] {
    let step = (values.len() / QUANTILE_SAMPLES) | 1;
    // A step that is a multiple of three would see one colour channel only.
    let step = if step.is_multiple_of(3) { step + 2 } else { step };
    let sample: Vec<f32> = values.iter().step_by(step).map(|&v| v.into()).filter(|&v| is_present(v)).collect();
    shares.map(|share| crate::math::quantile(sample.clone(), share).unwrap_or(0.0))
}

impl Picture {
    /// Takes one to four interleaved values a pixel. The second of two or the fourth is alpha: pixels are empty
    /// where it is zero, unless it is zero all over a picture, and so was never set.
    ///
    /// ```
    /// use textonic::imaging::{Picture, Samples};
    ///
    /// let picture = Picture::new(2, 1, Samples::U8(vec![1, 2, 3, 255, 4, 5, 6, 255]))?;
    /// assert_eq!((picture.channels, picture.samples), (3, Samples::U8(vec![1, 2, 3, 4, 5, 6])));
    /// # Ok::<(), textonic::Error>(())
    /// ```
    pub fn new(width: usize, height: usize, samples: Samples) -> Result<Self> {
        let pixels = check_size(width as u64, height as u64)?;
        let given = samples.len() / pixels;
        ensure!(
            (1..=4).contains(&given) && given * pixels == samples.len(),
            "{} values do not make a {width}x{height} image; give one (grey) or four (RGBA) for each pixel",
            samples.len()
        );
        let picture = Self::of_channels(width, height, given, samples);
        if matches!(given, 1 | 3) {
            return Ok(picture);
        }
        let mut picture = picture.with_alpha(given - 1);
        picture.empty.take_if(|empty| !empty.data.contains(&false));
        Ok(picture)
    }

    pub(super) fn of_channels(width: usize, height: usize, channels: usize, samples: Samples) -> Self {
        Self { width, height, channels, samples, bands: Vec::new(), empty: None }
    }

    /// A picture of the same channels with other pixels. `source` tells which of its own each stands for.
    fn rearranged(&self, size: (usize, usize), samples: Samples, source: impl Fn(usize, usize) -> usize) -> Self {
        let (width, height) = size;
        let mut picture =
            Self { bands: self.bands.clone(), ..Self::of_channels(width, height, self.channels, samples) };
        if let Some(empty) = &self.empty {
            picture.mark_empty(Plane::from_fn(width, height, |x, y| empty.data[source(x, y)]));
        }
        picture
    }

    pub fn bounds(&self) -> Rect {
        Rect { x: 0, y: 0, width: self.width, height: self.height }
    }

    /// A copy of `area`, which must lie within the picture.
    pub fn cropped(&self, area: Rect) -> Self {
        let stride = self.width * self.channels;
        let len = area.width * self.channels;
        let starts = || (area.y..area.y + area.height).map(|y| y * stride + area.x * self.channels);
        let samples = at_same_depth!(&self.samples, values => {
            starts().map(|at| &values[at..at + len]).collect::<Vec<_>>().concat()
        });
        self.rearranged((area.width, area.height), samples, |x, y| (area.y + y) * self.width + area.x + x)
    }

    /// Turns the stored pixels as an EXIF orientation of 1 to 8 asks.
    pub fn oriented(self, exif: u8) -> Self {
        if !(2..=8).contains(&exif) {
            return self;
        }
        let swap = metadata::TRANSPOSING.contains(&exif);
        let flip_x = matches!(exif, 2 | 3 | 7 | 8);
        let flip_y = matches!(exif, 3 | 4 | 6 | 7);
        let (width, height) = if swap { (self.height, self.width) } else { (self.width, self.height) };
        let source = |x: usize, y: usize| {
            let (x, y) = if swap { (y, x) } else { (x, y) };
            let x = if flip_x { self.width - 1 - x } else { x };
            let y = if flip_y { self.height - 1 - y } else { y };
            y * self.width + x
        };
        let samples = at_same_depth!(&self.samples, values => match self.channels {
            1 => Plane::from_fn(width, height, |x, y| values[source(x, y)]).data,
            3 => Plane::from_fn(width, height, |x, y| values.as_chunks::<3>().0[source(x, y)]).data.into_flattened(),
            len => Plane::from_fn(width, height, |x, y| &values[source(x, y) * len..][..len]).data.concat(),
        });
        self.rearranged((width, height), samples, source)
    }

    /// Bilinear, and antialiased when it shrinks.
    pub fn resized(&self, width: usize, height: usize) -> Self {
        let size = (width, height);
        let samples = match (&self.samples, self.channels) {
            (Samples::U8(values), 1) => Samples::U8(self.resample::<pixels::U8, _>(values, size)),
            (Samples::U8(values), 3) => Samples::U8(self.resample::<pixels::U8x3, _>(values, size)),
            (Samples::U16(values), 1) => Samples::U16(self.resample::<pixels::U16, _>(values, size)),
            (Samples::U16(values), 3) => Samples::U16(self.resample::<pixels::U16x3, _>(values, size)),
            (Samples::F32(values), 1) => Samples::F32(self.resample::<pixels::F32, _>(values, size)),
            (Samples::F32(values), 3) => Samples::F32(self.resample::<pixels::F32x3, _>(values, size)),
            (_, channels) => {
                let parts = (0..channels).map(|channel| self.select(&[channel]).resized(width, height));
                Self::stacked(parts.collect()).expect("the channels of a picture have one depth").samples
            }
        };
        let nearest =
            |at: usize, len: usize, own: usize| ((2 * at + 1) as u64 * own as u64 / (2 * len) as u64) as usize;
        self.rearranged(size, samples, |x, y| {
            nearest(y, height, self.height) * self.width + nearest(x, width, self.width)
        })
    }

    /// Scaled down so that `length` of its pixels become `most`, unless they are no more already.
    pub fn shrunk_for(&self, length: usize, most: usize) -> Cow<'_, Self> {
        if length <= most {
            return Cow::Borrowed(self);
        }
        let side = |side: usize| ((side as f64 * most as f64 / length as f64).round() as usize).max(1);
        Cow::Owned(self.resized(side(self.width), side(self.height)))
    }

    fn resample<P: PixelTrait, T: bytemuck::Pod>(&self, values: &[T], (width, height): (usize, usize)) -> Vec<T> {
        const SIZED: &str = "a picture's buffer matches its size";
        let mut out = vec![T::zeroed(); width * height * self.channels];
        let source =
            TypedImageRef::<P>::from_buffer(self.width as u32, self.height as u32, bytemuck::cast_slice(values));
        let target = TypedImage::<P>::from_buffer(width as u32, height as u32, bytemuck::cast_slice_mut(&mut out));
        let options = ResizeOptions::new().resize_alg(ResizeAlg::Convolution(FilterType::Bilinear)).use_alpha(false);
        Resizer::new().resize_typed(&source.expect(SIZED), &mut target.expect(SIZED), &options).expect(SIZED);
        out
    }

    /// The size that brings the long side to `long_side` and keeps the shape.
    pub fn fitted_size(width: usize, height: usize, long_side: usize) -> (usize, usize) {
        let scaled =
            |side: usize| ((side as f64 * long_side as f64 / width.max(height) as f64).round() as usize).max(1);
        (scaled(width), scaled(height))
    }

    /// The range that this picture's values call for, or `None` at 8 bits or without any data.
    /// Integers get the smallest whole number of bits that holds them, as 12-bit data often sits in 16-bit files.
    pub fn intensity_range(&self) -> Option<IntensityRange> {
        if matches!(self.samples, Samples::U8(_)) {
            return None;
        }
        match &*self.unmarked_samples() {
            Samples::U8(_) => None,
            Samples::U16(values) => {
                let top = u32::from(values.iter().copied().max()?).max(255);
                Some(IntensityRange { black: 0.0, white: ((top + 1).next_power_of_two() - 1) as f32 })
            }
            Samples::F32(values) if !values.iter().copied().any(is_present) => None,
            Samples::F32(values) => {
                let [low, high] = quantiles(values, FLOAT_RANGE_QUANTILES);
                let is_unit = low >= 0.0 && UNIT_RANGE_TOPS.contains(&high);
                let (black, white) = if is_unit { (0.0, 1.0) } else { (low.min(0.0), high) };
                Some(IntensityRange { black, white: if white > black { white } else { black + 1.0 } })
            }
        }
    }

    /// The values below which the two `shares` of its data lie.
    pub fn quantiles(&self, shares: [f32; 2]) -> [f32; 2] {
        at_any_depth!(&*self.unmarked_samples(), values => quantiles(values, shares))
    }

    /// The same pixels at 8 bits, with `range` spread over 0 to 255.
    pub fn to_bytes(&self, range: Option<IntensityRange>) -> Vec<u8> {
        let IntensityRange { black, white } = self.range_or_own(range);
        let byte = |value: f32| ((value - black) * (255.0 / (white - black)) + 0.5) as u8;
        match &self.samples {
            Samples::U8(values) => values.clone(),
            Samples::U16(values) => values.iter().map(|&value| byte(value.into())).collect(),
            Samples::F32(values) => values.iter().map(|&value| byte(value)).collect(),
        }
    }

    /// The sum of each pixel's channels, at 8 bits as they are displayed.
    pub fn brightness(&self) -> Plane<i32> {
        let shown = self.shown(&[]);
        let bytes = shown.to_bytes(shown.display_range(0.0));
        let data = match shown.channels {
            1 => bytes.into_iter().map(i32::from).collect(),
            _ => bytes.as_chunks::<3>().0.iter().map(|rgb| rgb.map(i32::from).iter().sum()).collect(),
        };
        Plane { width: self.width, height: self.height, data }
    }

    /// `range` for a deep picture if there is one, or else the picture's own.
    pub fn range_or_own(&self, range: Option<IntensityRange>) -> IntensityRange {
        let deep = range.filter(|_| !matches!(self.samples, Samples::U8(_)));
        deep.or_else(|| self.intensity_range()).unwrap_or(IntensityRange { black: 0.0, white: 255.0 })
    }

    /// The values to show as black and white, with the share `tails` of the pixels beyond each.
    /// Deep images always get their own contrast, or most would look black.
    pub fn display_range(&self, tails: f32) -> Option<IntensityRange> {
        let tails = match self.samples {
            Samples::U8(_) if tails == 0.0 => return None,
            Samples::U8(_) => tails,
            _ => tails.max(MIN_DEEP_TAILS),
        };
        let [black, white] = self.quantiles([tails, 1.0 - tails]);
        (white > black).then_some(IntensityRange { black, white })
    }
}

/// The number of pixels, if an image may have that many.
pub(super) fn check_size(width: u64, height: u64) -> Result<usize> {
    let pixels = width.saturating_mul(height);
    ensure!(pixels > 0, "the image has no pixels");
    ensure!(
        pixels <= MAX_PIXELS,
        "{width}x{height} pixels is past the limit of {} million; cut the image into tiles or scale it down",
        MAX_PIXELS / 1_000_000
    );
    Ok(pixels as usize)
}
