//! Reads each form of DATA into a document, as if a person had dropped it on the page.

use crate::args::ImportArgs;
use crate::import::{self, Imported};
use crate::inputs;
use crate::listing::Listing;
use anyhow::{Context, Result};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::sync::{Arc, Mutex};
use textonic::exchange::archive::ProjectFile;
use textonic::exchange::bundle::{self, Bundle};
use textonic::exchange::plan::Files;
use textonic::exchange::workbook;
use textonic::imaging::mask::MaskValue;
use textonic::imaging::{self, Picture};
use textonic::project::{Document, FileId, ImageId};

pub struct Dataset {
    pub document: Document,
    /// The values of its masks that are no class, if it has masks.
    pub unlabelled: Option<Vec<MaskValue>>,
    originals: Originals,
    /// The file of several pages that was read last, as its pages come one after the other.
    stack: Mutex<Option<Stack>>,
}

struct Stack {
    file: FileId,
    bytes: Arc<Vec<u8>>,
}

enum Originals {
    /// With each file's place in the listing.
    Files(Box<Listing>, BTreeMap<FileId, usize>),
    Project(Box<Mutex<ProjectFile<BufReader<File>>>>),
}

impl Dataset {
    /// `taught` is the data set that this one tests a model of.
    pub fn open(data: &Path, args: &ImportArgs, taught: Option<&Self>) -> Result<Self> {
        let open = || {
            let is_zip =
                bundle::is_zip(&inputs::read_start(data)) && !workbook::is_workbook_name(&data.to_string_lossy());
            let listing = if data.is_dir() {
                Listing::of_folder(data)
            } else if is_zip {
                let zip = Bundle::open(BufReader::new(File::open(data)?))?;
                if ProjectFile::is_in(&zip) {
                    return Self::of_project(ProjectFile::open(zip)?);
                }
                Listing::of_zip(data, zip)?
            } else {
                Listing::of_file(data)?
            };
            let classes = taught.map_or(&[][..], |taught| &taught.document.classes);
            let known = taught.map(|taught| import::Known { classes, unlabelled: taught.unlabelled.as_deref() });
            let Imported { document, entries, unlabelled } = import::run(&listing, args, known)?;
            let originals = Originals::Files(listing.into(), entries);
            Ok(Self { document, unlabelled, originals, stack: Mutex::default() })
        };
        open().with_context(|| data.display().to_string())
    }

    fn of_project(mut project: ProjectFile<BufReader<File>>) -> Result<Self> {
        let (_, document) = project.contents()?.parse()?;
        let originals = Originals::Project(Box::new(Mutex::new(project)));
        Ok(Self { document, unlabelled: None, originals, stack: Mutex::default() })
    }

    pub fn picture(&self, id: ImageId) -> Result<Picture> {
        let entry = &self.document.images[&id];
        let bytes = if entry.pages == 1 { Arc::new(self.read(id.file)?) } else { self.read_stack(id.file)? };
        let decode = if entry.header.is_split { imaging::decode_split } else { imaging::decode };
        decode(&bytes, id.page as usize).with_context(|| entry.title(id))
    }

    fn read(&self, file: FileId) -> Result<Vec<u8>> {
        match &self.originals {
            Originals::Files(listing, entries) => {
                listing.bytes(entries[&file]).with_context(|| listing.name(entries[&file]))
            }
            Originals::Project(project) => Ok(project.lock().expect("no reader panics").original(file)?),
        }
    }

    fn read_stack(&self, file: FileId) -> Result<Arc<Vec<u8>>> {
        let mut last = self.stack.lock().expect("no reader panics");
        if let Some(stack) = &*last
            && stack.file == file
        {
            return Ok(stack.bytes.clone());
        }
        // The last one goes first, so that two large stacks are not held at once.
        *last = None;
        let bytes = Arc::new(self.read(file)?);
        *last = Some(Stack { file, bytes: bytes.clone() });
        Ok(bytes)
    }

    pub fn is_project(&self) -> bool {
        matches!(self.originals, Originals::Project(_))
    }
}
