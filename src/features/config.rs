//! From a picture to its rows of features: crop, scale, patches and the feature spec.

use crate::features::lab::{Guide, Lab};
use crate::features::{FeatureSpec, material, pooling};
use crate::imaging::{IntensityRange, Picture, Rect};
use crate::labels::Grid;
use crate::labels::{Layout, Unit};
use crate::math::{self, Distance, Matrix};
use crate::{Error, Result, ensure, error};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// The most feature values that one image may give: 800 MB.
const MAX_VALUES: u64 = 200_000_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Scale {
    /// The image's own pixels: for micrographs and material samples.
    #[default]
    Native,
    /// The long side is brought to this many pixels: for photographs from any camera.
    Fit(usize),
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

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FeatureConfig {
    pub features: FeatureSpec,
    pub unit: Unit,
    pub scale: Scale,
    pub crop: Crop,
    pub range: Option<IntensityRange>,
}

/// Which optional parts a description needs.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Training,
    Answering,
    Both,
}

/// All that is kept of an image to train on it or to answer for it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ImageFeatures {
    pub layout: Layout,
    pub rows: Matrix,
    /// The same rows with the rings turned by half a step, as further examples.
    pub turned: Option<Matrix>,
    pub guide: Option<Guide>,
}

impl FeatureConfig {
    pub fn spec(&self) -> FeatureSpec {
        self.features.resolved(self.unit.is_patch())
    }

    /// The same, with `auto` replaced by what it stands for today.
    pub fn resolved(&self) -> Self {
        Self { features: self.spec(), ..self.clone() }
    }

    /// Whether both give the same features, also where one says `auto` and the other names them.
    pub fn gives_the_same_as(&self, other: &Self) -> bool {
        self.resolved() == other.resolved()
    }

    pub fn check(&self) -> Result<()> {
        ensure!(
            self.unit.patch_side().is_none_or(|side| (2..=65_536).contains(&side)),
            "a patch must be from 2 to 65536 pixels on a side"
        );
        ensure!(
            !matches!(self.scale, Scale::Fit(side) if !(16..=8192).contains(&side)),
            "the scale must be native, or from 16 to 8192 pixels"
        );
        let is_range = |range: IntensityRange| (range.white - range.black).is_normal() && range.white > range.black;
        ensure!(self.range.is_none_or(is_range), "the intensity range must rise from black to white");
        Ok(())
    }

    pub fn summary(&self) -> String {
        let unit = self.unit.patch_side().map_or("Whole images".into(), |side| format!("Patches of {side} pixels"));
        let scale = if let Scale::Fit(side) = self.scale {
            format!("with the long side scaled to {side}")
        } else {
            "at native scale".into()
        };
        format!("{unit}, {scale}; features: {}.", self.spec())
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

    /// The pixels that features are taken from.
    pub fn working<'a>(&self, picture: &'a Picture) -> Cow<'a, Picture> {
        let Layout { area, grid, .. } = self.layout(picture.width, picture.height);
        let cropped = if area == picture.bounds() { Cow::Borrowed(picture) } else { Cow::Owned(picture.cropped(area)) };
        if (grid.width, grid.height) == (area.width, area.height) {
            cropped
        } else {
            Cow::Owned(cropped.resized(grid.width, grid.height))
        }
    }

    pub fn extract(&self, picture: &Picture, purpose: Purpose) -> Result<ImageFeatures> {
        let layout = self.layout(picture.width, picture.height);
        let spec = self.spec();
        self.check_size(layout.grid)?;
        let working = self.working(picture);
        let cells = layout.grid.cells();
        let is_guided = purpose != Purpose::Training && !layout.whole;
        let lab = (is_guided || spec.is_scene()).then(|| Lab::of(&working, self.range, layout.grid.patch));
        let (rows, turned) = if spec.is_material() && layout.whole && purpose != Purpose::Answering {
            let mut both = material::describe(&working, self.range, &cells, &[0.0, 0.5]);
            (both.remove(0), both.pop())
        } else {
            (spec.extract(&working, self.range, &cells, lab.as_ref())?, None)
        };
        Ok(ImageFeatures { layout, rows, turned, guide: lab.filter(|_| is_guided).map(|lab| lab.to_guide()) })
    }

    pub fn check_size(&self, grid: Grid) -> Result<()> {
        let count = grid.count();
        let dims = self.expanded_dims();
        ensure!(
            count as u64 * dims as u64 <= MAX_VALUES,
            "{count} patches of {dims} values are past the limit for one image; use larger patches"
        );
        Ok(())
    }

    /// The features that the command and the module hand out: a row for each patch, free of its position.
    pub fn features_of(&self, picture: &Picture) -> Result<Matrix> {
        let layout = self.layout(picture.width, picture.height);
        let spec = self.spec();
        if !spec.is_scene() {
            self.check_size(layout.grid)?;
            return spec.extract(&self.working(picture), self.range, &layout.grid.cells(), None);
        }
        Ok(self.public_columns(&self.expand(&self.extract(picture, Purpose::Training)?, None)))
    }

    pub fn public_columns(&self, expanded: &Matrix) -> Matrix {
        math::owned(expanded.slice(ndarray::s![.., ..self.spec().dims()]))
    }

    /// Everything that a classifier or a map may look at, for some patches or for all.
    pub fn expand<'a>(&self, image_features: &'a ImageFeatures, picks: Option<&[usize]>) -> Cow<'a, Matrix> {
        let ImageFeatures { rows, layout, .. } = image_features;
        match picks {
            _ if self.spec().is_scene() => Cow::Owned(pooling::features(rows, layout.grid.cols(), picks)),
            Some(picks) => Cow::Owned(math::select(rows.view(), picks)),
            None => Cow::Borrowed(rows),
        }
    }

    pub fn expanded_dims(&self) -> usize {
        if self.spec().is_scene() { pooling::PLACED_DIMS } else { self.spec().dims() }
    }

    /// The distance asked for if it applies to these features, or else their usual one.
    pub fn distance(&self, asked: Option<Distance>) -> Distance {
        match self.spec() {
            spec if !spec.is_positive() => Distance::Euclidean,
            spec if spec.is_histograms() => asked.unwrap_or(Distance::LogLikelihood),
            _ => asked.filter(|&distance| distance != Distance::LogLikelihood).unwrap_or(Distance::Hellinger),
        }
    }

    /// How many patches wide the surroundings are that a patch's features mostly describe.
    pub fn reach(&self) -> f32 {
        if self.spec().is_scene() { 4.0 } else { 1.0 }
    }
}
