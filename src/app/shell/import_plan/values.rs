//! The table that matches the values of masks to classes.

use super::proposal::Proposal;
use crate::widgets::{self, bare_choice, cells, checkbox, hint, member_checkbox};
use leptos::prelude::*;
use std::collections::HashSet;
use std::sync::Arc;
use textonic::exchange::mask_classes::Matching;
use textonic::exchange::mask_set::ValueFacts;
use textonic::imaging::mask::MaskValue;
use textonic::labels::ClassId;
use textonic::learn::confusion::percent;

/// From this many rows on, several can be set at once.
const MANY_ROWS: usize = 4;

pub fn view(proposal: &Arc<Proposal>, matching: RwSignal<Matching>) -> AnyView {
    let values = &proposal.set.values;
    let has_many = values.len() >= MANY_ROWS;
    let ticked = RwSignal::new(HashSet::new());
    let set = move |value, class: Option<ClassId>| match class {
        Some(class) => matching.write().insert(value, class),
        None => matching.write().remove(&value),
    };
    let row = |(&value, facts): (&MaskValue, &ValueFacts)| {
        let chosen = move || matching.read().get(&value).copied();
        let name =
            if has_many { member_checkbox(value.to_string(), ticked, value) } else { value.to_string().into_any() };
        let list =
            bare_choice(format!("Class of value {value}"), proposal.options(Some(value)), chosen, move |class| {
                set(value, class);
            });
        let proposal = proposal.clone();
        let colour = move || chosen().and_then(|class| proposal.colour(class)).map(widgets::css);
        vec![
            view! { <span class="tag">{name}{facts.shown.map(widgets::swatch)}</span> }.into_any(),
            percent(Some(facts.share)).into_any(),
            view! { <span class="pair"><span class="swatch" style:background=colour></span>{list}</span> }.into_any(),
        ]
    };
    let at_once = has_many.then(|| {
        let all: HashSet<MaskValue> = values.keys().copied().collect();
        let count = all.len();
        let tick_all = move |is_on| ticked.set(if is_on { all.clone() } else { HashSet::new() });
        let classes = proposal.options(None).into_iter().map(|(class, name)| (Some(class), name));
        let options = [(None, "Set the ticked rows to…".into())].into_iter().chain(classes);
        let set_ticked = move |class: Option<Option<ClassId>>| {
            for (value, class) in ticked.get().into_iter().zip(class.into_iter().cycle()) {
                set(value, class);
            }
            ticked.write().clear();
        };
        view! {
            <div class="actions">
                {checkbox("All rows", move || ticked.read().len() == count, tick_all)}
                <fieldset disabled=move || {
                    ticked.read().is_empty()
                }>{bare_choice("Class of the ticked rows", options, || None, set_ticked)}</fieldset>
            </div>
        }
    });
    let by_number = "No list of classes names these values, so they are matched by number alone. Check each.";
    view! {
        <div class="plan-values">
            {proposal.set.guess.clone().map(hint)} {proposal.is_by_number.then(|| hint(by_number))} {at_once}
            {widgets::table("Mask values", cells(["Value", "Area", "Class"]), values.iter().map(row).collect())}
        </div>
    }
    .into_any()
}
