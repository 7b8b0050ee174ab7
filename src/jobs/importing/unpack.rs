//! Zips of loose files, and project files.

use crate::exchange::archive::ProjectFile;
use crate::exchange::bundle::Bundle;
use crate::exchange::names;
use crate::jobs::{Host, Job, Part, PartReader, Span};
use crate::project::{Document, FileId};
use crate::{Result, work};
use serde::{Deserialize, Serialize};
use std::io::{Read, Seek};

/// Unpacks a zip into the blob.
#[derive(Serialize, Deserialize)]
pub struct Unpack(pub Part);

#[derive(Serialize, Deserialize)]
pub enum Unpacked {
    Project {
        name: String,
        document: Box<Document>,
        /// The original of each of its files.
        files: Vec<(FileId, Span)>,
        /// The camera's log and alarms, by path.
        live: Vec<(String, Span)>,
    },
    /// By path. A damaged file gets an error of its own.
    Files(Vec<(String, Result<Span>)>),
}

impl Job for Unpack {
    type Output = Unpacked;

    fn run(self, host: &dyn Host) -> Result<Unpacked> {
        let bundle = Bundle::open(PartReader::buffered(host, self.0))?;
        if ProjectFile::is_in(&bundle) {
            unpack_project(ProjectFile::open(bundle)?, host)
        } else {
            Ok(unpack_files(bundle, host))
        }
    }
}

fn unpack_files(mut bundle: Bundle<impl Read + Seek>, host: &dyn Host) -> Unpacked {
    let names: Vec<String> = bundle.names().into_iter().filter(|name| !names::is_clutter(name)).collect();
    let mut files = Vec::new();
    for name in &names {
        work::report("Unpacking", files.len(), names.len());
        let span = bundle.read(name).map(|bytes| host.emit(&bytes));
        files.push((name.replace('\\', "/"), span));
    }
    Unpacked::Files(files)
}

fn unpack_project(mut project: ProjectFile<impl Read + Seek>, host: &dyn Host) -> Result<Unpacked> {
    let contents = project.contents()?;
    let mut files = Vec::new();
    for &file in &contents.files {
        work::report("Opening the project", files.len(), contents.files.len());
        files.push((file, host.emit(&project.original(file)?)));
    }
    let mut live = Vec::new();
    for entry in project.live_entries() {
        let (path, bytes) = entry?;
        live.push((path, host.emit(&bytes)));
    }
    let (name, document) = contents.parse()?;
    Ok(Unpacked::Project { name, document: Box::new(document), files, live })
}
