//! A SOM whose nodes carry classes (Turtinen 2007, 5.2). A sample gets those of its best-matching node.

use super::learner::{FitParams, Fitted, FittedClassifier, Learner, MethodInfo, Prediction};
use super::{Examples, Method, Parameters};
use crate::Result;
use crate::maps::{Lattice, Som, SomOptions, Topology};
use crate::math::{self, Matrix, References, View};
use std::sync::{Arc, OnceLock};

/// So that every class can win nodes of its own.
const MIN_NODES_PER_CLASS: usize = 4;
/// The SOM is the classifier to choose for speed, and its time grows with its nodes.
const USUAL_MAX_NODES: usize = 625;
/// A narrow last neighbourhood and a few more epochs than usual: pure nodes matter more here than a smooth order.
const RADIUS: f32 = 0.4;
const EPOCHS: usize = 16;
/// The vote of the example nearest to a node. It decides only for an empty node, and in a tie.
const NEAREST_VOTE: f32 = 0.01;

#[derive(Debug)]
pub struct LabelledSom {
    pub som: Som,
    /// The share of each class on each node.
    pub shares: Matrix,
    references: OnceLock<References>,
}

impl LabelledSom {
    fn new(som: Som, shares: Matrix) -> Self {
        Self { som, shares, references: OnceLock::new() }
    }

    /// A node takes the labels of its examples, and an empty node that of the example nearest to it.
    pub fn by_majority(som: Som, examples: &Examples) -> Self {
        let mut shares = Matrix::zeros((som.lattice.nodes(), examples.classes));
        for (winner, &label) in som.assign(examples.rows.view()).iter().zip(&examples.labels) {
            shares[(winner.index as usize, usize::from(label))] += 1.0;
        }
        let nearest = References::new(som.distance.symmetric(), examples.rows.view()).nearest(som.codebook.view());
        for (shares, nearest) in math::rows_mut(&mut shares).zip(nearest) {
            shares[usize::from(examples.labels[nearest.index as usize])] += NEAREST_VOTE;
            math::normalise(shares);
        }
        Self::new(som, shares)
    }

    /// A node that was left unpainted takes the class of the most similar painted node. One must be painted.
    pub fn painted(som: Som, labels: &[Option<u16>], classes: usize) -> Self {
        let painted_nodes: Vec<usize> = (0..labels.len()).filter(|&node| labels[node].is_some()).collect();
        let painted_labels: Vec<u16> = labels.iter().flatten().copied().collect();
        let painted_codebook = math::select(som.codebook.view(), &painted_nodes);
        let references = References::new(som.distance.symmetric(), painted_codebook.view());
        let mut shares = Matrix::zeros((labels.len(), classes));
        for (node, nearest) in references.nearest(som.codebook.view()).into_iter().enumerate() {
            let label = labels[node].unwrap_or(painted_labels[nearest.index as usize]);
            shares[(node, usize::from(label))] = 1.0;
        }
        Self::new(som, shares)
    }

    /// The likeliest class of each node.
    pub fn node_classes(&self) -> Vec<u16> {
        math::rows(&self.shares).map(|shares| math::argmax(shares) as u16).collect()
    }
}

impl Learner for LabelledSom {
    const INFO: MethodInfo =
        MethodInfo { takes_a_distance: true, ..MethodInfo::titled("Self-organizing map (fastest)") };

    fn learn(examples: &Examples, params: &FitParams) -> Result<Fitted> {
        let min_nodes = MIN_NODES_PER_CLASS * examples.classes;
        let nodes = (examples.len() / 2).clamp(min_nodes, min_nodes.max(USUAL_MAX_NODES)).min(Lattice::MAX_NODES / 2);
        let lattice = Lattice::sized_or_holding(params.options.map, nodes, Topology::Square);
        let options = SomOptions {
            distance: params.distance(),
            seed: params.options.seed,
            radius: RADIUS,
            epochs: EPOCHS,
            ..SomOptions::default()
        };
        let som = Som::fit(examples.rows.view(), &options.on(lattice))?;
        Ok(Arc::new(Self::by_majority(som, examples)))
    }

    fn load(mut saved: Parameters) -> Result<Fitted> {
        Ok(Arc::new(Self::new(saved.som()?, saved.tensors.matrix("shares")?)))
    }
}

impl FittedClassifier for LabelledSom {
    fn method(&self) -> Method {
        Method::Som
    }

    fn predict(&self, samples: View, _: usize) -> Prediction {
        let winners = self.references.get_or_init(|| self.som.references()).nearest(samples);
        let nodes: Vec<usize> = winners.iter().map(|winner| winner.index as usize).collect();
        math::select(self.shares.view(), &nodes).into()
    }

    fn takes(&self, dims: usize, classes: usize) -> bool {
        self.som.takes(dims) && self.shares.dim() == (self.som.lattice.nodes(), classes)
    }

    fn save(&self) -> Parameters {
        let mut saved = Parameters::default();
        saved.put_som(&self.som);
        saved.tensors.put_matrix("shares", &self.shares);
        saved
    }

    fn as_som(&self) -> Option<&LabelledSom> {
        Some(self)
    }
}
