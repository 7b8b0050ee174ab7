//! Opponent-colour LBP (Mäenpää and Pietikäinen 2004): each channel alone, then the centre of one channel against the
//! neighbours of another.

use crate::Result;
use crate::features::family::{Constructor, Family, Input, Preset, Registration, RingTerm};
use crate::features::smooth::smoothed_within;
use crate::features::{Block, Operator};
use crate::imaging::Levels;
use crate::math::{self, Matrix};
use std::sync::Arc;

pub const FAMILY: Registration = Registration {
    names: &["opp-raw", "opp-ri", "opp-u2", "opp-riu2"],
    version: 1,
    constructor: Constructor::OnRing(Opponent::of_term),
    presets: &[Preset { title: "Coloured texture", spec: "opp-riu2:8,1+16,2" }],
};

/// The channels of the centre and of the neighbours: red-green, red-blue and green-blue.
const PAIRS: [[usize; 2]; 3] = [[0, 1], [0, 2], [1, 2]];

#[derive(Debug)]
struct Opponent(Operator);

impl Opponent {
    fn of_term(term: &RingTerm) -> Result<Arc<dyn Family>> {
        let mapping = term.name.trim_start_matches("opp-").parse()?;
        Ok(Arc::new(Self(Operator::new(mapping, term.ring, term.tolerance)?)))
    }
}

impl Family for Opponent {
    fn blocks(&self) -> Vec<Block> {
        let bins = self.0.bins();
        vec![Block::histogram("within channels", 3 * bins), Block::histogram("between channels", PAIRS.len() * bins)]
    }

    fn extract(&self, input: &Input) -> Result<Matrix> {
        let Self(operator) = self;
        let smoothing = operator.ring.smoothing;
        let mut channels = Levels::channels(input.picture, input.range);
        if smoothing > 0.0 {
            // The channels are compared with each other, so they must stay on one scale.
            let extents = channels.iter().map(Levels::extent);
            let extent = extents.fold((i16::MAX, i16::MIN), |a, b| (a.0.min(b.0), a.1.max(b.1)));
            channels = channels.map(|levels| smoothed_within(&levels, extent, smoothing));
        }
        let within = channels.each_ref().map(|levels| operator.tally(levels, None, &input.cells));
        let between =
            PAIRS.map(|[centre, ring]| operator.tally(&channels[centre], Some(&channels[ring]), &input.cells));
        Ok(math::join(&within.into_iter().chain(between).collect::<Vec<_>>()))
    }

    fn needs_range(&self) -> bool {
        self.0.tolerance > 0.0
    }

    fn is_additive(&self) -> bool {
        true
    }
}
