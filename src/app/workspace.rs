//! What is page-wide: the workers, the database, the list of projects, and which of them is open.

use crate::import::examples::Example;
use crate::import::{self, ADDING, Incoming, ProjectFile, Sorted};
use crate::platform::browser::{self, PickedFile};
use crate::platform::lock::IfHeld;
use crate::platform::network::Network;
use crate::platform::pool::Pool;
use crate::platform::reactive::{effect, until};
use crate::platform::tasks::{SILENT, Task, Tasks};
use crate::project::{OpenProject, Page};
use crate::store::autosave::SaveStatus;
use crate::store::database::Database;
use crate::store::listing::{self, Listing, UNTITLED};
use crate::store::loading::{self, Loaded};
use futures::lock::{Mutex, MutexGuard};
use leptos::prelude::*;
use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;
use textonic::{Context, Error, Result, error};

const OPENING: &str = "Opening the project";
const LOADING_EXAMPLE: &str = "Loading the example";
/// Each tab remembers its own project under this key, so that a reload returns to it.
const SESSION_KEY: &str = "textonic-project";

/// A project, and the reactive owner of all that it is made of.
#[derive(Clone)]
struct Opening {
    project: OpenProject,
    owner: Owner,
    /// Counts the openings, as the same project may be opened again.
    number: u64,
}

impl Opening {
    fn new(page: Page, loaded: Loaded, number: u64) -> Self {
        let owner = Owner::default();
        Self { project: owner.with(|| untrack(|| OpenProject::new(page, loaded))), owner, number }
    }

    fn close(self) {
        self.project.close();
        // Its views are taken down before the next timer, and may read it until then.
        set_timeout(move || self.owner.cleanup(), Duration::ZERO);
    }
}

#[derive(Clone, Copy)]
pub struct Workspace {
    pub page: Page,
    /// Work that outlives a project, such as opening the next.
    pub tasks: Tasks,
    /// The stored projects as they were last listed, the latest first.
    pub stored: RwSignal<Vec<Listing>>,
    /// There always is one. An empty project stands in while the last one is looked for.
    open: RwSignal<Opening>,
    startup: RwSignal<Option<Task>>,
    /// Held from the decision to leave a project until the next is open.
    switching: StoredValue<Arc<Mutex<()>>>,
}

impl Workspace {
    /// Begins to open the project that this tab had, or else the latest.
    pub fn new() -> Self {
        let pool = Pool::new();
        let page = Page { pool, network: Network::new(pool), database: Database::new(), tab: RwSignal::default() };
        let open = RwSignal::new(Opening::new(page, Loaded::new(UNTITLED), 0));
        let tasks = Tasks::new(Signal::derive(move || open.read().project.notices));
        let workspace = Self {
            page,
            tasks,
            stored: RwSignal::default(),
            open,
            startup: RwSignal::default(),
            switching: StoredValue::default(),
        };
        workspace.startup.set(Some(tasks.start(OPENING, async move |_| workspace.open_last().await)));
        let opened_id = Memo::new(move |_| {
            // If the start was cancelled, a reload still returns to the earlier project until this one has something in it.
            let project = workspace.project();
            let is_stand_in = workspace.opening_number() == 0 && !project.document.has_images();
            let keeps_earlier = is_stand_in && remembered_in_tab().is_some();
            (workspace.has_started() && !keeps_earlier).then(|| project.store.listing().id)
        });
        effect(move || {
            if let Some(id) = opened_id.get() {
                remember_in_tab(&id);
            }
        });
        workspace
    }

    /// The project that is open now. Work that waits for anything must run in that project's tasks.
    pub fn project(self) -> OpenProject {
        self.open.read().project
    }

    /// Changes whenever a project is opened.
    pub fn opening_number(self) -> u64 {
        self.open.read().number
    }

    pub fn has_started(self) -> bool {
        self.startup.get().is_some_and(|task| !task.is_running())
    }

    pub async fn started(self) {
        until(move || self.has_started()).await;
    }

    pub fn open(self, listing: Listing, if_held: IfHeld) {
        self.tasks.start(OPENING, async move |_| self.open_stored(listing, if_held).await);
    }

    pub fn create(self) {
        self.tasks.start("Starting a new project", async move |_| self.begin(UNTITLED).await.map(drop));
    }

    /// The open project is left for an empty one first.
    pub fn delete(self, listing: Listing) {
        self.tasks.start("Deleting the project", async move |_| {
            // It may be the one that is being opened.
            let switching = self.switching.get_value();
            let turn = switching.lock().await;
            if self.is_open(&listing) && self.switch_to(&turn, empty(UNTITLED)).await?.is_none() {
                return Ok(());
            }
            listing::delete(self.page.database, &listing).await?;
            self.refresh_list();
            self.project().autosave.retry();
            Ok(())
        });
    }

    /// Reads [`Self::stored`] again. Other tabs change the list too, and do not say so.
    pub fn refresh_list(self) {
        self.tasks.start(SILENT, async move |_| {
            // Without storage there are no stored projects, and the banner says why.
            self.stored.set(listing::list(self.page.database).await.unwrap_or_default());
            Ok(())
        });
    }

    pub fn add_picked(self, files: Vec<PickedFile>) {
        self.add_files(std::future::ready(Ok(files)));
    }

    /// Adds the files to the open project. Project files among them are opened first, and the last gets the rest.
    pub fn add_files(self, files: impl Future<Output = Result<Vec<PickedFile>>> + 'static) {
        self.tasks.start(SILENT, async move |_| {
            self.started().await;
            let project = self.project();
            project.tasks.start_essential(ADDING, async move |task| {
                let sorted = import::read(project, task, Incoming::all(files.await?)).await?;
                if sorted.projects.is_empty() {
                    return import::add(project, task, sorted).await;
                }
                self.tasks.start(ADDING, async move |_| self.open_project_files(sorted).await);
                Ok(())
            });
            Ok(())
        });
    }

    /// Opens the example as a project of its own, so that it never mixes with a person's images, classes or settings.
    pub fn open_example(self, example: Example) {
        self.project().view.close_dialog();
        self.tasks.start(LOADING_EXAMPLE, async move |task| {
            let files = example.files(self.page.pool.reporting_to(task)).await?;
            self.started().await;
            let Some(project) = self.begin(example.name).await? else { return Ok(()) };
            example.add_to(project, LOADING_EXAMPLE, files);
            Ok(())
        });
    }

    async fn open_last(self) -> Result<()> {
        let mut stored = match listing::list(self.page.database).await {
            Ok(stored) => stored.into_iter(),
            Err(error) => {
                self.project().autosave.status.set(SaveStatus::Failed(error.to_string()));
                return Ok(());
            }
        };
        let wanted = match remembered_in_tab() {
            Some(id) => stored.find(|listing| listing.id == id),
            None => stored.next(),
        };
        match wanted {
            Some(listing) => self.open_stored(listing, IfHeld::GiveUp).await,
            None => Ok(()),
        }
    }

    async fn open_stored(self, listing: Listing, if_held: IfHeld) -> Result<()> {
        let switching = self.switching.get_value();
        let turn = switching.lock().await;
        // After a double click it is open by now, and its lock is this tab's own.
        if self.is_open(&listing) && !self.project().store.is_elsewhere.get_untracked() {
            return Ok(());
        }
        let is_gone = Cell::new(false);
        let loading = async {
            let loaded = loading::load(self.page.database, self.page.pool, &listing, if_held).await?;
            is_gone.set(loaded.is_none());
            // A tab that was waiting to take it back has nothing left to wait for.
            loaded.or_else(|| self.is_open(&listing).then(|| Loaded::new(UNTITLED))).ok_or_else(deleted)
        };
        let outcome = self.switch_to(&turn, loading).await.map(drop);
        if is_gone.get() {
            self.refresh_list();
            return Err(deleted()).about(&listing.name);
        }
        outcome.about(&listing.name)
    }

    fn is_open(self, listing: &Listing) -> bool {
        listing.id == self.project().store.listing().id
    }

    /// Each becomes a new project, so that it overwrites nothing.
    async fn open_project_files(self, mut sorted: Sorted) -> Result<()> {
        for ProjectFile { name, document, originals, live_log } in std::mem::take(&mut sorted.projects) {
            let Some(project) = self.begin(&name).await? else { continue };
            project.document.originals.add(originals);
            project.document.amend(document.records());
            project.tasks.start_essential(ADDING, async move |_| {
                project.live_log.restore(live_log).await?;
                project.notices.tell(format!("Opened {name}."));
                Ok(())
            });
        }
        let project = self.project();
        project.tasks.start_essential(ADDING, async move |task| import::add(project, task, sorted).await);
        Ok(())
    }

    /// Leaves the open project for an empty one.
    async fn begin(self, name: &str) -> Result<Option<OpenProject>> {
        let switching = self.switching.get_value();
        let turn = switching.lock().await;
        let loading = async {
            let stored = listing::list(self.page.database).await.unwrap_or_default();
            empty(&listing::unused_name(name, &stored)).await
        };
        self.switch_to(&turn, loading).await
    }

    /// The one way in which a project takes another's place. Gives `None` if the person chose to stay.
    async fn switch_to(
        self,
        _turn: &MutexGuard<'_, ()>,
        loading: impl Future<Output = Result<Loaded>>,
    ) -> Result<Option<OpenProject>> {
        let old = self.project();
        let mut answered = Vec::new();
        if !may_leave(old, &mut answered).await {
            return Ok(None);
        }
        let loaded = loading.await?;
        // The person could go on working while the next was loaded.
        if !may_leave(old, &mut answered).await {
            return Ok(None);
        }
        let next = Opening::new(self.page, loaded, self.opening_number() + 1);
        let previous = std::mem::replace(&mut *self.open.write(), next);
        previous.close();
        Ok(Some(self.project()))
    }
}

async fn empty(name: &str) -> Result<Loaded> {
    Ok(Loaded::new(name))
}

fn deleted() -> Error {
    error!("it has been deleted")
}

fn is_at_rest(project: OpenProject) -> bool {
    !project.tasks.has_essential_work() && *project.autosave.status.read() != SaveStatus::Saving
}

const REPAINTED: &str = "The opened model was repainted, and that is kept only if you save the model. Close it?";
const IMPORT_WAITING: &str = "The files that you added have not been imported yet. Leave them behind?";
const UNSAVED: &str = "This project has changes that could not be saved. Leave them behind?";

/// Waits for imports, backups and the save in progress. If anything would be lost, the person decides, unless the
/// question is among those that they have `answered`.
async fn may_leave(project: OpenProject, answered: &mut Vec<&'static str>) -> bool {
    until(move || is_at_rest(project)).await;
    let questions = [
        (REPAINTED, project.opened_model.read().as_ref().is_some_and(|opened| opened.is_repainted)),
        (IMPORT_WAITING, project.pending_import.read().is_some()),
        (UNSAVED, !project.autosave.is_saved() && project.document.has_images()),
    ];
    for (question, applies) in questions {
        if !applies || answered.contains(&question) {
            continue;
        }
        if !browser::confirm(question) {
            if question == UNSAVED {
                project.notices.tell("Export the project file first, to keep everything.");
            }
            return false;
        }
        answered.push(question);
    }
    true
}

/// A browser may refuse session storage. A reload then opens the latest project.
fn session_storage() -> Option<web_sys::Storage> {
    window().session_storage().ok()?
}

fn remembered_in_tab() -> Option<String> {
    session_storage()?.get_item(SESSION_KEY).ok()?
}

fn remember_in_tab(id: &str) -> Option<()> {
    session_storage()?.set_item(SESSION_KEY, id).ok()
}
