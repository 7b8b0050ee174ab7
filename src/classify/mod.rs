//! Classifiers from rows of features to class probabilities, and the CRF that adds context to them.

mod auto;
mod balance;
pub mod belief;
mod calibrate;
mod classifier;
pub mod crf;
mod discriminant;
mod edge_features;
pub mod examples;
mod knn;
mod labelled_som;
mod learner;
mod logistic;
mod method;
mod mlp;
mod network;
mod options;
mod parameters;
mod perturbation;
mod svm;

pub use balance::Balance;
pub use classifier::{Classifier, FitError, MAX_CLASSES, count_right};
pub use edge_features::EdgeFeatures;
pub use examples::Examples;
pub use labelled_som::LabelledSom;
pub use learner::{ExampleBudget, FitParams, HeldOut, MethodInfo, Prediction, Thoroughness};
pub use method::Method;
pub use mlp::MlpParams;
pub use network::Network;
pub use options::Options;
pub use parameters::{Parameters, Tensor, TensorValues, Tensors};
pub use perturbation::Perturbation;
pub use svm::{Coding, Decoding, Svm};
