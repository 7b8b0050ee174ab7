//! The length of thin regions along their middle lines, with all their branches.

use super::distance::{self, STEPS};
use super::runs::{Padded, Run};
use crate::imaging::PixelSize;

/// A line is measured by chords of this many pixels. Step by step, its stairs would add up to 8%.
const CHORD: usize = 5;

pub struct Skeleton {
    padded: Padded,
    /// Not zero on the skeleton.
    plane: Vec<u8>,
    radii: Vec<u16>,
    /// For each pixel, a bit for each direction in which its line has been followed.
    followed: Vec<u8>,
}

impl Skeleton {
    pub fn of(runs: &[Run], size: (usize, usize)) -> Self {
        let padded = Padded::new(size);
        let radii = distance::from_background(runs, size);
        Self { padded, plane: thinned(runs, padded), radii, followed: vec![0; padded.len] }
    }

    /// Of one of the connected regions. Each can be measured once.
    pub fn length(&mut self, region: &[Run], pixel: PixelSize) -> f64 {
        let padded = self.padded;
        let own: Vec<usize> =
            region.iter().flat_map(|&run| padded.span(run)).filter(|&at| self.plane[at] != 0).collect();
        let mut length = 0.0;
        // What the lines from ends and forks leave over is a ring.
        for may_be_within in [false, true] {
            for &start in &own {
                let links = self.links(start);
                while (may_be_within || links.count_ones() != 2) && links != self.followed[start] {
                    length += self.follow(start, pixel);
                }
            }
        }
        length
    }

    /// A bit for each neighbour that the pixel is linked to. A corner counts only where no side leads there.
    fn links(&self, at: usize) -> u8 {
        let neighbours = neighbourhood(&self.plane, self.padded, at);
        let sides = neighbours & 0b0101_0101;
        neighbours & !sides.rotate_left(1) & !sides.rotate_right(1)
    }

    /// The length of a line not yet followed, up to its next end or fork. That of a mere bump in the outline is zero.
    fn follow(&mut self, start: usize, pixel: PixelSize) -> f64 {
        let mut at = start;
        let mut length = 0.0;
        let mut chord = [0.0; 2];
        for step in 1.. {
            let direction = (self.links(at) & !self.followed[at]).trailing_zeros() as usize;
            self.followed[at] |= 1 << direction;
            at = self.padded.neighbours(at)[direction];
            self.followed[at] |= 1 << ((direction + 4) % 8);
            let [across, down] = Padded::STEPS[direction];
            chord = [chord[0] + across as f64 * pixel.width, chord[1] + down as f64 * pixel.height];
            let is_last = at == start || self.links(at).count_ones() != 2;
            if is_last || step % CHORD == 0 {
                length += chord[0].hypot(chord[1]);
                chord = [0.0; 2];
            }
            if is_last {
                break;
            }
        }
        let radius = |at: usize| f64::from(self.radii[at]) / f64::from(STEPS);
        let side = pixel.area().sqrt();
        // Thinning shortens a free end by half the width there.
        let lost = |end: usize| (radius(end) - 0.5) * side;
        let branch = |end, fork| if length < 2.0 * radius(fork) * side { 0.0 } else { length + lost(end) };
        match [start, at].map(|end| self.links(end).count_ones() == 1) {
            [true, true] => length + lost(start) + lost(at),
            [true, false] => branch(start, at),
            [false, true] => branch(at, start),
            [false, false] => length,
        }
    }
}

/// A bit for each neighbour that is set.
fn neighbourhood(plane: &[u8], padded: Padded, at: usize) -> u8 {
    padded.neighbours(at).iter().rev().fold(0, |bits, &neighbour| bits << 1 | u8::from(plane[neighbour] != 0))
}

/// The thinning of Guo and Hall (1989). A pixel is looked at only while its neighbours change.
fn thinned(runs: &[Run], padded: Padded) -> Vec<u8> {
    /// A pixel that is set holds one more than the passes that it has yet to withstand.
    const SETTLED: u8 = 1;
    const FRESH: u8 = SETTLED + 2;
    let removable = [0, 4].map(|turn| Vec::from_iter((0..=u8::MAX).map(|bits| is_removable(bits.rotate_right(turn)))));
    let mut plane = vec![0; padded.len];
    runs.iter().for_each(|&run| plane[padded.span(run)].fill(SETTLED));
    let pixels = runs.iter().flat_map(|&run| padded.span(run));
    let mut open: Vec<usize> = pixels.filter(|&at| neighbourhood(&plane, padded, at) != u8::MAX).collect();
    open.iter().for_each(|&at| plane[at] = FRESH);
    for removable in removable.iter().cycle() {
        if open.is_empty() {
            break;
        }
        let removed: Vec<usize> =
            open.extract_if(.., |at| removable[usize::from(neighbourhood(&plane, padded, *at))]).collect();
        removed.iter().for_each(|&at| plane[at] = 0);
        open.retain(|&at| {
            plane[at] -= 1;
            plane[at] != SETTLED
        });
        for neighbour in removed.into_iter().flat_map(|at| padded.neighbours(at)) {
            if plane[neighbour] == SETTLED {
                open.push(neighbour);
            }
            if plane[neighbour] != 0 {
                plane[neighbour] = FRESH;
            }
        }
    }
    plane
}

/// In the first of the two passes. The second is the same, turned by half.
fn is_removable(neighbours: u8) -> bool {
    let has = |direction: usize| neighbours >> (direction % 8) & 1 == 1;
    let count = |holds: &dyn Fn(usize) -> bool| [0, 2, 4, 6].into_iter().filter(|&side| holds(side)).count();
    let pieces = count(&|side| !has(side) && (has(side + 1) || has(side + 2)));
    let pairs = count(&|side| has(side + 7) || has(side)).min(count(&|side| has(side) || has(side + 1)));
    let is_sheltered = has(6) && (has(4) || has(5) || !has(7));
    pieces == 1 && (2..=3).contains(&pairs) && !is_sheltered
}
