//! The stage that classifies single pixels, and weighs its own scores against the patches'.
//!
//! One network guesses the classes at a quarter of the resolution. A second sees the finest responses, together with
//! what that guess says of each pixel's surroundings.

mod dense;
mod forward;
mod patch_scores;

pub use patch_scores::PatchScores;

use super::outline::Outline;
use super::probabilities::{Probabilities, Wanted};
use crate::classify::Network;
use crate::features::filter_bank::planes::{blurred, combined};
use crate::features::filter_bank::{ALIGNMENT, Brightness, COARSE, PixelSource, Responses, Tile};
use crate::features::{FeatureConfig, Scale};
use crate::imaging::{Plane, Rect};
use crate::math::Matrix;
use crate::work;
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

/// No more tiles are worked on at once, which bounds the memory on any number of cores.
const TILES_AT_ONCE: usize = 4;
/// A margin of one in the scores is this many steps of the byte that it is kept in.
const MARGIN_STEPS: f32 = 16.0;

#[derive(Clone, Debug)]
pub struct PixelStage {
    pub scale: PixelScale,
    /// The planes of colour that it reads beside the grey.
    pub colours: usize,
    /// The directions of the pretrained network's tokens that it reads, a row each, if the features have tokens.
    pub token_axes: Option<Matrix>,
    /// With none, grey values count as they are.
    pub levelling: Option<Levelling>,
    /// Strokes are too few to learn from what lies around a class, so a stage that they taught has none.
    pub coarse: Option<Network>,
    pub fine: Network,
    /// Of its own scores, from 0 to 1. Those of the patches get the rest.
    pub weight: f32,
}

/// The resolution that pixels are classified at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PixelScale {
    /// Every this many of the image's own pixels, where patches are at native scale.
    Shrunk(usize),
    /// With the long side brought to this many, where patches are fitted too.
    Fit(usize),
}

impl PixelScale {
    /// The `config` at this scale, for an image of that size.
    pub fn applied_to(self, config: &FeatureConfig, width: usize, height: usize) -> FeatureConfig {
        let area = config.layout(width, height).area;
        let long_side = match self {
            Self::Shrunk(factor) => area.width.max(area.height).div_ceil(factor),
            Self::Fit(side) => side,
        };
        FeatureConfig { scale: Scale::Fit(long_side), ..config.clone() }
    }

    fn is_valid(self) -> bool {
        match self {
            Self::Shrunk(factor) => factor > 0,
            Self::Fit(side) => Scale::SIDES.contains(&side),
        }
    }
}

/// Counts each image's grey values from its own mean, so that its exposure does not matter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Levelling {
    /// The mean of the images that it was taught on.
    pub usual_mean: f32,
    /// An image with less spread than this is taken to be all one class, and then its mean says which.
    pub min_spread: f32,
}

impl Levelling {
    /// The grey value that counts as zero in such an image.
    pub fn zero(self, image: Brightness) -> f32 {
        if image.spread < self.min_spread { self.usual_mean } else { image.mean }
    }
}

impl PixelStage {
    /// Each class has several planes in every tile.
    pub const MAX_CLASSES: usize = 32;

    /// The features of a tile's `outer` rectangle, with the context of the `coarse` network if there is one.
    pub fn responses(coarse: Option<&Network>, source: &PixelSource, outer: Rect, zero: f32) -> Responses {
        let mut responses = source.responses(outer, zero);
        if let Some(coarse) = coarse {
            let guess = forward::scores(coarse, &responses, COARSE, Rect { x: 0, y: 0, ..outer });
            responses.add_context(guess);
        }
        responses
    }

    /// The classes of an `area` of the source. `offsets` are added to each class's own score.
    pub(super) fn outline(
        &self,
        source: &PixelSource,
        patches: &PatchScores,
        offsets: &[f32],
        area: Rect,
        wanted: Wanted,
    ) -> Outline<u8> {
        let zero = self.levelling.map_or(0.0, |levelling| levelling.zero(source.brightness()));
        let blank = || Plane::filled(area.width, area.height, 0);
        let probabilities = wanted.blank(offsets.len(), (area.width, area.height));
        let mut outline = Outline { classes: blank(), margins: blank(), probabilities };
        for tiles in Tile::covering(area, source.size()).chunks(TILES_AT_ONCE) {
            let parts =
                work::map(tiles.len(), |index| self.classify(source, tiles[index], zero, patches, offsets, wanted));
            for (tile, part) in tiles.iter().zip(parts) {
                let x = tile.core.x - area.x;
                let y = tile.core.y - area.y;
                outline.classes.paste(&part.classes, x, y);
                outline.margins.paste(&part.margins, x, y);
                outline.probabilities.paste(&part.probabilities, x, y);
            }
        }
        outline
    }

    fn classify(
        &self,
        source: &PixelSource,
        tile: Tile,
        zero: f32,
        patches: &PatchScores,
        offsets: &[f32],
        wanted: Wanted,
    ) -> Outline<u8> {
        let Tile { core, outer } = tile;
        let responses = Self::responses(self.coarse.as_ref(), source, outer, zero);
        let area = Tile::grown(core, ALIGNMENT, source.size());
        let own = forward::scores(&self.fine, &responses, 0, area.relative_to(outer));
        drop(responses);
        let weight = self.weight;
        let mut scores = Vec::new();
        for (class, (own, offset)) in own.into_iter().zip(offsets).enumerate() {
            // Smoothing leaves no single pixels astray.
            let own = blurred(&own);
            scores.push(if weight < 1.0 {
                let weigh = |own, patch| weight * (own + offset) + (1.0 - weight) * patch;
                combined(own, &patches.plane(class, area, source.size()), weigh)
            } else {
                own.map(|own| own + offset)
            });
        }
        let core = core.relative_to(area);
        let mut outline = dispatch!(Level::new(), simd => decide(simd, &scores, core));
        if wanted == Wanted::MaskAndProbabilities {
            outline.probabilities = Probabilities::of_scores(&scores, core);
        }
        outline
    }

    pub(super) fn fits(&self, config: &FeatureConfig, classes: usize) -> bool {
        let has_known_colours =
            [1, 3].iter().any(|&channels| PixelSource::colours_of(config, channels) == self.colours);
        let fits_the_tokens = |axes: &Matrix| !axes.is_empty() && axes.ncols() == config.token_dims();
        if !has_known_colours
            || !self.token_axes.as_ref().is_none_or(fits_the_tokens)
            || !(2..=Self::MAX_CLASSES).contains(&classes)
        {
            return false;
        }
        let takes = |network: &Network, responses: &Responses, finest| {
            network.layers.len() > 1 && network.fits(responses.feature_levels(finest).len(), classes)
        };
        let mut responses = Responses::blank(self.colours).with_blank_tokens(self.token_axes.as_ref());
        if let Some(coarse) = &self.coarse {
            if !takes(coarse, &responses, COARSE) {
                return false;
            }
            responses.add_blank_context(classes);
        }
        self.scale.is_valid() && (0.0..=1.0).contains(&self.weight) && takes(&self.fine, &responses, 0)
    }
}

/// The best class of each pixel of the `core`, and how far it leads the next.
#[simd]
fn decide<S: Simd>(_: S, scores: &[Plane<f32>], core: Rect) -> Outline<u8> {
    let blank = || Plane::filled(core.width, core.height, 0);
    let mut outline = Outline { classes: blank(), margins: blank(), probabilities: Probabilities::default() };
    let mut best = vec![0_i32; core.width];
    let mut first = vec![0.0; core.width];
    let mut second = vec![0.0; core.width];
    for y in 0..core.height {
        first.fill(f32::MIN);
        second.fill(f32::MIN);
        for (class, plane) in (0..).zip(scores) {
            let row = &plane.row(core.y + y)[core.x..];
            for (best, first, second, &score) in itertools::izip!(&mut best, &mut first, &mut second, row) {
                let wins = score > *first;
                let loser = if wins { *first } else { score };
                *second = if loser > *second { loser } else { *second };
                *first = if wins { score } else { *first };
                *best = if wins { class } else { *best };
            }
        }
        for (class, &best) in outline.classes.row_mut(y).iter_mut().zip(&best) {
            *class = best as u8;
        }
        for (margin, first, second) in itertools::izip!(outline.margins.row_mut(y), &first, &second) {
            *margin = crate::features::to_byte((first - second) * MARGIN_STEPS);
        }
    }
    outline
}
