//! Labels that other tools wrote: masks, their legend, and tables.

use crate::Result;
use crate::exchange::label_table::LabelTable;
use crate::exchange::legend::{self, Legend};
use crate::exchange::mask_classes::PendingMask;
use crate::jobs::{Host, Job, Part};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
pub struct ReadMasks(pub Vec<Part>);

impl Job for ReadMasks {
    type Output = Vec<Result<PendingMask>>;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        Ok(self.0.iter().map(|part| PendingMask::decode(&part.read_file(host)?)).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadTable(pub Part);

impl Job for ReadTable {
    type Output = LabelTable;

    fn run(self, host: &dyn Host) -> Result<LabelTable> {
        LabelTable::parse(&self.0.read_text_file(host)?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadLegend(pub Part);

impl Job for ReadLegend {
    type Output = Legend;

    fn run(self, host: &dyn Host) -> Result<Legend> {
        legend::parse_legend(&self.0.read_text_file(host)?)
    }
}
