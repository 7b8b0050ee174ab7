//! What kind of file each dropped one is.

use crate::Result;
use crate::exchange::bundle;
use crate::imaging::{self, Header, IntensityRange};
use crate::jobs::{Host, Job, Part, Span};
use crate::model::Model;
use crate::project::FileId;
use serde::{Deserialize, Serialize};

/// Tells what each file is. A file that cannot be read gets an error of its own, and the others go on.
#[derive(Serialize, Deserialize)]
pub struct Probe {
    /// By name.
    pub files: Vec<(String, Part)>,
    /// Whether the images go back in the blob, as a copy that no longer depends on the disk.
    pub copies: bool,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub enum Probed {
    Image {
        file: FileId,
        copy: Option<Span>,
        /// One for each page.
        headers: Vec<Header>,
        range: Option<IntensityRange>,
    },
    /// An image that only the browser can decode.
    NeedsBrowser,
    Zip,
    Model,
    /// Neither an image by its content, nor by its name.
    Other,
}

impl Job for Probe {
    type Output = Vec<Result<Probed>>;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        let parts: Vec<&Part> = self.files.iter().map(|(_, part)| part).collect();
        let total: u64 = parts.iter().map(|part| part.size()).sum();
        // One unreadable file fails the joint read, and reading them singly then tells which.
        let joined = if total <= Self::BYTES_AT_ONCE { host.read_joined(&parts).ok() } else { None };
        let mut unread = joined.as_deref();
        let mut results = Vec::new();
        for (name, part) in &self.files {
            results.push(match &mut unread {
                Some(unread) => {
                    let bytes = unread.split_off(..part.size() as usize).unwrap_or_default();
                    self.probe(host, name, part, bytes)
                }
                None => {
                    let span = part.span.start..part.span.start + part.size().min(Self::BYTES_AT_ONCE);
                    host.read(&Part { span, ..*part }).and_then(|start| self.probe(host, name, part, &start))
                }
            });
        }
        Ok(results)
    }
}

impl Probe {
    /// Small files are read together up to this size, and of a larger one only this much until it proves an image.
    pub const BYTES_AT_ONCE: u64 = 6_000_000;

    /// `start` is the beginning of the part, or all of it.
    fn probe(&self, host: &dyn Host, name: &str, part: &Part, start: &[u8]) -> Result<Probed> {
        let signature = &start[..start.len().min(imaging::SIGNATURE_BYTES)];
        if bundle::is_zip(start) {
            Ok(Probed::Zip)
        } else if Model::is_file(start) {
            Ok(Probed::Model)
        } else if imaging::needs_browser(start) {
            Ok(Probed::NeedsBrowser)
        } else if !imaging::is_image(signature) && !imaging::is_image_name(name) {
            Ok(Probed::Other)
        } else if part.size() > start.len() as u64 {
            self.survey(host, &part.read_file(host)?)
        } else {
            self.survey(host, start)
        }
    }

    fn survey(&self, host: &dyn Host, bytes: &[u8]) -> Result<Probed> {
        let (headers, range) = imaging::survey(bytes)?;
        let copy = if self.copies { Some(host.emit(bytes)) } else { None };
        Ok(Probed::Image { file: FileId::of(bytes), copy, headers, range })
    }
}
