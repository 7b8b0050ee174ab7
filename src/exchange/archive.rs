//! The project file: a zip of the records and the original images.

use crate::exchange::bundle::Bundle;
use crate::exchange::file_count::check_image_count;
use crate::project::{Document, FileId, format};
use crate::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;
use std::io::{Read, Seek};

pub const EXTENSION: &str = "textonic-project";
/// The folder for the camera's log and the frames of its alarms.
pub const LIVE: &str = "live/";
const MANIFEST: &str = "textonic.json";
const KIND: &str = "textonic-project";

#[derive(Serialize, Deserialize)]
struct Manifest {
    format: String,
    version: u32,
    name: String,
    /// How many records follow, so that a file that lost some is not taken for a smaller project.
    records: usize,
}

/// Where an original image is in the zip.
pub fn file_path(file: FileId) -> String {
    format!("files/{file}")
}

/// Every entry of the zip but the originals, as (path, text).
pub fn texts(name: &str, records: &[crate::project::Record]) -> Vec<(String, String)> {
    let saved =
        records.iter().map(format::encode).filter_map(|(key, text)| Some((format!("records/{key}.json"), text?)));
    let saved: Vec<_> = saved.collect();
    let manifest = Manifest { format: KIND.into(), version: format::VERSION, name: name.into(), records: saved.len() };
    [(MANIFEST.into(), serde_json::to_string(&manifest).unwrap_or_default())].into_iter().chain(saved).collect()
}

/// The entries of a project file that [`texts`] made, and which originals are beside them.
pub struct Contents {
    manifest: String,
    records: Vec<(String, String)>,
    files: Vec<FileId>,
}

impl Contents {
    /// The project's name and its document, if all of it is there.
    pub fn parse(self) -> Result<(String, Document)> {
        let manifest: Manifest = serde_json::from_str(&self.manifest).about("damaged")?;
        ensure!(manifest.format == KIND, "not a Textonic project");
        format::check_version(manifest.version)?;
        let count = self.records.len();
        ensure!(count == manifest.records, "damaged: it holds {count} of {} records", manifest.records);
        let document = format::decode_document(self.records)?;
        let present: HashSet<FileId> = self.files.into_iter().collect();
        for (id, entry) in &document.images {
            ensure!(present.contains(&id.file), "damaged: the image {} is missing", entry.name);
        }
        Ok((manifest.name, document))
    }
}

pub struct ProjectFile<R>(Bundle<R>);

impl<R: Read + Seek> ProjectFile<R> {
    pub fn is_in(bundle: &Bundle<R>) -> bool {
        bundle.contains(MANIFEST)
    }

    pub fn open(bundle: Bundle<R>) -> Result<Self> {
        ensure!(Self::is_in(&bundle), "not a Textonic project: it has no {MANIFEST}");
        Ok(Self(bundle))
    }

    fn text(&mut self, path: &str) -> Result<String> {
        String::from_utf8(self.0.read(path)?).about("damaged")
    }

    pub fn contents(&mut self) -> Result<Contents> {
        let mut contents = Contents { manifest: self.text(MANIFEST)?, records: Vec::new(), files: Vec::new() };
        let paths = self.0.names();
        check_image_count(paths.iter().filter(|path| path.starts_with("records/images/")).count())?;
        for path in paths {
            if let Some(key) = path.strip_prefix("records/").and_then(|name| name.strip_suffix(".json")) {
                contents.records.push((key.into(), self.text(&path)?));
            }
            contents.files.extend(path.strip_prefix("files/").and_then(FileId::from_hex));
        }
        Ok(contents)
    }

    /// The entries below [`LIVE`], by their paths within it.
    pub fn live_entries(&mut self) -> impl Iterator<Item = Result<(String, Vec<u8>)>> {
        let paths = self.0.names().into_iter().filter(|path| path.starts_with(LIVE));
        paths.map(|path| Ok((path[LIVE.len()..].into(), self.0.read(&path)?)))
    }

    pub fn original(&mut self, file: FileId) -> Result<Vec<u8>> {
        let bytes = self.0.read(&file_path(file))?;
        ensure!(FileId::of(&bytes) == file, "damaged: the image {file} has been changed");
        Ok(bytes)
    }
}
