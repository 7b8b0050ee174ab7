//! A simulated person who answers the page's own [`Guide`].

use crate::data::{self, Hits, Task};
use anyhow::Result;
use rayon::prelude::*;
use std::path::Path;
use textonic::features::{FeatureConfig, FeatureReader, FeatureSource, InMemory, Purpose};
use textonic::imaging::Mask;
use textonic::labels::{Class, ClassId, Label, Layer, Origin, SampleIndex};
use textonic::learn::active::Question;
use textonic::learn::cotraining;
use textonic::learn::guide::{self, Guide, RoundKind, RoundRequest, Work};
use textonic::math::{self, Random};
use textonic::model::{Detail, Model, Segmenting};
use textonic::train::{Effort, MapSettings, TrainingSpec};

/// The samples of a task are never numbered anew.
const NUMBERING: u64 = 0;

/// A scene task, with its features extracted once for all runs.
pub struct Scenes {
    config: FeatureConfig,
    classes: Vec<Class>,
    sample_index: SampleIndex,
    pub train: InMemory,
    /// The commonest class in each training patch.
    truths: Vec<Option<ClassId>>,
    pub train_masks: Vec<Mask>,
    test: InMemory,
    masks: Vec<Mask>,
}

/// One way from a classifier's probabilities to a mask.
#[derive(Clone, Copy)]
pub struct Finish {
    pub crf: bool,
    pub edges: bool,
}

impl Finish {
    pub const DEFAULT: Self = Self { crf: true, edges: true };
    pub const WITHOUT_CRF: Self = Self { crf: false, edges: true };
    pub const PATCHES: Self = Self { crf: false, edges: false };
}

impl Scenes {
    pub fn load(folder: &Path, name: &str) -> Result<Self> {
        let Task { train, test, classes } = Task::of_scenes(folder, name)?;
        let config = data::default_config(&train.pictures, false);
        let train_features = data::extract(&config, &train.pictures, Purpose::Training)?;
        let sample_index =
            SampleIndex::new(train_features.features.iter().map(|image_features| image_features.layout).collect())?;
        let labels = train
            .truths
            .iter()
            .zip(&sample_index.layouts)
            .flat_map(|(mask, layout)| data::layer(mask).patch_labels(layout));
        Ok(Self {
            truths: labels.map(|label| Some(label?.class)).collect(),
            test: data::extract(&config, &test.pictures, Purpose::Answering)?,
            masks: test.truths,
            train_masks: train.truths,
            train: train_features,
            config,
            classes,
            sample_index,
        })
    }

    /// The class of more than half of the patches shown, if there is one. Nothing else reads the training truth.
    fn decide(&self, shown: &[u32]) -> Option<ClassId> {
        let truths = shown.iter().filter_map(|&sample| self.truths[sample as usize]);
        let class = math::majority(truths.clone())?;
        let votes = truths.filter(|&truth| truth == class).count();
        (2 * votes > shown.len()).then_some(class)
    }

    /// The pixel accuracy on the test list, for each finish.
    fn score(&self, model: &Model, finishes: &[Finish]) -> Result<Vec<f64>> {
        let image = |index: usize| {
            let image_features = &self.test.features[index];
            let truth = &self.masks[index];
            let local = model.probabilities(image_features, Detail::Patches);
            let in_context = model.in_context(image_features, local.clone(), Detail::Context);
            let hits = |finish: &Finish| {
                let probabilities = if finish.crf { &in_context } else { &local };
                let detail = if finish.edges { Detail::Pixels } else { Detail::Patches };
                let size = (truth.width, truth.height);
                let found = model.segment(
                    &Segmenting {
                        features: image_features,
                        probabilities,
                        detail,
                        original: &|| self.test.picture(index),
                    },
                    size,
                )?;
                Ok(Hits::of(&found, truth))
            };
            finishes.iter().map(hits).collect::<Result<Vec<_>>>()
        };
        let images: Vec<_> = (0..self.masks.len()).into_par_iter().map(image).collect::<Result<_>>()?;
        let accuracy = |finish: usize| images.iter().map(|hits| hits[finish]).sum::<Hits>().accuracy();
        Ok((0..finishes.len()).map(accuracy).collect())
    }
}

/// The labels of one run so far.
#[derive(Clone)]
pub struct Labelling<'a> {
    scenes: &'a Scenes,
    seed: u64,
    labels: Vec<Option<Label>>,
    guide: Guide,
    random_decisions: usize,
}

impl<'a> Labelling<'a> {
    pub fn new(scenes: &'a Scenes, seed: u64) -> Self {
        let labels = vec![None; scenes.sample_index.count()];
        let mut guide = Guide::default();
        guide.begin(&labels);
        Self { scenes, seed, labels, guide, random_decisions: 0 }
    }

    /// Goes on until that many decisions are made. Without `cotraining`, those rounds of the schedule are left out.
    pub fn follow_guide(&mut self, decisions: usize, cotraining: bool) -> Result<()> {
        while self.guide.decisions() < decisions {
            if self.guide.prompt().is_some() {
                self.answer_prompt();
                continue;
            }
            match self.guide.next_work(&self.labels, NUMBERING).expect("the guided mode is never stopped") {
                Work::Ask(request) => self.start_round(&request)?,
                Work::CoTrain { unlabelled } if cotraining => self.label_easy_among(&unlabelled)?,
                Work::CoTrain { .. } => {}
            }
        }
        Ok(())
    }

    /// Goes on until that many decisions are made, each about one patch drawn at random.
    pub fn label_at_random(&mut self, decisions: usize) {
        let mut random = Random::new(self.seed << 32 | self.random_decisions as u64);
        while self.random_decisions < decisions {
            let sample = random.below(self.labels.len());
            if let Some(class) = self.scenes.decide(&[sample as u32]) {
                self.labels[sample] = Some(Label::direct(class));
            }
            self.random_decisions += 1;
        }
    }

    /// One round of co-training, which costs no decision.
    pub fn label_easy(&mut self) -> Result<()> {
        self.label_easy_among(&guide::unlabelled(&self.labels))
    }

    fn label_easy_among(&mut self, unlabelled: &[u32]) -> Result<()> {
        let Scenes { sample_index, train, .. } = self.scenes;
        let unlabelled = sample_index.patch_refs(unlabelled);
        for (patch_ref, class) in cotraining::label_easy(&self.training_spec(), train, &unlabelled, None)? {
            self.labels[sample_index.sample(patch_ref) as usize] = Some(Label { class, origin: Origin::Suggested });
        }
        Ok(())
    }

    pub fn has_suggestions(&self) -> bool {
        self.labels.iter().flatten().any(|label| label.origin == Origin::Suggested)
    }

    /// Trains on the labels so far, and gives the pixel accuracy on the test list for each finish.
    pub fn score(&self, finishes: &[Finish]) -> Result<Vec<f64>> {
        self.scenes.score(&self.training_spec().train(&self.scenes.train, Effort::Full)?.model, finishes)
    }

    pub fn training_spec(&self) -> TrainingSpec {
        let Scenes { config, classes, sample_index, .. } = self.scenes;
        let layers = sample_index.layouts.iter().enumerate().map(|(image, layout)| {
            let labels = &self.labels[sample_index.samples(image)];
            (*layout, Layer::from_patches(layout, |patch| labels[patch]))
        });
        let mut training_spec = data::training_spec(config, classes, layers);
        training_spec.options.classifier.seed = self.seed;
        training_spec
    }

    fn start_round(&mut self, request: &RoundRequest) -> Result<()> {
        let Scenes { config, sample_index, train, .. } = self.scenes;
        let candidates = sample_index.patch_refs(&request.candidates);
        let mut map = MapSettings::default();
        map.som.seed = self.seed;
        let question = match request.kind {
            RoundKind::Overview => Question::overview(FeatureReader { config, source: train }, &candidates, &map)?,
            RoundKind::Uncertain => Question::doubtful(&self.training_spec(), train, &candidates, &map, None)?,
        };
        // The simulated person stops after a fixed number of decisions, and needs no learning curve.
        self.guide.start_round(request, &question.clusters(), None);
        Ok(())
    }

    /// Labels the samples of the open question, or skips it if those shown have no clear class.
    fn answer_prompt(&mut self) {
        let Some(prompt) = self.guide.prompt() else { return };
        let Some(class) = self.scenes.decide(&prompt.shown()) else {
            self.guide.skip();
            return;
        };
        for &sample in prompt.samples {
            let label = &mut self.labels[sample as usize];
            *label = Label::over(*label, Some(Label { class, origin: prompt.origin }));
        }
        self.guide.answer(class, |_| true);
    }
}
