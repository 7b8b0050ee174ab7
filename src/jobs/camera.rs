//! Jobs on the frames of a camera.

use super::{Host, Job, ModelPart, Opaque};
use crate::Result;
use crate::imaging::{self, Framing, Mask};
use crate::learn::monitor::{FramePlan, MaskFilter, Observation};
use serde::{Deserialize, Serialize};

/// Classifies the attached frame. If the plan wants a snapshot of it, that goes back in the blob as a PNG.
#[derive(Serialize, Deserialize)]
pub struct ClassifyFrame {
    pub model: ModelPart,
    pub framing: Framing,
    pub plan: FramePlan,
}

#[derive(Serialize, Deserialize)]
pub struct ClassifiedFrame {
    pub observation: Observation,
    /// For [`FilterMask`], if the model segments.
    pub raw_mask: Option<Opaque<Mask>>,
}

impl Job for ClassifyFrame {
    type Output = ClassifiedFrame;

    fn run(self, host: &dyn Host) -> Result<ClassifiedFrame> {
        let model = self.model.load(host)?;
        let frame = self.framing.apply(host.frame()?);
        let (observation, mask) = self.plan.classify(&model, &frame)?;
        if observation.needs_snapshot {
            host.emit(&imaging::encode_png(&frame, None)?);
        }
        Ok(ClassifiedFrame { observation, raw_mask: mask.as_ref().map(Opaque::of) })
    }
}

/// One step of the mask filter. It is a job of its own because frames are classified side by side, while the filter
/// must see them one after the other.
#[derive(Serialize, Deserialize)]
pub struct FilterMask {
    /// As the step before left it. Without one, the filter starts afresh.
    pub filter: Option<Opaque<MaskFilter>>,
    pub raw_mask: Opaque<Mask>,
}

#[derive(Serialize, Deserialize)]
pub struct FilteredMask {
    pub filter: Opaque<MaskFilter>,
    pub mask: Mask,
}

impl Job for FilterMask {
    type Output = FilteredMask;

    fn run(self, _: &dyn Host) -> Result<FilteredMask> {
        let mut filter = self.filter.as_ref().map(Opaque::open).transpose()?.unwrap_or_default();
        let mask = filter.push(self.raw_mask.open()?).clone();
        Ok(FilteredMask { filter: Opaque::of(&filter), mask })
    }
}
