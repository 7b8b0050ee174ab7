//! A simulation of labelling, with the engine calls of the page's guided mode.

use crate::data::{self, Descriptions, Task};
use anyhow::Result;
use itertools::Itertools;
use rayon::prelude::*;
use std::path::Path;
use textonic::features::{FeatureConfig, FeatureReader, Purpose};
use textonic::imaging::Mask;
use textonic::labels::SampleIndex;
use textonic::labels::{Class, ClassId, Label, Layer, Origin};
use textonic::learn::active::{Question, Step};
use textonic::learn::cotraining;
use textonic::math::{self, Random};
use textonic::model::{Detail, Model};
use textonic::train::MapSettings;
use textonic::train::{Effort, TrainingSpec};

/// The patches of a node that the page shows.
const SHOWN: usize = 9;

/// A scene task, described once for all runs.
pub struct Scenes {
    config: FeatureConfig,
    classes: Vec<Class>,
    sample_index: SampleIndex,
    train: Descriptions,
    /// The commonest class in each training patch.
    truths: Vec<Option<ClassId>>,
    test: Descriptions,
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
        let described = data::describe(&config, &train.pictures, Purpose::Training)?;
        let sample_index = SampleIndex::new(described.iter().map(|image_features| image_features.layout).collect())?;
        let labels = train
            .truths
            .iter()
            .zip(&sample_index.layouts)
            .flat_map(|(mask, layout)| data::layer(mask).patch_labels(layout));
        Ok(Self {
            truths: labels.map(|label| Some(label?.class)).collect(),
            test: data::describe(&config, &test.pictures, Purpose::Answering)?,
            masks: test.truths,
            train: described,
            config,
            classes,
            sample_index,
        })
    }

    /// The class of more than half of the patches shown, if there is one. Nothing else reads the training truth.
    fn decide(&self, node: &[u32]) -> Option<ClassId> {
        let shown = Random::new(0).choose(node, SHOWN).iter().map(|&sample| self.truths[sample as usize]).collect_vec();
        let class = math::majority(shown.iter().flatten().copied());
        class.filter(|_| 2 * shown.iter().filter(|&&truth| truth == class).count() > shown.len())
    }

    /// The pixel accuracy on the test list, for each finish.
    fn score(&self, model: &Model, finishes: &[Finish]) -> Result<Vec<f64>> {
        let image = |index: usize| {
            let image_features = &self.test[index];
            let truth = &self.masks[index];
            let local = model.probabilities(image_features, Detail::Patches);
            let in_context = model.in_context(image_features, local.clone(), Detail::Context);
            let hits = |finish: &Finish| {
                let probabilities = if finish.crf { &in_context } else { &local };
                let detail = if finish.edges { Detail::Pixels } else { Detail::Patches };
                let size = (truth.width, truth.height);
                Ok(data::hits(&model.segment(image_features, probabilities, detail, size, &data::no_original)?, truth))
            };
            finishes.iter().map(hits).collect::<Result<Vec<_>>>()
        };
        let images: Vec<_> = (0..self.test.len()).into_par_iter().map(image).collect::<Result<_>>()?;
        let total = |finish: usize, part: usize| images.iter().map(|hits| hits[finish][part]).sum::<usize>() as f64;
        Ok((0..finishes.len()).map(|finish| total(finish, 0) / total(finish, 1)).collect())
    }
}

/// The labels of one run so far.
#[derive(Clone)]
pub struct Labelling<'a> {
    scenes: &'a Scenes,
    seed: u64,
    labels: Vec<Option<Label>>,
    skipped: Vec<bool>,
    /// The samples of each node that the present question has yet to ask about, the next one last.
    waiting: Vec<Vec<u32>>,
    origin: Origin,
    round: usize,
    decisions: usize,
}

impl<'a> Labelling<'a> {
    pub fn new(scenes: &'a Scenes, seed: u64) -> Self {
        let count = scenes.sample_index.count();
        let labels = vec![None; count];
        let skipped = vec![false; count];
        Self { scenes, seed, labels, skipped, waiting: Vec::new(), origin: Origin::Cluster, round: 0, decisions: 0 }
    }

    /// Goes on until that many decisions are made. Without `cotraining`, those rounds of the schedule are left out.
    pub fn follow_guide(&mut self, decisions: usize, cotraining: bool) -> Result<()> {
        while self.decisions < decisions {
            if let Some(node) = self.waiting.pop() {
                self.answer(&node, self.origin);
                continue;
            }
            match Step::of_round(self.round) {
                Step::CoTrain if cotraining => self.label_easy()?,
                Step::CoTrain => {}
                step => self.ask(step == Step::Overview)?,
            }
            self.round += 1;
        }
        Ok(())
    }

    /// Goes on until that many decisions are made, each about one patch drawn at random.
    pub fn label_at_random(&mut self, decisions: usize) {
        let mut random = Random::new(self.seed << 32 | self.decisions as u64);
        while self.decisions < decisions {
            self.answer(&[random.below(self.labels.len()) as u32], Origin::Direct);
        }
    }

    /// One round of co-training, which costs no decision.
    pub fn label_easy(&mut self) -> Result<()> {
        let Scenes { sample_index, train, .. } = self.scenes;
        let unlabelled = sample_index.patch_refs(&self.samples_where(|sample| self.labels[sample].is_none()));
        for (patch_ref, class) in cotraining::label_easy(&self.training_spec(), train, &unlabelled, None)? {
            let sample = sample_index.samples(patch_ref.image as usize).start + patch_ref.patch as usize;
            self.labels[sample] = Some(Label { class, origin: Origin::Suggested });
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

    fn samples_where(&self, wanted: impl Fn(usize) -> bool) -> Vec<u32> {
        (0..self.labels.len() as u32).filter(|&sample| wanted(sample as usize)).collect()
    }

    fn training_spec(&self) -> TrainingSpec {
        let Scenes { config, classes, sample_index, .. } = self.scenes;
        let layers = sample_index.layouts.iter().enumerate().map(|(image, layout)| {
            let labels = &self.labels[sample_index.samples(image)];
            (*layout, Layer::from_patches(layout, |patch| labels[patch]))
        });
        let mut training_spec = data::training_spec(config, classes, layers);
        training_spec.options.classifier.seed = self.seed;
        training_spec
    }

    fn ask(&mut self, is_overview: bool) -> Result<()> {
        let Scenes { config, sample_index, train, .. } = self.scenes;
        let origin = if is_overview { Origin::Cluster } else { Origin::Answer };
        let candidates = self.samples_where(|sample| {
            !self.skipped[sample] && self.labels[sample].is_none_or(|label| label.origin < origin)
        });
        let patch_refs = sample_index.patch_refs(&candidates);
        let mut map = MapSettings::default();
        map.som.seed = self.seed;
        let question = if is_overview {
            Question::overview(FeatureReader { config, source: train }, &patch_refs, &map)?
        } else {
            Question::doubtful(&self.training_spec(), train, &patch_refs, &map, None)?
        };
        let mut members = vec![Vec::new(); question.fitted_som.som.lattice.nodes()];
        for (winner, &index) in question.winners.iter().zip(&question.members) {
            members[winner.index as usize].push(candidates[index]);
        }
        self.waiting = question.nodes.iter().rev().map(|&node| std::mem::take(&mut members[node])).collect();
        self.origin = origin;
        Ok(())
    }

    fn answer(&mut self, node: &[u32], origin: Origin) {
        let label = self.scenes.decide(node).map(|class| Label { class, origin });
        for sample in node.iter().map(|&sample| sample as usize) {
            self.skipped[sample] |= label.is_none();
            self.labels[sample] = Label::over(self.labels[sample], label);
        }
        self.decisions += 1;
    }
}
