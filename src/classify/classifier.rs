//! A fitted classifier of any method, with the checks and the preparation that all of them share.

use super::learner::{Fitted, USUAL_BATCH};
use super::options::{NEIGHBOURS, PENALTIES};
use super::{Balance, Examples, FitParams, HeldOut, LabelledSom, Method, Options, Parameters, Prediction};
use super::{Thoroughness, balance};
use crate::math::{self, Distance, Matrix, View};
use crate::{Error, work};
use std::sync::Arc;

pub const MAX_CLASSES: usize = 2000;
const CLASS_WEIGHTS: &str = "class_weights";

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum FitError {
    #[error("there is nothing to learn from: label at least one sample")]
    NoExamples,
    #[error("there are more than the limit of {MAX_CLASSES} classes")]
    TooManyClasses,
    #[error("{method} takes at most {limit} classes; use lda or knn")]
    TooManyClassesFor { method: Method, limit: usize },
    #[error("k must be from {} to {}", NEIGHBOURS.start(), NEIGHBOURS.end())]
    Neighbours,
    #[error("c and gamma must be from {} to {}", PENALTIES.start(), PENALTIES.end())]
    Penalty,
    /// The values do not suit the distance, or the map is past its limits.
    #[error(transparent)]
    Input(#[from] Error),
}

impl From<FitError> for Error {
    fn from(error: FitError) -> Self {
        Self(error.to_string())
    }
}

/// ```
/// use textonic::classify::{Classifier, Examples, Method, Options};
/// use textonic::math;
///
/// let examples = Examples::new(math::matrix(vec![0.0, 0.1, 0.9, 1.0], 1), vec![0, 0, 1, 1]);
/// let classifier = Classifier::fit(&examples, &Options { classifier: Method::Knn, k: 1, ..Options::default() })?;
/// let probabilities = classifier.predict_proba(math::matrix(vec![0.8], 1).view());
/// assert_eq!(math::row(&probabilities, 0), [0.0, 1.0]);
/// # Ok::<(), textonic::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Classifier {
    pub classes: usize,
    /// Whether samples are histograms whose square roots the method works on.
    pub rooted: bool,
    /// With one class there is nothing to fit.
    fitted: Option<Fitted>,
    /// Factors on the probabilities of a method that would count classes by their frequency.
    class_weights: Option<Vec<f32>>,
}

impl Classifier {
    /// In full, on labels that are all right. Every class must have an example.
    pub fn fit(examples: &Examples, options: &Options) -> Result<Self, FitError> {
        Self::fit_with(examples, &FitParams { options: *options, thoroughness: Thoroughness::Full, label_noise: 0.0 })
    }

    pub fn fit_with(examples: &Examples, params: &FitParams) -> Result<Self, FitError> {
        let method = params.options.classifier;
        let info = method.info();
        params.options.check()?;
        if examples.is_empty() {
            return Err(FitError::NoExamples);
        }
        if examples.classes > MAX_CLASSES {
            return Err(FitError::TooManyClasses);
        }
        if examples.classes > info.max_classes {
            return Err(FitError::TooManyClassesFor { method, limit: info.max_classes });
        }
        params.distance().check(examples.rows.view())?;

        let rooted = params.distance() != Distance::Euclidean && !info.takes_a_distance;
        let roots = rooted.then(|| examples.with_rows(examples.rows.mapv(f32::sqrt)));
        let examples = roots.as_ref().unwrap_or(examples);
        let fitted = if examples.classes == 1 { None } else { Some(method.fit(examples, params)?) };
        let needs_weights = params.options.balance == Balance::Equal && !info.balances;
        let class_weights = needs_weights.then(|| balance::frequencies(examples).into_iter().map(f32::recip).collect());
        Ok(Self { classes: examples.classes, rooted, fitted, class_weights })
    }

    pub fn of_som(som: LabelledSom) -> Self {
        Self { classes: som.shares.ncols(), rooted: false, fitted: Some(Arc::new(som)), class_weights: None }
    }

    /// A row for each sample, summing to one, on all cores. The label is always the class of the greatest.
    pub fn predict_proba(&self, samples: View) -> Matrix {
        let batch = self.method().map_or(USUAL_BATCH, |method| method.info().batch);
        let predict = |range| self.predict_with_novelty(math::span(&samples, range)).probabilities;
        math::stack(&work::map_blocks(samples.nrows(), batch, predict), self.classes)
    }

    pub fn predict_with_novelty(&self, samples: View) -> Prediction {
        let mut prediction = match &self.fitted {
            None => Matrix::ones((samples.nrows(), 1)).into(),
            Some(fitted) if self.rooted => fitted.predict(Distance::Hellinger.embed(samples).view(), self.classes),
            Some(fitted) => fitted.predict(samples, self.classes),
        };
        if let Some(weights) = &self.class_weights {
            prediction.probabilities *= &ndarray::aview1(weights);
            math::rows_mut(&mut prediction.probabilities).for_each(math::normalise);
        }
        prediction
    }

    /// Never `auto`, and none where there is one class.
    pub fn method(&self) -> Option<Method> {
        self.fitted.as_ref().map(|fitted| fitted.method())
    }

    pub fn held_out(&self) -> Option<&HeldOut> {
        self.fitted.as_ref()?.held_out()
    }

    pub fn as_som(&self) -> Option<&LabelledSom> {
        self.fitted.as_ref()?.as_som()
    }

    /// Whether all its parts fit samples of `dims` values. A file may hold anything.
    pub fn takes(&self, dims: usize) -> bool {
        self.fitted.as_ref().map_or(self.classes == 1, |fitted| fitted.takes(dims, self.classes))
            && self.class_weights.as_ref().is_none_or(|weights| weights.len() == self.classes)
    }

    pub fn parameters(&self) -> Parameters {
        let mut parameters = self.fitted.as_ref().map(|fitted| fitted.save()).unwrap_or_default();
        if let Some(weights) = &self.class_weights {
            parameters.tensors.put_vector(CLASS_WEIGHTS, weights);
        }
        parameters
    }

    /// From what [`Self::method`] and [`Self::parameters`] gave. Check the result with [`Self::takes`].
    pub fn load(
        method: Option<Method>,
        mut parameters: Parameters,
        classes: usize,
        rooted: bool,
    ) -> crate::Result<Self> {
        let tensors = &mut parameters.tensors;
        let class_weights = tensors.contains(CLASS_WEIGHTS).then(|| tensors.vector(CLASS_WEIGHTS)).transpose()?;
        let fitted = method.map(|method| method.load(parameters)).transpose()?;
        Ok(Self { classes, rooted, fitted, class_weights })
    }
}

/// How many rows of scores are greatest at their label.
pub fn count_right(scores: &Matrix, labels: &[u16]) -> usize {
    math::rows(scores).zip(labels).filter(|(row, label)| math::argmax(row) == usize::from(**label)).count()
}
