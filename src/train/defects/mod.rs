//! From good parts alone to a model that finds defects.
//!
//! 1. [`GoodSet::learn`] reads each image once, and keeps a bounded sample of its cells.
//! 2. `coreset` thins the sample to the memory.
//! 3. Each image is scored against the other groups' part of the memory, and `limit` sets the limit by those scores.
//! 4. [`accept`] adds false alarms to the memory, and `kinds` teaches the flaws' kinds.

mod coreset;
mod kinds;
mod limit;

pub use kinds::{NamedFlaw, named_kinds, with_kinds};
pub use limit::{FalseAlarms, limit_for};

use super::near_duplicates;
use crate::features::{FeatureConfig, FeatureSource, Fingerprint, ImageFeatures, TaughtExposure};
use crate::imaging::{Framing, Rect};
use crate::math::{self, Matrix, Random, Standardiser};
use crate::model::{Detail, Detector, Memory, Model, Outside, PartCells, part_score};
use crate::{Error, Result, ensure, work};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Fewer leave too little to hold out.
pub const MIN_GOOD_IMAGES: usize = 4;
/// The cells that the memory is chosen from, however many images there are.
const CANDIDATES: usize = 24_000;
/// The memory's cells with the network: 2.4 MB, and a tenth of the network's time to search.
const TOKENS: usize = 3072;
/// Without it, a camera's every frame is searched.
const PATCHES: usize = 768;
/// So many images set the limit.
const MAX_CALIBRATING: usize = 128;
/// One recording is held out in so many stretches.
const STRETCHES: usize = 4;
/// A fast feature that hardly varies in good parts must not make noise count.
const SPREAD_FLOOR: f32 = 0.02;
/// A picture of a cell shows so many around it.
pub const SHOWN_REACH: usize = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct GoodSet {
    pub config: FeatureConfig,
    pub images: Vec<GoodImage>,
    pub outside: Outside,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct GoodImage {
    /// In the source of features.
    pub image: usize,
    pub group: u32,
    /// Orders the frames of a recording.
    pub moment: i64,
}

/// Where a good cell is from.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct CellOrigin {
    pub image: usize,
    pub rect: Rect,
}

/// Some good cells.
pub struct GoodCells {
    pub rows: Matrix,
    pub origins: Vec<CellOrigin>,
}

pub struct Learned {
    /// With the usual share of false alarms, and no kinds.
    pub model: Model,
    /// Of the memory's cells.
    pub origins: Vec<CellOrigin>,
    /// What the memory was chosen from.
    pub candidates: GoodCells,
    pub calibration: Calibration,
    /// The images that could not be read.
    pub failures: Vec<Error>,
    /// For each image that was read, its index in the source and its group.
    groups: Vec<(usize, u32)>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Calibration {
    /// Of good images, each against the other groups.
    pub scores: Vec<f32>,
    pub groups: usize,
    /// All images are of one group, so its stretches were held out, and new parts will score higher than they did.
    pub is_by_time: bool,
}

/// What is kept of one image.
struct Reading {
    good: GoodImage,
    sample: GoodCells,
    fingerprint: Fingerprint,
    exposure: Option<crate::features::Exposure>,
    /// If it helps to set the limit.
    features: Option<Arc<ImageFeatures>>,
}

impl GoodSet {
    pub fn learn(&self, source: &dyn FeatureSource) -> Result<Learned> {
        let readings = work::try_map("Reading good images", self.images.len(), |index| Ok(self.read(index, source)))?;
        let (mut readings, failures): (Vec<Reading>, Vec<Error>) = readings.into_iter().partition_result();
        let cause = failures.first().map(|error| format!(" ({error})")).unwrap_or_default();
        ensure!(
            readings.len() >= MIN_GOOD_IMAGES,
            "finding defects takes at least {MIN_GOOD_IMAGES} good images, and there are {}{cause}",
            readings.len()
        );
        let (groups, is_by_time) = groups_of(&readings);

        let dims = PartCells::dims(&self.config);
        let samples = readings.iter_mut().map(|reading| std::mem::take(&mut reading.sample.rows));
        let mut rows = math::stack(&samples.collect_vec(), dims);
        let scaler = (!self.config.uses_network()).then(|| Standardiser::fit(rows.view(), SPREAD_FLOOR));
        if let Some(scaler) = &scaler {
            rows = scaler.apply(rows.view());
        }
        let origins = readings.iter().flat_map(|reading| reading.sample.origins.iter().copied()).collect_vec();
        let size = if self.config.uses_network() { TOKENS } else { PATCHES };
        let mut chosen = coreset::choose(&rows, vec![f32::MAX; rows.nrows()], size, 0.0);
        // Cells of two groups, so that one is left whichever is held out.
        let firsts = (0..origins.len()).unique_by(|&cell| group_in(&readings, &groups, origins[cell]));
        chosen.extend(firsts.take(2));

        let memory = Memory::new(&math::select(rows.view(), &chosen));
        let detector = Detector { memory, scaler, outside: self.outside.clone(), limit: 1.0 };
        let mut learned = Learned {
            model: self.model(detector, TaughtExposure::of(readings.iter().filter_map(|reading| reading.exposure)))?,
            origins: chosen.iter().map(|&cell| origins[cell]).collect(),
            candidates: GoodCells { rows, origins },
            calibration: Calibration { scores: Vec::new(), groups: groups.iter().unique().count(), is_by_time },
            failures,
            groups: readings.iter().map(|reading| reading.good.image).zip(groups).collect(),
        };
        let calibrating =
            readings.iter().filter_map(|own| Some((own.good.image, own.features.as_ref()?))).collect_vec();
        let score = |index: usize| learned.held_out_score(calibrating[index].0, calibrating[index].1);
        learned.calibration.scores = work::try_map("Setting the limit", calibrating.len(), score)?;
        set_limit(&mut learned.model, &learned.calibration, FalseAlarms::default());
        Ok(learned)
    }

    /// Whether the image at this index helps to set the limit.
    pub fn calibrates(&self, index: usize) -> bool {
        index.is_multiple_of(self.images.len().div_ceil(MAX_CALIBRATING))
    }

    fn read(&self, index: usize, source: &dyn FeatureSource) -> Result<Reading> {
        let good = self.images[index];
        let features = source.image_features(good.image)?;
        let cells = PartCells::of(&self.config, &features, &self.outside);
        ensure!(!cells.places.is_empty(), "all of a good image is empty or painted out");
        let picks = Random::new(index as u64).sample(cells.places.len(), CANDIDATES.div_ceil(self.images.len()));
        Ok(Reading {
            good,
            sample: GoodCells::of(&cells, &picks, good.image),
            fingerprint: features.fingerprint.clone().expect("features to train on have a fingerprint"),
            exposure: features.signal.exposure,
            features: self.calibrates(index).then_some(features),
        })
    }

    fn model(&self, detector: Detector, exposure: Option<TaughtExposure>) -> Result<Model> {
        let (classes, classifier) = kinds::none(PartCells::dims(&self.config))?;
        Ok(Model {
            framing: Framing::default(),
            config: self.config.resolved(),
            classes,
            detail: Detail::Patches,
            transform: Default::default(),
            classifier,
            context: None,
            pixels: None,
            display: None,
            novelty: None,
            exposure,
            detector: Some(detector),
        })
    }
}

impl GoodCells {
    fn of(cells: &PartCells, picks: &[usize], image: usize) -> Self {
        let origin = |&row: &usize| CellOrigin { image, rect: cells.grid.around(cells.places[row], SHOWN_REACH) };
        Self { rows: math::select(cells.rows.view(), picks), origins: picks.iter().map(origin).collect() }
    }
}

/// With near-duplicates joined, or else as they are, or else by time.
fn groups_of(readings: &[Reading]) -> (Vec<u32>, bool) {
    let given = readings.iter().map(|reading| reading.good.group).collect_vec();
    let fingerprints = readings.iter().map(|reading| reading.fingerprint.clone()).collect_vec();
    let joined = near_duplicates::joined(&given, &fingerprints);
    if !joined.iter().all_equal() {
        return (joined, false);
    }
    if !given.iter().all_equal() {
        return (given, true);
    }
    let mut stretches = vec![0; readings.len()];
    for (rank, index) in (0..readings.len()).sorted_by_key(|&index| readings[index].good.moment).enumerate() {
        stretches[index] = (rank * STRETCHES / readings.len()) as u32;
    }
    (stretches, true)
}

fn group_in(readings: &[Reading], groups: &[u32], origin: CellOrigin) -> u32 {
    groups[readings.partition_point(|reading| reading.good.image < origin.image)]
}

impl Learned {
    /// The score of one of the good images, by what the other groups taught.
    pub fn held_out_score(&self, image: usize, features: &ImageFeatures) -> Result<f32> {
        let group_of = |image: usize| self.groups[self.groups.partition_point(|&(other, _)| other < image)].1;
        let detector = self.model.detector.as_ref().expect("it was learned");
        let cells = detector.cells(&self.model.config, features)?;
        let own = group_of(image);
        Ok(part_score(&detector.memory.nearest(&cells.rows, |cell| group_of(self.origins[cell].image) != own)))
    }
}

pub fn set_limit(model: &mut Model, calibration: &Calibration, false_alarms: FalseAlarms) {
    if let Some(detector) = &mut model.detector {
        detector.limit = limit_for(calibration, false_alarms);
    }
}

/// Remembers as much of each false alarm as makes it look like a usual good part. Gives the origins of the new cells.
pub fn accept(
    model: &mut Model,
    calibration: &Calibration,
    images: &[usize],
    source: &dyn FeatureSource,
) -> Result<Vec<CellOrigin>> {
    let usual = math::quantile(calibration.scores.clone(), 0.5).unwrap_or(0.0);
    let Some(detector) = &mut model.detector else { return Ok(Vec::new()) };
    let mut origins = Vec::new();
    for &image in images {
        let cells = detector.cells(&model.config, &*source.image_features(image)?)?;
        let distances = detector.search(&cells).iter().map(|found| found.distance).collect();
        let added = GoodCells::of(&cells, &coreset::choose(&cells.rows, distances, TOKENS, usual), image);
        detector.memory.extend(&added.rows);
        origins.extend(added.origins);
    }
    Ok(origins)
}
