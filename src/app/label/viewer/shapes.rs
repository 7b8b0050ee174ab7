//! The rectangle and the polygon, which label what they enclose.

use crate::draw::geometry::{Point, Transform, distance};
use crate::draw::pane::{Gesture, Pane};
use crate::draw::pen::Pen;
use crate::label::state::{ImageTool, LabelTab};
use crate::parts::shown_image::ShownImage;
use crate::platform::reactive::Scoped;
use crate::project::OpenProject;
use crate::widgets::css;
use leptos::prelude::*;
use textonic::labels::{Label, Layer};
use textonic::project::Paint;

/// A click this near to the first corner, on the screen, closes the polygon.
const CLOSING_PIXELS: f64 = 9.0;
const MIN_CORNERS: usize = 3;

#[derive(Clone, Copy)]
pub struct ShapeTools {
    project: OpenProject,
    tab: LabelTab,
    shown: Memo<Option<ShownImage>>,
    pane: Pane,
    /// Of the shape in progress.
    corners: Scoped<Vec<Point>>,
}

impl ShapeTools {
    pub fn new(project: OpenProject, tab: LabelTab, shown: Memo<Option<ShownImage>>, pane: Pane) -> Self {
        let corners = Scoped::new(move || (tab.image_tool.get(), project.view.image.get()));
        Self { project, tab, shown, pane, corners }
    }

    pub fn draw(self, pen: &Pen, transform: Transform, cursor: Option<Point>) {
        let corners = self.corners.get();
        let Some(&first) = corners.first() else { return };
        let is_polygon = self.tab.image_tool.get() == ImageTool::Polygon;
        pen.polygon(corners.into_iter().chain(cursor.filter(|_| is_polygon)).map(|at| transform.to_screen(at)));
        if let Some(class) = self.project.view.class.get() {
            pen.fill_with(&css(self.project.document.palette().colour(class)), 0.45);
        }
        pen.outline(1.5);
        if is_polygon {
            pen.circle(transform.to_screen(first), CLOSING_PIXELS / 2.0);
            pen.outline(1.5);
        }
    }

    pub fn on_gesture(self, gesture: Gesture) {
        let first = self.corners.with(|corners| corners.first().copied());
        let scale = self.pane.transform().scale;
        let closes = |at| first.is_some_and(|first| distance(first, at) * scale < CLOSING_PIXELS);
        match (self.tab.image_tool.get(), gesture) {
            (_, Gesture::Press { .. }) if self.project.view.class.get().is_none() => {
                self.project.notices.tell("Add a class first, to paint with.");
            }
            (ImageTool::Rectangle, Gesture::Press { at, .. }) => self.corners.set(vec![at]),
            (ImageTool::Rectangle, Gesture::Drag([x, y])) => {
                self.corners
                    .set(first.map_or_else(Vec::new, |[left, top]| vec![[left, top], [x, top], [x, y], [left, y]]));
            }
            (ImageTool::Rectangle, Gesture::Release { .. }) | (_, Gesture::DoubleClick(_)) => self.close(),
            (ImageTool::Rectangle, Gesture::Abandon) => self.corners.clear(),
            (ImageTool::Polygon, Gesture::Press { at, .. }) => self.corners.update(|corners| corners.push(at)),
            (ImageTool::Polygon, Gesture::Drag(at)) if first.is_some() => {
                self.corners.update(|corners| corners.push(at))
            }
            (ImageTool::Polygon, Gesture::Release { at, .. }) if closes(at) && self.has_extent() => self.close(),
            _ => {}
        }
        if matches!(gesture, Gesture::Press { .. }) {
            self.project.selection.clear();
        }
    }

    /// Whether it has left its first corner.
    fn has_extent(self) -> bool {
        let reach = CLOSING_PIXELS / self.pane.transform().scale;
        self.corners.with(|corners| corners.iter().any(|&at| distance(corners[0], at) > reach))
    }

    /// Says whether it took the key.
    pub fn on_key(self, key: &str) -> bool {
        match key {
            _ if self.corners.with(Vec::is_empty) => return false,
            "Enter" => self.close(),
            "Escape" => self.corners.clear(),
            "Backspace" => _ = self.corners.update(Vec::pop),
            _ => return false,
        }
        true
    }

    /// A corner from the keyboard. The second of a rectangle ends it.
    pub fn add_corner(self, at: Point) {
        if self.tab.image_tool.get() == ImageTool::Rectangle && !self.corners.with(Vec::is_empty) {
            self.on_gesture(Gesture::Drag(at));
            self.close();
        } else if self.project.view.class.get().is_some() {
            self.corners.update(|corners| corners.push(at));
        }
    }

    fn close(self) {
        let corners = self.corners.update(std::mem::take);
        let (Some(ShownImage { id, layout }), Some(class)) = (self.shown.get(), self.project.view.class.get()) else {
            return;
        };
        if corners.len() >= MIN_CORNERS {
            let corners = corners.into_iter().map(|at| at.map(|along| along as f32)).collect();
            let layer = Layer::from_polygon(layout.width, layout.height, corners, Label::direct(class));
            let title = if self.tab.image_tool.get() == ImageTool::Polygon { "Polygon" } else { "Rectangle" };
            self.project.document.commit(title, |document| document.paint(id, &layer, Paint::Over));
        }
    }
}
