//! The small map on which an operator follows the material.

use super::FittedSom;
use crate::features::FeatureConfig;
use crate::math::{self, Matrix, References};
use std::sync::OnceLock;

#[derive(Clone, Debug)]
pub struct DisplaySom {
    pub fitted_som: FittedSom,
    /// The index of each node's class.
    pub node_classes: Vec<u16>,
    references: OnceLock<References>,
}

impl DisplaySom {
    pub fn new(fitted_som: FittedSom, node_classes: Vec<u16>) -> Self {
        Self { fitted_som, node_classes, references: OnceLock::new() }
    }

    /// The node that most of the `rows` fall on. They have been through the map's transform.
    pub(super) fn main_node(&self, rows: &Matrix) -> u32 {
        let winners = self.references.get_or_init(|| self.fitted_som.som.references()).nearest(rows.view());
        math::majority(winners.iter().map(|winner| winner.index)).unwrap_or(0)
    }

    pub(super) fn fits(&self, config: &FeatureConfig, classes: usize) -> bool {
        self.fitted_som.fits(config)
            && self.node_classes.len() == self.fitted_som.som.lattice.nodes()
            && self.node_classes.iter().all(|&class| usize::from(class) < classes)
    }
}
