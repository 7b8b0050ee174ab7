//! Runs a model, or the labels, over many images on all workers.

use crate::pipeline::library::Library;
use crate::pipeline::models::TrainedModel;
use crate::pipeline::packs;
use crate::platform::activity::Task;
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::{notices, pool};
use crate::state::app;
use crate::store::originals;
use leptos::prelude::*;
use textonic::Result;
use textonic::exchange::names;
use textonic::jobs::Original;
use textonic::jobs::exporting::{Basis, Product, Render, Rendered, Subject};
use textonic::learn::ranking::Thresholds;
use textonic::project::{ImageEntry, ImageId};

/// An image to be rendered, with the name that its files get.
#[derive(Clone)]
pub struct Sitter {
    pub id: ImageId,
    pub entry: ImageEntry,
    pub file: Slice,
    pub stem: String,
}

/// Names the images as the command would, if it were given the folder that they all lie in.
pub fn sitters(mut images: Vec<(ImageId, ImageEntry, Slice)>) -> Vec<Sitter> {
    images.sort_by_cached_key(|(_, entry, _)| entry.name.clone());
    let folder = images.first().map_or("", |(_, entry, _)| entry.name.as_str());
    let shared = folder
        .match_indices('/')
        .map(|(at, _)| at + 1)
        .take_while(|&len| images.iter().all(|(_, entry, _)| entry.name.starts_with(&folder[..len])))
        .last()
        .unwrap_or(0);
    let files: Vec<_> = images.chunk_by(|a, b| a.0.file == b.0.file && a.1.name == b.1.name).collect();
    let stems = names::output_stems(files.iter().map(|pages| &pages[0].1.name[shared..]));
    let sitter = |(id, entry, file): &(ImageId, ImageEntry, Slice), stem: &String| {
        let stem = if entry.pages > 1 { names::page_stem(stem, &entry.name, id.page as usize) } else { stem.clone() };
        Sitter { id: *id, entry: entry.clone(), file: file.clone(), stem }
    };
    files.iter().zip(&stems).flat_map(|(pages, stem)| pages.iter().map(move |page| sitter(page, stem))).collect()
}

pub fn own_sitters() -> Result<Vec<Sitter>> {
    let images: Result<_> = app()
        .document
        .read_untracked()
        .included()
        .map(|(id, entry)| Ok((id, entry.clone(), originals::slice(id.file)?)))
        .collect();
    Ok(sitters(images?))
}

/// What masks are made from.
#[derive(Clone, Copy)]
pub enum Maker<'a> {
    /// With the library that has the images' features, unless they are new.
    Model(&'a TrainedModel, Option<&'a Library>),
    Labels,
}

pub type Rendition = (Sitter, Result<Rendered>, Slice);

pub async fn render(
    task: Task,
    sitters: Vec<Sitter>,
    maker: Maker<'_>,
    products: &[Product],
    thresholds: Thresholds,
) -> Result<Vec<Rendition>> {
    let pixels = |sitter: &Sitter| (sitter.entry.header.width * sitter.entry.header.height) as u64;
    let at_once = packs::at_once(sitters.iter().map(pixels).max().unwrap_or(0));
    let work = async |batch: Vec<Sitter>| {
        let mut attachments = Attachments::default();
        let subject = |one: &Sitter| Subject {
            name: one.entry.name.clone(),
            stem: one.stem.clone(),
            original: Original { id: one.id, file: attachments.add(&one.file) },
            is_paged: one.entry.pages > 1,
        };
        let subjects = batch.iter().map(subject).collect();
        let basis = match maker {
            Maker::Model(model, library) => {
                let images = library.and_then(|library| {
                    Some((library, batch.iter().map(|one| library.index(one.id)).collect::<Option<Vec<_>>>()?))
                });
                Basis::Model {
                    model: model.attach(&mut attachments),
                    store: images.map(|(library, images)| library.store_of(&images, &mut attachments)),
                }
            }
            Maker::Labels => app().document.with_untracked(|document| {
                let blank = |one: &Sitter| {
                    textonic::labels::Layer::filled(one.entry.header.width, one.entry.header.height, None).into()
                };
                let layers = batch.iter().map(|one| {
                    (document.layout(&one.entry), document.labels.get(&one.id).cloned().unwrap_or_else(|| blank(one)))
                });
                Basis::Labels { classes: document.classes.clone(), layers: layers.collect() }
            }),
        };
        let (results, files) =
            pool::run(Render { subjects, basis, products: products.to_vec(), thresholds }, attachments, None).await?;
        Ok(batch.into_iter().zip(results).map(|(sitter, result)| (sitter, result, files.clone())).collect::<Vec<_>>())
    };
    let stage = if products.is_empty() { "Classifying" } else { "Making masks" };
    let renditions: Vec<Rendition> =
        pool::spread(task, stage, pool::batches(sitters, 100, 2_000_000, pixels), at_once, work)
            .await?
            .into_iter()
            .flatten()
            .collect();
    let errors = renditions
        .iter()
        .filter_map(|(sitter, result, _)| Some(format!("{}: {}", sitter.entry.name, result.as_ref().err()?)));
    notices::warn_of("image", "could not be done", errors.collect());
    Ok(renditions)
}
