//! The one path from pixels to an answer, and the model file. Nothing here knows how a model is trained.

mod crf_stage;
mod discs;
mod display;
mod file;
mod fitted_som;
mod novelty;
mod outline;

pub use crf_stage::CrfStage;
pub use display::DisplaySom;
pub use file::{EXTENSION, ModelFileError};
pub use fitted_som::FittedSom;
pub use novelty::{Novelty, NoveltyDetector};

use crate::classify::{Classifier, MAX_CLASSES};
use crate::features::{FeatureConfig, FeatureTransform, ImageFeatures, Purpose, Scale};
use crate::imaging::{Framing, Mask, Picture};
use crate::labels::{Class, MAX_MASK_CLASSES, Unit, check_mask_ids};
use crate::math::{self, Matrix, Random};
use crate::{Error, Result, ensure, error};
use outline::Outline;
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{Display, EnumString, VariantArray};

/// The patches of an image that its novelty is judged by: enough for a quantile, and few enough for every frame.
const NOVELTY_PROBES: usize = 200;

/// How fine a mask is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[derive(Display, EnumString, VariantArray, SerializeDisplay, DeserializeFromStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = Error, parse_err_fn = Error::unknown_name::<Self>)]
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

/// The stages in order: `config` makes rows of a picture, `transform` picks and scales their columns, `classifier`
/// gives each row probabilities, `context` lets neighbouring patches correct each other, and `detail` draws the mask.
#[derive(Clone, Debug)]
pub struct Model {
    /// What is taken of a camera's frame, before any stage. Training leaves it whole: see [`Self::framed`].
    pub(crate) framing: Framing,
    /// Its features are never `auto`.
    pub config: FeatureConfig,
    /// In the order of the columns of probabilities.
    pub classes: Vec<Class>,
    pub detail: Detail,
    pub(crate) transform: FeatureTransform,
    pub(crate) classifier: Classifier,
    pub(crate) context: Option<CrfStage>,
    /// A model that is only previewed or tested has neither of these.
    pub display: Option<DisplaySom>,
    pub(crate) novelty: Option<NoveltyDetector>,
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

/// Fetches the picture that features were taken from. Only discs need it.
pub type Original<'a> = &'a dyn Fn() -> Result<Picture>;

/// As much of a framing as counts for these features: fitting images to one size undoes any zoom.
pub fn framing_for(config: &FeatureConfig, framing: Framing) -> Framing {
    let framing = Framing { zoom: framing.zoom.filter(|_| config.scale == Scale::Native), ..framing };
    if framing.is_whole() { Framing::default() } else { framing }
}

impl Model {
    /// The same model, for a camera that is framed in this way.
    pub fn framed(self, framing: Framing) -> Self {
        Self { framing: framing_for(&self.config, framing), ..self }
    }

    pub fn framing(&self) -> Framing {
        self.framing
    }

    /// The answer for a still image. A mask has its size.
    pub fn classify(&self, picture: &Picture) -> Result<Answer> {
        let framing = self.framing.for_still(picture.width, picture.height);
        if framing.is_whole() {
            return self.classify_whole(picture);
        }
        Ok(match self.classify_whole(&framing.apply(picture.clone()))? {
            Answer::Mask(mask) => Answer::Mask(framing.restore(&mask, picture.width, picture.height)),
            verdict => verdict,
        })
    }

    fn classify_whole(&self, picture: &Picture) -> Result<Answer> {
        let features = self.config.extract(picture, Purpose::Answering)?;
        self.answer(&features, &|| Ok(picture.clone()))
    }

    /// [`Self::classify`] for an image whose features are known.
    pub fn answer(&self, features: &ImageFeatures, original: Original) -> Result<Answer> {
        let rows = self.config.expand(features, None);
        let size = (features.layout.width, features.layout.height);
        Ok(match self.config.unit {
            Unit::Image => Answer::Class(self.verdict(&rows).0),
            Unit::Patch(_) => Answer::Mask(self.mask(features, &rows, size, original)?),
        })
    }

    /// For a camera: the answer with any mask at `size`, and how novel the image is if the model can tell.
    pub fn examine(
        &self,
        features: &ImageFeatures,
        original: Original,
        size: (usize, usize),
    ) -> Result<(Answer, Option<Novelty>)> {
        let rows = self.config.expand(features, None);
        match self.config.unit {
            Unit::Image => {
                let (verdict, novelty) = self.verdict(&rows);
                Ok((Answer::Class(verdict), novelty))
            }
            Unit::Patch(_) => {
                let mask = self.mask(features, &rows, size, original)?;
                Ok((Answer::Mask(mask), self.novelty_of(&rows, None)))
            }
        }
    }

    fn verdict(&self, row: &Matrix) -> (Verdict, Option<Novelty>) {
        let prediction = self.classifier.predict_with_novelty(self.transform.apply(row).view());
        let novelty = self.novelty_of(row, prediction.novelty_scores);
        let probabilities = prediction.probabilities.row(0).to_vec();
        let class = math::argmax(&probabilities);
        let unknown = novelty.as_ref().is_some_and(|novelty| novelty.unknown);
        (Verdict { class, confidence: probabilities[class], unknown, probabilities }, novelty)
    }

    fn mask(&self, features: &ImageFeatures, rows: &Matrix, size: (usize, usize), original: Original) -> Result<Mask> {
        let probabilities = self.in_context(features, self.predict_proba(rows), self.detail);
        self.segment(features, &probabilities, self.detail, size, original)
    }

    fn novelty_of(&self, rows: &Matrix, classifier_scores: Option<Vec<f32>>) -> Option<Novelty> {
        let display = self.display.as_ref()?;
        let detector = self.novelty.as_ref()?;
        let probes = math::select(rows.view(), &Random::new(0).sample(rows.nrows(), NOVELTY_PROBES));
        let probes = display.fitted_som.transform.apply(&probes);
        let score = detector.score(&probes, classifier_scores);
        Some(Novelty { node: display.main_node(&probes), score, unknown: score > 1.0 })
    }

    /// The class probabilities of rows from [`FeatureConfig::expand`], each by itself.
    pub fn predict_proba(&self, rows: &Matrix) -> Matrix {
        self.classifier.predict_proba(self.transform.apply(rows).view())
    }

    /// The probabilities of every patch of an image, at that detail.
    pub fn probabilities(&self, features: &ImageFeatures, detail: Detail) -> Matrix {
        self.in_context(features, self.predict_proba(&self.config.expand(features, None)), detail)
    }

    /// The probabilities of an image's patches after the CRF, if the model has one and that detail uses it.
    pub fn in_context(&self, features: &ImageFeatures, probabilities: Matrix, detail: Detail) -> Matrix {
        match (&self.context, detail) {
            (Some(context), Detail::Context | Detail::Pixels) => context.apply(features, &probabilities),
            _ => probabilities,
        }
    }

    /// Class ids at `size`, which covers the whole image.
    pub fn segment(
        &self,
        features: &ImageFeatures,
        probabilities: &Matrix,
        detail: Detail,
        size: (usize, usize),
        original: Original,
    ) -> Result<Mask> {
        let layout = &features.layout;
        let ids: Vec<u8> = self.classes.iter().map(|class| class.id as u8).collect();
        Ok(match (detail, &features.guide) {
            (Detail::Discs, _) => discs::outline(self, &original()?)?.render(layout, &ids, size),
            (Detail::Pixels, Some(guide)) => {
                Outline::along_edges(probabilities, layout.grid, guide).render(layout, &ids, size)
            }
            _ => outline::blocks(probabilities, layout, &ids, size),
        })
    }

    /// The same model with its display map, painted with indices into its classes, as the classifier.
    pub fn repainted(&self, nodes: &[u16]) -> Result<Self> {
        let display = self.display.as_ref().ok_or_else(|| error!("this model has no map to paint on"))?;
        let display = DisplaySom::new(display.fitted_som.clone(), nodes.to_vec());
        ensure!(display.fits(&self.config, self.classes.len()), "the painting does not fit the model's map");
        let painting: Vec<_> = nodes.iter().copied().map(Some).collect();
        Ok(Self {
            transform: display.fitted_som.transform.clone(),
            classifier: display.fitted_som.painted(&painting, self.classes.len()),
            context: None,
            display: Some(display),
            ..self.clone()
        })
    }

    /// Whether the sizes of all its stages fit each other, so that no input can make it panic.
    fn is_consistent(&self) -> bool {
        let classes = self.classes.len();
        let fits_a_mask = classes <= MAX_MASK_CLASSES && check_mask_ids(&self.classes).is_ok();
        let classifier_dims = self.transform.output_dims(self.config.expanded_dims());
        let display_dims = self.display.as_ref().map(|display| display.fitted_som.som.codebook.ncols());
        (1..=MAX_CLASSES).contains(&classes)
            && (self.config.unit.is_image() || fits_a_mask)
            && classifier_dims.is_some_and(|dims| self.classifier.takes(dims))
            && self.context.as_ref().is_none_or(|context| context.fits(&self.config, classes))
            && self.display.as_ref().is_none_or(|display| display.fits(&self.config, classes))
            && self.novelty.as_ref().is_none_or(|novelty| display_dims.is_some_and(|dims| novelty.takes(dims)))
    }
}
