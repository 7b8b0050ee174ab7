//! Jobs that do part of the labelling, or say what to label.

use crate::Result;
use crate::imaging::Rect;
use crate::jobs::{FeatureStore, Host, Job, Original};
use crate::labels::{ClassId, PatchRef};
use crate::learn::active::Question;
use crate::learn::sample_maps::SomLayout;
use crate::learn::{cotraining, proposals};
use crate::maps::isomap::Point;
use crate::train::{MapSettings, TrainingSpec};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Prepares a round of questions for [`crate::learn::guide`].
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

/// One round of co-training.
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

/// Classes for a person who has none yet.
#[derive(Serialize, Deserialize)]
pub enum Propose {
    Classes { store: FeatureStore, patch_refs: Vec<PatchRef>, count: usize },
    Grades { points: Vec<Point>, count: usize, probes: Vec<GradeProbe> },
}

/// Where the sample of one of the points is.
#[derive(Serialize, Deserialize)]
pub struct GradeProbe {
    pub point: usize,
    pub original: Original,
    pub area: Rect,
}

impl Job for Propose {
    type Output = proposals::Proposal;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        match self {
            Self::Classes { store, patch_refs, count } => {
                proposals::by_features(store.open(host).reader(), &patch_refs, count)
            }
            Self::Grades { points, count, probes } => {
                let measure = |probe: &GradeProbe| {
                    Ok((probe.point, proposals::coarseness(&probe.original.picture(host)?.cropped(probe.area))))
                };
                Ok(proposals::grades(&points, count, &probes.iter().map(measure).collect::<Result<Vec<_>>>()?))
            }
        }
    }
}
