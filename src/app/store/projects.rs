//! Named projects: which one the page has open, and that no other tab writes to it.

use super::database::{self, Change};
use super::{originals, saving};
use crate::platform::activity::{self, Task};
use crate::platform::{browser, fresh_key, notices, shared};
use crate::state::{self, app};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use textonic::project::{Document, format};
use textonic::{Context, Result};
use wasm_bindgen::prelude::*;

const LISTING: &str = "projects/";
const UNTITLED: &str = "Untitled project";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Project {
    pub id: String,
    pub name: String,
    pub version: u32,
    pub images: usize,
    /// Milliseconds since 1970.
    pub updated: f64,
}

/// A row in the list of projects stays for as long as these do.
impl std::hash::Hash for Project {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        (&self.id, &self.name).hash(hasher);
    }
}

impl Default for Project {
    fn default() -> Self {
        Self {
            id: format!("{:016x}", fresh_key()),
            name: UNTITLED.into(),
            version: format::VERSION,
            images: 0,
            updated: 0.0,
        }
    }
}

impl Project {
    pub fn key(&self, within: &str) -> String {
        format!("{}/{within}", self.id)
    }

    /// Its entry in the list of projects, as of now.
    pub fn listing(&self) -> Change {
        let now = Self { images: app().listed.read_untracked().len(), updated: js_sys::Date::now(), ..self.clone() };
        Change::Put(format!("{LISTING}{}", self.id), serde_json::to_string(&now).unwrap_or_default().into())
    }
}

#[derive(Clone, Copy, Default)]
pub struct Session {
    pub project: RwSignal<Project>,
    /// Another tab has the project, and this one must wait.
    pub is_elsewhere: RwSignal<bool>,
    pub is_open: RwSignal<bool>,
    /// What this page wrote under the project's `writer` key, once it has. Every write checks that it still stands.
    claim: StoredValue<Option<String>>,
}

shared!(pub fn session() -> Session);

/// Writes to the open project, unless another tab has claimed it since this one did.
pub async fn write(changes: &[Change]) -> Result<()> {
    let key = session().project.read_untracked().key("writer");
    if session().claim.get_value().is_none() {
        claim(&key).await?;
    }
    database::write(changes, session().claim.get_value().map(|claim| (key, claim))).await
}

async fn claim(key: &str) -> Result<()> {
    thread_local!(static TOKEN: String = format!("{:016x}", fresh_key()));
    let token = TOKEN.with(Clone::clone);
    database::write(&[Change::Put(key.into(), (&token).into())], None).await?;
    session().claim.set_value(Some(token));
    Ok(())
}

/// The stored projects, the latest first.
pub async fn list() -> Result<Vec<Project>> {
    let parse = |(_, text): (String, JsValue)| serde_json::from_str(&text.as_string()?).ok();
    let mut projects: Vec<Project> = database::list(LISTING).await?.into_iter().filter_map(parse).collect();
    projects.sort_by_cached_key(|project| u64::MAX - project.updated as u64);
    Ok(projects)
}

/// Each tab remembers its own project, so that a reload returns to it.
fn tab_memory() -> Option<web_sys::Storage> {
    window().session_storage().ok().flatten()
}

pub fn open_last() {
    activity::start("Opening the project", async |task| {
        let stored = list()
            .await
            .inspect_err(|error| saving::saving().status.set(saving::Status::Failed(error.0.clone())))
            .unwrap_or_default();
        let remembered = tab_memory().and_then(|memory| memory.get_item("textonic-project").ok()?);
        let wanted = match remembered {
            Some(id) => stored.into_iter().find(|project| project.id == id),
            None => stored.into_iter().next(),
        };
        let opened = match wanted {
            Some(project) => load(task, project, false).await,
            None => Ok(()),
        };
        if !session().is_open.get_untracked() {
            begin(task, Project::default(), Document::default()).await;
        }
        opened
    });
}

pub fn open(project: Project, take_over: bool) {
    activity::start("Opening the project", async move |task| {
        if saving::may_leave().await { load(task, project, take_over).await } else { Ok(()) }
    });
}

/// Holds the project's lock for as long as it is open here. Returns false if another tab has it.
async fn lock(project: &Project, take_over: bool) -> bool {
    let on_lost = Closure::once_into_js(|| session().is_elsewhere.set(true));
    let held =
        browser::settle::<JsValue>(browser::hold_lock(&format!("textonic-{}", project.id), take_over, on_lost)).await;
    held.is_ok_and(|held| held.is_truthy())
}

async fn load(task: Task, project: Project, take_over: bool) -> Result<()> {
    format::check_version(project.version).about(&project.name)?;
    let is_ours = lock(&project, take_over).await;
    // Claiming comes before reading: the other tab's last write is then either read, or refused and shown as failed.
    let earlier_claim = session().claim.get_value();
    let is_claimed = is_ours && claim(&project.key("writer")).await.is_ok();
    let read = async {
        let records = if is_ours { database::list(&project.key("record/")).await? } else { Vec::new() };
        let document = format::decode_document(
            records.into_iter().map(|(key, text)| (key, text.as_string().unwrap_or_default())),
        )?;
        let packs = [originals::PREFIX, crate::pipeline::packs::PREFIX].map(|prefix| project.key(prefix));
        Ok::<_, textonic::Error>((document, database::list(&packs[0]).await?, database::list(&packs[1]).await?))
    };
    let (document, originals, packs) = match read.await {
        Ok(read) => read,
        Err(error) => {
            session().claim.set_value(earlier_claim);
            lock(&session().project.get_untracked(), false).await;
            return Err(error).about(&project.name);
        }
    };
    install(task, project, document);
    // A claim that matches nothing makes every write fail, which is right for a project that is not ours.
    session()
        .claim
        .update_value(|claim| *claim = if is_ours { claim.take().filter(|_| is_claimed) } else { Some(String::new()) });
    session().is_elsewhere.set(!is_ours);
    if is_ours {
        originals::adopt_stored(originals);
        crate::pipeline::packs::adopt_stored(packs);
    }
    Ok(())
}

fn install(task: Task, project: Project, document: Document) {
    activity::reset(task);
    if let Some(memory) = &tab_memory() {
        memory.set_item("textonic-project", &project.id).unwrap_or_default();
    }
    session().project.set(project);
    session().is_elsewhere.set(false);
    session().is_open.set(true);
    app().document.set(document);
    app().history.set(Default::default());
    app().dialog.set(None);
    originals::forget_all();
    crate::pipeline::forget_all();
    state::mirror(true);
    crate::live::log::load_alarms();
}

/// A project that is not in storage yet. It gets there with its first save.
async fn begin(task: Task, project: Project, document: Document) {
    lock(&project, false).await;
    install(task, project, document);
    session().claim.set_value(None);
}

/// Leaves the open project for an empty one. Returns false if the person chose to stay.
pub async fn begin_named(task: Task, name: &str) -> bool {
    let may = saving::may_leave().await;
    if may {
        begin(task, Project { name: name.into(), ..Project::default() }, Document::default()).await;
    }
    may
}

pub fn create() {
    activity::start("", async |task| {
        begin_named(task, UNTITLED).await;
        Ok(())
    });
}

/// Opens a project file as a new project, so that it overwrites nothing.
pub async fn adopt(task: Task, project: crate::import::Opened) -> Result<()> {
    let crate::import::Opened { name, document, pack, files, live } = project;
    if begin_named(task, &name).await {
        originals::add(pack.clone(), files);
        state::amend(document.records());
        crate::live::log::restore(live.into_iter().map(|(path, span)| (path, pack.at(span)))).await?;
        notices::tell(format!("Opened {name}."));
    }
    Ok(())
}

pub fn rename(name: &str) {
    session().project.write().name = if name.trim().is_empty() { UNTITLED } else { name.trim() }.into();
    saving::retry();
}

/// Names an untitled project after what was first put in it.
pub fn suggest_name(name: &str) {
    if session().project.read_untracked().name == UNTITLED && !name.is_empty() {
        session().project.write().name = name.into();
    }
}

pub async fn delete(task: Task, project: &Project) -> Result<()> {
    if project.id == session().project.read_untracked().id && !begin_named(task, UNTITLED).await {
        return Ok(());
    }
    database::write(&[Change::Clear(project.key("")), Change::Delete(format!("{LISTING}{}", project.id))], None).await
}
