//! The conditional random field that adds context to patch probabilities (Turtinen 2007, 5.1).
//!
//! An edge's features are the similarities of Eq. 18, averaged over the texture bins and over the colour bins, and
//! ranked into [`LEVELS`] steps. Edges of equal steps then share one table, whatever the size of the image.

use super::belief::{Beliefs, Edges, Potentials};
use crate::math::{self, Matrix};
use crate::work;
use serde::{Deserialize, Serialize};

const LEVELS: usize = 6;
/// A constant, and the two similarities.
const FEATURES: usize = 3;
const TABLES: usize = 2 * LEVELS * LEVELS;
const SWEEPS: usize = 3;
/// How much each feature favours equal classes, whichever they are. Untrained, that smooths within like regions.
const SHARED: [f32; FEATURES] = [0.5, 0.2, 0.2];
/// A classifier's "never" is not trusted further than this.
const LEAST_PROBABILITY: f32 = 1e-4;

/// Measures how alike neighbouring patches are, in two views of their features.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Likeness {
    /// For each view, one over the greatest value of each of its bins, and zero for the others.
    gains: [Vec<f32>; 2],
    steps: [[f32; LEVELS - 1]; 2],
}

impl Likeness {
    /// `grids` are the features of some training images, each with its number of columns.
    pub fn fit(grids: &[(&Matrix, usize)], views: &[Vec<usize>; 2]) -> Self {
        let mut tops = vec![1e-6_f32; grids[0].0.ncols()];
        for row in grids.iter().flat_map(|(rows, _)| math::rows(rows)) {
            tops.iter_mut().zip(row).for_each(|(top, value)| *top = top.max(value.abs()));
        }
        let gains =
            [0, 1].map(|view| (0..tops.len()).map(|bin| f32::from(views[view].contains(&bin)) / tops[bin]).collect());
        let mut likeness = Self { gains, steps: Default::default() };
        for view in 0..2 {
            let gaps = |&(rows, cols): &(&Matrix, usize)| {
                let edges = Edges::all(cols, rows.nrows()).step_by(1 + rows.nrows() / 500);
                edges.map(|(a, b, _)| likeness.gap(view, rows, a, b)).collect::<Vec<_>>()
            };
            let gaps: Vec<f32> = grids.iter().flat_map(gaps).collect();
            let step = |level| math::quantile(gaps.clone(), (level + 1) as f32 / LEVELS as f32).unwrap_or(0.0);
            likeness.steps[view] = std::array::from_fn(step);
        }
        likeness
    }

    fn gap(&self, view: usize, rows: &Matrix, a: usize, b: usize) -> f32 {
        let mut sums = [0.0; 8];
        let [a, b, gains] = [math::row(rows, a), math::row(rows, b), &self.gains[view]].map(|row| row.as_chunks::<8>());
        for (a, b, gains) in itertools::izip!(a.0, b.0, gains.0) {
            (0..8).for_each(|lane| sums[lane] += (a[lane] - b[lane]).abs() * gains[lane]);
        }
        sums.iter().sum::<f32>()
            + itertools::izip!(a.1, b.1, gains.1).map(|(a, b, gain)| (a - b).abs() * gain).sum::<f32>()
    }

    pub fn edges(&self, rows: &Matrix, cols: usize) -> Edges {
        let mut tables = vec![[0; 2]; rows.nrows()];
        for (a, b, direction) in Edges::all(cols, rows.nrows()) {
            let [texture, colour] = [0, 1].map(|view| {
                let gap = self.gap(view, rows, a, b);
                self.steps[view].iter().filter(|&&step| gap > step).count()
            });
            tables[a][direction] = ((direction * LEVELS + texture) * LEVELS + colour) as u8;
        }
        Edges { cols, tables }
    }

    pub fn takes(&self, dims: usize) -> bool {
        self.gains.iter().all(|gains| gains.len() == dims)
    }
}

/// One training image. Its probabilities must come from a classifier that was not trained on it.
pub struct Field {
    pub probabilities: Matrix,
    pub edges: Edges,
    /// Unlabelled patches are summed out.
    pub labels: Vec<Option<u16>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Crf {
    classes: usize,
    /// Whether edges across and down have their own weights, and order matters: sky lies above grass, not below.
    directed: bool,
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
        let candidates = [0.0, 0.25, 0.5, 1.0].map(scaled);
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
            log.clamp(-8.0, 8.0).exp()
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
        // The shared weights rest on every edge. One pair of classes may meet in a single image, whose patches are far
        // from independent, so its prior is as strong as ten whole images.
        let precision = |index: usize| if index < SHARED.len() { 2.0 } else { 10.0 * count / fields.len() as f32 };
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
    probabilities.mapv(|probability| probability.max(LEAST_PROBABILITY))
}
