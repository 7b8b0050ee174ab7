//! What an operator needs beside the answer: a small map to follow the material on, and a sense of "unknown".

use crate::Result;
use crate::classify::{Classifier, Examples, LabelledSom, Rule};
use crate::features::{FeatureConfig, FeatureTransform};
use crate::maps::{Lattice, Som, SomOptions, Topology};
use crate::math::{self, Matrix, Random, References};
use crate::model::FittedSom;
use crate::train::Grouping;
use serde::{Deserialize, Serialize};
use std::sync::OnceLock;

const PROTOTYPES: usize = 120;
/// The patches of a frame that are looked at.
const PROBES: usize = 200;
/// A frame is unknown when more than this share of its patches is.
const STRANGE_SHARE: f32 = 0.15;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Watch {
    pub fitted_som: FittedSom,
    /// The index of each node's class.
    pub node_classes: Vec<u16>,
    /// Training samples in the atlas's view, and the distance from them beyond which a sample is unknown.
    prototypes: Matrix,
    distance_limit: f32,
    /// The limit for a classifier's own, better measure of strangeness.
    own_limit: Option<f32>,
    /// Of the nodes and of the prototypes.
    #[serde(skip)]
    references: [OnceLock<References>; 2],
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Novelty {
    /// The node that most of the image falls on.
    pub node: u32,
    /// One at the limit between known and unknown.
    pub score: f32,
    pub unknown: bool,
}

/// The value that few held-out samples pass. Few samples say little of the tail, and neighbouring frames or patches are
/// more alike than new ones will be, so both widen it.
fn limit(held_out: Vec<f32>, share: f32, grouping: Grouping) -> Option<f32> {
    let slack = (1.0 + 12.0 / held_out.len().max(1) as f32) * if grouping == Grouping::Groups { 1.0 } else { 3.0 };
    math::quantile(held_out, share).map(|value| value.max(1e-9) * slack)
}

impl Watch {
    /// `examples` are expanded rows from `images` images, and the classifier sees them through `transform`.
    pub fn fit(
        config: &FeatureConfig,
        examples: &Examples,
        (transform, classifier): (&FeatureTransform, &Classifier),
        images: usize,
        grouping: Grouping,
    ) -> Result<Self> {
        // A classifying SOM is its own display, so the lit node never contradicts the answer.
        if let Rule::Som(labelled) = &classifier.rule {
            let fitted_som = FittedSom { transform: transform.clone(), som: labelled.som.clone() };
            return Ok(Self::of_classifying_map(config, &fitted_som, classifier, Some(examples), grouping));
        }
        let transform = FeatureTransform::for_map(config, &examples.rows, images);
        let seen = examples.with_rows(transform.apply(&examples.rows).into_owned());
        let lattice = Lattice::holding((seen.len() / 2).clamp(9, 64), Topology::Square);
        let options = SomOptions { distance: config.distance(None), radius: 0.5, ..SomOptions::default() }.on(lattice);
        let labelled = LabelledSom::by_majority(Som::fit(seen.rows.view(), &options)?, &seen);
        let mut watch = Self::on(FittedSom { transform, som: labelled.som.clone() }, &labelled);
        watch.calibrate(config, &seen, grouping);
        if let (Rule::Discriminant(rule), None) = (&classifier.rule, config.unit.patch_side()) {
            // That measure is a product of two distances, so the allowance for alike frames counts twice.
            let twice = if grouping == Grouping::Groups { 1.0 } else { 3.0 };
            watch.own_limit = limit(rule.held_out_novelty_score.clone(), 0.95, grouping).map(|limit| limit * twice);
        }
        Ok(watch)
    }

    pub fn of_classifying_map(
        config: &FeatureConfig,
        fitted_som: &FittedSom,
        classifier: &Classifier,
        examples: Option<&Examples>,
        grouping: Grouping,
    ) -> Self {
        let Rule::Som(labelled) = &classifier.rule else { unreachable!("the classifier is a SOM") };
        let mut watch = Self::on(fitted_som.clone(), labelled);
        if let Some(examples) = examples {
            watch.calibrate(
                config,
                &examples.with_rows(fitted_som.transform.apply(&examples.rows).into_owned()),
                grouping,
            );
        }
        watch
    }

    fn on(fitted_som: FittedSom, labelled: &LabelledSom) -> Self {
        let node_classes = math::rows(&labelled.shares).map(|shares| math::argmax(shares) as u16).collect();
        Self {
            prototypes: math::select(fitted_som.som.codebook.view(), &[0]),
            fitted_som,
            node_classes,
            distance_limit: f32::INFINITY,
            own_limit: None,
            references: Default::default(),
        }
    }

    fn calibrate(&mut self, config: &FeatureConfig, seen: &Examples, grouping: Grouping) {
        let chosen = seen.capped(PROTOTYPES, &mut Random::new(0));
        let distances =
            References::new(self.fitted_som.som.distance.symmetric(), chosen.rows.view()).distances(seen.rows.view());
        let to_other_groups = |(row, own): (&[f32], &u32)| {
            row.iter()
                .zip(&chosen.groups)
                .filter(|(_, group)| *group != own)
                .map(|(&distance, _)| distance)
                .reduce(f32::min)
        };
        let held_out = math::rows(&distances).zip(&seen.groups).filter_map(to_other_groups).collect();
        let share = if config.unit.is_patch() { 0.99 } else { 0.96 };
        self.prototypes = chosen.rows;
        self.distance_limit = limit(held_out, share, grouping).unwrap_or(f32::INFINITY);
    }

    /// `rows` are the expanded rows of one image, and `own` their strangeness by the classifier, if it has one.
    pub fn sight(&self, rows: &Matrix, own: Option<Vec<f32>>) -> Novelty {
        let probes = math::select(rows.view(), &Random::new(0).sample(rows.nrows(), PROBES));
        let seen = self.fitted_som.transform.apply(&probes);
        let [nodes, prototypes] = &self.references;
        let som = &self.fitted_som.som;
        let winners = nodes.get_or_init(|| som.references()).nearest(seen.view());
        let node = math::majority(winners.iter().map(|winner| winner.index)).unwrap_or(0);
        let (values, limit) = own.zip(self.own_limit).unwrap_or_else(|| {
            let prepare = || References::new(som.distance.symmetric(), self.prototypes.view());
            let nearest = prototypes.get_or_init(prepare).nearest(seen.view());
            (nearest.iter().map(|found| found.distance).collect(), self.distance_limit)
        });
        let novelty_score = math::quantile(values, 1.0 - STRANGE_SHARE).unwrap_or(0.0) / limit;
        Novelty { node, score: novelty_score, unknown: novelty_score > 1.0 }
    }

    pub fn fits(&self, config: &FeatureConfig, classes: usize) -> bool {
        self.fitted_som.fits(config)
            && self.node_classes.len() == self.fitted_som.som.lattice.nodes()
            && self.node_classes.iter().all(|&class| usize::from(class) < classes)
            && self.prototypes.ncols() == self.fitted_som.som.codebook.ncols()
            && !self.prototypes.is_empty()
    }
}
