//! Descriptions, originals and models in attached blobs, with what a worker remembers of them between jobs.

use super::{Host, Part, Span, decode};
use crate::Result;
use crate::features::{FeatureConfig, FeatureReader, FeatureSource, ImageFeatures};
use crate::imaging::{self, Picture};
use crate::model::Model;
use crate::project::ImageId;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

/// The values most lately loaded, within a budget of bytes. The newest is always kept.
struct Recent<T> {
    budget: u64,
    values: Mutex<VecDeque<(u64, u64, Arc<T>)>>,
}

impl<T> Recent<T> {
    const fn new(budget: u64) -> Self {
        Self { budget, values: Mutex::new(VecDeque::new()) }
    }

    fn get(&self, key: u64, part: &Part, load: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut values = self.values.lock().expect("no loader panics");
        if let Some((.., value)) = values.iter().rfind(|(known, ..)| *known == key) {
            return Ok(value.clone());
        }
        let size = part.size();
        while !values.is_empty() && size + values.iter().map(|(_, size, _)| size).sum::<u64>() > self.budget {
            values.pop_front();
        }
        let value = Arc::new(load()?);
        values.push_back((key, size, value.clone()));
        Ok(value)
    }
}

static PACKS: Recent<Vec<u8>> = Recent::new(200_000_000);
static MODELS: Recent<Model> = Recent::new(2_000_000);
/// The pages of one file come one after the other, and should not each read all of it.
static FILES: Recent<Vec<u8>> = Recent::new(0);

/// The descriptions of a list of images. They lie in packs, as reading a blob costs much the same at any size.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FeatureStore {
    pub config: FeatureConfig,
    /// A key that stands for its content, and the descriptions in it.
    pub packs: Vec<(u64, Part)>,
    /// For each image, its pack and its place in that.
    pub images: Vec<(u32, Span)>,
}

pub(super) struct OpenFeatureStore<'a> {
    store: &'a FeatureStore,
    host: &'a dyn Host,
}

impl FeatureStore {
    pub(super) fn open<'a>(&'a self, host: &'a dyn Host) -> OpenFeatureStore<'a> {
        OpenFeatureStore { store: self, host }
    }
}

impl OpenFeatureStore<'_> {
    pub fn reader(&self) -> FeatureReader<'_> {
        FeatureReader { config: &self.store.config, source: self }
    }
}

impl FeatureSource for OpenFeatureStore<'_> {
    fn image_features(&self, image: usize) -> Result<Arc<ImageFeatures>> {
        let (pack, span) = &self.store.images[image];
        let (key, part) = &self.store.packs[*pack as usize];
        decode(&PACKS.get(*key, part, || self.host.read(part))?[span.start as usize..span.end as usize])
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelPart {
    /// Stands for its content.
    pub key: u64,
    pub part: Part,
}

impl ModelPart {
    pub(super) fn load(&self, host: &dyn Host) -> Result<Arc<Model>> {
        MODELS.get(self.key, &self.part, || Model::from_bytes(&host.read(&self.part)?))
    }
}

/// An image and the file that it is in.
pub type Original = (ImageId, Part);

pub(super) fn picture(host: &dyn Host, (id, part): &Original) -> Result<Picture> {
    match id.page {
        0 => imaging::decode(&host.read(part)?, 0),
        page => imaging::decode(&FILES.get(id.file.0 as u64, part, || host.read(part))?, page as usize),
    }
}
