//! Long work: it shows its stage and progress, can be cancelled, and keeps the page marked busy until it is done.

use super::{notices, shared};
use futures::future::{AbortHandle, Abortable, LocalBoxFuture};
use leptos::prelude::*;
use std::collections::HashMap;
use textonic::Result;

/// Each redraw takes a core from the workers for a moment.
const PROGRESS_MILLISECONDS: f64 = 200.0;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Task(u64);

#[derive(Clone)]
pub struct Running {
    task: Task,
    title: &'static str,
    /// Empty for work too slight to mention.
    pub stage: String,
    pub done: usize,
    pub total: usize,
    /// When the count last changed.
    shown: f64,
    abort: AbortHandle,
}

#[derive(Clone, Copy, Default)]
pub struct Activity {
    pub running: RwSignal<Vec<Running>>,
    /// The stages that were cancelled or failed, and wait for the person.
    pub stopped: RwSignal<Vec<&'static str>>,
    /// For each stage, the key of its latest input and the task that worked on it.
    stages: StoredValue<HashMap<&'static str, (u64, Task)>>,
    issued: StoredValue<u64>,
}

shared!(pub fn activity() -> Activity);

impl Task {
    pub fn show(self, stage: &str, done: usize, total: usize) {
        let now = super::browser::now();
        let activity = activity();
        let is_due = |running: &Running| running.stage != stage || now - running.shown >= PROGRESS_MILLISECONDS;
        let found =
            activity.running.read_untracked().iter().position(|running| running.task == self && is_due(running));
        if let Some(index) = found {
            let running = &mut activity.running.write()[index];
            running.stage = stage.into();
            running.done = done;
            running.total = total;
            running.shown = now;
        }
    }

    fn end(self) {
        activity()
            .running
            .write()
            .extract_if(.., |running| running.task == self)
            .for_each(|running| running.abort.abort());
    }

    fn is_running(self) -> bool {
        activity().running.read_untracked().iter().any(|running| running.task == self)
    }

    /// The stage that it works for, if any.
    fn stage(self) -> Option<&'static str> {
        activity().stages.read_value().iter().find(|(_, (_, task))| *task == self).map(|(name, _)| *name)
    }

    fn mark_stopped(self) {
        activity().stopped.write().extend(self.stage());
    }
}

/// Starts work. Its error, if any, is shown after `title`.
pub fn start(title: &'static str, work: impl AsyncFnOnce(Task) -> Result<()> + 'static) -> Task {
    run(title, boxed(work), true)
}

/// Slight and frequent work that nothing in the pipeline follows from.
pub fn chore(work: impl AsyncFnOnce(Task) -> Result<()> + 'static) {
    run("", boxed(work), false);
}

type Work = Box<dyn FnOnce(Task) -> LocalBoxFuture<'static, Result<()>>>;

fn boxed(work: impl AsyncFnOnce(Task) -> Result<()> + 'static) -> Work {
    Box::new(|task| Box::pin(async move { work(task).await }))
}

fn run(title: &'static str, work: Work, may_outdate: bool) -> Task {
    *activity().issued.write_value() += 1;
    let task = Task(activity().issued.get_value());
    let (abort, registration) = AbortHandle::new_pair();
    activity().running.write().push(Running {
        task,
        title,
        stage: title.into(),
        done: 0,
        total: 0,
        shown: f64::MIN,
        abort,
    });
    leptos::task::spawn_local(async move {
        let Ok(outcome) = Abortable::new(work(task), registration).await else { return };
        if let Err(error) = outcome {
            notices::warn(if title.is_empty() {
                format!("Something went wrong: {error}")
            } else {
                format!("{title} failed: {error}")
            });
            task.mark_stopped();
        }
        // What this work made possible starts before it ends, so that the page is never idle in between.
        if may_outdate {
            crate::pipeline::refresh();
        }
        task.end();
    });
    task
}

/// Keeps a stage working on its latest input: a new `key` drops the old work and starts anew, and `None` only drops it.
pub fn keep(
    name: &'static str,
    key: Option<u64>,
    title: &'static str,
    work: impl AsyncFnOnce(Task) -> Result<()> + 'static,
) {
    replace(name, key.map(|key| (key, title, boxed(work))));
}

/// Drops a stage's work.
pub fn rest(name: &'static str) {
    replace(name, None);
}

fn replace(name: &'static str, new: Option<(u64, &'static str, Work)>) {
    let earlier = activity().stages.read_value().get(name).copied();
    if earlier.map(|(key, _)| key) == new.as_ref().map(|(key, ..)| *key) {
        return;
    }
    activity().stopped.write().retain(|stopped| *stopped != name);
    match new.map(|(key, title, work)| (key, run(title, work, true))) {
        Some(latest) => activity().stages.write_value().insert(name, latest),
        None => activity().stages.write_value().remove(name),
    };
    if let Some((_, task)) = &earlier {
        task.end();
    }
}

pub fn is_working(name: &str) -> bool {
    activity().stages.read_value().get(name).is_some_and(|(_, task)| task.is_running())
}

/// Waits until none of these stages is working, and no work with one of these titles is.
pub async fn settled(names: &[&str]) {
    let is_titled = |name: &str| activity().running.read_untracked().iter().any(|running| running.title == name);
    while names.iter().any(|name| is_working(name) || is_titled(name)) {
        super::browser::sleep(30).await;
    }
}

/// Ends the work that is shown, and the visible stages, which can be resumed. Other work goes on.
pub fn cancel() {
    let mut visible: Vec<Task> =
        activity().running.read_untracked().iter().filter(|one| !one.stage.is_empty()).map(|one| one.task).collect();
    let shown = visible.first().copied();
    visible.retain(|&task| Some(task) == shown || task.stage().is_some());
    for task in visible {
        task.mark_stopped();
        task.end();
    }
}

pub fn resume() {
    for name in std::mem::take(&mut *activity().stopped.write()) {
        activity().stages.write_value().remove(name);
    }
    crate::pipeline::refresh();
}

/// Ends all work but the caller's own, and forgets every stage: for when another project takes the page.
pub fn reset(own: Task) {
    let others: Vec<Task> =
        activity().running.read_untracked().iter().map(|one| one.task).filter(|task| *task != own).collect();
    others.into_iter().for_each(Task::end);
    activity().stages.write_value().clear();
    activity().stopped.write().clear();
}
