//! Which of the network's layers become columns, and at which scale it sees an image.

use crate::features::block::MapWeight;
use crate::features::{Block, Kind, Role, Scale};
use crate::labels::Unit;
use crate::network::{DIMS, LAYERS, PATCH};

/// A photograph is seen with 32 tokens along its long side, near the size that the network was trained at,
const FITTED_SIDE: usize = 32 * PATCH;
/// unless it is fitted to more than this, for labels of something fine.
const MAX_REFITTED_SIDE: usize = 512;

/// In all, the network then counts about twice as much as the fast families do.
const MEAN_WEIGHT: f32 = 1.6;
/// In an even texture the oddest tokens are noise, and a little of them is enough to find a flaw.
const ODD_WEIGHT: f32 = MEAN_WEIGHT / 2.0;
const ODD_MAP_WEIGHT: MapWeight = MapWeight { upright: 0.5, isotropic: 0.5 };

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Readout {
    /// `dinov2`: the last layer's tokens of the image as it is.
    Plain,
    /// `pretrained` for patches: a middle layer, which keeps more of the texture, and the last.
    Patches,
    /// `pretrained` for whole images: the tokens of two layers, pooled.
    Images,
    /// `pretrained` for finding defects: two late layers, which mind a flaw more than the grain around it.
    Parts,
}

impl Readout {
    /// Saved files name it. What a version computes never changes.
    pub const VERSION: u32 = 1;
    pub const NAMES: [&str; 2] = [Self::Patches.name(), Self::Plain.name()];

    pub const fn name(self) -> &'static str {
        match self {
            Self::Plain => "dinov2",
            Self::Patches | Self::Images | Self::Parts => "pretrained",
        }
    }

    pub fn named(name: &str) -> Option<Self> {
        [Self::Patches, Self::Plain].into_iter().find(|readout| readout.name() == name)
    }

    pub fn for_unit(self, unit: Unit) -> Self {
        match (self, unit) {
            (Self::Plain, _) => Self::Plain,
            (_, Unit::Patch(_)) => Self::Patches,
            (_, Unit::Image) => Self::Images,
        }
    }

    /// Counted from 1.
    pub fn layers(self) -> &'static [usize] {
        match self {
            Self::Plain => &[LAYERS],
            Self::Patches => &[6, LAYERS],
            Self::Images | Self::Parts => &[9, LAYERS],
        }
    }

    pub fn blocks(self) -> Vec<Block> {
        let block = |name| Block::new(name, DIMS, Kind::Unscaled, Role::Learned);
        match self {
            Self::Plain => vec![Block { kind: Kind::Signed, ..block("tokens") }],
            Self::Patches | Self::Parts => {
                vec![Block { map_weight: MapWeight::NONE, ..block("middle tokens") }, block("tokens")]
            }
            Self::Images => vec![
                Block { weight: MEAN_WEIGHT, ..block("mean middle token") },
                Block { weight: MEAN_WEIGHT, ..block("mean token") },
                Block { weight: ODD_WEIGHT, map_weight: ODD_MAP_WEIGHT, ..block("oddest tokens") },
            ],
        }
    }

    /// That of the network, where the fast features have this one.
    pub fn scale(self, of_patches: Scale) -> Scale {
        match (self, of_patches) {
            (Self::Patches, Scale::Fit(..=MAX_REFITTED_SIDE)) => Scale::Fit(FITTED_SIDE),
            _ => of_patches,
        }
    }
}
