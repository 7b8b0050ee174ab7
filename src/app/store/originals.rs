//! The bytes of the project's images, in packs: a blob, and a JSON index of the files in it.

use super::saving;
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::{fresh_key, shared};
use crate::state::app;
use js_sys::Array;
use leptos::prelude::*;
use std::collections::{HashMap, HashSet};
use textonic::jobs::{Original, Span};
use textonic::project::{FileId, ImageId};
use textonic::{Result, error};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

pub const PREFIX: &str = "originals/";

shared!(fn files() -> StoredValue<HashMap<FileId, Slice>>);

pub fn forget_all() {
    files().write_value().clear();
}

pub fn slice(file: FileId) -> Result<Slice> {
    let missing =
        || error!("{} is missing from the browser's storage; add it again", app().title(ImageId { file, page: 0 }));
    files().read_value().get(&file).cloned().ok_or_else(missing)
}

pub fn attach(id: ImageId, attachments: &mut Attachments) -> Result<Original> {
    Ok(Original { id, file: attachments.add(&slice(id.file)?) })
}

/// Keeps the files that are new. They are saved with the next edit, in its transaction.
pub fn add(pack: Slice, mut members: Vec<(FileId, Span)>) {
    let mut seen = HashSet::new();
    members.retain(|(file, _)| !files().read_value().contains_key(file) && seen.insert(*file));
    keep(&pack, members);
}

fn keep(pack: &Slice, members: Vec<(FileId, Span)>) {
    if members.is_empty() {
        return;
    }
    let slices: Vec<Slice> = members.iter().map(|(_, span)| pack.at(span.clone())).collect();
    files().write_value().extend(members.iter().map(|(file, _)| *file).zip(slices.clone()));
    let whole = Some(pack.blob.clone()).filter(|_| slices.iter().map(Slice::size).sum::<u64>() == pack.size());
    let stored = wasm_bindgen_futures::future_to_promise(async move {
        let copies = Array::new();
        let mut index = Vec::new();
        let mut end = 0;
        for ((file, span), slice) in members.iter().zip(slices) {
            let start = if whole.is_some() { span.start } else { end };
            end = start + slice.size();
            index.push((file.to_string(), start, end));
            if whole.is_none() {
                copies.push(&slice.copied().await.map_err(|error| error.0)?.blob);
            }
        }
        let blob = whole.map_or_else(|| Blob::new_with_blob_sequence(&copies), Ok)?;
        Ok(Array::of2(&serde_json::to_string(&index).unwrap_or_default().into(), &blob).into())
    });
    saving::save_values([(format!("{PREFIX}{:016x}", fresh_key()), Some(stored.into()))]);
}

fn parse(name: &str, value: JsValue) -> Option<(Slice, Vec<(FileId, Span)>)> {
    let value: Array = value.dyn_into().ok()?;
    let index: Vec<(String, u64, u64)> = serde_json::from_str(&value.get(0).as_string()?).ok()?;
    let members = index.into_iter().filter_map(|(file, start, end)| Some((FileId::from_hex(&file)?, start..end)));
    Some((
        Slice { key: u64::from_str_radix(name, 16).ok()?, ..Slice::whole(value.get(1).dyn_into().ok()?) },
        members.collect(),
    ))
}

/// Takes up a project's stored packs. Files that were removed could be undone back until now, and now really go.
pub fn adopt_stored(packs: Vec<(String, JsValue)>) {
    let used: HashSet<FileId> = app().document.read_untracked().images.keys().map(|id| id.file).collect();
    for (name, (pack, members)) in
        packs.into_iter().filter_map(|(name, value)| Some((name.clone(), parse(&name, value)?)))
    {
        if members.iter().all(|(file, _)| used.contains(file)) {
            files().write_value().extend(members.into_iter().map(|(file, span)| (file, pack.at(span))));
        } else {
            keep(&pack, members.into_iter().filter(|(file, _)| used.contains(file)).collect());
            saving::save_values([(format!("{PREFIX}{name}"), None)]);
        }
    }
}

/// Once a pack is stored, the copy on disk takes the place of the one in memory.
pub fn use_stored_copy(key: &str, stored: Option<JsValue>) {
    if let Some((pack, members)) = stored.and_then(|value| parse(&key[PREFIX.len()..], value)) {
        files().write_value().extend(members.into_iter().map(|(file, span)| (file, pack.at(span))));
    }
}
