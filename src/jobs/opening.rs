//! The jobs that read a project from the browser's storage.

use super::{Host, Job, Part};
use crate::Result;
use crate::imaging::{self, Header};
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

/// Reads the headers of a project's files again, for [`Document::settle_headers`].
#[derive(Serialize, Deserialize)]
pub struct ReadHeaders(pub Vec<Part>);

impl Job for ReadHeaders {
    type Output = Vec<Result<Vec<Header>>>;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        Ok(self.0.iter().map(|file| imaging::survey_split(&host.read(file)?)).collect())
    }
}
