//! The pixels that features are taken from: the used channels, cropped, filled where they are empty, and scaled.

use super::lab::Guide;
use super::{Exposure, FeatureConfig, Input};
use crate::Result;
use crate::imaging::{IntensityRange, Picture};
use crate::labels::{EmptyPixels, Layout};
use std::borrow::Cow;

pub struct Working<'a> {
    pub layout: Layout,
    /// One grey or RGB picture, or a grey one for each used channel.
    pub parts: Vec<Part<'a>>,
    pub empty: EmptyPixels,
    /// Only where that affects the features.
    pub exposure: Option<Exposure>,
}

pub struct Part<'a> {
    pub picture: Cow<'a, Picture>,
    pub range: Option<IntensityRange>,
}

impl<'a> Working<'a> {
    pub fn new(config: &FeatureConfig, picture: &'a Picture) -> Result<Self> {
        let layout = config.layout(picture.width, picture.height);
        let Layout { area, grid, .. } = layout;
        let mut picture = config.channels.pick(picture)?;
        let empty = picture.empty_pixels().map(|is_empty| EmptyPixels::of(&is_empty, &layout)).unwrap_or_default();
        if area != picture.bounds() {
            picture = Cow::Owned(picture.cropped(area));
        }
        if empty.any() {
            picture = Picture::filled(picture);
        }
        if (grid.width, grid.height) != (area.width, area.height) {
            picture = Cow::Owned(picture.resized(grid.width, grid.height));
        }

        let mut parts = Vec::new();
        for (index, channel) in config.channels.used.iter().enumerate() {
            parts.push(Part { picture: Cow::Owned(picture.select(&[index])), range: channel.range.or(config.range) });
        }
        if parts.is_empty() {
            parts.push(Part { picture, range: config.range });
        }
        let has_data = empty.patches().len() < grid.count();
        let exposures = parts.iter().filter_map(|part| Exposure::of(&part.picture, part.range?));
        let exposure =
            if has_data && config.base_spec().needs_range() { exposures.reduce(Exposure::union) } else { None };
        // A whole image's histograms leave the empty pixels out. A patch has too few others for that, and its
        // neighbours draw on it, so it keeps what was mirrored into it.
        for part in parts.iter_mut().filter(|part| !layout.whole && part.picture.empty.is_some()) {
            let range = part.range.or_else(|| part.picture.intensity_range());
            part.picture.to_mut().empty = None;
            part.range = range;
        }
        Ok(Self { layout, parts, empty, exposure })
    }

    /// One for each part. There is at least one.
    pub fn inputs(&self) -> impl Iterator<Item = Input<'_>> {
        let next_parts = self.parts.iter().cycle().skip(1);
        self.parts.iter().zip(next_parts).map(|(part, next)| {
            let input = Input::new(&part.picture, part.range, self.layout.grid);
            if self.parts.len() > 1 { input.beside(&next.picture, next.range) } else { input }
        })
    }

    /// All the parts as one grey or RGB picture.
    pub fn overview(&self) -> Cow<'_, Picture> {
        match &self.parts[..] {
            [only] => Cow::Borrowed(&only.picture),
            parts => {
                Cow::Owned(Picture::composite(&Vec::from_iter(parts.iter().map(|part| (&*part.picture, part.range)))))
            }
        }
    }

    /// `input` is that of any part. A single part's colours are at hand in it.
    pub fn guide(&self, input: &Input) -> Guide {
        if self.parts.len() == 1 {
            return input.lab().to_guide();
        }
        Input::new(&self.overview(), None, self.layout.grid).lab().to_guide()
    }
}
