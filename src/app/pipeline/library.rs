//! The library: the included images with their features, and one numbering of all their samples.

use super::packs::{self, Shelved};
use crate::platform::blobs::Attachments;
use crate::platform::{activity, browser, key_of, notices, shared};
use crate::state::{self, Selection, app};
use leptos::prelude::*;
use std::collections::HashSet;
use std::sync::Arc;
use textonic::features::FeatureConfig;
use textonic::imaging::Rect;
use textonic::jobs::FeatureStore;
use textonic::labels::SampleIndex;
use textonic::project::{Document, ImageId};
use textonic::{Error, Result};

pub struct Library {
    pub key: u64,
    pub config: FeatureConfig,
    /// In their canonical order.
    pub ids: Vec<ImageId>,
    pub sample_index: SampleIndex,
    shelved: Vec<Shelved>,
    /// Only some of the images, to show something while the rest are read.
    pub is_rough: bool,
}

impl Library {
    /// Of the included images that are described.
    fn of(document: &Document, is_rough: bool) -> Result<Self> {
        let config = document.settings.config.clone();
        let key = key_of(&document.settings.config);
        let described =
            document.included().filter_map(|(id, entry)| Some((id, document.layout(entry), packs::find(key, id)?)));
        let (ids, layouts, shelved): (Vec<_>, _, _) = itertools::multiunzip(described);
        Ok(Self { key: key_of(&(key, &ids)), sample_index: SampleIndex::new(layouts)?, config, ids, shelved, is_rough })
    }

    pub fn index(&self, id: ImageId) -> Option<usize> {
        self.ids.binary_search(&id).ok()
    }

    pub fn store(&self, attachments: &mut Attachments) -> FeatureStore {
        packs::store(&self.config, &self.shelved, attachments)
    }

    pub fn store_of(&self, images: &[usize], attachments: &mut Attachments) -> FeatureStore {
        packs::store(&self.config, images.iter().map(|&image| &self.shelved[image]), attachments)
    }

    pub fn image_of(&self, sample: u32) -> ImageId {
        self.ids[self.sample_index.patch_ref(sample).image as usize]
    }

    /// The square of its image that stands for a sample.
    pub fn window(&self, sample: u32) -> (ImageId, Rect) {
        let patch_ref = self.sample_index.patch_ref(sample);
        (
            self.ids[patch_ref.image as usize],
            self.sample_index.layouts[patch_ref.image as usize].window(patch_ref.patch as usize, self.config.reach()),
        )
    }
}

#[derive(Clone, Copy, Default)]
pub struct Intake {
    /// The key that the library has once it has caught up with the document.
    wanted: StoredValue<u64>,
    /// Images just added. One that turns out to be unreadable is taken out again.
    pub fresh: StoredValue<HashSet<ImageId>>,
}

shared!(pub fn intake() -> Intake);

/// The library, if it holds exactly the document's included images in its present features.
pub fn current() -> Option<Arc<Library>> {
    app().library.get_untracked().filter(|library| library.key == intake().wanted.get_value() && !library.is_rough)
}

/// The library, or why work that needs it must wait.
pub fn ready() -> Result<Arc<Library>> {
    current().ok_or_else(|| textonic::error!("the images' features are not ready; add images, or wait for them"))
}

/// Whether the document's images can be cut into samples in this way.
pub fn check_limits(document: &Document, config: &FeatureConfig) -> Result<()> {
    config.check()?;
    let layouts: Vec<_> =
        document.images.values().map(|entry| config.layout(entry.header.width, entry.header.height)).collect();
    layouts.iter().max_by_key(|layout| layout.grid.count()).map_or(Ok(()), |layout| config.check_size(layout.grid))?;
    SampleIndex::new(layouts).map(drop)
}

pub fn publish(library: Option<Library>) {
    app().library.set(library.filter(|library| !library.ids.is_empty()).map(Arc::new));
    app().selection.set(Selection::default());
    app().hovered.set(None);
    app().focused.set(None);
    app().predictions.set(None);
    app().levels.write().clear();
    crate::compare::forget_results();
    super::labels::refresh();
}

pub fn refresh() {
    let document = app().document.read();
    let config = key_of(&document.settings.config);
    let included: Vec<ImageId> = document.included().map(|(id, _)| id).collect();
    intake().wanted.set_value(key_of(&(config, &included)));
    let is_complete = current().is_some() || included.iter().all(|&id| packs::has(config, id));
    if is_complete {
        if current().is_none() && (!included.is_empty() || app().library.read().is_some()) {
            publish(Library::of(&document, false).ok());
            packs::keep_only(config);
        }
        return activity::rest("library");
    }
    activity::keep("library", Some(intake().wanted.get_value()), "Extracting features", async move |task| {
        let missing = included.into_iter().filter(|&id| !packs::has(config, id)).collect();
        let start = browser::now();
        let config = app().settings.get_untracked().config;
        let show_something = || {
            if app().library.read_untracked().is_none() && browser::now() - start > 2500.0 {
                publish(Library::of(&app().document.read_untracked(), true).ok());
                super::refresh();
            }
        };
        let errors = packs::describe(task, &config, missing, show_something).await?;
        set_aside(errors);
        Ok(())
    });
}

/// A new image that cannot be read is taken out. One that was there before is only excluded, so its labels are kept.
fn set_aside(errors: Vec<(ImageId, Error)>) {
    let fresh = std::mem::take(&mut *intake().fresh.write_value());
    let (new, old): (Vec<_>, Vec<_>) = errors.into_iter().partition(|(id, _)| fresh.contains(id));
    let lines = |errors: &[(ImageId, Error)]| {
        errors.iter().map(|(id, error)| format!("{}: {error}", app().title(*id))).collect()
    };
    notices::warn_of("file", "could not be read", lines(&new));
    notices::warn_of("image", "could not be read, and had to be excluded", lines(&old));
    let records: Vec<_> = app().document.with_untracked(|document| {
        let excluded = old.iter().filter_map(|(id, _)| document.change_image(*id, |entry| entry.excluded = true));
        new.iter().flat_map(|(id, _)| document.remove_image(*id)).chain(excluded).collect()
    });
    if !records.is_empty() {
        state::amend(records);
    }
}
