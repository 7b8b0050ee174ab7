//! The part of monitoring that reads pixels, and so belongs in a worker.

use crate::Result;
use crate::features::Purpose;
use crate::imaging::{Mask, Picture};
use crate::model::{Answer, Inspection, Model, Novelty};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;

/// The longer side of a frame's mask, in pixels. It is only laid over the video, and is made for every frame.
const MASK_SIDE: usize = 320;

/// What classifying a frame needs to know of the frames before it. [`Monitor::plan`](super::Monitor::plan) makes it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct FramePlan {
    /// A frame with a higher novelty score may raise an alarm, so a snapshot of it should be kept.
    pub snapshot_above: Option<f32>,
}

/// What the model makes of one frame.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Observation {
    /// For each of the model's classes its probability, or with patches its share of the unfiltered mask.
    pub shares: Vec<f32>,
    pub novelty: Novelty,
    /// Whether the frame passed the plan's `snapshot_above`.
    pub needs_snapshot: bool,
    /// From a model that finds defects. To the monitor a good part is the one class, and a defect is unknown.
    pub inspection: Option<Box<Inspection>>,
}

impl FramePlan {
    /// Also the unfiltered mask, if the model segments.
    pub fn classify(self, model: &Model, frame: &Picture) -> Result<(Observation, Option<Mask>)> {
        let features = model.config.extract(frame, Purpose::Answering)?;
        let size = Picture::fitted_size(frame.width, frame.height, MASK_SIDE);
        let (answer, novelty) = model.examine(&features, &|| Ok(Cow::Borrowed(frame)), size)?;
        let novelty = novelty.unwrap_or_default();
        let needs_snapshot = self.snapshot_above.is_some_and(|threshold| novelty.score > threshold);
        match answer {
            Answer::Class(verdict) => {
                Ok((Observation { shares: verdict.probabilities, novelty, needs_snapshot, inspection: None }, None))
            }
            Answer::Mask(mask) => {
                let areas = model.areas(&mask, &features, size);
                let shares = areas.shares().map(|share| share as f32).collect();
                Ok((Observation { shares, novelty, needs_snapshot, inspection: None }, Some(mask)))
            }
            Answer::Inspection(inspection) => {
                Ok((Observation { shares: vec![1.0], novelty, needs_snapshot, inspection: Some(inspection) }, None))
            }
        }
    }
}
