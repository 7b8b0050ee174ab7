//! Classifiers from rows of features to class probabilities, and the CRF that adds context to them.

pub mod belief;
mod calibrate;
pub mod crf;
mod discriminant;
pub mod examples;
mod nearest;
mod network;
mod svm;

pub use discriminant::Discriminant;
pub use examples::Examples;
pub use nearest::{Knn, LabelledSom};
pub use network::{MlpParams, Network};
pub use svm::{Coding, Decoding, Svm};

use crate::math::{self, Distance, Matrix, Random, View};
use crate::{Result, ensure, work};
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{Display, EnumString, VariantArray};

pub const MAX_CLASSES: usize = 2000;

#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Display,
    EnumString,
    VariantArray,
    SerializeDisplay,
    DeserializeFromStr,
)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::unknown_name::<Self>)]
pub enum Method {
    /// Discriminant analysis for as many examples as it takes, and beyond that the network.
    #[default]
    Auto,
    Knn,
    Som,
    Svm,
    Logistic,
    #[strum(serialize = "lda")]
    Discriminant,
    Network,
}

impl Method {
    pub fn takes_a_distance(self) -> bool {
        matches!(self, Self::Knn | Self::Som | Self::Svm)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    pub classifier: Method,
    pub distance: Option<Distance>,
    pub k: usize,
    pub c: Option<f32>,
    pub gamma: Option<f32>,
    pub coding: Coding,
    pub decoding: Decoding,
    /// The width and height of the SOM. Without them its size follows the number of examples.
    pub map: Option<(usize, usize)>,
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        let (coding, decoding) = Default::default();
        Self {
            classifier: Method::Auto,
            distance: None,
            k: 3,
            c: None,
            gamma: None,
            coding,
            decoding,
            map: None,
            seed: 0,
        }
    }
}

impl Options {
    pub fn check(&self) -> Result<()> {
        ensure!((1..=1000).contains(&self.k), "k must be from 1 to 1000");
        let is_sane = |value: Option<f32>| value.is_none_or(|value| (1e-6..=1e6).contains(&value));
        ensure!(is_sane(self.c) && is_sane(self.gamma), "c and gamma must be from 0.000001 to 1000000");
        self.map.map_or(Ok(()), crate::maps::Lattice::check_size)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Rule {
    /// There is only one class.
    Constant,
    Knn(Knn),
    Som(LabelledSom),
    Svm(Svm),
    Network(Network),
    Discriminant(Discriminant),
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Classifier {
    pub classes: usize,
    /// Whether samples are histograms whose square roots the rule works on.
    pub rooted: bool,
    pub rule: Rule,
}

impl Classifier {
    /// Every class must have an example.
    pub fn fit(examples: &Examples, options: &Options) -> Result<Self> {
        Self::fit_with(examples, options, MlpParams::suited_to(examples.len(), 0.0), true)
    }

    /// Without `calibrated`, work that only tunes the probabilities is left out.
    pub fn fit_with(examples: &Examples, options: &Options, params: MlpParams, calibrated: bool) -> Result<Self> {
        options.check()?;
        ensure!(!examples.is_empty(), "there is nothing to learn from: label at least one sample");
        ensure!(examples.classes <= MAX_CLASSES, "there are more than the limit of {MAX_CLASSES} classes");
        ensure!(
            options.classifier != Method::Svm || examples.classes <= 255,
            "the SVM takes at most 255 classes; use lda or knn"
        );
        let distance = options.distance.unwrap_or_default();
        let mut random = Random::new(options.seed);
        distance.check(examples.rows.view())?;
        let rooted = distance != Distance::Euclidean && !options.classifier.takes_a_distance();
        let roots = rooted.then(|| examples.with_rows(examples.rows.mapv(f32::sqrt)));
        let examples = roots.as_ref().unwrap_or(examples);
        let rule = match options.classifier {
            _ if examples.classes == 1 => Rule::Constant,
            Method::Knn => Rule::Knn(Knn::fit(examples, distance, options.k)),
            Method::Som => Rule::Som(LabelledSom::fit(examples, distance, options)?),
            Method::Svm => Rule::Svm(Svm::fit(examples, distance, options)),
            Method::Logistic => Rule::Network(Network::logistic(examples, options.c.unwrap_or(1.0))),
            Method::Auto if examples.len() > Discriminant::MAX_EXAMPLES => {
                Rule::Network(Network::fit(examples, params, &mut random))
            }
            Method::Network => Rule::Network(Network::fit(examples, params, &mut random)),
            Method::Auto | Method::Discriminant => {
                Rule::Discriminant(Discriminant::fit(examples, calibrated, &mut random))
            }
        };
        Ok(Self { classes: examples.classes, rooted, rule })
    }

    /// A row for each sample, summing to one. The label is always the class of the greatest.
    pub fn probabilities(&self, samples: View) -> Matrix {
        let size = if matches!(self.rule, Rule::Knn(_)) { 16_384 } else { 256 };
        let blocks =
            work::map_blocks(samples.nrows(), size, |range| self.predict_with_novelty(math::span(&samples, range)).0);
        math::stack(&blocks, self.classes)
    }

    /// Probabilities, and how strange each sample is if the rule can tell.
    pub fn predict_with_novelty(&self, samples: View) -> (Matrix, Option<Vec<f32>>) {
        let roots = self.rooted.then(|| Distance::Hellinger.embed(samples));
        let samples = roots.as_ref().map_or(samples.reborrow(), |roots| roots.view());
        let probabilities = match &self.rule {
            Rule::Constant => Matrix::ones((samples.nrows(), 1)),
            Rule::Knn(knn) => knn.probabilities(samples, self.classes),
            Rule::Som(som) => som.probabilities(samples),
            Rule::Svm(svm) => svm.probabilities(samples),
            Rule::Network(network) => network.probabilities(samples),
            Rule::Discriminant(discriminant) => {
                let (probabilities, novelty_score) = discriminant.predict_with_novelty(samples);
                return (probabilities, Some(novelty_score));
            }
        };
        (probabilities, None)
    }

    /// Whether all its parts fit samples of `dims` values. A file may hold anything.
    pub fn takes(&self, dims: usize) -> bool {
        match &self.rule {
            Rule::Constant => self.classes == 1,
            Rule::Knn(knn) => knn.takes(dims, self.classes),
            Rule::Som(som) => som.takes(dims, self.classes),
            Rule::Svm(svm) => svm.takes(dims, self.classes),
            Rule::Network(network) => network.takes(dims, self.classes),
            Rule::Discriminant(discriminant) => discriminant.takes(dims, self.classes),
        }
    }
}

/// How many rows of scores are greatest at their label.
pub fn count_right(scores: &Matrix, labels: &[u16]) -> usize {
    math::rows(scores).zip(labels).filter(|(row, label)| math::argmax(row) == usize::from(**label)).count()
}
