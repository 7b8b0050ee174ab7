//! One two-class SVM, solved by sequential minimal optimisation with second-order pair selection (Fan et al. 2005).

use crate::math::{self, Matrix};
use fearless_simd::{Level, dispatch, f32x8, prelude::*};
use fearless_simd_macros::simd;
use itertools::izip;

type Lanes = [f32; 8];

/// Added to a sample's score to keep it from being selected.
const BARRED: f32 = 1e30;
/// Keeps the step between two equal samples finite.
const FLAT: f32 = 5e-8;

/// Some of the samples of a kernel matrix whose diagonal is one, each with a sign.
pub struct Problem<'a> {
    kernel: &'a Matrix,
    pub members: Vec<usize>,
    pub signs: Vec<f32>,
    /// Kernel rows among the members, gathered when first needed. Most samples never are.
    rows: Vec<Vec<Lanes>>,
}

#[derive(Clone, Debug, Default)]
pub struct Solution {
    /// Each support vector's row in the kernel matrix, and its signed weight.
    pub weights: Vec<(usize, f32)>,
    pub bias: f32,
}

impl Solution {
    pub fn decision(&self, kernel_row: &[f32]) -> f32 {
        self.bias + self.weights.iter().map(|&(index, weight)| weight * kernel_row[index]).sum::<f32>()
    }
}

impl<'a> Problem<'a> {
    pub fn new(kernel: &'a Matrix, signed: impl Iterator<Item = (usize, f32)>) -> Self {
        let (members, signs): (Vec<_>, Vec<_>) = signed.unzip();
        Self { kernel, rows: vec![Vec::new(); members.len()], members, signs }
    }

    /// Trains on the members that `uses` accepts, or returns `None` if those are all of one sign.
    /// Margins are right to within `tolerance`.
    pub fn solve(&mut self, c: f32, tolerance: f32, uses: impl Fn(usize) -> bool) -> Option<Solution> {
        let limit = |(&member, &sign): (&usize, &f32)| if uses(member) { sign * c } else { 0.0 };
        let limits: Vec<f32> = self.members.iter().zip(&self.signs).map(limit).collect();
        let has_both = limits.iter().any(|&limit| limit > 0.0) && limits.iter().any(|&limit| limit < 0.0);
        has_both.then(|| dispatch!(Level::new(), simd => optimise(simd, self, &limits, tolerance)))
    }

    #[inline(always)]
    fn gather(&mut self, place: usize) {
        if self.rows[place].is_empty() {
            let all = math::row(self.kernel, self.members[place]);
            self.rows[place] = in_lanes(self.members.iter().map(|&member| all[member]), 0.0);
        }
    }
}

fn in_lanes(values: impl ExactSizeIterator<Item = f32>, padding: f32) -> Vec<Lanes> {
    let mut lanes = vec![[padding; 8]; values.len().div_ceil(8)];
    lanes.as_flattened_mut().iter_mut().zip(values).for_each(|(lane, value)| *lane = value);
    lanes
}

/// The greatest score so far in each lane, and the block that it was in.
struct Leader<S: Simd> {
    score: f32x8<S>,
    block: f32x8<S>,
}

impl<S: Simd> Leader<S> {
    #[inline(always)]
    fn new(simd: S) -> Self {
        Self { score: f32x8::splat(simd, f32::MIN), block: f32x8::splat(simd, 0.0) }
    }

    #[inline(always)]
    fn offer(&mut self, score: f32x8<S>, block: f32x8<S>) {
        self.block = score.simd_gt(self.score).select(block, self.block);
        self.score = self.score.max(score);
    }

    #[inline(always)]
    fn place(&self) -> usize {
        let lane = math::argmax(&self.score.to_array());
        8 * self.block.to_array()[lane] as usize + lane
    }
}

/// Each signed weight lies between zero and its limit. `slack` is each sign less the weighted kernel sum.
#[simd]
fn optimise<S: Simd>(simd: S, problem: &mut Problem, limits: &[f32], tolerance: f32) -> Solution {
    let bars = |weight: f32, limit: f32| {
        [weight < limit.max(0.0), weight > limit.min(0.0)].map(|free| if free { 0.0 } else { BARRED })
    };
    let [mut no_rise, mut no_fall] =
        [0, 1].map(|way| in_lanes(limits.iter().map(|&limit| bars(0.0, limit)[way]), BARRED));
    let mut weights = vec![0.0; limits.len()];
    let mut slack = in_lanes(problem.signs.iter().copied(), 0.0);
    let mut rising = 0;
    let mut falling = 0;
    let mut step = 0.0;
    let mut highest = 0.0;
    let mut lowest = 0.0;
    problem.gather(0);
    for _ in 0..2000 + 50 * limits.len() {
        // One pass takes in the last step, and finds the sample that most wants to rise.
        let mut leader = Leader::new(simd);
        let mut least = f32x8::splat(simd, BARRED);
        let mut block = f32x8::splat(simd, 0.0);
        for (slack, up, down, no_rise, no_fall) in
            izip!(&mut slack, &problem.rows[rising], &problem.rows[falling], &no_rise, &no_fall)
        {
            let moved =
                f32x8::from_slice(simd, slack) - (f32x8::from_slice(simd, up) - f32x8::from_slice(simd, down)) * step;
            moved.store_slice(slack);
            leader.offer(moved - f32x8::from_slice(simd, no_rise), block);
            least = least.min(moved + f32x8::from_slice(simd, no_fall));
            block += 1.0;
        }
        rising = leader.place();
        highest = leader.score.reduce_max();
        lowest = least.reduce_min();
        if highest - lowest < tolerance {
            break;
        }

        // Another finds the partner with which it gains most.
        problem.gather(rising);
        leader = Leader::new(simd);
        block = f32x8::splat(simd, 0.0);
        for (slack, no_fall, kernel) in izip!(&slack, &no_fall, &problem.rows[rising]) {
            let gap = f32x8::splat(simd, highest) - f32x8::from_slice(simd, slack);
            let curvature = (f32x8::from_slice(simd, kernel) - 1.0).abs() + FLAT;
            leader.offer(gap * gap.abs() / curvature - f32x8::from_slice(simd, no_fall), block);
            block += 1.0;
        }
        falling = leader.place();
        problem.gather(falling);

        let ceiling = limits[rising].max(0.0);
        let floor = limits[falling].min(0.0);
        let headroom = ceiling - weights[rising];
        let footroom = weights[falling] - floor;
        let curvature = (problem.rows[rising].as_flattened()[falling] - 1.0).abs() + FLAT;
        step = ((highest - slack.as_flattened()[falling]) / (2.0 * curvature)).min(headroom).min(footroom);
        weights[rising] = if step == headroom { ceiling } else { weights[rising] + step };
        weights[falling] = if step == footroom { floor } else { weights[falling] - step };
        for moved in [rising, falling] {
            [no_rise.as_flattened_mut()[moved], no_fall.as_flattened_mut()[moved]] =
                bars(weights[moved], limits[moved]);
        }
    }
    let weights = problem.members.iter().copied().zip(weights).filter(|&(_, weight)| weight != 0.0).collect();
    Solution { weights, bias: (highest + lowest) / 2.0 }
}
