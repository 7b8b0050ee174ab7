//! Images that come from no file, as PNGs that are then imported like any other.

use crate::imaging::{self, Framing, synthetic::Paper};
use crate::jobs::{Host, Job, Span};
use crate::{Result, work};
use serde::{Deserialize, Serialize};

/// Saves the attached frame as a PNG, which holds exactly the pixels that classifying the frame would see.
#[derive(Serialize, Deserialize)]
pub struct KeepFrame(pub Framing);

impl Job for KeepFrame {
    type Output = ();

    fn run(self, host: &dyn Host) -> Result<()> {
        let frame = self.0.apply(host.frame()?);
        host.emit(&imaging::encode_png(&frame, None)?);
        Ok(())
    }
}

/// Draws sheets of simulated paper as PNGs.
#[derive(Serialize, Deserialize)]
pub struct MakePaper(pub Vec<Paper>);

impl Job for MakePaper {
    type Output = Vec<Span>;

    fn run(self, host: &dyn Host) -> Result<Vec<Span>> {
        work::try_map("Making paper", self.0.len(), |index| {
            let png = imaging::encode_png(&self.0[index].picture(), None)?;
            Ok(host.emit(&png))
        })
    }
}
