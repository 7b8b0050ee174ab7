//! The ways in which the app does part of the labelling, and what it has suggested.

use super::state::use_tab;
use crate::actions::{guide, proposals, suggestions};
use crate::parts::dialog::dialog;
use crate::platform::words::counted;
use crate::project::{OpenProject, use_project};
use crate::widgets::{DialogStyle, button, choice, hint, primary, when};
use leptos::prelude::*;
use std::ops::RangeInclusive;
use textonic::labels::Origin;

const ROUND_SIZES: [usize; 5] = [50, 100, 200, 500, 1000];
const PROPOSAL_COUNTS: RangeInclusive<usize> = 2..=12;

fn round_size() -> AnyView {
    let size = use_project().view.round_size;
    let options =
        [(None, "Automatic".into())].into_iter().chain(ROUND_SIZES.map(|size| (Some(size), size.to_string())));
    choice("Samples in a round", options, move || size.get(), move |chosen| size.set(chosen))
}

fn way(button: AnyView, meaning: &'static str) -> AnyView {
    view! { <li>{button}{hint(meaning)}</li> }.into_any()
}

pub fn dialog_view() -> AnyView {
    let project = use_project();
    let count = RwSignal::new(4);
    let starting = move |act: fn(OpenProject, usize)| {
        move || {
            let count = count.get();
            project.view.close_dialog();
            act(project, count);
        }
    };
    let classes = project.document.classes.get();
    let mut ways = vec![way(
        primary("Guide me", starting(|project, _| guide::begin(project))),
        "Asks about one group at a time, first for an overview and then where the model is in doubt, and says when to stop.",
    )];
    if classes.len() >= 2 {
        ways.push(way(
            button("Suggest what to label", starting(|project, _| guide::suggest(project))),
            "One round of questions about what is most in doubt.",
        ));
        ways.push(way(
            button("Label the easy ones", starting(|project, _| suggestions::label_easy(project))),
            "Suggests labels where two views of the samples agree. You accept them or not.",
        ));
    }
    ways.push(way(
        button("Propose classes", starting(proposals::classes)),
        "Cuts the map into clusters, for you to name.",
    ));
    ways.push(way(
        button("Propose ordered grades", starting(proposals::grades)),
        "For a quality that changes gradually, from coarse to fine.",
    ));
    if proposals::grade_ids(&classes).len() >= 2 {
        let reverse = starting(|project, _| proposals::reverse_grades(project));
        ways.push(way(button("Reverse the grades", reverse), "Numbers them from the other end."));
    }
    let counts = PROPOSAL_COUNTS.map(|count| (count, count.to_string()));
    let body = view! {
        <ul class="ways">{ways}</ul>
        <div class="fields">
            {choice("Classes or grades to propose", counts, move || count.get(), move |chosen| count.set(chosen))}
            {(classes.len() >= 2).then(round_size)}
        </div>
    };
    dialog("Help me label", DialogStyle::Normal, body.into_any())
}

/// Those that wait to be accepted, if there are any.
pub fn suggestions() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let suggested =
        Memo::new(move |_| project.labels.shown().iter().filter(|label| label.origin == Origin::Suggested).count());
    let settling = move |act: fn(OpenProject)| {
        move || {
            tab.focus_canvas();
            act(project);
        }
    };
    let pending = move || {
        view! {
            <div class="suggestions">
                <span>{move || counted(suggested.get(), "suggested label")}</span>
                {primary("Accept", settling(suggestions::accept))}
                {button("Clear", settling(suggestions::clear))}
            </div>
        }
        .into_any()
    };
    when(move || suggested.get() > 0, pending)
}
