//! One preset's map, on which samples are selected for all the maps at once.

use super::comparing::Compared;
use crate::draw::geometry::{Point, Transform};
use crate::draw::lasso::Lasso;
use crate::draw::lattice::{self, LatticePen};
use crate::draw::pane::{Combine, Controls, Gesture, Pane};
use crate::draw::pen::Pen;
use crate::draw::scatter::{Scatter, Stretched};
use crate::parts::maps::{draw_pictures, point_colours, selected_shares};
use crate::platform::keyboard;
use crate::project::{OpenProject, use_project};
use crate::stages::maps::MapKind;
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::labels::Origin;

const DOT_PIXELS: f64 = 5.0;

#[derive(Clone)]
struct Canvas {
    project: OpenProject,
    compared: Arc<Compared>,
    kind: MapKind,
    pane: Pane,
    stretched: Memo<Stretched>,
    scatter: Scatter,
    /// Of the drag in progress.
    path: RwSignal<Vec<Point>>,
    /// The node that the arrow keys are on.
    cursor: RwSignal<Option<usize>>,
}

pub fn view(compared: Arc<Compared>, kind: MapKind) -> AnyView {
    let points = compared.comparison.isomap.points.clone();
    let (of_points, stretched) = Stretched::in_pane(16.0, move || points.clone());
    let bounds = lattice::bounds(compared.som.lattice());
    let pane = if kind == MapKind::Som { Pane::on(of_points.surface, 4.0, move || bounds) } else { of_points };
    let canvas = Canvas {
        project: use_project(),
        compared,
        kind,
        pane,
        stretched,
        scatter: Scatter::default(),
        path: RwSignal::default(),
        cursor: RwSignal::default(),
    };
    let drawn = canvas.clone();
    pane.draw(move |pen, transform| drawn.draw(pen, transform));
    pane.view("compared-map", "Map of one preset. Arrows move, and Space selects.", canvas)
}

impl Canvas {
    fn draw(&self, pen: &Pen, transform: Transform) {
        let Compared { som, library, .. } = &*self.compared;
        // When the library changes, this may be drawn once more before it is taken down.
        if self.project.library.shown().as_ref() != Some(library) {
            return;
        }
        match self.kind {
            MapKind::Isomap => {
                let colours = point_colours(self.project, &som.samples);
                self.scatter.draw(pen, transform, &self.stretched.read().points, &colours, DOT_PIXELS);
                Lasso::draw(pen, transform, &self.path.read());
            }
            MapKind::Som => {
                let nodes = LatticePen { pen, lattice: som.lattice(), transform };
                draw_pictures(self.project, &nodes, som, library);
                nodes.selection(&self.project.selection.with(|selection| selected_shares(som, selection)));
                if let Some(node) = self.cursor.get() {
                    nodes.trace(node, 2.0);
                    pen.stroke_with(&pen.theme("--accent"), 2.5);
                }
            }
        }
    }

    fn select(&self, samples: impl Iterator<Item = u32>) {
        self.project.selection.update(|selection| {
            selection.origin = Origin::Cluster;
            selection.mark(samples, true);
        });
    }

    fn select_nodes(&self, nodes: impl IntoIterator<Item = usize>) {
        self.select(nodes.into_iter().flat_map(|node| self.compared.som.members(node)));
    }

    fn select_points(&self, is_inside: impl Fn(Point) -> bool) {
        let stretched = self.stretched.read();
        let points = self.compared.som.samples.iter().zip(&stretched.points);
        self.select(points.filter(|(_, point)| is_inside(point.map(f64::from))).map(|(&sample, _)| sample));
    }
}

impl Controls for Canvas {
    fn on_gesture(&self, gesture: Gesture) {
        let lattice = self.compared.som.lattice();
        match gesture {
            Gesture::Press { at, combine } => {
                if combine != Combine::Add {
                    self.project.selection.clear();
                }
                self.path.set(vec![at]);
                if self.kind == MapKind::Som {
                    self.select_nodes(lattice::node_at(lattice, at));
                }
            }
            Gesture::Drag(to) => {
                let from = self.path.read().last().copied().unwrap_or(to);
                self.path.write().push(to);
                if self.kind == MapKind::Som {
                    self.select_nodes(lattice::nodes_along(lattice, from, to));
                }
            }
            Gesture::Release { .. } | Gesture::Abandon => {
                let lasso = Lasso::new(&std::mem::take(&mut *self.path.write()));
                if self.kind == MapKind::Isomap {
                    self.select_points(|point| lasso.contains(point));
                }
            }
            Gesture::Hover(_) | Gesture::DoubleClick(_) => {}
        }
    }

    fn on_key(&self, event: &KeyboardEvent) -> bool {
        let lattice = self.compared.som.lattice();
        let node = self.cursor.get().unwrap_or(0);
        let key = event.key();
        match (self.kind, keyboard::arrow(&key), key.as_str()) {
            (MapKind::Som, Some(step), _) => {
                let next = keyboard::stepped(node, step, lattice.width, lattice.height);
                self.cursor.set(Some(next));
                self.pane.bring_into_view(lattice::centre(lattice, next));
            }
            (MapKind::Som, _, " ") => self.select_nodes([node]),
            (MapKind::Isomap, _, " ") => self.select_points(self.pane.in_view()),
            (.., "Escape") => self.project.selection.clear(),
            _ => return false,
        }
        true
    }
}
