//! The bottom line with progress, Cancel and the notices, and the banner of a failed save.

use super::speed;
use crate::exports::project_file;
use crate::platform::notices::{Notice, NoticeButton, Notices};
use crate::platform::reactive::effect;
use crate::platform::tasks::{Progress, Tasks};
use crate::platform::words::{counted, grouped};
use crate::project::use_project;
use crate::store::autosave::SaveStatus;
use crate::widgets::{button, each, icon_button, icons, link, nothing, when};
use crate::workspace::Workspace;
use leptos::prelude::*;

/// A longer list of files would slow the page, and nobody would read it.
const MAX_DETAILS: usize = 500;

pub fn view(workspace: Workspace) -> AnyView {
    let images = move || counted(workspace.project().document.with_images(|document| document.images.len()), "image");
    let patches = move || {
        let library = workspace.project().library.shown().filter(|library| library.config.unit.is_patch())?;
        Some(format!(" · {}", counted(library.index.count() - library.empty_samples().count(), "patch")))
    };
    let is_only_here =
        move || workspace.page.database.is_persistent.get() == Some(false) && workspace.project().document.has_images();
    let backup = move || {
        let download = link("Download a backup", move || project_file::project(workspace.project()));
        view! {
            <span class="backup" title="A browser may clear its storage when space runs short.">
                {download}
            </span>
        }
        .into_any()
    };
    let notices = move |are_problems: bool| {
        let ids = move || {
            let is_listed = |notice: &&Notice| notice.is_problem == are_problems;
            workspace.project().notices.with(|all| Vec::from_iter(all.iter().filter(is_listed).map(|notice| notice.id)))
        };
        each(ids, move |id| notice(workspace.project().notices, id))
    };
    let project_tasks = Signal::derive(move || workspace.project().tasks);
    let refining_tasks = Signal::derive(move || workspace.project().refinement.tasks);
    view! {
        <footer>
            <div class="notices problems">{notices(true)}</div>
            <div class="work">{work(shown_tasks(workspace), project_tasks, "Stopped before it was finished.")}</div>
            <div class="work refining">
                {work(refining_tasks, refining_tasks, "Refining has stopped.")} {speed::offer(workspace)}
            </div>
            <div class="notices news" aria-live="polite">
                {notices(false)}
            </div>
            {when(is_only_here, backup)}
            <span class="totals">
                <span data-testid="image-count">{images}</span>
                {patches}
            </span>
        </footer>
    }
    .into_any()
}

/// Whose work is shown. The project's comes first, as the page's often waits for it.
fn shown_tasks(workspace: Workspace) -> Signal<Tasks> {
    Signal::derive(move || {
        let of_project = workspace.project().tasks;
        if of_project.progress().is_some() { of_project } else { workspace.tasks }
    })
}

/// The progress of the `shown` tasks with Cancel, or else Resume for the `resumable` ones if they have stopped.
fn work(shown: Signal<Tasks>, resumable: Signal<Tasks>, stopped_words: &'static str) -> AnyView {
    let progress = Memo::new(move |_| shown.get().progress());
    let words = move || {
        let Progress { step, done, total, words } = progress.get()?;
        let count = (total > 1).then(|| format!("{}/{}", grouped(done), grouped(total)));
        Some(words.or(count).map_or_else(|| format!("{step}…"), |detail| format!("{step} {detail}")))
    };
    let share = move || progress.get().map_or(0.0, |progress| progress.done as f64 / progress.total.max(1) as f64);
    let running = move || {
        view! {
            <progress aria-label="Progress" value=share></progress>
            <span class="stage">{words}</span>
            {button("Cancel", move || shown.get().cancel())}
        }
        .into_any()
    };
    let stopped = move || {
        view! {
            <span class="stage">{stopped_words}</span>
            {button("Resume", move || resumable.get().resume())}
        }
        .into_any()
    };
    view! {
        {when(move || progress.read().is_some(), running)}
        {when(move || progress.read().is_none() && resumable.get().has_stopped_stages(), stopped)}
    }
    .into_any()
}

fn notice(notices: Notices, id: u64) -> AnyView {
    let Some(notice) = notices.with(|all| all.iter().find(|notice| notice.id == id).cloned()) else { return nothing() };
    let mut details = notice.details;
    if details.len() > MAX_DETAILS {
        let more = details.split_off(MAX_DETAILS).len();
        details.push(format!("and {} more", grouped(more)));
    }
    let list = (!details.is_empty()).then(|| {
        view! { <ul tabindex="0">{details.into_iter().map(|line| view! { <li>{line}</li> }).collect_view()}</ul> }
    });
    let action_button = |NoticeButton { text, action }| {
        button(text, move || {
            notices.dismiss(id);
            action();
        })
    };
    view! {
        <div class="notice" class:problem=notice.is_problem role=if notice.is_problem { "alert" } else { "status" }>
            <div>
                <p>{notice.text}</p>
                {list}
            </div>
            {notice.button.map(action_button)}
            {icon_button(icons::CLOSE, "Dismiss", move || notices.dismiss(id))}
        </div>
    }
    .into_any()
}

/// Stays across the top for as long as work is not being saved, also while that is tried again.
pub fn save_failure() -> AnyView {
    let project = use_project();
    let cause = RwSignal::new(None::<String>);
    effect(move || match project.autosave.status.get() {
        SaveStatus::Failed(failure) => cause.set(Some(failure)),
        SaveStatus::Saved => cause.set(None),
        SaveStatus::Saving => {}
    });
    // Whoever comes back to the page may have made room.
    let returning = window_event_listener(leptos::ev::focus, move |_| project.autosave.retry());
    on_cleanup(move || returning.remove());
    let banner = move || {
        view! {
            <div class="banner problem" role="alert">
                <p>
                    "Your work is not being saved: " {move || cause.get()}
                    ". You can keep working, and download the project file to keep it."
                </p>
                {button("Download the project file", move || project_file::project(project))}
                {button("Try again", move || project.autosave.save())}
            </div>
        }
        .into_any()
    };
    when(move || cause.read().is_some(), banner)
}
