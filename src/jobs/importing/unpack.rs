//! Zips of loose files, and project files.

use crate::exchange::archive::ProjectFile;
use crate::exchange::bundle::Bundle;
use crate::exchange::file_count::check_file_count;
use crate::exchange::label_table::{Contents, LabelTable};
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
            unpack_files(bundle, host)
        }
    }
}

fn unpack_files(mut bundle: Bundle<impl Read + Seek>, host: &dyn Host) -> Result<Unpacked> {
    let all_names = bundle.names();
    let names: Vec<&str> = all_names.iter().map(String::as_str).filter(|name| !names::is_clutter(name)).collect();
    if check_file_count(&names, false).is_err() {
        let mut tables = names.iter().filter(|name| names::is_table_name(name));
        check_file_count(&names, tables.any(|name| may_name_masks(&mut bundle, name)))?;
    }
    let mut files = Vec::new();
    for name in &names {
        work::report("Unpacking", files.len(), names.len());
        let span = bundle.read(name).map(|bytes| host.emit(&bytes));
        files.push((name.replace('\\', "/"), span));
    }
    Ok(Unpacked::Files(files))
}

/// A table in UTF-16 can only be read once it is unpacked. One that is damaged is reported then.
fn may_name_masks(bundle: &mut Bundle<impl Read + Seek>, table: &str) -> bool {
    let has_masks = |text: &str| LabelTable::parse(text).is_ok_and(|table| table.contents == Contents::Masks);
    bundle.read(table).is_ok_and(|bytes| str::from_utf8(&bytes).map_or(true, has_masks))
}

fn unpack_project(mut project: ProjectFile<impl Read + Seek>, host: &dyn Host) -> Result<Unpacked> {
    let (name, document) = project.contents()?.parse()?;
    let originals = document.files();
    let mut files = Vec::new();
    for &file in &originals {
        work::report("Opening the project", files.len(), originals.len());
        files.push((file, host.emit(&project.original(file)?)));
    }
    let mut live = Vec::new();
    for entry in project.live_entries() {
        let (path, bytes) = entry?;
        live.push((path, host.emit(&bytes)));
    }
    Ok(Unpacked::Project { name, document: Box::new(document), files, live })
}
