//! The operator's view (Turtinen 2007, 5.2): the material's trail on the model's map, which can be repainted.

use super::state::{LiveTab, use_tab};
use crate::draw::geometry::Transform;
use crate::draw::lattice::{self, LatticePen};
use crate::draw::pane::{Controls, Gesture, Pane};
use crate::draw::pen::Pen;
use crate::exports::model::{MODEL_FILE, web_page_of};
use crate::parts::maps::draw_pictures;
use crate::platform::blobs::Attachments;
use crate::platform::stage::{Run, Stage};
use crate::platform::tasks::SILENT;
use crate::platform::{browser, keyboard};
use crate::project::{OpenProject, OpenedModel, use_project};
use crate::stages::labels::is_ignored;
use crate::stages::library::Library;
use crate::stages::sample_set::SomMap;
use crate::stages::training::{ModelInUse, TrainedModel};
use crate::widgets::{button, card, choice, css, hint, nothing, switch, text_colour_on, when};
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::jobs::learning::{Populate, Repaint};
use textonic::labels::Class;
use textonic::maps::Lattice;
use textonic::project::Record;
use textonic::train::PaintedMap;

/// Five seconds of the timeline.
const TRAIL_TICKS: usize = 25;
/// A smaller node, in pixels, has no room for its count.
const MIN_PITCH_FOR_COUNT: f64 = 20.0;
const PICTURE_TINT: f64 = 0.35;

#[derive(Clone, Copy, PartialEq)]
enum Showing {
    Pictures,
    LiveHits,
    TrainingHits,
}

const SHOWINGS: [(Showing, &str); 3] =
    [(Showing::Pictures, "Pictures"), (Showing::LiveHits, "Live hits"), (Showing::TrainingHits, "Training hits")];

/// The labelled samples of a library, on the map of the model that they taught.
struct TrainingSamples {
    library: Arc<Library>,
    som: SomMap,
}

/// A model from a file has none: it holds nothing of its images.
fn training_samples(project: OpenProject) -> Memo<Option<Arc<TrainingSamples>>> {
    let inputs = move || {
        let model = project.training.model.get().filter(|model| model.facts.map.is_some())?;
        let config = &model.facts.config;
        let fits =
            |library: &Arc<Library>| library.config.gives_the_same_as(&config.fast()) && library.has_features(config);
        let library = project.library.shown().filter(fits)?;
        project.opened_model.read().is_none().then_some(ModelInUse { model, library })
    };
    let work = async move |run: &Run<ModelInUse, TrainingSamples>| {
        let ModelInUse { model, library } = run.inputs.clone();
        let samples = project.labels.finished().await?.samples_where(|label| label.is_some() && !is_ignored(label));
        let mut attachments = Attachments::default();
        let job = Populate {
            store: library.attach(&model.facts.config, &mut attachments),
            model: model.attach(&mut attachments),
            patch_refs: library.index.patch_refs(&samples),
        };
        let layout = Arc::new(project.pool.run(job, attachments).await?);
        Ok(Arc::new(TrainingSamples { library, som: SomMap { layout, samples: Arc::new(samples) } }))
    };
    let stage = Stage::new(project.tasks, SILENT, inputs, work);
    stage.latest_while(move |made, _| stage.inputs().as_ref() == Some(made))
}

/// Makes the painted map the classifier: of the opened model for now, or of the project for good.
fn repaint(project: OpenProject, model: Arc<TrainedModel>, nodes: Vec<u16>) {
    project.tasks.start("Repainting the map", async move |_| {
        let mut attachments = Attachments::default();
        let job = Repaint { model: model.attach(&mut attachments), nodes: nodes.clone() };
        let reply = project.pool.run_for_blob(job, attachments).await?;
        let facts = reply.output.facts;
        if let Some(opened) = project.opened_model.get() {
            let model = Arc::new(TrainedModel::new(reply.blob, facts));
            project.opened_model.set(Some(OpenedModel { model, is_repainted: true, ..opened }));
        } else if let Some(fitted_som) = reply.output.fitted_som {
            let classes = nodes.iter().map(|&index| Some(facts.classes[usize::from(index)].id)).collect();
            let map = PaintedMap::new(facts.config, fitted_som.into(), classes);
            project.document.commit("Paint the map", |_| [Record::Painted(Some(map.into()))]);
            if !project.document.has_fast_painting() {
                project.maps.take_better_map();
            }
        }
        Ok(())
    });
}

/// What outlasts the canvas, which each painting replaces.
#[derive(Clone, Copy)]
struct Panel {
    /// The index of the class that is painted with.
    brush: RwSignal<Option<u16>>,
    /// The node that the arrow keys are on.
    cursor: RwSignal<Option<usize>>,
    showing: RwSignal<Showing>,
    training_samples: Memo<Option<Arc<TrainingSamples>>>,
}

#[derive(Clone, Copy)]
struct MapCanvas {
    project: OpenProject,
    tab: LiveTab,
    panel: Panel,
    lattice: Lattice,
    /// The index of each node's class in the model, and with the stroke in progress.
    original: StoredValue<Vec<u16>>,
    painted: RwSignal<Vec<u16>>,
}

impl MapCanvas {
    fn view(panel: Panel, lattice: Lattice, node_classes: Vec<u16>) -> AnyView {
        let painted = RwSignal::new(node_classes.clone());
        let original = StoredValue::new(node_classes);
        let canvas = Self { project: use_project(), tab: use_tab(), panel, lattice, original, painted };
        let pane = Pane::new(2.0, move || lattice::bounds(lattice));
        pane.draw(move |pen, transform| canvas.draw(pen, transform));
        let label = "The model's map. Arrows move, and Space paints.";
        view! { <div class="stage square">{pane.view("live-map", label, canvas)}</div> }.into_any()
    }

    fn cursor(&self) -> Option<usize> {
        self.panel.cursor.get().filter(|&node| node < self.lattice.nodes())
    }

    fn draw(&self, pen: &Pen, transform: Transform) {
        let nodes = LatticePen { pen, lattice: self.lattice, transform };
        let painted = self.painted.read();
        self.draw_nodes(&nodes, &painted);
        nodes.trace_borders(|node, other| other.is_some_and(|other| other > node && painted[node] != painted[other]));
        pen.stroke_with("#000", 2.0);
        self.draw_trail(&nodes);
        if let Some(node) = self.cursor() {
            nodes.trace(node, 2.0);
            pen.outline(1.5);
        }
    }

    fn draw_nodes(&self, nodes: &LatticePen, painted: &[u16]) {
        let training = self.panel.training_samples.get().filter(|training| training.som.lattice() == self.lattice);
        let showing = if training.is_some() { self.panel.showing.get() } else { Showing::LiveHits };
        if let (Showing::Pictures, Some(training)) = (showing, &training) {
            draw_pictures(self.project, nodes, &training.som, &training.library);
        }
        let classes = self.tab.classes.read();
        for node in nodes.visible() {
            let colour = classes.get(usize::from(painted[node])).map(|class| class.colour).unwrap_or_default();
            nodes.fill(node, &css(colour), if showing == Showing::Pictures { PICTURE_TINT } else { 1.0 });
            let hits = match (showing, &training) {
                (Showing::LiveHits, _) => self.tab.with_timeline(|timeline| timeline.hits(node) as usize),
                (Showing::TrainingHits, Some(training)) => training.som.members(node).len(),
                _ => 0,
            };
            if hits > 0 && nodes.pitch() > MIN_PITCH_FOR_COUNT {
                nodes.pen.text(&hits.to_string(), nodes.centre(node), 10.0, text_colour_on(colour));
            }
        }
    }

    /// It fades with age, and ends in a ring where the material is now. An unknown material is nowhere on the map.
    fn draw_trail(&self, nodes: &LatticePen) {
        let pen = nodes.pen;
        let trail: Vec<usize> = self.tab.with_timeline(|timeline| {
            let newest_first = timeline.readings().iter().rev().take(TRAIL_TICKS);
            let known = newest_first.take_while(|reading| !reading.is_unknown());
            known.map(|reading| reading.node).filter(|&node| node < self.lattice.nodes()).collect()
        });
        for (age, step) in trail.windows(2).enumerate() {
            pen.polygon(step.iter().map(|&node| nodes.centre(node)));
            pen.set_global_alpha(0.8 * (1.0 - age as f64 / TRAIL_TICKS as f64));
            pen.outline(2.0);
        }
        pen.set_global_alpha(1.0);
        if let Some(&node) = trail.first() {
            pen.circle(nodes.centre(node), 0.42 * nodes.pitch());
            pen.outline(3.0);
        }
    }

    fn paint(&self, node: Option<usize>) {
        if let (Some(node), Some(class)) = (node, self.panel.brush.get()) {
            self.painted.write()[node] = class;
        }
    }

    fn finish_stroke(&self) {
        let painted = self.painted.get();
        if painted != *self.original.read_value()
            && let Some(model) = self.tab.model.get()
        {
            repaint(self.project, model, painted);
        }
    }
}

impl Controls for MapCanvas {
    fn on_gesture(&self, gesture: Gesture) {
        match gesture {
            Gesture::Press { at, .. } | Gesture::Drag(at) => self.paint(lattice::node_at(self.lattice, at)),
            Gesture::Release { .. } => self.finish_stroke(),
            Gesture::Abandon => self.painted.set(self.original.get_value()),
            Gesture::Hover(_) | Gesture::DoubleClick(_) => {}
        }
    }

    fn on_key(&self, event: &KeyboardEvent) -> bool {
        if let Some(step) = keyboard::arrow(&event.key()) {
            let next = keyboard::stepped(self.cursor().unwrap_or(0), step, self.lattice.width, self.lattice.height);
            self.panel.cursor.set(Some(next));
            true
        } else if event.key() == " " {
            self.paint(self.cursor());
            self.finish_stroke();
            true
        } else {
            false
        }
    }
}

fn brush_choice(brush: RwSignal<Option<u16>>, classes: Vec<Class>) -> AnyView {
    // The old choice was an index into other classes.
    brush.set(None);
    let classes = (0..).zip(classes).map(|(index, class)| (Some(index), class.name));
    let options = [(None, "Nothing: just watch".into())].into_iter().chain(classes);
    choice("Repaint boundaries with", options, move || brush.get(), move |chosen| brush.set(chosen))
}

/// For an opened model, whose repainting is kept nowhere else.
fn download_buttons() -> AnyView {
    let project = use_project();
    let as_file = move || {
        if let Some(opened) = project.opened_model.get() {
            browser::download(&opened.model.file.blob, MODEL_FILE);
        }
    };
    let as_page = move || {
        if let Some(opened) = project.opened_model.get() {
            web_page_of(project, opened.model);
        }
    };
    view! { <div class="actions">{button("Download this model", as_file)}{button("As a web page", as_page)}</div> }
        .into_any()
}

pub fn view() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let panel = Panel {
        brush: RwSignal::default(),
        cursor: RwSignal::default(),
        showing: RwSignal::new(Showing::Pictures),
        training_samples: training_samples(project),
    };
    let map = move || tab.model.get()?.facts.map.clone();
    let has_model_file = move || project.opened_model.read().is_some();
    let showing_choice =
        move || choice("Show", SHOWINGS, move || panel.showing.get(), move |new| panel.showing.set(new));
    let map_card = move || {
        let canvas = switch(map, move |map| {
            map.map_or_else(nothing, |map| MapCanvas::view(panel, map.lattice, map.node_classes))
        });
        let body = view! {
            {canvas}
            <div class="fields">
                {when(move || !has_model_file(), showing_choice)}
                {switch(move || tab.classes.get(), move |classes| brush_choice(panel.brush, classes))}
            </div>
            {when(
                move || panel.brush.read().is_some(),
                || hint("Once painted, this map is the classifier, until you teach again."),
            )}
            {when(has_model_file, download_buttons)}
        };
        card("Where the material is", body.into_any())
    };
    when(move || map().is_some(), map_card)
}
