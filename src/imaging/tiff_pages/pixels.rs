//! What the stored samples of one directory mean: grey, colour, further bands, and which pixels are empty.

use super::compression::Compression;
use super::raster::{Number, Raster};
use super::stack::Layer;
use crate::imaging::channels::{COLOUR_NAMES, is_grey};
use crate::imaging::mask::Indexed;
use crate::imaging::picture::at_any_depth;
use crate::imaging::{Picture, Plane, Samples};
use crate::{Result, ensure, error};
use itertools::Itertools;
use tiff::tags::Tag;

/// The `ExtraSamples` that are alpha, with the colours multiplied by it or not.
const ALPHAS: [u64; 2] = [1, 2];
/// In a table that only tints a measurement, neighbouring colours differ by less than this on average, summed over
/// red, green and blue. Those of a photograph with few colours differ by several times as much.
const MAX_LOOKUP_STEP: usize = 16;
/// A smooth row turns between rising and falling this often, and once more in so many pixels. Texture turns every few.
const TURNS_PER_SMOOTH_ROW: usize = 3;
const PIXELS_PER_SMOOTH_TURN: usize = 32;

#[derive(Clone, Copy, PartialEq)]
enum Photometric {
    WhiteIsZero,
    BlackIsZero,
    Rgb,
    Palette,
    Cmyk,
    YCbCr,
}

pub struct Pixels<'a> {
    pub raster: Raster<'a>,
    photometric: Photometric,
    /// The sample that is declared to be alpha.
    alpha: Option<usize>,
    palette: Option<Vec<[u8; 3]>>,
    /// The palette is only how a measurement was last shown.
    has_lookup_table: bool,
    transparency: Option<Raster<'a>>,
}

impl Photometric {
    fn of(raster: &Raster) -> Result<Self> {
        let unread = |name: &str| Err(error!("TIFF with {name} is not supported; save it as grey or RGB"));
        let directory = &raster.directory;
        let is_subsampled =
            directory.number(Tag::ChromaSubsampling) != Some(1) && raster.compression != Compression::Jpeg;
        let photometric = match directory.number(Tag::PhotometricInterpretation).unwrap_or(1) {
            0 => Self::WhiteIsZero,
            1 | 4 => Self::BlackIsZero,
            2 => Self::Rgb,
            3 => Self::Palette,
            5 => Self::Cmyk,
            6 if is_subsampled && raster.samples > 1 => return unread("subsampled YCbCr colour"),
            6 => Self::YCbCr,
            8..=10 => return unread("Lab colour"),
            32803 | 34892 => return unread("a camera's raw values"),
            32844 | 32845 => return unread("LogLuv colour"),
            other => return unread(&format!("colour model number {other}")),
        };
        // Microscopes call two channels RGB.
        Ok(if raster.samples < photometric.samples() { Self::BlackIsZero } else { photometric })
    }

    fn samples(self) -> usize {
        match self {
            Self::WhiteIsZero | Self::BlackIsZero | Self::Palette => 1,
            Self::Rgb | Self::YCbCr => 3,
            Self::Cmyk => 4,
        }
    }
}

impl<'a> Pixels<'a> {
    /// `is_measured` if a program for microscopy wrote the file.
    pub fn of(layer: &Layer<'a>, is_measured: bool) -> Result<Self> {
        let raster = Raster::of(layer.directory, layer.slice)?;
        let photometric = Photometric::of(&raster)?;
        let extras = raster.directory.numbers(Tag::ExtraSamples).take(raster.samples).collect_vec();
        let declared =
            extras.iter().position(|kind| ALPHAS.contains(kind)).map(|at| raster.samples - extras.len() + at);
        let implied = (extras.is_empty() && photometric == Photometric::Rgb && raster.samples == 4).then_some(3);
        let alpha = declared.or(implied).filter(|&sample| sample >= photometric.samples());
        let palette = (photometric == Photometric::Palette).then(|| palette(&raster)).transpose()?;
        let has_lookup_table =
            palette.as_deref().is_some_and(|table| raster.is_deep() || is_measured && is_tint(table));
        let transparency = layer.transparency.map(|directory| Raster::of(directory, 0)).transpose()?;
        let transparency = transparency.filter(|mask| (mask.width, mask.height) == (raster.width, raster.height));
        Ok(Self { raster, photometric, alpha, palette, has_lookup_table, transparency })
    }

    fn colour_palette(&self) -> Option<&[[u8; 3]]> {
        self.palette.as_deref().filter(|table| !self.has_lookup_table && !is_grey(table))
    }

    pub fn is_colour(&self) -> bool {
        self.photometric.samples() > 1 || self.colour_palette().is_some()
    }

    /// Whether only the pixels tell its channels: alpha may be a band, and a palette's colours may all be unused.
    pub fn is_unsettled(&self) -> bool {
        self.alpha.is_some() || self.colour_palette().is_some()
    }

    /// The channels but alpha. Only colours have names.
    pub fn channel_names(&self) -> Vec<String> {
        self.names(self.raster.samples - self.photometric.samples() - usize::from(self.alpha.is_some()))
    }

    fn names(&self, further: usize) -> Vec<String> {
        let first: &[&str] = if self.is_colour() { &COLOUR_NAMES } else { &[""] };
        first.iter().copied().chain(std::iter::repeat_n("", further)).map(String::from).collect()
    }

    /// The values as they are stored, with alpha as a channel. Greys of fewer than 8 bits are spread up to 255.
    pub fn stored(&self) -> Result<Indexed> {
        Ok(Indexed { picture: self.in_rgb(self.spread(self.raster.read()?)), palette: self.palette.clone() })
    }

    /// The values as they are meant. Each channel has a name, as in [`Self::channel_names`].
    pub fn picture(&self) -> Result<Picture> {
        let mut picture = self.raster.read()?;
        if let Some(alpha) = self.alpha.filter(|&alpha| is_opacity(&picture, alpha)) {
            picture = picture.with_alpha(alpha);
        }
        let further = picture.channels - self.photometric.samples();
        self.mark_no_data(&mut picture)?;
        if let Some(mask) = &self.transparency {
            let mask = mask.read()?;
            picture.mark_empty(mask.pixels_where(|value| value == 0.0, 0..1));
        }
        if self.photometric == Photometric::WhiteIsZero {
            self.invert(&mut picture.samples);
        }
        let mut picture = self.in_rgb(self.spread(picture));
        if let Some(palette) = self.palette.as_deref().filter(|_| !self.has_lookup_table) {
            picture = self.looked_up(picture, palette);
        }
        let bands = if picture.channels == 1 { vec![String::new()] } else { self.names(further) };
        Ok(Picture { bands, ..picture })
    }

    fn mark_no_data(&self, picture: &mut Picture) -> Result<()> {
        let Ok(no_data) = self.raster.directory.text(Tag::GdalNodata).trim().parse::<f32>() else { return Ok(()) };
        // Black, and white at 8 bits, are ordinary values in one channel of several.
        let is_ordinary = no_data == 0.0 || !self.raster.is_deep();
        let is_no_data = |value: f32| value == no_data;
        match &mut picture.samples {
            Samples::F32(values) if !is_ordinary => {
                values.iter_mut().filter(|value| is_no_data(**value)).for_each(|value| *value = f32::NAN);
            }
            _ if is_ordinary => picture.mark_empty(picture.pixels_where(is_no_data, 0..picture.channels)),
            _ => {
                for channel in 0..picture.channels {
                    picture.mark_empty(picture.pixels_where(is_no_data, channel..channel + 1));
                }
            }
        }
        let mut left_out = Plane::filled(picture.width, picture.height, false);
        for area in self.raster.left_out()? {
            left_out.fill(area, true);
        }
        picture.mark_empty(left_out);
        Ok(())
    }

    fn invert(&self, samples: &mut Samples) {
        let top = self.raster.top();
        let white = match self.raster.number {
            Number::Unsigned => top,
            Number::Signed => -1.0,
            Number::Float => 1.0,
        };
        match samples {
            Samples::U8(values) => values.iter_mut().for_each(|value| *value = top as u8 - *value),
            Samples::U16(values) => values.iter_mut().for_each(|value| *value = top as u16 - *value),
            Samples::F32(values) => values.iter_mut().for_each(|value| *value = white - *value),
        }
    }

    fn spread(&self, mut picture: Picture) -> Picture {
        if let Samples::U8(values) = &mut picture.samples
            && self.raster.bits < 8
            && self.palette.is_none()
        {
            let gain = 255.0 / self.raster.top();
            values.iter_mut().for_each(|value| *value = (f32::from(*value) * gain).round() as u8);
        }
        picture
    }

    /// Converts the colours of print and video. Further channels stay as they are.
    fn in_rgb(&self, picture: Picture) -> Picture {
        if !matches!(self.photometric, Photometric::Cmyk | Photometric::YCbCr) {
            return picture;
        }
        let channels = picture.channels;
        let white = self.raster.top().max(255.0);
        let samples = match &picture.samples {
            Samples::U8(values) => Samples::U8(self.converted(values, channels, white, |value| (value + 0.5) as u8)),
            Samples::U16(values) => Samples::U16(self.converted(values, channels, white, |value| (value + 0.5) as u16)),
            Samples::F32(values) => Samples::F32(self.converted(values, channels, 1.0, |value| value)),
        };
        Picture { channels: channels + 3 - self.photometric.samples(), samples, ..picture }
    }

    fn converted<T: Copy + Into<f32>>(
        &self,
        values: &[T],
        channels: usize,
        white: f32,
        narrow: impl Fn(f32) -> T,
    ) -> Vec<T> {
        let neutral = (white / 2.0).ceil();
        let mut out = Vec::with_capacity(values.len());
        for pixel in values.chunks_exact(channels) {
            let at = |sample: usize| -> f32 { pixel[sample].into() };
            let rgb = if self.photometric == Photometric::Cmyk {
                let paper = 1.0 - at(3) / white;
                [0, 1, 2].map(|ink| (white - at(ink)) * paper)
            } else {
                let y = at(0);
                let cb = at(1) - neutral;
                let cr = at(2) - neutral;
                // The inverse of Rec. 601.
                [y + 1.402 * cr, y - 0.344_136 * cb - 0.714_136 * cr, y + 1.772 * cb]
            };
            out.extend(rgb.map(&narrow));
            out.extend(&pixel[self.photometric.samples()..]);
        }
        out
    }

    /// With the first channel's indices replaced by their grey or their colour.
    fn looked_up(&self, picture: Picture, palette: &[[u8; 3]]) -> Picture {
        let Samples::U8(values) = &picture.samples else { return picture };
        let len = if self.is_colour() { 3 } else { 1 };
        let channels = picture.channels - 1 + len;
        let mut out = Vec::with_capacity(picture.width * picture.height * channels);
        for pixel in values.chunks_exact(picture.channels) {
            out.extend(&palette.get(usize::from(pixel[0])).copied().unwrap_or_default()[..len]);
            out.extend(&pixel[1..]);
        }
        Picture { channels, samples: Samples::U8(out), ..picture }.grey_if_colourless()
    }
}

fn palette(raster: &Raster) -> Result<Vec<[u8; 3]>> {
    let table = raster.directory.numbers(Tag::ColorMap).take(3 << 16).collect_vec();
    let count = table.len() / 3;
    ensure!(count > 0, "{}", super::damaged("its palette is missing"));
    // Its colours should have 16 bits, and some programs write 8.
    let shift = if table.iter().all(|&value| value <= u64::from(u8::MAX)) { 0 } else { 8 };
    Ok((0..count).map(|index| [0, 1, 2].map(|channel| (table[channel * count + index] >> shift) as u8)).collect())
}

fn is_tint(palette: &[[u8; 3]]) -> bool {
    let step = |pair: &[[u8; 3]]| (0..3).map(|at| usize::from(pair[0][at].abs_diff(pair[1][at]))).sum::<usize>();
    // A short palette is padded with black.
    let steps = palette.windows(2).map(step).filter(|&step| step > 0).collect_vec();
    !is_grey(palette) && steps.iter().sum::<usize>() < MAX_LOOKUP_STEP * steps.len()
}

/// Programs declare any fourth band to be alpha, such as the near infrared of aerial images. Opacity is told from a
/// measurement by being smooth, or at its most in at least half of the pixels where it is not zero.
fn is_opacity(picture: &Picture, channel: usize) -> bool {
    let values = || at_any_depth!(&picture.samples, values => channel_values(values, channel, picture.channels));
    let most = values().fold(0.0, f32::max);
    let set = values().filter(|&value| value != 0.0).count();
    let turns =
        || values().dedup().tuple_windows().filter(|(before, own, after)| (before < own) != (own < after)).count();
    2 * values().filter(|&value| value == most).count() >= set
        || turns() <= TURNS_PER_SMOOTH_ROW * picture.height + set / PIXELS_PER_SMOOTH_TURN
}

fn channel_values<T: Copy + Into<f32>>(
    values: &[T],
    channel: usize,
    step: usize,
) -> Box<dyn Iterator<Item = f32> + '_> {
    Box::new(values[channel..].iter().step_by(step).map(|&value| value.into()))
}
