//! Kernel discriminant analysis with shrinkage: the default for whole images, and strong with few examples.
//!
//! Each class gets the direction in an RBF kernel's space that separates its mean from the overall mean, after the
//! variation within classes has been whitened away. One Cholesky factorisation finds them all.

use super::{Examples, calibrate, examples};
use crate::math::{self, Distance, Matrix, Random, References, View};
use crate::work;
use ndarray::Axis;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

/// The kernel is exp(-WIDTH * distance / mean distance).
const WIDTH: f32 = 0.25;
/// The ridge, as a share of all variation within classes.
const SHRINKAGE: f32 = 5e-4;
/// The sharpness of probabilities when some class is too small to hold an example out.
const UNCALIBRATED: f32 = 10.0;

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Directions {
    /// A row for each example and a column for each class.
    weights: Matrix,
    bias: Vec<f32>,
    /// The mean scores of each class.
    centres: Matrix,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Discriminant {
    support: Matrix,
    rate: f32,
    directions: Directions,
    sharpness: f32,
    /// For each class, how far its examples typically are from any example of another group.
    spacing: Vec<f32>,
    /// The strangeness of each example while it was held out, or none if none could be.
    #[serde(skip)]
    pub held_out_novelty_score: Vec<f32>,
    #[serde(skip)]
    pub held_out_errors: usize,
    #[serde(skip)]
    references: OnceLock<References>,
}

fn class_means(rows: View, labels: &[u16], classes: usize) -> Matrix {
    let (sums, counts) = math::sums_by_label(rows, labels.iter().map(|&label| label.into()), classes);
    sums / math::matrix(counts, 1).mapv_into(|count| count.max(1.0))
}

/// Takes from each row the mean row of its class.
fn within_classes(mut rows: Matrix, labels: &[u16], classes: usize) -> Matrix {
    let means = class_means(rows.view(), labels, classes);
    rows.rows_mut().into_iter().zip(labels).for_each(|(mut row, &label)| row -= &means.row(label.into()));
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

impl Discriminant {
    /// The factorisation is cubic in the number of examples.
    pub const MAX_EXAMPLES: usize = 3000;

    pub fn fit(examples: &Examples, calibrated: bool, random: &mut Random) -> Self {
        let examples = examples.capped(Self::MAX_EXAMPLES, random);
        let labels = &examples.labels;
        let classes = examples.classes;
        let distances = References::all_pairs(Distance::Euclidean, examples.rows.view());
        let rate = WIDTH / math::mean(distances.view()).mean().unwrap_or(1.0).max(1e-12);
        let nearest_stranger = |(row, own): (&[f32], &u32)| {
            let others = row.iter().zip(&examples.groups).filter(|(_, group)| *group != own);
            others.map(|(&distance, _)| distance).reduce(f32::min).unwrap_or(0.0)
        };
        let gaps = math::matrix(math::rows(&distances).zip(&examples.groups).map(nearest_stranger).collect(), 1);
        let spacing: Vec<f32> = class_means(gaps.view(), labels, classes).iter().map(|gap| gap + 1e-4 / rate).collect();
        let count = if !calibrated {
            0
        } else if examples.len() > 1000 {
            3
        } else {
            5
        };
        let folds = examples.folds(count.max(1), random);
        // The last run holds nothing out, and is the one that is kept.
        let mut runs = work::map(count + 1, |fold| {
            work::report("Training", fold, count + 1);
            let (kept, held) = examples::split(&folds, if fold < count { fold } else { usize::MAX });
            let own_labels: Vec<u16> = kept.iter().map(|&index| labels[index]).collect();
            let among = |rows: &[usize]| math::select_columns(&math::select(distances.view(), rows), &kept);
            // A run that lacks a class has scores on another scale, which say nothing about those of the last run.
            let is_needed =
                fold == count || !held.is_empty() && held.iter().all(|&index| own_labels.contains(&labels[index]));
            let directions = is_needed.then(|| Directions::fit(kernel(among(&kept), rate), &own_labels, classes))?;
            let distances = among(&held);
            let scores = directions.scores(&distances, rate);
            Some((directions.novelty_score(&scores, &distances, &spacing), scores, held, directions))
        });
        let (.., directions) = runs.pop().flatten().expect("the last run is always made");
        let mut held_out_novelty_score = Vec::new();
        let mut scores = Vec::new();
        let mut truths = Vec::new();
        for (novelty_score, own_scores, held, _) in runs.into_iter().flatten() {
            held_out_novelty_score.extend(novelty_score);
            scores.push(own_scores);
            truths.extend(held.iter().map(|&index| labels[index]));
        }
        let scores = math::stack(&scores, classes);
        Self {
            sharpness: if truths.is_empty() {
                UNCALIBRATED
            } else {
                calibrate::sharpness(&scores, &truths).clamp(1.0, 100.0)
            },
            held_out_errors: truths.len() - super::count_right(&scores, &truths),
            held_out_novelty_score,
            support: examples.rows,
            rate,
            directions,
            spacing,
            references: OnceLock::new(),
        }
    }

    /// Probabilities, and how strange each sample is: compare it with [`Self::held_out_novelty_score`].
    pub fn predict_with_novelty(&self, samples: View) -> (Matrix, Vec<f32>) {
        let distances = self
            .references
            .get_or_init(|| References::new(Distance::Euclidean, self.support.view()))
            .distances(samples);
        let mut scores = self.directions.scores(&distances, self.rate);
        let novelty_score = self.directions.novelty_score(&scores, &distances, &self.spacing);
        math::softmax(&mut scores, self.sharpness);
        (scores, novelty_score)
    }

    pub fn takes(&self, dims: usize, classes: usize) -> bool {
        let Directions { weights, bias, centres } = &self.directions;
        (self.support.ncols(), weights.dim(), centres.dim())
            == (dims, (self.support.nrows(), classes), (classes, classes))
            && (bias.len(), self.spacing.len()) == (classes, classes)
            && !self.support.is_empty()
    }
}
