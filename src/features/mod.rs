//! The LBP family and colour, gathered over patches.

mod band;
mod centiles;
mod completed;
mod config;
pub mod inspection;
pub mod lab;
mod lbp;
mod mapping;
pub mod material;
pub mod pooling;
mod proposal;
mod reader;
mod ring;
mod scene;
mod smooth;
mod spec;
mod syntax;
mod tally;
mod transform;
mod variants;

pub use config::{Crop, FeatureConfig, ImageFeatures, Purpose, Scale};
pub use lbp::{Operator, prepared};
pub use mapping::{Mapper, Mapping};
pub use reader::{FeatureReader, FeatureSource};
pub use ring::Ring;
pub use spec::{Family, FeatureSpec, PRESETS, Preset};
pub use transform::{FeatureTransform, IMAGES_FOR_POSITION};
