//! Long work: it shows its progress, can be cancelled, keeps the page marked busy, and ends with its owner.

use super::browser;
use super::notices::Notices;
use super::reactive::{Scoped, effect};
use futures::future::{AbortHandle, Abortable, LocalBoxFuture};
use leptos::prelude::*;
use std::collections::HashMap;
use std::panic::Location;
use textonic::{Error, Result};

/// Progress is shown no more often, as each redraw takes a core from the workers for a moment.
const PROGRESS_MILLISECONDS: f64 = 200.0;

/// The title of work that is too slight to mention.
pub const SILENT: &str = "";

#[derive(Clone, PartialEq)]
pub struct Progress {
    pub step: String,
    pub done: usize,
    pub total: usize,
    /// What is said in place of those two numbers.
    pub words: Option<String>,
}

/// What [`Tasks`] knows of a stage.
#[derive(Clone, Copy)]
pub(super) struct StageState {
    id: u64,
    /// It has inputs, and no result for them.
    pub is_outdated: Memo<bool>,
    /// Its work on these inputs failed or was cancelled, and waits for the person.
    pub is_stopped: Scoped<bool>,
}

impl StageState {
    pub fn is_working(self) -> bool {
        self.is_outdated.get() && !self.is_stopped.get()
    }

    fn topic(self) -> String {
        format!("stage {}", self.id)
    }
}

#[derive(Clone, Copy)]
enum Kind {
    Ordinary,
    /// Dropping it unasked would lose something of the person's.
    Essential,
    Stage(StageState),
}

struct Running {
    id: u64,
    kind: Kind,
    progress: Progress,
    /// When the progress was last shown.
    shown_at: f64,
}

/// One piece of running work, through which it reports its progress.
#[derive(Clone, Copy, PartialEq)]
pub struct Task {
    id: u64,
    running: RwSignal<Vec<Running>>,
}

impl Task {
    /// Does nothing once the task or its owner is gone, as a worker may still report then.
    pub fn report(self, step: &str, done: usize, total: usize) {
        self.report_in_words(step, done, total, None);
    }

    /// For progress that is no plain count.
    pub fn report_in_words(self, step: &str, done: usize, total: usize, words: Option<String>) {
        let now = browser::now();
        self.running.try_maybe_update(|all| {
            let is_due =
                |running: &Running| running.progress.step != step || now - running.shown_at >= PROGRESS_MILLISECONDS;
            let Some(running) = all.iter_mut().find(|running| running.id == self.id && is_due(running)) else {
                return (false, ());
            };
            running.progress = Progress { step: step.into(), done, total, words };
            running.shown_at = now;
            (true, ())
        });
    }

    pub fn is_running(self) -> bool {
        self.running.read().iter().any(|running| running.id == self.id)
    }
}

type Work = Box<dyn FnOnce(Task) -> LocalBoxFuture<'static, Result<()>>>;

fn boxed(work: impl AsyncFnOnce(Task) -> Result<()> + 'static) -> Work {
    Box::new(|task| Box::pin(async move { work(task).await }))
}

fn failure_text(title: &str, error: &Error) -> String {
    if title == SILENT { format!("Something went wrong: {error}") } else { format!("{title} failed: {error}") }
}

/// All the work of one owner: the page, or an open project.
#[derive(Clone, Copy)]
pub struct Tasks {
    /// The oldest first.
    running: RwSignal<Vec<Running>>,
    stages: RwSignal<HashMap<u64, StageState>>,
    /// Of every future that has not ended, also those in the background.
    handles: StoredValue<HashMap<u64, AbortHandle>>,
    last_id: StoredValue<u64>,
    is_closed: StoredValue<bool>,
    /// Where errors are shown.
    notices: Signal<Notices>,
}

impl Tasks {
    pub fn new(notices: Signal<Notices>) -> Self {
        Self {
            running: RwSignal::default(),
            stages: RwSignal::default(),
            handles: StoredValue::default(),
            last_id: StoredValue::default(),
            is_closed: StoredValue::default(),
            notices,
        }
    }

    pub fn notices(self) -> Notices {
        self.notices.get_untracked()
    }

    /// Starts work. Its error, if any, is shown after `title`, until such work is started again or the person edits.
    #[track_caller]
    pub fn start(self, title: &'static str, work: impl AsyncFnOnce(Task) -> Result<()> + 'static) -> Task {
        self.run(Kind::Ordinary, title, boxed(work))
    }

    /// Starts work that its owner should wait for before it closes, such as an import. No edit ends its error.
    #[track_caller]
    pub fn start_essential(self, title: &'static str, work: impl AsyncFnOnce(Task) -> Result<()> + 'static) {
        self.run(Kind::Essential, title, boxed(work));
    }

    /// Starts work that is neither shown nor makes the page busy, and that sees to its own errors.
    pub fn in_background(self, work: impl Future<Output = ()> + 'static) {
        self.spawn(self.next_id(), Box::pin(work));
    }

    pub fn is_busy(self) -> bool {
        // A stage counts from the moment its inputs change, so the page is never idle between two of them.
        !self.running.read().is_empty() || self.has_working_stages()
    }

    pub fn has_working_stages(self) -> bool {
        self.stages.read().values().any(|stage| stage.is_working())
    }

    pub fn has_stopped_stages(self) -> bool {
        self.stages.read().values().any(|stage| stage.is_stopped.get())
    }

    /// Of the oldest work that has something to say.
    pub fn progress(self) -> Option<Progress> {
        self.running.read().iter().map(|running| &running.progress).find(|progress| progress.step != SILENT).cloned()
    }

    pub fn has_essential_work(self) -> bool {
        self.running.read().iter().any(|running| matches!(running.kind, Kind::Essential))
    }

    /// Ends the work whose progress is shown, and stops the stages that would be shown next. Other work goes on.
    pub fn cancel(self) {
        let visible: Vec<(u64, Kind)> = self.running.with_untracked(|all| {
            let visible = all.iter().filter(|running| running.progress.step != SILENT);
            visible.map(|running| (running.id, running.kind)).collect()
        });
        for (place, (id, kind)) in visible.into_iter().enumerate() {
            match kind {
                Kind::Stage(stage) => stage.is_stopped.set(true),
                Kind::Ordinary | Kind::Essential if place == 0 => self.end(id),
                Kind::Ordinary | Kind::Essential => {}
            }
        }
    }

    pub fn resume(self) {
        for stage in self.stages.get_untracked().into_values() {
            stage.is_stopped.set(false);
        }
    }

    /// Ends all work, and lets none start. No code of an ended task runs again, so it can deliver nothing late.
    pub fn close(self) {
        self.is_closed.set_value(true);
        for handle in std::mem::take(&mut *self.handles.write_value()).into_values() {
            handle.abort();
        }
        self.running.write().clear();
    }

    /// Counts the stage in for as long as its reactive owner lasts.
    pub(super) fn add_stage(self, is_outdated: Memo<bool>, is_stopped: Scoped<bool>) -> StageState {
        let stage = StageState { id: self.next_id(), is_outdated, is_stopped };
        self.stages.write().insert(stage.id, stage);
        // Its error is about the inputs on which it stopped.
        effect(move || {
            if !is_stopped.get() {
                self.notices().withdraw(&stage.topic());
            }
        });
        on_cleanup(move || {
            self.stages.write().remove(&stage.id);
            self.notices().withdraw(&stage.topic());
        });
        stage
    }

    /// Starts a stage's work, which ends when the calling effect runs again or is dropped.
    pub(super) fn start_stage(
        self,
        stage: StageState,
        title: &'static str,
        work: impl AsyncFnOnce(Task) -> Result<()> + 'static,
    ) {
        let task = self.run(Kind::Stage(stage), title, boxed(work));
        on_cleanup(move || self.end(task.id));
    }

    #[track_caller]
    fn run(self, kind: Kind, title: &'static str, work: Work) -> Task {
        let topic = match kind {
            Kind::Stage(stage) => stage.topic(),
            // Work without a title is known by the code that starts it.
            _ if title == SILENT => Location::caller().to_string(),
            _ => title.into(),
        };
        self.notices().withdraw(&topic);
        let edits_before = self.notices().edit_count();
        let id = self.next_id();
        let task = Task { id, running: self.running };
        let progress = Progress { step: title.into(), done: 0, total: 0, words: None };
        self.running.write().push(Running { id, kind, progress, shown_at: f64::MIN });
        let work = async move {
            if let Err(error) = work(task).await {
                let text = failure_text(title, &error);
                let notices = self.notices();
                match kind {
                    // A person who went on editing meanwhile would remove it before they had seen it.
                    Kind::Ordinary if notices.edit_count() == edits_before => notices.warn_until_edit(&topic, text),
                    Kind::Ordinary | Kind::Essential => notices.warn_about(&topic, text),
                    Kind::Stage(stage) => {
                        stage.is_stopped.set(true);
                        notices.warn_about(&topic, text);
                    }
                }
            }
            self.end(id);
        };
        self.spawn(id, Box::pin(work));
        task
    }

    fn spawn(self, id: u64, mut work: LocalBoxFuture<'static, ()>) {
        if self.is_closed.get_value() {
            return;
        }
        let (handle, registration) = AbortHandle::new_pair();
        self.handles.write_value().insert(id, handle);
        // Work reads signals for their present values, and is not run again when they change.
        let untracked = futures::future::poll_fn(move |context| untrack(|| work.as_mut().poll(context)));
        leptos::task::spawn_local(async move {
            if Abortable::new(untracked, registration).await.is_ok() {
                self.handles.write_value().remove(&id);
            }
        });
    }

    fn end(self, id: u64) {
        if let Some(handle) = self.handles.write_value().remove(&id) {
            handle.abort();
        }
        self.running.write().retain(|running| running.id != id);
    }

    fn next_id(self) -> u64 {
        *self.last_id.write_value() += 1;
        self.last_id.get_value()
    }
}
