//! The guide's question, and its learning curve.

use crate::actions::guide;
use crate::draw::chart::{Chart, Series, Tick};
use crate::project::use_project;
use crate::widgets::{button, hint, nothing, switch};
use leptos::prelude::*;
use textonic::learn::guide::CurvePoint;

pub fn prompt() -> AnyView {
    let project = use_project();
    let place = move || project.guide.read().prompt().map(|now| format!("Question {} of {}. ", now.number, now.total));
    view! {
        <p class="question">
            <strong>{place}</strong>
            "What do most of these show? Press its number, or name a new class."
        </p>
        {button("Skip", move || guide::skip(project))}
        {button("Stop", move || guide::stop(project))}
    }
    .into_any()
}

/// When the model already knows the answers and little changes any more, it is time to stop.
pub fn learning_curve() -> AnyView {
    let project = use_project();
    switch(move || project.guide.read().curve().to_vec(), plot)
}

fn plot(points: Vec<CurvePoint>) -> AnyView {
    let Some(last) = points.last() else { return nothing() };
    let known = points.iter().map(|point| [point.decisions as f32, point.known]);
    let changed = points.iter().filter_map(|point| Some([point.decisions as f32, point.changed?]));
    let tick = |count: usize| Tick { value: count as f32, text: count.to_string() };
    let chart = Chart {
        x_title: "questions",
        x_ticks: [0, last.decisions / 2, last.decisions].map(tick).into(),
        y_max: 1.0,
        series: vec![
            Series::first("Answers the model already knew", known),
            Series::second("Change in the result", changed),
        ],
    };
    let advice = if last.has_converged() {
        "The result has almost stopped changing. This is a good time to stop."
    } else {
        "Go on until the change is near zero."
    };
    view! {
        <details class="disclosure curve" open>
            <summary>"Learning curve"</summary>
            {chart.view()}
            {hint(advice)}
        </details>
    }
    .into_any()
}
