//! The bytes of the project's images, in packs: a blob, and a JSON index of the files in it.

use super::autosave::{Autosave, Unsaved};
use super::database::Entry;
use super::project_store::ProjectStore;
use crate::platform::blobs::Slice;
use crate::platform::browser;
use crate::platform::hashing::fresh_key;
use crate::platform::reactive::until;
use crate::platform::tasks::Tasks;
use js_sys::Array;
use leptos::prelude::*;
use std::collections::{HashMap, HashSet};
use textonic::Result;
use textonic::jobs::Span;
use textonic::project::FileId;
use wasm_bindgen::prelude::*;
use web_sys::Blob;

pub const PREFIX: &str = "originals/";

/// Files that lie in one blob.
pub struct Pack {
    pub blob: Slice,
    pub files: Vec<(FileId, Span)>,
}

/// The stored index: each file's id in hexadecimal, its start and its end.
type Index = Vec<(String, u64, u64)>;

impl Pack {
    fn parse(entry: &Entry) -> Option<Self> {
        let parts: &Array = entry.value.dyn_ref()?;
        let index: Index = serde_json::from_str(&parts.get(0).as_string()?).ok()?;
        let files = index.into_iter().filter_map(|(file, start, end)| Some((FileId::from_hex(&file)?, start..end)));
        let key = u64::from_str_radix(&entry.name, 16).ok()?;
        let blob = Slice { key, ..Slice::whole(parts.get(1).dyn_into().ok()?) };
        Some(Self { blob, files: files.collect() })
    }

    /// The stored form. If the blob holds more than the files, they are copied out of it.
    async fn into_stored(mut self) -> Result<JsValue> {
        let used: u64 = self.files.iter().map(|(_, span)| span.end - span.start).sum();
        if used != self.blob.size() {
            self = self.compacted().await?;
        }
        let index: Index = self.files.iter().map(|(file, span)| (file.to_string(), span.start, span.end)).collect();
        let index = serde_json::to_string(&index).expect("an index holds nothing that JSON cannot");
        Ok(Array::of2(&index.into(), &self.blob.blob).into())
    }

    async fn compacted(self) -> Result<Self> {
        let copies = Array::new();
        let mut files = Vec::new();
        let mut end = 0;
        for (file, span) in self.files {
            let copy = self.blob.at(span).copied().await?;
            files.push((file, end..end + copy.size()));
            end += copy.size();
            copies.push(&copy.blob);
        }
        let joined = Blob::new_with_blob_sequence(&copies).map_err(browser::js_error)?;
        Ok(Self { blob: Slice::whole(joined), files })
    }
}

#[derive(Clone, Copy)]
pub struct Originals {
    files: StoredValue<HashMap<FileId, Slice>>,
    store: ProjectStore,
    autosave: Autosave,
    tasks: Tasks,
}

impl Originals {
    pub fn new(store: ProjectStore, autosave: Autosave, tasks: Tasks) -> Self {
        Self { files: StoredValue::default(), store, autosave, tasks }
    }

    pub fn get(self, file: FileId) -> Option<Slice> {
        self.files.read_value().get(&file).cloned()
    }

    /// Keeps the files that are new. They are saved with the next edit, in its transaction.
    pub fn add(self, mut pack: Pack) {
        let mut seen = HashSet::new();
        pack.files.retain(|(file, _)| self.get(*file).is_none() && seen.insert(*file));
        self.save(pack);
    }

    /// Takes up a project's stored packs. Files that were removed could be undone back until now, and now really go.
    /// The files of a pack that cannot be read are reported as missing when they are needed.
    pub fn restore(self, stored: &[Entry], used: &HashSet<FileId>) {
        for entry in stored {
            let Some(mut pack) = Pack::parse(entry) else { continue };
            if pack.files.iter().all(|(file, _)| used.contains(file)) {
                self.register(&pack);
            } else {
                pack.files.retain(|(file, _)| used.contains(file));
                self.save(pack);
                self.autosave.save_value(format!("{PREFIX}{}", entry.name), Unsaved::Nothing);
            }
        }
    }

    fn register(self, pack: &Pack) {
        let files = pack.files.iter().map(|(file, span)| (*file, pack.blob.at(span.clone())));
        self.files.write_value().extend(files);
    }

    fn save(self, pack: Pack) {
        if pack.files.is_empty() {
            return;
        }
        self.register(&pack);
        let name = format!("{:016x}", fresh_key());
        let stored = async { pack.into_stored().await.map_err(|error| error.to_string().into()) };
        let promise = wasm_bindgen_futures::future_to_promise(stored);
        self.autosave.save_value(format!("{PREFIX}{name}"), Unsaved::Promised(promise));
        self.tasks.in_background(self.use_stored_copy(name));
    }

    /// Once a pack is stored, the copy on disk takes the place of the one in memory.
    async fn use_stored_copy(self, name: String) {
        until(move || self.autosave.is_saved()).await;
        // If it cannot be read back, the copy in memory goes on serving.
        if let Ok(Some(value)) = self.store.get(&format!("{PREFIX}{name}")).await
            && let Some(pack) = Pack::parse(&Entry { name, value })
        {
            self.register(&pack);
        }
    }
}
