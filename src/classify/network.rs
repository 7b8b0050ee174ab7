//! Softmax classifiers on standardised features: logistic regression, and a network with one hidden layer.

use super::Examples;
use crate::math::{self, Matrix, Panels, Random, Standardiser, View};
use crate::work;
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use itertools::izip;
use ndarray::{Axis, s};
use serde::{Deserialize, Serialize};

const BATCH: usize = 128;

/// How a network is trained.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MlpParams {
    pub hidden: usize,
    pub steps: usize,
    pub decay: f32,
    /// The share of each target that is spread over all classes.
    pub label_smoothing: f32,
    /// From 0, where classes keep their proportions, to 1, where all are seen equally often.
    pub balance: f32,
}

impl MlpParams {
    /// `unreliable` is the share of labels that were given by the cluster. Their errors follow the features, so
    /// a network must be kept from fitting them.
    pub fn suited_to(examples: usize, unreliable: f32) -> Self {
        let mix = |exact: f32, noisy: f32| exact + unreliable * (noisy - exact);
        let steps = (examples / 32).clamp(300, 4000) as f32;
        let hidden = if unreliable > 0.5 { 64 } else { 128 };
        Self {
            hidden,
            steps: mix(steps, steps.min(400.0)) as usize,
            decay: mix(0.5, 2.0),
            label_smoothing: mix(0.0, 0.3),
            balance: mix(0.0, 0.3),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Network {
    input: Standardiser,
    /// Each has a row for every input and a last row of biases. Between layers, negative values become zero.
    layers: Vec<Matrix>,
}

fn forward(inputs: View, layer: View) -> Matrix {
    math::product(inputs, layer.slice(s![..-1, ..])) + layer.row(layer.nrows() - 1)
}

/// The gradient of a layer, from its inputs and the gradient of its outputs.
fn backward(inputs: View, errors: &Matrix) -> Matrix {
    // A product is fastest with its longer side on the right.
    match inputs.ncols() > 2 * errors.ncols() && errors.ncols() < 32 {
        true => backward_from(&Panels::new(inputs), inputs.ncols(), errors),
        false => with_biases(math::product(inputs.t(), errors.view()), errors),
    }
}

/// [`backward`] for inputs of `dims` values that are laid out already.
fn backward_from(inputs: &Panels, dims: usize, errors: &Matrix) -> Matrix {
    with_biases(math::owned(inputs.after(errors.t(), dims).t()), errors)
}

fn with_biases(mut gradient: Matrix, errors: &Matrix) -> Matrix {
    gradient.push_row(errors.sum_axis(Axis(0)).view()).expect("a bias for each output");
    gradient
}

fn rectified(values: Matrix) -> Matrix {
    values.mapv_into(|value| if value > 0.0 { value } else { 0.0 })
}

impl Network {
    /// Multinomial logistic regression, with the penalty |w|^2 / 2c beside the summed log loss.
    pub fn logistic(examples: &Examples, c: f32) -> Self {
        const BLOCK: usize = 1024;
        let input = Standardiser::fit(examples.rows.view(), 1e-3);
        let rows = input.apply(examples.rows.view());
        let shape = (examples.rows.ncols() + 1, examples.classes);
        let panels = work::map_blocks(examples.len(), BLOCK, |range| Panels::new(math::span(&rows.view(), range)));
        let loss = |values: &[f32]| {
            let layer = View::from_shape(shape, values).expect("the layer's own values");
            let parts = work::map_blocks(examples.len(), BLOCK, |range| {
                let inputs = math::span(&rows.view(), range.clone());
                let panels = &panels[range.start / BLOCK];
                let mut errors = forward(inputs, layer);
                let mut loss = 0.0;
                math::softmax(&mut errors, 1.0);
                for (shares, &label) in math::rows_mut(&mut errors).zip(&examples.labels[range]) {
                    loss -= f64::from(shares[usize::from(label)].ln());
                    shares[usize::from(label)] -= 1.0;
                }
                (loss, backward_from(panels, inputs.ncols(), &errors))
            });
            let mut penalty = layer.to_owned() / c;
            penalty.row_mut(shape.0 - 1).fill(0.0);
            let start = (f64::from((&penalty * &layer).sum() / 2.0), penalty);
            let (loss, gradient) = parts.into_iter().fold(start, |sum, part| (sum.0 + part.0, sum.1 + part.1));
            (
                (loss / examples.len() as f64) as f32,
                gradient.iter().map(|slope| slope / examples.len() as f32).collect(),
            )
        };
        let values = math::minimise(vec![0.0; shape.0 * shape.1], 150, &loss);
        Self { input, layers: vec![math::matrix(values, shape.1)] }
    }

    /// Adam with weight decay, dropout on the inputs, and a rate that falls to zero.
    pub fn fit(examples: &Examples, params: MlpParams, random: &mut Random) -> Self {
        let dims = examples.rows.ncols();
        let classes = examples.classes;
        let input =
            Standardiser::fit(math::select(examples.rows.view(), &random.sample(examples.len(), 20_000)).view(), 1e-3);
        let mut layers = [(dims, params.hidden), (params.hidden, classes)].map(|(inputs, outputs)| {
            let spread = (inputs as f32).sqrt().recip();
            Matrix::from_shape_fn(
                (inputs + 1, outputs),
                |(row, _)| if row < inputs { spread * random.normal() } else { 0.0 },
            )
        });
        let mut moments = layers.each_ref().map(|layer| vec![0.0; 2 * layer.len()]);
        // Each row reads its dropout from a random place in this, which is far cheaper than drawing it.
        let kept: Vec<f32> = (0..8192 + dims).map(|_| if random.unit() < 0.2 { 0.0 } else { 1.25 }).collect();
        let size = BATCH.min(examples.len());
        let mut batch = Matrix::zeros((size, dims));
        let chances = cumulative_chances(examples, params.balance);
        let total = chances[chances.len() - 1];
        for step in 0..params.steps {
            if step % 64 == 0 {
                work::report("Training", step, params.steps);
            }
            let pick = |_| {
                let drawn = f64::from(random.unit()) * total;
                chances.partition_point(|&so_far| so_far < drawn)
            };
            let picks: Vec<usize> = (0..size).map(pick).collect();
            for (row, &pick) in math::rows_mut(&mut batch).zip(&picks) {
                let sources = izip!(math::row(&examples.rows, pick), &input.centre, &input.gain);
                for (value, (raw, centre, gain), kept) in izip!(row, sources, &kept[random.below(8192)..]) {
                    *value = (raw - centre) * gain * kept;
                }
            }
            let hidden = rectified(forward(batch.view(), layers[0].view()));
            let mut errors = forward(hidden.view(), layers[1].view());
            math::softmax(&mut errors, 1.0);
            picks
                .iter()
                .enumerate()
                .for_each(|(row, &pick)| errors[(row, examples.labels[pick].into())] -= 1.0 - params.label_smoothing);
            errors.mapv_inplace(|error| (error - params.label_smoothing / classes as f32) / size as f32);
            let mut hidden_gradient = math::product(errors.view(), layers[1].slice(s![..-1, ..]).t());
            hidden_gradient.zip_mut_with(&hidden, |hidden_gradient, &value| {
                *hidden_gradient = if value > 0.0 { *hidden_gradient } else { 0.0 }
            });
            for (layer, gradient, moments) in izip!(
                &mut layers,
                [backward(batch.view(), &hidden_gradient), backward(hidden.view(), &errors)],
                &mut moments
            ) {
                dispatch!(Level::new(), simd => adam(simd, layer, &gradient, moments, step, &params));
            }
        }
        Self { input, layers: layers.into() }
    }

    pub fn probabilities(&self, samples: View) -> Matrix {
        let first = forward(self.input.apply(samples).view(), self.layers[0].view());
        let mut scores =
            self.layers[1..].iter().fold(first, |values, layer| forward(rectified(values).view(), layer.view()));
        math::softmax(&mut scores, 1.0);
        scores
    }

    pub fn takes(&self, dims: usize, classes: usize) -> bool {
        let outputs =
            self.layers.iter().try_fold(dims, |inputs, layer| (layer.nrows() == inputs + 1).then_some(layer.ncols()));
        self.input.takes(dims) && !self.layers.is_empty() && outputs == Some(classes)
    }
}

/// Running totals of how often each example is drawn. A rare class is raised so that batches do see it.
fn cumulative_chances(examples: &Examples, balance: f32) -> Vec<f64> {
    let mut masses = vec![0.0; examples.classes];
    examples.labels.iter().zip(&examples.weights).for_each(|(&label, weight)| masses[usize::from(label)] += weight);
    let least = masses.iter().sum::<f32>() / (32 * examples.classes) as f32;
    let gains: Vec<f32> = masses.iter().map(|mass| mass.max(least).powf(1.0 - balance) / mass).collect();
    let chances = examples
        .labels
        .iter()
        .zip(&examples.weights)
        .map(|(&label, weight)| f64::from(weight * gains[usize::from(label)]));
    chances.scan(0.0, |total, chance| Some(*total + chance).inspect(|sum| *total = *sum)).collect()
}

#[simd]
fn adam<S: Simd>(_: S, layer: &mut Matrix, gradient: &Matrix, moments: &mut [f32], step: usize, params: &MlpParams) {
    let rate = 0.004 * (1.0 - step as f32 / params.steps as f32);
    let [first_gain, second_gain] = [0.9_f32, 0.99].map(|memory| 1.0 / (1.0 - memory.powi(step as i32 + 1)));
    let (means, squares) = moments.split_at_mut(layer.len());
    let weights = layer.as_slice_mut().expect("row-major");
    let slopes = gradient.as_slice().expect("row-major");
    for (weight, slope, mean, square) in izip!(weights, slopes, means, squares) {
        // The small constants keep the moments of a dead unit from decaying into slow subnormal numbers.
        *mean += 0.1 * (slope + 1e-15 - *mean);
        *square += 0.01 * (slope * slope + 1e-20 - *square);
        *weight -= rate * (*mean * first_gain / ((*square * second_gain).sqrt() + 1e-8) + params.decay * *weight);
    }
}
