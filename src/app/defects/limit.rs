//! The limit on a histogram of scores, and what known bad images say of it.

use super::state::{DefectsTab, Row, use_tab};
use crate::actions::settings::change;
use crate::actions::speed::set_accurate;
use crate::draw::chart::{Chart, Series, Tick};
use crate::platform::reactive::effect;
use crate::platform::words::{counted, grouped};
use crate::project::{OpenProject, use_project};
use crate::widgets::{button, card, disclosure, hint, nothing, switch, when};
use leptos::prelude::*;
use textonic::learn::defects::Roc;
use textonic::math;
use textonic::train::defects::{FalseAlarms, limit_for};

const PERCENTS: [f32; 9] = [0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 15.0, 25.0];
const BINS: usize = 36;
/// The histogram's size, in the units of its SVG. Good images stand above its middle, and inspected ones hang below.
const WIDTH: f32 = 360.0;
const HALF_HEIGHT: f32 = 40.0;
/// Fast is too weak where known bad images give less than this area under the curve,
const MIN_AREA: f32 = 0.9;
/// or without any, where the oddest tenth of the good images score this many times what the usual one does.
const MAX_SPREAD: f32 = 1.25;

fn scores(rows: &[Row], is_wanted: impl Fn(&Row) -> bool) -> Vec<f32> {
    rows.iter().filter(|row| is_wanted(row)).filter_map(|row| row.score).collect()
}

/// Of all that are known to be good, against those known to be bad.
fn roc(tab: DefectsTab) -> Option<Roc> {
    let inspected = tab.inspected.read();
    let good = [scores(&tab.good.read(), |_| true), scores(&inspected, |row| row.truth == Some(false))].concat();
    Roc::new(&good, &scores(&inspected, |row| row.truth == Some(true)))
}

/// `marked` is where the limit would be with the slider as it is held.
fn histogram(good: &[f32], inspected: &[f32], marked: f32) -> AnyView {
    let all = || good.iter().chain(inspected).copied().chain([marked]);
    let low = all().fold(0.9, f32::min) - 0.02;
    let high = all().fold(1.1, f32::max).min(3.0) + 0.02;
    let x = move |score: f32| WIDTH * ((score - low) / (high - low)).min(0.999);
    let step = WIDTH / BINS as f32;
    let bars = |scores: &[f32], direction: f32| {
        let mut counts = [0.0_f32; BINS];
        scores.iter().for_each(|&score| counts[(x(score) / step) as usize] += 1.0);
        let gain = direction * (HALF_HEIGHT - 4.0) / counts[math::argmax(&counts)].max(1.0);
        let bar =
            |(bin, count): (usize, &f32)| format!("M{} 0v{}h{}V0z", bin as f32 * step + 0.5, gain * count, step - 1.0);
        counts.iter().enumerate().map(bar).collect::<String>()
    };
    let label = |score: f32, anchor, text: String| {
        view! {
            <text x=x(score) y=HALF_HEIGHT + 13.0 text-anchor=anchor>
                {text}
            </text>
        }
    };
    let is_clear = |score: f32| (x(score) - x(marked)).abs() > 50.0;
    view! {
        <figure class="chart histogram">
            <svg
                viewBox=format!("0 -{HALF_HEIGHT} {WIDTH} {}", 2.0 * HALF_HEIGHT + 18.0)
                role="img"
                aria-label="Scores of the good set and of the inspected images, with the limit"
            >
                <rect class="failing" x=x(marked) y=-HALF_HEIGHT width=WIDTH - x(marked) height=2.0 * HALF_HEIGHT />
                <path fill="var(--accent)" d=bars(good, -1.0) />
                <path fill="var(--second)" d=bars(inspected, 1.0) />
                <path class="rule" d=format!("M0 0H{WIDTH}") />
                <path class="limit" d=format!("M{} -{HALF_HEIGHT}V{HALF_HEIGHT}", x(marked)) />
                {is_clear(low).then(|| label(low, "start", format!("{low:.1}")))}
                {label(marked.min(high - 0.04 * (high - low)), "middle", "limit".into())}
                {is_clear(high).then(|| label(high, "end", format!("{high:.1}")))}
            </svg>
            <figcaption>
                <span>
                    <i style:border-color="var(--accent)"></i>
                    "Good, held out"
                </span>
                <span>
                    <i style:border-color="var(--second)"></i>
                    "Inspected"
                </span>
            </figcaption>
        </figure>
    }
    .into_any()
}

/// It takes effect when it is let go, as one step to undo.
fn slider(project: OpenProject, percent: RwSignal<f32>) -> AnyView {
    let place = move || math::argmin(&PERCENTS.map(|own| (own - percent.get()).abs()));
    let moved = move |event| percent.set(PERCENTS[event_target_value(&event).parse().unwrap_or(0)]);
    let released = move |_| {
        if let Ok(false_alarms) = FalseAlarms::new(percent.get()) {
            change(project, "Change the limit", |settings| settings.defects.false_alarms = false_alarms);
        }
    };
    view! {
        <label class="slider">
            "False alarms"
            <input
                type="range"
                min="0"
                max=PERCENTS.len() - 1
                prop:value=place
                aria-valuetext=move || format!("{}%", percent.get())
                on:input=moved
                on:change=released
            /> <output>{move || format!("{}%", percent.get())}</output>
        </label>
    }
    .into_any()
}

fn known_figures(tab: DefectsTab) -> Option<String> {
    let failing = |truth: bool| {
        let scores = scores(&tab.inspected.read(), |row| row.truth == Some(truth));
        (!scores.is_empty()).then(|| (scores.iter().filter(|&&score| score > 1.0).count(), scores.len()))
    };
    let bad = failing(true)
        .map(|(found, all)| format!("It misses {} of {}.", grouped(all - found), counted(all, "known defect")));
    let good = failing(false)
        .map(|(failed, all)| format!("It fails {} of {}.", grouped(failed), counted(all, "unseen good part")));
    Some(itertools::join(bad.into_iter().chain(good), " ")).filter(|words| !words.is_empty())
}

fn curve(points: Vec<[f32; 2]>) -> AnyView {
    let x_ticks = [0.0, 0.5, 1.0].map(|value| Tick { value, text: format!("{}%", 100.0 * value) }).into();
    Chart { x_title: "Good parts that fail", x_ticks, y_max: 1.0, series: vec![Series::first("Defects found", points)] }
        .view()
}

/// Why Fast does not seem good enough here, if it is in use and does not.
fn doubt_of_fast(project: OpenProject, area: Option<f32>) -> Option<&'static str> {
    let taught = project.defects.taught.get().filter(|_| !project.document.is_accurate())?;
    if let Some(area) = area {
        return (area < MIN_AREA).then_some("Fast tells the known defects from good parts poorly.");
    }
    let [usual, odd] = [0.5, 0.9].map(|share| math::quantile(taught.calibration.scores.clone(), share));
    (odd? > MAX_SPREAD * usual?)
        .then_some("To Fast the held-out good parts differ so much that only gross flaws will fail.")
}

pub fn view() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let detector = project.defects.detector;
    let percent = RwSignal::new(0.0);
    let saved = Memo::new(move |_| project.document.settings.read().defects.false_alarms);
    effect(move || percent.set(saved.get().percent()));
    let plotted = move || {
        let detector = detector.get()?;
        let marked = limit_for(&detector.taught.calibration, FalseAlarms::new(percent.get()).ok()?) / detector.limit;
        Some((scores(&tab.good.read(), |_| true), scores(&tab.inspected.read(), |_| true), marked))
    };
    let basis = move || {
        let calibration = &detector.get()?.taught.calibration;
        let is_extrapolated = (calibration.scores.len() + 1) as f32 * percent.get() < 100.0;
        Some(if calibration.is_by_time {
            "The good images seem to be of one part or one recording, so other good parts will fail more often. Add more.".into()
        } else {
            let ending = if is_extrapolated { " That is few for this rate, so the limit is an estimate." } else { "" };
            let images = counted(calibration.scores.len(), "good image");
            format!("Set on {images}, held out in {}.{ending}", counted(calibration.groups, "group"))
        })
    };
    let area = Memo::new(move |_| roc(tab).map(|roc| roc.area));
    let doubt = move |words: Option<&'static str>| {
        let Some(words) = words else { return nothing() };
        view! { <div class="doubt">{hint(words)}{button("Switch to Accurate", move || set_accurate(project, true))}</div> }
            .into_any()
    };
    let curve_and_area = move || {
        let figure = move || area.get().map(|area| format!("The area under it is {:.1}%.", 100.0 * area));
        let body = view! {
            {switch(move || roc(tab).map(|roc| roc.points).unwrap_or_default(), curve)}
            <p class="hint">{figure}</p>
        };
        disclosure("ROC curve", body.into_any())
    };
    let body = move || {
        let plot = |plotted: Option<(Vec<f32>, Vec<f32>, f32)>| {
            plotted.map_or_else(nothing, |(good, inspected, marked)| histogram(&good, &inspected, marked))
        };
        let body = view! {
            {switch(plotted, plot)}
            {slider(project, percent)}
            {switch(
                move || known_figures(tab),
                |words| words.map_or_else(nothing, |words| view! { <p>{words}</p> }.into_any()),
            )}
            <p class="hint">{basis}</p>
            {switch(move || doubt_of_fast(project, area.get()), doubt)}
            {when(move || area.read().is_some(), curve_and_area)}
        };
        card("The limit", body.into_any())
    };
    when(move || detector.read().is_some(), body)
}
