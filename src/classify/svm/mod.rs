//! The multi-class SVM of Turtinen 2007, 4.2.1 and 5.1, with the kernel exp(-gamma * distance / mean distance).

mod codes;
mod smo;
mod trainer;

pub use codes::{Coding, Decoding};

use crate::classify::calibrate::{self, Sigmoid};
use crate::classify::{Examples, Options};
use crate::math::{self, Distance, Matrix, References, View};
use codes::{Contest, agreement, entries};
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;
use trainer::Trainer;

/// The kernel matrix is held whole, and this many examples make it 144 MB.
const MAX_EXAMPLES: usize = 6000;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Svm {
    distance: Distance,
    /// The kernel is exp(-rate * distance).
    rate: f32,
    /// In order of class.
    support: Matrix,
    /// For each class, its support vectors' weights in each contest that it takes part in.
    weights: Vec<Matrix>,
    contests: Vec<Contest>,
    biases: Vec<f32>,
    sigmoids: Vec<Sigmoid>,
    decoding: Decoding,
    sharpness: f32,
    #[serde(skip)]
    references: OnceLock<References>,
}

fn kernel(mut distances: Matrix, rate: f32) -> Matrix {
    math::exp_scaled(distances.as_slice_mut().expect("row-major"), -rate);
    distances
}

impl Svm {
    /// Every class must have an example. Without a given C, a grid search on a sample picks C and gamma.
    pub fn fit(examples: &Examples, distance: Distance, options: &Options) -> Self {
        let distance = distance.symmetric();
        let (c, gamma) = match options.c {
            Some(c) => (c, options.gamma.unwrap_or(1.0)),
            None => Trainer::new(examples, 1000, distance, options).search_grid(options),
        };
        let mut trainer = Trainer::new(examples, MAX_EXAMPLES, distance, options);
        let rate = gamma / trainer.mean_distance;
        let classes = examples.classes;
        let kernel = kernel(std::mem::take(&mut trainer.distances), rate);
        let trained = trainer.train(&kernel, c, true);
        let sharpness = if options.decoding == Decoding::Probability {
            1.0
        } else {
            let (decisions, labels) = trainer.held_out(&kernel, &trained);
            calibrate::sharpness(&agreement(&trainer.contests, classes, &decisions, options.decoding), &labels)
        };
        let mut support: Vec<usize> =
            trained.iter().flat_map(|one| one.whole.weights.iter().map(|&(index, _)| index)).collect();
        support.sort_unstable();
        support.dedup();
        let weights_of = |(class, entries): (usize, Vec<usize>)| {
            let own: Vec<usize> =
                support.iter().copied().filter(|&i| usize::from(trainer.examples.labels[i]) == class).collect();
            let mut block = Matrix::zeros((own.len(), entries.len()));
            for (column, contest) in entries.into_iter().enumerate() {
                for (index, weight) in &trained[contest].whole.weights {
                    if let Ok(row) = own.binary_search(index) {
                        block[(row, column)] = *weight;
                    }
                }
            }
            block
        };
        Self {
            distance,
            rate,
            weights: entries(&trainer.contests, classes).into_iter().enumerate().map(weights_of).collect(),
            support: math::select(trainer.examples.rows.view(), &support),
            biases: trained.iter().map(|one| one.whole.bias).collect(),
            sigmoids: trained.iter().map(|one| one.sigmoid).collect(),
            contests: trainer.contests,
            decoding: options.decoding,
            sharpness,
            references: OnceLock::new(),
        }
    }

    /// The signed margin of each sample in each contest: pairs (0, 1), (0, 2) ..., or each class against the rest.
    pub fn decisions(&self, samples: View) -> Matrix {
        let references = self.references.get_or_init(|| References::new(self.distance, self.support.view()));
        let kernel = kernel(references.distances(samples), self.rate);
        let mut decisions = math::matrix(self.biases.repeat(samples.nrows()), self.biases.len());
        let mut first = 0;
        for (weights, entries) in self.weights.iter().zip(entries(&self.contests, self.weights.len())) {
            let sums = math::product(kernel.slice(ndarray::s![.., first..first + weights.nrows()]), weights.view());
            for (decisions, sums) in math::rows_mut(&mut decisions).zip(math::rows(&sums)) {
                entries.iter().zip(sums).for_each(|(&contest, sum)| decisions[contest] += sum);
            }
            first += weights.nrows();
        }
        decisions
    }

    /// Each class's hinge loss (Eq. 7), which co-training and active learning rank samples by.
    pub fn losses(&self, samples: View) -> Matrix {
        let classes = self.weights.len();
        let block =
            |range| -agreement(&self.contests, classes, &self.decisions(math::span(&samples, range)), Decoding::Loss);
        math::stack(&crate::work::map_blocks(samples.nrows(), 256, block), classes)
    }

    pub fn probabilities(&self, samples: View) -> Matrix {
        let classes = self.weights.len();
        let mut decisions = self.decisions(samples);
        if self.decoding != Decoding::Probability {
            let mut scores = agreement(&self.contests, classes, &decisions, self.decoding);
            math::softmax(&mut scores, self.sharpness);
            return scores;
        }
        let mut shares = Matrix::zeros((samples.nrows(), classes));
        let mut wins = vec![0.5; classes * classes];
        for (odds, shares) in math::rows_mut(&mut decisions).zip(math::rows_mut(&mut shares)) {
            odds.iter_mut()
                .zip(&self.sigmoids)
                .for_each(|(value, sigmoid)| *value = *value * sigmoid.slope + sigmoid.offset);
            math::exp_scaled(odds, -1.0);
            for (contest, odds) in self.contests.iter().zip(odds) {
                let a = usize::from(contest.positive);
                let win = (1.0 / (1.0 + *odds)).clamp(1e-6, 1.0 - 1e-6);
                match contest.negative.map(usize::from) {
                    Some(b) => (wins[a * classes + b], wins[b * classes + a]) = (win, 1.0 - win),
                    None => shares[a] = win,
                }
            }
            if self.contests[0].negative.is_some() { calibrate::couple(&wins, shares) } else { math::normalise(shares) }
        }
        shares
    }

    pub fn takes(&self, dims: usize, classes: usize) -> bool {
        let columns = || entries(&self.contests, classes).into_iter().map(|entries| entries.len());
        let count = self.contests.len();
        classes >= 2
            && (count == classes && self.contests == Contest::all(Coding::OneAgainstAll, classes)
                || count == classes * (classes - 1) / 2
                    && self.contests == Contest::all(Coding::OneAgainstOne, classes))
            && (self.biases.len(), self.sigmoids.len()) == (count, count)
            && self.weights.iter().map(Matrix::ncols).eq(columns())
            && self.support.dim() == (self.weights.iter().map(Matrix::nrows).sum(), dims)
    }
}
