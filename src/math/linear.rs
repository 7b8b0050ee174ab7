//! Principal axes, eigenvectors and symmetric solves.

use super::{Matrix, Random, View, mean, owned, product, rows_mut, select};
use linfa_linalg::eigh::{EigSort, Eigh};
use ndarray::{Array1, Array2, Axis, s};
use serde::{Deserialize, Serialize};

/// Principal axes are estimated from at most this many rows, which bounds their cost.
const MAX_PCA_SAMPLES: usize = 2000;
/// The randomised search follows more directions than are wanted, so that the wanted ones converge sooner.
const PCA_OVERSAMPLES: usize = 6;
const PCA_POWER_ITERATIONS: usize = 3;
/// What is left of an axis is taken for rounding error when it is this short, with its largest entry scaled to one.
const MIN_AXIS_LENGTH: f32 = 1e-6;
/// The side of the blocks that are factorised one value at a time. The rest is matrix products.
const CHOLESKY_BLOCK: usize = 48;

/// Eigenvalues of a symmetric matrix from the largest by value down, and their eigenvectors as columns.
///
/// A matrix that is all zeros, or cannot be decomposed, gives zeros and the identity.
pub fn eigen(symmetric: Array2<f64>) -> (Array1<f64>, Array2<f64>) {
    let size = symmetric.nrows();
    let is_usable = symmetric.iter().all(|value| value.is_finite()) && symmetric.iter().any(|&value| value != 0.0);
    if is_usable && let Ok(solved) = symmetric.eigh() {
        return solved.sort_eig_desc();
    }
    (Array1::zeros(size), Array2::eye(size))
}

/// Principal component analysis by randomised subspace iteration (Halko et al. 2011), on a bounded sample.
///
/// Returns up to `count` directions of greatest variance, as orthonormal rows. A direction in which nothing varies
/// may be all zeros.
pub fn principal_axes(samples: View, count: usize) -> Matrix {
    let mut random = Random::new(0);
    let mut centred = select(samples, &random.sample(samples.nrows(), MAX_PCA_SAMPLES));
    centred -= &mean(centred.view());
    let dims = centred.ncols();
    let count = count.min(dims);
    let mut axes = Matrix::from_shape_simple_fn(((count + PCA_OVERSAMPLES).min(dims), dims), || random.unit() - 0.5);
    // Subspace iteration: the cost is linear in the dimension, where a full decomposition is cubic.
    for _ in 0..PCA_POWER_ITERATIONS {
        axes = product(product(axes.view(), centred.t()).view(), centred.view());
        orthonormalise(&mut axes);
    }
    let projected = product(centred.view(), axes.t());
    let (_, rotation) = eigen(product(projected.t(), projected.view()).mapv(f64::from));
    let mut axes = product(rotation.slice(s![.., ..count]).t().mapv(|value| value as f32).view(), axes.view());
    orthonormalise(&mut axes);
    // The sign of an axis is arbitrary; fixing it keeps maps from flipping between similar inputs.
    for mut axis in axes.rows_mut() {
        let skew: f32 = centred.dot(&axis).iter().map(|value| value.powi(3)).sum();
        if skew < 0.0 {
            axis *= -1.0;
        }
    }
    axes
}

/// Gram-Schmidt on the rows.
fn orthonormalise(axes: &mut Matrix) {
    for index in 0..axes.nrows() {
        let (done, mut rest) = axes.view_mut().split_at(Axis(0), index);
        let mut axis = rest.row_mut(0);
        let peak = axis.fold(f32::MIN_POSITIVE, |peak, value| peak.max(value.abs()));
        axis /= peak;
        // Twice, because one pass leaves rounding errors that matter when the axis nearly lies in the others' span.
        for earlier in done.rows().into_iter().chain(done.rows()) {
            let overlap = axis.dot(&earlier);
            axis.scaled_add(-overlap, &earlier);
        }
        let length = axis.dot(&axis).sqrt();
        axis *= if length > MIN_AXIS_LENGTH { 1.0 / length } else { 0.0 };
    }
}

/// Solves `positive * x = targets` for a symmetric, positive definite matrix.
///
/// It uses a blocked Cholesky factorisation, so that nearly all work is matrix products.
pub fn solve_positive(mut positive: Matrix, targets: View) -> Matrix {
    let size = positive.nrows();
    let mut x = owned(targets);
    let mut inverses = Vec::new();
    let blocks = || (0..size).step_by(CHOLESKY_BLOCK).map(|start| (start, size.min(start + CHOLESKY_BLOCK)));
    // Overwrites `positive` with its lower factor, and substitutes forwards on the way.
    for (start, end) in blocks() {
        let known = product(positive.slice(s![start.., ..start]), positive.slice(s![start..end, ..start]).t());
        let panel = owned(positive.slice(s![start.., start..end])) - known;
        let inverse = inverse_factor(panel.slice(s![..end - start, ..]));
        positive.slice_mut(s![start.., start..end]).assign(&product(panel.view(), inverse.t()));
        let known = product(positive.slice(s![start..end, ..start]), x.slice(s![..start, ..]));
        let solved = product(inverse.view(), (&x.slice(s![start..end, ..]) - &known).view());
        x.slice_mut(s![start..end, ..]).assign(&solved);
        inverses.push(inverse);
    }
    // Substitutes backwards.
    for ((start, end), inverse) in blocks().zip(inverses).rev() {
        let known = product(positive.slice(s![end.., start..end]).t(), x.slice(s![end.., ..]));
        let solved = product(inverse.t(), (&x.slice(s![start..end, ..]) - &known).view());
        x.slice_mut(s![start..end, ..]).assign(&solved);
    }
    x
}

/// The inverse of the lower Cholesky factor of a small block.
fn inverse_factor(block: View) -> Matrix {
    use linfa_linalg::cholesky::Cholesky;
    use linfa_linalg::triangular::{SolveTriangular, UPLO};
    let identity = Array2::<f64>::eye(block.nrows());
    let factor = block.mapv(f64::from).cholesky();
    let inverse = factor.and_then(|lower| lower.solve_triangular(&identity, UPLO::Lower));
    // A block that rounding has made indefinite carries no information, so it is left out of the solution.
    inverse.map_or_else(|_| Matrix::zeros(block.dim()), |inverse| inverse.mapv(|value| value as f32))
}

/// Brings each column to zero mean and about unit variance, as scikit-learn's `StandardScaler` does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Standardiser {
    /// Each column's mean, which is subtracted first,
    pub centre: Vec<f32>,
    /// and the factor that it is then multiplied by.
    pub gain: Vec<f32>,
}

impl Standardiser {
    /// `floor` is added to each standard deviation, so that a column that hardly varies is not blown up.
    pub fn fit(samples: View, floor: f32) -> Self {
        let centre = mean(samples);
        let variance = mean((&samples - &centre).mapv_into(|value| value * value).view());
        Self {
            centre: centre.to_vec(),
            gain: variance.iter().map(|variance| 1.0 / (variance.sqrt() + floor)).collect(),
        }
    }

    pub fn apply(&self, samples: View) -> Matrix {
        let mut out = owned(samples);
        for row in rows_mut(&mut out) {
            for (value, centre, gain) in itertools::izip!(row, &self.centre, &self.gain) {
                *value = (*value - centre) * gain;
            }
        }
        out
    }

    /// Whether it fits rows of `dims` values. One read from a file may not.
    pub fn takes(&self, dims: usize) -> bool {
        self.centre.len() == dims && self.gain.len() == dims
    }
}
