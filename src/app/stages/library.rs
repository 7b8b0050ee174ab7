//! The library: the included images with their features, and one numbering of all their samples.

use super::document::DocumentState;
use super::features::{EXTRACTING, FeatureLocation, FeaturePacks, Unreadable, attach_store};
use super::services::Services;
use super::tokens::TokenCache;
use crate::draw::tiles::Crop;
use crate::platform::blobs::Attachments;
use crate::platform::browser;
use crate::platform::hashing::{fresh_key, key_of};
use crate::platform::notices::Notices;
use crate::platform::stage::{Run, Stage};
use leptos::prelude::*;
use std::collections::HashSet;
use std::sync::Arc;
use textonic::features::{FeatureConfig, Signal};
use textonic::jobs::FeatureStore;
use textonic::labels::{EmptyPixels, Layer, Layout, SampleIndex};
use textonic::project::{Document, ImageId};
use textonic::{Result, error};

/// If extraction takes longer than this with nothing on the screen, the images so far are shown.
const PATIENCE_MILLISECONDS: f64 = 2500.0;

pub struct Library {
    /// Of this very value. Sample numbers mean something only in the library that gave them.
    pub id: u64,
    /// Of its content, for the cache.
    pub key: u64,
    /// Without the network, whose tokens join the same samples as they come.
    pub config: FeatureConfig,
    /// In their canonical order.
    pub images: Vec<ImageId>,
    pub index: SampleIndex,
    /// Only some of the images, to show something while the rest are read.
    pub is_draft: bool,
    features: Vec<FeatureLocation>,
    tokens: TokenCache,
}

impl PartialEq for Library {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Library {
    /// Of the included images whose features are there.
    fn of(document: &Document, packs: FeaturePacks, tokens: TokenCache) -> Result<Self> {
        let config = document.settings.config.fast();
        let config_key = key_of(&config);
        let mut images = Vec::new();
        let mut layouts = Vec::new();
        let mut features = Vec::new();
        for (id, entry) in document.included() {
            if let Some(location) = packs.find(config_key, id) {
                images.push(id);
                layouts.push(document.layout(entry));
                features.push(location);
            }
        }
        let key = key_of(&(config_key, &images));
        let index = SampleIndex::new(layouts)?;
        Ok(Self { id: fresh_key(), key, config, images, index, is_draft: false, features, tokens })
    }

    /// The image's place in [`Self::images`].
    pub fn position(&self, id: ImageId) -> Option<usize> {
        self.images.binary_search(&id).ok()
    }

    pub fn empty_pixels(&self, position: usize) -> &EmptyPixels {
        &self.features[position].empty
    }

    pub fn signal(&self, position: usize) -> Signal {
        self.features[position].signal
    }

    pub fn has_data(&self, sample: u32) -> bool {
        let patch_ref = self.index.patch_ref(sample);
        !self.empty_pixels(patch_ref.image as usize).covers_patch(patch_ref.patch as usize)
    }

    /// The samples without any data, rising.
    pub fn empty_samples(&self) -> impl Iterator<Item = u32> {
        self.features.iter().enumerate().flat_map(|(position, image)| {
            let first = self.index.samples(position).start as u32;
            image.empty.patches().iter().map(move |patch| first + patch)
        })
    }

    /// The image's labels without those on its empty pixels.
    pub fn on_data(&self, image: ImageId, labels: &Arc<Layer>) -> Arc<Layer> {
        self.position(image).map_or_else(|| labels.clone(), |position| self.empty_pixels(position).erased_from(labels))
    }

    /// The position of the sample's image.
    pub fn position_of_sample(&self, sample: u32) -> usize {
        self.index.patch_ref(sample).image as usize
    }

    pub fn image_of(&self, sample: u32) -> ImageId {
        self.images[self.position_of_sample(sample)]
    }

    /// The layout of the sample's image, and the sample's patch in it.
    pub fn patch_of(&self, sample: u32) -> (Layout, usize) {
        let patch_ref = self.index.patch_ref(sample);
        (self.index.layouts[patch_ref.image as usize], patch_ref.patch as usize)
    }

    /// The sample at a point of an image, in that image's own pixels.
    pub fn sample_at(&self, image: ImageId, [x, y]: [f32; 2]) -> Option<u32> {
        let position = self.position(image)?;
        Some((self.index.samples(position).start + self.index.layouts[position].patch_at(x, y)?) as u32)
    }

    /// The square of its image that stands for a sample.
    pub fn crop(&self, sample: u32) -> Crop {
        let (layout, patch) = self.patch_of(sample);
        Crop { image: self.image_of(sample), rect: layout.window(patch, self.config.reach()) }
    }

    /// Whether all its images have these features, which are its own with or without the network.
    pub fn has_features(&self, config: &FeatureConfig) -> bool {
        self.tokens.covers(config, self.images.iter().copied())
    }

    pub fn image_has_features(&self, config: &FeatureConfig, image: ImageId) -> bool {
        self.tokens.covers(config, [image])
    }

    /// Attaches those features of all its images to a job.
    pub fn attach(&self, config: &FeatureConfig, attachments: &mut Attachments) -> FeatureStore {
        attach_store(config, self.images.iter().copied().zip(&self.features), self.tokens, attachments)
    }

    /// The same with the images themselves, where masks may need their pixels.
    pub fn attach_with_originals(
        &self,
        config: &FeatureConfig,
        document: DocumentState,
        attachments: &mut Attachments,
    ) -> FeatureStore {
        let wanted = self.images.iter().filter(|_| self.config.unit.is_patch());
        let originals = wanted.map(|&id| document.attach_original(id, attachments)).collect();
        FeatureStore { originals, ..self.attach(config, attachments) }
    }

    /// Attaches those of the images at these positions, which the job then numbers from 0.
    pub fn attach_images(
        &self,
        config: &FeatureConfig,
        positions: &[usize],
        attachments: &mut Attachments,
    ) -> FeatureStore {
        let images = positions.iter().map(|&position| (self.images[position], &self.features[position]));
        attach_store(config, images, self.tokens, attachments)
    }
}

/// Whether the document's images can be cut into samples in this way.
pub fn check_limits(document: &Document, config: &FeatureConfig) -> Result<()> {
    config.check_limits(&document.headers())
}

#[derive(Clone, PartialEq)]
struct LibraryInputs {
    config: FeatureConfig,
    /// The key of the included images' ids.
    images: u64,
}

#[derive(Clone, Copy)]
pub struct LibraryStage {
    stage: Stage<LibraryInputs, Library>,
    /// Images just added. One that turns out to be unreadable is taken out again.
    new_images: StoredValue<HashSet<ImageId>>,
}

impl LibraryStage {
    pub fn new(services: Services, document: DocumentState, packs: FeaturePacks, tokens: TokenCache) -> Self {
        let new_images = StoredValue::new(HashSet::new());
        let inputs =
            move || Some(LibraryInputs { config: document.config.read().fast(), images: key_of(&document.included()) });
        let work = async move |run: &Run<LibraryInputs, Library>| {
            let config = &run.inputs.config;
            let start = browser::now();
            let show_draft = || {
                let is_blank = run.latest().is_none_or(|shown| shown.images.is_empty());
                // A library that is past the limits fails below, once it is whole.
                if is_blank
                    && browser::now() - start > PATIENCE_MILLISECONDS
                    && let Ok(library) = Library::of(&document.content.read(), packs, tokens)
                {
                    run.draft(Arc::new(Library { is_draft: true, ..library }));
                }
            };
            let unreadable = packs.extract(run.task, config, &document.included(), show_draft).await?;
            set_aside(unreadable, &std::mem::take(&mut *new_images.write_value()), document, services.notices);
            packs.keep_only(key_of(config));
            Library::of(&document.content.read(), packs, tokens).map(Arc::new)
        };
        Self { stage: Stage::new(services.tasks, EXTRACTING, inputs, work), new_images }
    }

    /// The library on the screen, whose samples the selection and the maps name. It may lag behind the document.
    pub fn shown(self) -> Option<Arc<Library>> {
        self.stage.latest().filter(|library| !library.images.is_empty())
    }

    /// The same, if it holds exactly the document's included images in its present features.
    pub fn current(self) -> Option<Arc<Library>> {
        self.stage.current().filter(|library| !library.images.is_empty())
    }

    /// The current library, or why work that needs it must wait.
    pub fn require(self) -> Result<Arc<Library>> {
        self.current().ok_or_else(|| error!("the images' features are not ready; add images, or wait for them"))
    }

    /// Waits for the current library.
    pub async fn finished(self) -> Result<Arc<Library>> {
        self.stage.result().await;
        self.require()
    }

    /// Fails if samples of `library`, which some work began with, are no longer those of the project.
    pub fn check_unchanged(self, library: &Library) -> Result<()> {
        textonic::ensure!(*self.require()? == *library, "the images changed meanwhile");
        Ok(())
    }

    pub fn is_working(self) -> bool {
        self.stage.is_working()
    }

    pub fn expect_new_images(self, images: &HashSet<ImageId>) {
        self.new_images.write_value().extend(images);
    }
}

/// A new image that cannot be read is taken out. One that was there before is only excluded, so its labels are kept.
fn set_aside(unreadable: Vec<Unreadable>, new_images: &HashSet<ImageId>, document: DocumentState, notices: Notices) {
    let mut records = Vec::new();
    let mut removed = Vec::new();
    let mut excluded = Vec::new();
    for Unreadable { image, error } in unreadable {
        let line = format!("{}: {error}", document.title(image));
        if new_images.contains(&image) {
            records.extend(document.content.read().remove_image(image));
            removed.push(line);
        } else {
            records.extend(document.content.read().change_image(image, |entry| entry.excluded = true));
            excluded.push(line);
        }
    }
    notices.warn_of("file", "could not be read", removed);
    notices.warn_of("image", "could not be read, and had to be excluded", excluded);
    if !records.is_empty() {
        document.amend(records);
    }
}
