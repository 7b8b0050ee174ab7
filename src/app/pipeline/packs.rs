//! The descriptions and previews of images, by recipe.

use crate::platform::activity::Task;
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::{key_of, pool, shared};
use crate::state::app;
use crate::store::{cache, originals};
use leptos::prelude::*;
use std::collections::{HashMap, HashSet};
use textonic::features::FeatureConfig;
use textonic::jobs::importing::{ExtractFeatures, Extracted, ImageToExtract};
use textonic::jobs::{FeatureStore, Pack, PackedImage, Span};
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

fn register(config: u64, pack: &Slice, members: &[(ImageId, Extracted)]) {
    let all_features = pack.at(0..members.iter().map(|(_, one)| one.image_features.end).max().unwrap_or(0));
    packs()
        .shelved
        .write_value()
        .extend(members.iter().map(|(id, one)| ((config, *id), (all_features.clone(), one.image_features.clone()))));
    packs().previews.write().extend(
        members.iter().filter(|(_, one)| !one.preview.is_empty()).map(|(id, one)| (*id, pack.at(one.preview.clone()))),
    );
}

/// Takes up the stored packs that fit the project, and deletes those of another recipe or with a removed image.
pub fn adopt_stored(stored: Vec<(String, JsValue)>) {
    let document = app().document.read_untracked();
    let config = key_of(&document.settings.config);
    let mut stale = Vec::new();
    for (name, value) in stored {
        match (cache::unpack::<Vec<(ImageId, Extracted)>>(config, value), u64::from_str_radix(&name, 16)) {
            (Some((members, Some(blob))), Ok(key))
                if members.iter().all(|(id, _)| document.images.contains_key(id)) =>
            {
                register(config, &Slice { key, ..Slice::whole(blob) }, &members);
            }
            _ => stale.push(format!("pack/{name}")),
        }
    }
    cache::forget(stale);
}

pub fn find(config: u64, id: ImageId) -> Option<Shelved> {
    packs().shelved.read_value().get(&(config, id)).cloned()
}

pub fn has(config: u64, id: ImageId) -> bool {
    packs().shelved.read_value().contains_key(&(config, id))
}

pub fn keep_only(config: u64) {
    let dropped: HashSet<u64> =
        packs().shelved.write_value().extract_if(|key, _| key.0 != config).map(|(_, (pack, _))| pack.key).collect();
    cache::forget(dropped.into_iter().map(|key| format!("pack/{key:016x}")));
}

pub fn store<'a>(
    config: &FeatureConfig,
    images: impl IntoIterator<Item = &'a Shelved>,
    attachments: &mut Attachments,
) -> FeatureStore {
    let mut store = FeatureStore { config: config.clone(), ..FeatureStore::default() };
    let mut places = HashMap::new();
    for (pack, span) in images {
        let place = *places.entry(pack.key).or_insert_with(|| {
            store.packs.push(Pack { key: pack.key, part: attachments.add(pack) });
            store.packs.len() as u32 - 1
        });
        store.images.push(PackedImage { pack: place, span: span.clone() });
    }
    store
}

/// How many images may be decoded at once, so that the largest stay within the memory of a tab.
pub fn at_once(largest_pixels: u64) -> usize {
    ((120_000_000 / largest_pixels.max(1)) as usize).clamp(1, pool::size())
}

/// Describes the images on all workers, and returns those that could not be. The project's own recipe is stored.
pub async fn describe(
    task: Task,
    config: &FeatureConfig,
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
    let key = key_of(config);
    let is_own = *config == app().settings.read_untracked().config;
    let at_once = at_once(ids.iter().map(pixels).max().unwrap_or(0));
    let most = (ids.len() / (4 * pool::size())).clamp(1, 100);
    let work = async |batch: Vec<ImageId>| {
        let mut attachments = Attachments::default();
        let mut errors = Vec::new();
        let attach = |&id: &ImageId| {
            let original = originals::attach(id, &mut attachments).map_err(|error| errors.push((id, error))).ok()?;
            let earlier = packs().previews.read_untracked().get(&id).filter(|_| pixels(&id) > 250_000).cloned();
            Some(ImageToExtract { original, earlier_preview: earlier.map(|jpeg| attachments.add(&jpeg)) })
        };
        let images: Vec<_> = batch.iter().filter_map(attach).collect();
        let ids: Vec<ImageId> = images.iter().map(|image| image.original.id).collect();
        let (results, pack) =
            match pool::run(ExtractFeatures { config: config.clone(), images, previews: is_own }, attachments, None)
                .await
            {
                Err(crash) if batch.len() == 1 && pixels(&batch[0]) > 20_000_000 => return Ok(vec![(batch[0], crash)]),
                outcome => outcome?,
            };
        let sorted = ids
            .into_iter()
            .zip(results)
            .filter_map(|(id, result)| Some((id, result.map_err(|error| errors.push((id, error))).ok()?)));
        let members: Vec<_> = sorted.collect();
        register(key, &pack, &members);
        if is_own && !members.is_empty() {
            cache::remember(&format!("pack/{:016x}", pack.key), key, &members, Some(&pack.blob));
        }
        after_each();
        Ok(errors)
    };
    Ok(pool::spread(task, "Extracting features", pool::batches(ids, most, 4_000_000, pixels), at_once, work)
        .await?
        .concat())
}
