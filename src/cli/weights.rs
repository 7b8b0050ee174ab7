//! The pretrained network's weights: from `--weights`, or fetched once from the model hub and converted to 8 bits.

use crate::args::WeightsArgs;
use crate::hub;
use crate::inputs;
use crate::output::{say, write_file};
use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};
use std::path::Path;
use textonic::features::FeatureConfig;
use textonic::features::pretrained::{self, SOURCE_SHA256, WEIGHTS_FILE, WEIGHTS_HASH};

const PUBLISHED: hub::File = hub::File {
    repository: "facebook/dinov2-small",
    revision: "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    name: "model.safetensors",
    bytes: 88_249_960,
};

/// `textonic weights`
pub fn run(args: &WeightsArgs, given: Option<&Path>) -> Result<()> {
    write_file(&args.output.join(WEIGHTS_FILE), &obtain(given)?)
}

/// Installs the network if these features need it. Otherwise nothing is read or fetched.
pub fn load_for(config: &FeatureConfig, given: Option<&Path>) -> Result<()> {
    if config.uses_network() {
        pretrained::install(&obtain(given)?)?;
    }
    Ok(())
}

/// The bytes of [`WEIGHTS_FILE`].
fn obtain(given: Option<&Path>) -> Result<Vec<u8>> {
    let Some(path) = given else {
        return from_hub().context("the network's weights could not be fetched; give a file with --weights");
    };
    let bytes = inputs::read(path)?;
    if is_published(&bytes) {
        return convert(&bytes);
    }
    pretrained::check_weights(&bytes).with_context(|| path.display().to_string())?;
    Ok(bytes)
}

/// A cached file that is missing, cut off or wrong is made again.
fn from_hub() -> Result<Vec<u8>> {
    let path = hub::assets_folder()?.join(format!("textonic/{WEIGHTS_HASH:032x}/{WEIGHTS_FILE}"));
    if let Ok(bytes) = std::fs::read(&path)
        && pretrained::check_weights(&bytes).is_ok()
    {
        return Ok(bytes);
    }
    let bytes = convert(&published()?)?;
    keep(&path, &bytes);
    Ok(bytes)
}

fn published() -> Result<Vec<u8>> {
    let path = PUBLISHED.cache_path()?;
    if let Ok(bytes) = std::fs::read(&path)
        && is_published(&bytes)
    {
        return Ok(bytes);
    }
    say(format_args!("Fetching {} (Meta AI, Apache-2.0), {} MB.", PUBLISHED.repository, PUBLISHED.bytes / 1_000_000));
    let bytes = PUBLISHED.download()?;
    ensure!(is_published(&bytes), "the model hub sent a cut-off or wrong file");
    keep(&path, &bytes);
    Ok(bytes)
}

/// A cache that cannot be written only costs time.
fn keep(path: &Path, bytes: &[u8]) {
    if let Err(error) = write_file(path, bytes) {
        say(format_args!("warning: {error:#}"));
    }
}

fn is_published(bytes: &[u8]) -> bool {
    bytes.len() == PUBLISHED.bytes && format!("{:x}", Sha256::digest(bytes)) == SOURCE_SHA256
}

fn convert(published: &[u8]) -> Result<Vec<u8>> {
    let bytes = textonic::network::quantise(published)?;
    pretrained::check_weights(&bytes).context("converting to 8 bits")?;
    Ok(bytes)
}
