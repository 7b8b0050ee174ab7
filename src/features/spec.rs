//! Which features to compute, and what is known about them beforehand.

use super::lbp::{self, Operator, WINDOW_GROWTHS, WINDOW_OPERATORS};
use super::{Ring, centiles, completed, lab, material, pooling, scene, variants};
use crate::Result;
use crate::imaging::{IntensityRange, Levels, Picture};
use crate::labels::Cells;
use crate::math::{self, Matrix};
use serde::{Deserialize, Serialize};
use std::cell::LazyCell;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Family {
    Lbp(Operator),
    Opponent(Operator),
    CentreSymmetric {
        ring: Ring,
        tolerance: f32,
    },
    Completed(Ring),
    Contrast,
    Centiles,
    Windows,
    /// The default for whole images.
    Material,
    /// The default for patches. It stands alone.
    Scene,
}

impl Family {
    pub fn dims(&self) -> usize {
        let bins = |operator: &Operator| operator.mapping.bins(operator.ring.points);
        match self {
            Self::Lbp(operator) => bins(operator),
            Self::Opponent(operator) => 6 * bins(operator),
            Self::CentreSymmetric { ring, .. } => 1 << (ring.points / 2),
            Self::Completed(_) => completed::JOINT_BINS,
            Self::Contrast => 256 * variants::CONTRAST_BINS,
            Self::Centiles => 3 * centiles::SHARES.len(),
            Self::Windows => WINDOW_GROWTHS.len() * WINDOW_OPERATORS.iter().map(bins).sum::<usize>(),
            Self::Material => material::DIMS,
            Self::Scene => pooling::LOCAL_DIMS,
        }
    }
}

/// Families in the order of their columns. With none it is `auto`, which [`FeatureSpec::resolved`] settles.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct FeatureSpec(pub(super) Vec<Family>);

pub struct Preset {
    pub title: &'static str,
    pub spec: &'static str,
}

pub const PRESETS: [Preset; 11] = [
    Preset { title: "Best overall", spec: "auto" },
    Preset { title: "Fine to coarse, any rotation", spec: "riu2:8,1+16,2+24,3" },
    Preset { title: "Fine to very coarse, any rotation", spec: "riu2:8,1+16,3+24,5" },
    Preset { title: "Fine detail with its direction (fastest)", spec: "u2:8,1" },
    Preset { title: "Texture and colour", spec: "riu2:8,1+16,3+24,5 centiles" },
    Preset { title: "Coloured texture", spec: "opp-riu2:8,1+16,2" },
    Preset { title: "Noisy images", spec: "riu2:8,1,0.6+8,2.5,1+8,5,2~1" },
    Preset { title: "Pattern and strength", spec: "clbp:8,1+8,2,0.8+8,3,1.2+8,5,2" },
    Preset { title: "Pattern and contrast, fixed lighting", spec: "lbpc" },
    Preset { title: "Edges by direction", spec: "cs:8,1+8,2+8,4,1.5~2" },
    Preset { title: "Patch and surroundings", spec: "windows" },
];

impl FeatureSpec {
    pub fn resolved(&self, has_patches: bool) -> Self {
        if self.0.is_empty() {
            Self(vec![if has_patches { Family::Scene } else { Family::Material }])
        } else {
            self.clone()
        }
    }

    pub fn parse_saved(text: &str) -> Result<Self> {
        text.parse()
    }

    pub fn families(&self) -> &[Family] {
        &self.0
    }

    pub fn dims(&self) -> usize {
        self.0.iter().map(Family::dims).sum()
    }

    pub fn is_scene(&self) -> bool {
        self.0 == [Family::Scene]
    }

    pub fn is_material(&self) -> bool {
        self.0 == [Family::Material]
    }

    /// The columns that [`Self::extract`] gives: those of a scene are pooled into more later.
    pub fn stored_dims(&self) -> usize {
        if self.is_scene() { scene::DIMS } else { self.dims() }
    }

    /// Whether no value is ever negative, so that any of the four distances applies.
    pub fn is_positive(&self) -> bool {
        !self.0.iter().any(|family| matches!(family, Family::Material | Family::Scene))
    }

    pub fn is_histograms(&self) -> bool {
        self.is_positive() && !self.0.contains(&Family::Centiles)
    }

    /// Discs need features whose value for an area is the mean of the values of its parts.
    pub fn check_discs(&self) -> Result<()> {
        crate::ensure!(
            !self.0.iter().any(|family| matches!(family, Family::Windows | Family::Centiles | Family::Material)),
            "discs cannot be used with windows, centiles or material features; choose other features or masks"
        );
        Ok(())
    }

    /// Whether values depend on the intensity range, and not only on which pixel is brighter.
    pub fn needs_range(&self) -> bool {
        self.0.iter().any(|family| match family {
            Family::Lbp(Operator { tolerance, .. }) | Family::Opponent(Operator { tolerance, .. }) => *tolerance > 0.0,
            Family::CentreSymmetric { tolerance, .. } => *tolerance > 0.0,
            Family::Completed(_) | Family::Windows => false,
            Family::Contrast | Family::Centiles | Family::Material | Family::Scene => true,
        })
    }

    /// The stored columns split in two: texture and colour, or without colour, fine and coarse texture.
    pub fn views(&self) -> [Vec<usize>; 2] {
        let mut is_colour = Vec::new();
        for family in &self.0 {
            match family {
                Family::Scene => is_colour.extend((0..scene::DIMS).map(scene::is_colour)),
                _ => is_colour.extend(std::iter::repeat_n(*family == Family::Centiles, family.dims())),
            }
        }
        let (colour, texture): (Vec<usize>, Vec<usize>) = (0..is_colour.len()).partition(|&column| is_colour[column]);
        if !colour.is_empty() && !texture.is_empty() {
            return [texture, colour];
        }
        let fine = self.0[..self.0.len() / 2].iter().map(Family::dims).sum::<usize>();
        let fine = if fine > 0 { fine } else { is_colour.len() / 2 };
        [(0..fine).collect(), (fine..is_colour.len()).collect()]
    }

    /// A row for each cell. `guide` is needed for a scene, and is the same picture at a bounded resolution.
    pub fn extract(
        &self,
        picture: &Picture,
        range: Option<IntensityRange>,
        cells: &Cells,
        guide: Option<&lab::Lab>,
    ) -> Result<Matrix> {
        let grey = LazyCell::new(|| Levels::grey(picture, range));
        let mut blocks = Vec::new();
        for family in &self.0 {
            match *family {
                Family::Lbp(operator) => blocks.push(operator.histograms(&grey, cells)),
                Family::Opponent(operator) => blocks.extend(operator.opponent(picture, range, cells)),
                Family::CentreSymmetric { ring, tolerance } => {
                    blocks.push(variants::centre_symmetric(&grey, ring, tolerance, cells))
                }
                Family::Completed(ring) => blocks.push(completed::joint(&grey, ring, cells)),
                Family::Contrast => blocks.push(variants::with_contrast(&grey, cells)),
                Family::Centiles => blocks.extend(centiles::centiles(picture, range, cells)),
                Family::Windows => blocks.extend(lbp::windows(picture, range, cells)?),
                Family::Material => blocks.extend(material::describe(picture, range, cells, &[0.0])),
                Family::Scene => blocks.push(scene::statistics(&grey, guide.expect("a scene has a guide"), cells)),
            }
        }
        Ok(if blocks.len() == 1 { blocks.remove(0) } else { math::join(&blocks) })
    }
}
