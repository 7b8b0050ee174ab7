//! Kernel discriminant analysis with shrinkage: the default for whole images, and strong with few examples.
//!
//! Each class gets the direction in an RBF kernel's space that separates its mean from the overall mean, after the
//! variation within classes has been whitened away. One Cholesky factorisation finds them all.

use super::learner::{
    ExampleBudget, FitParams, Fitted, FittedClassifier, HeldOut, Learner, MethodInfo, Prediction, Thoroughness,
};
use super::{Balance, Examples, Method, Parameters, balance, calibrate, examples};
use crate::math::{self, Distance, Matrix, Random, References, View};
use crate::{Result, work};
use ndarray::Axis;
use std::sync::{Arc, OnceLock};

/// The kernel is exp(-WIDTH * distance / mean distance).
const WIDTH: f32 = 0.25;
/// The ridge, as a share of all variation within classes.
const SHRINKAGE: f32 = 5e-4;
/// The sharpness of probabilities when some class is too small to hold an example out.
const UNCALIBRATED: f32 = 10.0;
/// Bounds on a calibrated sharpness, which a few held-out examples could otherwise send anywhere. With more than
/// `FEW_HELD_OUT` the lower one gives way, as classes that overlap need.
const MIN_SHARPNESS: f32 = 1.0;
const FEW_HELD_OUT: usize = 20;
const MAX_SHARPNESS: f32 = 100.0;
/// Unless told otherwise, a class counts by this power of its frequency. Where classes overlap, at 0 a common one loses
/// half of its images to the rare ones, and at 1 a rare one is never found.
const FREQUENCY_EXPONENT: f32 = 0.3;
/// The folds that calibrate it. Each costs a factorisation, so beyond `MANY_EXAMPLES` there are fewer.
const FOLDS: usize = 5;
const FOLDS_OF_MANY: usize = 3;
const MANY_EXAMPLES: usize = 1000;
/// Added to each class's spacing, in units of the kernel's length, as copies of one image have none.
const MIN_SPACING: f32 = 1e-4;

#[derive(Debug)]
struct Directions {
    /// A row for each example and a column for each class.
    weights: Matrix,
    bias: Vec<f32>,
    /// The mean scores of each class.
    centres: Matrix,
}

#[derive(Debug)]
pub struct Discriminant {
    support: Matrix,
    rate: f32,
    directions: Directions,
    sharpness: f32,
    /// For each class, how far its examples typically are from any example of another group.
    spacing: Vec<f32>,
    held_out: HeldOut,
    references: OnceLock<References>,
}

fn class_means(rows: View, labels: &[u16], classes: usize) -> Matrix {
    let (sums, counts) = math::sums_by_label(rows, labels.iter().map(|&label| label.into()), classes);
    sums / math::matrix(counts, 1).mapv_into(|count| count.max(1.0))
}

/// Takes from each row the mean row of its class.
fn within_classes(mut rows: Matrix, labels: &[u16], classes: usize) -> Matrix {
    let means = class_means(rows.view(), labels, classes);
    for (mut row, &label) in rows.rows_mut().into_iter().zip(labels) {
        row -= &means.row(label.into());
    }
    rows
}

impl Directions {
    fn fit(kernel: Matrix, labels: &[u16], classes: usize) -> Self {
        let count = labels.len();
        let members = examples::by_class(labels, classes);
        let contrast = |(example, class): (usize, usize)| {
            f32::from(usize::from(labels[example]) == class) / members[class].len().max(1) as f32 - 1.0 / count as f32
        };
        let contrasts = Matrix::from_shape_fn((count, classes), contrast);
        let by_class = class_means(kernel.view(), labels, classes);
        let overall = math::mean(kernel.view());
        let separations = math::owned((&by_class - &overall).t());
        let mut scatter = within_classes(kernel, labels, classes);
        let between = within_classes(math::owned(by_class.t()), labels, classes);
        for (row, shifts) in math::rows_mut(&mut scatter).zip(math::rows(&between)) {
            row.iter_mut().zip(labels).for_each(|(value, &label)| *value -= shifts[usize::from(label)]);
        }
        let ridge = SHRINKAGE * scatter.diag().sum().max(0.0) + 1e-6;
        scatter.diag_mut().mapv_inplace(|value| value + ridge);
        let explained = math::solve_positive(scatter, within_classes(separations.clone(), labels, classes).view());
        let mut weights = contrasts - within_classes(explained, labels, classes);
        let lengths = (&separations * &weights).sum_axis(Axis(0)).mapv(|square| square.max(1e-12).sqrt());
        weights /= &(&lengths * lengths.mean().unwrap_or(1.0));
        let bias = overall.dot(&weights);
        Self { centres: math::product(by_class.view(), weights.view()) - &bias, weights, bias: bias.to_vec() }
    }

    fn scores(&self, distances: &Matrix, rate: f32) -> Matrix {
        math::product(kernel(distances.clone(), rate).view(), self.weights.view()) - ndarray::aview1(&self.bias)
    }

    /// Adds to the score of each class. The centres move along.
    fn shift(&mut self, shifts: &[f32]) {
        self.bias.iter_mut().zip(shifts).for_each(|(bias, shift)| *bias -= shift);
        self.centres += &ndarray::aview1(shifts);
    }

    /// How far each sample is from the nearest class centre, times how far it is from the nearest example.
    fn novelty_score(&self, scores: &Matrix, distances: &Matrix, spacing: &[f32]) -> Vec<f32> {
        let centres = References::new(Distance::Euclidean, self.centres.view()).nearest(scores.view());
        let parts = itertools::izip!(centres, math::rows(scores), math::rows(distances));
        parts
            .map(|(centre, scores, distances)| {
                centre.distance * distances[math::argmin(distances)] / spacing[math::argmax(scores)]
            })
            .collect()
    }
}

/// The kernel less one. No score changes, and small values keep the digits that single precision would lose near one.
fn kernel(mut distances: Matrix, rate: f32) -> Matrix {
    math::exp_scaled(distances.as_slice_mut().expect("row-major"), -rate);
    distances - 1.0
}

/// For each class, the mean distance from its examples to the nearest example of another group.
fn spacing(examples: &Examples, distances: &Matrix, rate: f32) -> Vec<f32> {
    let nearest_of_other_group = |(row, own): (&[f32], &u32)| {
        let others = row.iter().zip(&examples.groups).filter(|(_, group)| *group != own);
        others.map(|(&distance, _)| distance).reduce(f32::min).unwrap_or(0.0)
    };
    let gaps = math::matrix(math::rows(distances).zip(&examples.groups).map(nearest_of_other_group).collect(), 1);
    class_means(gaps.view(), &examples.labels, examples.classes).iter().map(|gap| gap + MIN_SPACING / rate).collect()
}

/// From the directions' scores, for which all classes are equally likely, to probabilities.
struct Calibration {
    /// Added to each class's score.
    shifts: Vec<f32>,
    sharpness: f32,
    /// Among the held-out examples.
    errors: usize,
}

impl Calibration {
    /// By the `scores` of held-out examples and their `truths`, of which there may be none.
    fn fit(scores: Matrix, truths: &[u16], frequencies: &[f32], balance: Balance) -> Self {
        let commonest = frequencies[math::argmax(frequencies)];
        let log_priors: Vec<f32> = frequencies.iter().map(|share| (share / commonest).ln()).collect();
        let least = MIN_SHARPNESS * FEW_HELD_OUT as f32 / truths.len().max(FEW_HELD_OUT) as f32;
        let bounded = |sharpness: f32| {
            if truths.is_empty() { UNCALIBRATED } else { sharpness.clamp(least, MAX_SHARPNESS) }
        };
        // The less the scores tell, the more the frequencies decide.
        let log_odds_per_score = bounded(calibrate::sharpness(&scores, &log_priors, truths));
        let gain = balance.exponent(FREQUENCY_EXPONENT) / log_odds_per_score;
        let shifts: Vec<f32> = log_priors.iter().map(|log_prior| gain * log_prior).collect();
        let scores = scores + ndarray::aview1(&shifts);
        Self {
            sharpness: bounded(calibrate::sharpness_by_accuracy(&scores, truths)),
            errors: truths.len() - super::count_right(&scores, truths),
            shifts,
        }
    }
}

/// A fit without one fold, and what it makes of that fold.
struct Run {
    directions: Directions,
    scores: Matrix,
    novelty_scores: Vec<f32>,
    truths: Vec<u16>,
}

impl Discriminant {
    /// The factorisation is cubic in the number of examples.
    pub const MAX_EXAMPLES: usize = 3000;

    fn fit(examples: &Examples, params: &FitParams) -> Self {
        let random = &mut Random::new(params.options.seed);
        let examples = examples.capped(Self::MAX_EXAMPLES, random);
        let distances = References::all_pairs(Distance::Euclidean, examples.rows.view());
        let rate = WIDTH / math::mean(distances.view()).mean().unwrap_or(1.0).max(1e-12);
        let spacing = spacing(&examples, &distances, rate);
        let fold_count = match params.thoroughness {
            Thoroughness::Preview | Thoroughness::Trial => 0,
            Thoroughness::Full if examples.len() > MANY_EXAMPLES => FOLDS_OF_MANY,
            Thoroughness::Full => FOLDS,
        };
        let folds = examples.folds(fold_count.max(1), random);
        let labels_of = |indices: &[usize]| indices.iter().map(|&index| examples.labels[index]).collect::<Vec<u16>>();

        // The last run holds nothing out, and is the one that is kept.
        let mut runs = work::map(fold_count + 1, |fold| {
            work::report("Training", fold, fold_count + 1);
            let is_last = fold == fold_count;
            let (kept, held) = examples::split(&folds, if is_last { usize::MAX } else { fold });
            let labels = labels_of(&kept);
            let truths = labels_of(&held);
            // A run that lacks a class has scores on another scale, which say nothing about those of the last run.
            let can_judge = !truths.is_empty() && truths.iter().all(|truth| labels.contains(truth));
            if !is_last && !can_judge {
                return None;
            }
            let to_kept = |rows: &[usize]| math::select_columns(&math::select(distances.view(), rows), &kept);
            let directions = Directions::fit(kernel(to_kept(&kept), rate), &labels, examples.classes);
            let held_distances = to_kept(&held);
            let scores = directions.scores(&held_distances, rate);
            let novelty_scores = directions.novelty_score(&scores, &held_distances, &spacing);
            Some(Run { directions, scores, novelty_scores, truths })
        });
        let mut directions = runs.pop().flatten().expect("the last run is always made").directions;

        let runs: Vec<Run> = runs.into_iter().flatten().collect();
        let scores = math::stack(&runs.iter().map(|run| &run.scores).collect::<Vec<_>>(), examples.classes);
        let truths: Vec<u16> = runs.iter().flat_map(|run| &run.truths).copied().collect();
        let Calibration { shifts, sharpness, errors } =
            Calibration::fit(scores, &truths, &balance::frequencies(&examples), params.options.balance);
        directions.shift(&shifts);
        let held_out =
            HeldOut { errors, novelty_scores: runs.into_iter().flat_map(|run| run.novelty_scores).collect() };
        Self { support: examples.rows, rate, directions, sharpness, spacing, held_out, references: OnceLock::new() }
    }
}

impl Learner for Discriminant {
    const INFO: MethodInfo = MethodInfo {
        balances: true,
        budget: ExampleBudget::at_most(Self::MAX_EXAMPLES),
        ..MethodInfo::titled("Kernel discriminant")
    };

    fn learn(examples: &Examples, params: &FitParams) -> Result<Fitted> {
        Ok(Arc::new(Self::fit(examples, params)))
    }

    fn load(Parameters { mut tensors, .. }: Parameters) -> Result<Fitted> {
        let directions = Directions {
            weights: tensors.matrix("weights")?,
            bias: tensors.vector("bias")?,
            centres: tensors.matrix("centres")?,
        };
        Ok(Arc::new(Self {
            support: tensors.matrix("support")?,
            rate: tensors.scalar("rate")?,
            directions,
            sharpness: tensors.scalar("sharpness")?,
            spacing: tensors.vector("spacing")?,
            held_out: HeldOut::default(),
            references: OnceLock::new(),
        }))
    }
}

impl FittedClassifier for Discriminant {
    fn method(&self) -> Method {
        Method::Discriminant
    }

    fn predict(&self, samples: View, _: usize) -> Prediction {
        let references = self.references.get_or_init(|| References::new(Distance::Euclidean, self.support.view()));
        let distances = references.distances(samples);
        let mut scores = self.directions.scores(&distances, self.rate);
        let novelty_scores = self.directions.novelty_score(&scores, &distances, &self.spacing);
        math::softmax(&mut scores, self.sharpness);
        Prediction { probabilities: scores, novelty_scores: Some(novelty_scores) }
    }

    fn takes(&self, dims: usize, classes: usize) -> bool {
        let Directions { weights, bias, centres } = &self.directions;
        !self.support.is_empty()
            && self.support.ncols() == dims
            && weights.dim() == (self.support.nrows(), classes)
            && centres.dim() == (classes, classes)
            && bias.len() == classes
            && self.spacing.len() == classes
    }

    fn save(&self) -> Parameters {
        let mut saved = Parameters::default();
        saved.tensors.put_matrix("support", &self.support);
        saved.tensors.put_scalar("rate", self.rate);
        saved.tensors.put_matrix("weights", &self.directions.weights);
        saved.tensors.put_vector("bias", &self.directions.bias);
        saved.tensors.put_matrix("centres", &self.directions.centres);
        saved.tensors.put_scalar("sharpness", self.sharpness);
        saved.tensors.put_vector("spacing", &self.spacing);
        saved
    }

    fn held_out(&self) -> Option<&HeldOut> {
        Some(&self.held_out)
    }
}
