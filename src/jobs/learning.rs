//! Jobs that train, predict, evaluate and suggest.

use super::mapping::SomLayout;
use super::{FeatureStore, Host, Job, ModelPart, Original, Part, store};
use crate::features::{FeatureConfig, FeatureSource};
use crate::labels::PatchRef;
use crate::labels::{Class, ClassId};
use crate::learn::active::Question;
use crate::learn::evaluation::{self, Evaluation};
use crate::learn::{cotraining, cross_validation, proposals};
use crate::maps::{Lattice, isomap::Point};
use crate::model::{FittedSom, Model};
use crate::train::MapSettings;
use crate::train::{Effort, LabelledImage, TrainingSpec};
use crate::{Result, math, work};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// What the page knows of a model, whose file it holds as a blob.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ModelFacts {
    pub config: FeatureConfig,
    pub classes: Vec<Class>,
    /// The operator's map, and the index of each node's class.
    pub map: Option<(Lattice, Vec<u16>)>,
    pub notes: Vec<String>,
    pub keyframes: Vec<PatchRef>,
}

impl ModelFacts {
    fn of(model: &Model) -> Self {
        let map = model.watch.as_ref().map(|watch| (watch.fitted_som.som.lattice, watch.node_classes.clone()));
        Self {
            config: model.config.clone(),
            classes: model.classes.clone(),
            map,
            notes: Vec::new(),
            keyframes: Vec::new(),
        }
    }
}

/// The model's file goes back as the blob.
#[derive(Serialize, Deserialize)]
pub struct Train {
    pub store: FeatureStore,
    pub training_spec: TrainingSpec,
    pub effort: Effort,
}

impl Job for Train {
    type Output = ModelFacts;

    fn run(self, host: &dyn Host) -> Result<ModelFacts> {
        let trained = self.training_spec.train(&self.store.open(host), self.effort)?;
        host.emit(&trained.model.to_bytes());
        Ok(ModelFacts { notes: trained.notes, keyframes: trained.keyframes, ..ModelFacts::of(&trained.model) })
    }
}

/// Checks a model file and sends back a copy, with the names and colours of these classes where the ids match.
#[derive(Serialize, Deserialize)]
pub struct OpenModel {
    pub file: Part,
    pub classes: Vec<Class>,
}

impl Job for OpenModel {
    type Output = ModelFacts;

    fn run(self, host: &dyn Host) -> Result<ModelFacts> {
        crate::exchange::bundle::check_file_size(self.file.size())?;
        let mut model = Model::from_bytes(&host.read(&self.file)?)?;
        for class in &mut model.classes {
            *class = self.classes.iter().find(|new| new.id == class.id).unwrap_or(class).clone();
        }
        host.emit(&model.to_bytes());
        Ok(ModelFacts::of(&model))
    }
}

/// Makes the model's painted map its classifier. The new file goes back as the blob.
#[derive(Serialize, Deserialize)]
pub struct Repaint {
    pub model: ModelPart,
    pub nodes: Vec<u16>,
}

impl Job for Repaint {
    type Output = (ModelFacts, Option<FittedSom>);

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        let model = self.model.load(host)?.repainted(&self.nodes)?;
        host.emit(&model.to_bytes());
        Ok((ModelFacts::of(&model), model.watch.map(|watch| watch.fitted_som)))
    }
}

/// Places samples on the model's own map.
#[derive(Serialize, Deserialize)]
pub struct Populate {
    pub store: FeatureStore,
    pub model: ModelPart,
    pub patch_refs: Vec<PatchRef>,
}

impl Job for Populate {
    type Output = SomLayout;

    fn run(self, host: &dyn Host) -> Result<SomLayout> {
        let model = self.model.load(host)?;
        let fitted_som = model.watch.as_ref().ok_or_else(|| crate::error!("this model has no map"))?.fitted_som.clone();
        let winners = fitted_som.assign(self.store.open(host).reader(), &self.patch_refs)?;
        Ok(SomLayout::new(Arc::new(fitted_som), winners))
    }
}

/// The class and confidence of every sample on the shelf.
#[derive(Serialize, Deserialize)]
pub struct Predict {
    pub store: FeatureStore,
    pub model: ModelPart,
}

impl Job for Predict {
    type Output = Vec<(ClassId, f32)>;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        let store = self.store.open(host);
        let model = self.model.load(host)?;
        let images = self.store.images.len();
        let blocks = if model.config.unit.is_patch() {
            work::try_map("Classifying", images, |image| {
                Ok(model.probabilities(&*store.image_features(image)?, model.detail))
            })?
        } else {
            let patch_refs: Vec<PatchRef> = (0..images as u32).map(|image| PatchRef { image, patch: 0 }).collect();
            store.reader().scan("Classifying", &patch_refs, |rows| model.predict_proba(&rows))?
        };
        let best = |shares: &[f32]| (model.classes[math::argmax(shares)].id, shares[math::argmax(shares)]);
        Ok(blocks.iter().flat_map(math::rows).map(best).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Evaluate {
    pub store: FeatureStore,
    pub training_spec: TrainingSpec,
    /// Only discs need them.
    pub originals: Vec<Original>,
    pub test: Test,
}

#[derive(Serialize, Deserialize)]
pub enum Test {
    /// One fold of a cross-validation, so that each can have a worker.
    Fold(usize),
    Truth(ModelPart, Vec<LabelledImage>),
}

impl Job for Evaluate {
    type Output = Evaluation;

    fn run(self, host: &dyn Host) -> Result<Evaluation> {
        let (store, originals) = (self.store.open(host), |image: usize| store::picture(host, &self.originals[image]));
        match &self.test {
            Test::Truth(model, truths) => {
                evaluation::test(&*model.load(host)?, &self.training_spec.classes, truths, &store, &originals)
            }
            Test::Fold(fold) => cross_validation::fold(&self.training_spec, *fold, &store, &originals),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct Ask {
    pub store: FeatureStore,
    /// Without one, the question is an overview of all the candidates.
    pub training_spec: Option<TrainingSpec>,
    pub candidates: Vec<PatchRef>,
    pub settings: MapSettings,
    /// How many samples to ask about. Without a number, a share of the candidates.
    pub count: Option<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct Asked {
    /// The samples on the map, as rising indices into the candidates.
    pub members: Vec<usize>,
    pub layout: SomLayout,
    /// The nodes to ask about in turn.
    pub nodes: Vec<usize>,
    /// The samples of each of those, as [`Guide::start_round`](crate::learn::guide::Guide::start_round) takes them.
    pub clusters: Vec<Vec<usize>>,
}

impl Job for Ask {
    type Output = Asked;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        let store = self.store.open(host);
        let question = match &self.training_spec {
            Some(training_spec) => {
                Question::doubtful(training_spec, &store, &self.candidates, &self.settings, self.count)?
            }
            None => Question::overview(store.reader(), &self.candidates, &self.settings)?,
        };
        let clusters = question.clusters();
        let layout = SomLayout::new(Arc::new(question.fitted_som), question.winners);
        Ok(Asked { members: question.members, layout, nodes: question.nodes, clusters })
    }
}

#[derive(Serialize, Deserialize)]
pub struct LabelEasy {
    pub store: FeatureStore,
    pub training_spec: TrainingSpec,
    pub unlabelled: Vec<PatchRef>,
    pub count: Option<usize>,
}

impl Job for LabelEasy {
    type Output = Vec<(PatchRef, ClassId)>;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        cotraining::label_easy(&self.training_spec, &self.store.open(host), &self.unlabelled, self.count)
    }
}

#[derive(Serialize, Deserialize)]
pub enum Propose {
    Classes { store: FeatureStore, patch_refs: Vec<PatchRef>, count: usize },
    Grades { points: Vec<Point>, count: usize },
}

impl Job for Propose {
    type Output = proposals::Proposal;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        match self {
            Self::Classes { store, patch_refs, count } => {
                proposals::by_features(store.open(host).reader(), &patch_refs, count)
            }
            Self::Grades { points, count } => Ok(proposals::grades(&points, count)),
        }
    }
}

/// The microseconds that a model takes to classify one sample whose features are known.
#[derive(Serialize, Deserialize)]
pub struct Time {
    pub store: FeatureStore,
    pub model: ModelPart,
    pub patch_refs: Vec<PatchRef>,
}

impl Job for Time {
    type Output = f32;

    fn run(self, host: &dyn Host) -> Result<f32> {
        let model = self.model.load(host)?;
        let rows = self.store.open(host).reader().rows(&self.patch_refs, &Default::default())?;
        model.predict_proba(&rows);
        let start = host.milliseconds();
        let mut rounds = 0;
        // Browsers blur their clocks to a millisecond, so the time must be many of those.
        while host.milliseconds() - start < 60.0 {
            std::hint::black_box(model.predict_proba(&rows));
            rounds += 1;
        }
        Ok((1000.0 * (host.milliseconds() - start)) as f32 / (rounds * rows.nrows()).max(1) as f32)
    }
}
