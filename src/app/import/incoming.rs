//! Files on their way in, before and after it is known what they are.

use crate::platform::blobs::{Attachments, Slice};
use crate::platform::browser::PickedFile;
use crate::platform::pool::Pool;
use crate::store::originals::Pack;
use textonic::Result;
use textonic::exchange::label_table::LabelTable;
use textonic::imaging::{Header, IntensityRange};
use textonic::jobs::importing::ReadTable;
use textonic::project::{Document, FileId, ImageEntry, ImageId};

#[derive(Clone)]
pub struct Incoming {
    pub name: String,
    pub bytes: Slice,
    /// Seconds since 1970, for an image that does not say when it was taken.
    pub modified: Option<i64>,
}

impl Incoming {
    pub fn new(name: impl Into<String>, bytes: Slice) -> Self {
        Self { name: name.into(), bytes, modified: None }
    }

    pub fn all(files: Vec<PickedFile>) -> Vec<Self> {
        let incoming = |PickedFile { path, file }| Self {
            name: path,
            modified: Some((file.last_modified() / 1000.0) as i64),
            bytes: Slice::whole(file.into()),
        };
        files.into_iter().map(incoming).collect()
    }

    pub(super) async fn read_table(&self, pool: Pool) -> Result<LabelTable> {
        let mut attachments = Attachments::default();
        pool.run(ReadTable(attachments.add(&self.bytes)), attachments).await
    }
}

/// An image file whose headers have been read.
pub struct ImageFile {
    pub name: String,
    pub id: FileId,
    /// The blob that it lies in, with others.
    pub(super) pack: Slice,
    pub(super) span: textonic::jobs::Span,
    /// One for each page.
    pub(super) headers: Vec<Header>,
    pub(super) range: Option<IntensityRange>,
}

impl ImageFile {
    pub fn bytes(&self) -> Slice {
        self.pack.at(self.span.clone())
    }

    pub fn pages(&self) -> impl Iterator<Item = (ImageId, ImageEntry)> {
        let pages = self.headers.len() as u32;
        (0..).zip(self.headers.iter().cloned()).map(move |(page, header)| {
            let entry = ImageEntry { name: self.name.clone(), pages, header, ..ImageEntry::default() };
            (ImageId { file: self.id, page }, entry)
        })
    }
}

impl From<ImageFile> for Incoming {
    fn from(file: ImageFile) -> Self {
        let bytes = file.bytes();
        Self::new(file.name, bytes)
    }
}

/// A project file that has been checked whole.
pub struct ProjectFile {
    pub name: String,
    pub document: Document,
    pub originals: Pack,
    /// The camera's log and the frames of its alarms, by their paths.
    pub live_log: Vec<(String, Slice)>,
}
