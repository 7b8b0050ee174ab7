//! The SOM on its canvas: what each node shows, and selecting and painting nodes.

mod board;
mod nodes;

pub use nodes::{draw_selection, selected_shares};

use crate::draw::lasso::Lasso;
use crate::draw::lattice::{self, Drawing};
use crate::draw::pane::Pane;
use crate::label::map_panel::{Tool, map_panel};
use crate::pipeline::maps;
use crate::state::app;
use crate::widgets::counted;
use board::Board;
use leptos::prelude::*;
use nodes::{draw_nodes, tally};
use std::sync::Arc;
use textonic::jobs::mapping::SomLayout;
use textonic::labels::{ClassId, Origin};
use textonic::maps::Lattice;

/// A SOM with the samples that its indices name.
#[derive(Clone)]
struct Shown {
    layout: Arc<SomLayout>,
    samples: Arc<Vec<u32>>,
    origin: Origin,
}

impl PartialEq for Shown {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.layout, &other.layout)
    }
}

impl Shown {
    fn lattice(&self) -> Lattice {
        self.layout.fitted_som.som.lattice
    }

    fn members(&self, node: usize) -> impl Iterator<Item = u32> {
        self.layout.members[node].iter().map(|&index| self.samples[index as usize])
    }

    /// The document's painting, if it is on this map.
    fn painting(&self) -> Option<Vec<Option<ClassId>>> {
        app()
            .document
            .read()
            .painted
            .as_ref()
            .filter(|map| map.fitted_som == self.layout.fitted_som)
            .map(|map| map.classes.clone())
    }
}

pub fn view() -> AnyView {
    let shown = Memo::new(|_| {
        maps::top().and_then(|level| Some(Shown { layout: level.som?.1, samples: level.samples, origin: level.origin }))
    });
    let board = Board {
        shown,
        cursor: RwSignal::default(),
        path: RwSignal::default(),
        is_adding: StoredValue::new(true),
        wet: RwSignal::default(),
        earlier: StoredValue::default(),
    };
    let tallies = Memo::new(move |_| shown.read().as_ref().map(tally).unwrap_or_default());
    let shares = Memo::new(move |_| {
        shown.read().as_ref().map(|shown| selected_shares(&shown.layout, &shown.samples)).unwrap_or_default()
    });
    let painting = Memo::new(move |_| board.wet.get().or_else(|| shown.get()?.painting()));
    let pane = Pane::new(6.0, move || {
        shown.read().as_ref().map_or([0.0, 0.0, 1.0, 1.0], |shown| lattice::bounds(shown.lattice()))
    });
    pane.draw(move |pen, transform| {
        let Some(shown) = shown.get() else { return };
        let drawing = Drawing { pen, lattice: shown.lattice(), transform };
        draw_nodes(&drawing, &shown, &tallies.read(), painting.get());
        draw_selection(&drawing, &shares.read());
        if let Some(node) = board.cursor.get().filter(|&node| node < shown.lattice().nodes()) {
            drawing.trace(node, 3.0);
            pen.outline(1.5);
        }
        if map_panel().tool.get() == Tool::Lasso {
            Lasso::draw(pen, transform, &board.path.read());
        }
    });
    let spoken = move || {
        let (shown, node) = shown.get().zip(board.cursor.get())?;
        let class = tallies
            .read()
            .get(node)?
            .shade
            .filter(|_| map_panel().colouring.get().is_of_classes())
            .map(|shade| format!(", mostly {}", app().class_name(shade.value)));
        Some(format!("{}{}", counted(shown.layout.members.get(node)?.len(), app().noun()), class.unwrap_or_default()))
    };
    let on_key = move |event: &leptos::ev::KeyboardEvent| {
        let is_taken = board.on_key(event);
        if let Some((shown, node)) = shown.get_untracked().zip(board.cursor.get_untracked()).filter(|_| is_taken) {
            pane.bring_into_view(lattice::centre(shown.lattice(), node));
        }
        is_taken
    };
    let label = "Self-organizing map. Arrows move, Space selects, Enter opens a map of the selection.";
    view! {
        {pane
            .view(
                (label, "map"),
                || map_panel().tool.get() == Tool::Pan,
                move |gesture| board.on_gesture(gesture),
                on_key,
            )}
        <p class="readout" aria-live="polite">
            {spoken}
        </p>
    }
    .into_any()
}
