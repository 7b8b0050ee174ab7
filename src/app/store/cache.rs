//! Derived results, each stored with the key of its inputs. Losing any of them only costs time.

use super::database::Change;
use super::project_store::ProjectStore;
use crate::platform::hashing::key_of;
use crate::platform::tasks::{SILENT, Tasks};
use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use textonic::features::FeatureConfig;
use textonic::{Result, jobs};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

/// Raise this when any change to the engine alters features, maps or models, so that stored ones are made anew.
const VERSION: u32 = 8;

pub const PREFIX: &str = "cache/";

/// Fast and Accurate each keep their own result, so that switching between them makes neither again.
pub fn name_for(name: &str, config: &FeatureConfig) -> String {
    if config.uses_network() { format!("{name}-accurate") } else { name.into() }
}

pub struct Cached<T> {
    pub value: T,
    pub blob: Option<Blob>,
}

#[derive(Clone, Copy)]
pub struct Cache {
    store: ProjectStore,
    tasks: Tasks,
    /// Why the cache last failed, until a write succeeds. The work goes on regardless, so this is no task's error.
    pub error: RwSignal<Option<String>>,
}

impl Cache {
    pub fn new(store: ProjectStore, tasks: Tasks) -> Self {
        Self { store, tasks, error: RwSignal::new(None) }
    }

    /// What was last put under `name`, if it was made from the same inputs.
    pub async fn get<T: DeserializeOwned>(self, name: &str, inputs: u64) -> Option<Cached<T>> {
        let stored = self.store.get(&format!("{PREFIX}{name}")).await;
        self.decode(inputs, self.or_note_error(stored)??)
    }

    /// Reads a stored entry, if it was made from the same inputs.
    pub fn decode<T: DeserializeOwned>(self, inputs: u64, stored: JsValue) -> Option<Cached<T>> {
        let parts: Array = stored.dyn_into().ok()?;
        if parts.get(0).as_string()? != stamp(inputs) {
            return None;
        }
        let encoded = Uint8Array::new(&parts.get(1)).to_vec();
        let value = self.or_note_error(jobs::decode(&encoded))?;
        Some(Cached { value, blob: parts.get(2).dyn_into().ok() })
    }

    pub fn put(self, name: &str, inputs: u64, value: &impl Serialize, blob: Option<&Blob>) {
        self.write(vec![putting(name, inputs, value, blob)]);
    }

    /// [`Self::put`] as a part of the caller's work, so that work in the background does not make the page busy.
    pub async fn put_now(self, name: &str, inputs: u64, value: &impl Serialize, blob: Option<&Blob>) {
        self.write_now(&[putting(name, inputs, value, blob)]).await;
    }

    pub fn remove(self, names: impl IntoIterator<Item = String>) {
        self.write(names.into_iter().map(|name| Change::Delete(format!("{PREFIX}{name}"))).collect());
    }

    fn write(self, changes: Vec<Change>) {
        if changes.is_empty() {
            return;
        }
        self.tasks.start(SILENT, async move |_| {
            self.write_now(&changes).await;
            Ok(())
        });
    }

    async fn write_now(self, changes: &[Change]) {
        let outcome = self.store.write(changes).await;
        self.error.set(outcome.err().map(|error| error.to_string()));
    }

    fn or_note_error<T>(self, outcome: Result<T>) -> Option<T> {
        outcome.inspect_err(|error| self.error.set(Some(error.to_string()))).ok()
    }
}

fn putting(name: &str, inputs: u64, value: &impl Serialize, blob: Option<&Blob>) -> Change {
    let encoded = Uint8Array::from(&jobs::encode(value)[..]);
    let parts = Array::of3(&stamp(inputs).into(), &encoded, &blob.map_or(JsValue::NULL, Into::into));
    Change::Put(format!("{PREFIX}{name}"), parts.into())
}

fn stamp(inputs: u64) -> String {
    key_of(&(VERSION, inputs)).to_string()
}
