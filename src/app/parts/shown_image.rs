//! Which image the viewer shows, and pictures that lie over parts of it.

use crate::draw::geometry::{Area, Transform};
use crate::draw::pen::{Pen, Scaling};
use crate::project::OpenProject;
use leptos::prelude::*;
use textonic::labels::Layout;
use textonic::project::ImageId;
use web_sys::HtmlCanvasElement;

#[derive(Clone, Copy, PartialEq)]
pub struct ShownImage {
    pub id: ImageId,
    pub layout: Layout,
}

impl ShownImage {
    /// The hovered sample's image, or else the chosen one.
    pub fn of(project: OpenProject) -> Option<Self> {
        let hovered = project.hovered.get().and_then(|sample| Some(project.library.shown()?.image_of(sample)));
        Self::with_id(project, hovered.or(project.view.image.get())?)
    }

    pub fn with_id(project: OpenProject, id: ImageId) -> Option<Self> {
        let header = project.document.image(id)?.header;
        Some(Self { id, layout: project.document.config.read().layout(header.width, header.height) })
    }

    pub fn area(&self) -> Area {
        Area::of_pixels(self.layout.width, self.layout.height)
    }
}

/// A picture, and the area of the image that it covers.
#[derive(Clone, PartialEq)]
pub struct Sprite {
    pub canvas: HtmlCanvasElement,
    pub area: Area,
}

impl Sprite {
    /// Once each of its pixels covers `blocky_from` of the screen's, they are shown as squares.
    pub fn draw(&self, pen: &Pen, transform: Transform, blocky_from: f64) {
        let on_screen = transform.area(self.area);
        let is_small = on_screen.width < blocky_from * f64::from(self.canvas.width());
        pen.picture(&self.canvas, on_screen, if is_small { Scaling::Smooth } else { Scaling::Blocky });
    }
}
