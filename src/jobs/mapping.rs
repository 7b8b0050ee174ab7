//! Jobs that lay samples out and find similar ones. Samples come as sorted references, and results keep their order.

pub use crate::learn::comparison::Compared;
pub use crate::learn::sample_maps::SomLayout;

use super::{FeatureStore, Host, Job};
use crate::Result;
use crate::labels::PatchRef;
use crate::learn::{comparison, sample_maps, similar};
use crate::maps::Isomap;
use crate::maps::isomap::Point;
use crate::maps::trials::Trial;
use crate::model::FittedSom;
use crate::train::MapSettings;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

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
        match self.fitted_som {
            Some(fitted_som) => SomLayout::place(fitted_som, store.reader(), &self.patch_refs),
            None => SomLayout::fit(store.reader(), &self.patch_refs, &self.settings),
        }
    }
}

#[derive(Serialize, Deserialize)]
pub struct MakeIsomap {
    pub store: FeatureStore,
    pub patch_refs: Vec<PatchRef>,
    pub settings: MapSettings,
    /// For each sample, where an earlier map had it. Those stay, and the rest are placed among them. May be empty.
    pub earlier: Vec<Option<Point>>,
}

impl Job for MakeIsomap {
    type Output = Isomap;

    fn run(self, host: &dyn Host) -> Result<Isomap> {
        sample_maps::isomap(self.store.open(host).reader(), &self.patch_refs, &self.settings, &self.earlier)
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
        sample_maps::try_neighbourhoods(self.store.open(host).reader(), &self.patch_refs, &self.settings)
    }
}

/// Both maps of the samples in the store's features, and how good they are.
#[derive(Serialize, Deserialize)]
pub struct Compare {
    pub store: FeatureStore,
    pub patch_refs: Vec<PatchRef>,
    /// The class of each sample that has one.
    pub labels: Vec<Option<u16>>,
    pub settings: MapSettings,
}

impl Job for Compare {
    type Output = Compared;

    fn run(self, host: &dyn Host) -> Result<Compared> {
        comparison::of_samples(self.store.open(host).reader(), &self.patch_refs, &self.labels, &self.settings)
    }
}

/// The indices of the `count` samples most like the seed.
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
        similar::nearest(self.store.open(host).reader(), &self.patch_refs, self.seed, self.count)
    }
}

/// For each patch of the seed's image, whether a fill from the seed reaches it.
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
