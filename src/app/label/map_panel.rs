//! The frame of the map: which map, its tools, and the way back up.

use super::screen::maximiser;
use super::state::{MapTool, Panel, SomView, use_tab};
use super::{isomap, legend, som};
use crate::actions::navigation::{close_maps_to, open_map_of, open_map_where, rebuild_maps};
use crate::parts::maps::kind_buttons;
use crate::project::{Colouring, Dialog, OpenProject, use_project};
use crate::stages::maps::MapKind;
use crate::widgets::{Face, button, choice, each, icons, menu, placeholder, segmented, switch, when};
use leptos::prelude::*;
use textonic::exchange::names::file_name;
use textonic::labels::{Class, IGNORED, Label};

const SELECT: (MapTool, Face) = (MapTool::Select, Face::icon(icons::NODES, "Select"));
const LASSO: (MapTool, Face) = (MapTool::Lasso, Face::icon(icons::LASSO, "Lasso"));
const PAINT: (MapTool, Face) = (MapTool::Paint, Face::icon(icons::ROLLER, "Paint classes on the map"));
const PAN: (MapTool, Face) = (MapTool::Pan, Face::icon(icons::MOVE, "Pan"));

const SOM_VIEWS: [(SomView, &str); 5] = [
    (SomView::Pictures, "Pictures"),
    (SomView::Colours, "Colours"),
    (SomView::Hits, "Hit counts"),
    (SomView::UMatrix, "U-matrix"),
    (SomView::Mixed, "Mixed nodes"),
];
const COLOURINGS: [(Colouring, &str); 6] = [
    (Colouring::Label, "By label"),
    (Colouring::Prediction, "By prediction"),
    (Colouring::Confidence, "By confidence"),
    (Colouring::Image, "By image"),
    (Colouring::Folder, "By folder"),
    (Colouring::Time, "By capture time"),
];

fn tools(kind: MapKind) -> AnyView {
    let tab = use_tab();
    let take = move |tool| tab.map_tool.set(tool);
    match kind {
        MapKind::Som => segmented("Map tool", &[SELECT, LASSO, PAINT, PAN], move || tab.map_tool.get(), take),
        MapKind::Isomap => {
            // Without nodes, every tool that selects is a lasso.
            let in_hand = move || if tab.map_tool.get() == MapTool::Pan { MapTool::Pan } else { MapTool::Lasso };
            segmented("Map tool", &[LASSO, PAN], in_hand, take)
        }
    }
}

fn crumb(depth: usize, title: String) -> AnyView {
    let project = use_project();
    let current = move || (depth == project.maps.depth()).then_some("location");
    view! {
        <li>
            <button type="button" class="link" aria-current=current on:click=move |_| close_maps_to(project, depth)>
                {title}
            </button>
        </li>
    }
    .into_any()
}

fn open_map_of_image(project: OpenProject) {
    let (Some(library), Some(id)) = (project.library.shown(), project.view.image.get()) else { return };
    let samples = library.position(id).map_or(0..0, |position| library.index.samples(position));
    open_map_of(project, file_name(&project.document.title(id)), samples.map(|sample| sample as u32).collect());
}

fn map_menu() -> AnyView {
    let project = use_project();
    let of_unlabelled = move || open_map_where(project, "Unlabelled".into(), |label| label.is_none());
    let of_image = move || button("This image", move || open_map_of_image(project));
    let of_class = move |class: Class| {
        let text = format!("Class: {}", class.name);
        let is_of_class = move |label: Option<Label>| label.is_some_and(|label| label.class == class.id);
        button(text, move || open_map_where(project, class.name.clone(), is_of_class))
    };
    let items = [
        button("What is unlabelled", of_unlabelled),
        when(move || !project.document.is_whole(), of_image),
        each(move || project.document.classes.get().into_iter().chain(project.document.class(IGNORED)), of_class),
        button("Everything, rebuilt", move || rebuild_maps(project)),
    ];
    menu("Map of…", items.into_any())
}

fn view_menu() -> AnyView {
    let project = use_project();
    let som_view = use_tab().som_view;
    let colouring = project.view.colouring;
    let nodes = move || choice("Show", SOM_VIEWS, move || som_view.get(), move |view| som_view.set(view));
    let items = [
        when(move || project.view.map_kind.get() == MapKind::Som, nodes),
        choice("Colour", COLOURINGS, move || colouring.get(), move |chosen| colouring.set(chosen)),
        button("Map options", move || project.view.open(Dialog::MapOptions)),
    ];
    menu("View", items.into_any())
}

pub fn view() -> AnyView {
    let project = use_project();
    let kind = move || project.view.map_kind.get();
    let titles = move || project.maps.trail().into_iter().map(|set| set.title.clone()).enumerate();
    // Each map gets a canvas of its own, which starts zoomed out.
    let which_map = move || (kind(), project.maps.top.get().map(|set| set.id));
    let canvas = |(kind, _)| match kind {
        MapKind::Som => som::view(),
        MapKind::Isomap => isomap::view(),
    };
    let is_missing = move || match kind() {
        MapKind::Som => project.maps.som.read().is_none(),
        MapKind::Isomap => project.maps.isomap.read().is_none(),
    };
    view! {
        <section class="panel map" aria-label="Map">
            <div class="toolbar">
                {kind_buttons(project.view.map_kind)} {switch(kind, tools)} <span class="spacer"></span> {map_menu()}
                {view_menu()} {maximiser(Panel::Map, "Maximise the map")}
            </div>
            <nav class="trail" class:hidden=move || project.maps.depth() == 0 aria-label="Maps opened">
                <ol>{each(titles, |(depth, title)| crumb(depth, title))}</ol>
            </nav>
            <div class="stage">
                {switch(which_map, canvas)} {when(is_missing, || placeholder("The map will appear here."))}
            </div>
            {when(move || kind() == MapKind::Isomap, isomap::summary)}
            {legend::view()}
        </section>
    }
    .into_any()
}
