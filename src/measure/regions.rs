//! Connected components, by joining runs that touch.

use super::runs::{self, Run};
use crate::imaging::Rect;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq)]
pub enum Connectivity {
    Sides,
    SidesAndCorners,
}

/// The runs of some regions, one region after the other.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Regions {
    runs: Vec<Run>,
    ends: Vec<u32>,
}

/// Union-find, in which a set is known by its least member.
#[derive(Default)]
pub struct DisjointSets(Vec<u32>);

impl DisjointSets {
    pub fn add(&mut self) -> u32 {
        let member = self.0.len() as u32;
        self.0.push(member);
        member
    }

    pub fn find(&mut self, mut member: u32) -> u32 {
        while self.0[member as usize] != member {
            let grandparent = self.0[self.0[member as usize] as usize];
            self.0[member as usize] = grandparent;
            member = grandparent;
        }
        member
    }

    pub fn join(&mut self, first: u32, second: u32) {
        let first = self.find(first);
        let second = self.find(second);
        self.0[first.max(second) as usize] = first.min(second);
    }
}

/// For each run, the first run of its component.
fn components(runs: &[Run], connectivity: Connectivity) -> Vec<u32> {
    let reach = u32::from(connectivity == Connectivity::SidesAndCorners);
    let mut sets = DisjointSets::default();
    let mut first_above = 0;
    for run in runs {
        let own = sets.add();
        while (runs[first_above].y + 1, runs[first_above].end + reach) <= (run.y, run.start) {
            first_above += 1;
        }
        let touches = |&above: &usize| runs[above].y + 1 == run.y && runs[above].start < run.end + reach;
        for above in (first_above..).take_while(touches) {
            sets.join(own, above as u32);
        }
    }
    (0..runs.len() as u32).map(|run| sets.find(run)).collect()
}

impl Regions {
    pub(super) fn connected(runs: &[Run], connectivity: Connectivity) -> Self {
        Self::labelled(runs, components(runs, connectivity))
    }

    /// A region for each of the runs' labels, in the order of their first pixels.
    pub(super) fn labelled(runs: &[Run], mut labels: Vec<u32>) -> Self {
        const UNSEEN: u32 = u32::MAX;
        let mut numbers = vec![UNSEEN; labels.iter().max().map_or(0, |&last| last as usize + 1)];
        let mut counts: Vec<u32> = Vec::new();
        for label in &mut labels {
            let number = &mut numbers[*label as usize];
            if *number == UNSEEN {
                *number = counts.len() as u32;
                counts.push(0);
            }
            counts[*number as usize] += 1;
            *label = *number;
        }
        let mut total = 0;
        let mut next = counts;
        for place in &mut next {
            total += std::mem::replace(place, total);
        }
        let mut sorted = vec![Run::default(); runs.len()];
        for (&run, number) in runs.iter().zip(labels) {
            sorted[next[number as usize] as usize] = run;
            next[number as usize] += 1;
        }
        Self { runs: sorted, ends: next }
    }

    pub(super) fn push(&mut self, region: &[Run]) {
        self.runs.extend_from_slice(region);
        self.ends.push(self.runs.len() as u32);
    }

    pub fn get(&self, index: usize) -> &[Run] {
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        &self.runs[start as usize..self.ends[index] as usize]
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[Run]> + ExactSizeIterator {
        (0..self.ends.len()).map(|index| self.get(index))
    }

    /// The smallest region that has the pixel. Filled holes let one lie on another.
    pub fn at(&self, x: u32, y: u32) -> Option<usize> {
        let has = |run: &Run| run.y == y && (run.start..run.end).contains(&x);
        let having = self.iter().enumerate().filter(|(_, region)| region.iter().any(has));
        having.min_by_key(|(_, region)| pixels(region)).map(|(index, _)| index)
    }

    pub fn bounds(&self, index: usize) -> Rect {
        bounds(self.get(index))
    }
}

pub fn pixels(region: &[Run]) -> u32 {
    region.iter().map(|run| run.pixels()).sum()
}

pub fn bounds(region: &[Run]) -> Rect {
    let left = region.iter().map(|run| run.start).min().unwrap_or(0) as usize;
    let right = region.iter().map(|run| run.end).max().unwrap_or(0) as usize;
    let top = region[0].y as usize;
    Rect { x: left, y: top, width: right - left, height: region[region.len() - 1].y as usize + 1 - top }
}

/// Whether it has a pixel on the rim of the area, or beyond.
pub fn reaches_rim(region: &[Run], area: Rect) -> bool {
    let own = bounds(region);
    own.x <= area.x
        || own.y <= area.y
        || own.x + own.width >= area.x + area.width
        || own.y + own.height >= area.y + area.height
}

/// With all that has no way to the rim of the `area`, in an image of that size.
pub fn with_holes_filled(runs: &[Run], area: Rect, size: (usize, usize)) -> Vec<Run> {
    let mut gaps = runs::complement(runs, size);
    let firsts = components(&gaps, Connectivity::Sides);
    let mut is_outside = vec![false; gaps.len()];
    for (&gap, &first) in gaps.iter().zip(&firsts) {
        is_outside[first as usize] |= reaches_rim(&[gap], area);
    }
    let mut firsts = firsts.into_iter();
    gaps.retain(|_| firsts.next().is_some_and(|first| is_outside[first as usize]));
    runs::complement(&gaps, size)
}
