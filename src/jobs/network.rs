//! Jobs of the pretrained network.

use super::{Host, Job, Original, Part, encode};
use crate::Result;
use crate::features::{FeatureConfig, Purpose, pretrained};
use serde::{Deserialize, Serialize};

/// Gives this worker the network, unless it has it from an earlier job.
pub(super) fn install(weights: &Part, host: &dyn Host) -> Result<()> {
    if pretrained::is_installed() { Ok(()) } else { pretrained::install(&host.read(weights)?) }
}

/// Fails unless these are the network's weights, and all of them.
#[derive(Serialize, Deserialize)]
pub struct CheckWeights(pub Part);

impl Job for CheckWeights {
    type Output = ();

    fn run(self, host: &dyn Host) -> Result<()> {
        pretrained::check_weights(&host.read(&self.0)?)
    }
}

/// Runs the network on one image. Its tokens go back as the blob.
#[derive(Serialize, Deserialize)]
pub struct ExtractTokens {
    pub config: FeatureConfig,
    pub original: Original,
}

impl Job for ExtractTokens {
    type Output = ();

    fn run(self, host: &dyn Host) -> Result<()> {
        host.emit(&encode(&self.config.tokens(&self.original.picture(host)?, Purpose::Both)?));
        Ok(())
    }
}
