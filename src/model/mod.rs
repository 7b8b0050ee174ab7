//! The one path from pixels to an answer, and how it is trained.

mod crf_stage;
mod discs;
mod file;
mod fitted_som;
mod outline;
mod watch;

pub use file::EXTENSION;
pub use fitted_som::FittedSom;
pub use watch::{Novelty, Watch};

use crate::Result;
use crate::classify::Classifier;
use crate::features::{FeatureConfig, FeatureTransform, ImageFeatures, Purpose};
use crate::imaging::{Mask, Picture};
use crate::labels::Class;
use crate::math::{self, Matrix};
pub use crf_stage::CrfStage;
use outline::Outline;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{Display, EnumString, VariantArray};

/// How fine a mask is.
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
pub enum Detail {
    /// Each patch by itself.
    Patches,
    /// Patches, after the CRF.
    Context,
    /// With context, and with outlines that follow the image's edges.
    #[default]
    Pixels,
    /// By the features of a disc around each place (Turtinen and Pietikäinen 2003).
    Discs,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Model {
    pub config: FeatureConfig,
    /// In the order of the columns of probabilities.
    pub classes: Vec<Class>,
    pub detail: Detail,
    pub(crate) transform: FeatureTransform,
    pub(crate) classifier: Classifier,
    pub(crate) context: Option<CrfStage>,
    /// A quick model has none.
    pub watch: Option<Watch>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Verdict {
    /// An index into the model's classes.
    pub class: usize,
    pub confidence: f32,
    /// Far from everything that the model was taught.
    pub unknown: bool,
    pub probabilities: Vec<f32>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Answer {
    Class(Verdict),
    Mask(Mask),
}

/// Fetches the picture behind a description. Only discs need it.
pub type Original<'a> = &'a dyn Fn() -> Result<Picture>;

impl Model {
    pub fn classify(&self, picture: &Picture) -> Result<Answer> {
        let image_features = self.config.extract(picture, Purpose::Answering)?;
        self.answer(&image_features, &|| Ok(picture.clone()))
    }

    pub fn answer(&self, image_features: &ImageFeatures, original: Original) -> Result<Answer> {
        let size = (image_features.layout.width, image_features.layout.height);
        Ok(self.examine(image_features, original, size, false)?.0)
    }

    /// The answer with any mask at `size`. With `watching`, also where the image falls on the model's map.
    pub fn examine(
        &self,
        image_features: &ImageFeatures,
        original: Original,
        size: (usize, usize),
        watching: bool,
    ) -> Result<(Answer, Option<Novelty>)> {
        let rows = self.config.expand(image_features, None);
        if self.config.unit.is_patch() {
            let probabilities = self.in_context(image_features, self.predict_proba(&rows), self.detail);
            let novelty = self.watch.as_ref().filter(|_| watching).map(|watch| watch.sight(&rows, None));
            return Ok((
                Answer::Mask(self.segment(image_features, &probabilities, self.detail, size, original)?),
                novelty,
            ));
        }
        let (probabilities, novelty_score) = self.classifier.predict_with_novelty(self.transform.apply(&rows).view());
        let novelty = self.watch.as_ref().map(|watch| watch.sight(&rows, novelty_score));
        let probabilities = probabilities.row(0).to_vec();
        let class = math::argmax(&probabilities);
        let unknown = novelty.as_ref().is_some_and(|novelty| novelty.unknown);
        Ok((Answer::Class(Verdict { class, confidence: probabilities[class], unknown, probabilities }), novelty))
    }

    /// The class probabilities of rows from [`FeatureConfig::expand`], each by itself.
    pub fn predict_proba(&self, rows: &Matrix) -> Matrix {
        self.classifier.probabilities(self.transform.apply(rows).view())
    }

    /// The probabilities of every patch of an image, at that detail.
    pub fn probabilities(&self, image_features: &ImageFeatures, detail: Detail) -> Matrix {
        self.in_context(image_features, self.predict_proba(&self.config.expand(image_features, None)), detail)
    }

    pub fn in_context(&self, image_features: &ImageFeatures, local: Matrix, detail: Detail) -> Matrix {
        match (&self.context, detail) {
            (Some(context), Detail::Context | Detail::Pixels) => context.apply(image_features, &local),
            _ => local,
        }
    }

    /// Class ids at `size`, which covers the whole image.
    pub fn segment(
        &self,
        image_features: &ImageFeatures,
        probabilities: &Matrix,
        detail: Detail,
        size: (usize, usize),
        original: Original,
    ) -> Result<Mask> {
        let layout = &image_features.layout;
        let ids = self.classes.iter().map(|class| class.id as u8).collect::<Vec<_>>();
        Ok(match (detail, &image_features.guide) {
            (Detail::Discs, _) => discs::outline(self, &original()?)?.render(layout, &ids, size),
            (Detail::Pixels, Some(guide)) => {
                Outline::along_edges(probabilities, layout.grid, guide).render(layout, &ids, size)
            }
            _ => outline::blocks(probabilities, layout, &ids, size),
        })
    }

    /// The same model with its display map, painted with indices into its classes, as the classifier.
    pub fn repainted(&self, nodes: &[u16]) -> Result<Self> {
        let mut watch = self.watch.clone().ok_or_else(|| crate::error!("this model has no map to paint on"))?;
        let fits = nodes.len() == watch.node_classes.len()
            && nodes.iter().all(|&class| usize::from(class) < self.classes.len());
        crate::ensure!(fits, "the painting does not fit the model's map");
        watch.node_classes = nodes.to_vec();
        let painting: Vec<_> = nodes.iter().copied().map(Some).collect();
        let transform = watch.fitted_som.transform.clone();
        let classifier = watch.fitted_som.painted(&painting, self.classes.len());
        Ok(Self {
            config: self.config.clone(),
            classes: self.classes.clone(),
            detail: self.detail,
            transform,
            classifier,
            context: None,
            watch: Some(watch),
        })
    }
}
