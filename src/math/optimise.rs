//! L-BFGS (Nocedal 1980) on a budget of passes, for losses whose value and gradient come from one pass.

use ndarray::Array1;
use std::collections::VecDeque;

/// The steps that the curvature is estimated from.
const MEMORY: usize = 10;
/// A step must gain this share of what the slope promises.
const SUFFICIENT: f32 = 1e-4;
/// The search ends when a step promises less than this share of the loss.
const SETTLED: f32 = 1e-6;

type Vector = Array1<f32>;
type Loss<'a> = dyn Fn(&[f32]) -> (f32, Vec<f32>) + 'a;

/// The gradient times the estimated inverse Hessian. `history` has each step and how it changed the gradient.
fn direction(gradient: &Vector, history: &VecDeque<(Vector, Vector)>) -> Vector {
    let Some((step, change)) = history.back() else { return gradient / gradient.dot(gradient).sqrt().max(1.0) };
    let mut direction = gradient.clone();
    let mut shares = Vec::new();
    for (step, change) in history.iter().rev() {
        let share = step.dot(&direction) / step.dot(change);
        direction.scaled_add(-share, change);
        shares.push(share);
    }
    direction *= step.dot(change) / change.dot(change);
    for ((step, change), share) in history.iter().zip(shares.iter().rev()) {
        let correction = change.dot(&direction) / step.dot(change);
        direction.scaled_add(share - correction, step);
    }
    direction
}

/// The best point found in at most `passes` evaluations of `loss`, which returns a value and its gradient.
pub fn minimise(start: Vec<f32>, passes: usize, loss: &Loss) -> Vec<f32> {
    let evaluate = |at: &Vector| {
        let (value, gradient) = loss(at.as_slice().expect("adjacent"));
        (value, Vector::from(gradient))
    };
    let mut at = Vector::from(start);
    let (mut value, mut gradient) = evaluate(&at);
    let mut history = VecDeque::new();
    let mut step = -direction(&gradient, &history);
    for _ in 1..passes {
        let promise = -gradient.dot(&step);
        if promise.is_nan() || promise <= SETTLED * value.abs() {
            break;
        }
        let next = &at + &step;
        let (next_value, next_gradient) = evaluate(&next);
        if next_value <= value - SUFFICIENT * promise {
            let change = &next_gradient - &gradient;
            if step.dot(&change) > 0.0 {
                history.push_back((step, change));
                history.drain(..history.len().saturating_sub(MEMORY));
            }
            at = next;
            value = next_value;
            gradient = next_gradient;
            step = -direction(&gradient, &history);
        } else {
            step *= 0.3;
        }
    }
    at.to_vec()
}
