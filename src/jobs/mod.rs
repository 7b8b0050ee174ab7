//! The work that the page hands to its workers: typed jobs in, typed results out.
//!
//! A job carries all that it needs, with bulk data as parts of attached blobs, so any worker can run it and a worker
//! can be replaced at any time. Nothing here knows the browser: it is behind [`Host`].

mod cache;
pub mod camera;
pub mod defects;
pub mod exporting;
mod host;
pub mod importing;
pub mod learning;
pub mod mapping;
pub mod measuring;
pub mod network;
mod opaque;
pub mod opening;
pub mod overlay;
pub mod preview;
pub mod rasterising;
mod store;

pub use cache::Caches;
pub use host::{Host, Part, Span};
pub use opaque::Opaque;
pub use store::{FeatureStore, ModelPart, Original, Pack, PackedImage, PackedTokens};

use crate::{Context, Result};
use host::{Emitter, PartReader};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

/// A piece of work for a worker. To add one, implement this and name it in `requests!` below.
pub trait Job: Into<Request> {
    type Output: Serialize + DeserializeOwned;

    fn run(self, host: &dyn Host) -> Result<Self::Output>;
}

/// The form in which requests, results and packed features travel. It is not meant to outlast one version.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    postcard::to_stdvec(value).expect("messages hold nothing that postcard cannot")
}

pub fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    postcard::from_bytes(bytes).about("unreadable data")
}

macro_rules! requests {
    ($($module:ident::$job:ident),+ $(,)?) => {
        #[derive(Serialize, Deserialize)]
        pub enum Request {
            $($job(Box<$module::$job>),)+
            /// A job that runs the pretrained network. A worker reads the weights only for the first of these.
            WithNetwork { weights: Part, request: Box<Request> },
        }

        $(impl From<$module::$job> for Request {
            fn from(job: $module::$job) -> Self {
                Self::$job(Box::new(job))
            }
        })+

        impl Request {
            /// The encoded `Result` of the job, unless it could not be begun.
            fn run(self, host: &dyn Host) -> Result<Vec<u8>> {
                match self {
                    $(Self::$job(job) => Ok(encode(&job.run(host))),)+
                    Self::WithNetwork { weights, request } => {
                        network::install(&weights, host)?;
                        request.run(host)
                    }
                }
            }
        }
    };
}

/// Runs an encoded request, and returns the encoded `Result` of its job.
pub fn answer(request: &[u8], host: &dyn Host) -> Vec<u8> {
    let outcome = decode::<Request>(request).and_then(|request| request.run(host));
    outcome.unwrap_or_else(|error| encode(&Result::<()>::Err(error)))
}

requests![
    importing::Probe,
    importing::Unpack,
    importing::ExtractFeatures,
    importing::ReadMasks,
    importing::MakePlan,
    importing::KeepFrame,
    importing::MakePaper,
    network::CheckWeights,
    network::ExtractTokens,
    opening::ParseRecords,
    opening::ReadHeaders,
    rasterising::LabelPatches,
    overlay::DrawOverlay,
    mapping::MakeSom,
    mapping::MakeIsomap,
    mapping::TryNeighbourhoods,
    mapping::Compare,
    mapping::FindSimilar,
    mapping::Flood,
    learning::Train,
    learning::OpenModel,
    learning::Reframe,
    learning::Repaint,
    learning::Populate,
    learning::Predict,
    learning::Evaluate,
    learning::Ask,
    learning::LabelEasy,
    learning::Propose,
    learning::Time,
    defects::LearnGood,
    defects::AdjustDetector,
    defects::InspectParts,
    defects::SortFlaws,
    defects::MakeParts,
    preview::Preview,
    preview::ShowChannels,
    preview::Magnify,
    preview::Inspect,
    camera::ClassifyFrame,
    camera::ClassifyStill,
    camera::KeepStill,
    camera::ShowStill,
    camera::FilterMask,
    measuring::Measure,
    measuring::WriteObjects,
    exporting::Render,
    exporting::Features,
    exporting::Coco,
    exporting::Pages,
    exporting::Zip,
];
