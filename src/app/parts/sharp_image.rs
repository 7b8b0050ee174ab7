//! An image in a pane, sharp at any zoom.

use super::close_up::close_up;
use super::shown_image::{ShownImage, Sprite};
use crate::draw::geometry::{Area, Transform};
use crate::draw::pane::Pane;
use crate::draw::pen::{Pen, Scaling};
use crate::platform::reactive::effect;
use crate::project::OpenProject;
use leptos::prelude::*;
use std::collections::HashMap;
use std::sync::Arc;

/// From this size on the screen, single pixels are shown as squares.
const BLOCKY_FROM: f64 = 4.0;

#[derive(Clone, Copy)]
pub struct SharpImage {
    pub pane: Pane,
    project: OpenProject,
    shown: Memo<Option<ShownImage>>,
    close_up: Memo<Option<Arc<Sprite>>>,
}

impl SharpImage {
    /// Another image is first shown whole, and one that comes back is as it was left.
    pub fn new(project: OpenProject, shown: Memo<Option<ShownImage>>) -> Self {
        let pane = Pane::new(0.0, move || shown.get().map_or(Area::UNIT, |image| image.area()));
        let id = Memo::new(move |_| shown.get().map(|image| image.id));
        let last = StoredValue::new(None);
        let viewpoints = StoredValue::new(HashMap::new());
        effect(move || {
            let id = id.get();
            let left = std::mem::replace(&mut *last.write_value(), id);
            viewpoints.write_value().insert(left, pane.viewpoint());
            match viewpoints.read_value().get(&id) {
                Some(&viewpoint) => pane.return_to(viewpoint),
                None => pane.show_all(),
            }
        });
        Self { pane, project, shown, close_up: close_up(project, shown, pane) }
    }

    /// Returns what it drew.
    pub fn draw(self, pen: &Pen, transform: Transform) -> Option<ShownImage> {
        let image = self.shown.get()?;
        if let Some(preview) = self.project.tiles.preview(image.id) {
            pen.picture(&preview, transform.area(image.area()), Scaling::Smooth);
        }
        if let Some(close_up) = self.close_up.get() {
            close_up.draw(pen, transform, BLOCKY_FROM);
        }
        Some(image)
    }
}
