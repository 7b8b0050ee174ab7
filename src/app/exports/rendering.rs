//! Runs a model, or the labels, over many images on all workers.

use crate::platform::batches::{BatchSize, Batches};
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use crate::stages::library::Library;
use crate::stages::training::TrainedModel;
use itertools::Itertools;
use leptos::prelude::*;
use std::collections::HashSet;
use std::sync::Arc;
use textonic::Result;
use textonic::exchange::names;
use textonic::jobs::Original;
use textonic::jobs::exporting::{Basis, Product, Render, Rendered, Subject};
use textonic::labels::{Class, ClassId, Layer};
use textonic::learn::ranking::Thresholds;
use textonic::measure::ObjectSettings;
use textonic::model::Inspection;
use textonic::project::{Document, ImageEntry, ImageId};
use textonic::text::CountingOrder;

/// Weighed in pixels.
pub const BATCH: BatchSize = BatchSize { max_items: 100, max_weight: 2_000_000 };
/// The network takes far longer for an image, however small that is.
const NETWORK_BATCH: BatchSize = BatchSize { max_items: 2, ..BATCH };

/// An image to be exported.
#[derive(Clone)]
pub struct ExportItem {
    pub id: ImageId,
    pub entry: ImageEntry,
    pub file: Slice,
    /// What its files are called, before their extension.
    pub stem: String,
}

impl ExportItem {
    /// Sorts the images by name, and names their files as the command would if given the folder that they all lie in.
    pub fn list(images: impl IntoIterator<Item = (ImageId, ImageEntry, Slice)>) -> Vec<Self> {
        let mut items: Vec<Self> =
            images.into_iter().map(|(id, entry, file)| Self { id, entry, file, stem: String::new() }).collect();
        items.sort_by_cached_key(|item| (CountingOrder::of(&item.entry.name), item.entry.name.clone()));
        let shared = shared_folder_len(&items);
        let files: Vec<&mut [Self]> =
            items.chunk_by_mut(|a, b| a.id.file == b.id.file && a.entry.name == b.entry.name).collect();
        let stems = names::output_stems(files.iter().map(|pages| &pages[0].entry.name[shared..]));
        for (pages, stem) in files.into_iter().zip(stems) {
            for item in pages {
                let is_paged = item.entry.pages > 1;
                item.stem = if is_paged {
                    names::page_stem(&stem, &item.entry.name, item.id.page as usize)
                } else {
                    stem.clone()
                };
            }
        }
        items
    }

    /// The project's included images.
    pub fn of_project(project: OpenProject) -> Result<Vec<Self>> {
        let mut images = Vec::new();
        for (id, entry) in project.document.content.read().included() {
            images.push((id, entry.clone(), project.document.original(id.file)?));
        }
        Ok(Self::list(images))
    }

    pub fn pixels(&self) -> u64 {
        (self.entry.header.width * self.entry.header.height) as u64
    }

    pub fn original(&self, attachments: &mut Attachments) -> Original {
        Original { id: self.id, file: attachments.add(&self.file), is_split: self.entry.header.is_split }
    }

    fn attach(&self, document: &Document, labels: Option<Arc<Layer>>, attachments: &mut Attachments) -> Subject {
        Subject {
            name: self.entry.name.clone(),
            stem: self.stem.clone(),
            original: self.original(attachments),
            is_paged: self.entry.pages > 1,
            labels,
            geometry: document.geometry(&self.entry),
        }
    }
}

/// The length of the folders, with their last slash, that begin every item's name.
fn shared_folder_len(items: &[ExportItem]) -> usize {
    let first = items.first().map_or("", |item| item.entry.name.as_str());
    let is_shared = |len: &usize| items.iter().all(|item| item.entry.name.starts_with(&first[..*len]));
    first.match_indices('/').map(|(slash, _)| slash + 1).take_while(is_shared).last().unwrap_or(0)
}

/// What masks are made from.
#[derive(Clone, Copy)]
pub enum MaskSource<'a> {
    /// The model's result for the project's images, with the direct labels over it.
    Final(&'a TrainedModel, &'a Library),
    /// Its result alone. With the library that has the images' features, unless they are new.
    Model(&'a TrainedModel, Option<&'a Library>),
    Labels,
}

impl MaskSource<'_> {
    /// All that its masks may hold.
    fn classes(self, document: &Document) -> Vec<Class> {
        match self {
            Self::Final(model, _) | Self::Model(model, _) if model.facts.config.finds_defects => {
                Inspection::mask_classes()
            }
            Self::Final(model, library) => {
                // A thin stroke among others may have taught the model nothing.
                let layers = library.images.iter().filter_map(|id| document.labels.get(id));
                let direct = layers.flat_map(|layer| layer.rects()).filter(|(_, label)| label.overrides_model());
                let mut missing: HashSet<ClassId> = direct.map(|(_, label)| label.class).dedup().collect();
                missing.retain(|&id| model.facts.classes.iter().all(|class| class.id != id));
                let others = document.classes.iter().filter(|class| missing.contains(&class.id));
                model.facts.classes.iter().chain(others).cloned().collect()
            }
            Self::Model(model, _) => model.facts.classes.clone(),
            Self::Labels => document.classes.clone(),
        }
    }

    fn attach(self, document: &Document, items: &[ExportItem], attachments: &mut Attachments) -> Basis {
        let (model, library) = match self {
            Self::Final(model, library) => (model, Some(library)),
            Self::Model(model, library) => (model, library),
            Self::Labels => return Basis::Labels(items.iter().map(|item| document.layout(&item.entry)).collect()),
        };
        let store = library.and_then(|library| {
            let positions: Option<Vec<usize>> = items.iter().map(|item| library.position(item.id)).collect();
            Some(library.attach_images(&model.facts.config, &positions?, attachments))
        });
        Basis::Model { model: model.attach(attachments), store: store.map(Box::new) }
    }
}

pub struct Rendering {
    /// Those of the masks, in the order of their areas.
    pub classes: Vec<Class>,
    pub items: Vec<RenderedItem>,
}

pub struct RenderedItem {
    pub item: ExportItem,
    pub outcome: Result<Rendered>,
    /// The blob that its files are in.
    pub pack: Slice,
}

#[derive(Default)]
pub struct RenderOptions {
    pub products: Vec<Product>,
    pub thresholds: Thresholds,
    pub objects: ObjectSettings,
}

impl RenderOptions {
    pub fn of(products: &[Product]) -> Self {
        Self { products: products.into(), ..Self::default() }
    }
}

/// Images that fail are warned of, and the others go on. With no products, only the figures of each are made.
pub async fn render(
    project: OpenProject,
    task: Task,
    items: Vec<ExportItem>,
    source: MaskSource<'_>,
    options: RenderOptions,
) -> Result<Rendering> {
    let RenderOptions { products, thresholds, objects } = options;
    // The person may go on labelling meanwhile, and one export must be of one moment.
    let document = project.document.content.get();
    let classes = source.classes(&document);
    let library = project.library.shown();
    let labels = |item: &ExportItem| match (source, document.layer(item.id)?, &library) {
        (MaskSource::Model(..), ..) => None,
        (MaskSource::Labels, layer, Some(library)) => Some(library.on_data(item.id, layer)),
        (_, layer, _) => Some(layer.clone()),
    };
    let (pool, batch_size) = match source {
        MaskSource::Model(model, None) if model.facts.config.uses_network() => {
            (project.network.workers(task).await?, NETWORK_BATCH)
        }
        _ => (project.pool, BATCH),
    };
    let render_batch = async |batch: Vec<ExportItem>| {
        let mut attachments = Attachments::default();
        let subjects = batch.iter().map(|item| item.attach(&document, labels(item), &mut attachments)).collect();
        let basis = source.attach(&document, &batch, &mut attachments);
        let shown_channels = document.settings.shown_channels.clone();
        let job = Render {
            subjects,
            basis,
            classes: classes.clone(),
            products: products.clone(),
            thresholds,
            shown_channels,
            objects: objects.clone(),
        };
        let reply = pool.run_for_blob(job, attachments).await?;
        let rendered = |(item, outcome)| RenderedItem { item, outcome, pack: reply.blob.clone() };
        Ok(batch.into_iter().zip(reply.output).map(rendered).collect())
    };
    let step = if products.iter().all(|&own| own == Product::Thumbnail) { "Classifying" } else { "Making masks" };
    let at_once = pool.size_for_images(items.iter().map(ExportItem::pixels).max().unwrap_or(0));
    let rendered = Batches::new(items, batch_size, ExportItem::pixels).run(task, step, at_once, render_batch).await?;
    let error_line = |one: &RenderedItem| Some(format!("{}: {}", one.item.entry.name, one.outcome.as_ref().err()?));
    project.notices.withdraw_files(rendered.iter().map(|one| one.item.entry.name.as_str()));
    project.notices.warn_of("image", "could not be done", rendered.iter().filter_map(error_line).collect());
    Ok(Rendering { classes, items: rendered })
}
