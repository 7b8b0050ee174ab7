//! Active learning (Turtinen 2007, 4.2.2): the samples that would teach most, on a map of their own.

use super::cotraining::Committee;
use crate::classify::Method;
use crate::features::{FeatureReader, FeatureSource};
use crate::labels::PatchRef;
use crate::maps::{Lattice, SomOptions};
use crate::math::{self, Match};
use crate::model::Detail;
use crate::model::FittedSom;
use crate::train::{Effort, MapSettings, TrainingOptions, TrainingSpec};
use crate::{Result, ensure};
use serde::{Deserialize, Serialize};

/// The share of the candidates that a round is about,
const DOUBTFUL_SHARE: f32 = 0.15;
/// but enough of a small set to fill a few nodes.
const MIN_DOUBTFUL: usize = 24;
/// Many nodes make each one pure, and asking about only the weightiest keeps the work short.
const DOUBTFUL_MAP: MapSize = MapSize { nodes: 100, asked: 17 };
/// An overview is seven nodes square, and all of it is asked about.
const OVERVIEW_MAP: MapSize = MapSize { nodes: 49, asked: 49 };
/// Few samples get a smaller map, so that a question is still about a cluster.
const MIN_SAMPLES_PER_NODE: usize = 3;
const MIN_NODES: usize = 4;
/// The last radius of these maps. It is small, since pure nodes matter here and their order does not.
const SOM_RADIUS: f32 = 0.2;
/// Added to every sample's doubt, so that a node with samples always weighs more than an empty one.
const MIN_DOUBT: f32 = 1e-6;

#[derive(Clone, Copy)]
struct MapSize {
    nodes: usize,
    /// How many of them are asked about.
    asked: usize,
}

/// The material of one round: some of the candidates on a map, and the nodes of it that a person should label.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Question {
    /// Indices into the candidates, rising.
    pub members: Vec<usize>,
    pub fitted_som: FittedSom,
    /// The node of each member.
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
        size: MapSize,
        map: &MapSettings,
    ) -> Result<Self> {
        let patch_refs: Vec<PatchRef> = members.iter().map(|&index| candidates[index]).collect();
        let node_count = size.nodes.min(patch_refs.len() / MIN_SAMPLES_PER_NODE).max(MIN_NODES);
        let lattice = Lattice::holding(node_count, map.som.grid);
        let options = SomOptions { radius: SOM_RADIUS, ..map.som_options(reader.config, patch_refs.len()).on(lattice) };
        let fitted_som = crate::train::fit_som(reader, &patch_refs, &options)?;
        let winners = fitted_som.assign(reader, &patch_refs)?;

        let mut weights = vec![0.0_f32; lattice.nodes()];
        for (winner, &index) in winners.iter().zip(&members) {
            weights[winner.index as usize] += doubts[index] + MIN_DOUBT;
        }
        let mut nodes: Vec<usize> = (0..lattice.nodes()).filter(|&node| weights[node] > 0.0).collect();
        nodes.sort_by(|&a, &b| weights[b].total_cmp(&weights[a]));
        nodes.truncate(size.asked);
        Ok(Self { members, fitted_som, winners, nodes })
    }

    /// All the candidates on a coarse map, the fullest nodes first.
    pub fn overview(reader: FeatureReader, candidates: &[PatchRef], map: &MapSettings) -> Result<Self> {
        ensure!(!candidates.is_empty(), "everything is labelled already");
        let all = (0..candidates.len()).collect();
        let equal_doubts = vec![1.0; candidates.len()];
        Self::new(reader, candidates, all, &equal_doubts, OVERVIEW_MAP, map)
    }

    /// The candidates that the present labels leave most in doubt. With the SVM as classifier, doubt is the thesis's:
    /// first where the two views disagree, then by loss. Otherwise it is how narrowly the likeliest class wins.
    ///
    /// `candidates` are sorted. `count` is how many of them to take; without it, a share.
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
            // Questions are about patches.
            let options = TrainingOptions { detail: Detail::Context, ..training_spec.options };
            let model = TrainingSpec { options, ..training_spec.clone() }.train(source, Effort::Draft)?.model;
            ensure!(model.classes.len() >= 2, "label samples of at least two classes first");
            reader.map(STAGE, candidates, |rows| {
                math::rows(&model.predict_proba(&rows)).map(|shares| 1.0 - math::margin(shares)).collect()
            })?
        };
        let (count, size) = match count {
            // A number that the person gave is asked about in full.
            Some(count) => (count, MapSize { asked: DOUBTFUL_MAP.nodes, ..DOUBTFUL_MAP }),
            None => (((DOUBTFUL_SHARE * candidates.len() as f32) as usize).max(MIN_DOUBTFUL), DOUBTFUL_MAP),
        };
        let members = itertools::sorted_unstable(math::order(&doubts).into_iter().rev().take(count)).collect();
        Self::new(reader, candidates, members, &doubts, size, map)
    }

    /// For each of the nodes to ask about, its samples as rising indices into the candidates.
    pub fn clusters(&self) -> Vec<Vec<usize>> {
        let mut by_node = vec![Vec::new(); self.fitted_som.som.lattice.nodes()];
        for (winner, &index) in self.winners.iter().zip(&self.members) {
            by_node[winner.index as usize].push(index);
        }
        self.nodes.iter().map(|&node| std::mem::take(&mut by_node[node])).collect()
    }
}
