//! The list of stored projects.

use super::database::{Change, Database};
use crate::platform::hashing::fresh_key;
use crate::platform::lock::{IfHeld, Lock};
use serde::{Deserialize, Serialize};
use textonic::project::format;
use textonic::{Result, ensure};
use wasm_bindgen::JsValue;

const PREFIX: &str = "projects/";
pub const UNTITLED: &str = "Untitled project";

/// A project's entry in the list, as it is stored.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Listing {
    pub id: String,
    pub name: String,
    pub version: u32,
    pub images: usize,
    /// Milliseconds since 1970.
    pub updated: f64,
}

/// A row in the list of projects stays for as long as these do.
impl std::hash::Hash for Listing {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        (&self.id, &self.name).hash(hasher);
    }
}

impl Listing {
    /// Of a project that does not exist yet.
    pub fn new(name: &str) -> Self {
        Self {
            id: format!("{:016x}", fresh_key()),
            name: name.into(),
            version: format::VERSION,
            images: 0,
            updated: 0.0,
        }
    }

    /// The full key of something in the project.
    pub fn key(&self, within: &str) -> String {
        format!("{}/{within}", self.id)
    }

    /// Whichever tab holds it has the project.
    pub fn lock(&self, if_held: IfHeld) -> Lock {
        Lock::request(&format!("textonic-{}", self.id), if_held)
    }

    /// The change that stores it as of now.
    pub fn put(&self) -> Change {
        let now = Self { version: format::VERSION, updated: js_sys::Date::now(), ..self.clone() };
        let text = serde_json::to_string(&now).expect("a listing holds nothing that JSON cannot");
        Change::Put(format!("{PREFIX}{}", self.id), text.into())
    }
}

fn parse(stored: &JsValue) -> Option<Listing> {
    serde_json::from_str(&stored.as_string()?).ok()
}

/// The project's entry as it is now, or `None` if it has been deleted.
pub async fn read(database: Database, id: &str) -> Result<Option<Listing>> {
    Ok(database.get(&format!("{PREFIX}{id}")).await?.as_ref().and_then(parse))
}

/// The stored projects, the latest first.
pub async fn list(database: Database) -> Result<Vec<Listing>> {
    // An entry that cannot be read must not keep the person from the other projects.
    let mut projects: Vec<Listing> =
        database.list(PREFIX).await?.iter().filter_map(|entry| parse(&entry.value)).collect();
    projects.sort_by(|a, b| b.updated.total_cmp(&a.updated));
    Ok(projects)
}

/// Deletes the project with all that it holds, unless a tab has it open.
pub async fn delete(database: Database, project: &Listing) -> Result<()> {
    let lock = project.lock(IfHeld::GiveUp);
    ensure!(lock.is_granted().await?, "\"{}\" is open in another tab; close it there first", project.name);
    let changes = [Change::Clear(project.key("")), Change::Delete(format!("{PREFIX}{}", project.id))];
    database.write(&changes, None).await
}

/// The name, with a number if one of the projects has it. One that is untitled is yet to be named by its files.
pub fn unused_name(name: &str, stored: &[Listing]) -> String {
    let mut names = (1..).map(|number| if number == 1 { name.into() } else { format!("{name} {number}") });
    let is_free = |own: &String| name == UNTITLED || stored.iter().all(|listing| listing.name != *own);
    names.find(is_free).expect("there are more numbers than projects")
}
