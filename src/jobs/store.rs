//! Features, models and original images that lie in a job's blobs.

use super::{Host, Part, Span, decode};
use crate::features::{FeatureConfig, FeatureReader, FeatureSource, ImageFeatures};
use crate::imaging::{self, Picture};
use crate::labels::{ClassId, EmptyPixels};
use crate::model::Model;
use crate::project::ImageId;
use crate::{Result, error};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::sync::Arc;

/// The features of a list of images. They lie in packs, as reading a blob costs much the same at any size.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FeatureStore {
    pub config: FeatureConfig,
    pub packs: Vec<Pack>,
    pub images: Vec<PackedImage>,
    /// For a job that may need pixels: each image's, or why it is missing.
    pub originals: Vec<Result<Original>>,
}

/// The features of several images, as [`ExtractFeatures`](super::importing::ExtractFeatures) wrote them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pack {
    /// Stands for its content.
    pub key: u64,
    pub part: Part,
}

/// Where the features of one image are.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackedImage {
    /// An index into the store's packs.
    pub pack: u32,
    /// Counted from the start of that pack.
    pub span: Span,
    pub has_empty_pixels: bool,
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
        let PackedImage { pack, span, .. } = &self.store.images[image];
        let Pack { key, part } = &self.store.packs[*pack as usize];
        let bytes = self.host.caches().packs.get_or_load(*key, part.size(), || self.host.read(part))?;
        decode(&bytes[span.start as usize..span.end as usize])
    }

    fn picture(&self, image: usize) -> Result<Cow<'_, Picture>> {
        let original = self.store.originals.get(image).ok_or_else(|| error!("the image did not come with the job"))?;
        original.clone()?.picture(self.host).map(Cow::Owned)
    }

    fn empty_pixels(&self, image: usize) -> Result<EmptyPixels> {
        if !self.store.images[image].has_empty_pixels {
            return Ok(EmptyPixels::default());
        }
        Ok(self.image_features(image)?.empty.clone())
    }
}

/// A model file.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ModelPart {
    /// Stands for its content.
    pub key: u64,
    pub part: Part,
    /// In place of those that its classes were saved with, as a sensitivity changes without any training.
    pub sensitivities: BTreeMap<ClassId, i8>,
}

impl ModelPart {
    pub(super) fn load(&self, host: &dyn Host) -> Result<Arc<Model>> {
        let read = || Ok(Model::from_bytes(&host.read(&self.part)?)?);
        let mut model = host.caches().models.get_or_load(self.key, self.part.size(), read)?;
        for index in 0..model.classes.len() {
            let class = &model.classes[index];
            if let Some(&wanted) = self.sensitivities.get(&class.id).filter(|&&wanted| wanted != class.sensitivity) {
                Arc::make_mut(&mut model).classes[index].sensitivity = wanted;
            }
        }
        Ok(model)
    }
}

/// An image and the file that it is in.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Original {
    pub id: ImageId,
    pub file: Part,
    /// See [`Header::is_split`](imaging::Header::is_split).
    pub is_split: bool,
}

impl Original {
    pub(super) fn picture(&self, host: &dyn Host) -> Result<Picture> {
        let decode = if self.is_split { imaging::decode_split } else { imaging::decode };
        // Most files have one page, and are not worth keeping.
        if self.id.page == 0 {
            return decode(&host.read(&self.file)?, 0);
        }
        let key = self.id.file.0 as u64;
        let bytes = host.caches().files.get_or_load(key, self.file.size(), || host.read(&self.file))?;
        decode(&bytes, self.id.page as usize)
    }
}
