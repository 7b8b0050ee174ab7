//! Files on their way in, before and after it is known what they are.

use crate::platform::blobs::Slice;
use crate::platform::browser::PickedFile;
use crate::store::originals::Pack;
use textonic::project::Document;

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
}

/// A project file that has been checked whole.
pub struct ProjectFile {
    pub name: String,
    pub document: Document,
    pub originals: Pack,
    /// The camera's log and the frames of its alarms, by their paths.
    pub live_log: Vec<(String, Slice)>,
}
