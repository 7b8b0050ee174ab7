//! The top bar: the project, the tabs, undo, the save state and the ways in and out.

use crate::state::{self, Dialog, Tab, app};
use crate::store::projects::session;
use crate::store::saving::{Status, saving};
use crate::widgets::{self, icon, icon_button, icons, opener};
use crate::{actions, import};
use leptos::prelude::*;
use strum::VariantArray;

fn tab(tab: Tab) -> impl IntoView {
    let is_shown = move || app().tab.get() == tab;
    let on_key = move |event: leptos::ev::KeyboardEvent| {
        if let Some([step, 0]) = crate::draw::pane::arrow(&event.key()) {
            let next = Tab::VARIANTS[(tab as i32 + step).rem_euclid(Tab::VARIANTS.len() as i32) as usize];
            actions::show_tab(next);
            crate::platform::browser::focus(&format!("#tab-{next}"));
        }
    };
    view! {
        <button
            type="button"
            role="tab"
            id=format!("tab-{tab}")
            aria-controls="screen"
            aria-selected=move || is_shown().to_string()
            tabindex=move || if is_shown() { "0" } else { "-1" }
            on:click=move |_| actions::show_tab(tab)
            on:keydown=on_key
        >
            {<&str>::from(tab)}
        </button>
    }
}

fn history_button(index: usize) -> impl IntoView {
    let (verb, outline, act): (_, _, fn()) =
        if index == 0 { ("Undo", icons::UNDO, state::undo) } else { ("Redo", icons::REDO, state::redo) };
    let step = move || app().history.read().titles()[index].take();
    let title = move || step().map_or(verb.into(), |step| format!("{verb}: {step}"));
    view! {
        <button
            type="button"
            class="quiet"
            aria-label=verb
            title=title
            disabled=move || step().is_none()
            on:click=move |_| act()
        >
            {icon(outline)}
        </button>
    }
}

pub fn view() -> impl IntoView {
    let state = || match saving().status.get() {
        Status::Saved => "Saved",
        Status::Saving => "Saving",
        Status::Failed(_) => "Failed",
    };
    let is_empty = || app().listed.read().is_empty();
    view! {
        <header>
            <div class="identity">
                <h1>
                    <img src="icon.svg" alt="" width="22" height="22" />
                    <span>"Textonic"</span>
                </h1>
                <button
                    type="button"
                    class="quiet project"
                    title="Projects"
                    on:click=move |_| opener(Dialog::Projects)()
                >
                    {|| session().project.read().name.clone()}
                </button>
                <span
                    class="save-state"
                    data-testid="save-state"
                    data-state=state
                    class:hidden=move || is_empty() && state() == "Saved"
                >
                    {state}
                </span>
            </div>
            <div class="tabs" role="tablist" aria-label="Screens">
                {Tab::VARIANTS.iter().copied().map(tab).collect_view()}
            </div>
            <div class="commands">
                {history_button(0)}{history_button(1)}
                {icon_button(icons::SLIDERS, "Settings", opener(Dialog::Settings))}
                {icon_button(icons::HELP, "Keys", opener(Dialog::Keys))}
                {widgets::picker(
                    view! {
                        {icon(icons::PLUS)}
                        <span>"Add"</span>
                    },
                    "Add images",
                    Some("add-images"),
                    false,
                    import::add_files,
                )} <button type="button" class="primary" disabled=is_empty on:click=move |_| opener(Dialog::Export)()>
                    "Export"
                </button>
            </div>
        </header>
    }
}
