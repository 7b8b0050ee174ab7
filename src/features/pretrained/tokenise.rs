//! From a picture to its tokens.

use super::tiling::Tiling;
use super::view::View;
use super::{Readout, Tokens, pooling, weights};
use crate::features::working::Working;
use crate::features::{FeatureConfig, Purpose};
use crate::imaging::Picture;
use crate::labels::{Grid, Unit};
use crate::network::{DIMS, PATCH};
use crate::{Result, error};

/// A part is seen with so many tokens, unless that would enlarge its area by more than the growth,
const PART_TOKENS: f64 = 784.0;
const MAX_PART_GROWTH: f64 = 4.0;
/// or it has more than this: then the person has chosen a fine scale.
const MAX_SHRUNK_PART_TOKENS: f64 = 2100.0;

/// The tokens across and down that a part is stretched to.
fn part_grid(width: usize, height: usize) -> [usize; 2] {
    let own = width as f64 * height as f64 / (PATCH * PATCH) as f64;
    let growth = if own > MAX_SHRUNK_PART_TOKENS { 1.0 } else { (PART_TOKENS / own).min(MAX_PART_GROWTH) };
    [width, height].map(|side| (side as f64 / PATCH as f64 * growth.sqrt()).round().max(1.0) as usize)
}

impl FeatureConfig {
    /// The same for all configs that give the same [`Self::tokens`], whatever their patches and fast families.
    pub fn token_config(&self) -> Self {
        Self {
            features: self.features.network_alone(),
            unit: if self.unit.is_patch() { Unit::Patch(PATCH) } else { Unit::Image },
            ..self.as_seen()
        }
    }

    /// The time that an image's tokens take, in passes over 392 by 280 pixels.
    pub fn network_work(&self, width: usize, height: usize, purpose: Purpose) -> f32 {
        let Grid { width, height, .. } = self.as_seen().layout(width, height).grid;
        match self.readout() {
            None => 0.0,
            Some(Readout::Images) => pooling::work(width, height, purpose),
            Some(Readout::Parts) => {
                let [cols, rows] = part_grid(width, height);
                Tiling::new(cols, rows).work()
            }
            Some(_) => Tiling::new(width.div_ceil(PATCH), height.div_ceil(PATCH)).work(),
        }
    }

    pub fn tokens(&self, picture: &Picture, purpose: Purpose) -> Result<Tokens> {
        let readout = self.readout().ok_or_else(|| error!("these features have no pretrained network"))?;
        let network = weights::installed()?;
        let working = Working::new(&self.as_seen(), picture)?;
        if readout == Readout::Images {
            return Ok(pooling::pooled(network, &working, purpose));
        }
        let Grid { width, height, .. } = working.layout.grid;
        let view = if readout == Readout::Parts {
            View::stretched(&working, part_grid(width, height))
        } else {
            View::of(&working)
        };
        let extent = [view.width, view.height].map(|side| side as f64 / PATCH as f64);
        let mut tokens = Tokens::new(extent, self.token_dims());
        view.stream(network, readout.layers(), |finished| tokens.extend(finished));
        Ok(tokens)
    }

    /// The length of a token, or zero without the network.
    pub fn token_dims(&self) -> usize {
        self.readout().map_or(0, |readout| readout.blocks().len() * DIMS)
    }

    fn readout(&self) -> Option<Readout> {
        let readout = self.features.readout()?.for_unit(self.unit);
        Some(if self.finds_defects && readout == Readout::Patches { Readout::Parts } else { readout })
    }

    /// At the network's scale.
    fn as_seen(&self) -> Self {
        Self { scale: self.readout().map_or(self.scale, |readout| readout.scale(self.scale)), ..self.clone() }
    }
}
