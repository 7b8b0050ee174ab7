//! Jobs on the frames of a camera, and on still images that are played in its place.

use super::{Host, Job, ModelPart, Opaque, Original};
use crate::Result;
use crate::imaging::{self, Framing, Mask, Picture};
use crate::learn::monitor::{FramePlan, MaskFilter, Observation};
use serde::{Deserialize, Serialize};

/// The longer side of a still as it is shown, in pixels.
const SHOWN_SIDE: usize = 1280;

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
        let frame = self.framing.apply(host.frame()?);
        self.classify(host, &frame)
    }
}

impl ClassifyFrame {
    fn classify(self, host: &dyn Host, frame: &Picture) -> Result<ClassifiedFrame> {
        let model = self.model.load(host)?;
        let (observation, mask) = self.plan.classify(&model, frame)?;
        if observation.needs_snapshot {
            host.emit(&imaging::encode_png(frame, None)?);
        }
        Ok(ClassifiedFrame { observation, raw_mask: mask.as_ref().map(Opaque::of) })
    }
}

/// The pixels that import would read, cut as the command would cut them.
fn framed_still(host: &dyn Host, original: &Original, framing: Framing) -> Result<Picture> {
    let picture = original.picture(host)?;
    Ok(framing.for_still(picture.width, picture.height).apply(picture))
}

/// [`ClassifyFrame`] with an image file in place of the attached frame.
#[derive(Serialize, Deserialize)]
pub struct ClassifyStill {
    pub original: Original,
    pub job: ClassifyFrame,
}

impl Job for ClassifyStill {
    type Output = ClassifiedFrame;

    fn run(self, host: &dyn Host) -> Result<ClassifiedFrame> {
        let still = framed_still(host, &self.original, self.job.framing)?;
        self.job.classify(host, &still)
    }
}

/// Saves what [`ClassifyStill`] would see as a PNG, or as a TIFF if it has floats or bands, which no PNG holds.
#[derive(Serialize, Deserialize)]
pub struct KeepStill {
    pub original: Original,
    pub framing: Framing,
}

impl Job for KeepStill {
    type Output = ();

    fn run(self, host: &dyn Host) -> Result<()> {
        let picture = framed_still(host, &self.original, self.framing)?;
        let has_floats = matches!(picture.samples, imaging::Samples::F32(_));
        host.emit(&if has_floats || !picture.bands.is_empty() {
            imaging::encode_tiff(&picture, None)?
        } else {
            imaging::encode_png(&picture, None)?
        });
        Ok(())
    }
}

/// Makes a JPEG of the whole image for the screen.
#[derive(Serialize, Deserialize)]
pub struct ShowStill(pub Original);

impl Job for ShowStill {
    type Output = ();

    fn run(self, host: &dyn Host) -> Result<()> {
        let picture = self.0.picture(host)?;
        host.emit(&imaging::encode_jpeg(&picture.shrunk_for(picture.width.max(picture.height), SHOWN_SIDE))?);
        Ok(())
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
