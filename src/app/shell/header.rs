//! The top bar: the project, the tabs, Fast or Accurate, undo, the save state and the ways in and out.

use super::speed;
use crate::actions::history;
use crate::actions::navigation::show_tab;
use crate::platform::{browser, keyboard};
use crate::project::{Dialog, OpenProject, Tab};
use crate::stages::document::DocumentState;
use crate::store::autosave::SaveStatus;
use crate::widgets::{Picker, each, icon, icon_button, icons};
use crate::workspace::Workspace;
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;

fn tab_button(workspace: Workspace, tab: Tab) -> AnyView {
    let is_shown = move || workspace.page.tab.get() == tab;
    let name = move || match tab {
        Tab::Label if workspace.project().document.finds_defects() => "Defects".into(),
        Tab::Label if !workspace.project().document.has_images() => "Start".into(),
        _ => tab.to_string(),
    };
    let on_key = move |event: KeyboardEvent| {
        if let Some([step, 0]) = keyboard::arrow(&event.key()) {
            let tabs = workspace.project().tabs();
            let place = tabs.iter().position(|&own| own == tab).unwrap_or(0);
            let next = tabs[(place as i32 + step).rem_euclid(tabs.len() as i32) as usize];
            show_tab(workspace.project(), next);
            browser::focus(&format!("#tab-{next}"));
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
            on:click=move |_| show_tab(workspace.project(), tab)
            on:keydown=on_key
        >
            {name}
        </button>
    }
    .into_any()
}

/// `next_step` gives the title of what `act` would undo or redo.
fn history_button(
    workspace: Workspace,
    verb: &'static str,
    outline: &'static str,
    next_step: fn(&DocumentState) -> Option<String>,
    act: fn(OpenProject),
) -> AnyView {
    let next_step = Memo::new(move |_| next_step(&workspace.project().document));
    view! {
        <button
            type="button"
            class="quiet"
            aria-label=verb
            title=move || next_step.get().map_or(verb.into(), |step| format!("{verb}: {step}"))
            disabled=move || next_step.read().is_none()
            on:click=move |_| act(workspace.project())
        >
            {icon(outline)}
        </button>
    }
    .into_any()
}

fn save_state(workspace: Workspace) -> AnyView {
    let state = move || match workspace.project().autosave.status.get() {
        SaveStatus::Saved => "Saved",
        SaveStatus::Saving => "Saving",
        SaveStatus::Failed(_) => "Failed",
    };
    let has_nothing_to_save = move || {
        let project = workspace.project();
        project.autosave.is_saved() && !project.document.has_images()
    };
    view! {
        <span class="save-state" data-testid="save-state" data-state=state class:hidden=has_nothing_to_save>
            {state}
        </span>
    }
    .into_any()
}

fn commands(workspace: Workspace) -> AnyView {
    let open = move |dialog| workspace.project().view.open(dialog);
    let add_face = view! {
        {icon(icons::PLUS)}
        <span>"Add"</span>
    };
    let add = move |files| workspace.add_picked(files);
    view! {
        <div class="commands">
            {history_button(workspace, "Undo", icons::UNDO, DocumentState::undo_title, history::undo)}
            {history_button(workspace, "Redo", icons::REDO, DocumentState::redo_title, history::redo)}
            {icon_button(icons::SLIDERS, "Settings", move || open(Dialog::Settings))}
            {icon_button(icons::HELP, "Keys", move || open(Dialog::Keys))}
            {Picker::files("Add images").test_id("add-images").view(add_face, add)}
            <button
                type="button"
                class="primary"
                class:hidden=move || !workspace.project().document.has_images()
                on:click=move |_| open(Dialog::Export)
            >
                "Export"
            </button>
        </div>
    }
    .into_any()
}

pub fn view(workspace: Workspace) -> AnyView {
    let show_projects = move |_| workspace.project().view.open(Dialog::Projects);
    view! {
        <header>
            <button type="button" class="skip" on:click=|_| browser::focus("main .pane, main .example, main .primary")>
                "Skip to the work"
            </button>
            <div class="identity">
                <h1>
                    <img src="icon.svg" alt="" width="22" height="22" />
                    <span>"Textonic"</span>
                </h1>
                <button type="button" class="quiet project" title="Projects" on:click=show_projects>
                    {move || workspace.project().store.name()}
                </button>
                {save_state(workspace)}
            </div>
            <div class="tabs" role="tablist" aria-label="Screens">
                {each(move || workspace.project().tabs().to_vec(), move |tab| tab_button(workspace, tab))}
            </div>
            <div class="controls">{speed::view(workspace)}{commands(workspace)}</div>
        </header>
    }
    .into_any()
}
