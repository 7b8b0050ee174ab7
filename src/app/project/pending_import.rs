//! Files whose plan of import waits for the person to check it.

use crate::platform::blobs::Slice;
use std::sync::Arc;
use textonic::exchange::mask_set::MaskSet;
use textonic::exchange::mask_source::PendingMask;
use textonic::exchange::plan::{Choice, Entry, Options, Plan};
use textonic::imaging::{Header, IntensityRange};
use textonic::jobs::Span;
use textonic::project::{FileId, ImageEntry, ImageId};

/// An image file whose headers have been read.
#[derive(Clone)]
pub struct ImageFile {
    pub name: String,
    pub id: FileId,
    /// The blob that it lies in, with others.
    pub pack: Slice,
    pub span: Span,
    /// One for each page.
    pub headers: Vec<Header>,
    pub range: Option<IntensityRange>,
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

#[derive(Clone)]
pub struct OfferedFile {
    pub name: String,
    pub bytes: Slice,
    pub picture: Option<ImageFile>,
    pub choice: Option<Choice>,
}

impl OfferedFile {
    pub fn entry(&self) -> Entry {
        let picture = self.picture.as_ref().map(|own| (own.id, own.headers.clone()));
        Entry { path: self.name.clone(), picture, is_in_project: false, choice: self.choice }
    }
}

/// What a plan is made from.
#[derive(Clone, Default)]
pub struct Offer {
    /// The plan's first entries.
    pub files: Vec<OfferedFile>,
    pub options: Options,
}

pub struct PendingImport {
    pub offer: Offer,
    pub plan: Plan,
    /// Those of the plan's masks that could be read, each with its place among them.
    pub masks: Vec<(usize, PendingMask)>,
    /// A line for each of the others.
    pub unread_masks: Vec<String>,
    /// Or why the masks do not go together.
    pub values: textonic::Result<MaskSet>,
}

/// The import that the dialog shows. Two are equal only if they are the same.
#[derive(Clone)]
pub struct ShownImport(pub Arc<PendingImport>);

impl PartialEq for ShownImport {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}
