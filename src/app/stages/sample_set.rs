//! What a map is made of: everything, a drill-down into a part of it, or a round of questions.

use super::library::Library;
use crate::platform::blobs::Attachments;
use crate::platform::hashing::fresh_key;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::features::FeatureConfig;
use textonic::jobs::FeatureStore;
use textonic::jobs::mapping::SomLayout;
use textonic::labels::{Origin, PatchRef};
use textonic::maps::Isomap;

pub struct SampleSet {
    pub id: u64,
    pub title: String,
    pub library: Arc<Library>,
    /// The features that its maps are in.
    pub config: FeatureConfig,
    /// Rising. Its maps name samples by their index in this.
    pub samples: Arc<Vec<u32>>,
    /// The origin of labels that are given on its maps.
    pub origin: Origin,
    /// A SOM that came with it, and does not follow the settings.
    pub(super) fixed_som: Option<Arc<SomLayout>>,
    /// Its last maps, which are at hand when the person comes back up from a drill-down.
    pub(super) som: Remembered<SomMap>,
    pub(super) isomap: Remembered<IsomapEmbedding>,
}

impl PartialEq for SampleSet {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl SampleSet {
    pub fn new(
        title: impl Into<String>,
        library: Arc<Library>,
        config: FeatureConfig,
        samples: Vec<u32>,
        origin: Origin,
    ) -> Self {
        Self {
            id: fresh_key(),
            title: title.into(),
            library,
            config,
            samples: Arc::new(samples),
            origin,
            fixed_som: None,
            som: Remembered(ArcStoredValue::default()),
            isomap: Remembered(ArcStoredValue::default()),
        }
    }

    pub fn with_som(self, layout: SomLayout) -> Self {
        Self { fixed_som: Some(Arc::new(layout)), ..self }
    }

    pub fn attach(&self, attachments: &mut Attachments) -> FeatureStore {
        self.library.attach(&self.config, attachments)
    }

    pub fn patch_refs(&self) -> Vec<PatchRef> {
        self.library.index.patch_refs(&self.samples)
    }
}

/// A map, with the key of the settings that it was made by.
pub(super) struct Remembered<T>(ArcStoredValue<Option<(u64, Arc<T>)>>);

impl<T: 'static> Remembered<T> {
    pub fn last(&self) -> Option<Arc<T>> {
        self.0.get_value().map(|(_, map)| map)
    }

    pub fn made_by(&self, settings: u64) -> Option<Arc<T>> {
        self.0.get_value().filter(|(key, _)| *key == settings).map(|(_, map)| map)
    }

    pub fn set(&self, settings: u64, map: T) -> Arc<T> {
        let map = Arc::new(map);
        self.0.set_value(Some((settings, map.clone())));
        map
    }
}

/// A SOM with the samples that its indices name.
pub struct SomMap {
    pub layout: Arc<SomLayout>,
    pub samples: Arc<Vec<u32>>,
}

impl SomMap {
    pub fn lattice(&self) -> textonic::maps::Lattice {
        self.layout.fitted_som.som.lattice
    }

    /// The node's samples, the most typical first.
    pub fn members(&self, node: usize) -> impl ExactSizeIterator<Item = u32> {
        self.layout.members[node].iter().map(|&index| self.samples[index as usize])
    }
}

pub struct IsomapEmbedding {
    pub isomap: Isomap,
    /// The sample of each point. A draft has only some of its set's.
    pub samples: Arc<Vec<u32>>,
}
