//! A multilayer perceptron, the default for patches and for pixels. It is fitted by Adam with decoupled weight decay,
//! perturbed inputs, and a learning rate that falls to zero.

use super::balance::frequencies;
use super::learner::{ExampleBudget, FitParams, Fitted, Learner, MethodInfo, Thoroughness};
use super::network::{Network, SPREAD_FLOOR, backward, forward, relu};
use super::{Examples, Parameters, Perturbation};
use crate::math::{self, Matrix, Random, Standardiser};
use crate::{Result, work};
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use itertools::{Itertools, chain, izip};
use ndarray::s;
use std::sync::Arc;

const BATCH: usize = 128;
/// A step for this many examples shows each of them about four times.
const EXAMPLES_PER_STEP: usize = BATCH / 4;
/// Fewer steps would not settle, and more would keep the person waiting.
const MIN_STEPS: usize = 300;
const MAX_STEPS: usize = 4000;
/// A trial only has to rank two choices of features.
const TRIAL_SHARE_OF_STEPS: f32 = 0.4;
const MIN_TRIAL_STEPS: usize = 200;
/// A preview must follow a label within a blink.
const PREVIEW_STEPS: usize = 100;
const PREVIEW_HIDDEN: usize = 48;

const DROPOUT: f32 = 0.2;
/// A class is drawn as if it had at least this fraction of an even share, so that batches do see a rare one.
const RAREST_SHARE: usize = 32;
/// A class with more than this share is a background, and the rest is what the person is looking for,
const MIN_SHARE_OF_BACKGROUND: f32 = 0.8;
/// so that is seen more often than it occurs.
const BALANCE_ON_BACKGROUND: f32 = 0.75;
/// Enough rows to fix each input's mean and spread.
const SCALING_SAMPLE: usize = 20_000;
const STEPS_PER_REPORT: usize = 64;

const LEARNING_RATE: f32 = 0.004;
/// Adam's 1 - beta for the mean gradient and for its mean square. The second is high, as runs are short.
const MOMENT_RATES: [f32; 2] = [0.1, 0.01];
const MOMENT_DECAYS: [f32; 2] = [0.9, 0.99];

#[derive(Clone, Debug, PartialEq)]
pub struct MlpParams {
    /// The units of each hidden layer.
    pub hidden: Vec<usize>,
    pub steps: usize,
    pub learning_rate: f32,
    pub weight_decay: f32,
    /// The share of each target that is spread over all classes.
    pub label_smoothing: f32,
    /// From 0, where classes keep their proportions, to 1, where all are seen equally often.
    pub balance: f32,
    pub perturbation: Perturbation,
}

/// The [`MlpParams`] of patches that follow how far their labels can be trusted.
struct Preset {
    hidden: usize,
    steps: usize,
    weight_decay: f32,
    label_smoothing: f32,
    balance: f32,
}

impl Preset {
    /// For labels that are all right, with as many steps as the examples can use.
    const EXACT: Self = Self { hidden: 128, steps: MAX_STEPS, weight_decay: 0.5, label_smoothing: 0.0, balance: 0.0 };
    /// For labels by the cluster. Their errors follow the features, so a network must be kept from fitting them.
    const NOISY: Self = Self { hidden: 64, steps: 400, weight_decay: 2.0, label_smoothing: 0.3, balance: 0.3 };
}

impl MlpParams {
    /// Between the two presets, by the share of the labels that may be wrong.
    fn suited_to(examples: &Examples, params: &FitParams) -> Self {
        let mix = |exact: f32, noisy: f32| exact + params.label_noise * (noisy - exact);
        let usable_steps = (examples.len() / EXAMPLES_PER_STEP).clamp(MIN_STEPS, Preset::EXACT.steps);
        let has_background = frequencies(examples).iter().any(|&share| share > MIN_SHARE_OF_BACKGROUND);
        let balance = mix(Preset::EXACT.balance, Preset::NOISY.balance);
        let balance = if has_background { BALANCE_ON_BACKGROUND } else { balance };
        let full = Self {
            hidden: vec![if params.label_noise > 0.5 { Preset::NOISY.hidden } else { Preset::EXACT.hidden }],
            learning_rate: LEARNING_RATE,
            perturbation: Perturbation::Dropout(DROPOUT),
            steps: mix(usable_steps as f32, usable_steps.min(Preset::NOISY.steps) as f32) as usize,
            weight_decay: mix(Preset::EXACT.weight_decay, Preset::NOISY.weight_decay),
            label_smoothing: mix(Preset::EXACT.label_smoothing, Preset::NOISY.label_smoothing),
            balance: 1.0 - params.options.balance.exponent(1.0 - balance),
        };
        let trial_steps = ((full.steps as f32 * TRIAL_SHARE_OF_STEPS) as usize).max(MIN_TRIAL_STEPS);
        match params.thoroughness {
            Thoroughness::Full => full,
            Thoroughness::Trial => Self { steps: trial_steps, ..full },
            Thoroughness::Preview => Self { steps: PREVIEW_STEPS, hidden: vec![PREVIEW_HIDDEN], ..full },
        }
    }
}

pub struct Mlp;

impl Learner for Mlp {
    // Its time follows its steps and not its examples, so it takes many.
    const INFO: MethodInfo = MethodInfo {
        standardises: true,
        balances: true,
        budget: ExampleBudget {
            preview: 3000,
            trial: 64_000,
            direct: MAX_STEPS * EXAMPLES_PER_STEP,
            ..ExampleBudget::USUAL
        },
        ..MethodInfo::titled("Neural network")
    };

    fn learn(examples: &Examples, params: &FitParams) -> Result<Fitted> {
        let own = MlpParams::suited_to(examples, params);
        Ok(Arc::new(own.fit(examples, &mut Random::new(params.options.seed))))
    }

    fn load(saved: Parameters) -> Result<Fitted> {
        Network::load(saved)
    }
}

impl MlpParams {
    pub fn fit(&self, examples: &Examples, random: &mut Random) -> Network {
        let scaling_rows = math::select(examples.rows.view(), &random.sample(examples.len(), SCALING_SAMPLE));
        let input = Standardiser::fit(scaling_rows.view(), SPREAD_FLOOR);
        drop(scaling_rows);
        let sizes = chain!([examples.rows.ncols()], self.hidden.iter().copied(), [examples.classes]);
        let mut layers =
            sizes.tuple_windows().map(|(inputs, outputs)| Layer::random(inputs, outputs, random)).collect_vec();
        let mut batch = Batch::new(examples, &input, self, random);
        for step in 0..self.steps {
            if step % STEPS_PER_REPORT == 0 {
                work::report("Training", step, self.steps);
            }
            batch.draw(random);
            let mut hidden = Vec::new();
            let mut scores = forward(batch.rows.view(), layers[0].weights.view());
            for layer in &layers[1..] {
                let active = relu(scores);
                scores = forward(active.view(), layer.weights.view());
                hidden.push(active);
            }
            let mut gradient = cross_entropy_gradient(scores, &batch.labels, self.label_smoothing);
            for (layer, active) in layers[1..].iter_mut().zip(&hidden).rev() {
                let mut earlier = math::product(gradient.view(), layer.weights.slice(s![..-1, ..]).t());
                earlier.zip_mut_with(active, |slope, &value| *slope = if value > 0.0 { *slope } else { 0.0 });
                layer.descend(&backward(active.view(), &gradient), step, self);
                gradient = earlier;
            }
            layers[0].descend(&backward(batch.rows.view(), &gradient), step, self);
        }
        Network { input, layers: layers.into_iter().map(|layer| layer.weights).collect() }
    }
}

/// The gradient of the mean loss by the scores.
fn cross_entropy_gradient(mut scores: Matrix, labels: &[u16], smoothing: f32) -> Matrix {
    let (count, classes) = scores.dim();
    math::softmax(&mut scores, 1.0);
    for (shares, &label) in math::rows_mut(&mut scores).zip(labels) {
        shares[usize::from(label)] -= 1.0 - smoothing;
    }
    scores.mapv_into(|error| (error - smoothing / classes as f32) / count as f32)
}

/// Examples drawn at random by their weights, standardised and perturbed.
struct Batch<'a> {
    rows: Matrix,
    labels: Vec<u16>,
    examples: &'a Examples,
    input: &'a Standardiser,
    cumulative_chances: Vec<f64>,
    perturbation: &'a Perturbation,
    noise: Vec<f32>,
}

impl<'a> Batch<'a> {
    fn new(examples: &'a Examples, input: &'a Standardiser, params: &'a MlpParams, random: &mut Random) -> Self {
        let size = BATCH.min(examples.len());
        let dims = examples.rows.ncols();
        Self {
            rows: Matrix::zeros((size, dims)),
            labels: vec![0; size],
            examples,
            input,
            cumulative_chances: cumulative_chances(examples, params.balance),
            perturbation: &params.perturbation,
            noise: params.perturbation.noise(dims, random),
        }
    }

    fn draw(&mut self, random: &mut Random) {
        let chances = &self.cumulative_chances;
        let pick = |_| {
            let drawn = f64::from(random.unit()) * chances[chances.len() - 1];
            chances.partition_point(|&so_far| so_far < drawn)
        };
        let picks: Vec<usize> = (0..self.labels.len()).map(pick).collect();
        for (row, label, pick) in izip!(math::rows_mut(&mut self.rows), &mut self.labels, picks) {
            *label = self.examples.labels[pick];
            let sources = izip!(math::row(&self.examples.rows, pick), &self.input.centre, &self.input.gain);
            for (value, (raw, centre, gain)) in izip!(&mut *row, sources) {
                *value = (raw - centre) * gain;
            }
            self.perturbation.apply(row, &self.noise, random);
        }
    }
}

/// Running totals of how often each example is drawn.
fn cumulative_chances(examples: &Examples, balance: f32) -> Vec<f64> {
    let mut masses = vec![0.0; examples.classes];
    for (&label, weight) in examples.labels.iter().zip(&examples.weights) {
        masses[usize::from(label)] += weight;
    }
    let min_mass = masses.iter().sum::<f32>() / (RAREST_SHARE * examples.classes) as f32;
    let gains: Vec<f32> = masses.iter().map(|mass| mass.max(min_mass).powf(1.0 - balance) / mass).collect();
    let mut totals = Vec::with_capacity(examples.len());
    let mut total = 0.0;
    for (&label, weight) in examples.labels.iter().zip(&examples.weights) {
        total += f64::from(weight * gains[usize::from(label)]);
        totals.push(total);
    }
    totals
}

/// A layer while it is trained, with Adam's running means of its gradient and of the gradient's square.
struct Layer {
    weights: Matrix,
    means: Vec<f32>,
    squares: Vec<f32>,
}

impl Layer {
    /// With weights that keep the variance of the inputs, and no biases.
    fn random(inputs: usize, outputs: usize, random: &mut Random) -> Self {
        let spread = (inputs as f32).sqrt().recip();
        let weight = |(row, _)| if row < inputs { spread * random.normal() } else { 0.0 };
        let weights = Matrix::from_shape_fn((inputs + 1, outputs), weight);
        Self { means: vec![0.0; weights.len()], squares: vec![0.0; weights.len()], weights }
    }

    fn descend(&mut self, gradient: &Matrix, step: usize, params: &MlpParams) {
        dispatch!(Level::new(), simd => adam(simd, self, gradient, step, params));
    }
}

#[simd]
fn adam<S: Simd>(_: S, layer: &mut Layer, gradient: &Matrix, step: usize, params: &MlpParams) {
    let rate = params.learning_rate * (1.0 - step as f32 / params.steps as f32);
    let [mean_gain, square_gain] = MOMENT_DECAYS.map(|decay| 1.0 / (1.0 - decay.powi(step as i32 + 1)));
    let weight_decay = params.weight_decay;
    let weights = layer.weights.as_slice_mut().expect("row-major");
    let slopes = gradient.as_slice().expect("row-major");
    for (weight, slope, mean, square) in izip!(weights, slopes, &mut layer.means, &mut layer.squares) {
        // The small constants keep the moments of a dead unit from decaying into slow subnormal numbers.
        *mean += MOMENT_RATES[0] * (slope + 1e-15 - *mean);
        *square += MOMENT_RATES[1] * (slope * slope + 1e-20 - *square);
        *weight -= rate * (*mean * mean_gain / ((*square * square_gain).sqrt() + 1e-8) + weight_decay * *weight);
    }
}
