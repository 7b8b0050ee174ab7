//! An image with far more patches than a model's training images had is segmented in overlapping sections.
//!
//! Fine masks call for small patches, whose features would take many times the memory of a large image itself.

use super::{Model, Segmentation, Wanted};
use crate::Result;
use crate::features::filter_bank::MARGIN;
use crate::features::{Crop, FeatureConfig, Purpose, Scale};
use crate::imaging::{Mask, Picture, Rect, mask::UNLABELLED};
use crate::labels::Layout;
use std::borrow::Cow;

/// In patches. With its margins, a section's features take under a gigabyte.
pub const SIDE: usize = 384;

/// Whether an image with this layout is one for [`segment`].
pub fn are_needed(model: &Model, layout: &Layout) -> bool {
    model.pixels.is_some() && model.config.scale == Scale::Native && layout.grid.count() > 2 * SIDE * SIDE
}

/// With the first warning that any section has.
pub fn segment(
    model: &Model,
    picture: &Picture,
    layout: &Layout,
    wanted: Wanted,
) -> Result<(Segmentation, Option<String>)> {
    wanted.check(layout, model.classes.len())?;
    let uncropped = Model { config: FeatureConfig { crop: Crop::default(), ..model.config.clone() }, ..model.clone() };
    let area = layout.area;
    let side = SIDE * layout.grid.patch;
    let margin = MARGIN.next_multiple_of(layout.grid.patch);
    let mut mask = Mask::filled(picture.width, picture.height, UNLABELLED);
    let mut probabilities = wanted.blank(model.classes.len(), (picture.width, picture.height));
    let mut warning = None;
    for (top, left) in itertools::iproduct!((0..area.height).step_by(side), (0..area.width).step_by(side)) {
        let core = Rect { x: area.x + left, y: area.y + top, width: side, height: side };
        let x = core.x - left.min(margin);
        let y = core.y - top.min(margin);
        let outer = Rect { x, y, width: core.x - x + side + margin, height: core.y - y + side + margin };
        let [core, outer] = [core, outer].map(|rect| rect.intersection(area).expect("it starts within the area"));
        let section = picture.cropped(outer);
        let features = uncropped.config.extract(&section, Purpose::Answering)?;
        let found = uncropped.segment_features(&features, &|| Ok(Cow::Borrowed(&section)), wanted)?;
        let own = core.relative_to(outer);
        mask.paste(&found.mask.cropped(own), core.x, core.y);
        probabilities.paste(&found.probabilities.map(|plane| plane.cropped(own)), core.x, core.y);
        warning = warning.or(model.warning(&features));
    }
    Ok((Segmentation { mask, probabilities }, warning))
}
