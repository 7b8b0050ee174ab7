//! Autosave: after each edit the changed records go to storage in one transaction.

use super::database::{self, Change};
use super::projects::{self, Project, session};
use crate::platform::{browser, notices, shared};
use leptos::prelude::*;
use std::collections::HashMap;
use textonic::project::{Record, format};
use wasm_bindgen::{JsCast, JsValue};

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Status {
    #[default]
    Saved,
    Saving,
    Failed(String),
}

#[derive(Clone, Copy, Default)]
pub struct Saving {
    pub status: RwSignal<Status>,
    /// Whether the browser has promised to keep the storage, once it has been asked.
    pub is_persistent: RwSignal<Option<bool>>,
    /// What is not stored yet, by its key within the project. It stays here until a save succeeds.
    pending: StoredValue<HashMap<String, Option<JsValue>>>,
}

shared!(pub fn saving() -> Saving);

pub fn save(records: &[Record]) {
    let encoded = records.iter().map(format::encode);
    save_values(encoded.map(|(key, text)| (format!("record/{key}"), text.map(JsValue::from))));
}

/// A value of `None` deletes its key. A promise is saved as what it resolves to.
pub fn save_values(values: impl IntoIterator<Item = (String, Option<JsValue>)>) {
    saving().pending.write_value().extend(values);
    if saving().status.get_untracked() != Status::Saving {
        saving().status.set(Status::Saving);
        leptos::task::spawn_local(async { saving().status.set(flush().await) });
    }
}

pub fn retry() {
    save_values([]);
}

async fn write(project: &Project, batch: &HashMap<String, Option<JsValue>>) -> textonic::Result<()> {
    let mut changes = vec![project.listing()];
    for (key, value) in batch {
        changes.push(match value.clone().map(JsValue::dyn_into) {
            Some(Ok(promise)) => Change::Put(project.key(key), browser::settle(promise).await?),
            Some(Err(value)) => Change::Put(project.key(key), value),
            None => Change::Delete(project.key(key)),
        });
    }
    match projects::write(&changes).await {
        // Work comes before anything that can be computed again.
        Err(_) if projects::write(&[Change::Clear(project.key("cache/"))]).await.is_ok() => {
            projects::write(&changes).await
        }
        outcome => outcome,
    }
}

async fn flush() -> Status {
    loop {
        let batch = std::mem::take(&mut *saving().pending.write_value());
        let project = session().project.get_untracked();
        if let Err(error) = write(&project, &batch).await {
            saving().pending.update_value(|newer| {
                batch.into_iter().for_each(|(key, value)| {
                    newer.entry(key).or_insert(value);
                })
            });
            return Status::Failed(error.0);
        }
        for key in batch.keys().filter(|key| key.starts_with(super::originals::PREFIX)) {
            super::originals::use_stored_copy(key, database::get(&project.key(key)).await.ok().flatten());
        }
        if saving().pending.read_value().is_empty() {
            if saving().is_persistent.get_untracked().is_none()
                && !crate::state::app().listed.read_untracked().is_empty()
            {
                ask_to_persist();
            }
            return Status::Saved;
        }
    }
}

pub fn ask_to_persist() {
    saving().is_persistent.update(|known| *known = known.or(Some(false)));
    leptos::task::spawn_local(async {
        let answer = browser::settle::<JsValue>(browser::ask_to_persist()).await;
        saving().is_persistent.set(Some(answer.is_ok_and(|granted| granted.is_truthy())));
    });
}

/// Waits for the backup and the save in progress. If that fails, the person decides whether to leave the work behind.
pub async fn may_leave() -> bool {
    crate::platform::activity::settled(&[crate::exports::BACKUP]).await;
    while saving().status.get_untracked() == Status::Saving {
        browser::sleep(20).await;
    }
    let is_safe =
        saving().status.get_untracked() == Status::Saved || crate::state::app().listed.read_untracked().is_empty();
    let may = is_safe
        || window()
            .confirm_with_message("This project has changes that could not be saved. Leave them behind?")
            .unwrap_or(false);
    if may {
        saving().pending.write_value().clear();
        saving().status.set(Status::Saved);
    } else {
        notices::tell("Export the project file first, to keep everything.");
    }
    may
}
