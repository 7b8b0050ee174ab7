//! The conditional random field that adds context to patch probabilities (Turtinen 2007, 5.1).

use super::belief::{Beliefs, Edges, Potentials};
use super::edge_features::LEVELS;
use crate::math::{self, Matrix};
use crate::work;

/// A constant, and the two similarities.
const FEATURES: usize = 3;
const TABLES: usize = 2 * LEVELS * LEVELS;
const SWEEPS: usize = 3;
/// How much each feature favours equal classes, whichever they are. Untrained, that smooths within like regions.
const SHARED: [f32; FEATURES] = [0.5, 0.2, 0.2];
/// A classifier's "never" is not trusted further than this.
const MIN_PROBABILITY: f32 = 1e-4;
/// Keeps the products of potentials within single precision.
const MAX_LOG_POTENTIAL: f32 = 8.0;
/// The strengths that the learned weights are tried at.
const STRENGTHS: [f32; 4] = [0.0, 0.25, 0.5, 1.0];
/// The shared weights rest on every edge, so their prior is weak.
const SHARED_PRECISION: f32 = 2.0;
/// One pair of classes may meet in a single image, whose patches are far from independent, so its prior is as strong
/// as this many whole images.
const PAIR_PRIOR_IMAGES: f32 = 10.0;

/// One training image. Its probabilities must come from a classifier that was not trained on it.
pub struct Field {
    pub probabilities: Matrix,
    pub edges: Edges,
    /// Unlabelled patches are summed out.
    pub labels: Vec<Option<u16>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Crf {
    pub classes: usize,
    /// Whether edges across and down have their own weights, and order matters: sky lies above grass, not below.
    pub directed: bool,
    /// [`SHARED`], then a weight for each direction, feature and pair of classes.
    pub weights: Vec<f32>,
}

impl Crf {
    /// The cost grows with the square of the number of classes.
    pub const MAX_CLASSES: usize = 32;

    pub fn untrained(classes: usize, directed: bool) -> Self {
        let pairs = std::iter::repeat_n(0.0, 2 * FEATURES * classes * classes);
        Self { classes, directed, weights: SHARED.into_iter().chain(pairs).collect() }
    }

    /// Maximum likelihood with a Gaussian prior about the untrained weights.
    pub fn fit(&self, fields: &[Field], passes: usize) -> Self {
        let done = std::cell::Cell::new(0);
        let weights = math::minimise(self.weights.clone(), passes, &|weights| {
            work::report("Learning context", done.replace(done.get() + 1), passes);
            Self { weights: weights.to_vec(), ..*self }.loss(fields, SWEEPS)
        });
        // Likelihood explains labels by their true neighbours, which a prediction never has, so it overrates them.
        // The weights are scaled to whatever strength then predicts the fields best.
        let scaled =
            |strength: f32| Self { weights: weights.iter().map(|weight| strength * weight).collect(), ..*self };
        let candidates = STRENGTHS.map(scaled);
        let scores = candidates.each_ref().map(|candidate| candidate.accuracy(fields));

        candidates[math::argmax(&scores)].clone()
    }

    fn accuracy(&self, fields: &[Field]) -> f32 {
        let potentials = Potentials::new(&self.tables());
        let right = work::map(fields.len(), |index| {
            let Field { probabilities, edges, labels } = &fields[index];
            let marginals = Self::marginals(probabilities, edges, &potentials);
            math::rows(&marginals).zip(labels).filter(|(row, label)| **label == Some(math::argmax(row) as u16)).count()
        });
        right.iter().sum::<usize>() as f32
            / fields.iter().flat_map(|field| field.labels.iter().flatten()).count() as f32
    }

    /// Calls `visit` with each (weight's index, factor) that adds to the log potential of classes `a` and `b`.
    fn terms(&self, table: usize, a: usize, b: usize, mut visit: impl FnMut(usize, f32)) {
        let similarity = |level: usize| 1.0 - 2.0 * (level % LEVELS) as f32 / (LEVELS - 1) as f32;
        let (direction, first, second) =
            if self.directed { (table / (LEVELS * LEVELS), a, b) } else { (0, a.min(b), a.max(b)) };
        // Left and right are interchangeable in any scene.
        let (first, second) = if direction == 0 { (first.min(second), first.max(second)) } else { (first, second) };
        for (feature, value) in [1.0, similarity(table / LEVELS), similarity(table)].into_iter().enumerate() {
            visit(feature, if a == b { value } else { 0.0 });
            visit(
                SHARED.len() + ((direction * FEATURES + feature) * self.classes + first) * self.classes + second,
                value,
            );
        }
    }

    pub fn tables(&self) -> Vec<Matrix> {
        let potential = |table, (a, b)| {
            let mut log = 0.0;
            self.terms(table, a, b, |index, factor| log += self.weights[index] * factor);
            log.clamp(-MAX_LOG_POTENTIAL, MAX_LOG_POTENTIAL).exp()
        };
        (0..TABLES)
            .map(|table| Matrix::from_shape_fn((self.classes, self.classes), |pair| potential(table, pair)))
            .collect()
    }

    /// Each patch's probabilities given all the others.
    pub fn marginals(probabilities: &Matrix, edges: &Edges, potentials: &Potentials) -> Matrix {
        Beliefs::propagate(&unary(probabilities), edges, potentials, SWEEPS).marginals()
    }

    /// The negative log posterior for each labelled patch, and its gradient.
    pub fn loss(&self, fields: &[Field], sweeps: usize) -> (f32, Vec<f32>) {
        let tables = self.tables();
        let potentials = Potentials::new(&tables);
        let parts = work::map(fields.len(), |index| {
            let field = &fields[index];
            let free = unary(&field.probabilities);
            let mut clamped = free.clone();
            for (row, label) in
                math::rows_mut(&mut clamped).zip(&field.labels).filter_map(|(row, l)| Some((row, (*l)?)))
            {
                row.iter_mut().enumerate().for_each(|(class, value)| *value *= f32::from(class == usize::from(label)));
            }
            let mut slopes = vec![Matrix::zeros((self.classes, self.classes)); TABLES];
            let mut loss = 0.0;
            let clamped_sweeps = if field.labels.contains(&None) { sweeps } else { 1 };
            for (unary, sign, sweeps) in [(free, 1.0, sweeps), (clamped, -1.0, clamped_sweeps)] {
                let beliefs = Beliefs::propagate(&unary, &field.edges, &potentials, sweeps);
                loss += f64::from(sign) * beliefs.log_partition(sign, &mut slopes);
            }
            (loss, slopes)
        });
        let start = Self::untrained(self.classes, self.directed).weights;
        let count = fields.iter().flat_map(|field| field.labels.iter().flatten()).count().max(1) as f32;
        let precision = |index: usize| {
            if index < SHARED.len() { SHARED_PRECISION } else { PAIR_PRIOR_IMAGES * count / fields.len() as f32 }
        };
        let mut gradient: Vec<f32> =
            (0..start.len()).map(|index| precision(index) * (self.weights[index] - start[index])).collect();
        let mut loss =
            (0..start.len()).map(|index| f64::from(gradient[index].powi(2) / precision(index) / 2.0)).sum::<f64>();
        let mut slopes = vec![Matrix::zeros((self.classes, self.classes)); TABLES];
        for (own_loss, own_slopes) in parts {
            loss += own_loss;
            slopes.iter_mut().zip(own_slopes).for_each(|(sum, slope)| *sum += &slope);
        }
        for (table, (slopes, potentials)) in slopes.iter().zip(&tables).enumerate() {
            for ((a, b), slope) in slopes.indexed_iter() {
                self.terms(table, a, b, |index, factor| gradient[index] += slope * potentials[(a, b)] * factor);
            }
        }
        ((loss / f64::from(count)) as f32, gradient.into_iter().map(|slope| slope / count).collect())
    }

    pub fn takes(&self, classes: usize) -> bool {
        self.classes == classes
            && classes <= Self::MAX_CLASSES
            && self.weights.len() == Self::untrained(classes, true).weights.len()
    }
}

/// The association potential of Eq. 14.
fn unary(probabilities: &Matrix) -> Matrix {
    probabilities.mapv(|probability| probability.max(MIN_PROBABILITY))
}
