//! From a picture to its rows of features: crop, scale, patches and the feature spec.

use super::lab::Guide;
use super::spec::side_by_side;
use super::syntax::MAX_DIMS;
use super::working::Working;
use super::{Block, Channels, Exposure, FeatureSpec, FeatureTransform, Fingerprint, TaughtExposure, Tokens};
use crate::imaging::{IntensityRange, Picture, Rect};
use crate::labels::{Cells, EmptyPixels, Grid, Layout, Unit};
use crate::math::{Distance, Matrix};
use crate::{Error, Result, ensure, error};
use serde::{Deserialize, Serialize};
use std::ops::RangeInclusive;

/// The most feature values that one image may give: 800 MB.
const MAX_VALUES: u64 = 200_000_000;
pub(super) const PATCH_SIDES: RangeInclusive<usize> = 2..=65_536;
/// How many patches wide the surroundings are that pooled features mostly describe.
const POOLED_REACH: f32 = 4.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Scale {
    /// The image's own pixels: for micrographs and material samples.
    #[default]
    Native,
    /// The long side is brought to this many pixels: for photographs from any camera.
    Fit(usize),
}

impl Scale {
    /// The long sides that an image can be fitted to.
    pub const SIDES: RangeInclusive<usize> = 16..=8192;
}

impl std::str::FromStr for Scale {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let fit = || text.parse().map(Self::Fit).map_err(|_| error!("give native, or a number of pixels"));
        if text.eq_ignore_ascii_case("native") { Ok(Self::Native) } else { fit() }
    }
}

/// Pixels left out at the left, top, right and bottom. A pair that would leave nothing is not applied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Crop(pub [usize; 4]);

impl std::str::FromStr for Crop {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let sides: Option<Vec<usize>> = text.split(',').map(|side| side.trim().parse().ok()).collect();
        sides
            .and_then(|sides| sides.try_into().ok())
            .map(Self)
            .ok_or_else(|| error!("give four numbers of pixels, such as 0,0,0,60"))
    }
}

/// All that decides which rows a picture gives.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FeatureConfig {
    pub features: FeatureSpec,
    pub unit: Unit,
    pub scale: Scale,
    pub crop: Crop,
    pub range: Option<IntensityRange>,
    pub channels: Channels,
    /// The features are those of parts to inspect, which the network sees in a way of its own.
    pub finds_defects: bool,
}

/// Which optional parts of [`ImageFeatures`] are needed.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Training,
    Answering,
    /// Answering for an image that may be a near-duplicate of one that was trained on.
    Testing,
    Both,
}

impl Purpose {
    pub(super) fn is_trained_on(self) -> bool {
        matches!(self, Self::Training | Self::Both)
    }
}

/// All that is kept of an image to train on it or to answer for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImageFeatures {
    pub layout: Layout,
    /// A stored row for each patch. [`FeatureConfig::expand`] makes the full rows of them.
    pub rows: Matrix,
    /// A second example of a whole image, for training, if any family has an augmentation.
    pub augmented: Option<Matrix>,
    /// If the features include the network. All else is as [`FeatureConfig::fast`] gives it.
    pub tokens: Option<Tokens>,
    /// The colours whose edges a mask follows.
    pub guide: Option<Guide>,
    /// To find near-duplicates by.
    pub fingerprint: Option<Fingerprint>,
    pub empty: EmptyPixels,
    pub signal: Signal,
}

/// What tells whether an image is of the kind that a model was trained on.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signal {
    /// All that it has, used or not.
    pub channels: usize,
    pub exposure: Option<Exposure>,
}

impl Signal {
    /// Why the answer of a model with this config is in doubt for the image, if it is.
    pub fn warning(self, config: &FeatureConfig, taught: Option<TaughtExposure>) -> Option<String> {
        let warnings = [config.channels.warning(self.channels), self.exposure.and_then(|own| own.warning(taught))];
        warnings.into_iter().flatten().reduce(|first, second| format!("{first}, and {second}"))
    }
}

fn check_values(count: usize, dims: usize) -> Result<()> {
    ensure!(
        count as u64 * dims as u64 <= MAX_VALUES,
        "{count} patches of {dims} values are past the limit for one image; use larger patches"
    );
    Ok(())
}

impl FeatureConfig {
    /// For whole frames of a camera, which are reduced so that each is classified in time.
    pub fn for_camera() -> Self {
        Self { scale: Scale::Fit(400), ..Self::default() }
    }

    /// The families, with `auto` resolved, and with their columns once for each used channel.
    pub fn spec(&self) -> FeatureSpec {
        self.features.resolved(self.unit).repeated(self.channels.used.len())
    }

    /// What is stored of one grey or RGB picture. Beside the network alone it is the default, which the CRF goes by.
    pub(super) fn base_spec(&self) -> FeatureSpec {
        self.features.with_network(false).resolved(self.unit)
    }

    pub fn uses_network(&self) -> bool {
        self.features.uses_network()
    }

    /// The same without the network.
    pub fn fast(&self) -> Self {
        self.with_network(false)
    }

    /// As the switch between Fast and Accurate leaves it.
    pub fn with_network(&self, is_wanted: bool) -> Self {
        Self { features: self.features.with_network(is_wanted), ..self.clone() }
    }

    /// The same, with `auto` replaced by what it stands for today.
    pub fn resolved(&self) -> Self {
        Self { features: self.features.resolved(self.unit), ..self.clone() }
    }

    /// Whether both give the same features, also where one says `auto` and the other names them.
    pub fn gives_the_same_as(&self, other: &Self) -> bool {
        self.resolved() == other.resolved()
    }

    pub fn check(&self) -> Result<()> {
        ensure!(self.unit.is_patch() || !self.finds_defects, "defects are found by the patch, and not by whole images");
        ensure!(
            self.unit.patch_side().is_none_or(|side| PATCH_SIDES.contains(&side)),
            "a patch must be from 2 to 65536 pixels on a side"
        );
        ensure!(
            !matches!(self.scale, Scale::Fit(side) if !Scale::SIDES.contains(&side)),
            "the scale must be native, or from 16 to 8192 pixels"
        );
        let is_range = |range: IntensityRange| (range.white - range.black).is_normal() && range.white > range.black;
        ensure!(self.ranges().all(is_range), "the intensity range must rise from black to white");
        self.channels.check()?;
        ensure!(
            self.spec().dims() <= MAX_DIMS,
            "these features of {} channels are past the limit of {MAX_DIMS} values; use fewer of either",
            self.channels.used.len()
        );
        Ok(())
    }

    /// The intensity range, and those of the channels that have their own.
    pub fn ranges(&self) -> impl Iterator<Item = IntensityRange> {
        self.range.into_iter().chain(self.channels.used.iter().filter_map(|channel| channel.range))
    }

    pub fn summary(&self) -> String {
        let unit = match self.unit {
            _ if self.finds_defects => "Parts to inspect".into(),
            Unit::Image => "Whole images".into(),
            Unit::Patch(side) => format!("Patches of {side} pixels"),
        };
        let scale = if let Scale::Fit(side) = self.scale {
            format!("with the long side scaled to {side}")
        } else {
            "at native scale".into()
        };
        let channels =
            if self.channels.are_plain() { String::new() } else { format!("; channels: {}", self.channels.titles()) };
        format!("{unit}, {scale}; features: {}{channels}.", self.spec())
    }

    pub fn layout(&self, width: usize, height: usize) -> Layout {
        let kept = |len: usize, before: usize, after: usize| {
            len.checked_sub(before.saturating_add(after))
                .filter(|&rest| rest > 0)
                .map_or((0, len), |rest| (before, rest))
        };
        let Crop([left, top, right, bottom]) = self.crop;
        let (x, area_width) = kept(width, left, right);
        let (y, area_height) = kept(height, top, bottom);
        let (scaled_width, scaled_height) = match self.scale {
            Scale::Native => (area_width, area_height),
            Scale::Fit(side) => Picture::fitted_size(area_width, area_height, side),
        };
        let area = Rect { x, y, width: area_width, height: area_height };
        Layout {
            width,
            height,
            area,
            grid: Grid::new(scaled_width, scaled_height, self.unit),
            whole: self.unit.is_image(),
        }
    }

    pub fn extract(&self, picture: &Picture, purpose: Purpose) -> Result<ImageFeatures> {
        let layout = self.layout(picture.width, picture.height);
        self.check_size(layout.grid)?;
        let spec = self.base_spec();
        let working = Working::new(self, picture)?;
        let is_augmented = self.unit.is_image() && purpose.is_trained_on() && spec.has_augmentation();
        let is_guided = self.unit.is_patch() && purpose != Purpose::Training;
        let mut parts = Vec::new();
        let mut augmented_parts = Vec::new();
        let mut guide = None;
        for input in working.inputs() {
            if is_augmented {
                let [rows, augmented] = spec.extract_augmented(&input)?;
                parts.push(rows);
                augmented_parts.push(augmented);
            } else {
                parts.push(spec.extract(&input)?);
            }
            if is_guided && guide.is_none() {
                guide = Some(working.guide(&input));
            }
        }
        Ok(ImageFeatures {
            layout,
            rows: side_by_side(parts),
            augmented: is_augmented.then(|| side_by_side(augmented_parts)),
            tokens: self.uses_network().then(|| self.tokens(picture, purpose)).transpose()?,
            guide,
            fingerprint: (purpose != Purpose::Answering).then(|| Fingerprint::of(&working.overview())),
            signal: Signal { channels: picture.channels, exposure: working.exposure },
            empty: working.empty,
        })
    }

    /// The rows to store of other cells than the patches.
    pub fn extract_cells(&self, picture: &Picture, cells: &Cells) -> Result<Matrix> {
        self.rows_of(&Working::new(self, picture)?, cells)
    }

    fn rows_of(&self, working: &Working, cells: &Cells) -> Result<Matrix> {
        let spec = self.base_spec();
        let parts = working.inputs().map(|input| spec.extract(&input.with_cells(cells.clone())));
        Ok(side_by_side(parts.collect::<Result<_>>()?))
    }

    /// The network's columns do not count, as they are read a few rows at a time.
    pub fn check_size(&self, grid: Grid) -> Result<()> {
        check_values(grid.count(), self.fast().expanded_dims())
    }

    /// The features that the command and the module hand out: a row for each patch, free of its position. That of a
    /// patch without data is all zeros.
    pub fn features_of(&self, picture: &Picture) -> Result<Matrix> {
        let grid = self.layout(picture.width, picture.height).grid;
        check_values(grid.count(), self.expanded_dims())?;
        let spec = self.spec();
        let working = Working::new(self, picture)?;
        let mut parts = Vec::new();
        if spec.has_families() {
            let stored = self.rows_of(&working, &grid.cells())?;
            parts.push(if spec.is_pooled() { spec.expand(&stored, grid.cols(), None).into_owned() } else { stored });
        }
        if self.uses_network() {
            parts.push(self.tokens(picture, Purpose::Answering)?.of_patches(grid, None));
        }
        let mut rows = side_by_side(parts);
        if !self.local_columns().is_identity() {
            rows = self.local_columns().apply(&rows).into_owned();
        }
        for &patch in working.empty.patches() {
            rows.row_mut(patch as usize).fill(0.0);
        }
        Ok(rows)
    }

    /// From full rows to those that are handed out.
    pub fn local_columns(&self) -> FeatureTransform {
        FeatureTransform::of_blocks(self.spec().blocks(), Block::is_local)
    }

    /// The distance asked for if it applies to these features, or else their usual one.
    pub fn distance(&self, asked: Option<Distance>) -> Distance {
        let spec = self.spec();
        if spec.blocks().are_histograms() {
            asked.unwrap_or(Distance::LogLikelihood)
        } else if spec.blocks().are_non_negative() {
            asked.filter(|&distance| distance != Distance::LogLikelihood).unwrap_or(Distance::Hellinger)
        } else {
            Distance::Euclidean
        }
    }

    /// How many patches wide the surroundings are that a patch's features mostly describe.
    pub fn reach(&self) -> f32 {
        if self.spec().is_pooled() { POOLED_REACH } else { 1.0 }
    }
}
