//! What can happen anywhere on the page: files are dropped or pasted, the tab is closed, an update arrives.

use crate::platform::browser;
use crate::workspace::Workspace;
use leptos::ev;
use leptos::prelude::*;
use wasm_bindgen::JsCast;
use wasm_bindgen::closure::Closure;
use web_sys::{ClipboardEvent, DataTransfer};

/// Returns whether files are being dragged over the page.
pub fn accept_files(workspace: Workspace) -> ReadSignal<bool> {
    let (is_dragging, set_dragging) = signal(false);
    let take = move |transfer: Option<DataTransfer>| {
        if let Some(transfer) = transfer.filter(browser::has_files) {
            workspace.add_files(browser::files_in(&transfer));
        }
    };
    window_event_listener(ev::dragover, move |event| {
        event.prevent_default();
        set_dragging.set(event.data_transfer().as_ref().is_some_and(browser::has_files));
    });
    window_event_listener(ev::dragleave, move |event| {
        let has_left_the_window = event.related_target().is_none();
        if has_left_the_window {
            set_dragging.set(false);
        }
    });
    window_event_listener(ev::drop, move |event| {
        event.prevent_default();
        set_dragging.set(false);
        take(event.data_transfer());
    });
    window_event_listener(ev::paste, move |event| take(event.unchecked_ref::<ClipboardEvent>().clipboard_data()));
    is_dragging
}

/// Has the browser ask before it closes a tab with unsaved work.
pub fn guard_unsaved_work(workspace: Workspace) {
    window_event_listener(ev::beforeunload, move |event| {
        let project = workspace.project();
        if project.tasks.has_essential_work() || (!project.autosave.is_saved() && project.document.has_images()) {
            event.prevent_default();
        }
    });
}

pub fn announce_updates(workspace: Workspace) {
    let announce = async move {
        // The project that stands in until then would take the notice with it.
        workspace.started().await;
        let notices = workspace.project().notices;
        notices.tell("A new version of Textonic is ready. It starts once all its tabs have been closed.");
    };
    browser::watch_for_update(Closure::once_into_js(move || workspace.tasks.in_background(announce)));
}
