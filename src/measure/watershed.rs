//! Splits regions at their necks, by a watershed of the distance from the background.

use super::distance::{self, STEPS};
use super::regions::{DisjointSets, Regions};
use super::runs::{Padded, Run};

/// A part stays apart if its neck is narrower than itself by a tenth, and by more than the one pixel by which
/// the distance varies along a slanting bar.
const MIN_DIP: u16 = STEPS;
const MIN_DIP_ONE_IN: u16 = 10;
/// Seven to five is about the square root of two, by which a corner is further than a side.
const SLOPE_GAINS: [i32; 2] = [7, 5];
/// The basin of a pixel that has none yet.
const NONE: u32 = 0;

/// Every pixel stays in a region, so that the areas add up as before.
pub fn split(runs: &[Run], size: (usize, usize)) -> Regions {
    let padded = Padded::new(size);
    let heights = distance::from_background(runs, size);
    let mut basin_of = vec![NONE; padded.len];
    // Basins are numbered as they appear, so that of a set's least member is its highest peak.
    let mut basins = DisjointSets::default();
    let mut peaks = vec![0];
    basins.add();
    for at in highest_first(runs, padded, &heights) {
        let at = at as usize;
        let height = heights[at];
        let neighbours = padded.neighbours(at);
        let mut own = NONE;
        let mut steepest = -1;
        for (direction, &neighbour) in neighbours.iter().enumerate() {
            let slope = (i32::from(heights[neighbour]) - i32::from(height)) * SLOPE_GAINS[direction % 2];
            if basin_of[neighbour] != NONE && slope > steepest {
                steepest = slope;
                own = basin_of[neighbour];
            }
        }
        if own == NONE {
            basin_of[at] = basins.add();
            peaks.push(height);
            continue;
        }
        for other in neighbours.map(|neighbour| basin_of[neighbour]) {
            if other != NONE && other != own {
                let lower_peak = peaks[basins.find(own).max(basins.find(other)) as usize];
                if lower_peak - height <= MIN_DIP.max(lower_peak / MIN_DIP_ONE_IN) {
                    basins.join(own, other);
                }
            }
        }
        basin_of[at] = basins.find(own);
    }

    let mut parts: Vec<Run> = Vec::new();
    let mut labels = Vec::new();
    for &run in runs {
        let row = &mut basin_of[padded.span(run)];
        row.iter_mut().for_each(|basin| *basin = basins.find(*basin));
        let mut start = run.start;
        for part in row.chunk_by(|a, b| a == b) {
            let end = start + part.len() as u32;
            parts.push(Run { y: run.y, start, end });
            labels.push(part[0]);
            start = end;
        }
    }
    Regions::labelled(&parts, labels)
}

/// A counting sort of the runs' pixels.
fn highest_first(runs: &[Run], padded: Padded, heights: &[u16]) -> Vec<u32> {
    let pixels = || runs.iter().flat_map(|&run| padded.span(run));
    let mut next = vec![0_u32; pixels().map(|at| usize::from(heights[at]) + 1).max().unwrap_or(0)];
    pixels().for_each(|at| next[usize::from(heights[at])] += 1);
    let mut total = 0;
    for place in next.iter_mut().rev() {
        total += std::mem::replace(place, total);
    }
    let mut order = vec![0; total as usize];
    pixels().for_each(|at| {
        let place = &mut next[usize::from(heights[at])];
        order[*place as usize] = at as u32;
        *place += 1;
    });
    order
}
