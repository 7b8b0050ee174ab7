//! How large the things are that a person has labelled directly.

use super::layer::align;
use super::{ClassId, Layer};
use std::collections::BTreeMap;

#[derive(Clone, Copy, Default)]
struct Extent {
    area: u64,
    perimeter: u64,
}

/// The mean width in pixels of the regions of the class whose regions are thinnest: twice their area over their
/// perimeter, which is the width of a line and the radius of a disc. `None` without any direct label.
pub fn thinnest_width<'a>(layers: impl IntoIterator<Item = &'a Layer>) -> Option<f32> {
    let mut extents: BTreeMap<ClassId, Extent> = BTreeMap::new();
    for layer in layers {
        for (rect, label) in layer.rects().filter(|(_, label)| label.is_taught_directly()) {
            let extent = extents.entry(label.class).or_default();
            extent.area += rect.pixels();
            extent.perimeter += 2 * (rect.width + rect.height) as u64;
        }
        // Where one rectangle lies on another of its class, neither has an edge.
        for pair in layer.strips().windows(2) {
            for (len, upper, lower) in align(&pair[0].runs, &pair[1].runs) {
                if let Some(label) = upper.filter(|label| upper == lower && label.is_taught_directly()) {
                    extents.entry(label.class).or_default().perimeter -= 2 * u64::from(len);
                }
            }
        }
    }
    extents.values().map(|extent| 2.0 * extent.area as f32 / extent.perimeter as f32).reduce(f32::min)
}

/// Whether patches are too coarse to draw something that is this many of them wide.
pub fn is_finer_than_patches(patches_wide: f32) -> bool {
    patches_wide < 1.5
}
