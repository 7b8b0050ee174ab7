//! Pictures of several channels: taking them apart, putting them together, and showing them in three colours.

use super::picture::at_same_depth;
use super::{IntensityRange, Picture, Samples};
use crate::{Result, ensure, error};
use std::borrow::Cow;

pub const MAX_CHANNELS: usize = 16;
pub const COLOUR_NAMES: [&str; 3] = ["Red", "Green", "Blue"];

pub(super) fn check_count(channels: usize) -> Result<()> {
    ensure!(
        channels <= MAX_CHANNELS,
        "{channels} channels are past the limit of {MAX_CHANNELS}; save the image with those that matter"
    );
    Ok(())
}

pub(super) fn is_grey<T: PartialEq>(colours: &[[T; 3]]) -> bool {
    colours.iter().all(|[red, green, blue]| red == green && green == blue)
}

/// Those of the `bands`, or without any those of a grey or RGB image of so many `channels`.
pub(super) fn channel_names<'a>(bands: impl ExactSizeIterator<Item = &'a String>, channels: usize) -> Vec<&'a str> {
    match (bands.len(), channels) {
        (0, 3) => COLOUR_NAMES.into(),
        (0, _) => vec![""; channels],
        _ => bands.map(String::as_str).collect(),
    }
}

impl Picture {
    /// Takes up to [`MAX_CHANNELS`] interleaved values a pixel, none of which is alpha.
    pub fn of_bands(width: usize, height: usize, bands: usize, samples: Samples) -> Result<Self> {
        let pixels = super::picture::check_size(width as u64, height as u64)?;
        check_count(bands)?;
        ensure!(
            bands > 0 && samples.len() as u64 == bands as u64 * pixels as u64,
            "{} values do not make a {width}x{height} image of {bands} bands",
            samples.len()
        );
        let names = if bands > 1 { vec![String::new(); bands] } else { Vec::new() };
        Ok(Self { bands: names, ..Self::of_channels(width, height, bands, samples) })
    }

    /// A name for each channel, which may be empty.
    pub fn channel_names(&self) -> Vec<&str> {
        channel_names(self.bands.iter(), self.channels)
    }

    /// These of its channels, without their names: one is grey, and three are RGB.
    pub fn select(&self, channels: &[usize]) -> Self {
        let samples = at_same_depth!(&self.samples, values => selected(values, self.channels, channels));
        Self { empty: self.empty.clone(), ..Self::of_channels(self.width, self.height, channels.len(), samples) }
    }

    /// The channels of all the `parts`, which are of one size. A pixel that is empty in any is empty.
    pub(super) fn stacked(mut parts: Vec<Self>) -> Result<Self> {
        if parts.len() == 1 {
            return Ok(parts.remove(0));
        }
        let Self { width, height, .. } = parts[0];
        let channels: usize = parts.iter().map(|part| part.channels).sum();
        let samples = at_same_depth!(&parts[0].samples, values => vec![values[0]; width * height * channels]);
        let mut stack = Self::of_channels(width, height, channels, samples);
        let mut first = 0;
        for part in parts {
            match (&mut stack.samples, &part.samples) {
                (Samples::U8(all), Samples::U8(own)) => place(&mut all[first..], channels, own, part.channels),
                (Samples::U16(all), Samples::U16(own)) => place(&mut all[first..], channels, own, part.channels),
                (Samples::F32(all), Samples::F32(own)) => place(&mut all[first..], channels, own, part.channels),
                _ => return Err(error!("channels of different depths are not supported; save all at one depth")),
            }
            first += part.channels;
            stack.bands.extend(part.bands);
            if let Some(empty) = part.empty {
                stack.mark_empty(empty);
            }
        }
        Ok(stack)
    }

    /// With one channel, if it has three of 8 bits that are equal everywhere.
    pub(super) fn grey_if_colourless(self) -> Self {
        match &self.samples {
            Samples::U8(values) if self.channels == 3 && is_grey(values.as_chunks().0) => self.select(&[0]),
            _ => self,
        }
    }

    /// Grey pictures of one size as one RGB picture of 8 bits, each spread over its range. Two are magenta and green,
    /// and more take red, green and blue in turn.
    pub fn composite(parts: &[(&Self, Option<IntensityRange>)]) -> Self {
        let (&Self { width, height, ref empty, .. }, _) = parts[0];
        let planes: Vec<Vec<u8>> = parts.iter().map(|(part, range)| part.to_bytes(*range)).collect();
        let mut rgb = vec![0; 3 * width * height];
        for colour in 0..3 {
            let own: Vec<&Vec<u8>> = planes.iter().skip(colour % planes.len()).step_by(3).collect();
            for (at, value) in rgb[colour..].iter_mut().step_by(3).enumerate() {
                *value = (own.iter().map(|plane| usize::from(plane[at])).sum::<usize>() / own.len()) as u8;
            }
        }
        Self { empty: empty.clone(), ..Self::of_channels(width, height, 3, Samples::U8(rgb)) }
    }

    /// A grey or RGB picture for the eye: of the `wanted` channels if it has them, and else of the first three.
    pub fn shown(&self, wanted: &[usize]) -> Cow<'_, Self> {
        let has_wanted = !wanted.is_empty() && wanted.iter().all(|&channel| channel < self.channels);
        if !has_wanted && self.bands.is_empty() && matches!(self.channels, 1 | 3) {
            return Cow::Borrowed(self);
        }
        let channels = if has_wanted { wanted } else { &[0, 1, 2][..self.channels.min(3)] };
        let parts: Vec<Self> = channels.iter().map(|&channel| self.select(&[channel])).collect();
        Cow::Owned(match <[Self; 1]>::try_from(parts) {
            Ok([grey]) => grey,
            // Each gets its own contrast, as bands can be in units of their own.
            Err(parts) => {
                let composite =
                    Self::composite(&Vec::from_iter(parts.iter().map(|part| (part, part.display_range(0.0)))));
                Self { empty: self.empty_pixels().map(Cow::into_owned), ..composite }
            }
        })
    }
}

fn selected<T: Copy>(values: &[T], step: usize, channels: &[usize]) -> Vec<T> {
    let pixels = values.chunks_exact(step);
    match *channels {
        // Every frame of a camera comes this way.
        [0, 1, 2] if step == 4 => values
            .as_chunks()
            .0
            .iter()
            .map(|&[red, green, blue, _]| [red, green, blue])
            .collect::<Vec<_>>()
            .into_flattened(),
        [only] => pixels.map(|pixel| pixel[only]).collect(),
        _ => {
            let mut out = Vec::with_capacity(pixels.len() * channels.len());
            for pixel in pixels {
                out.extend(channels.iter().map(|&channel| pixel[channel]));
            }
            out
        }
    }
}

/// Copies each pixel of `own` to the start of a pixel of `all`.
fn place<T: Copy>(all: &mut [T], all_channels: usize, own: &[T], own_channels: usize) {
    for channel in 0..own_channels {
        let targets = all[channel..].iter_mut().step_by(all_channels);
        targets.zip(own[channel..].iter().step_by(own_channels)).for_each(|(target, &value)| *target = value);
    }
}
