//! The maps that a person labels on. Samples come as sorted references, and results keep their order.

use crate::Result;
use crate::features::FeatureReader;
use crate::labels::PatchRef;
use crate::maps::isomap::{Placer, Point};
use crate::maps::trials::{self, Trial};
use crate::maps::{Isomap, IsomapOptions};
use crate::math::{Match, Random};
use crate::model::FittedSom;
use crate::train::MapSettings;
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// An Isomap is fitted to at most this many samples, and any others are placed among them.
pub const MAX_EMBEDDED: usize = 120_000;
/// Long rows get fewer still, so that they take no more than 100 MB.
const MAX_EMBEDDED_VALUES: usize = 25_000_000;
/// The scaling of the features is estimated from this many samples.
const TRANSFORM_SAMPLES: usize = 4000;
/// Each trial of a neighbourhood is an Isomap of its own, so all are made of this many samples.
const TRIAL_SAMPLES: usize = 3000;

/// Samples on a SOM. They are named by their index in the list that the map was made of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SomLayout {
    pub fitted_som: Arc<FittedSom>,
    /// The node of each sample.
    pub winners: Vec<Match>,
    /// The samples of each node, the most typical first.
    pub members: Vec<Vec<u32>>,
    pub u_matrix: Vec<f32>,
}

impl SomLayout {
    pub fn new(fitted_som: Arc<FittedSom>, winners: Vec<Match>) -> Self {
        let mut members: Vec<Vec<u32>> = vec![Vec::new(); fitted_som.som.lattice.nodes()];
        for (index, winner) in (0..).zip(&winners) {
            members[winner.index as usize].push(index);
        }
        for members in &mut members {
            members.sort_by(|&a, &b| winners[a as usize].distance.total_cmp(&winners[b as usize].distance));
        }
        Self { u_matrix: fitted_som.som.u_matrix(), fitted_som, winners, members }
    }

    /// Trains a map on the samples, and places them on it.
    pub fn fit(reader: FeatureReader, patch_refs: &[PatchRef], settings: &MapSettings) -> Result<Self> {
        let options = settings.som_options(reader.config, patch_refs.len());
        Self::place(Arc::new(crate::train::fit_som(reader, patch_refs, &options)?), reader, patch_refs)
    }

    /// Places the samples on a map that stays as it is.
    pub fn place(fitted_som: Arc<FittedSom>, reader: FeatureReader, patch_refs: &[PatchRef]) -> Result<Self> {
        let winners = fitted_som.assign(reader, patch_refs)?;
        Ok(Self::new(fitted_som, winners))
    }
}

/// An Isomap with a point for each sample.
///
/// `earlier` says where an earlier map had each sample, and may be empty. If it has any, those stay where they are and
/// the others are placed among them. No graph is built then, and the result has only its points.
pub fn isomap(
    reader: FeatureReader,
    patch_refs: &[PatchRef],
    settings: &MapSettings,
    earlier: &[Option<Point>],
) -> Result<Isomap> {
    let distance = reader.config.distance(settings.distance);
    let (transform, _) = reader.sample_for_map(patch_refs, TRANSFORM_SAMPLES, 0)?;
    let dims = transform.output_dims(reader.config.expanded_dims()).unwrap_or(1);
    let max_anchors = MAX_EMBEDDED.min(MAX_EMBEDDED_VALUES / dims);
    let refs_at = |indices: &[usize]| indices.iter().map(|&index| patch_refs[index]).collect_vec();

    let mut points = earlier.to_vec();
    points.resize(patch_refs.len(), None);
    let placed = points.iter().positions(Option::is_some).collect_vec();
    let is_new = placed.is_empty();
    // The anchors are the samples among which all others are placed.
    let mut random = Random::new(0);
    let anchors = if is_new { random.sample(points.len(), max_anchors) } else { random.choose(&placed, max_anchors) };
    let anchor_rows = reader.rows(&refs_at(&anchors), &transform)?;

    let mut map = Isomap::default();
    if is_new {
        map = Isomap::fit(anchor_rows.view(), &IsomapOptions { distance, ..settings.isomap })?;
        for (&index, &point) in anchors.iter().zip(&map.points) {
            points[index] = Some(point);
        }
    }

    let others = points.iter().positions(Option::is_none).collect_vec();
    if !others.is_empty() {
        let anchor_points = anchors.iter().filter_map(|&index| points[index]).collect();
        let placer = Placer::new(anchor_rows.view(), anchor_points, distance);
        let found = reader
            .map("Placing samples on the map", &refs_at(&others), |rows| placer.place(transform.apply(&rows).view()))?;
        for (&index, point) in others.iter().zip(found) {
            points[index] = Some(point);
        }
    }
    Ok(Isomap { points: points.into_iter().flatten().collect(), ..map })
}

/// What each size of the Isomap's neighbourhood would cost, for the kind of neighbourhood that is set.
pub fn try_neighbourhoods(
    reader: FeatureReader,
    patch_refs: &[PatchRef],
    settings: &MapSettings,
) -> Result<Vec<Trial>> {
    let (_, rows) = reader.sample_for_map(patch_refs, TRIAL_SAMPLES, 0)?;
    let distance = reader.config.distance(settings.distance);
    Ok(trials::try_neighbourhoods(rows.view(), distance, settings.isomap.neighbourhood))
}
