//! Active learning (Turtinen 2007, 4.2.2): the samples that would teach most, on a map of their own.

use super::cotraining::Committee;
use crate::classify::Method;
use crate::features::{FeatureReader, FeatureSource};
use crate::labels::PatchRef;
use crate::maps::{Lattice, SomOptions};
use crate::math::{self, Match};
use crate::model::FittedSom;
use crate::train::MapSettings;
use crate::train::{Effort, TrainingSpec};
use crate::{Result, ensure};
use serde::{Deserialize, Serialize};

/// The share of the candidates that a question is about.
const DOUBTFUL: f32 = 0.15;
/// Many nodes make each one pure, and asking about only the weightiest keeps the work short.
const NODES: usize = 100;
const ASKED: usize = 17;
const OVERVIEW_NODES: usize = 49;

/// What the guided mode does next.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Step {
    /// A coarse map of everything, to start from.
    Overview,
    Ask,
    CoTrain,
}

impl Step {
    /// The thesis's schedule after an overview: four active rounds, then co-training with an active round every fifth.
    pub fn of_round(round: usize) -> Self {
        match round {
            0 => Self::Overview,
            1..=4 => Self::Ask,
            _ if (round - 4).is_multiple_of(5) => Self::Ask,
            _ => Self::CoTrain,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    /// Indices into the candidates, rising.
    pub members: Vec<usize>,
    pub fitted_som: FittedSom,
    pub winners: Vec<Match>,
    /// The nodes to ask about, the most useful first.
    pub nodes: Vec<usize>,
}

impl Question {
    fn new(
        reader: FeatureReader,
        candidates: &[PatchRef],
        members: Vec<usize>,
        doubts: &[f32],
        [nodes, asked]: [usize; 2],
        map: &MapSettings,
    ) -> Result<Self> {
        let patch_refs: Vec<PatchRef> = members.iter().map(|&index| candidates[index]).collect();
        let lattice = Lattice::holding(nodes.min(patch_refs.len() / 3).max(4), map.som.grid);
        let fitted_som = FittedSom::fit(
            reader,
            &patch_refs,
            &SomOptions { radius: 0.2, ..map.som_options(reader.config, patch_refs.len()).on(lattice) },
        )?;
        let winners = fitted_som.assign(reader, &patch_refs)?;
        let mut weights = vec![0.0; lattice.nodes()];
        winners
            .iter()
            .zip(&members)
            .for_each(|(winner, &index)| weights[winner.index as usize] -= doubts[index] + 1e-6);
        let nodes = math::order(&weights).into_iter().filter(|&node| weights[node] < 0.0).take(asked).collect();
        Ok(Self { members, fitted_som, winners, nodes })
    }

    /// All the candidates on a coarse map, the fullest nodes first.
    pub fn overview(reader: FeatureReader, candidates: &[PatchRef], map: &MapSettings) -> Result<Self> {
        ensure!(!candidates.is_empty(), "everything is labelled already");
        Self::new(
            reader,
            candidates,
            (0..candidates.len()).collect(),
            &vec![1.0; candidates.len()],
            [OVERVIEW_NODES; 2],
            map,
        )
    }

    /// The candidates that the present labels leave most in doubt. With the SVM as classifier, doubt is the thesis's:
    /// first where the two views disagree, then by loss. Otherwise it is how narrowly the likeliest class wins.
    pub fn doubtful(
        training_spec: &TrainingSpec,
        source: &dyn FeatureSource,
        candidates: &[PatchRef],
        map: &MapSettings,
        count: Option<usize>,
    ) -> Result<Self> {
        const STAGE: &str = "Looking for doubtful samples";
        ensure!(!candidates.is_empty(), "there is nothing left to ask about");
        let reader = FeatureReader { config: &training_spec.config, source };
        let doubts = if training_spec.options.classifier.classifier == Method::Svm {
            let committee = Committee::fit(training_spec, source)?;
            let doubt = |[a, b]: [(usize, f32); 2]| f32::from(a.0 != b.0) + (a.1 + b.1) / (1.0 + a.1 + b.1);
            reader.map(STAGE, candidates, |rows| committee.opinions(&rows).into_iter().map(doubt).collect())?
        } else {
            let model = training_spec.train(source, Effort::Draft)?.model;
            ensure!(model.classes.len() >= 2, "label samples of at least two classes first");
            reader.map(STAGE, candidates, |rows| {
                math::rows(&model.predict_proba(&rows)).map(|shares| 1.0 - math::margin(shares)).collect()
            })?
        };
        // A number that the person gave is asked about in full.
        let asked = count.map_or(ASKED, |_| NODES);
        let count = count.unwrap_or(((DOUBTFUL * candidates.len() as f32) as usize).max(24));
        let members = itertools::sorted_unstable(math::order(&doubts).into_iter().rev().take(count)).collect();
        Self::new(reader, candidates, members, &doubts, [NODES, asked], map)
    }
}
