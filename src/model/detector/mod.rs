//! Finds what no good part has had: each cell of an image is as odd as it is far from a memory of good cells
//! (PatchCore, Roth et al. 2022; AnomalyDINO, Damm et al. 2024).

mod cells;
mod inspection;
mod memory;

pub use cells::{CellGrid, Outside, PartCells};
pub use inspection::{Flaw, Inspection, part_score};
pub use memory::Memory;

use super::Model;
use crate::features::{FeatureConfig, ImageFeatures};
use crate::math::{self, Match, Standardiser};
use crate::{Result, ensure};

#[derive(Clone, Debug)]
pub struct Detector {
    pub memory: Memory,
    /// The fast features come in many units. The network's need none.
    pub scaler: Option<Standardiser>,
    pub outside: Outside,
    /// The [`part_score`] above which a part fails.
    pub limit: f32,
}

impl Detector {
    /// With rows as the memory has them.
    pub fn cells(&self, config: &FeatureConfig, features: &ImageFeatures) -> Result<PartCells> {
        let mut cells = PartCells::of(config, features, &self.outside);
        ensure!(!cells.places.is_empty(), "nothing is left of the image to inspect: all of it is empty or painted out");
        if let Some(scaler) = &self.scaler {
            cells.rows = scaler.apply(cells.rows.view());
        }
        Ok(cells)
    }

    pub fn search(&self, cells: &PartCells) -> Vec<Match> {
        self.memory.nearest(&cells.rows, |_| true)
    }

    pub(super) fn fits(&self, config: &FeatureConfig) -> bool {
        let dims = PartCells::dims(config);
        let is_scaled_right = self.scaler.as_ref().is_none_or(|scaler| scaler.takes(dims));
        self.memory.takes(dims) && is_scaled_right && self.limit.is_normal() && self.limit > 0.0
    }
}

impl Model {
    /// The detector finds the flaws, and the classifier tells their kinds if it knows several.
    pub fn inspect(&self, features: &ImageFeatures) -> Result<Inspection> {
        let detector = self.detector.as_ref().ok_or_else(|| crate::error!("this model does not find defects"))?;
        let cells = detector.cells(&self.config, features)?;
        let mut inspection = Inspection::new(&cells, &detector.search(&cells), detector.limit);
        for flaw in &mut inspection.flaws {
            flaw.kind = self.kind_of(&flaw.row);
        }
        Ok(inspection)
    }

    /// For a [`Flaw::row`], an index into the classes.
    pub fn kind_of(&self, row: &[f32]) -> Option<usize> {
        let shares = (self.classes.len() > 1).then(|| self.predict_proba(&math::matrix(row.into(), row.len())))?;
        Some(math::argmax(math::row(&shares, 0)))
    }
}
