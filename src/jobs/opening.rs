//! The job that reads a project from the browser's storage.

use super::{Host, Job};
use crate::Result;
use crate::project::{Document, format};
use serde::{Deserialize, Serialize};

/// Parses a project's saved (key, text) records, and checks that they fit together.
#[derive(Serialize, Deserialize)]
pub struct ParseRecords(pub Vec<(String, String)>);

impl Job for ParseRecords {
    type Output = Document;

    fn run(self, _: &dyn Host) -> Result<Document> {
        format::decode_document(self.0)
    }
}
