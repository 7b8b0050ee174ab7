//! The SOM's canvas, and the words for the node under the pointer.

use super::nodes::NodePainter;
use super::tally::{Tally, tally_nodes};
use super::tools::SomTools;
use crate::draw::geometry::Area;
use crate::draw::lasso::Lasso;
use crate::draw::lattice::{self, LatticePen};
use crate::draw::pane::Pane;
use crate::label::state::{MapTool, SomView, use_tab};
use crate::parts::maps::{draw_pictures, selected_shares};
use crate::project::{Colouring, use_project};
use leptos::prelude::*;

pub fn view() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let som = project.maps.som;
    let pane = Pane::new(6.0, move || som.get().map_or(Area::UNIT, |som| lattice::bounds(som.lattice())));
    let tools = SomTools::new(project, tab, pane);
    let tallies =
        Memo::new(move |_| som.get().map(|som| tally_nodes(project, &som, tab.som_view.get())).unwrap_or_default());
    let painted_tallies = Memo::new(move |_| {
        let is_painting_shown =
            project.view.colouring.get() == Colouring::Label && tab.som_view.get() != SomView::Mixed;
        let painting = is_painting_shown.then(|| tools.painting())??;
        Some(Vec::from_iter(painting.into_iter().map(Tally::painted)))
    });
    let shares = Memo::new(move |_| {
        som.get().map(|som| project.selection.with(|selection| selected_shares(&som, selection))).unwrap_or_default()
    });

    pane.draw(move |pen, transform| {
        let (Some(som), Some(library)) = (som.get(), project.library.shown()) else { return };
        let nodes = LatticePen { pen, lattice: som.lattice(), transform };
        let view = tab.som_view.get();
        if view == SomView::Pictures {
            draw_pictures(project, &nodes, &som, &library);
        }
        let tallies = painted_tallies.get().unwrap_or_else(|| tallies.get());
        NodePainter::new(project, &nodes, &som, &tallies, view).draw();
        nodes.selection(&shares.read());
        if let Some(node) = tools.cursor.get().filter(|&node| node < som.lattice().nodes()) {
            nodes.trace(node, 3.0);
            pen.outline(1.5);
        }
        if tab.map_tool.get() == MapTool::Lasso {
            Lasso::draw(pen, transform, &tools.path.read());
        }
    });

    let readout = Memo::new(move |_| {
        let node = tools.cursor.get()?;
        let samples = project.document.counted_samples(som.get()?.layout.members.get(node)?.len());
        let shade = tallies.read().get(node)?.shade;
        Some(match shade.filter(|_| project.view.colouring.get().is_of_classes()) {
            Some(shade) => format!("{samples}, mostly {}", project.document.class_name(shade.value)),
            None => samples,
        })
    });
    let label = "Self-organizing map. Arrows move, Space selects, Enter opens a map of the selection.";
    view! {
        {pane.view("map", label, tools)}
        <p class="readout" aria-live="polite">
            {readout}
        </p>
    }
    .into_any()
}
