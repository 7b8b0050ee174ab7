//! Fits a network to pixels, in the way that suits how they were labelled.

use super::sampling::Sample;
use crate::classify::{Examples, MlpParams, Network, Perturbation};
use crate::features::filter_bank::COARSE;
use crate::math::{self, Matrix, Random};
use itertools::{Itertools, izip};
use std::collections::HashSet;

/// Wider layers gained nothing in validation, and every pixel pays for them.
const HIDDEN: [usize; 2] = [32, 16];
const LEARNING_RATE: f32 = 0.01;
const WEIGHT_DECAY: f32 = 0.3;
/// How much of a rare class's head start is taken back after masks. The rest is what its IoU is best with.
const PRIOR_OF_MASKS: f32 = 0.7;
/// No class's score is lowered by more than this for being rare, so that it is still found where it was labelled.
const MAX_PENALTY: f32 = 3.0;

/// Strokes teach few places, which wide features tell apart. So features get this much noise, in standard deviations,
const STROKE_NOISE: f32 = 0.3;
/// and this much more with each level.
const STROKE_NOISE_PER_LEVEL: f32 = 0.1;
const STROKE_WEIGHT_DECAY: f32 = 1.0;

pub struct Fitter<'a> {
    /// What the examples were read from.
    pub sample: &'a Sample,
    pub seed: u64,
}

impl Fitter<'_> {
    /// With scores for classes that are as common as it saw them.
    pub fn plain(&self, examples: &Examples, steps: usize) -> Network {
        params(steps).fit(examples, &mut Random::new(self.seed))
    }

    pub fn on_masks(&self, examples: &Examples, steps: usize) -> Network {
        self.with_prior(self.plain(examples, steps), &self.sample.class_shares(), PRIOR_OF_MASKS)
    }

    /// Strokes do not tell how common a class is, but what the network finds among the `probes` does.
    pub fn on_strokes(&self, examples: &Examples, levels: &[usize], probes: &Matrix, steps: usize) -> Network {
        let network = jittered(levels, steps).fit(examples, &mut Random::new(self.seed));
        let mut shares = vec![1.0; examples.classes];
        for scores in math::rows(&network.scores(probes.view())) {
            shares[math::argmax(scores)] += 1.0;
        }
        math::normalise(&mut shares);
        self.with_prior(network, &shares, 1.0)
    }

    /// A label by the cluster also covers the thin things in its patches. So those of its pixels are left out that look
    /// like a class which the brush has taught.
    pub fn without_contradictions(&self, examples: Examples, levels: &[usize], steps: usize) -> Examples {
        let strata = self.sample.points().map(|(_, point)| point.stratum).collect_vec();
        let brushed: HashSet<usize> = strata.iter().filter(|own| own.is_direct).map(|own| own.class.into()).collect();
        let judge = MlpParams { balance: 1.0, ..jittered(levels, steps) }.fit(&examples, &mut Random::new(self.seed));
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
}

fn params(steps: usize) -> MlpParams {
    MlpParams {
        hidden: HIDDEN.into(),
        steps,
        learning_rate: LEARNING_RATE,
        weight_decay: WEIGHT_DECAY,
        label_smoothing: 0.0,
        balance: 0.0,
        perturbation: Perturbation::None,
    }
}

/// `levels` are those of the features. Now and then the network must do without the wider ones.
fn jittered(levels: &[usize], steps: usize) -> MlpParams {
    let spreads = levels.iter().map(|&level| STROKE_NOISE + STROKE_NOISE_PER_LEVEL * level as f32).collect();
    let cuts = (1..levels.len()).filter(|&at| levels[at] >= COARSE && levels[at] > levels[at - 1]).collect();
    MlpParams {
        weight_decay: STROKE_WEIGHT_DECAY,
        perturbation: Perturbation::Jitter { spreads, cuts },
        ..params(steps)
    }
}
