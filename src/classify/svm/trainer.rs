//! Trains every contest, with folds held out to calibrate it and to choose C and gamma.

use super::codes::{Contest, Decoding, agreement};
use super::kernel;
use super::smo::{Problem, Solution};
use crate::classify::calibrate::Sigmoid;
use crate::classify::{Examples, Options, Thoroughness};
use crate::math::{self, Distance, Matrix, Random, References};
use crate::work;

const FOLDS: usize = 3;

/// How exactly the margins of a machine that is kept are solved for.
const EXACT: f32 = 1e-3;
/// The same for one that only judges it.
const ROUGH: f32 = 0.05;
/// Enough held-out examples to rank the points of the grid.
const PROBES: usize = 600;
/// The grid. The usual values come first, and win ties.
const PENALTIES: [f32; 4] = [10.0, 100.0, 1.0, 1000.0];
const GAMMAS: [f32; 3] = [1.0, 0.25, 4.0];

#[derive(Clone, Copy)]
pub(super) struct Hyperparameters {
    pub(super) c: f32,
    pub(super) gamma: f32,
}

impl Hyperparameters {
    pub(super) const USUAL: Self = Self { c: PENALTIES[0], gamma: GAMMAS[0] };
}

/// Examples in order of class, with their folds.
pub(super) struct Trainer {
    pub(super) examples: Examples,
    members: Vec<Vec<usize>>,
    folds: Vec<usize>,
    pub(super) contests: Vec<Contest>,
    pub(super) distances: Matrix,
    pub(super) mean_distance: f32,
}

pub(super) struct Trained {
    pub(super) whole: Solution,
    /// Without each fold. Where that would leave out a whole side, the whole solution stands in.
    partial: Vec<Solution>,
    pub(super) sigmoid: Sigmoid,
}

impl Trainer {
    pub(super) fn new(examples: &Examples, most: usize, distance: Distance, options: &Options) -> Self {
        let mut random = Random::new(options.seed);
        let examples = examples.capped(most, &mut random);
        let distances = References::all_pairs(distance, examples.rows.view());
        let total: f64 = distances.rows().into_iter().map(|row| f64::from(row.sum())).sum();
        Self {
            members: examples.by_class(),
            folds: examples.folds(FOLDS, &mut random),
            contests: Contest::all(options.coding, examples.classes),
            mean_distance: ((total / distances.len() as f64) as f32).max(1e-20),
            distances,
            examples,
        }
    }

    /// A trial solves only the folds, where they suffice.
    pub(super) fn train(&self, kernel: &Matrix, c: f32, thoroughness: Thoroughness) -> Vec<Trained> {
        work::map(self.contests.len(), |index| {
            work::report("Training the SVM", index, self.contests.len());
            let sides = self.contests[index].sides(self.examples.classes);
            let signed = sides.flat_map(|(class, sign)| self.members[class].iter().map(move |&member| (member, sign)));
            let mut problem = Problem::new(kernel, signed);
            let partial: Vec<_> =
                (0..FOLDS).map(|fold| problem.solve(c, ROUGH, |member| self.folds[member] != fold)).collect();
            let is_needed = thoroughness == Thoroughness::Full || partial.iter().any(Option::is_none);
            let whole = is_needed.then(|| problem.solve(c, EXACT, |_| true)).flatten().unwrap_or_default();
            let partial: Vec<Solution> = partial.into_iter().map(|one| one.unwrap_or_else(|| whole.clone())).collect();
            let held_out = |&member: &usize| partial[self.folds[member]].decision(math::row(kernel, member));
            let sigmoid = Sigmoid::fit(&problem.members.iter().map(held_out).collect::<Vec<_>>(), &problem.signs);
            Trained { whole, partial, sigmoid }
        })
    }

    /// Held-out decisions of every contest for a few hundred examples, and their labels.
    pub(super) fn held_out(&self, kernel: &Matrix, trained: &[Trained]) -> (Matrix, Vec<u16>) {
        let probes = Random::new(0).sample(self.examples.len(), PROBES);
        let decide = |(probe, contest): (usize, usize)| {
            trained[contest].partial[self.folds[probes[probe]]].decision(math::row(kernel, probes[probe]))
        };
        let labels = probes.iter().map(|&probe| self.examples.labels[probe]).collect();
        (Matrix::from_shape_fn((probes.len(), trained.len()), decide), labels)
    }

    /// The C and gamma with most held-out answers right.
    pub(super) fn search_grid(&self, options: &Options) -> Hyperparameters {
        let mut best = Hyperparameters::USUAL;
        let mut best_right = None;
        for gamma in options.gamma.map_or(GAMMAS.to_vec(), |given| vec![given]) {
            let kernel = kernel(self.distances.clone(), gamma / self.mean_distance);
            for c in PENALTIES {
                let (decisions, labels) = self.held_out(&kernel, &self.train(&kernel, c, Thoroughness::Trial));
                let scores = agreement(&self.contests, self.examples.classes, &decisions, Decoding::Loss);
                let right = Some(crate::classify::count_right(&scores, &labels));
                if right > best_right {
                    best = Hyperparameters { c, gamma };
                    best_right = right;
                }
            }
        }
        best
    }
}
