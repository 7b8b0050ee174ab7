//! The operator's view (Turtinen 2007, 5.2): the material's trail on the model's map, which can be repainted.

use super::frames::watch;
use super::{classes, live, model};
use crate::draw::lattice::{self, Drawing};
use crate::draw::pane::{self, Gesture, Pane};
use crate::pipeline::models::TrainedModel;
use crate::pipeline::{labels, library::Library};
use crate::platform::blobs::Attachments;
use crate::platform::key_of;
use crate::platform::{activity, browser, pool};
use crate::state;
use crate::state::app;
use crate::widgets::{self, button, card, css, hint, ink_on, switch, when};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::jobs::learning::Populate;
use textonic::jobs::learning::{Repaint, Repainted};
use textonic::jobs::mapping::SomLayout;
use textonic::maps::Lattice;
use textonic::project::Record;
use textonic::train::PaintedMap;

const TRAIL_TICKS: usize = 25;
const STAGE: &str = "population";

/// Makes the painted map the classifier: of the opened model for now, or of the project for good.
fn repaint(nodes: Vec<u16>) {
    activity::start("Repainting the map", async move |_| {
        let (Some(model), mut attachments) = (untrack(model), Attachments::default()) else { return Ok(()) };
        let (Repainted { facts, fitted_som }, file) =
            pool::run(Repaint { model: model.attach(&mut attachments), nodes: nodes.clone() }, attachments, None)
                .await?;
        if let Some((name, _)) = live().opened.get_untracked() {
            live().opened.set(Some((name, Arc::new(TrainedModel { file, facts, inputs: None }))));
            return Ok(());
        }
        let classes = nodes.iter().map(|&index| Some(facts.classes[usize::from(index)].id)).collect();
        state::commit("Paint the map", |_| {
            fitted_som.map(|fitted_som| {
                Record::Painted(Some(
                    PaintedMap { config: facts.config, fitted_som: fitted_som.into(), classes }.into(),
                ))
            })
        });
        Ok(())
    });
}

#[derive(Clone, Copy, PartialEq)]
enum Showing {
    Pictures,
    LiveHits,
    TrainingHits,
}

/// The labelled samples of a library, on the map of the model that they taught.
struct Population {
    library: Arc<Library>,
    samples: Vec<u32>,
    layout: SomLayout,
}

/// A model from a file has none: it holds nothing of its images.
fn population() -> RwSignal<Option<Population>> {
    let population = RwSignal::new(None);
    widgets::effect(move || {
        let own = app().model.get().filter(|model| model.facts.map.is_some() && live().opened.read().is_none());
        let wanted = own
            .zip(app().library.get())
            .filter(|(model, library)| model.facts.config.gives_the_same_as(&library.config));
        population.set(None);
        let key = wanted.as_ref().map(|(model, library)| key_of(&(model.file.key, library.key)));
        activity::rest(STAGE);
        activity::keep(STAGE, key, "", async move |_| {
            let Some((model, library)) = wanted else { return Ok(()) };
            let samples = labels::samples_where(|label| label.is_some() && !labels::is_ignored(label));
            let mut attachments = Attachments::default();
            let job = Populate {
                store: library.store(&mut attachments),
                model: model.attach(&mut attachments),
                patch_refs: library.sample_index.patch_refs(&samples),
            };
            let (layout, _) = pool::run(job, attachments, None).await?;
            population.try_set(Some(Population { library, samples, layout }));
            Ok(())
        });
    });
    on_cleanup(|| activity::rest(STAGE));
    population
}

#[derive(Clone, Copy)]
struct Desk {
    brush: RwSignal<Option<u16>>,
    /// The node that the arrow keys are on. It outlasts the canvas, which each painting replaces.
    cursor: RwSignal<Option<usize>>,
    showing: RwSignal<Showing>,
    population: RwSignal<Option<Population>>,
}

fn draw_nodes(drawing: &Drawing, desk: Desk, colour: impl Fn(usize) -> [u8; 3]) {
    let population = desk.population.read();
    let population = population.as_ref().filter(|known| known.layout.fitted_som.som.lattice == drawing.lattice);
    let showing = population.map_or(Showing::LiveHits, |_| desk.showing.get());
    if let (Showing::Pictures, Some(Population { library, samples, layout })) = (showing, population) {
        drawing.pictures(library, layout, samples);
    }
    for node in drawing.visible() {
        drawing.fill(node, &css(colour(node)), if showing == Showing::Pictures { 0.35 } else { 1.0 });
        let hits = match (showing, population) {
            (Showing::LiveHits, _) => watch().hits.read().get(node).map_or(0, |&hits| hits as usize),
            (Showing::TrainingHits, Some(population)) => population.layout.members[node].len(),
            _ => 0,
        };
        if hits > 0 && drawing.pitch() > 20.0 {
            drawing.pen.text(&hits.to_string(), drawing.centre(node), 10.0, ink_on(colour(node)));
        }
    }
}

fn canvas(lattice: Lattice, nodes: Vec<u16>, desk: Desk) -> AnyView {
    let pane = Pane::new(2.0, move || lattice::bounds(lattice));
    let painted = RwSignal::new(nodes.clone());
    let cursor = desk.cursor;
    cursor.update(|node| *node = node.filter(|&node| node < lattice.nodes()));
    let original = StoredValue::new(nodes);
    let colours = Memo::new(|_| classes().iter().map(|class| class.colour).collect::<Vec<_>>());
    pane.draw(move |pen, transform| {
        let drawing = Drawing { pen, lattice, transform };
        let painted = painted.read();
        draw_nodes(&drawing, desk, |node| colours.read().get(usize::from(painted[node])).copied().unwrap_or_default());
        drawing.trace_borders(|node, other| other.is_some_and(|other| other > node && painted[node] != painted[other]));
        pen.stroke_with("#000", 2.0);
        let trail: Vec<usize> = watch()
            .timeline
            .read()
            .iter()
            .rev()
            .take(TRAIL_TICKS)
            .map(|reading| reading.node)
            .filter(|&node| node < lattice.nodes())
            .collect();
        for (age, step) in trail.windows(2).enumerate() {
            pen.begin_path();
            pen.shape([step[0], step[1]].map(|node| drawing.centre(node)));
            pen.set_global_alpha(0.8 * (1.0 - age as f64 / TRAIL_TICKS as f64));
            pen.outline(2.0);
        }
        pen.set_global_alpha(1.0);
        if let Some(&node) = trail.first() {
            pen.circle(drawing.centre(node), 0.42 * drawing.pitch());
            pen.outline(3.0);
        }
        if let Some(node) = cursor.get() {
            drawing.trace(node, 2.0);
            pen.outline(1.5);
        }
    });
    let paint = move |node: Option<usize>| {
        if let Some((node, class)) = node.zip(desk.brush.get_untracked()) {
            painted.write()[node] = class;
        }
    };
    let finish = move || {
        if *painted.read_untracked() != *original.read_value() {
            repaint(painted.get_untracked());
        }
    };
    let on_gesture = move |gesture| match gesture {
        Gesture::Press { at, .. } | Gesture::Drag(at) => paint(lattice::node_at(lattice, at)),
        Gesture::Release { .. } => finish(),
        Gesture::Abandon => painted.set(original.get_value()),
        Gesture::Hover(_) | Gesture::DoubleClick(_) => {}
    };
    let on_key = move |event: &leptos::ev::KeyboardEvent| match pane::arrow(&event.key()) {
        Some(step) => {
            cursor.update(|node| *node = Some(pane::stepped(node.unwrap_or(0), step, lattice.width, lattice.height)));
            true
        }
        None => (event.key() == " ").then(|| (paint(cursor.get_untracked()), finish())).is_some(),
    };
    view! {
        <div class="stage square">
            {pane.view(("The model's map. Arrows move, and Space paints.", "live-map"), || false, on_gesture, on_key)}
        </div>
    }
    .into_any()
}

pub fn view() -> AnyView {
    let brush = RwSignal::new(None::<u16>);
    let map = || model().and_then(|model| model.facts.map.clone());
    let desk = Desk {
        brush,
        cursor: RwSignal::default(),
        showing: RwSignal::new(Showing::Pictures),
        population: population(),
    };
    let views = move || {
        let options = vec![
            (Showing::Pictures, "Pictures"),
            (Showing::LiveHits, "Live hits"),
            (Showing::TrainingHits, "Training hits"),
        ];
        widgets::choice("Show", options, move || desk.showing.get(), move |chosen| desk.showing.set(chosen))
    };
    let brushes = move |classes: Vec<textonic::labels::Class>| {
        let options = [(None, "Nothing: just watch".into())]
            .into_iter()
            .chain((0..).zip(classes).map(|(index, class)| (Some(index), class.name)))
            .collect::<Vec<(_, String)>>();
        brush.set(None);
        widgets::choice("Repaint boundaries with", options, move || brush.get(), move |chosen| brush.set(chosen))
    };
    let save = || {
        let file = || untrack(model).map(|model| model.file.clone());
        let as_file = move || file().into_iter().for_each(|file| browser::download(&file.blob, "model.textonic"));
        let as_page = move || {
            if let Some(file) = file() {
                activity::start("Exporting the page", async |task| crate::exports::download_kit(task, file).await);
            }
        };
        view! { <div class="actions">{button("Download this model", as_file)}{button("As a web page", as_page)}</div> }
            .into_any()
    };
    when(
        move || map().is_some(),
        move || {
            card(
                "Where the material is",
                view! {
                    {switch(
                        map,
                        move |map| map.map_or_else(|| ().into_any(), |map| canvas(map.lattice, map.node_classes, desk)),
                    )}
                    <div class="fields">{when(|| live().opened.read().is_none(), views)}{switch(classes, brushes)}</div>
                    {when(move || brush.read().is_some(), || hint("Once painted, this map is the classifier."))}
                    {when(|| live().opened.read().is_some(), save)}
                }
                .into_any(),
            )
        },
    )
}
