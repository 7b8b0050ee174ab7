//! The page as a whole. Its frame stays, and the screen and the dialogs are built anew for each project.

use super::{export, header, import_plan, keys, listeners, projects, scale, settings, status, welcome};
use crate::draw::surface::Screen;
use crate::parts::apply::Applied;
use crate::parts::dialog::dialog;
use crate::platform::browser;
use crate::platform::reactive::effect;
use crate::project::{Dialog, Tab, use_project};
use crate::widgets::{DialogStyle, nothing, switch, when};
use crate::workspace::Workspace;
use crate::{compare, defects, label, live, measure, results};
use leptos::prelude::*;

pub fn page(workspace: Workspace) -> impl IntoView {
    provide_context(Screen::new());
    keys::listen(workspace);
    listeners::guard_unsaved_work(workspace);
    listeners::announce_updates(workspace);
    let is_dragging = listeners::accept_files(workspace);
    let is_busy = Memo::new(move |_| workspace.tasks.is_busy() || workspace.project().tasks.is_busy());
    // It lasts until what the network has made is on the screen.
    let is_refining = Memo::new(move |was_refining: Option<&bool>| {
        let refinement = workspace.project().refinement;
        refinement.is_working() || (was_refining == Some(&true) && refinement.is_complete.get() && is_busy.get())
    });
    view! {
        {header::view(workspace)}
        <main aria-busy=move || is_busy.get().to_string() data-refining=move || is_refining.get().then_some("true")>
            {for_each_project(workspace, status::save_failure)}
            <div id="screen" role="tabpanel" aria-labelledby=move || format!("tab-{}", workspace.page.tab.get())>
                {for_each_project(workspace, move || screen(workspace))}
            </div>
        </main>
        {status::view(workspace)}
        {for_each_project(workspace, move || dialogs(workspace))}
        <div class="drop-hint" class:hidden=move || !is_dragging.get()>
            "Drop to add"
        </div>
    }
}

/// Builds `body` anew for each project that opens, with that project as its context.
fn for_each_project(workspace: Workspace, body: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
    let with_context = move |_| {
        let project = workspace.project();
        provide_context(project);
        provide_context(project.notices);
        body()
    };
    switch(move || workspace.opening_number(), with_context)
}

#[derive(Clone, Copy, PartialEq)]
enum Shown {
    Nothing,
    Welcome,
    Defects,
    Tab(Tab),
}

fn screen(workspace: Workspace) -> AnyView {
    let project = use_project();
    // What a tab keeps while another is shown lasts as long as the project.
    provide_context(label::LabelTab::new());
    provide_context(compare::CompareTab::new(project));
    let results = results::ResultsTab::new(project);
    provide_context(results);
    provide_context(measure::MeasureTab::new(project, results));
    provide_context(Applied::default());
    provide_context(defects::DefectsTab::new(project));
    provide_context(live::LiveTab::new(project));
    effect(move || {
        if !project.tabs().contains(&project.view.tab.get()) {
            project.view.tab.set(Tab::Label);
        }
    });
    let shown = move || match project.view.tab.get() {
        _ if !workspace.has_started() => Shown::Nothing,
        tab if tab != Tab::Live && project.document.finds_defects() => Shown::Defects,
        tab if tab == Tab::Live || project.document.has_images() => Shown::Tab(tab),
        _ => Shown::Welcome,
    };
    let shown = Memo::new(move |_| shown());
    // The box that scrolls outlasts its screens.
    effect(move || {
        shown.track();
        browser::element::<web_sys::Element>("#screen").inspect(|screen| screen.set_scroll_top(0));
    });
    switch(
        move || shown.get(),
        move |shown| match shown {
            Shown::Nothing => nothing(),
            Shown::Welcome => welcome::view(workspace),
            Shown::Tab(Tab::Label) => label::view(move |files| workspace.add_picked(files)),
            Shown::Defects => defects::view(move |files| workspace.add_picked(files)),
            Shown::Tab(Tab::Compare) => compare::view(),
            Shown::Tab(Tab::Results) => results::view(),
            Shown::Tab(Tab::Measure) => measure::view(),
            Shown::Tab(Tab::Live) => live::view(),
        },
    )
}

fn dialogs(workspace: Workspace) -> AnyView {
    let project = use_project();
    let chosen = move |chosen: Option<Dialog>| match chosen {
        None => nothing(),
        Some(Dialog::Settings) => settings::view(),
        Some(Dialog::MapOptions) => label::map_options_dialog(),
        Some(Dialog::Helpers) => label::helpers_dialog(),
        Some(Dialog::Inspector) => label::inspector_dialog(),
        Some(Dialog::Class(id)) => label::class_dialog(id),
        Some(Dialog::Export) => export::view(),
        Some(Dialog::Scale) => scale::view(),
        Some(Dialog::Projects) => projects::view(workspace),
        Some(Dialog::Keys) => keys::view(),
        Some(Dialog::Examples) => dialog("Examples", DialogStyle::Wide, welcome::examples(workspace)),
    };
    view! {
        {switch(move || project.view.dialog.get(), chosen)}
        {when(move || project.pending_import.read().is_some(), import_plan::view)}
        {when(move || project.store.is_elsewhere.get(), move || projects::elsewhere(workspace))}
    }
    .into_any()
}
