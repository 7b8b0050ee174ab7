//! Features from a pretrained network, DINOv2-small (Oquab et al. 2023).
//!
//! Its [`Tokens`] are made and kept apart from the fast families' rows, at their own resolution, and become columns of
//! each patch when full rows are read. A process has one network, which a program [`install`]s before it is needed.

mod pooling;
mod readout;
mod tiling;
mod tokenise;
mod tokens;
mod view;
mod weights;

pub(super) use readout::Readout;
pub use tokens::Tokens;
pub use weights::{SOURCE_SHA256, WEIGHTS_BYTES, WEIGHTS_FILE, WEIGHTS_HASH, check_weights, install, is_installed};
