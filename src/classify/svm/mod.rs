//! The multi-class SVM of Turtinen 2007, 4.2.1 and 5.1, with the kernel exp(-gamma * distance / mean distance).

mod codes;
mod smo;
mod trainer;

pub use codes::{Coding, Decoding};

use super::calibrate::{self, Sigmoid};
use super::learner::{
    ExampleBudget, FitParams, Fitted, FittedClassifier, Learner, MethodInfo, Prediction, Thoroughness,
};
use super::{Examples, Method, Options, Parameters};
use crate::math::{self, Distance, Matrix, References, View};
use crate::{Result, ensure};
use codes::{Contest, agreement, entries};
use std::sync::{Arc, OnceLock};
use trainer::{Hyperparameters, Trainer};

/// The kernel matrix is held whole, and this many examples make it 144 MB.
const MAX_EXAMPLES: usize = 6000;
/// The grid search trains a dozen machines, so it takes a sample.
const SEARCH_EXAMPLES: usize = 1000;
/// The contests grow with the square of the number of classes.
const MAX_CLASSES: usize = 255;
/// A contest is never taken for certain, as pairwise coupling divides by its odds.
const MIN_WIN: f32 = 1e-6;

#[derive(Debug)]
pub struct Svm {
    distance: Distance,
    /// The kernel is exp(-rate * distance).
    rate: f32,
    /// In order of class.
    support: Matrix,
    /// For each class, its support vectors' weights in each contest that it takes part in.
    weights: Vec<Matrix>,
    coding: Coding,
    contests: Vec<Contest>,
    biases: Vec<f32>,
    sigmoids: Vec<Sigmoid>,
    decoding: Decoding,
    sharpness: f32,

    references: OnceLock<References>,
}

fn kernel(mut distances: Matrix, rate: f32) -> Matrix {
    math::exp_scaled(distances.as_slice_mut().expect("row-major"), -rate);
    distances
}

impl Svm {
    /// For a machine that is not worth a grid search.
    pub const USUAL_C: f32 = Hyperparameters::USUAL.c;

    /// Every class must have an example. Without a given C, a grid search on a sample picks C and gamma.
    pub fn fit(examples: &Examples, distance: Distance, options: &Options) -> Self {
        let distance = distance.symmetric();
        let Hyperparameters { c, gamma } = match options.c {
            Some(c) => Hyperparameters { c, gamma: options.gamma.unwrap_or(Hyperparameters::USUAL.gamma) },
            None => Trainer::new(examples, SEARCH_EXAMPLES, distance, options).search_grid(options),
        };
        let mut trainer = Trainer::new(examples, MAX_EXAMPLES, distance, options);
        let rate = gamma / trainer.mean_distance;
        let classes = examples.classes;
        let kernel = kernel(std::mem::take(&mut trainer.distances), rate);
        let trained = trainer.train(&kernel, c, Thoroughness::Full);
        let sharpness = if options.decoding == Decoding::Probability {
            1.0
        } else {
            let (decisions, labels) = trainer.held_out(&kernel, &trained);
            let scores = agreement(&trainer.contests, classes, &decisions, options.decoding);
            calibrate::sharpness(&scores, &vec![0.0; classes], &labels)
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
            coding: options.coding,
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
        math::stack(&crate::work::map_blocks(samples.nrows(), Self::INFO.batch, block), classes)
    }

    pub fn predict_proba(&self, samples: View) -> Matrix {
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
                let win = (1.0 / (1.0 + *odds)).clamp(MIN_WIN, 1.0 - MIN_WIN);
                match contest.negative.map(usize::from) {
                    Some(b) => {
                        wins[a * classes + b] = win;
                        wins[b * classes + a] = 1.0 - win;
                    }
                    None => shares[a] = win,
                }
            }
            match self.coding {
                Coding::OneAgainstOne => calibrate::couple(&wins, shares),
                Coding::OneAgainstAll => math::normalise(shares),
            }
        }
        shares
    }
}

impl Learner for Svm {
    const INFO: MethodInfo = MethodInfo {
        takes_a_distance: true,
        usual_distance: Some(Distance::ChiSquared),
        max_classes: MAX_CLASSES,
        budget: ExampleBudget::at_most(MAX_EXAMPLES),
        ..MethodInfo::titled("Support vector machine")
    };

    fn learn(examples: &Examples, params: &FitParams) -> Result<Fitted> {
        let mut options = params.options;
        if params.thoroughness != Thoroughness::Full {
            options.c = options.c.or(Some(Self::USUAL_C));
        }
        Ok(Arc::new(Self::fit(examples, params.distance(), &options)))
    }

    fn load(mut saved: Parameters) -> Result<Fitted> {
        let coding = saved.setting("coding")?;
        let weights = saved.tensors.matrices("weights")?;
        ensure!((2..=MAX_CLASSES).contains(&weights.len()), "an SVM has from 2 to {MAX_CLASSES} classes");
        let slopes = saved.tensors.vector("slopes")?;
        let offsets = saved.tensors.vector("offsets")?;
        Ok(Arc::new(Self {
            distance: saved.setting("distance")?,
            rate: saved.tensors.scalar("rate")?,
            support: saved.tensors.matrix("support")?,
            coding,
            contests: Contest::all(coding, weights.len()),
            weights,
            biases: saved.tensors.vector("biases")?,
            sigmoids: slopes.into_iter().zip(offsets).map(|(slope, offset)| Sigmoid { slope, offset }).collect(),
            decoding: saved.setting("decoding")?,
            sharpness: saved.tensors.scalar("sharpness")?,
            references: OnceLock::new(),
        }))
    }
}

impl FittedClassifier for Svm {
    fn method(&self) -> Method {
        Method::Svm
    }

    fn predict(&self, samples: View, _: usize) -> Prediction {
        self.predict_proba(samples).into()
    }

    fn takes(&self, dims: usize, classes: usize) -> bool {
        let contests_of_classes = || entries(&self.contests, classes).into_iter().map(|entries| entries.len());
        self.weights.len() == classes
            && self.biases.len() == self.contests.len()
            && self.sigmoids.len() == self.contests.len()
            && self.weights.iter().map(Matrix::ncols).eq(contests_of_classes())
            && self.support.dim() == (self.weights.iter().map(Matrix::nrows).sum(), dims)
    }

    fn save(&self) -> Parameters {
        let slopes: Vec<f32> = self.sigmoids.iter().map(|sigmoid| sigmoid.slope).collect();
        let offsets: Vec<f32> = self.sigmoids.iter().map(|sigmoid| sigmoid.offset).collect();
        let mut saved = Parameters::default();
        saved.set("distance", self.distance);
        saved.set("coding", self.coding);
        saved.set("decoding", self.decoding);
        saved.tensors.put_scalar("rate", self.rate);
        saved.tensors.put_matrix("support", &self.support);
        saved.tensors.put_matrices("weights", &self.weights);
        saved.tensors.put_vector("biases", &self.biases);
        saved.tensors.put_vector("slopes", &slopes);
        saved.tensors.put_vector("offsets", &offsets);
        saved.tensors.put_scalar("sharpness", self.sharpness);
        saved
    }
}
