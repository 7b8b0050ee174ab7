//! The label of each sample, rasterised again only for the images whose layer has changed.

use super::document::DocumentState;
use super::library::{Library, LibraryStage};
use super::services::Services;
use crate::platform::blobs::Attachments;
use crate::platform::hashing::key_of;
use crate::platform::pool::Pool;
use crate::platform::stage::{Run, Stage};
use crate::platform::tasks::SILENT;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::jobs::rasterising::LabelPatches;
use textonic::labels::{ClassId, IGNORED, Label, Layer, Origin};
use textonic::project::Document;
use textonic::{Result, error};

pub fn is_ignored(label: Option<Label>) -> bool {
    label.is_some_and(|label| label.class == IGNORED)
}

/// The label's class, unless it is a mere suggestion.
pub fn accepted_class(label: Option<Label>) -> Option<ClassId> {
    label.filter(|label| label.origin != Origin::Suggested).map(|label| label.class)
}

#[derive(Clone)]
struct KeyedLayer {
    layer: Arc<Layer>,
    /// Of its content.
    key: u64,
    /// Something in it is not ignored.
    has_class: bool,
}

impl KeyedLayer {
    fn new(layer: &Arc<Layer>) -> Self {
        let has_class = layer.rects().any(|(_, label)| label.class != IGNORED);
        Self { layer: layer.clone(), key: key_of(layer), has_class }
    }
}

/// The layer of each image of a library.
struct Layers {
    library: Arc<Library>,
    by_image: Vec<Option<KeyedLayer>>,
    /// Stands for all of them.
    key: u64,
}

impl PartialEq for Layers {
    fn eq(&self, other: &Self) -> bool {
        self.library == other.library && self.key == other.key
    }
}

impl Layers {
    /// Only the layers that `earlier` does not have are hashed.
    fn of(document: &Document, library: Arc<Library>, earlier: Option<&Self>) -> Self {
        let earlier = earlier.filter(|earlier| earlier.library == library);
        let keyed = |(position, id)| {
            let layer = document.labels.get(id)?;
            match earlier.and_then(|earlier| earlier.by_image.get(position)) {
                Some(Some(known @ KeyedLayer { layer: old, .. })) if Arc::ptr_eq(old, layer) => Some(known.clone()),
                _ => Some(KeyedLayer::new(layer)),
            }
        };
        let by_image: Vec<Option<KeyedLayer>> = library.images.iter().enumerate().map(keyed).collect();
        let keys: Vec<Option<u64>> = by_image.iter().map(|layer| Some(layer.as_ref()?.key)).collect();
        Self { library, by_image, key: key_of(&keys) }
    }
}

/// The label of each sample of one library. The default is empty, and has no label for any sample.
#[derive(Clone, Default)]
pub struct SampleLabels {
    labels: Vec<Option<Label>>,
    library_id: u64,
    /// For each image, the key of the layer that its labels came from.
    layer_keys: Vec<Option<u64>>,
}

impl SampleLabels {
    fn blank(library: &Library) -> Self {
        Self {
            labels: vec![None; library.index.count()],
            library_id: library.id,
            layer_keys: vec![None; library.images.len()],
        }
    }

    pub fn of(&self, sample: u32) -> Option<Label> {
        *self.labels.get(sample as usize)?
    }

    pub fn all(&self) -> &[Option<Label>] {
        &self.labels
    }

    /// Those that there are.
    pub fn iter(&self) -> impl Iterator<Item = Label> {
        self.labels.iter().flatten().copied()
    }

    /// Rising.
    pub fn samples_where(&self, is_wanted: impl Fn(Option<Label>) -> bool) -> Vec<u32> {
        (0..).zip(&self.labels).filter(|(_, label)| is_wanted(**label)).map(|(sample, _)| sample).collect()
    }

    pub fn samples_of(&self, class: ClassId) -> Vec<u32> {
        self.samples_where(|label| label.is_some_and(|label| label.class == class))
    }
}

/// Of the shown library.
#[derive(Clone, Copy)]
pub struct LabelsStage {
    stage: Stage<Arc<Layers>, SampleLabels>,
    shown: Memo<Option<Arc<SampleLabels>>>,
}

impl LabelsStage {
    pub fn new(services: Services, document: DocumentState, library: LibraryStage) -> Self {
        let layers = Memo::new(move |earlier: Option<&Option<Arc<Layers>>>| {
            let earlier = earlier.and_then(Option::as_deref);
            Some(Arc::new(Layers::of(&document.content.read(), library.shown()?, earlier)))
        });
        let work = async move |run: &Run<Arc<Layers>, SampleLabels>| {
            rasterise(services.pool, &run.inputs, run.latest().as_deref()).await.map(Arc::new)
        };
        let stage = Stage::new(services.tasks, SILENT, move || layers.get(), work);
        let shown = stage.latest_while(move |layers, _| library.shown().as_ref() == Some(&layers.library));
        Self { stage, shown }
    }

    /// For drawing. They lag a moment behind an edit, and are empty for a moment after the library has changed.
    pub fn shown(self) -> Arc<SampleLabels> {
        self.shown.get().unwrap_or_default()
    }

    /// Waits for the labels of the document as it is now.
    pub async fn finished(self) -> Result<Arc<SampleLabels>> {
        self.stage.result().await.ok_or_else(|| error!("the labels are not ready; add images, or press Resume"))
    }

    /// Stands for all the labels. It is known at once, so training need not wait for the rasterising.
    pub fn key(self) -> Option<u64> {
        self.stage.inputs().map(|layers| layers.key)
    }

    /// Whether any sample has a class. Until the samples' labels are in, the layers say whether one can have.
    pub fn has_class(self) -> bool {
        match self.stage.current() {
            Some(labels) => labels.iter().any(|label| label.class != IGNORED),
            None => self.stage.inputs().is_some_and(|all| all.by_image.iter().flatten().any(|layer| layer.has_class)),
        }
    }
}

async fn rasterise(pool: Pool, layers: &Layers, earlier: Option<&SampleLabels>) -> Result<SampleLabels> {
    let library = &layers.library;
    let earlier = earlier.filter(|earlier| earlier.library_id == library.id);
    let mut result = earlier.cloned().unwrap_or_else(|| SampleLabels::blank(library));
    let mut positions = Vec::new();
    let mut changed = Vec::new();
    for (position, layer) in layers.by_image.iter().enumerate() {
        let key = layer.as_ref().map(|layer| layer.key);
        if result.layer_keys[position] == key {
            continue;
        }
        result.layer_keys[position] = key;
        match layer {
            Some(KeyedLayer { layer, .. }) => {
                positions.push(position);
                changed.push((library.index.layouts[position], layer.clone()));
            }
            None => result.labels[library.index.samples(position)].fill(None),
        }
    }
    if changed.is_empty() {
        return Ok(result);
    }
    let runs_by_image = pool.express().run(LabelPatches(changed), Attachments::default()).await?;
    for (position, runs) in positions.into_iter().zip(runs_by_image) {
        let mut start = library.index.samples(position).start;
        for (len, label) in runs {
            result.labels[start..][..len as usize].fill(label);
            start += len as usize;
        }
    }
    Ok(result)
}
