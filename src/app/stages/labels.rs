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
use textonic::project::{Document, ImageId};
use textonic::{Result, error};

/// About this many samples go in one job. A new label cancels the job in progress, and no more than that is then lost.
const SAMPLES_AT_ONCE: usize = 250_000;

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
        let keyed = |(position, id): (usize, &ImageId)| {
            let layer = document.layer(*id).filter(|layer| !layer.is_blank())?;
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
///
/// A sample without data is ignored, so that nothing asks about it or labels it. No list of samples has it.
#[derive(Clone, Default)]
pub struct SampleLabels {
    labels: Vec<Option<Label>>,
    library: Option<Arc<Library>>,
    /// For each image, the key of the layer that its labels came from.
    layer_keys: Vec<Option<u64>>,
}

impl SampleLabels {
    /// Labels for the `library`, with all of these that still hold in it.
    fn carried_to(&self, library: &Arc<Library>) -> Self {
        if self.library.as_ref() == Some(library) {
            return self.clone();
        }
        let mut carried = Self {
            labels: vec![None; library.index.count()],
            library: Some(library.clone()),
            layer_keys: vec![None; library.images.len()],
        };
        carried.ignore_empty_samples();
        let Some(old) = &self.library else { return carried };
        for (position, &image) in library.images.iter().enumerate() {
            if let Some(old_position) = old.position(image)
                && old.index.layouts[old_position] == library.index.layouts[position]
                && old.empty_pixels(old_position) == library.empty_pixels(position)
            {
                carried.labels[library.index.samples(position)]
                    .copy_from_slice(&self.labels[old.index.samples(old_position)]);
                carried.layer_keys[position] = self.layer_keys[old_position];
            }
        }
        carried
    }

    fn empty_samples(&self) -> impl Iterator<Item = u32> {
        self.library.iter().flat_map(|library| library.empty_samples())
    }

    /// How many of the ignored samples are so for having no data.
    pub fn empty_count(&self) -> usize {
        self.empty_samples().count()
    }

    fn ignore_empty_samples(&mut self) {
        for sample in self.library.iter().flat_map(|library| library.empty_samples()) {
            self.labels[sample as usize] = Some(Label::direct(IGNORED));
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
        let mut empty = self.empty_samples().peekable();
        let with_data = (0..).zip(&self.labels).filter(|(sample, _)| empty.next_if_eq(sample).is_none());
        with_data.filter(|(_, label)| is_wanted(**label)).map(|(sample, _)| sample).collect()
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
        let so_far = StoredValue::<Arc<SampleLabels>>::default();
        let work = async move |run: &Run<Arc<Layers>, SampleLabels>| rasterise(services.pool, run, so_far).await;
        let stage = Stage::new(services.tasks, SILENT, move || layers.get(), work);
        let shown = stage.latest_while(move |layers, _| library.shown().as_ref() == Some(&layers.library));
        Self { stage, shown }
    }

    /// For drawing. They lag a moment behind an edit, and fill in while many images are rasterised.
    pub fn shown(self) -> Arc<SampleLabels> {
        self.shown.get().unwrap_or_default()
    }

    /// Waits for the labels of the document as it is now.
    pub async fn finished(self) -> Result<Arc<SampleLabels>> {
        self.stage.result().await.ok_or_else(|| error!("the labels are not ready; add images, or press Resume"))
    }

    /// Whether [`Self::shown`] is yet to catch up with the document.
    pub fn is_behind(self) -> bool {
        self.stage.is_working()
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

/// Brings `so_far` up to date, a batch at a time. It outlives this run and its library, so nothing is done twice.
async fn rasterise(
    pool: Pool,
    run: &Run<Arc<Layers>, SampleLabels>,
    so_far: StoredValue<Arc<SampleLabels>>,
) -> Result<Arc<SampleLabels>> {
    let Layers { library, by_image, .. } = &*run.inputs;
    let earlier = so_far.get_value();
    let is_new_library = earlier.library.as_ref() != Some(library);
    let mut result = earlier.carried_to(library);
    let mut outdated = Vec::new();
    for (position, layer) in by_image.iter().enumerate() {
        match layer {
            Some(layer) if result.layer_keys[position] != Some(layer.key) => outdated.push((position, layer)),
            None if result.layer_keys[position].take().is_some() => {
                result.labels[library.index.samples(position)].fill(None)
            }
            _ => {}
        }
    }

    let samples_per_image = library.index.count() / by_image.len().max(1);
    let batch_size = SAMPLES_AT_ONCE.div_ceil(samples_per_image.max(1));
    for (index, batch) in outdated.chunks(batch_size).enumerate() {
        if index > 0 || is_new_library {
            result.ignore_empty_samples();
            so_far.set_value(Arc::new(result.clone()));
            run.draft(so_far.get_value());
        }
        let layers = batch.iter().map(|&(position, keyed)| {
            (library.index.layouts[position], library.empty_pixels(position).erased_from(&keyed.layer))
        });
        let runs_by_image = pool.express().run(LabelPatches(layers.collect()), Attachments::default()).await?;
        for (&(position, keyed), runs) in batch.iter().zip(runs_by_image) {
            result.layer_keys[position] = Some(keyed.key);
            let mut start = library.index.samples(position).start;
            for (len, label) in runs {
                result.labels[start..][..len as usize].fill(label);
                start += len as usize;
            }
        }
    }
    result.ignore_empty_samples();
    so_far.set_value(Arc::new(result));
    Ok(so_far.get_value())
}
