//! An image with far more patches than a model's training images had is segmented in overlapping sections.
//!
//! Fine masks call for small patches, whose features would take many times the memory of a large image itself.

use super::{Answer, Model, Report};
use crate::Result;
use crate::features::{Crop, FeatureConfig, Scale};
use crate::imaging::{Mask, Picture, Rect, mask::UNLABELLED};
use crate::labels::{Areas, Layout};

/// In patches. With its margins, a section's features take under a gigabyte.
const SIDE: usize = 384;
/// In pixels: as far as the features of a pixel reach.
const MARGIN: usize = 256;

/// Whether `report` is the way to segment an image with this layout.
pub fn are_needed(model: &Model, layout: &Layout) -> bool {
    model.pixels.is_some() && model.config.scale == Scale::Native && layout.grid.count() > 2 * SIDE * SIDE
}

pub fn report(model: &Model, picture: &Picture, layout: &Layout) -> Result<Report> {
    let uncropped = Model { config: FeatureConfig { crop: Crop::default(), ..model.config.clone() }, ..model.clone() };
    let area = layout.area;
    let side = SIDE * layout.grid.patch;
    let margin = MARGIN.next_multiple_of(layout.grid.patch);
    let mut mask = Mask::filled(picture.width, picture.height, UNLABELLED);
    let mut warning = None;
    for (top, left) in itertools::iproduct!((0..area.height).step_by(side), (0..area.width).step_by(side)) {
        let core = Rect { x: area.x + left, y: area.y + top, width: side, height: side };
        let x = core.x - left.min(margin);
        let y = core.y - top.min(margin);
        let outer = Rect { x, y, width: core.x - x + side + margin, height: core.y - y + side + margin };
        let [core, outer] = [core, outer].map(|rect| rect.intersection(area).expect("it starts within the area"));
        let part = uncropped.report_at_once(&picture.cropped(outer))?;
        if let Answer::Mask(found) = part.answer {
            mask.paste(&found.cropped(core.relative_to(outer)), core.x, core.y);
        }
        warning = warning.or(part.warning);
    }
    Ok(Report { areas: Areas::of(&mask, &model.classes), answer: Answer::Mask(mask), warning })
}
