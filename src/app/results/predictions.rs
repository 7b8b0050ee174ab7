//! The model's class for each whole image that has no label.

use super::review;
use super::state::use_tab;
use crate::exports::results;
use crate::platform::words::{counted, grouped};
use crate::project::use_project;
use crate::widgets::{bare_choice, button, card, cells, hint, paged_by, prediction_cells, switch, table};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::exchange::names::file_name;
use textonic::learn::prediction::Prediction;
use textonic::text::CountingOrder;

const PAGE: usize = 10;

#[derive(Clone, Copy, PartialEq)]
enum Order {
    LeastSure,
    MostSure,
    Name,
}

const ORDERS: [(Order, &str); 3] =
    [(Order::LeastSure, "Least confident first"), (Order::MostSure, "Most confident first"), (Order::Name, "By name")];

pub fn view() -> AnyView {
    let project = use_project();
    let order = RwSignal::new(Order::LeastSure);
    let tab = use_tab();
    let case = move || {
        let lists = tab.lists(project);
        (lists.predictions, lists.unlabelled, order.get(), project.document.classes.get())
    };
    let body = view! {
        <div class="actions">
            {bare_choice("Order", ORDERS, move || order.get(), move |chosen| order.set(chosen))}
            {button("Download predictions", move || results::predictions(project))}
        </div>
        {switch(
            case,
            |(predictions, samples, order, _)| {
                predictions.map_or_else(|| hint("Classifying…"), |all| list(all, samples.to_vec(), order))
            },
        )}
    };
    card("Predictions", body.into_any())
}

fn list(predictions: Arc<Vec<Prediction>>, mut samples: Vec<u32>, order: Order) -> AnyView {
    let project = use_project();
    if samples.is_empty() {
        return hint("Every image has a label. Add more images, or apply the model to new ones.");
    }
    let confidence = |sample: &u32| predictions[*sample as usize].known_confidence();
    match order {
        Order::LeastSure => samples.sort_by(|a, b| confidence(a).total_cmp(&confidence(b))),
        Order::MostSure => samples.sort_by(|a, b| confidence(b).total_cmp(&confidence(a))),
        Order::Name => samples.sort_by_cached_key(|&sample| CountingOrder::of(&project.title_of_sample(sample))),
    }
    let unknown = match samples.iter().filter(|&&sample| predictions[sample as usize].is_unknown).count() {
        0 => String::new(),
        count => format!(", {} of them unknown: far from all that you labelled", grouped(count)),
    };
    let count = hint(format!("{} without a label{unknown}.", counted(samples.len(), "image")));
    let row = move |&sample: &u32| {
        let prediction = predictions[sample as usize];
        let class = project.document.class(prediction.class);
        let (answer, detail) = class.map(|class| prediction_cells(prediction, &class)).unzip();
        let name = file_name(&project.title_of_sample(sample)).to_owned();
        vec![
            view! { <span class="named">{review::picture(sample)}<span>{name}</span></span> }.into_any(),
            answer.into_any(),
            detail.into_any(),
            review::label_choice(sample),
        ]
    };
    let rows = paged_by(use_tab().place.predictions_shown, PAGE, samples.len(), move |count| {
        let head = cells(["Image", "Class", "Confidence", "Your label"]);
        table("Predictions", head, samples.iter().take(count).map(&row).collect())
    });
    [count, rows].into_any()
}
