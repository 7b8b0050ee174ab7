//! Canvases that show a sample or an image.

use crate::draw::geometry::{Area, Transform};
use crate::draw::pen::{Pen, Scaling};
use crate::draw::surface::Surface;
use crate::draw::tiles::Crop;
use crate::project::use_project;
use crate::widgets::nothing;
use leptos::prelude::*;
use textonic::imaging::Rect;
use textonic::labels::Layout;
use textonic::project::ImageId;

/// Enough to tell what a patch is part of.
const CONTEXT_PATCHES: f32 = 7.0;

/// Draws over a picture, in the coordinates of its image.
type Decorate = Box<dyn Fn(&Pen, Transform)>;

fn thumbnail(crop: Crop, decorate: Decorate) -> AnyView {
    let tiles = use_project().tiles;
    let surface = Surface::new();
    surface.draw(move |pen| {
        if let Some(tile) = tiles.tile(crop) {
            pen.picture(&tile, pen.area(), Scaling::Smooth);
        }
        decorate(pen, Transform::fitting(crop.rect.into(), pen.size, 0.0));
    });
    view! { <canvas class="thumbnail" aria-hidden="true" node_ref=surface.node></canvas> }.into_any()
}

/// The middle of an image, with whatever `decorate` draws over it.
pub fn image(image: ImageId, decorate: impl Fn(&Pen, Transform) + 'static) -> AnyView {
    let Some(entry) = use_project().document.image(image) else { return nothing() };
    thumbnail(Crop { image, rect: Rect::middle_square(entry.header.width, entry.header.height) }, Box::new(decorate))
}

/// A sample of the library as it is now, with its own patch marked where the picture shows much more than that.
pub fn sample(sample: u32) -> AnyView {
    sample_within(sample, 1.0)
}

pub fn sample_in_context(sample: u32) -> AnyView {
    sample_within(sample, CONTEXT_PATCHES)
}

/// The picture is at least so many patches wide.
fn sample_within(sample: u32, patches: f32) -> AnyView {
    let library = use_project().library.shown();
    let Some(library) = library.filter(|library| (sample as usize) < library.index.count()) else { return nothing() };
    let (layout, patch) = library.patch_of(sample);
    let crop =
        Crop { image: library.image_of(sample), rect: layout.window(patch, library.config.reach().max(patches)) };
    let own = layout.rect(patch);
    let mark_patch = move |pen: &Pen, transform: Transform| {
        if 2 * own.width <= crop.rect.width {
            pen.rectangle(transform.area(own));
            pen.stroke_with("#000a", 3.0);
            pen.stroke_with("#fff", 1.2);
        }
    };
    thumbnail(crop, Box::new(mark_patch))
}

/// A part of an image at the preview's full sharpness, with whatever `decorate` draws over it.
pub fn large(crop: Crop, decorate: impl Fn(&Pen, Transform) + 'static) -> AnyView {
    let project = use_project();
    let Some(entry) = project.document.image(crop.image) else { return nothing() };
    let whole = Area::of_pixels(entry.header.width, entry.header.height);
    let surface = Surface::new();
    surface.draw(move |pen| {
        let transform = Transform::fitting(crop.rect.into(), pen.size, 0.0);
        if let Some(preview) = project.tiles.preview(crop.image) {
            pen.picture(&preview, transform.area(whole), Scaling::Smooth);
        }
        decorate(pen, transform);
    });
    view! { <canvas class="large" role="img" aria-label=entry.title(crop.image) node_ref=surface.node></canvas> }
        .into_any()
}

/// The area of the image that its grid of patches would cover if the last row and column were whole.
pub fn grid_area(layout: &Layout) -> Area {
    let area = Area::from(layout.area);
    let grid = layout.grid;
    Area {
        width: area.width * (grid.cols() * grid.patch) as f64 / grid.width as f64,
        height: area.height * (grid.rows() * grid.patch) as f64 / grid.height as f64,
        ..area
    }
}
