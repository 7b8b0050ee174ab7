//! Multinomial logistic regression by L-BFGS, with the penalty |w|^2 / 2c beside the summed log loss.

use super::learner::{FitParams, Fitted, Learner, MethodInfo};
use super::network::{Network, SPREAD_FLOOR, backward_from, forward};
use super::{Examples, Parameters};
use crate::math::{self, Panels, Standardiser, View};
use crate::{Result, work};
use std::sync::Arc;

/// As in scikit-learn.
const USUAL_C: f32 = 1.0;
/// A budget of work, so that a hard problem takes no longer than this many passes.
const MAX_ITERATIONS: usize = 150;
/// The examples that one core takes at a time. It is fixed, so that sums do not depend on the number of cores.
const BATCH: usize = 1024;

pub struct Logistic;

impl Learner for Logistic {
    const INFO: MethodInfo = MethodInfo { standardises: true, ..MethodInfo::titled("Logistic regression") };

    fn learn(examples: &Examples, params: &FitParams) -> Result<Fitted> {
        Ok(Arc::new(fit(examples, params.options.c.unwrap_or(USUAL_C))))
    }

    fn load(saved: Parameters) -> Result<Fitted> {
        Network::load(saved)
    }
}

fn fit(examples: &Examples, c: f32) -> Network {
    let input = Standardiser::fit(examples.rows.view(), SPREAD_FLOOR);
    let rows = input.apply(examples.rows.view());
    let count = examples.len();
    let dims = rows.ncols();
    let panels = work::map_blocks(count, BATCH, |range| Panels::new(math::span(&rows.view(), range)));
    let loss_and_gradient = |weights: &[f32]| {
        let layer = View::from_shape((dims + 1, examples.classes), weights).expect("the layer's own values");
        let batches = work::map_blocks(count, BATCH, |range| {
            let mut errors = forward(math::span(&rows.view(), range.clone()), layer);
            math::softmax(&mut errors, 1.0);
            let mut loss = 0.0;
            for (shares, &label) in math::rows_mut(&mut errors).zip(&examples.labels[range.clone()]) {
                loss -= f64::from(shares[usize::from(label)].ln());
                shares[usize::from(label)] -= 1.0;
            }
            (loss, backward_from(&panels[range.start / BATCH], dims, &errors))
        });
        let mut gradient = layer.to_owned() / c;
        // The biases are not penalised.
        gradient.row_mut(dims).fill(0.0);
        let mut loss = f64::from((&gradient * &layer).sum() / 2.0);
        for (batch_loss, batch_gradient) in batches {
            loss += batch_loss;
            gradient += &batch_gradient;
        }
        ((loss / count as f64) as f32, gradient.iter().map(|slope| slope / count as f32).collect())
    };
    let weights = math::minimise(vec![0.0; (dims + 1) * examples.classes], MAX_ITERATIONS, &loss_and_gradient);
    Network { input, layers: vec![math::matrix(weights, examples.classes)] }
}
