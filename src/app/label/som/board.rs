//! Selecting and painting the SOM's nodes, by pointer and by keys.

use super::Shown;
use crate::actions;
use crate::draw::lasso::Lasso;
use crate::draw::lattice;
use crate::draw::pane::{self, Gesture};
use crate::draw::pen::Point;
use crate::label::map_panel::{Tool, map_panel};
use crate::platform::notices;
use crate::state::{self, Selection, app};
use leptos::prelude::*;
use textonic::labels::{ClassId, IGNORED};
use textonic::math;
use textonic::project::Record;
use textonic::train::PaintedMap;

#[derive(Clone, Copy)]
pub(super) struct Board {
    pub(super) shown: Memo<Option<Shown>>,
    /// The node under the pointer, or that the arrow keys are on.
    pub(super) cursor: RwSignal<Option<usize>>,
    pub(super) path: RwSignal<Vec<Point>>,
    /// Whether the gesture in progress selects or deselects.
    pub(super) is_adding: StoredValue<bool>,
    /// The painting during a stroke, before it is committed.
    pub(super) wet: RwSignal<Option<Vec<Option<ClassId>>>>,
    /// The selection before the last two presses, which a double click must not lose.
    pub(super) earlier: StoredValue<[Selection; 2]>,
}

impl Board {
    fn touch(self, shown: &Shown, nodes: impl Iterator<Item = usize>) {
        if self.wet.read_untracked().is_some() {
            let class =
                app().active_class.get_untracked().filter(|&class| self.is_adding.get_value() && class != IGNORED);
            return self.wet.update(|painting| {
                painting
                    .iter_mut()
                    .zip([nodes])
                    .for_each(|(painting, nodes)| nodes.for_each(|node| painting[node] = class))
            });
        }
        app().selection.update(|selection| {
            selection.origin = shown.origin;
            nodes.for_each(|node| selection.mark(shown.members(node), self.is_adding.get_value()));
        });
    }

    /// A first painting starts from the nodes' own labels.
    fn start_painting(self, shown: &Shown) {
        if app().levels.read_untracked().len() > 1 {
            return notices::tell("Classes are painted on the map of everything. Go back to All first.");
        }
        let labels = app().labels.read_untracked();
        let majority = |node| {
            math::majority(
                shown
                    .members(node)
                    .filter_map(|sample| labels[sample as usize])
                    .map(|label| label.class)
                    .filter(|&class| class != IGNORED),
            )
        };
        self.wet.set(Some(shown.painting().unwrap_or_else(|| (0..shown.lattice().nodes()).map(majority).collect())));
    }

    fn finish_painting(self, shown: &Shown) {
        let painting = self.wet.write().take();
        let library = app().library.get_untracked();
        let map = painting.zip(library).map(|(classes, library)| PaintedMap {
            config: library.config.clone(),
            fitted_som: shown.layout.fitted_som.clone(),
            classes,
        });
        state::commit("Paint the map", |_| {
            map.map(|map| Record::Painted(map.classes.iter().any(Option::is_some).then(|| map.into())))
        });
    }

    pub(super) fn on_gesture(self, gesture: Gesture) {
        let Some(shown) = self.shown.get_untracked() else { return };
        let lattice = shown.lattice();
        let tool = map_panel().tool.get_untracked();
        match gesture {
            Gesture::Hover(at) => {
                let node = at.and_then(|at| lattice::node_at(lattice, at));
                if node != self.cursor.get_untracked() {
                    self.cursor.set(node);
                }
            }
            Gesture::Press { at, adds, removes } => {
                self.is_adding.set_value(!removes);
                self.path.set(vec![at]);
                self.earlier
                    .update_value(|[older, last]| *older = std::mem::replace(last, app().selection.get_untracked()));
                match tool {
                    Tool::Paint => self.start_painting(&shown),
                    _ if !adds && !removes => app().selection.set(Selection::default()),
                    _ => {}
                }
                if tool != Tool::Lasso {
                    self.touch(&shown, lattice::node_at(lattice, at).into_iter());
                }
            }
            Gesture::Drag(at) => {
                let last = self.path.read_untracked().last().copied().unwrap_or(at);
                self.path.write().push(at);
                self.cursor.set(lattice::node_at(lattice, at));
                if tool != Tool::Lasso {
                    self.touch(&shown, lattice::nodes_along(lattice, last, at));
                }
            }
            Gesture::Release { at, is_click } => {
                let lasso = Lasso::new(&std::mem::take(&mut *self.path.write()));
                let clicked = lattice::node_at(lattice, at).filter(|_| is_click);
                if tool == Tool::Lasso {
                    self.touch(
                        &shown,
                        (0..lattice.nodes())
                            .filter(|&node| lasso.holds(lattice::centre(lattice, node)) || clicked == Some(node)),
                    );
                }
                self.finish_painting(&shown);
                app().focused.set(lattice::node_at(lattice, at).and_then(|node| shown.members(node).next()));
                actions::reveal_selection();
            }
            Gesture::Abandon => {
                self.path.write().clear();
                self.wet.set(None);
                app().selection.set(self.earlier.read_value()[1].clone());
            }
            Gesture::DoubleClick(at) if tool == Tool::Select || tool == Tool::Lasso => {
                let before = self.earlier.read_value()[0].clone();
                if lattice::node_at(lattice, at)
                    .is_some_and(|node| shown.members(node).any(|sample| before.has(sample)))
                {
                    app().selection.set(before);
                }
                actions::drill_down();
            }
            Gesture::DoubleClick(_) => {}
        }
    }

    pub(super) fn on_key(self, event: &leptos::ev::KeyboardEvent) -> bool {
        let Some(shown) = self.shown.get_untracked() else { return false };
        let lattice = shown.lattice();
        let cursor = self.cursor.get_untracked();
        let key = event.key();
        let node = match (pane::arrow(&key), cursor) {
            (Some(step), Some(node)) => pane::stepped(node, step, lattice.width, lattice.height),
            _ if key == " " || pane::arrow(&key).is_some() => cursor.unwrap_or(0),
            _ if key == "Enter" => {
                actions::drill_down();
                return true;
            }
            _ => return false,
        };
        self.cursor.set(Some(node));
        if key == " " || event.shift_key() {
            let is_painting = map_panel().tool.get_untracked() == Tool::Paint;
            self.is_adding.set_value(
                is_painting
                    || key != " "
                    || !shown.members(node).any(|sample| app().selection.read_untracked().has(sample)),
            );
            if is_painting {
                self.start_painting(&shown);
            }
            self.touch(&shown, [node].into_iter());
            self.finish_painting(&shown);
            app().focused.set(shown.members(node).next());
            actions::reveal_selection();
        }
        true
    }
}
