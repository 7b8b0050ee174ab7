//! Jobs that lay samples out and find similar ones. Samples come as sorted places, and results keep their order.

use super::{FeatureStore, Host, Job};
use crate::Result;
use crate::features::{FeatureReader, FeatureTransform};
use crate::labels::PatchRef;
use crate::learn::comparison::{self, Comparison};
use crate::learn::similar;
use crate::maps::isomap::{self, Point};
use crate::maps::trials::{self, Trial};
use crate::maps::{Isomap, IsomapOptions};
use crate::math::{self, Match, Random};
use crate::model::FittedSom;
use crate::train::MapSettings;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Samples on a SOM. They are named by their index in the list that the map was made of.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SomLayout {
    pub fitted_som: Arc<FittedSom>,
    pub winners: Vec<Match>,
    /// The samples of each node, the most typical first.
    pub members: Vec<Vec<u32>>,
    pub u_matrix: Vec<f32>,
}

impl SomLayout {
    pub fn new(fitted_som: Arc<FittedSom>, winners: Vec<Match>) -> Self {
        let mut members = vec![Vec::new(); fitted_som.som.lattice.nodes()];
        (0..).zip(&winners).for_each(|(index, winner)| members[winner.index as usize].push(index));
        members.iter_mut().for_each(|members| {
            members.sort_by_cached_key(|&index: &u32| math::sort_key(winners[index as usize].distance))
        });
        Self { u_matrix: fitted_som.som.u_matrix(), fitted_som, winners, members }
    }
}

#[derive(Serialize, Deserialize)]
pub struct MakeSom {
    pub store: FeatureStore,
    pub patch_refs: Vec<PatchRef>,
    pub settings: MapSettings,
    /// A map to place the samples on, instead of training one.
    pub fitted_som: Option<Arc<FittedSom>>,
}

impl Job for MakeSom {
    type Output = SomLayout;

    fn run(self, host: &dyn Host) -> Result<SomLayout> {
        let store = self.store.open(host);
        let options = self.settings.som_options(&self.store.config, self.patch_refs.len());
        let fitted_som = self
            .fitted_som
            .map_or_else(|| FittedSom::fit(store.reader(), &self.patch_refs, &options).map(Arc::new), Ok)?;
        let winners = fitted_som.assign(store.reader(), &self.patch_refs)?;
        Ok(SomLayout::new(fitted_som, winners))
    }
}

#[derive(Serialize, Deserialize)]
pub struct MakeIsomap {
    pub store: FeatureStore,
    pub patch_refs: Vec<PatchRef>,
    pub settings: MapSettings,
    /// For each place, where an earlier map had it. Those stay, and the rest are placed among them. May be empty.
    pub earlier: Vec<Option<Point>>,
}

impl MakeIsomap {
    /// More samples than this are placed among a random choice of that many.
    pub const MAX_UNFOLDED: usize = 120_000;

    fn transform(&self, reader: FeatureReader) -> Result<FeatureTransform> {
        Ok(reader.sample_for_map(&self.patch_refs, 4000, 0)?.0)
    }
}

impl Job for MakeIsomap {
    type Output = Isomap;

    fn run(self, host: &dyn Host) -> Result<Isomap> {
        let store = self.store.open(host);
        let count = self.patch_refs.len();
        let reader = store.reader();
        let distance = self.store.config.distance(self.settings.distance);
        let transform = self.transform(reader)?;
        let most =
            Self::MAX_UNFOLDED.min(25_000_000 / transform.output_dims(reader.config.expanded_dims()).unwrap_or(1));
        let rows_of = |indices: &[usize]| {
            reader.rows(&indices.iter().map(|&index| self.patch_refs[index]).collect::<Vec<_>>(), &transform)
        };
        let mut points = self.earlier.clone();
        points.resize(count, None);
        let known: Vec<usize> = (0..count).filter(|&index| points[index].is_some()).collect();
        let anchors =
            if known.is_empty() { Random::new(0).sample(count, most) } else { Random::new(0).choose(&known, most) };
        let rows = rows_of(&anchors)?;
        let mut map = Isomap::default();
        if known.is_empty() {
            map = Isomap::fit(rows.view(), &IsomapOptions { distance, ..self.settings.isomap })?;
            anchors.iter().zip(&map.points).for_each(|(&index, &point)| points[index] = Some(point));
        }
        let others: Vec<usize> = (0..count).filter(|&index| points[index].is_none()).collect();
        if !others.is_empty() {
            let placer =
                isomap::Placer::new(rows.view(), anchors.iter().filter_map(|&index| points[index]).collect(), distance);
            let patch_refs: Vec<PatchRef> = others.iter().map(|&index| self.patch_refs[index]).collect();
            let placed = reader
                .map("Placing samples on the map", &patch_refs, |rows| placer.place(transform.apply(&rows).view()))?;
            others.iter().zip(placed).for_each(|(&index, point)| points[index] = Some(point));
        }
        Ok(Isomap { points: points.into_iter().flatten().collect(), ..map })
    }
}

#[derive(Serialize, Deserialize)]
pub struct TryNeighbourhoods {
    pub store: FeatureStore,
    pub patch_refs: Vec<PatchRef>,
    pub settings: MapSettings,
}

impl Job for TryNeighbourhoods {
    type Output = Vec<Trial>;

    fn run(self, host: &dyn Host) -> Result<Vec<Trial>> {
        let (_, rows) = self.store.open(host).reader().sample_for_map(&self.patch_refs, 3000, 0)?;
        Ok(trials::try_neighbourhoods(
            rows.view(),
            self.store.config.distance(self.settings.distance),
            self.settings.isomap.neighbourhood,
        ))
    }
}

#[derive(Serialize, Deserialize)]
pub struct Compare {
    pub store: FeatureStore,
    pub patch_refs: Vec<PatchRef>,
    pub labels: Vec<Option<u16>>,
    pub settings: MapSettings,
}

impl Job for Compare {
    type Output = (SomLayout, Comparison);

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        let (transform, rows) = self.store.open(host).reader().sample_for_map(&self.patch_refs, usize::MAX, 0)?;
        // Unless a size is given: small, to fit beside the others, and as smooth as the measures of quality assume.
        let mut options = self.settings.som_options(&self.store.config, self.patch_refs.len().min(260));
        if self.settings.size.is_none() {
            options.radius = crate::maps::SomOptions::default().radius;
        }
        let comparison = comparison::compare(rows.view(), &self.labels, &options, &self.settings.isomap)?;
        Ok((
            SomLayout::new(Arc::new(FittedSom { transform, som: comparison.som.clone() }), comparison.winners.clone()),
            comparison,
        ))
    }
}

/// The indices of the `count` places most like the seed.
#[derive(Serialize, Deserialize)]
pub struct FindSimilar {
    pub store: FeatureStore,
    pub patch_refs: Vec<PatchRef>,
    pub seed: PatchRef,
    pub count: usize,
}

impl Job for FindSimilar {
    type Output = Vec<usize>;

    fn run(self, host: &dyn Host) -> Result<Vec<usize>> {
        let distances = similar::distances(self.store.open(host).reader(), &self.patch_refs, self.seed)?;
        Ok(math::order(&distances).into_iter().take(self.count).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub struct Flood {
    pub store: FeatureStore,
    pub seed: PatchRef,
    pub tolerance: f32,
}

impl Job for Flood {
    type Output = Vec<bool>;

    fn run(self, host: &dyn Host) -> Result<Vec<bool>> {
        similar::flood(self.store.open(host).reader(), self.seed, self.tolerance)
    }
}
