//! The images' Fast features and previews. They lie in packs: one blob for each batch that a worker extracted.

use super::document::DocumentState;
use super::services::Services;
use super::tokens::{TokenCache, TokenKey};
use crate::draw::tiles::PreviewFile;
use crate::platform::batches::{BatchSize, Batches};
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::hashing::key_of;
use crate::platform::tasks::Task;
use crate::store::database::Entry;
use crate::store::loading::FEATURE_PACKS;
use leptos::prelude::*;
use std::collections::{HashMap, HashSet};
use textonic::features::{FeatureConfig, Signal};
use textonic::jobs::importing::{ExtractFeatures, Extracted, ImageToExtract};
use textonic::jobs::{FeatureStore, Pack, PackedImage, PackedTokens, Span};
use textonic::labels::EmptyPixels;
use textonic::project::ImageId;
use textonic::{Error, Result};

pub const EXTRACTING: &str = "Extracting features";

/// Each worker gets at least this many batches, so that all end at about the same time.
const BATCHES_PER_WORKER: usize = 4;
const MAX_BATCH_IMAGES: usize = 100;
const MAX_BATCH_PIXELS: u64 = 4_000_000;
/// A smaller image's preview is made again faster than it is read.
const MIN_PIXELS_TO_REUSE_PREVIEW: u64 = 250_000;
/// If an image this large crashes its worker, the image is at fault, and the others can go on.
const HUGE_PIXELS: u64 = 20_000_000;

/// Where one image's features are, and what was learned of the image with them.
#[derive(Clone)]
pub struct FeatureLocation {
    /// The features of all the images in its pack.
    pack: Slice,
    span: Span,
    pub empty: EmptyPixels,
    pub signal: Signal,
}

/// Attaches the images' features to a job, and if the config uses the network, the tokens that they have.
pub fn attach_store<'a>(
    config: &FeatureConfig,
    images: impl IntoIterator<Item = (ImageId, &'a FeatureLocation)>,
    tokens: TokenCache,
    attachments: &mut Attachments,
) -> FeatureStore {
    let mut store = FeatureStore { config: config.clone(), ..FeatureStore::default() };
    let mut indices = HashMap::new();
    let mut index_of = |pack: &Slice| {
        *indices.entry(pack.key).or_insert_with(|| {
            store.packs.push(Pack { key: pack.key, part: attachments.add(pack) });
            store.packs.len() as u32 - 1
        })
    };
    let token_key = config.uses_network().then(|| TokenKey::of(config));
    for (image, FeatureLocation { pack, span, empty, .. }) in images {
        let found = token_key.and_then(|key| tokens.find(key, image));
        let tokens = found.map(|found| PackedTokens { pack: index_of(&found.pack), span: found.span });
        store.images.push(PackedImage {
            pack: index_of(pack),
            span: span.clone(),
            has_empty_pixels: empty.any(),
            tokens,
        });
    }
    store
}

pub struct Unreadable {
    pub image: ImageId,
    pub error: Error,
}

/// The images of a pack, as the cache holds them.
type Members = Vec<(ImageId, Extracted)>;

#[derive(Clone, Copy)]
pub struct FeaturePacks {
    /// They outlast a change of features.
    pub previews: RwSignal<HashMap<ImageId, PreviewFile>>,
    /// By the key of the config, and the image.
    locations: StoredValue<HashMap<(u64, ImageId), FeatureLocation>>,
    context: StoredValue<(Services, DocumentState)>,
}

impl FeaturePacks {
    /// Takes up the stored packs that fit the document, and deletes those of other features or with a removed image.
    pub fn new(services: Services, document: DocumentState, stored: Vec<Entry>) -> Self {
        let context = StoredValue::new((services, document));
        let packs = Self { previews: RwSignal::default(), locations: StoredValue::default(), context };
        let config = key_of(&document.config.read().fast());
        let read = |entry: &Entry| {
            let cached = services.cache.decode::<Members>(config, entry.value.clone())?;
            let pack = Slice { key: u64::from_str_radix(&entry.name, 16).ok()?, ..Slice::whole(cached.blob?) };
            let is_intact = cached.value.iter().all(|(id, _)| document.content.read().images.contains_key(id));
            is_intact.then_some((pack, cached.value))
        };
        let mut stale = Vec::new();
        for entry in stored {
            match read(&entry) {
                Some((pack, members)) => packs.register(config, &pack, &members),
                None => stale.push(format!("{FEATURE_PACKS}{}", entry.name)),
            }
        }
        services.cache.remove(stale);
        packs
    }

    /// `config` is the key of a config.
    pub fn find(self, config: u64, image: ImageId) -> Option<FeatureLocation> {
        self.locations.read_value().get(&(config, image)).cloned()
    }

    /// Drops the features of every other config.
    pub fn keep_only(self, config: u64) {
        let mut locations = self.locations.write_value();
        let dropped: HashSet<u64> =
            locations.extract_if(|(own, _), _| *own != config).map(|(_, location)| location.pack.key).collect();
        self.services().cache.remove(dropped.into_iter().map(cache_name));
    }

    /// Extracts the features that these images lack, on all workers, and returns the images that could not be read.
    pub async fn extract(
        self,
        task: Task,
        config: &FeatureConfig,
        images: &[ImageId],
        after_batch: impl Fn(),
    ) -> Result<Vec<Unreadable>> {
        let pool = self.services().pool;
        let key = key_of(config);
        let missing: Vec<ImageId> = images.iter().copied().filter(|&id| self.find(key, id).is_none()).collect();
        let at_once = pool.size_for_images(missing.iter().map(|&id| self.pixels(id)).max().unwrap_or(0));
        let max_items = (missing.len() / (BATCHES_PER_WORKER * pool.size())).clamp(1, MAX_BATCH_IMAGES);
        let size = BatchSize { max_items, max_weight: MAX_BATCH_PIXELS };
        let extract = async |batch: Vec<ImageId>| {
            let unreadable = self.extract_batch(config, &batch).await?;
            after_batch();
            Ok(unreadable)
        };
        Batches::new(missing, size, |&id| self.pixels(id)).run(task, EXTRACTING, at_once, extract).await
    }

    async fn extract_batch(self, config: &FeatureConfig, batch: &[ImageId]) -> Result<Vec<Unreadable>> {
        let (services, document) = self.context.get_value();
        // Features that are only being compared get no previews, and are not stored.
        let is_in_use = *config == document.config.read().fast();
        let mut attachments = Attachments::default();
        let mut unreadable = Vec::new();
        let mut images = Vec::new();
        let mut attached = Vec::new();
        for &image in batch {
            match document.attach_original(image, &mut attachments) {
                Ok(original) => {
                    let earlier_preview = self.reusable_preview(image).map(|jpeg| attachments.add(&jpeg));
                    images.push(ImageToExtract { original, earlier_preview });
                    attached.push(image);
                }
                Err(error) => unreadable.push(Unreadable { image, error }),
            }
        }

        let job = ExtractFeatures { config: config.clone(), images, previews: is_in_use };
        let reply = match (services.pool.run_for_blob(job, attachments).await, batch) {
            (Err(error), &[image]) if self.pixels(image) > HUGE_PIXELS => return Ok(vec![Unreadable { image, error }]),
            (outcome, _) => outcome?,
        };

        let mut members = Members::new();
        for (image, outcome) in attached.into_iter().zip(reply.output) {
            match outcome {
                Ok(extracted) => members.push((image, extracted)),
                Err(error) => unreadable.push(Unreadable { image, error }),
            }
        }
        let key = key_of(config);
        self.register(key, &reply.blob, &members);
        if is_in_use && !members.is_empty() {
            services.cache.put(&cache_name(reply.blob.key), key, &members, Some(&reply.blob.blob));
        }
        Ok(unreadable)
    }

    fn register(self, config: u64, blob: &Slice, members: &Members) {
        // The previews come last in the blob, so a job that needs features reads none of them.
        let pack = blob.at(0..members.iter().map(|(_, extracted)| extracted.image_features.end).max().unwrap_or(0));
        let mut locations = self.locations.write_value();
        let mut previews = self.previews.write();
        for (image, extracted) in members {
            let span = extracted.image_features.clone();
            locations.insert(
                (config, *image),
                FeatureLocation { pack: pack.clone(), span, empty: extracted.empty.clone(), signal: extracted.signal },
            );
            if let Some([full_width, _]) = self.size(*image)
                && !extracted.preview.is_empty()
                // One of other channels stays, so that all that was cut from it stays true.
                && previews.get(image).is_none_or(|old| old.channels.is_empty())
            {
                let title = self.context.read_value().1.title(*image);
                previews.insert(
                    *image,
                    PreviewFile { jpeg: blob.at(extracted.preview.clone()), full_width, title, channels: Vec::new() },
                );
            }
        }
    }

    fn reusable_preview(self, image: ImageId) -> Option<Slice> {
        let jpeg = self.previews.read().get(&image).filter(|file| file.channels.is_empty())?.jpeg.clone();
        (self.pixels(image) > MIN_PIXELS_TO_REUSE_PREVIEW).then_some(jpeg)
    }

    fn services(self) -> Services {
        self.context.read_value().0
    }

    fn size(self, image: ImageId) -> Option<[usize; 2]> {
        let document = self.context.read_value().1.content.read();
        document.images.get(&image).map(|entry| [entry.header.width, entry.header.height])
    }

    fn pixels(self, image: ImageId) -> u64 {
        self.size(image).map_or(0, |[width, height]| (width * height) as u64)
    }
}

fn cache_name(pack: u64) -> String {
    format!("{FEATURE_PACKS}{pack:016x}")
}
