//! Dense layers and a softmax on standardised features: what logistic regression and the perceptron both fit.

use super::learner::{Fitted, FittedClassifier, Prediction};
use super::{Method, Parameters};
use crate::Result;
use crate::math::{self, Matrix, Panels, Standardiser, View};
use ndarray::{Axis, s};
use std::sync::Arc;

/// Added to each input's spread, so that a constant one is not divided by zero.
pub const SPREAD_FLOOR: f32 = 1e-3;
/// With fewer outputs than this, a gradient is better taken transposed.
const FEW_OUTPUTS: usize = 32;

#[derive(Debug)]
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
    pub fn load(mut saved: Parameters) -> Result<Fitted> {
        let input = Standardiser { centre: saved.tensors.vector("centre")?, gain: saved.tensors.vector("gain")? };
        Ok(Arc::new(Self { input, layers: saved.tensors.matrices("layers")? }))
    }
}

impl FittedClassifier for Network {
    fn method(&self) -> Method {
        if self.layers.len() == 1 { Method::Logistic } else { Method::Network }
    }

    fn predict(&self, samples: View, _: usize) -> Prediction {
        let mut scores = forward(self.input.apply(samples).view(), self.layers[0].view());
        for layer in &self.layers[1..] {
            scores = forward(relu(scores).view(), layer.view());
        }
        math::softmax(&mut scores, 1.0);
        scores.into()
    }

    fn takes(&self, dims: usize, classes: usize) -> bool {
        let outputs =
            self.layers.iter().try_fold(dims, |inputs, layer| (layer.nrows() == inputs + 1).then_some(layer.ncols()));
        self.input.takes(dims) && !self.layers.is_empty() && outputs == Some(classes)
    }

    fn save(&self) -> Parameters {
        let mut saved = Parameters::default();
        saved.tensors.put_vector("centre", &self.input.centre);
        saved.tensors.put_vector("gain", &self.input.gain);
        saved.tensors.put_matrices("layers", &self.layers);
        saved
    }
}
