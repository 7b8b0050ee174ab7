//! How a self-organizing map is laid out and trained.

use super::{Lattice, Topology};
use crate::math::{self, Distance};
use crate::{Result, ensure};
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use std::ops::RangeInclusive;
use strum::{Display, EnumString, VariantArray};

/// Wider than any useful setting. They refuse what would run for hours, or divide by zero.
const EPOCHS: RangeInclusive<usize> = 1..=1000;
const RADII: RangeInclusive<f32> = 0.01..=1000.0;
/// A bubble reaches this many radii, so that at the default last radius it still holds a node's direct neighbours.
const BUBBLE_REACH: f32 = 1.5;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(Display, EnumString, VariantArray, SerializeDisplay, DeserializeFromStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::unknown_name::<Self>)]
pub enum Start {
    #[default]
    #[strum(serialize = "pca")]
    PrincipalComponents,
    Random,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(Display, EnumString, VariantArray, SerializeDisplay, DeserializeFromStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::unknown_name::<Self>)]
pub enum Kernel {
    #[default]
    Gaussian,
    Bubble,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(Display, EnumString, VariantArray, SerializeDisplay, DeserializeFromStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::unknown_name::<Self>)]
pub enum Training {
    #[default]
    Batch,
    Sequential,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct SomOptions {
    /// In nodes.
    pub width: usize,
    pub height: usize,
    pub grid: Topology,
    pub distance: Distance,
    /// How the codebook is initialised.
    pub start: Start,
    /// How a winner's pull falls off with distance on the lattice.
    pub neighbourhood: Kernel,
    pub training: Training,
    pub epochs: usize,
    /// The neighbourhood's last radius, in nodes. Smaller fits the samples better and the order worse.
    pub radius: f32,
    /// Its first radius. Without one, a quarter of the longer side, or half of it after a random start.
    pub first_radius: Option<f32>,
    pub seed: u64,
}

impl Default for SomOptions {
    fn default() -> Self {
        Self {
            width: 15,
            height: 15,
            grid: Topology::default(),
            distance: Distance::default(),
            start: Start::default(),
            neighbourhood: Kernel::default(),
            training: Training::default(),
            epochs: 12,
            radius: 0.7,
            first_radius: None,
            seed: 0,
        }
    }
}

impl SomOptions {
    /// The same options with the size and topology of that lattice.
    pub fn on(self, lattice: Lattice) -> Self {
        Self { width: lattice.width, height: lattice.height, grid: lattice.topology, ..self }
    }

    pub fn check(&self) -> Result<()> {
        ensure!(EPOCHS.contains(&self.epochs), "epochs must be from {} to {}", EPOCHS.start(), EPOCHS.end());
        ensure!(
            RADII.contains(&self.radius) && self.first_radius.is_none_or(|radius| RADII.contains(&radius)),
            "a radius must be from {} to {} nodes",
            RADII.start(),
            RADII.end()
        );
        Lattice::check_size((self.width, self.height))
    }

    /// Shrinks geometrically as `progress` goes from 0 to 1.
    pub(super) fn radius_at(&self, progress: f32) -> f32 {
        let longer_side = self.width.max(self.height) as f32;
        let usual = match self.start {
            // Such a start is roughly in order already.
            Start::PrincipalComponents => longer_side / 4.0,
            Start::Random => longer_side / 2.0,
        };
        let first = self.first_radius.unwrap_or(usual).max(self.radius);
        first * (self.radius / first).powf(progress.min(1.0))
    }
}

impl Kernel {
    /// Turns squared distances on the lattice into the pull that a winner has on each node.
    pub(super) fn weigh(self, squared: &mut [f32], radius: f32) {
        match self {
            Self::Gaussian => math::exp_scaled(squared, -0.5 / (radius * radius)),
            Self::Bubble => {
                for value in squared {
                    *value = f32::from(*value <= (BUBBLE_REACH * radius).powi(2));
                }
            }
        }
    }
}
