//! Labelled samples beside what the classifier makes of them, to be corrected in place.

use super::{evaluation, paged};
use crate::actions;
use crate::draw::thumbnails;
use crate::state::{Tab, app};
use crate::widgets::{self, card, hint, switch};
use leptos::prelude::*;
use textonic::labels::{ClassId, IGNORED, Label};
use textonic::learn::confusion::percent;
use textonic::learn::evaluation::{Evaluation, Outcome};
use textonic::project::Paint;

/// A list that shows a sample's label and sets it directly.
pub fn label_choice(sample: u32) -> AnyView {
    let classes = app().classes.get_untracked().into_iter().map(|class| (Some(class.id), class.name));
    let options: Vec<(Option<ClassId>, String)> =
        [(None, "No label".into())].into_iter().chain(classes).chain([(Some(IGNORED), "Ignored".into())]).collect();
    let label = move || app().labels.read().get(sample as usize).copied().flatten().map(|label| label.class);
    let choose = move |class: Option<ClassId>| {
        actions::label(
            &[sample],
            Label::direct(class.unwrap_or(IGNORED)),
            if class.is_some() { Paint::Replace } else { Paint::Erase },
            None,
        )
    };
    widgets::bare_choice("Label", options, label, choose)
}

pub fn picture(sample: u32) -> AnyView {
    let name = app().title_of_sample(sample);
    let show = move || {
        actions::focus(sample);
        actions::show_tab(Tab::Label);
    };
    widgets::tile_button(&name, thumbnails::sample(sample), show)
}

pub fn samples(evaluation: &Evaluation, outcomes: Vec<Outcome>) -> AnyView {
    let Some(library) = app().library.get_untracked().filter(|_| !outcomes.is_empty()) else {
        return hint("No sample lies mostly in this cell: these are pixels along borders.");
    };
    let ids: Vec<ClassId> = evaluation.classes.iter().map(|class| class.id).collect();
    let is_of_truth = evaluation.is_of_test_set();
    let item = move |outcome: &Outcome| {
        let sample = library.sample_index.sample(outcome.patch_ref);
        let said =
            format!("{} {}", app().class_name(ids[usize::from(outcome.predicted)]), percent(Some(outcome.confidence)));
        let truth = || hint(format!("Truth: {}", app().class_name(ids[usize::from(outcome.truth)])));
        view! {
            <li>
                {picture(sample)}<small title=said.clone()>{said.clone()}</small>
                {if is_of_truth { truth() } else { label_choice(sample) }}
            </li>
        }
    };
    paged(12, outcomes.len(), move |count| {
        view! { <ul class="review">{outcomes.iter().take(count).map(&item).collect_view()}</ul> }.into_any()
    })
}

pub fn doubts() -> AnyView {
    let list = |(evaluation, _): (Option<textonic::Result<std::sync::Arc<Evaluation>>>, _)| {
        let Some(Ok(evaluation)) = evaluation else { return ().into_any() };
        let doubted: Vec<Outcome> =
            evaluation.outcomes.iter().filter(|one| one.truth != one.predicted).copied().collect();
        let (title, reading) = match evaluation.is_of_test_set() {
            true => ("Where it differs from the ground truth", "then the truth"),
            false => ("Labels that the classifier doubts", "then your label, which you can change here"),
        };
        card(
            title,
            match doubted.is_empty() {
                true => hint("None: it agrees with every label that it was tested on."),
                false => view! {
                    {hint(
                        format!(
                            "The surest objection comes first. Under each is the classifier's answer, and {reading}. \
                             Click a picture to see it in its image.",
                        ),
                    )}
                    {samples(&evaluation, doubted)}
                }
                .into_any(),
            },
        )
    };
    switch(|| (evaluation(), app().classes.get()), list)
}
