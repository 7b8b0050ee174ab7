//! The model's class for each whole image that has no label.

use super::{paged, review};
use crate::pipeline::labels;
use crate::state::app;
use crate::widgets::{self, card, cells, counted, hint, switch};
use leptos::prelude::*;
use textonic::labels::Origin;
use textonic::learn::confusion::percent;
use textonic::learn::prediction::Prediction;
use textonic::math::sort_key;

#[derive(Clone, Copy, PartialEq)]
enum Order {
    LeastSure,
    MostSure,
    Name,
}

pub fn view() -> AnyView {
    let order = RwSignal::new(Order::LeastSure);
    let list = |(predictions, order, _): (Option<std::sync::Arc<crate::pipeline::models::Predictions>>, Order, _)| {
        let Some((predictions, library)) = predictions.zip(app().library.get()) else { return hint("Classifying…") };
        let mut samples = labels::samples_where(|label| label.is_none_or(|label| label.origin == Origin::Suggested));
        match order {
            Order::LeastSure => samples.sort_by_cached_key(|&sample| sort_key(predictions[sample as usize].confidence)),
            Order::MostSure => samples.sort_by_cached_key(|&sample| sort_key(-predictions[sample as usize].confidence)),
            Order::Name => samples.sort_by_cached_key(|&sample| app().title(library.image_of(sample))),
        }
        if samples.is_empty() {
            return hint("Every image has a label. Add more images, or apply the model to new ones.");
        }
        let row = move |&sample: &u32| {
            let Prediction { class, confidence } = predictions[sample as usize];
            let name = view! {
                <span class="named">
                    {review::picture(sample)}
                    <span>
                        {textonic::exchange::names::file_name(&app().title(library.image_of(sample))).to_owned()}
                    </span>
                </span>
            };
            vec![
                name.into_any(),
                app().class(class).as_ref().map(widgets::class_tag).into_any(),
                percent(Some(confidence)).into_any(),
                review::label_choice(sample),
            ]
        };
        let count = hint(format!("{} without a label.", counted(samples.len(), "image")));
        let table = paged(10, samples.len(), move |count| {
            widgets::table(
                "Predictions",
                cells(["Image", "Class", "Confidence", "Your label"]),
                samples.iter().take(count).map(&row).collect(),
            )
        });
        view! {
            {count}
            {table}
        }
        .into_any()
    };
    let orders = vec![
        (Order::LeastSure, "Least confident first"),
        (Order::MostSure, "Most confident first"),
        (Order::Name, "By name"),
    ];
    card(
        "Predictions",
        view! {
            <div class="actions">
                {widgets::bare_choice("Order", orders, move || order.get(), move |chosen| order.set(chosen))}
                {widgets::button("Download predictions", crate::exports::predictions)}
            </div>
            {switch(move || (app().predictions.get(), order.get(), app().classes.get()), list)}
        }
        .into_any(),
    )
}
