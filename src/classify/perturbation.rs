//! What is done to each example as a network is trained, so that it does not learn them by heart.

use crate::math::Random;
use itertools::izip;

/// Each row reads its noise from a random place in a run this long, which is far cheaper than drawing it.
const RUN: usize = 8192;
/// The share of the jittered examples that also lose their last inputs.
const CUT_SHARE: f32 = 0.45;

#[derive(Clone, Debug, PartialEq)]
pub enum Perturbation {
    None,
    /// This share of the inputs is zeroed, so that the network leans on no one of many similar ones.
    Dropout(f32),
    /// Each input gets normal noise of its own spread, and now and then all from one of the `cuts` on are zeroed.
    Jitter {
        spreads: Vec<f32>,
        cuts: Vec<usize>,
    },
}

impl Perturbation {
    /// The noise for rows of `dims` values.
    pub(super) fn noise(&self, dims: usize, random: &mut Random) -> Vec<f32> {
        let draw = |_| match *self {
            Self::None => 0.0,
            Self::Dropout(share) if random.unit() < share => 0.0,
            Self::Dropout(share) => 1.0 / (1.0 - share),
            Self::Jitter { .. } => random.normal(),
        };
        (0..RUN + dims).map(draw).collect()
    }

    /// To a standardised row.
    pub(super) fn apply(&self, row: &mut [f32], noise: &[f32], random: &mut Random) {
        let noise = &noise[random.below(RUN)..];
        match self {
            Self::None => {}
            Self::Dropout(_) => izip!(row, noise).for_each(|(value, kept)| *value *= kept),
            Self::Jitter { spreads, cuts } => {
                izip!(&mut *row, spreads, noise).for_each(|(value, spread, noise)| *value += spread * noise);
                if random.unit() < CUT_SHARE {
                    row[cuts[random.below(cuts.len())]..].fill(0.0);
                }
            }
        }
    }
}
