//! Features, models and original images that lie in a job's blobs.

use super::cache::Cache;
use super::{Host, Part, Span, decode};
use crate::features::{FeatureConfig, FeatureReader, FeatureSource, ImageFeatures};
use crate::imaging::{self, Picture};
use crate::labels::{ClassId, EmptyPixels};
use crate::model::Model;
use crate::project::ImageId;
use crate::{Result, error};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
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

/// The features of several images, as [`ExtractFeatures`](super::importing::ExtractFeatures) wrote them, or their tokens.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Pack {
    /// Stands for its content.
    pub key: u64,
    pub part: Part,
}

impl Pack {
    fn read<T: DeserializeOwned>(&self, span: &Span, cache: &Cache<Vec<u8>>, host: &dyn Host) -> Result<T> {
        let bytes = cache.get_or_load(self.key, self.part.size(), || host.read(&self.part))?;
        decode(&bytes[span.start as usize..span.end as usize])
    }
}

/// Where the features of one image are. Those in its pack are made without the network.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackedImage {
    /// An index into the store's packs.
    pub pack: u32,
    /// Counted from the start of that pack.
    pub span: Span,
    pub has_empty_pixels: bool,
    /// If the network has seen the image.
    pub tokens: Option<PackedTokens>,
}

/// What [`ExtractTokens`](super::network::ExtractTokens) wrote for one image.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct PackedTokens {
    /// An index into the store's packs.
    pub pack: u32,
    pub span: Span,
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

    fn fast_features(&self, image: usize) -> Result<ImageFeatures> {
        let PackedImage { pack, span, .. } = &self.store.images[image];
        self.store.packs[*pack as usize].read(span, &self.host.caches().packs, self.host)
    }
}

impl FeatureSource for OpenFeatureStore<'_> {
    fn image_features(&self, image: usize) -> Result<Arc<ImageFeatures>> {
        let mut features = self.fast_features(image)?;
        if self.store.config.uses_network() {
            let tokens = self.store.images[image].tokens.as_ref();
            let PackedTokens { pack, span } = tokens.ok_or_else(|| error!("the network has not seen the image yet"))?;
            let pack = &self.store.packs[*pack as usize];
            features.tokens = Some(pack.read(span, &self.host.caches().tokens, self.host)?);
        }
        Ok(Arc::new(features))
    }

    fn picture(&self, image: usize) -> Result<Cow<'_, Picture>> {
        let original = self.store.originals.get(image).ok_or_else(|| error!("the image did not come with the job"))?;
        original.clone()?.picture(self.host).map(Cow::Owned)
    }

    fn empty_pixels(&self, image: usize) -> Result<EmptyPixels> {
        if !self.store.images[image].has_empty_pixels {
            return Ok(EmptyPixels::default());
        }
        Ok(self.fast_features(image)?.empty)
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
