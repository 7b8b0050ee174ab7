//! The buttons by which the app does part of the labelling.

use crate::actions::{guide, proposals, suggestions};
use crate::platform::words::counted;
use crate::project::use_project;
use crate::widgets::{bare_choice, button, choice, disclosure, switch, when};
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

/// `count` is how many classes or grades to propose.
fn offers(has_two_classes: bool, count: RwSignal<usize>) -> AnyView {
    let project = use_project();
    let counts = PROPOSAL_COUNTS.map(|count| (count, count.to_string()));
    let propose = view! {
        <div class="pair">
            {button("Propose classes", move || proposals::classes(project, count.get()))}
            {bare_choice("How many", counts, move || count.get(), move |chosen| count.set(chosen))}
        </div>
    }
    .into_any();
    let grades = button("Propose ordered grades", move || proposals::grades(project, count.get()));
    let guide_me = button("Guide me", move || guide::begin(project));
    if !has_two_classes {
        return [propose, guide_me, disclosure("More ways", grades)].into_any();
    }
    let has_grades = move || proposals::grade_ids(&project.document.classes.read()).len() >= 2;
    let reverse = move || button("Reverse the grades", move || proposals::reverse_grades(project));
    view! {
        {button("Suggest what to label", move || guide::suggest(project))}
        {button("Label the easy ones", move || suggestions::label_easy(project))}
        {disclosure("More ways", [guide_me, propose, grades, when(has_grades, reverse), round_size()].into_any())}
    }
    .into_any()
}

pub fn view() -> AnyView {
    let project = use_project();
    let count = RwSignal::new(4);
    let suggested =
        Memo::new(move |_| project.labels.shown().iter().filter(|label| label.origin == Origin::Suggested).count());
    let pending = move || {
        view! {
            <div class="suggestions">
                <span>{move || counted(suggested.get(), "suggested label")}</span>
                <div class="pair">
                    {button("Accept", move || suggestions::accept(project))}
                    {button("Clear", move || suggestions::clear(project))}
                </div>
            </div>
        }
        .into_any()
    };
    let has_suggestions = move || suggested.get() > 0;
    let has_two_classes = move || project.document.classes.read().len() >= 2;
    view! {
        <div class="helpers">
            {when(has_suggestions, pending)}
            {switch(has_two_classes, move |has_two_classes| offers(has_two_classes, count))}
        </div>
    }
    .into_any()
}
