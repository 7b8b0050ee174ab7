//! L-BFGS (Nocedal 1980) on a budget of passes, for losses whose value and gradient come from one pass.

use ndarray::Array1;
use std::collections::VecDeque;

/// The steps that the curvature is estimated from.
const HISTORY_LEN: usize = 10;
/// The Armijo condition: a step must gain this share of what the slope promises.
const SUFFICIENT_DECREASE: f32 = 1e-4;
/// A step that gains less is shortened by this factor and tried again.
const BACKTRACKING: f32 = 0.3;
/// The search ends when a step promises less than this share of the loss.
const TOLERANCE: f32 = 1e-6;

type Vector = Array1<f32>;
type Loss<'a> = dyn Fn(&[f32]) -> (f32, Vec<f32>) + 'a;

/// A step that was taken, and how it changed the gradient.
struct Correction {
    step: Vector,
    change: Vector,
}

/// The two-loop recursion: the gradient times the estimated inverse Hessian.
fn direction(gradient: &Vector, history: &VecDeque<Correction>) -> Vector {
    let Some(last) = history.back() else {
        // Nothing is known of the curvature yet, so the step is kept to unit length.
        return gradient / gradient.dot(gradient).sqrt().max(1.0);
    };
    let mut direction = gradient.clone();
    let mut alphas = Vec::new();
    for Correction { step, change } in history.iter().rev() {
        let alpha = step.dot(&direction) / step.dot(change);
        direction.scaled_add(-alpha, change);
        alphas.push(alpha);
    }
    direction *= last.step.dot(&last.change) / last.change.dot(&last.change);
    for (Correction { step, change }, alpha) in history.iter().zip(alphas.iter().rev()) {
        let beta = change.dot(&direction) / step.dot(change);
        direction.scaled_add(alpha - beta, step);
    }
    direction
}

/// The best point found from `start` in at most `passes` evaluations of `loss`, which returns a value and its gradient.
///
/// ```
/// let parabola = |x: &[f32]| ((x[0] - 3.0).powi(2), vec![2.0 * (x[0] - 3.0)]);
/// let best = textonic::math::minimise(vec![0.0], 10, &parabola);
/// assert!((best[0] - 3.0).abs() < 1e-4);
/// ```
pub fn minimise(start: Vec<f32>, passes: usize, loss: &Loss) -> Vec<f32> {
    let evaluate = |point: &Vector| {
        let (value, gradient) = loss(point.as_slice().expect("adjacent"));
        (value, Vector::from(gradient))
    };
    let mut point = Vector::from(start);
    let (mut value, mut gradient) = evaluate(&point);
    let mut history = VecDeque::new();
    let mut step = -direction(&gradient, &history);
    for _ in 1..passes {
        let promised = -gradient.dot(&step);
        if promised.is_nan() || promised <= TOLERANCE * value.abs() {
            break;
        }
        let next_point = &point + &step;
        let (next_value, next_gradient) = evaluate(&next_point);
        if next_value <= value - SUFFICIENT_DECREASE * promised {
            let change = &next_gradient - &gradient;
            // Only positive curvature keeps the estimate positive definite.
            if step.dot(&change) > 0.0 {
                history.push_back(Correction { step, change });
                if history.len() > HISTORY_LEN {
                    history.pop_front();
                }
            }
            point = next_point;
            value = next_value;
            gradient = next_gradient;
            step = -direction(&gradient, &history);
        } else {
            step *= BACKTRACKING;
        }
    }
    point.to_vec()
}
