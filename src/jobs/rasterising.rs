//! The job that turns run-length layers into a label for each patch.

use super::{Host, Job};
use crate::Result;
use crate::labels::{Layer, Layout, Run};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// For each image, the labels of its patches. They come as runs, which are quicker to send and to read.
#[derive(Serialize, Deserialize)]
pub struct LabelPatches(pub Vec<(Layout, Arc<Layer>)>);

impl Job for LabelPatches {
    type Output = Vec<Vec<Run>>;

    fn run(self, _: &dyn Host) -> Result<Self::Output> {
        let runs = |(layout, layer): &(Layout, Arc<Layer>)| {
            layer.patch_labels(layout).chunk_by(|a, b| a == b).map(|run| (run.len() as u32, run[0])).collect()
        };
        Ok(self.0.iter().map(runs).collect())
    }
}
