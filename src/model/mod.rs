//! The one path from pixels to an answer, and the model file. Nothing here knows how a model is trained.

mod crf_stage;
mod detector;
mod discs;
mod display;
mod file;
mod fitted_som;
mod masks;
mod memory;
mod novelty;
mod outline;
mod pixel_stage;
mod probabilities;
mod sections;

pub use crf_stage::CrfStage;
pub use detector::{CellGrid, Detector, Flaw, Inspection, Memory, Outside, PartCells, part_score};
pub use display::DisplaySom;
pub use file::{EXTENSION, ModelFileError};
pub use fitted_som::FittedSom;
pub use masks::{Segmentation, Segmenting};
pub use novelty::{Novelty, NoveltyDetector};
pub use pixel_stage::{Levelling, PatchScores, PixelScale, PixelStage};
pub use probabilities::{Probabilities, Wanted};

use crate::classify::{Classifier, MAX_CLASSES};
use crate::features::{FeatureConfig, FeatureTransform, FullRows, ImageFeatures, Purpose, Scale, TaughtExposure};
use crate::imaging::mask::UNLABELLED;
use crate::imaging::{Framing, Mask, Picture, Rect};
use crate::labels::{Areas, Class, Layout, MAX_MASK_CLASSES, Unit, check_mask_ids};
use crate::math::{self, Matrix, Random};
use crate::{Error, Result, ensure, error};
use serde::{Deserialize, Serialize};
use serde_with::{DeserializeFromStr, SerializeDisplay};
use std::borrow::Cow;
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
    /// Pixel by pixel if the model has a [`PixelStage`], and otherwise with context and along the image's edges.
    #[default]
    Pixels,
    /// By the features of a disc around each place (Turtinen and Pietikäinen 2003).
    Discs,
}

/// The stages in order: `config` makes rows of a picture, `transform` picks and scales their columns, `classifier`
/// gives each row probabilities, `context` lets neighbouring patches correct each other, and `detail` draws the mask,
/// with `pixels` if there is that stage.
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
    pub pixels: Option<PixelStage>,
    /// A model that is only previewed or tested has neither of these.
    pub display: Option<DisplaySom>,
    pub(crate) novelty: Option<NoveltyDetector>,
    /// Of its training images, if they had more than 8 bits.
    pub exposure: Option<TaughtExposure>,
    /// If it finds defects. The classifier then tells the kinds of the flaws, and there is no other stage.
    pub detector: Option<Detector>,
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

impl Verdict {
    fn new(probabilities: &[f32], novelty_score: f32) -> Self {
        let class = math::argmax(probabilities);
        Self {
            class,
            confidence: probabilities[class],
            unknown: novelty_score > 1.0,
            probabilities: probabilities.into(),
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Answer {
    Class(Verdict),
    Mask(Mask),
    Inspection(Box<Inspection>),
}

/// An answer, with what goes into a table beside it.
pub struct Report {
    pub answer: Answer,
    /// Of the classes in a mask.
    pub areas: Areas,
    /// Why the answer is in doubt.
    pub warning: Option<String>,
    pub probabilities: Probabilities,
}

/// Fetches the picture that features were taken from. Only discs and the pixel stage need it.
pub type Original<'a> = &'a dyn Fn() -> Result<Cow<'a, Picture>>;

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

    /// Those that its masks have.
    pub fn mask_classes(&self) -> Vec<Class> {
        if self.config.finds_defects { Inspection::mask_classes() } else { self.classes.clone() }
    }

    /// What it looks at of a still image of that size: its region, less its crop.
    pub fn area_in(&self, width: usize, height: usize) -> Rect {
        let framing = self.framing.for_still(width, height);
        let region = framing.area(width, height);
        let seen = framing.scaled_size(region.width, region.height);
        let area = self.config.layout(seen.0, seen.1).area.rescaled(seen, (region.width, region.height));
        Rect { x: region.x + area.x, y: region.y + area.y, ..area }
    }

    /// The answer for a still image. A mask has its size.
    pub fn classify(&self, picture: &Picture) -> Result<Answer> {
        Ok(self.report(picture)?.answer)
    }

    /// [`Self::classify`], with the areas and any warning.
    pub fn report(&self, picture: &Picture) -> Result<Report> {
        self.report_with(picture, Wanted::Mask)
    }

    /// [`Self::report`], with the probabilities of a mask if they are wanted.
    pub fn report_with(&self, picture: &Picture, wanted: Wanted) -> Result<Report> {
        let framing = self.framing.for_still(picture.width, picture.height);
        let seen = if framing.is_whole() { Cow::Borrowed(picture) } else { Cow::Owned(framing.apply(picture.clone())) };
        let layout = self.config.layout(seen.width, seen.height);
        let restore = |mask: &mut Mask, probabilities: &mut Probabilities| {
            *mask = framing.restore(mask, UNLABELLED, picture.width, picture.height);
            for plane in &mut probabilities.0 {
                *plane = framing.restore(plane, 0, picture.width, picture.height);
            }
        };
        if sections::are_needed(self, &layout) {
            let (Segmentation { mut mask, mut probabilities }, warning) =
                sections::segment(self, &seen, &layout, wanted)?;
            if !framing.is_whole() {
                restore(&mut mask, &mut probabilities);
            }
            let areas = Areas::of(&mask, &self.classes);
            return Ok(Report { areas, answer: Answer::Mask(mask), warning, probabilities });
        }
        let mut features = self.config.extract(&seen, Purpose::Answering)?;
        if self.detector.is_some() {
            // Flaws are placed in the whole picture.
            let area = self.area_in(picture.width, picture.height);
            features.layout = Layout { width: picture.width, height: picture.height, area, ..layout };
        }
        let mut report = self.report_on(&features, &|| Ok(Cow::Borrowed(&*seen)), wanted)?;
        if let Answer::Mask(mask) = &mut report.answer
            && !framing.is_whole()
        {
            restore(mask, &mut report.probabilities);
            let area = framing.area(picture.width, picture.height);
            report.areas = self.areas(mask, &features, (area.width, area.height));
        }
        Ok(report)
    }

    /// [`Self::report_with`] for an image whose features are known.
    pub fn report_on(&self, features: &ImageFeatures, original: Original, wanted: Wanted) -> Result<Report> {
        let warning = self.warning(features);
        if self.detector.is_some() || self.config.unit.is_image() {
            let answer = self.answer(features, original)?;
            return Ok(Report { answer, areas: Areas::default(), warning, probabilities: Probabilities::default() });
        }
        let Segmentation { mask, probabilities } = self.segment_features(features, original, wanted)?;
        let areas = self.areas(&mask, features, (mask.width, mask.height));
        Ok(Report { answer: Answer::Mask(mask), areas, warning, probabilities })
    }

    fn segment_features(&self, features: &ImageFeatures, original: Original, wanted: Wanted) -> Result<Segmentation> {
        let probabilities = &self.probabilities(features, self.detail);
        self.segmentation(&Segmenting { features, probabilities, detail: self.detail, original }, wanted)
    }

    /// Why its answer for that image is in doubt, if it is.
    pub fn warning(&self, features: &ImageFeatures) -> Option<String> {
        features.signal.warning(&self.config, self.exposure)
    }

    /// [`Self::classify`] for an image whose features are known.
    pub fn answer(&self, features: &ImageFeatures, original: Original) -> Result<Answer> {
        if self.detector.is_some() {
            return Ok(Answer::Inspection(self.inspect(features)?.into()));
        }
        let rows = self.config.full_rows(features, None);
        let size = (features.layout.width, features.layout.height);
        Ok(match self.config.unit {
            Unit::Image if features.empty.covers_patch(0) => return Err(error!("all of the image's pixels are empty")),
            Unit::Image => Answer::Class(self.verdict(&rows.into_matrix()).0),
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
        if self.detector.is_some() {
            let inspection = self.inspect(features)?;
            let novelty = Novelty { node: 0, score: inspection.score };
            return Ok((Answer::Inspection(inspection.into()), Some(novelty)));
        }
        let rows = self.config.full_rows(features, None);
        match self.config.unit {
            Unit::Image => {
                let (verdict, novelty) = self.verdict(&rows.into_matrix());
                Ok((Answer::Class(verdict), novelty))
            }
            Unit::Patch(_) => {
                let mask = self.mask(features, &rows, size, original)?;
                let with_data: Vec<usize> =
                    (0..rows.count()).filter(|&patch| !features.empty.covers_patch(patch)).collect();
                let probes = rows.select(&Random::new(0).choose(&with_data, NOVELTY_PROBES));
                Ok((Answer::Mask(mask), self.novelty_of(&probes, None)))
            }
        }
    }

    fn verdict(&self, row: &Matrix) -> (Verdict, Option<Novelty>) {
        let prediction = self.classifier.predict_with_novelty(self.transform.apply(row).view());
        let novelty = self.novelty_of(row, prediction.novelty_scores);
        let score = novelty.as_ref().map_or(0.0, |novelty| novelty.score);
        (Verdict::new(math::row(&prediction.probabilities, 0), score), novelty)
    }

    /// The verdicts on whole images, each of which is one of the rows from [`FeatureConfig::expand`].
    pub fn verdicts(&self, rows: &Matrix) -> Vec<Verdict> {
        let prediction = self.classifier.predict_with_novelty(self.transform.apply(rows).view());
        let scores = match self.detector_for(rows) {
            Some((detector, rows)) => detector.scores(&rows, prediction.novelty_scores),
            None => vec![0.0; rows.nrows()],
        };
        math::rows(&prediction.probabilities).zip(scores).map(|(shares, score)| Verdict::new(shares, score)).collect()
    }

    /// The novelty detector, if the model has one, and the rows as that sees them.
    fn detector_for<'a>(&self, rows: &'a Matrix) -> Option<(&NoveltyDetector, Cow<'a, Matrix>)> {
        Some((self.novelty.as_ref()?, self.display.as_ref()?.fitted_som.transform.apply(rows)))
    }

    fn mask(
        &self,
        features: &ImageFeatures,
        rows: &FullRows,
        size: (usize, usize),
        original: Original,
    ) -> Result<Mask> {
        let probabilities = self.in_context(features, rows.map(|rows| self.predict_proba(rows)), self.detail);
        self.segment(&Segmenting { features, probabilities: &probabilities, detail: self.detail, original }, size)
    }

    /// Of an image, by some of its rows.
    fn novelty_of(&self, probes: &Matrix, classifier_scores: Option<Vec<f32>>) -> Option<Novelty> {
        let (detector, probes) = self.detector_for(probes).filter(|_| !probes.is_empty())?;
        let score = detector.score(&probes, classifier_scores);
        Some(Novelty { node: self.display.as_ref()?.main_node(&probes), score })
    }

    /// The class probabilities of rows from [`FeatureConfig::expand`], each by itself.
    ///
    /// They sum to one, except for patches of a single class: what is missing there is the chance of "unknown".
    pub fn predict_proba(&self, rows: &Matrix) -> Matrix {
        if self.classifier.method().is_none()
            && self.config.unit.is_patch()
            && let Some((detector, rows)) = self.detector_for(rows)
        {
            return math::matrix(detector.known_shares(&rows), 1);
        }
        self.classifier.predict_proba(self.transform.apply(rows).view())
    }

    /// The probabilities of every patch of an image, at that detail.
    pub fn probabilities(&self, features: &ImageFeatures, detail: Detail) -> Matrix {
        self.in_context(features, self.config.full_rows(features, None).map(|rows| self.predict_proba(rows)), detail)
    }

    /// The probabilities of an image's patches after the CRF, if the model has one and that detail uses it.
    pub fn in_context(&self, features: &ImageFeatures, probabilities: Matrix, detail: Detail) -> Matrix {
        match (&self.context, detail) {
            (Some(context), Detail::Context | Detail::Pixels) => context.apply(features, &probabilities),
            _ => probabilities,
        }
    }

    /// The areas in its mask for those features, in which their image has that size.
    pub fn areas(&self, mask: &Mask, features: &ImageFeatures, size: (usize, usize)) -> Areas {
        let mut areas = Areas::of(mask, &self.classes);
        if self.classes.len() == 1 {
            // The rest of the data that the crop leaves is unknown.
            let layout = features.layout;
            let seen = layout.area.rescaled((layout.width, layout.height), size).pixels();
            let empty_share = features.empty.count_in(layout.area) as f64 / layout.area.pixels() as f64;
            areas.counted = areas.counted.max(seen - (seen as f64 * empty_share).round() as u64);
        }
        areas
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
            pixels: None,
            display: Some(display),
            ..self.clone()
        })
    }

    /// Whether the sizes of all its stages fit each other, so that no input can make it panic.
    fn is_consistent(&self) -> bool {
        let classes = self.classes.len();
        let fits_a_mask = classes <= MAX_MASK_CLASSES && check_mask_ids(&self.classes).is_ok();
        let dims = if self.config.finds_defects { PartCells::dims(&self.config) } else { self.config.expanded_dims() };
        let classifier_dims = self.transform.output_dims(dims);
        let has_other_stages = self.context.is_some() || self.pixels.is_some() || self.display.is_some();
        let display_dims = self.display.as_ref().map(|display| display.fitted_som.som.codebook.ncols());
        (1..=MAX_CLASSES).contains(&classes)
            && (self.config.unit.is_image() || self.config.finds_defects || fits_a_mask)
            && self.detector.as_ref().is_none_or(|detector| detector.fits(&self.config) && !has_other_stages)
            && classifier_dims.is_some_and(|dims| self.classifier.takes(dims))
            && self.context.as_ref().is_none_or(|context| context.fits(&self.config, classes))
            && self.pixels.as_ref().is_none_or(|stage| stage.fits(&self.config, classes))
            && self.classes.iter().all(|class| Class::SENSITIVITIES.contains(&class.sensitivity))
            && self.display.as_ref().is_none_or(|display| display.fits(&self.config, classes))
            && self.novelty.as_ref().is_none_or(|novelty| display_dims.is_some_and(|dims| novelty.takes(dims)))
    }
}
