//! The flaws on a SOM, to be named by the cluster, or the patches of the good set.

use super::state::{DefectsTab, Side, use_tab};
use crate::actions::defects::name_flaws;
use crate::draw::geometry::{Area, Transform};
use crate::draw::lattice::{self, LatticePen};
use crate::draw::pane::{Combine, Controls, Gesture, Pane};
use crate::draw::pen::Pen;
use crate::draw::tiles::Crop;
use crate::platform::keyboard;
use crate::platform::reactive::Scoped;
use crate::platform::words::counted;
use crate::project::{Dialog, OpenProject, use_project};
use crate::widgets::{card, class_tag, css, each, hint, nothing, switch, when};
use leptos::ev::{KeyboardEvent, SubmitEvent};
use leptos::prelude::*;
use std::collections::BTreeSet;
use textonic::imaging::Rect;
use textonic::labels::{Class, ClassId};
use textonic::maps::Lattice;
use textonic::math;

/// A flaw's picture is at least this share of its image's shorter side, so that it has some surroundings.
const MIN_PICTURE_SHARE: usize = 6;

/// For each node its samples, the most typical first.
#[derive(Clone, PartialEq)]
struct Nodes {
    lattice: Lattice,
    members: Vec<Vec<Crop>>,
}

/// The square around a flaw.
pub fn picture_of(project: OpenProject, Crop { image, rect }: Crop) -> Crop {
    let Some(entry) = project.document.image(image) else { return Crop { image, rect } };
    let shorter = entry.header.width.min(entry.header.height);
    let side = (rect.width.max(rect.height) * 3 / 2).max(shorter / MIN_PICTURE_SHARE).clamp(1, shorter);
    let start = |middle: usize, len: usize| middle.saturating_sub(side / 2).min(len - side);
    let x = start(rect.x + rect.width / 2, entry.header.width);
    Crop { image, rect: Rect { x, y: start(rect.y + rect.height / 2, entry.header.height), width: side, height: side } }
}

fn nodes_of(project: OpenProject, side: Side) -> Option<Nodes> {
    let nodes = |map: &textonic::learn::defects::SmallMap, crop: &dyn Fn(usize) -> Crop| Nodes {
        lattice: map.lattice,
        members: map.members.iter().map(|rows| rows.iter().map(|&row| crop(row)).collect()).collect(),
    };
    match side {
        Side::Good => project.defects.taught.get().map(|taught| nodes(&taught.map, &|row| taught.mapped[row])),
        Side::Inspected => {
            let sorted = project.defects.sorted.get()?;
            Some(nodes(sorted.map.as_ref()?, &|row| sorted.flaws[row].crop))
        }
    }
}

#[derive(Clone, Copy)]
struct MapCanvas {
    project: OpenProject,
    tab: DefectsTab,
    nodes: Memo<Option<Nodes>>,
    selected: Scoped<BTreeSet<usize>>,
    /// The node that the arrow keys are on.
    cursor: Scoped<Option<usize>>,
    is_removing: StoredValue<bool>,
}

impl MapCanvas {
    fn lattice(self) -> Option<Lattice> {
        self.nodes.read().as_ref().map(|nodes| nodes.lattice)
    }

    fn selected_flaws(self) -> Vec<Crop> {
        let nodes = self.nodes.read();
        let members = |node: usize| nodes.as_ref().map_or(&[][..], |nodes| &nodes.members[node]);
        self.selected.get().into_iter().flat_map(members).copied().collect()
    }

    /// The commonest kind on each node, and whether a person has named any of its flaws.
    fn kinds(self) -> Vec<Option<(ClassId, bool)>> {
        let sorted = self.project.defects.sorted.get().filter(|_| self.tab.side.get() == Side::Inspected);
        let Some((sorted, map)) = sorted.as_ref().and_then(|sorted| Some((sorted, sorted.map.as_ref()?))) else {
            return Vec::new();
        };
        let kind = |rows: &Vec<usize>| {
            let flaws = rows.iter().map(|&row| &sorted.flaws[row]);
            Some((math::majority(flaws.clone().filter_map(|flaw| flaw.kind))?, { flaws }.any(|flaw| flaw.is_named)))
        };
        map.members.iter().map(kind).collect()
    }

    fn draw(self, pen: &Pen, transform: Transform) {
        let Some(Nodes { lattice, members }) = &*self.nodes.read() else { return };
        let nodes = LatticePen { pen, lattice: *lattice, transform };
        let is_of_flaws = self.tab.side.get() == Side::Inspected;
        nodes.pictures(|node| {
            let crop = *members[node].first()?;
            self.project.tiles.tile(if is_of_flaws { picture_of(self.project, crop) } else { crop })
        });
        let palette = self.project.document.palette();
        for (node, kind) in self.kinds().into_iter().enumerate() {
            if let Some((kind, is_named)) = kind {
                nodes.trace(node, 2.5);
                pen.stroke_with(&css(palette.colour(kind)), if is_named { 4.0 } else { 1.5 });
            }
        }
        for node in nodes.visible().filter(|&node| is_of_flaws && members[node].len() > 1) {
            let corner = nodes.centre(node).map(|at| at + nodes.pitch() / 2.0 - 11.0);
            pen.circle(corner, 8.0);
            pen.fill_with("#000", 0.7);
            pen.text(&members[node].len().to_string(), corner, 10.0, "#fff");
        }
        let selected = self.selected.get();
        if !selected.is_empty() {
            nodes.selection(&Vec::from_iter((0..lattice.nodes()).map(|node| f32::from(selected.contains(&node)))));
        }
        if let Some(node) = self.cursor.get() {
            nodes.trace(node, 5.0);
            pen.outline(1.5);
        }
    }

    /// It also shows the image of the node's most typical sample.
    fn touch(self, node: Option<usize>) {
        let first = node.and_then(|node| Some((node, *self.nodes.read().as_ref()?.members[node].first()?)));
        let Some((node, crop)) = first else { return };
        self.tab.chosen.set(Some(crop.image));
        self.selected.update(|all| if self.is_removing.get_value() { all.remove(&node) } else { all.insert(node) });
    }
}

impl Controls for MapCanvas {
    fn on_gesture(&self, gesture: Gesture) {
        if let Gesture::Press { combine, .. } = gesture {
            self.is_removing.set_value(combine == Combine::Remove);
            if combine == Combine::Replace {
                self.selected.clear();
            }
        }
        if let Gesture::Press { at, .. } | Gesture::Drag(at) = gesture {
            self.touch(self.lattice().and_then(|lattice| lattice::node_at(lattice, at)));
        }
    }

    fn on_key(&self, event: &KeyboardEvent) -> bool {
        let cursor = self.cursor.get().unwrap_or(0);
        match (event.key().as_str(), keyboard::arrow(&event.key()).zip(self.lattice())) {
            (" ", _) => {
                self.is_removing.set_value(self.selected.get().contains(&cursor));
                self.touch(Some(cursor));
            }
            ("Escape", _) => self.selected.clear(),
            (_, Some((step, lattice))) => {
                self.cursor.set(Some(keyboard::stepped(cursor, step, lattice.width, lattice.height)));
            }
            (_, None) => return false,
        }
        true
    }
}

fn naming(canvas: MapCanvas) -> AnyView {
    let project = canvas.project;
    let name = RwSignal::new(String::new());
    let count = Memo::new(move |_| canvas.selected_flaws().len());
    let give = move |kind: &str| {
        name_flaws(project, &canvas.selected_flaws(), kind);
        canvas.selected.clear();
        name.set(String::new());
    };
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        give(&name.get());
    };
    let kinds = move || {
        let content = project.document.content.read();
        Vec::from_iter(content.classes.iter().filter(|class| content.is_kind(class.id)).cloned())
    };
    let kind_button = move |class: Class| {
        let face = class_tag(&class);
        let act = move |_| if count.get() > 0 { give(&class.name) } else { project.view.open(Dialog::Class(class.id)) };
        let title = move || if count.get() > 0 { "Give the selection this kind" } else { "Rename, recolour or remove" };
        view! {
            <button type="button" title=title on:click=act>
                {face}
            </button>
        }
        .into_any()
    };
    let placeholder = move || match count.get() {
        0 => "Select flaws to name them".into(),
        count => format!("Name {}", counted(count, "flaw")),
    };
    let has_one_kind = move || {
        let Some(sorted) = project.defects.sorted.get() else { return false };
        !sorted.model.has_several_classes() && sorted.flaws.iter().any(|flaw| flaw.is_named)
    };
    view! {
        <form class="pair" on:submit=submit>
            <input
                type="text"
                aria-label="Kind of flaw"
                autocomplete="off"
                maxlength="100"
                required
                placeholder=placeholder
                disabled=move || count.get() == 0
                prop:value=name
                on:input=move |event| name.set(event_target_value(&event))
            />
            <button type="submit" disabled=move || count.get() == 0>
                "Name"
            </button>
        </form>
        <div class="actions">{each(kinds, kind_button)}</div>
        {when(has_one_kind, || hint("Name a second kind, and every flaw gets one."))}
    }
    .into_any()
}

pub fn view() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let nodes = Memo::new(move |_| nodes_of(project, tab.side.get()));
    let canvas = MapCanvas {
        project,
        tab,
        nodes,
        selected: Scoped::new(move || nodes.get()),
        cursor: Scoped::new(move || nodes.read().as_ref().map(|nodes| nodes.lattice)),
        is_removing: StoredValue::new(false),
    };
    let body = move |side: Option<Side>| {
        let Some(side) = side else { return nothing() };
        let pane = Pane::new(2.0, move || canvas.lattice().map_or(Area::UNIT, lattice::bounds));
        pane.draw(move |pen, transform| canvas.draw(pen, transform));
        let shape = move || canvas.lattice().map(|lattice| format!("{} / {}", lattice.width, lattice.height));
        let stage = view! {
            <div class="stage small-map" style:aspect-ratio=shape>
                {pane.view("map", "The map. Arrows move, and Space selects.", canvas)}
            </div>
        };
        match side {
            Side::Good => card(
                "What good looks like",
                view! {
                    {stage}
                    {hint("The good set's patches, sorted by likeness.")}
                }
                .into_any(),
            ),
            Side::Inspected => card(
                "The flaws, by likeness",
                view! {
                    {naming(canvas)}
                    {stage}
                }
                .into_any(),
            ),
        }
    };
    switch(move || nodes.read().is_some().then(|| tab.side.get()), body)
}
