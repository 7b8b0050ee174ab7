//! The work that the page hands to its workers: typed jobs in, typed results out.
//!
//! A job carries all that it needs, with bulk data as parts of attached blobs, so any worker can run it and a worker
//! can be replaced at any time. Nothing here knows the browser: it is behind [`Host`].

pub mod exporting;
pub mod importing;
pub mod learning;
pub mod mapping;
pub mod preview;
mod store;

pub use store::{FeatureStore, ModelPart, Original};

use crate::imaging::Picture;
use crate::{Context, Result};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::io::{Read, Seek, SeekFrom, Write};

pub type Span = std::ops::Range<u64>;

/// Bytes of one of the blobs attached to a job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    pub blob: u32,
    pub span: Span,
}

impl Part {
    pub fn size(&self) -> u64 {
        self.span.end - self.span.start
    }
}

pub trait Host: Sync {
    /// The parts one after the other. Each call has a price of its own, whatever its size.
    fn read_joined(&self, parts: &[&Part]) -> Result<Vec<u8>>;

    fn read(&self, part: &Part) -> Result<Vec<u8>> {
        self.read_joined(&[part])
    }

    /// UTF-8, or what a byte order mark names.
    fn read_text(&self, part: &Part) -> Result<String>;

    /// Appends to the blob that goes back with the result, and returns where.
    fn emit(&self, bytes: &[u8]) -> Span;
    /// The camera frame, or the image decoded by the browser, that came with the job.
    fn frame(&self) -> Result<Picture>;
    /// A clock, for showing how fast a model is. No result depends on it.
    fn milliseconds(&self) -> f64;
}

pub trait Job: Into<Request> {
    type Output: Serialize + DeserializeOwned;

    fn run(self, host: &dyn Host) -> Result<Self::Output>;
}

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
        }

        $(impl From<$module::$job> for Request {
            fn from(job: $module::$job) -> Self {
                Self::$job(Box::new(job))
            }
        })+

        /// Runs an encoded request, and returns the encoded `Result` of its job.
        pub fn answer(request: &[u8], host: &dyn Host) -> Vec<u8> {
            match decode(request) {
                $(Ok(Request::$job(job)) => encode(&job.run(host)),)+
                Err(error) => encode(&Result::<()>::Err(error)),
            }
        }
    };
}

requests![
    importing::Probe,
    importing::Unpack,
    importing::ExtractFeatures,
    importing::ReadMasks,
    importing::ReadTable,
    importing::ReadLegend,
    importing::KeepFrame,
    importing::MakePaper,
    mapping::MakeSom,
    mapping::MakeIsomap,
    mapping::TryNeighbourhoods,
    mapping::Compare,
    mapping::FindSimilar,
    mapping::Flood,
    learning::Train,
    learning::OpenModel,
    learning::Repaint,
    learning::Populate,
    learning::Predict,
    learning::Evaluate,
    learning::Ask,
    learning::LabelEasy,
    learning::Propose,
    learning::Time,
    preview::Preview,
    preview::Magnify,
    preview::Inspect,
    preview::ClassifyFrame,
    exporting::Render,
    exporting::Features,
    exporting::Coco,
    exporting::Zip,
];

/// A part as a file that is read on demand, for zips too large to hold.
struct PartReader<'a> {
    host: &'a dyn Host,
    part: Part,
    position: u64,
}

impl Read for PartReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let start = self.part.span.start.saturating_add(self.position).min(self.part.span.end);
        let span = start..self.part.span.end.min(start + buffer.len() as u64);
        let bytes = self.host.read(&Part { blob: self.part.blob, span }).map_err(std::io::Error::other)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl Seek for PartReader<'_> {
    fn seek(&mut self, target: SeekFrom) -> std::io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => self.part.size().checked_add_signed(step),
        };
        self.position = position.ok_or(std::io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// Streams into the blob that goes back, so that a large result is never held whole.
struct Emitter<'a>(&'a dyn Host);

impl Write for Emitter<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.emit(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
