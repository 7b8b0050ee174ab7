//! The descriptions and previews of images, by recipe.

use crate::platform::activity::Task;
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::{key_of, pool, shared};
use crate::state::app;
use crate::store::{cache, originals};
use leptos::prelude::*;
use std::collections::{HashMap, HashSet};
use textonic::jobs::importing::{Describe, Described};
use textonic::jobs::{Shelf, Span};
use textonic::model::Recipe;
use textonic::project::ImageId;
use textonic::{Error, Result};
use wasm_bindgen::JsValue;

pub const PREFIX: &str = "cache/pack/";

/// Where an image's description is: the descriptions of its pack, and its place among them.
pub type Shelved = (Slice, Span);

#[derive(Clone, Copy, Default)]
pub struct Packs {
    shelved: StoredValue<HashMap<(u64, ImageId), Shelved>>,
    /// A JPEG of each image. They outlast a change of recipe.
    pub previews: RwSignal<HashMap<ImageId, Slice>>,
}

shared!(pub fn packs() -> Packs);

pub fn forget_all() {
    packs().shelved.write_value().clear();
    packs().previews.write().clear();
}

fn register(recipe: u64, pack: &Slice, members: &[(ImageId, Described)]) {
    let descriptions = pack.at(0..members.iter().map(|(_, one)| one.description.end).max().unwrap_or(0));
    packs()
        .shelved
        .write_value()
        .extend(members.iter().map(|(id, one)| ((recipe, *id), (descriptions.clone(), one.description.clone()))));
    packs().previews.write().extend(
        members.iter().filter(|(_, one)| !one.preview.is_empty()).map(|(id, one)| (*id, pack.at(one.preview.clone()))),
    );
}

/// Takes up the stored packs that fit the project, and deletes those of another recipe or with a removed image.
pub fn adopt_stored(stored: Vec<(String, JsValue)>) {
    let document = app().document.read_untracked();
    let recipe = key_of(&document.settings.recipe);
    let mut stale = Vec::new();
    for (name, value) in stored {
        match (cache::unpack::<Vec<(ImageId, Described)>>(recipe, value), u64::from_str_radix(&name, 16)) {
            (Some((members, Some(blob))), Ok(key))
                if members.iter().all(|(id, _)| document.images.contains_key(id)) =>
            {
                register(recipe, &Slice { key, ..Slice::whole(blob) }, &members);
            }
            _ => stale.push(format!("pack/{name}")),
        }
    }
    cache::forget(stale);
}

pub fn find(recipe: u64, id: ImageId) -> Option<Shelved> {
    packs().shelved.read_value().get(&(recipe, id)).cloned()
}

pub fn has(recipe: u64, id: ImageId) -> bool {
    packs().shelved.read_value().contains_key(&(recipe, id))
}

pub fn keep_only(recipe: u64) {
    let dropped: HashSet<u64> =
        packs().shelved.write_value().extract_if(|key, _| key.0 != recipe).map(|(_, (pack, _))| pack.key).collect();
    cache::forget(dropped.into_iter().map(|key| format!("pack/{key:016x}")));
}

pub fn shelf<'a>(
    recipe: &Recipe,
    images: impl IntoIterator<Item = &'a Shelved>,
    attachments: &mut Attachments,
) -> Shelf {
    let mut shelf = Shelf { recipe: recipe.clone(), ..Shelf::default() };
    let mut places = HashMap::new();
    for (pack, span) in images {
        let place = *places.entry(pack.key).or_insert_with(|| {
            shelf.packs.push((pack.key, attachments.add(pack)));
            shelf.packs.len() as u32 - 1
        });
        shelf.images.push((place, span.clone()));
    }
    shelf
}

/// How many images may be decoded at once, so that the largest stay within the memory of a tab.
pub fn at_once(largest_pixels: u64) -> usize {
    ((120_000_000 / largest_pixels.max(1)) as usize).clamp(1, pool::size())
}

/// Describes the images on all workers, and returns those that could not be. The project's own recipe is stored.
pub async fn describe(
    task: Task,
    recipe: &Recipe,
    ids: Vec<ImageId>,
    after_each: impl Fn(),
) -> Result<Vec<(ImageId, Error)>> {
    let pixels = |id: &ImageId| {
        app()
            .document
            .read_untracked()
            .images
            .get(id)
            .map_or(0, |entry| (entry.header.width * entry.header.height) as u64)
    };
    let key = key_of(recipe);
    let is_own = *recipe == app().settings.read_untracked().recipe;
    let at_once = at_once(ids.iter().map(pixels).max().unwrap_or(0));
    let most = (ids.len() / (4 * pool::size())).clamp(1, 100);
    let work = async |batch: Vec<ImageId>| {
        let mut attachments = Attachments::default();
        let mut faults = Vec::new();
        let attach = |&id: &ImageId| {
            let original = originals::attach(id, &mut attachments).map_err(|fault| faults.push((id, fault))).ok()?;
            let earlier = packs().previews.read_untracked().get(&id).filter(|_| pixels(&id) > 250_000).cloned();
            Some((original, earlier.map(|jpeg| attachments.add(&jpeg))))
        };
        let images: Vec<_> = batch.iter().filter_map(attach).collect();
        let ids: Vec<ImageId> = images.iter().map(|((id, _), _)| *id).collect();
        let (results, pack) =
            match pool::run(Describe { recipe: recipe.clone(), images, previews: is_own }, attachments, None).await {
                Err(crash) if batch.len() == 1 && pixels(&batch[0]) > 20_000_000 => return Ok(vec![(batch[0], crash)]),
                outcome => outcome?,
            };
        let sorted = ids
            .into_iter()
            .zip(results)
            .filter_map(|(id, result)| Some((id, result.map_err(|fault| faults.push((id, fault))).ok()?)));
        let members: Vec<_> = sorted.collect();
        register(key, &pack, &members);
        if is_own && !members.is_empty() {
            cache::remember(&format!("pack/{:016x}", pack.key), key, &members, Some(&pack.blob));
        }
        after_each();
        Ok(faults)
    };
    Ok(pool::spread(task, "Extracting features", pool::batches(ids, most, 4_000_000, pixels), at_once, work)
        .await?
        .concat())
}
