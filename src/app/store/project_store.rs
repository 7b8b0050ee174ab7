//! One project's part of the storage, which only the tab that has claimed it can write to.

use super::database::{Change, Database, Entry, Fence};
use super::listing::{Listing, UNTITLED};
use crate::platform::hashing::fresh_key;
use crate::platform::lock::{IfHeld, Lock};
use leptos::prelude::*;
use textonic::Result;
use wasm_bindgen::JsValue;

/// The right to write to a project. The lock tells other tabs of it, and the fence enforces it.
pub struct Claim {
    lock: Lock,
    fence: Fence,
    /// The fence's token is yet to be stored, which the first write does.
    is_pending: ArcStoredValue<bool>,
}

impl Claim {
    /// Nothing is stored before the first write, so an empty project leaves no trace.
    pub fn new(project: &Listing, if_held: IfHeld) -> Self {
        Self {
            lock: project.lock(if_held),
            fence: Fence { key: project.key("writer"), token: format!("{:016x}", fresh_key()) },
            is_pending: ArcStoredValue::new(true),
        }
    }

    /// Takes back what [`Self::enforce`] stored, for a project that turned out to be gone.
    pub async fn withdraw(self, database: Database) -> Result<()> {
        database.write(&[Change::Delete(self.fence.key.clone())], None).await
    }

    /// Shuts other tabs out now. Returns false if one keeps the project, and then every write here will fail.
    pub async fn enforce(&self, database: Database) -> Result<bool> {
        let is_granted = self.lock.is_granted().await?;
        // A full storage must not keep a project from opening. The first save tries again, and shows the error.
        let is_pending = is_granted && store_token(database, &self.fence).await.is_err();
        self.is_pending.set_value(is_pending);
        Ok(is_granted)
    }
}

async fn store_token(database: Database, fence: &Fence) -> Result<()> {
    database.write(&[Change::Put(fence.key.clone(), (&fence.token).into())], None).await
}

/// Its methods take keys within the project.
#[derive(Clone, Copy)]
pub struct ProjectStore {
    pub database: Database,
    /// Another tab has the project, and this one must wait.
    pub is_elsewhere: Signal<bool>,
    listing: RwSignal<Listing>,
    claim: StoredValue<Claim>,
}

impl ProjectStore {
    pub fn new(database: Database, listing: Listing, claim: Claim) -> Self {
        let is_elsewhere = claim.lock.is_elsewhere();
        Self { database, is_elsewhere, listing: RwSignal::new(listing), claim: StoredValue::new(claim) }
    }

    pub fn listing(self) -> Listing {
        self.listing.get_untracked()
    }

    pub fn name(self) -> String {
        self.listing.read().name.clone()
    }

    /// It is stored with the next save.
    pub fn set_name(self, name: &str) {
        let name = name.trim();
        self.listing.write().name = if name.is_empty() { UNTITLED } else { name }.into();
    }

    /// Names an untitled project after what was first put in it.
    pub fn suggest_name(self, name: &str) {
        if self.listing.read_untracked().name == UNTITLED && !name.is_empty() {
            self.listing.write().name = name.into();
        }
    }

    pub fn set_image_count(self, count: usize) {
        self.listing.write_untracked().images = count;
    }

    pub async fn get(self, key: &str) -> Result<Option<JsValue>> {
        self.database.get(&self.listing().key(key)).await
    }

    pub async fn list(self, prefix: &str) -> Result<Vec<Entry>> {
        self.database.list(&self.listing().key(prefix)).await
    }

    /// Makes all the changes or none, unless another tab has claimed the project since this one did.
    pub fn write(self, changes: &[Change]) -> impl Future<Output = Result<()>> + use<> {
        self.write_fenced(self.in_full(changes))
    }

    /// Also updates the list of projects, so that nothing of the person's belongs to a project that cannot be found.
    pub fn write_listed(self, changes: &[Change]) -> impl Future<Output = Result<()>> + use<> {
        let mut changes = self.in_full(changes);
        changes.push(self.listing().put());
        self.write_fenced(changes)
    }

    fn in_full(self, changes: &[Change]) -> Vec<Change> {
        let listing = self.listing();
        let in_full = |change: &Change| match change {
            Change::Put(key, value) => Change::Put(listing.key(key), value.clone()),
            Change::Delete(key) => Change::Delete(listing.key(key)),
            Change::Clear(prefix) => Change::Clear(listing.key(prefix)),
        };
        changes.iter().map(in_full).collect()
    }

    /// The future holds all that it needs, so it can finish after the project has been closed.
    fn write_fenced(self, changes: Vec<Change>) -> impl Future<Output = Result<()>> + use<> {
        let database = self.database;
        let fence = self.claim.read_value().fence.clone();
        let is_pending = self.claim.read_value().is_pending.clone();
        // A token that is stored late must not shut out a tab that has taken the project since.
        let has_lock = !self.claim.read_value().lock.is_lost();
        async move {
            if is_pending.get_value() && has_lock {
                store_token(database, &fence).await?;
                is_pending.set_value(false);
            }
            database.write(&changes, Some(&fence)).await
        }
    }
}
