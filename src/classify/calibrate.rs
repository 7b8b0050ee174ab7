//! From scores to probabilities that mean what they say.

use crate::math::{self, Matrix};

/// The prior on a sigmoid: a slope that suits an SVM's margins, no offset, and how firmly each is held.
const PRIOR_SLOPE: f32 = 3.0;
const SLOPE_PRECISION: f32 = 0.01;
const OFFSET_PRECISION: f32 = 0.2;
/// A flatter or a falling sigmoid would undo the machine's decisions.
const MIN_SLOPE: f32 = 0.1;
/// Newton's method stops at a step this short, or after this many.
const NEWTON_TOLERANCE: f32 = 1e-3;
const NEWTON_STEPS: usize = 30;
/// The same for the sweeps of pairwise coupling. The tolerance is divided among the classes.
const COUPLING_TOLERANCE: f32 = 0.005;
const COUPLING_SWEEPS: usize = 100;
/// A sharpness is sought within this many octaves of one, and as many halvings fix it to under a percent.
const OCTAVES: u8 = 12;

/// Platt scaling (Turtinen 2007, Eq. 15).
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sigmoid {
    pub slope: f32,
    pub offset: f32,
}

impl Sigmoid {
    /// Fits held-out `scores` to their `signs`. A weak prior keeps a few unlucky scores from reversing the machine.
    pub fn fit(scores: &[f32], signs: &[f32]) -> Self {
        let positives = signs.iter().filter(|&&sign| sign > 0.0).count() as f32;
        let high = (positives + 1.0) / (positives + 2.0);
        let low = 1.0 / (signs.len() as f32 - positives + 2.0);
        let mut slope = 1.0_f32;
        let mut offset = 0.0_f32;
        let mut odds = vec![0.0; scores.len()];
        for _ in 0..NEWTON_STEPS {
            odds.iter_mut().zip(scores).for_each(|(odds, score)| *odds = slope * score + offset);
            math::exp_scaled(&mut odds, -1.0);
            let mut by_slope = SLOPE_PRECISION * (slope - PRIOR_SLOPE);
            let mut by_offset = OFFSET_PRECISION * offset;
            let mut slope_slope = SLOPE_PRECISION;
            let mut slope_offset = 0.0;
            let mut offset_offset = OFFSET_PRECISION;
            for (score, sign, odds) in itertools::izip!(scores, signs, &odds) {
                let p = 1.0 / (1.0 + odds);
                let miss = p - if *sign > 0.0 { high } else { low };
                let weight = p * (1.0 - p);
                by_slope += miss * score;
                by_offset += miss;
                slope_slope += weight * score * score;
                slope_offset += weight * score;
                offset_offset += weight;
            }
            let determinant = slope_slope * offset_offset - slope_offset * slope_offset;
            let slope_step = (offset_offset * by_slope - slope_offset * by_offset) / determinant;
            let offset_step = (slope_slope * by_offset - slope_offset * by_slope) / determinant;
            // Newton's method, with steps kept short enough not to overshoot.
            let length = slope_step.abs().max(offset_step.abs());
            slope -= slope_step / length.max(1.0);
            offset -= offset_step / length.max(1.0);
            if length < NEWTON_TOLERANCE {
                break;
            }
        }
        if slope > MIN_SLOPE && offset.is_finite() {
            Self { slope, offset }
        } else {
            Self { slope: MIN_SLOPE, offset: 0.0 }
        }
    }
}

/// Class probabilities from `wins[a * classes + b]`, the probability of a given a or b (Wu et al. 2004; Eq. 16).
pub fn couple(wins: &[f32], out: &mut [f32]) {
    let classes = out.len();
    let mut quadratic = vec![0.0; classes * classes];
    for (a, row) in quadratic.chunks_exact_mut(classes).enumerate() {
        let mut losses = 0.0;
        for (term, &win) in row.iter_mut().zip(&wins[a * classes..]) {
            *term = win * (win - 1.0);
            losses += (1.0 - win) * (1.0 - win);
        }
        let own = 1.0 - wins[a * classes + a];
        row[a] = losses - own * own;
        // The estimate of Price et al. is close, so few sweeps are needed from it.
        out[a] = 1.0
            / (wins[a * classes..][..classes].iter().map(|win| 1.0 / win - 1.0).sum::<f32>() - own / (1.0 - own) + 1.0);
    }
    math::normalise(out);
    let mut slopes = vec![0.0; classes];
    for (row, share) in quadratic.chunks_exact(classes).zip(&*out) {
        slopes.iter_mut().zip(row).for_each(|(slope, term)| *slope += share * term);
    }
    for _ in 0..COUPLING_SWEEPS {
        let level: f32 = out.iter().zip(&slopes).map(|(share, slope)| share * slope).sum();
        if slopes.iter().all(|slope| (slope - level).abs() < COUPLING_TOLERANCE / classes as f32) {
            break;
        }
        let mut level = level;
        let mut total = 1.0;
        for (a, row) in quadratic.chunks_exact(classes).enumerate() {
            let step = (level / total - slopes[a]) / row[a];
            out[a] += step;
            total += step;
            level += step * (step * row[a] + 2.0 * slopes[a]);
            slopes.iter_mut().zip(row).for_each(|(slope, term)| *slope += step * term);
        }
        out.iter_mut().chain(&mut slopes).for_each(|value| *value /= total);
    }
}

/// The factor on held-out `scores` whose softmax best explains the `labels`, once `log_priors` are added to them.
pub fn sharpness(scores: &Matrix, log_priors: &[f32], labels: &[u16]) -> f32 {
    let smoothing = smoothing(labels);
    greatest_factor(|factor| {
        let mut shares = scores * factor + ndarray::aview1(log_priors);
        math::softmax(&mut shares, 1.0);
        let excess = |(scores, shares, &label): (&[f32], &[f32], &u16)| {
            let own = usize::from(label);
            let rival =
                scores.iter().enumerate().filter(|(class, _)| *class != own).fold(f32::MIN, |top, (_, &s)| top.max(s));
            let expected: f32 = scores.iter().zip(shares).map(|(score, share)| (score - scores[own]) * share).sum();
            expected - smoothing * (rival - scores[own])
        };
        itertools::izip!(math::rows(scores), math::rows(&shares), labels).map(excess).sum::<f32>() > 0.0
    })
}

/// The factor on held-out `scores` at which the mean confidence in the likeliest class is the share that are right.
pub fn sharpness_by_accuracy(scores: &Matrix, labels: &[u16]) -> f32 {
    let right = (1.0 - smoothing(labels)) * super::count_right(scores, labels) as f32;
    greatest_factor(|factor| {
        let mut shares = scores.clone();
        math::softmax(&mut shares, factor);
        math::rows(&shares).map(|shares| shares[math::argmax(shares)]).sum::<f32>() > right
    })
}

/// A little doubt in the labels keeps a set without one error from asking for infinite confidence.
fn smoothing(labels: &[u16]) -> f32 {
    1.0 / (labels.len() as f32 + 2.0)
}

/// By bisection.
fn greatest_factor(is_too_sharp: impl Fn(f32) -> bool) -> f32 {
    let mut low = -f32::from(OCTAVES);
    let mut high = f32::from(OCTAVES);
    for _ in 0..OCTAVES {
        let middle = (low + high) / 2.0;
        if is_too_sharp(middle.exp2()) {
            high = middle;
        } else {
            low = middle;
        }
    }
    ((low + high) / 2.0).exp2()
}
