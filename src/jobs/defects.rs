//! Jobs of a project that finds defects.

use super::learning::ModelFacts;
use super::{FeatureStore, Host, Job, ModelPart, Part, Span};
use crate::features::FeatureSource;
use crate::imaging::{self, Mask, flawed};
use crate::labels::{Class, ClassId};
use crate::learn::defects::SmallMap;
use crate::math::{self, Random};
use crate::model::{Inspection, Model};
use crate::train::defects::{self, Calibration, CellOrigin, FalseAlarms, GoodSet, NamedFlaw};
use crate::{Result, work};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Enough for a small map.
const MAPPED_CELLS: usize = 1500;

/// The model's file goes back as the blob.
#[derive(Serialize, Deserialize)]
pub struct LearnGood {
    pub store: FeatureStore,
    pub set: GoodSet,
}

#[derive(Serialize, Deserialize)]
pub struct LearnedGood {
    pub facts: ModelFacts,
    /// Of the memory's cells.
    pub origins: Vec<CellOrigin>,
    pub calibration: Calibration,
    /// For each good image, by the other groups.
    pub scores: Vec<f32>,
    /// Of the `mapped` cells.
    pub map: SmallMap,
    pub mapped: Vec<CellOrigin>,
}

impl Job for LearnGood {
    type Output = LearnedGood;

    fn run(self, host: &dyn Host) -> Result<LearnedGood> {
        let source = self.store.open(host);
        let mut learned = self.set.learn(&source)?;
        learned.failures.pop().map_or(Ok(()), Err)?;
        let mut known = learned.calibration.scores.iter().copied();
        let known = (0..self.set.images.len()).map(|index| self.set.calibrates(index).then(|| known.next()).flatten());
        let known = known.collect_vec();
        let scores = work::try_map("Comparing good images", known.len(), |index| {
            let image = self.set.images[index].image;
            known[index].map_or_else(|| learned.held_out_score(image, &*source.image_features(image)?), Ok)
        })?;
        let picks = Random::new(0).sample(learned.candidates.origins.len(), MAPPED_CELLS);
        host.emit(&learned.model.to_bytes());
        Ok(LearnedGood {
            facts: ModelFacts::of(&learned.model),
            map: SmallMap::new(&math::select(learned.candidates.rows.view(), &picks))?,
            mapped: picks.iter().map(|&cell| learned.candidates.origins[cell]).collect(),
            origins: learned.origins,
            calibration: learned.calibration,
            scores,
        })
    }
}

/// Sets the limit, and learns the store's images as false alarms. The new file goes back as the blob.
#[derive(Serialize, Deserialize)]
pub struct AdjustDetector {
    pub model: ModelPart,
    pub calibration: Calibration,
    pub false_alarms: FalseAlarms,
    pub store: FeatureStore,
}

impl Job for AdjustDetector {
    /// Of the cells that the memory has gained.
    type Output = Vec<CellOrigin>;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        let mut model = Arc::unwrap_or_clone(self.model.load(host)?);
        defects::set_limit(&mut model, &self.calibration, self.false_alarms);
        let images = (0..self.store.images.len()).collect_vec();
        let origins = defects::accept(&mut model, &self.calibration, &images, &self.store.open(host))?;
        host.emit(&model.to_bytes());
        Ok(origins)
    }
}

/// Inspects each of the store's images.
#[derive(Serialize, Deserialize)]
pub struct InspectParts {
    pub model: ModelPart,
    pub store: FeatureStore,
    /// Whether each gets its mask too.
    pub with_masks: bool,
}

impl Job for InspectParts {
    type Output = Vec<Result<(Inspection, Option<Mask>)>>;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        let model = self.model.load(host)?;
        let source = self.store.open(host);
        let inspect = |image: usize| {
            let inspection = model.inspect(&*source.image_features(image)?)?;
            let mask = self.with_masks.then(|| shown_mask(&inspection));
            Ok((inspection, mask))
        };
        Ok((0..self.store.images.len()).map(inspect).collect())
    }
}

/// No larger than a screen.
fn shown_mask(inspection: &Inspection) -> Mask {
    const MAX_SIDE: usize = 1200;
    let mask = inspection.mask();
    let step = mask.width.max(mask.height).div_ceil(MAX_SIDE);
    Mask::from_fn(mask.width.div_ceil(step), mask.height.div_ceil(step), |x, y| mask.at(x * step, y * step))
}

/// Puts flaws on a map, and tells their kinds. The model that knows those goes back as the blob.
#[derive(Serialize, Deserialize)]
pub struct SortFlaws {
    pub model: ModelPart,
    pub rows: Vec<Vec<f32>>,
    pub named: Vec<NamedFlaw>,
    pub classes: Vec<Class>,
}

#[derive(Serialize, Deserialize)]
pub struct SortedFlaws {
    pub facts: ModelFacts,
    pub map: Option<SmallMap>,
    pub kinds: Vec<Option<ClassId>>,
}

impl Job for SortFlaws {
    type Output = SortedFlaws;

    fn run(self, host: &dyn Host) -> Result<SortedFlaws> {
        let model: Model =
            defects::with_kinds(Arc::unwrap_or_clone(self.model.load(host)?), &self.named, &self.classes)?;
        let map =
            self.rows.first().map(|row| SmallMap::new(&math::matrix(self.rows.concat(), row.len()))).transpose()?;
        let kinds = self.rows.iter().map(|row| model.kind_of(row).map(|kind| model.classes[kind].id)).collect();
        host.emit(&model.to_bytes());
        Ok(SortedFlaws { facts: ModelFacts::of(&model), map, kinds })
    }
}

/// Cuts a picture of a material into parts, and draws flaws on some. Each is a PNG in the blob, with its path.
#[derive(Serialize, Deserialize)]
pub struct MakeParts(pub Part);

impl Job for MakeParts {
    type Output = Vec<(String, Span)>;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        let parts = flawed::parts(&imaging::decode(&host.read(&self.0)?, 0)?);
        parts.into_iter().map(|(path, part)| Ok((path, host.emit(&imaging::encode_png(&part, None)?)))).collect()
    }
}
