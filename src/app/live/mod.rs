//! The Live tab: a camera or a video through the model, teaching from it, and the operator's view.

mod camera;
mod frames;
pub mod log;
mod operator;
mod stage;
pub mod teach;
mod timeline;

use crate::import::{self, Incoming};
use crate::pipeline::models::TrainedModel;
use crate::platform::{activity, shared};
use crate::state::{Tab, app};
use crate::widgets::{self, button, card, css, picker, switch};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::features::Scale;
use textonic::jobs::preview::{Framing, Region};
use textonic::labels::Class;
use textonic::{Context, Result};

#[derive(Clone, Copy)]
pub struct Live {
    /// A model file with its name, which takes the place of the project's model.
    pub opened: RwSignal<Option<(String, Arc<TrainedModel>)>>,
    region: RwSignal<Option<Region>>,
    /// The seconds over which results are averaged.
    smoothing: RwSignal<f32>,
    zoom: RwSignal<f32>,
}

impl Default for Live {
    fn default() -> Self {
        Self {
            opened: RwSignal::default(),
            region: RwSignal::default(),
            smoothing: RwSignal::new(0.3),
            zoom: RwSignal::new(1.0),
        }
    }
}

shared!(pub fn live() -> Live);

fn model() -> Option<Arc<TrainedModel>> {
    live().opened.get().map(|(_, model)| model).or_else(|| app().model.get())
}

fn framing() -> Framing {
    let is_native = model().is_some_and(|model| model.facts.config.scale == Scale::Native);
    Framing { region: live().region.get(), zoom: is_native.then(|| live().zoom.get()) }
}

/// The model's classes, under the names and colours that the project now gives them.
fn classes() -> Vec<Class> {
    let current = |class: &Class| {
        app().class(class.id).filter(|_| live().opened.read().is_none()).unwrap_or_else(|| class.clone())
    };
    model().iter().flat_map(|model| &model.facts.classes).map(current).collect()
}

pub async fn open_model(file: Incoming) -> Result<()> {
    let model = TrainedModel::open(&file.bytes, Vec::new()).await.about(&file.name)?;
    live().opened.set(Some((file.name, Arc::new(model))));
    if app().tab.get_untracked() != Tab::Results || app().listed.read_untracked().is_empty() {
        crate::actions::show_tab(Tab::Live);
    }
    Ok(())
}

pub fn pick_model(files: Vec<(String, web_sys::File)>) {
    if let Some(file) = import::incoming(files).pop() {
        activity::start("Opening the model", async |_| open_model(file).await);
    }
}

fn verdict() -> AnyView {
    let bar = |(index, class): (usize, Class)| {
        let share =
            Memo::new(move |_| (100.0 * frames::watch().shares.read().get(index).copied().unwrap_or(0.0)).round());
        view! {
            <li>
                <span class="name">{class.name}</span>
                <span class="bar">
                    <i style:background=css(class.colour) style:scale=move || format!("{} 1", share.get() / 100.0)></i>
                </span>
                <span class="count">{move || format!("{}%", share.get())}</span>
            </li>
        }
        .into_any()
    };
    let source = |name: Option<String>| match name {
        Some(name) => view! {
            <p class="hint">"From "{name}</p>
            {button("Close it", || live().opened.set(None))}
        }
        .into_any(),
        None if model().is_none() => widgets::hint("Teach two classes, or open a model file."),
        None => widgets::hint("This project's model"),
    };
    card(
        "Model",
        view! {
            <div class="actions">
                {switch(
                    || (live().opened.get().map(|(name, _)| name), model().is_some()),
                    move |(name, _)| source(name),
                )} <span class="spacer"></span>
                {picker("Open a model", "Open a model", Some("open-model"), false, pick_model)}
            </div>
            <ul class="bars">{widgets::each(|| classes().into_iter().enumerate().take(40), bar)}</ul>
        }
        .into_any(),
    )
}

pub fn view() -> AnyView {
    on_cleanup(camera::stop);
    view! {
        <div class="live">
            <div class="main-column">{stage::view()}{timeline::view()}</div>
            <div class="side-column">
                // Teaching comes first, so that its buttons stay under the hand as the model's card grows.
                {widgets::when(|| live().opened.read().is_none(), teach::view)} {verdict()} {operator::view()}
                {timeline::alarms()} {widgets::when(|| live().opened.read().is_some(), crate::results::apply::view)}
            </div>
        </div>
    }
    .into_any()
}
