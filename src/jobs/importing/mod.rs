//! Jobs that read what a person drops on the page.

mod features;
mod labels;
mod pictures;
mod probe;
mod unpack;

pub(super) use features::preview;
pub use features::{ExtractFeatures, Extracted, ImageToExtract, MIN_PREVIEW_SIDE};
pub use labels::{MakePlan, Parts, ReadMasks};
pub use pictures::{KeepFrame, MakePaper};
pub use probe::{Probe, Probed};
pub use unpack::{Unpack, Unpacked};
