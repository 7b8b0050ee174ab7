//! The outline of a region along the edges of its pixels, as polygons that are valid to GIS programs and to QuPath.

use super::regions::{Connectivity, Regions};
use super::runs::Run;
use itertools::Itertools;

/// Corners of pixels, across and down. The last leads back to the first.
pub type Ring = Vec<[u32; 2]>;

/// For each part whose pixels share sides, its outer ring and then those of its holes. As the image is shown, an outer
/// ring runs anticlockwise, and a hole clockwise. Rings may meet in a point, but none touches itself.
pub fn polygons(region: &[Run]) -> Vec<Vec<Ring>> {
    Regions::connected(region, Connectivity::Sides).iter().map(rings).collect()
}

/// Each run has two edges: its left one, with an even number, leads down, and its right one up.
fn rings(part: &[Run]) -> Vec<Ring> {
    let is_left = |edge: usize| edge.is_multiple_of(2);
    let x = |edge: usize| if is_left(edge) { part[edge / 2].start } else { part[edge / 2].end };
    let mut next = vec![0; 2 * part.len()];
    let mut above = 0..0;
    for len in super::runs::rows(part).map(<[Run]>::len).chain([0]) {
        let below = above.end..above.end + 2 * len;
        // On the line between two rows, their edges join in pairs. Left ones go first, so that pixels that meet in a
        // corner stay joined, and a hole there gets its own ring.
        let edges = above.merge_by(below.clone(), |&a, &b| (x(a), a % 2) <= (x(b), b % 2));
        for (first, second) in edges.tuples() {
            let arrives = is_left(first) != below.contains(&first);
            if arrives { next[first] = second } else { next[second] = first }
        }
        above = below;
    }
    let mut is_traced = vec![false; next.len()];
    let mut rings = Vec::new();
    for mut edge in 0..next.len() {
        let mut ring = Ring::new();
        while !std::mem::replace(&mut is_traced[edge], true) {
            let y = part[edge / 2].y + u32::from(is_left(edge));
            if x(edge) != x(next[edge]) {
                ring.extend([[x(edge), y], [x(next[edge]), y]]);
            }
            edge = next[edge];
        }
        rings.extend((!ring.is_empty()).then_some(ring));
    }
    rings
}
