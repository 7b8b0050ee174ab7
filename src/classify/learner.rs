//! What a classifier provides: facts about itself, a way to be fitted, and a way to answer and be saved.

use super::{Examples, LabelledSom, MAX_CLASSES, Method, Options, Parameters};
use crate::Result;
use crate::math::{Distance, Matrix, View};
use std::sync::Arc;

/// Long enough for matrix products to run at full speed, and short enough to spread over cores.
pub const USUAL_BATCH: usize = 256;

pub type Fitted = Arc<dyn FittedClassifier>;

/// One line of the list in `method.rs`.
pub trait Learner {
    const INFO: MethodInfo;

    /// There are at least two classes, and each has an example.
    fn learn(examples: &Examples, params: &FitParams) -> Result<Fitted>;

    /// The inverse of [`FittedClassifier::save`]. Sizes are checked afterwards, by [`FittedClassifier::takes`].
    fn load(parameters: Parameters) -> Result<Fitted>;
}

pub trait FittedClassifier: std::fmt::Debug + Send + Sync {
    /// The method that loads it.
    fn method(&self) -> Method;

    fn predict(&self, samples: View, classes: usize) -> Prediction;

    /// Whether all its parts fit samples of `dims` values. A file may hold anything.
    fn takes(&self, dims: usize, classes: usize) -> bool;

    /// The names and the meaning of what this gives are part of the model file's format.
    fn save(&self) -> Parameters;

    /// For one that tests itself on held-out examples while it is fitted.
    fn held_out(&self) -> Option<&HeldOut> {
        None
    }

    /// For one that is a map, and so can be its own display.
    fn as_som(&self) -> Option<&LabelledSom> {
        None
    }
}

pub struct Prediction {
    /// A row for each sample, summing to one.
    pub probabilities: Matrix,
    /// How unlike the examples each sample is, if the classifier can tell.
    pub novelty_scores: Option<Vec<f32>>,
}

impl From<Matrix> for Prediction {
    fn from(probabilities: Matrix) -> Self {
        Self { probabilities, novelty_scores: None }
    }
}

/// How the examples fared while they were held out. It is not saved.
#[derive(Clone, Debug, Default)]
pub struct HeldOut {
    pub errors: usize,
    /// On the scale of a product of two distances. Empty if none could be held out.
    pub novelty_scores: Vec<f32>,
}

/// What training and the page need to know about a method.
#[derive(Clone, Copy, Debug)]
pub struct MethodInfo {
    /// As the page offers it.
    pub title: &'static str,
    /// Whether it compares samples by a chosen distance. The others are given the square roots of histograms.
    pub takes_a_distance: bool,
    /// The distance that it would use unless told otherwise, where the features allow it.
    pub usual_distance: Option<Distance>,
    /// Whether it brings its inputs to one scale by itself.
    pub standardises: bool,
    /// Whether it follows [`Options::balance`] by itself. The others count classes by their frequency.
    pub balances: bool,
    pub max_classes: usize,
    pub budget: ExampleBudget,
    /// The samples that one core answers for at a time.
    pub batch: usize,
}

impl MethodInfo {
    /// With the values that suit most methods.
    pub const fn titled(title: &'static str) -> Self {
        Self {
            title,
            takes_a_distance: false,
            usual_distance: None,
            standardises: false,
            balances: false,
            max_classes: MAX_CLASSES,
            budget: ExampleBudget::USUAL,
            batch: USUAL_BATCH,
        }
    }
}

/// How many examples are worth a method's time.
#[derive(Clone, Copy, Debug)]
pub struct ExampleBudget {
    /// For a preview, which must follow a label within a blink.
    pub preview: usize,
    /// For a trial, which only has to settle a choice.
    pub trial: usize,
    /// Of labels given by the cluster, whose errors limit what more of them can teach.
    pub by_cluster: usize,
    /// Where most images have only direct labels.
    pub direct: usize,
}

impl ExampleBudget {
    pub const USUAL: Self = Self::at_most(20_000);

    /// For a method that takes more than a trial gives it.
    pub const fn at_most(examples: usize) -> Self {
        Self { preview: 300, trial: 2000, by_cluster: examples, direct: examples }
    }
}

/// What a classifier is fitted for, and so how much work it is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Thoroughness {
    /// To be shown until the full one is ready.
    Preview,
    /// To be compared with another on held-out images.
    Trial,
    /// To be kept: with its parameters searched, and its probabilities calibrated.
    Full,
}

#[derive(Clone, Copy, Debug)]
pub struct FitParams {
    pub options: Options,
    pub thoroughness: Thoroughness,
    /// The share of the labels that were not given directly, and so may be wrong.
    pub label_noise: f32,
}

impl FitParams {
    pub fn distance(&self) -> Distance {
        self.options.distance.unwrap_or_default()
    }
}
