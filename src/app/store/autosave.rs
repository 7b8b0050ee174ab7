//! Autosave: after each edit the changed records go to storage in one transaction.

use super::cache;
use super::database::Change;
use super::project_store::ProjectStore;
use crate::platform::browser;
use crate::platform::tasks::{SILENT, Tasks};
use js_sys::Promise;
use leptos::prelude::*;
use std::collections::HashMap;
use textonic::Result;
use textonic::project::{Record, format};
use wasm_bindgen::JsValue;

pub const RECORDS: &str = "record/";

#[derive(Clone, Debug, Default, PartialEq)]
pub enum SaveStatus {
    #[default]
    Saved,
    Saving,
    Failed(String),
}

/// What a key is to hold.
#[derive(Clone)]
pub enum Unsaved {
    Value(JsValue),
    /// A value that is still being put together.
    Promised(Promise),
    Nothing,
}

#[derive(Clone, Copy)]
pub struct Autosave {
    pub status: RwSignal<SaveStatus>,
    /// By the key within the project. It stays here until a save succeeds.
    unsaved: StoredValue<HashMap<String, Unsaved>>,
    store: ProjectStore,
    tasks: Tasks,
}

impl Autosave {
    pub fn new(store: ProjectStore, tasks: Tasks) -> Self {
        Self { status: RwSignal::default(), unsaved: StoredValue::default(), store, tasks }
    }

    pub fn save_records(self, records: &[Record]) {
        self.unsaved.write_value().extend(records.iter().map(|record| {
            let (key, text) = format::encode(record);
            (format!("{RECORDS}{key}"), text.map_or(Unsaved::Nothing, |text| Unsaved::Value(text.into())))
        }));
        self.save();
    }

    pub fn save_value(self, key: String, value: Unsaved) {
        self.unsaved.write_value().insert(key, value);
        self.save();
    }

    /// Saves the listing and whatever is unsaved. All that is added before the caller yields goes in one transaction.
    pub fn save(self) {
        if self.status.get_untracked() == SaveStatus::Saving {
            return;
        }
        self.status.set(SaveStatus::Saving);
        self.tasks.start(SILENT, async move |_| {
            self.status.set(match self.flush().await {
                Ok(()) => SaveStatus::Saved,
                Err(error) => SaveStatus::Failed(error.to_string()),
            });
            Ok(())
        });
    }

    /// Tries a failed save again, for when its cause may have gone.
    pub fn retry(self) {
        let has_failed = matches!(self.status.get_untracked(), SaveStatus::Failed(_));
        if has_failed && !self.store.is_elsewhere.get_untracked() {
            self.save();
        }
    }

    pub fn is_saved(self) -> bool {
        *self.status.read() == SaveStatus::Saved
    }

    async fn flush(self) -> Result<()> {
        loop {
            let batch = std::mem::take(&mut *self.unsaved.write_value());
            if let Err(error) = self.write(&batch).await {
                let newer = std::mem::replace(&mut *self.unsaved.write_value(), batch);
                self.unsaved.write_value().extend(newer);
                return Err(error);
            }
            if self.unsaved.read_value().is_empty() {
                break;
            }
        }
        // Some browsers put the question to the person, so it waits until there is something to keep.
        if self.store.database.is_persistent.get().is_none() && self.store.listing().images > 0 {
            self.store.database.ask_to_persist();
        }
        Ok(())
    }

    async fn write(self, batch: &HashMap<String, Unsaved>) -> Result<()> {
        let mut changes = Vec::new();
        for (key, unsaved) in batch.clone() {
            changes.push(match unsaved {
                Unsaved::Value(value) => Change::Put(key, value),
                Unsaved::Promised(promise) => Change::Put(key, browser::resolve(promise).await?),
                Unsaved::Nothing => Change::Delete(key),
            });
        }
        let Err(error) = self.store.write_listed(&changes).await else { return Ok(()) };
        // The person's work comes before anything that can be computed again.
        match self.store.write(&[Change::Clear(cache::PREFIX.into())]).await {
            Ok(()) => self.store.write_listed(&changes).await,
            Err(_) => Err(error),
        }
    }
}
