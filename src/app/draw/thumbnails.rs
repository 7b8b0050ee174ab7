//! Canvases that show a sample or an image.

use super::pen::{self, Pen, Surface};
use super::tiles::{Window, preview, tile};
use crate::state::app;
use leptos::prelude::*;
use textonic::imaging::Rect;
use textonic::project::ImageId;

/// A picture of `window`, with whatever `decorate` draws over it.
pub fn thumbnail(window: Window, decorate: Box<dyn Fn(&Pen)>) -> AnyView {
    let surface = Surface::new();
    surface.draw(move |pen| {
        if let Some(tile) = &tile(window) {
            pen.picture(tile, [0.0, 0.0, pen.size[0], pen.size[1]], true);
        }
        decorate(pen);
    });
    view! { <canvas class="thumbnail" aria-hidden="true" node_ref=surface.node></canvas> }.into_any()
}

/// A sample of the library as it is now, with its own patch marked where the picture shows more than that.
pub fn sample(sample: u32) -> AnyView {
    let Some(library) =
        app().library.get_untracked().filter(|library| (sample as usize) < library.sample_index.count())
    else {
        return ().into_any();
    };
    let window = library.window(sample);
    let patch_ref = library.sample_index.patch_ref(sample);
    let own = library.sample_index.layouts[patch_ref.image as usize].rect(patch_ref.patch as usize);
    thumbnail(
        window,
        Box::new(move |pen| {
            if own.width * 2 <= window.1.width {
                let gain = pen.size[0] / window.1.width as f64;
                pen.frame([
                    (own.x as f64 - window.1.x as f64) * gain,
                    (own.y as f64 - window.1.y as f64) * gain,
                    own.width as f64 * gain,
                    own.height as f64 * gain,
                ]);
                pen.stroke_with("#fff8", 1.0);
            }
        }),
    )
}

/// A window of an image at the preview's full sharpness, with whatever `decorate` draws in the image's coordinates.
pub fn large(id: ImageId, window: Rect, decorate: impl Fn(&Pen, super::pane::Transform) + 'static) -> AnyView {
    let surface = Surface::new();
    let size = app().document.read_untracked().images.get(&id).map(|entry| [entry.header.width, entry.header.height]);
    surface.draw(move |pen| {
        let transform = super::pane::Transform::fitting(pen::area_of(window), pen.size, 0.0);
        let [width, height] = size.unwrap_or_default();
        if let Some(preview) = &preview(id) {
            pen.picture(preview, transform.area([0.0, 0.0, width as f64, height as f64]), true);
        }
        decorate(pen, transform);
    });
    view! { <canvas class="large" role="img" aria-label=app().title(id) node_ref=surface.node></canvas> }.into_any()
}
