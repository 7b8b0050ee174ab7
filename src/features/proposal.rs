//! The unit, scale, patch size and channels that suit a set of images, judged from their headers.

use super::config::PATCH_SIDES;
use super::{Channels, FeatureConfig, Scale};
use crate::Result;
use crate::imaging::{Header, IntensityRange};
use crate::labels::{Layer, Layout, SampleIndex, Unit, is_finer_than_patches, thinnest_width};
use std::ops::RangeInclusive;

/// Along the long side: fine enough for outlines, and few enough patches for a quick map.
const PATCHES_ACROSS: usize = 64;
/// Pooled features borrow from their surroundings, so their patches can be tiny.
const POOLED_PATCH_SIDES: RangeInclusive<usize> = 3..=64;
/// What is finer than this is better left to the pixel stage than to ever more patches.
const MIN_HALVED_PATCH: usize = 8;
/// Plain histograms need enough pixels to fill their bins.
const HISTOGRAM_PATCH_SIDES: RangeInclusive<usize> = 12..=64;

/// Smaller patches are too noisy to judge one by one.
const PART_PATCH: usize = 8;

/// Patches that must be enlarged are brought down to this many. That leaves room for later images, and keeps their
/// features well below the 2 GB of blobs that Chromium holds in a private window.
const MAX_PATCHES_ONCE_ENLARGED: u64 = SampleIndex::MAX_SAMPLES / 2;

/// Fewer images than this are too few to learn from as one sample each.
const MIN_WHOLE_IMAGES: usize = 12;
/// A longer image than this seldom shows just one texture.
const MAX_WHOLE_SIDE: usize = 300;

/// The long side that photographs are brought down to, which bounds the work whatever the camera.
const FITTED_SIDE: usize = 512;
/// A photograph that is one sample is left as it is up to this side, where shrinking would save little.
const MAX_NATIVE_SAMPLE_SIDE: usize = 640;
/// Small photographs are enlarged towards this side, so that their patches are fine enough for outlines.
const ENLARGED_SIDE: usize = 256;
/// Enlarged further, the smallest patch would cover less than one of the image's own pixels.
const MAX_ENLARGEMENT: usize = *POOLED_PATCH_SIDES.start();

/// An intensity range is widened only for images that need this much more, as every feature must then be made again.
const RANGE_TOLERANCE: f32 = 1.5;

fn widened(old: Option<IntensityRange>, new: impl Iterator<Item = IntensityRange>) -> Option<IntensityRange> {
    let width = |range: IntensityRange| range.white - range.black;
    let is_beyond = |new: &IntensityRange| old.is_none_or(|old| width(new.union(old)) > RANGE_TOLERANCE * width(old));
    new.filter(is_beyond).chain(old).reduce(IntensityRange::union)
}

/// The median long side.
fn long_side(headers: &[&Header]) -> usize {
    let sides = headers.iter().map(|header| header.width.max(header.height) as f32).collect();
    crate::math::quantile(sides, 0.5).map_or(FITTED_SIDE, |side| side as usize)
}

fn mostly(headers: &[&Header], holds: impl Fn(&Header) -> bool) -> bool {
    2 * headers.iter().filter(|header| holds(header)).count() > headers.len()
}

/// Microscopes and maps come as TIFFs, or say how large a pixel is, and cameras do neither.
fn is_photograph(header: &Header) -> bool {
    let is_tiff = header.channel_pages > 0;
    header.colour && !header.deep && header.bands.is_empty() && !is_tiff && header.pixel_size.is_none()
}

fn clamp(value: usize, range: RangeInclusive<usize>) -> usize {
    value.clamp(*range.start(), *range.end())
}

impl FeatureConfig {
    /// Many small grey or square images are samples of one texture each, and anything else is a scene.
    pub fn suits_whole_images(headers: &[&Header]) -> bool {
        headers.len() >= MIN_WHOLE_IMAGES
            && long_side(headers) <= MAX_WHOLE_SIDE
            && mostly(headers, |header| !header.colour || header.width == header.height)
    }

    /// Photographs are fitted to a size, so that one model serves any camera. Instruments' images keep their pixels.
    pub fn propose(headers: &[&Header], whole: bool) -> Self {
        let side = long_side(headers);
        let are_photographs = mostly(headers, is_photograph);
        let base = Self { channels: Channels::proposed(headers), ..Self::default() }.with_ranges_of(headers);
        if whole {
            let is_shrunk = are_photographs && side > MAX_NATIVE_SAMPLE_SIDE;
            let scale = if is_shrunk { Scale::Fit(FITTED_SIDE) } else { Scale::Native };
            return Self { scale, unit: Unit::Image, ..base };
        }
        let enlarged = (MAX_ENLARGEMENT * side).clamp(*Scale::SIDES.start(), ENLARGED_SIDE);
        let scale = if are_photographs { Scale::Fit(side.clamp(enlarged, FITTED_SIDE)) } else { Scale::Native };
        Self { scale, unit: Unit::Patch(Self::propose_patch(headers, scale)), ..base }.within_limits(headers)
    }

    /// For finding defects. A large image is shrunk whatever it is from, as a flaw is judged by what lies around it.
    pub fn propose_for_parts(headers: &[&Header]) -> Self {
        let scale = if long_side(headers) > MAX_NATIVE_SAMPLE_SIDE { Scale::Fit(FITTED_SIDE) } else { Scale::Native };
        Self { scale, ..Self::propose(headers, true) }.for_parts().within_limits(headers)
    }

    pub fn for_parts(self) -> Self {
        Self { finds_defects: true, unit: Unit::Patch(PART_PATCH), ..self }
    }

    /// With up to twice the resolution and half the patch, if these labels are of something finer than its patches.
    pub fn for_labels<'a>(self, headers: &[&Header], layers: impl IntoIterator<Item = &'a Layer>) -> Self {
        let side = long_side(headers);
        let is_fine = |width| is_finer_than_patches(width / self.layout(side, side).patch_side());
        if self.unit.is_image() || self.finds_defects || !thinnest_width(layers).is_some_and(is_fine) {
            return self;
        }
        let scale = match self.scale {
            Scale::Fit(fitted) if 2 * fitted < side => Scale::Fit(2 * fitted),
            Scale::Fit(fitted) if fitted <= side => Scale::Native,
            not_shrunk => not_shrunk,
        };
        let usual = Self { scale, ..self }.with_fitting_patch(headers);
        let halved = |side: usize| (side / 2).max(MIN_HALVED_PATCH).min(side);
        let side =
            usual.unit.patch_side().map(|side| if usual.spec().is_wholly_pooled() { halved(side) } else { side });
        Self { unit: Unit::of_patch_side(side), ..usual }.within_limits(headers)
    }

    /// With the intensity ranges that these images call for.
    pub fn with_ranges_of(self, headers: &[&Header]) -> Self {
        let range = headers.iter().filter_map(|header| header.range).reduce(IntensityRange::union);
        Self { range, channels: self.channels.with_ranges_of(headers), ..self }
    }

    /// With room for the values and the patches of later images, which are among the `headers` and have these ranges.
    pub fn widened(mut self, headers: &[&Header], new_ranges: impl Iterator<Item = IntensityRange>) -> Self {
        let mut new_ranges = new_ranges.peekable();
        if new_ranges.peek().is_some() {
            let needed = self.channels.clone().with_ranges_of(headers);
            for (channel, needed) in self.channels.used.iter_mut().zip(needed.used) {
                channel.range = widened(channel.range, needed.range.into_iter());
            }
        }
        Self { range: widened(self.range, new_ranges), ..self }.within_limits(headers)
    }

    /// The patch size for the default features.
    fn propose_patch(headers: &[&Header], scale: Scale) -> usize {
        let side = match scale {
            Scale::Fit(side) => side,
            Scale::Native => long_side(headers),
        };
        clamp((side + PATCHES_ACROSS / 2) / PATCHES_ACROSS, POOLED_PATCH_SIDES)
    }

    /// With a patch size that suits these features. Whole images stay whole.
    pub fn with_fitting_patch(self, headers: &[&Header]) -> Self {
        if self.unit.is_image() || self.finds_defects {
            return self;
        }
        let fine = Self::propose_patch(headers, self.scale);
        let side = if self.spec().is_wholly_pooled() { fine } else { clamp(2 * fine, HISTOGRAM_PATCH_SIDES) };
        Self { unit: Unit::Patch(side), ..self }.within_limits(headers)
    }

    /// With larger patches, if these images would not pass [`Self::check_limits`] otherwise.
    pub fn within_limits(self, headers: &[&Header]) -> Self {
        let Some(side) = self.unit.patch_side().filter(|_| self.check_limits(headers).is_err()) else { return self };
        let with_side = |side| Self { unit: Unit::Patch(side), ..self.clone() };
        let has_room = |config: Self| {
            let count = |header: &&Header| config.layout(header.width, header.height).grid.count() as u64;
            headers.iter().map(count).sum::<u64>() <= MAX_PATCHES_ONCE_ENLARGED && config.check_limits(headers).is_ok()
        };
        let sides: Vec<usize> = (side..=*PATCH_SIDES.end()).collect();
        let too_small = sides.partition_point(|&side| !has_room(with_side(side)));
        with_side(sides.get(too_small).copied().unwrap_or(side))
    }

    /// Whether one project can hold these images, cut into samples in this way.
    pub fn check_limits(&self, headers: &[&Header]) -> Result<()> {
        self.check()?;
        let layouts: Vec<Layout> = headers.iter().map(|header| self.layout(header.width, header.height)).collect();
        if let Some(largest) = layouts.iter().max_by_key(|layout| layout.grid.count()) {
            self.check_size(largest.grid)?;
        }
        SampleIndex::new(layouts).map(drop)
    }
}
