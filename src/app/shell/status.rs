//! The bottom line with progress and Cancel, and the notices above it.

use crate::platform::activity::{self, activity};
use crate::platform::notices::{self, Notice};
use crate::state::{Dialog, app};
use crate::store::saving::{self, Status, saving};
use crate::widgets::{self, button, counted, grouped, icon_button, icons, when};
use leptos::prelude::*;

pub fn view() -> impl IntoView {
    let shown = Memo::new(|_| {
        activity()
            .running
            .read()
            .iter()
            .find(|one| !one.stage.is_empty())
            .map(|one| (one.stage.clone(), one.done, one.total))
    });
    let words = move || {
        shown.get().map(|(stage, done, total)| {
            if total > 1 { format!("{stage} {}/{}", grouped(done), grouped(total)) } else { format!("{stage}…") }
        })
    };
    let share = move || shown.get().map_or(0.0, |(_, done, total)| done as f64 / total.max(1) as f64);
    let progress = move || {
        view! {
            <progress aria-label="Progress" value=share></progress>
            <span class="stage">{words}</span>
            {button("Cancel", activity::cancel)}
        }
        .into_any()
    };
    let stopped = || {
        view! {
            <span>"Stopped before it was finished."</span>
            {button("Resume", activity::resume)}
        }
        .into_any()
    };
    let patches = || {
        app()
            .library
            .read()
            .as_ref()
            .filter(|library| library.config.unit.is_patch())
            .map(|library| format!(" · {}", counted(library.sample_index.count(), "patch")))
    };
    let caution = || widgets::link("Storage is not guaranteed", widgets::opener(Dialog::Projects));
    let ids = || notices::notices().read().iter().map(|notice| notice.id).collect::<Vec<_>>();
    view! {
        <footer>
            <div class="work">
                {when(move || shown.read().is_some(), progress)}
                {when(move || shown.read().is_none() && !activity().stopped.read().is_empty(), stopped)}
            </div>
            {when(|| saving().is_persistent.get() == Some(false), caution)}
            <span class="totals">
                <span data-testid="image-count">{|| counted(app().listed.read().len(), "image")}</span>
                {patches}
            </span>
            <div class="notices" aria-live="polite">
                {widgets::each(ids, notice)}
            </div>
        </footer>
    }
}

fn notice(id: u64) -> AnyView {
    const MAX_LINES: usize = 500;
    let found = notices::notices().read().iter().find(|notice| notice.id == id).cloned();
    let Some(Notice { text, details, is_problem, action, .. }) = found else { return widgets::nothing() };
    let more = (details.len() > MAX_LINES).then(|| format!("and {} more", grouped(details.len() - MAX_LINES)));
    let lines =
        details.into_iter().take(MAX_LINES).chain(more).map(|line| view! { <li>{line}</li> }).collect::<Vec<_>>();
    view! {
        <div class="notice" class:problem=is_problem role=if is_problem { "alert" } else { "status" }>
            <div>
                <p>{text}</p>
                {(!lines.is_empty()).then(|| view! { <ul tabindex="0">{lines}</ul> })}
            </div>
            {action
                .map(|(name, act)| button(
                    name,
                    move || {
                        notices::dismiss(id);
                        act();
                    },
                ))}
            {icon_button(icons::CLOSE, "Dismiss", move || notices::dismiss(id))}
        </div>
    }
    .into_any()
}

/// Stays across the top for as long as work is not being saved.
pub fn save_failure() -> AnyView {
    let cause = RwSignal::new(None::<String>);
    widgets::effect(move || match saving().status.get() {
        Status::Failed(failure) => cause.set(Some(failure)),
        Status::Saved => cause.set(None),
        Status::Saving => {}
    });
    when(
        move || cause.read().is_some(),
        move || {
            view! {
                <div class="banner problem" role="alert">
                    <p>
                        "Your work is not being saved: " {move || cause.get()}
                        ". You can keep working, and download the project file to keep it."
                    </p>
                    {button("Download the project file", crate::exports::project)}
                    {button("Try again", saving::retry)}
                </div>
            }
            .into_any()
        },
    )
}
