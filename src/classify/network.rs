//! Dense layers and a softmax on standardised features: what logistic regression and the perceptron both fit.

use super::learner::{Fitted, FittedClassifier, Prediction};
use super::{Method, Parameters, Tensors};
use crate::Result;
use crate::math::{self, Matrix, Panels, Standardiser, View};
use ndarray::{Axis, s};
use std::sync::Arc;

/// Added to each input's spread, so that a constant one is not divided by zero.
pub const SPREAD_FLOOR: f32 = 1e-3;
/// With fewer outputs than this, a gradient is better taken transposed.
const FEW_OUTPUTS: usize = 32;

#[derive(Clone, Debug)]
pub struct Network {
    pub input: Standardiser,
    /// Each has a row for every input and a last row of biases. Between layers, negative values become zero.
    pub layers: Vec<Matrix>,
}

pub fn forward(inputs: View, layer: View) -> Matrix {
    math::product(inputs, layer.slice(s![..-1, ..])) + layer.row(layer.nrows() - 1)
}

/// The gradient of a layer, from its inputs and the gradient of its outputs.
pub fn backward(inputs: View, output_gradient: &Matrix) -> Matrix {
    // A product is fastest with its longer side on the right.
    if inputs.ncols() > 2 * output_gradient.ncols() && output_gradient.ncols() < FEW_OUTPUTS {
        backward_from(&Panels::new(inputs), inputs.ncols(), output_gradient)
    } else {
        with_biases(math::product(inputs.t(), output_gradient.view()), output_gradient)
    }
}

/// [`backward`] for inputs of `dims` values that are laid out already.
pub fn backward_from(inputs: &Panels, dims: usize, output_gradient: &Matrix) -> Matrix {
    with_biases(math::owned(inputs.after(output_gradient.t(), dims).t()), output_gradient)
}

fn with_biases(mut gradient: Matrix, output_gradient: &Matrix) -> Matrix {
    gradient.push_row(output_gradient.sum_axis(Axis(0)).view()).expect("a bias for each output");
    gradient
}

pub fn relu(values: Matrix) -> Matrix {
    values.mapv_into(|value| if value > 0.0 { value } else { 0.0 })
}

impl Network {
    pub(super) fn load(mut saved: Parameters) -> Result<Fitted> {
        Ok(Arc::new(Self::from_tensors(&mut saved.tensors)?))
    }

    pub fn from_tensors(tensors: &mut Tensors) -> Result<Self> {
        let input = Standardiser { centre: tensors.vector("centre")?, gain: tensors.vector("gain")? };
        Ok(Self { input, layers: tensors.matrices("layers")? })
    }

    pub fn to_tensors(&self) -> Tensors {
        let mut tensors = Tensors::default();
        tensors.put_vector("centre", &self.input.centre);
        tensors.put_vector("gain", &self.input.gain);
        tensors.put_matrices("layers", &self.layers);
        tensors
    }

    /// Before the softmax.
    pub fn scores(&self, samples: View) -> Matrix {
        let mut scores = forward(self.input.apply(samples).view(), self.layers[0].view());
        for layer in &self.layers[1..] {
            scores = forward(relu(scores).view(), layer.view());
        }
        scores
    }

    /// An offset for each class.
    pub fn add_to_scores(&mut self, offsets: impl IntoIterator<Item = f32>) {
        let last = self.layers.last_mut().expect("a layer");
        for (bias, offset) in last.slice_mut(s![-1, ..]).iter_mut().zip(offsets) {
            *bias += offset;
        }
    }

    /// Its layers, with the standardising of the inputs worked into the first.
    pub fn on_raw_inputs(&self) -> Vec<Matrix> {
        let mut layers = self.layers.clone();
        let (mut weights, mut biases) = layers[0].multi_slice_mut((s![..-1, ..], s![-1, ..]));
        for (mut row, &centre, &gain) in itertools::izip!(weights.rows_mut(), &self.input.centre, &self.input.gain) {
            row *= gain;
            biases.scaled_add(-centre, &row);
        }
        layers
    }

    /// Whether it turns rows of `dims` values into scores of that many classes. One read from a file may not.
    pub fn fits(&self, dims: usize, classes: usize) -> bool {
        let next = |inputs, layer: &Matrix| (layer.nrows() == inputs + 1 && layer.ncols() > 0).then_some(layer.ncols());
        self.input.takes(dims) && !self.layers.is_empty() && self.layers.iter().try_fold(dims, next) == Some(classes)
    }
}

impl FittedClassifier for Network {
    fn method(&self) -> Method {
        if self.layers.len() == 1 { Method::Logistic } else { Method::Network }
    }

    fn predict(&self, samples: View, _: usize) -> Prediction {
        let mut scores = self.scores(samples);
        math::softmax(&mut scores, 1.0);
        scores.into()
    }

    fn takes(&self, dims: usize, classes: usize) -> bool {
        self.fits(dims, classes)
    }

    fn save(&self) -> Parameters {
        Parameters { tensors: self.to_tensors(), ..Parameters::default() }
    }
}
