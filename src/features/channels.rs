//! Which channels of an image the features are taken from.

use crate::imaging::{COLOUR_NAMES, Header, IntensityRange, MAX_CHANNELS, Picture};
use crate::{Result, ensure, error, math};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// Each of those that are used is described as a grey image. With none, an image is taken as grey or RGB.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Channels {
    /// By rising index.
    pub used: Vec<Channel>,
    /// How many the images have that they were chosen for.
    pub count: usize,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Channel {
    pub index: usize,
    /// Empty unless all the images gave it the same. With one, it is found wherever an image has it.
    pub name: String,
    /// Bands can be in units of their own, so each has its black and white.
    pub range: Option<IntensityRange>,
}

impl Channel {
    /// Such as "4", or "2 (GFP)".
    pub fn title(&self) -> String {
        let number = self.index + 1;
        if self.name.is_empty() { number.to_string() } else { format!("{number} ({})", self.name) }
    }

    /// Where it is in an image with channels of these `names`, of which `count` are expected.
    fn find(&self, names: &[&str], has_bands: bool, count: usize) -> Option<usize> {
        let is_named = !self.name.is_empty();
        if is_named && names.get(self.index) != Some(&&*self.name) && names.iter().any(|name| !name.is_empty()) {
            return names.iter().position(|name| *name == self.name);
        }
        match names.len() {
            1 if COLOUR_NAMES.contains(&&*self.name) => Some(0),
            // The colours of a photograph are not the first bands of an instrument.
            len if !has_bands && len != count && names.get(self.index) != Some(&&*self.name).filter(|_| is_named) => {
                None
            }
            len => (self.index < len).then_some(self.index),
        }
    }
}

impl Channels {
    /// All channels, if most of the images have bands.
    pub fn proposed(headers: &[&Header]) -> Self {
        let with_bands = headers.iter().filter(|header| !header.bands.is_empty()).count();
        if 2 * with_bands > headers.len() { Self::available(headers) } else { Self::default() }
    }

    /// Those of the commonest kind of image, also if that is grey or RGB.
    pub fn available(headers: &[&Header]) -> Self {
        let all_names = headers.iter().map(|header| header.channel_names()).collect_vec();
        let count = math::majority(all_names.iter().map(Vec::len)).unwrap_or(0);
        let alike = all_names.iter().filter(|names| names.len() == count).collect_vec();
        let are_agreed = alike.iter().map(|names| names.iter().sorted().collect_vec()).all_equal();
        let channel = |index: usize| {
            let name = alike[0][index];
            let is_unique = alike[0].iter().filter(|other| **other == name).count() == 1;
            Channel { index, name: if are_agreed && is_unique { name.into() } else { String::new() }, range: None }
        };
        Self { used: (0..count.min(MAX_CHANNELS)).map(channel).collect(), count }.with_ranges_of(headers)
    }

    /// Those of the available ones that have these numbers, from 1, or these names.
    pub fn chosen(headers: &[&Header], wanted: &[String]) -> Result<Self> {
        let mut channels = Self::available(headers);
        let is = |channel: &Channel, text: &String| {
            text.trim().parse() == Ok(channel.index + 1)
                || !text.is_empty() && channel.name.eq_ignore_ascii_case(text.trim())
        };
        if let Some(unknown) = wanted.iter().find(|text| !channels.used.iter().any(|channel| is(channel, text))) {
            return Err(error!("there is no channel {unknown}; the images have {}", channels.titles()));
        }
        channels.used.retain(|channel| wanted.iter().any(|text| is(channel, text)));
        Ok(channels)
    }

    /// With one of the available channels used or not. All those of a grey or RGB image are that image as it is.
    pub fn switched(&self, headers: &[&Header], index: usize, is_used: bool) -> Result<Self> {
        let mut channels = Self::available(headers);
        channels
            .used
            .retain(|channel| if channel.index == index { is_used } else { self.uses(channel.index, channels.count) });
        ensure!(!channels.used.is_empty(), "the features need at least one channel");
        if channels.used.len() == channels.count && Self::proposed(headers).are_plain() {
            return Ok(Self::default());
        }
        // Those that stay keep the range that they were given.
        for channel in &mut channels.used {
            channel.range =
                self.used.iter().find(|old| old.index == channel.index).map_or(channel.range, |old| old.range);
        }
        Ok(channels)
    }

    /// Whether it uses that one of the `count` channels of an image.
    pub fn uses(&self, index: usize, count: usize) -> bool {
        if self.are_plain() {
            index < plain_count(count)
        } else {
            self.used.iter().any(|channel| channel.index == index)
        }
    }

    /// With the range that each channel has in these images.
    pub fn with_ranges_of(mut self, headers: &[&Header]) -> Self {
        for channel in &mut self.used {
            let range_in = |header: &&Header| {
                let index = channel.find(&header.channel_names(), !header.bands.is_empty(), self.count)?;
                header.bands.get(index).map_or(header.range, |band| band.range)
            };
            channel.range = headers.iter().filter_map(range_in).reduce(IntensityRange::union);
        }
        self
    }

    /// Whether images are taken as grey or RGB.
    pub fn are_plain(&self) -> bool {
        self.used.is_empty()
    }

    pub fn titles(&self) -> String {
        self.used.iter().map(Channel::title).join(", ")
    }

    pub(super) fn check(&self) -> Result<()> {
        let are_rising = self.used.is_sorted_by(|a, b| a.index < b.index);
        let are_within = self.used.iter().all(|channel| channel.index < self.count.min(MAX_CHANNELS));
        ensure!(
            are_rising && are_within,
            "the channels must be among the first {MAX_CHANNELS} of the images, in order"
        );
        Ok(())
    }

    /// A picture of just those that are used, or else a grey or RGB one.
    pub(super) fn pick<'a>(&self, picture: &'a Picture) -> Result<Cow<'a, Picture>> {
        if self.are_plain() {
            let count = plain_count(picture.channels);
            return Ok(if count == picture.channels {
                Cow::Borrowed(picture)
            } else {
                Cow::Owned(picture.select(&[0, 1, 2][..count]))
            });
        }
        let names = picture.channel_names();
        let find = |channel: &Channel| {
            let found = channel.find(&names, !picture.bands.is_empty(), self.count);
            found.ok_or_else(|| error!("the image lacks channel {}: it {}", channel.title(), described(picture)))
        };
        let indices: Vec<usize> = self.used.iter().map(find).collect::<Result<_>>()?;
        let is_all = indices.iter().copied().eq(0..picture.channels);
        Ok(if is_all { Cow::Borrowed(picture) } else { Cow::Owned(picture.select(&indices)) })
    }

    /// What is amiss with an image of so many channels, although it has all that are used.
    pub fn warning(&self, channels: usize) -> Option<String> {
        match channels {
            1 | 3 if self.are_plain() => None,
            2 if self.are_plain() => Some("only the first of its 2 channels is used, as a grey image".into()),
            _ if self.are_plain() => {
                Some(format!("only the first 3 of its {channels} channels are used, as a colour image"))
            }
            _ if channels <= self.count => None,
            _ => Some(format!("it has {channels} channels, and the model was made for images of {}", self.count)),
        }
    }
}

/// How many of an image's channels make a grey or an RGB one.
fn plain_count(channels: usize) -> usize {
    if channels < 3 { 1 } else { 3 }
}

fn described(picture: &Picture) -> String {
    match picture.channels {
        1 => "is grey".into(),
        _ if picture.bands.is_empty() => "is RGB".into(),
        count if picture.bands.iter().any(String::is_empty) => format!("has {count} channels"),
        _ => format!("has {}", picture.bands.join(", ")),
    }
}
