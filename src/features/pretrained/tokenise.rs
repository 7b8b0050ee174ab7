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
        let view = View::of(&working);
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
        self.features.readout().map(|readout| readout.for_unit(self.unit))
    }

    /// At the network's scale.
    fn as_seen(&self) -> Self {
        Self { scale: self.readout().map_or(self.scale, |readout| readout.scale(self.scale)), ..self.clone() }
    }
}
