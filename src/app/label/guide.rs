//! The guide's question, and its learning curve.

use crate::actions::guide;
use crate::draw::chart::{Chart, Series, Tick};
use crate::project::use_project;
use crate::widgets::{button, nothing, switch};
use leptos::prelude::*;
use textonic::learn::confusion::percent;
use textonic::learn::guide::CurvePoint;

fn question(words: &'static str) -> AnyView {
    let guide = use_project().guide.guide;
    let place = move || guide.read().prompt().map(|now| format!("Question {} of {}. ", now.number, now.total));
    view! {
        <p class="question">
            <strong>{place}</strong>
            {words}
        </p>
    }
    .into_any()
}

fn stop_button() -> AnyView {
    let project = use_project();
    button("Stop", move || guide::stop(project))
}

pub fn prompt() -> AnyView {
    let project = use_project();
    let words = "What do most of these show?";
    [question(words), button("Skip", move || guide::skip(project)), stop_button()].into_any()
}

/// For a drill-down from the question.
pub fn closer_prompt() -> AnyView {
    let project = use_project();
    let back = button("Back to it", move || guide::show(project));
    [question("Select its parts here, and name each."), back, button("Skip", move || guide::skip(project))].into_any()
}

pub fn waiting() -> AnyView {
    view! {
        <p>"The next questions are being chosen…"</p>
        {stop_button()}
    }
    .into_any()
}

/// When the model already knows the answers and little changes any more, it is time to stop.
pub fn learning_curve() -> AnyView {
    let guide = use_project().guide.guide;
    switch(move || (guide.read().curve().to_vec(), guide.read().is_measuring()), plot)
}

fn plot((points, is_measuring): (Vec<CurvePoint>, bool)) -> AnyView {
    let project = use_project();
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
    let change = format!("Last round: {} changed.", percent(last.changed));
    let advice = match last.changed {
        None if is_measuring => "Measuring what the last round changed…".into(),
        None => "Go on until the change is near zero.".into(),
        Some(_) if last.has_converged() => format!("{change} This is a good time to stop."),
        Some(_) => format!("{change} Go on until a whole round is near zero."),
    };
    view! {
        <details class="disclosure curve" open=move || !project.has_selection()>
            <summary>"Learning curve: "<span>{advice}</span></summary>
            {chart.view()}
        </details>
    }
    .into_any()
}
