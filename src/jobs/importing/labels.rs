//! The plan of an import, and the masks that it finds.

use crate::exchange::mask_source::{MaskSource, PendingMask};
use crate::exchange::plan::{Entry, Files, Options, Plan};
use crate::jobs::{Host, Job, Part};
use crate::{Result, error};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;

/// The bytes of those entries that may be read, by their place among all.
pub type Parts = HashMap<usize, Part>;

struct Attached<'a> {
    host: &'a dyn Host,
    parts: &'a Parts,
}

impl Attached<'_> {
    fn part(&self, entry: usize) -> Result<&Part> {
        self.parts.get(&entry).ok_or_else(|| error!("it is of no kind that holds labels"))
    }
}

impl Files for Attached<'_> {
    fn bytes(&self, entry: usize) -> Result<Vec<u8>> {
        self.part(entry)?.read_file(self.host)
    }

    fn text(&self, entry: usize) -> Result<String> {
        self.part(entry)?.read_text_file(self.host)
    }
}

#[derive(Serialize, Deserialize)]
pub struct MakePlan {
    pub entries: Vec<Entry>,
    pub parts: Parts,
    pub options: Options,
}

impl Job for MakePlan {
    type Output = Plan;

    fn run(self, host: &dyn Host) -> Result<Plan> {
        Ok(Plan::new(&self.entries, &Attached { host, parts: &self.parts }, &self.options))
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadMasks {
    pub sources: Vec<MaskSource>,
    pub parts: Parts,
}

impl Job for ReadMasks {
    type Output = Vec<Result<PendingMask>>;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        let files = Attached { host, parts: &self.parts };
        Ok(MaskSource::read_all(&self.sources, |entry| files.bytes(entry)))
    }
}
