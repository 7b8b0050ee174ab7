//! Fits a network to pixels, in the way that suits how they were labelled.

use super::sampling::Sample;
use crate::classify::{Examples, MlpParams, Network, Perturbation};
use crate::features::filter_bank::COARSE;
use crate::math::{self, Matrix, Random};
use itertools::{Itertools, izip};
use std::collections::HashSet;

const WEIGHT_DECAY: f32 = 0.3;
/// How much of a rare class's head start is taken back after masks. The rest is what its IoU is best with.
const PRIOR_OF_MASKS: f32 = 0.7;
/// Strokes keep to the middle of things and leave the borders to the commoner class, so a little more than all.
const PRIOR_OF_STROKES: f32 = 1.15;
/// No class's score is lowered by more than this for being rare, so that it is still found where it was labelled.
const MAX_PENALTY: f32 = 3.0;

/// Strokes teach few places, which wide features tell apart. So features get this much noise, in standard deviations,
const STROKE_NOISE: f32 = 0.4;
/// and this much more with each level.
const STROKE_NOISE_PER_LEVEL: f32 = 0.1;
const STROKE_WEIGHT_DECAY: f32 = 1.0;

/// How large a network is, and how fast it learns.
#[derive(Clone, Copy)]
pub struct Capacity {
    hidden: &'static [usize],
    learning_rate: f32,
}

impl Capacity {
    /// Wider layers gained nothing in validation, and every pixel pays for them.
    pub const FULL: Self = Self { hidden: &[32, 16], learning_rate: 0.01 };
    /// A quarter of the work. It is enough for a preview, and does better from strokes on wide regions.
    pub const SMALL: Self = Self { hidden: &[16], learning_rate: 0.02 };
}

pub struct Fitter<'a> {
    /// What the examples were read from.
    pub sample: &'a Sample,
    pub capacity: Capacity,
    pub seed: u64,
}

impl Fitter<'_> {
    /// With scores for classes that are as common as it saw them.
    pub fn plain(&self, examples: &Examples, steps: usize) -> Network {
        self.params(steps).fit(examples, &mut Random::new(self.seed))
    }

    pub fn on_masks(&self, examples: &Examples, steps: usize) -> Network {
        self.with_prior(self.plain(examples, steps), &self.sample.class_shares(), PRIOR_OF_MASKS)
    }

    /// Strokes do not tell how common a class is, but what the network finds among the `probes` does.
    pub fn on_strokes(&self, examples: &Examples, levels: &[usize], probes: &Matrix, steps: usize) -> Network {
        let network = self.jittered(levels, steps).fit(examples, &mut Random::new(self.seed));
        let mut shares = vec![1.0; examples.classes];
        for scores in math::rows(&network.scores(probes.view())) {
            shares[math::argmax(scores)] += 1.0;
        }
        math::normalise(&mut shares);
        self.with_prior(network, &shares, PRIOR_OF_STROKES)
    }

    /// A label by the cluster also covers the thin things in its patches. So those of its pixels are left out that look
    /// like a class which the brush has taught.
    pub fn without_contradictions(&self, examples: Examples, levels: &[usize], steps: usize) -> Examples {
        let strata = self.sample.points().map(|(_, point)| point.stratum).collect_vec();
        let brushed: HashSet<usize> = strata.iter().filter(|own| own.is_direct).map(|own| own.class.into()).collect();
        let judge =
            MlpParams { balance: 1.0, ..self.jittered(levels, steps) }.fit(&examples, &mut Random::new(self.seed));
        let scores = judge.scores(examples.rows.view());
        let kept = izip!(strata, math::rows(&scores)).positions(|(stratum, scores)| {
            let found = math::argmax(scores);
            stratum.is_direct || found == usize::from(stratum.class) || !brushed.contains(&found)
        });
        examples.select(&kept.collect_vec())
    }

    /// With scores for classes that have those `shares`, or at a `strength` below one for something in between.
    fn with_prior(&self, mut network: Network, shares: &[f32], strength: f32) -> Network {
        let ratio = |(share, seen): (&f32, f32)| (share / seen).max(f32::EPSILON);
        let mut ratios = shares.iter().zip(self.sample.seen_shares()).map(ratio).collect_vec();
        math::logarithms(&mut ratios);
        network.add_to_scores(ratios.into_iter().map(|ratio| (strength * ratio).max(-MAX_PENALTY)));
        network
    }

    fn params(&self, steps: usize) -> MlpParams {
        MlpParams {
            hidden: self.capacity.hidden.into(),
            steps,
            learning_rate: self.capacity.learning_rate,
            weight_decay: WEIGHT_DECAY,
            label_smoothing: 0.0,
            balance: 0.0,
            perturbation: Perturbation::None,
        }
    }

    /// `levels` are those of the features. Now and then the network must do without the wider ones.
    fn jittered(&self, levels: &[usize], steps: usize) -> MlpParams {
        let spreads = levels.iter().map(|&level| STROKE_NOISE + STROKE_NOISE_PER_LEVEL * level as f32).collect();
        let cuts = (1..levels.len()).filter(|&at| levels[at] >= COARSE && levels[at] > levels[at - 1]).collect();
        MlpParams {
            weight_decay: STROKE_WEIGHT_DECAY,
            perturbation: Perturbation::Jitter { spreads, cuts },
            ..self.params(steps)
        }
    }
}
