//! From pixels to rows of features, in named blocks of columns.
//!
//! A [`FeatureConfig`] crops and scales a picture and cuts it into patches. Its [`FeatureSpec`] lists the families to
//! compute, each of which declares its [`Block`]s. Training, maps and co-training choose among the blocks by what they
//! declare, and never ask which family they came from.

mod band;
mod block;
mod channels;
mod completed;
mod config;
mod exposure;
mod families;
mod family;
pub mod filter_bank;
mod fingerprint;
mod full_rows;
pub mod inspection;
pub mod lab;
pub mod levelling;
mod map_transform;
mod mapping;
mod operator;
pub mod pretrained;
mod proposal;
mod reader;
mod ring;
mod smooth;
mod spec;
mod syntax;
mod tally;
mod transform;
mod views;
mod working;

pub use block::{Block, Blocks, Kind, Resolution, Role};
pub use channels::{Channel, Channels};
pub use config::{Crop, FeatureConfig, ImageFeatures, Purpose, Scale, Signal};
pub use exposure::{Exposure, TaughtExposure};
pub use families::{PRESETS, family_names};
pub use family::{Input, Preset};
pub use fingerprint::Fingerprint;
pub use full_rows::FullRows;
pub use map_transform::{MIN_IMAGES_FOR_POSITION, is_upright};
pub use mapping::{Mapper, Mapping};
pub use operator::{Operator, prepared};
pub use pretrained::Tokens;
pub use reader::{FeatureReader, FeatureSource, InMemory};
pub use ring::Ring;
pub use smooth::to_byte;
pub use spec::FeatureSpec;
pub use transform::FeatureTransform;
