//! Selecting and painting the SOM's nodes, by pointer and by keys.

use crate::actions::{navigation, painting};
use crate::draw::geometry::Point;
use crate::draw::lasso::Lasso;
use crate::draw::lattice::{self, node_at};
use crate::draw::pane::{Combine, Controls, Gesture, Pane};
use crate::label::state::{LabelTab, MapTool};
use crate::platform::keyboard;
use crate::project::{OpenProject, Selection};
use crate::stages::sample_set::SomMap;
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use std::collections::BTreeSet;
use textonic::labels::{ClassId, IGNORED};
use textonic::math;

/// The class of each node.
type Painting = Vec<Option<ClassId>>;

/// The selection before each of the last two presses.
#[derive(Default)]
struct EarlierSelections {
    /// An abandoned gesture returns to this.
    before_last: Selection,
    /// A double click must not lose this.
    before_second_last: Selection,
}

#[derive(Clone, Copy)]
pub struct SomTools {
    /// The node under the pointer, or that the arrow keys are on.
    pub cursor: RwSignal<Option<usize>>,
    /// Of the drag in progress.
    pub path: RwSignal<Vec<Point>>,
    project: OpenProject,
    tab: LabelTab,
    pane: Pane,
    /// Whether the gesture in progress selects and paints, or does the opposite.
    is_adding: StoredValue<bool>,
    /// The painting during a stroke, before it is committed.
    uncommitted: RwSignal<Option<Painting>>,
    /// The nodes that it has touched.
    stroke: StoredValue<BTreeSet<usize>>,
    earlier: StoredValue<EarlierSelections>,
}

impl SomTools {
    pub fn new(project: OpenProject, tab: LabelTab, pane: Pane) -> Self {
        Self {
            cursor: RwSignal::default(),
            path: RwSignal::default(),
            project,
            tab,
            pane,
            is_adding: StoredValue::new(true),
            uncommitted: RwSignal::default(),
            stroke: StoredValue::default(),
            earlier: StoredValue::default(),
        }
    }

    /// The painting in progress, or else the document's if that is on this map. A superseded one gives way to the
    /// labels on each node that has any.
    pub fn painting(&self) -> Option<Painting> {
        self.uncommitted.get().or_else(|| {
            let som = self.project.maps.som.get()?;
            let document = self.project.document.content.read();
            let map = document.painted.as_ref().filter(|map| map.fitted_som == som.layout.fitted_som)?;
            if !map.is_superseded {
                return Some(map.classes.clone());
            }
            Some(self.labelled_classes(&som).into_iter().zip(&map.classes).map(|(own, &old)| own.or(old)).collect())
        })
    }

    /// The commonest class among the labels on each node.
    fn labelled_classes(&self, som: &SomMap) -> Painting {
        let labels = self.project.labels.shown();
        let majority = |node| {
            let classes = som.members(node).filter_map(|sample| labels.of(sample)).map(|label| label.class);
            math::majority(classes.filter(|&class| class != IGNORED))
        };
        (0..som.lattice().nodes()).map(majority).collect()
    }

    /// Paints the nodes during a stroke of paint, and otherwise selects their samples.
    fn touch(&self, som: &SomMap, nodes: impl IntoIterator<Item = usize>) {
        let is_adding = self.is_adding.get_value();
        if let Some(mut painting) = self.uncommitted.get() {
            let class = self.project.view.class.get().filter(|&class| is_adding && class != IGNORED);
            for node in nodes {
                painting[node] = class;
                self.stroke.write_value().insert(node);
            }
            self.uncommitted.set(Some(painting));
        } else if let Some(set) = self.project.maps.top.get() {
            self.project.selection.update(|selection| {
                selection.origin = set.origin;
                selection.mark(nodes.into_iter().flat_map(|node| som.members(node)), is_adding);
            });
        }
    }

    /// A first painting starts from the nodes' own labels.
    fn start_painting(&self, som: &SomMap) {
        if self.project.maps.depth() > 0 {
            return self.project.notices.tell("Classes are painted on the map of everything. Go back to All first.");
        }
        self.uncommitted.set(Some(self.painting().unwrap_or_else(|| self.labelled_classes(som))));
        self.stroke.write_value().clear();
    }

    /// Commits any painting, and turns to the samples of the node where the gesture ended.
    fn finish(&self, som: &SomMap, node: Option<usize>) {
        let painting = self.uncommitted.write().take();
        if let Some(classes) = painting {
            painting::paint_map(self.project, som, classes, &self.stroke.read_value());
        }
        self.project.focused.set(node.and_then(|node| som.members(node).next()));
        navigation::reveal_selection(self.project);
    }

    fn press(&self, som: &SomMap, at: Point, combine: Combine) {
        self.is_adding.set_value(combine != Combine::Remove);
        self.path.set(vec![at]);
        self.earlier.update_value(|earlier| {
            earlier.before_second_last = std::mem::replace(&mut earlier.before_last, self.project.selection.get());
        });
        let tool = self.tab.map_tool.get();
        if tool == MapTool::Paint {
            self.start_painting(som);
        } else if combine == Combine::Replace {
            self.project.selection.clear();
        }
        if tool != MapTool::Lasso {
            self.touch(som, node_at(som.lattice(), at));
        }
    }

    fn drag(&self, som: &SomMap, to: Point) {
        let from = self.path.read().last().copied().unwrap_or(to);
        self.path.write().push(to);
        self.cursor.set(node_at(som.lattice(), to));
        if self.tab.map_tool.get() != MapTool::Lasso {
            self.touch(som, lattice::nodes_along(som.lattice(), from, to));
        }
    }

    fn release(&self, som: &SomMap, at: Point, is_click: bool) {
        let path = std::mem::take(&mut *self.path.write());
        let node = node_at(som.lattice(), at);
        if self.tab.map_tool.get() == MapTool::Lasso {
            let lasso = Lasso::new(&path);
            let inside =
                (0..som.lattice().nodes()).filter(|&node| lasso.contains(lattice::centre(som.lattice(), node)));
            self.touch(som, inside.chain(node.filter(|_| is_click)));
        }
        self.finish(som, node);
    }

    /// Opens a map of the node, or of the selection that it was part of.
    fn double_click(&self, som: &SomMap, at: Point) {
        if !matches!(self.tab.map_tool.get(), MapTool::Select | MapTool::Lasso) {
            return;
        }
        let before = self.earlier.read_value().before_second_last.clone();
        if node_at(som.lattice(), at).is_some_and(|node| som.members(node).any(|sample| before.contains(sample))) {
            self.project.selection.set(before);
        }
        navigation::drill_down(self.project);
    }

    /// Space toggles the node's selection, where Shift with an arrow only adds.
    fn use_tool_on(&self, som: &SomMap, node: usize, toggles: bool) {
        let is_painting = self.tab.map_tool.get() == MapTool::Paint;
        let is_selected = self.project.selection.with(|selection| som.members(node).any(|own| selection.contains(own)));
        self.is_adding.set_value(is_painting || !(toggles && is_selected));
        if is_painting {
            self.start_painting(som);
        }
        self.touch(som, [node]);
        self.finish(som, Some(node));
    }
}

impl Controls for SomTools {
    fn is_panning(&self) -> bool {
        self.tab.map_tool.get() == MapTool::Pan
    }

    fn on_gesture(&self, gesture: Gesture) {
        let Some(som) = self.project.maps.som.get() else { return };
        match gesture {
            Gesture::Hover(at) => {
                let node = at.and_then(|at| node_at(som.lattice(), at));
                if node != self.cursor.get() {
                    self.cursor.set(node);
                }
            }
            Gesture::Press { at, combine } => self.press(&som, at, combine),
            Gesture::Drag(to) => self.drag(&som, to),
            Gesture::Release { at, is_click } => self.release(&som, at, is_click),
            Gesture::DoubleClick(at) => self.double_click(&som, at),
            Gesture::Abandon => {
                self.path.write().clear();
                self.uncommitted.set(None);
                self.project.selection.set(self.earlier.read_value().before_last.clone());
            }
        }
    }

    fn on_key(&self, event: &KeyboardEvent) -> bool {
        let Some(som) = self.project.maps.som.get() else { return false };
        let lattice = som.lattice();
        let key = event.key();
        if key == "Enter" {
            navigation::drill_down(self.project);
            return true;
        }
        let is_space = key == " ";
        let cursor = self.cursor.get().filter(|&node| node < lattice.nodes());
        let node = match keyboard::arrow(&key) {
            Some(step) => cursor.map_or(0, |node| keyboard::stepped(node, step, lattice.width, lattice.height)),
            None if is_space => cursor.unwrap_or(0),
            None => return false,
        };
        self.cursor.set(Some(node));
        if is_space || event.shift_key() {
            self.use_tool_on(&som, node, is_space);
        }
        self.pane.bring_into_view(lattice::centre(lattice, node));
        true
    }
}
