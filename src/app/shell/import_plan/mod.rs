//! The dialog that shows the plan of an import, and lets the person correct it.

mod files;
mod pairs;
mod proposal;
mod values;

use crate::import::{self, MaskUse};
use crate::platform::words::counted;
use crate::project::{ShownImport, use_project};
use crate::widgets::{DialogStyle, button, choice, modal, nothing, primary, switch};
use leptos::prelude::*;
use proposal::Proposal;
use std::sync::Arc;

const USES: [(bool, &str); 2] = [(false, "Labels, to learn from"), (true, "Ground truth, only to compare with")];

pub fn view() -> AnyView {
    let project = use_project();
    let is_ground_truth = RwSignal::new(false);
    let case = move || (project.pending_import.get(), project.document.classes.get());
    let body = switch(case, move |(shown, _)| shown.map_or_else(nothing, |shown| form(shown, is_ground_truth)));
    modal("Check the import", DialogStyle::Wide, move || project.pending_import.set(None), body)
}

fn form(ShownImport(pending): ShownImport, is_ground_truth: RwSignal<bool>) -> AnyView {
    let project = use_project();
    let close = move || project.pending_import.set(None);
    let cancel = button("Cancel", close);
    let files = files::view(&pending);
    let proposal = pending.values.clone().and_then(|set| Proposal::new(set, project.document.classes.get()));
    let proposal = match proposal {
        Ok(proposal) => Arc::new(proposal),
        Err(error) => {
            return view! {
                {files}
                <p class="fault" role="alert">
                    "These masks cannot be used: "
                    {error.to_string()}
                    "."
                </p>
                <div class="actions">{cancel}</div>
            }
            .into_any();
        }
    };
    let matching = RwSignal::new(proposal.matching.clone());
    let has_masks = !pending.masks.is_empty();
    let masks = has_masks.then(|| {
        view! { <div class="plan-masks">{pairs::view(&pending, &proposal, matching)} {values::view(&proposal, matching)}</div> }
    });
    let uses = (has_masks && !pending.plan.has_splits)
        .then(|| choice("Use them as", USES, move || is_ground_truth.get(), move |chosen| is_ground_truth.set(chosen)));
    let title = match pending.plan.images.len() {
        _ if has_masks => format!("Import {}", counted(pending.masks.len(), "mask")),
        0 => format!("Import {}", counted(pending.plan.classes.len(), "label")),
        count => format!("Add {}", counted(count, "image")),
    };
    let confirm = move || {
        let matching = matching.get();
        let is_ground_truth = is_ground_truth.get() && !pending.plan.has_splits;
        let masks = MaskUse { new_classes: proposal.new_classes(&matching), matching, is_ground_truth };
        match import::carry_out(project, &pending, &masks) {
            Ok(()) => close(),
            Err(error) => project.notices.refuse(format!("That cannot be added: {error}.")),
        }
    };
    view! {
        {files}
        {masks}
        <div class="actions plan-actions">
            // A correction may still be on its way.
            {uses}<span class="spacer"></span>{cancel}
            <fieldset disabled=move || project.tasks.has_essential_work()>{primary(title, confirm)}</fieldset>
        </div>
    }
    .into_any()
}
