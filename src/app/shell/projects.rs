//! The list of projects, and the notice that another tab has this one.

use crate::exports::project_file;
use crate::parts::dialog::dialog;
use crate::platform::browser;
use crate::platform::lock::IfHeld;
use crate::platform::reactive::effect;
use crate::platform::words::counted;
use crate::project::{Dialog, use_project};
use crate::store::autosave::SaveStatus;
use crate::store::listing::Listing;
use crate::widgets::{DialogStyle, Picker, button, each, hint, icon_button, icons, modal, primary, text_box, when};
use crate::workspace::Workspace;
use leptos::prelude::*;
use wasm_bindgen::JsValue;

fn row(workspace: Workspace, listing: Listing) -> AnyView {
    let date = js_sys::Date::new(&listing.updated.into()).to_locale_string("default", &JsValue::UNDEFINED);
    let facts = format!("{} · changed {date}", counted(listing.images, "image"));
    let name = listing.name.clone();
    let is_open = listing.id == use_project().store.listing().id;
    let listing = StoredValue::new(listing);
    let question = format!("Delete \"{name}\" with its images and labels? This cannot be undone.");
    let delete = move || {
        if browser::confirm(&question) {
            workspace.delete(listing.get_value());
        }
    };
    let open = if is_open {
        view! { <span class="hint">"In use"</span> }.into_any()
    } else {
        button("Open", move || workspace.open(listing.get_value(), IfHeld::GiveUp))
    };
    view! {
        <li>
            <div>
                <strong>{name.clone()}</strong>
                <small>{facts}</small>
            </div>
            {open}
            {icon_button(icons::BIN, format!("Delete {name}"), delete)}
        </li>
    }
    .into_any()
}

fn storage_hints() -> AnyView {
    let project = use_project();
    let promise = move || match project.store.database.is_persistent.get() {
        Some(true) => hint("Projects are saved in this browser, which has promised to keep them."),
        _ => hint(
            "Projects are saved in this browser. It has not agreed to keep them for good, and may clear them when \
             space runs short, so download the project file of any that matters.",
        ),
    };
    let cache_error = move || {
        let error = project.cache.error.get()?;
        Some(hint(format!("Features and models are not being kept, so this project will open more slowly: {error}.")))
    };
    view! {
        {promise}
        {cache_error}
    }
    .into_any()
}

pub fn view(workspace: Workspace) -> AnyView {
    let project = use_project();
    workspace.page.database.ask_to_persist();
    // A save can change this project's entry.
    effect(move || {
        if project.autosave.status.get() != SaveStatus::Saving {
            workspace.refresh_list();
        }
    });
    // Rows of an earlier visit would keep their old counts and dates.
    workspace.stored.write().clear();
    let rename = move |name: &str| {
        project.store.set_name(name);
        project.autosave.save();
        Ok(())
    };
    let open_files = move |files| {
        project.view.close_dialog();
        workspace.add_picked(files);
    };
    let body = view! {
        {text_box("This project's name", "", move || project.store.name(), rename)}
        <ul class="rows">{each(move || workspace.stored.get(), move |listing| row(workspace, listing))}</ul>
        <div class="actions">
            {primary("New project", move || workspace.create())}
            {Picker::files("Open a project file").view("Open a project file", open_files)}
            {button("Examples", move || project.view.open(Dialog::Examples))}
            {button("Download this one", move || project_file::project(project))}
        </div>
        {storage_hints()}
    };
    dialog("Projects", DialogStyle::Normal, body.into_any())
}

pub fn elsewhere(workspace: Workspace) -> AnyView {
    let project = use_project();
    let words = format!(
        "\"{}\" is open in another tab. Only one tab can work on a project, so that neither overwrites the other.",
        project.store.name()
    );
    let has_failed = move || matches!(project.autosave.status.get(), SaveStatus::Failed(_));
    let body = view! {
        <p>{words}</p>
        <div class="actions">
            {primary("Work on it here", move || workspace.open(project.store.listing(), IfHeld::TakeOver))}
            {button("Start a new project", move || workspace.create())}
            {when(has_failed, move || button("Download my unsaved version", move || project_file::project(project)))}
        </div>
    };
    modal("Open in another tab", DialogStyle::Blocking, || (), body.into_any())
}
