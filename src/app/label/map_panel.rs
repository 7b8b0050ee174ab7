//! The frame of the map: which map, its tools, the way back up, and what to do next.

use super::colouring::{self, Colouring};
use super::{guide, isomap, som};
use crate::pipeline::maps::{self, kept};
use crate::pipeline::{self, labels};
use crate::platform::shared;
use crate::state::{Dialog, MapKind, app};
use crate::widgets::{self, bare_choice, button, icon_button, icons, segmented, switch, when};
use leptos::prelude::*;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tool {
    #[default]
    Select,
    Lasso,
    /// Paints classes on the SOM's nodes.
    Paint,
    Pan,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum SomView {
    #[default]
    Pictures,
    Colours,
    Hits,
    Distances,
    Mixed,
}

#[derive(Clone, Copy, Default)]
pub struct MapPanel {
    pub tool: RwSignal<Tool>,
    pub som_view: RwSignal<SomView>,
    pub colouring: RwSignal<Colouring>,
    /// How many samples one round of suggestions takes, if the person has said.
    pub round_size: RwSignal<Option<usize>>,
}

shared!(pub fn map_panel() -> MapPanel);

pub fn kinds(chosen: fn() -> MapKind, choose: fn(MapKind)) -> AnyView {
    segmented("Kind of map", vec![(MapKind::Som, "SOM", ""), (MapKind::Isomap, "Isomap", "")], chosen, choose)
}

fn tools(kind: MapKind) -> AnyView {
    let panel = map_panel();
    let mut tools = vec![
        (Tool::Select, "Select", icons::POINTER),
        (Tool::Lasso, "Lasso", icons::LASSO),
        (Tool::Paint, "Paint classes on the map", icons::BRUSH),
        (Tool::Pan, "Pan", icons::MOVE),
    ];
    tools.retain(|(tool, ..)| kind == MapKind::Som || matches!(tool, Tool::Lasso | Tool::Pan));
    let in_hand =
        move || if kind == MapKind::Isomap && panel.tool.get() != Tool::Pan { Tool::Lasso } else { panel.tool.get() };
    let views = vec![
        (SomView::Pictures, "Pictures"),
        (SomView::Colours, "Colours"),
        (SomView::Hits, "Hit counts"),
        (SomView::Distances, "U-matrix"),
        (SomView::Mixed, "Mixed nodes"),
    ];
    view! {
        {segmented("Map tool", tools, in_hand, move |tool| panel.tool.set(tool))}
        {(kind == MapKind::Som)
            .then(|| bare_choice("Show", views, move || panel.som_view.get(), move |view| panel.som_view.set(view)))}
    }
    .into_any()
}

fn breadcrumb() -> AnyView {
    let crumbs = || {
        app()
            .levels
            .read()
            .iter()
            .enumerate()
            .map(|(depth, level)| (depth, level.id, level.title.clone()))
            .collect::<Vec<_>>()
    };
    let crumb = |(depth, _, title): (usize, u64, String)| {
        let is_last = move || (depth + 1 == app().levels.read().len()).then_some("location");
        view! {
            <li>
                <button type="button" class="link" aria-current=is_last on:click=move |_| maps::close_to(depth + 1)>
                    {title}
                </button>
            </li>
        }
        .into_any()
    };
    let of_image = || {
        let Some((library, id)) = app().library.get_untracked().zip(app().current.get_untracked()) else { return };
        let samples = library
            .index(id)
            .map_or(0..0, |image| library.sample_index.samples(image))
            .map(|sample| sample as u32)
            .collect();
        crate::actions::open_map_of(textonic::exchange::names::file_name(&app().title(id)), samples);
    };
    let unlabelled = || crate::actions::open_map_of("Unlabelled", labels::samples_where(|label| label.is_none()));
    let of_class = |class: textonic::labels::Class| {
        button(format!("Class: {}", class.name), move || {
            crate::actions::open_map_of(
                class.name.clone(),
                labels::samples_where(|label| label.is_some_and(|label| label.class == class.id)),
            )
        })
    };
    view! {
        <div class="trail">
            <nav aria-label="Maps opened">
                <ol>{widgets::each(crumbs, crumb)}</ol>
            </nav>
            {widgets::menu(
                "Map of…",
                view! {
                    {button("What is unlabelled", unlabelled)}
                    {when(|| !app().is_whole(), move || button("This image", of_image))}
                    {widgets::each(|| app().classes.get(), of_class)}
                    {button("Everything, rebuilt", maps::rebuild)}
                }
                    .into_any(),
            )}
        </div>
    }
    .into_any()
}

#[derive(Clone, Copy, PartialEq)]
enum Advice {
    Select,
    Name,
    Second,
    PaintWithoutClass,
    Painted,
    Outgrown,
    Refine,
}

fn advice() -> Advice {
    let classes = app().classes.read().len();
    let is_root = app().levels.read().len() == 1;
    match () {
        () if map_panel().tool.get() == Tool::Paint && classes == 0 => Advice::PaintWithoutClass,
        () if app().selection.read().count > 0 => Advice::Name,
        () if app().document.read().active_painting().is_some() => Advice::Painted,
        () if is_root && kept().is_outgrown.get() => Advice::Outgrown,
        () if classes == 0 => Advice::Select,
        () if classes == 1 => Advice::Second,
        () => Advice::Refine,
    }
}

fn advise(advice: Advice) -> AnyView {
    let (words, action) = match advice {
        Advice::Select => ("Similar textures lie together. Drag across a part of the map that shows one thing.", None),
        Advice::Name => ("Now name it: click the box under Classes and type, or press a class's number.", None),
        Advice::Second => ("Select something different and name that too. Two classes give the first result.", None),
        Advice::PaintWithoutClass => ("Add a class first, then paint its nodes.", None),
        Advice::Painted => {
            ("The painted map is the classifier.", Some(button("Remove the painting", crate::actions::remove_painting)))
        }
        Advice::Outgrown => {
            ("The images have changed since this map was made.", Some(button("Rebuild it", maps::rebuild)))
        }
        Advice::Refine => ("Where the result is wrong, label more. Drill down into a mixed area.", None),
    };
    view! {
        <p>{words}</p>
        {action}
    }
    .into_any()
}

pub fn view() -> AnyView {
    let choose_kind = |kind| {
        app().map_kind.set(kind);
        pipeline::refresh();
    };
    let colourings = vec![
        (Colouring::Class, "By label"),
        (Colouring::Prediction, "By prediction"),
        (Colouring::Confidence, "By confidence"),
        (Colouring::Image, "By image"),
        (Colouring::Folder, "By folder"),
        (Colouring::Time, "By capture time"),
    ];
    let waiting = || widgets::placeholder("The map will appear here.");
    let is_missing = || {
        maps::top().is_none_or(|level| {
            if app().map_kind.get() == MapKind::Som { level.som.is_none() } else { level.isomap.is_none() }
        })
    };
    view! {
        <section class="panel map" aria-label="Map">
            <div class="toolbar">
                {kinds(|| app().map_kind.get(), choose_kind)} {switch(|| app().map_kind.get(), tools)}
                {bare_choice(
                    "Colour",
                    colourings,
                    || map_panel().colouring.get(),
                    |colouring| map_panel().colouring.set(colouring),
                )} {icon_button(icons::SLIDERS, "Map options", widgets::opener(Dialog::MapOptions))}
            </div>
            {breadcrumb()}
            <div class="stage">
                {switch(
                    || (app().map_kind.get(), maps::top().map(|level| level.id)),
                    |(kind, _)| if kind == MapKind::Som { som::view() } else { isomap::view() },
                )} {when(is_missing, waiting)}
            </div>
            {when(|| app().map_kind.get() == MapKind::Isomap, isomap::summary)}
            {colouring::legend()}
            <div class="advice" aria-live="polite">
                {switch(|| (!guide::is_asking()).then(advice), |advice| advice.map_or_else(guide::prompt, advise))}
            </div>
        </section>
    }
    .into_any()
}
