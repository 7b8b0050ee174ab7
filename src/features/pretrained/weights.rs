//! The one file of weights that features are made with, and the network of this process.

use crate::network::Network;
use crate::{Result, ensure, error};
use std::sync::OnceLock;

/// Of the published float weights. Model files name the network by it.
pub const SOURCE_SHA256: &str = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1";

/// What [`crate::network::quantise`] makes of those.
pub const WEIGHTS_FILE: &str = "dinov2-small.safetensors";
pub const WEIGHTS_BYTES: usize = 22_862_360;
/// XXH3, 128 bits.
pub const WEIGHTS_HASH: u128 = 0x8e54_7ff8_b612_36c4_78ec_80b5_0cc0_b1fe;

static NETWORK: OnceLock<Network> = OnceLock::new();

pub fn check_weights(bytes: &[u8]) -> Result<()> {
    ensure!(
        bytes.len() == WEIGHTS_BYTES,
        "the network's weights are cut off or another file: {} bytes, and not {WEIGHTS_BYTES}",
        bytes.len()
    );
    ensure!(xxhash_rust::xxh3::xxh3_128(bytes) == WEIGHTS_HASH, "the network's weights are damaged or another file");
    Ok(())
}

/// Checks the bytes of [`WEIGHTS_FILE`], and keeps their network for the life of the process.
pub fn install(bytes: &[u8]) -> Result<()> {
    check_weights(bytes)?;
    if !is_installed() {
        let network = Network::from_bytes(bytes)?;
        NETWORK.get_or_init(|| network);
    }
    Ok(())
}

pub fn is_installed() -> bool {
    NETWORK.get().is_some()
}

pub(super) fn installed() -> Result<&'static Network> {
    NETWORK.get().ok_or_else(|| error!("these features need the pretrained network, and its weights are not loaded"))
}
