//! Draws the image, sharp at any zoom, with its overlay.

use super::close_up::{close_up, visible_part};
use super::overlays::Overlays;
use super::shown::ShownImage;
use super::tools::ImageTools;
use crate::draw::geometry::Area;
use crate::draw::pane::Pane;
use crate::draw::pen::{Pen, Scaling};
use crate::label::state::use_tab;
use crate::platform::reactive::effect;
use crate::project::use_project;
use leptos::prelude::*;

/// From these sizes on the screen, single pixels of the image and of an overlay are shown as squares.
const BLOCKY_IMAGE_FROM: f64 = 4.0;
const BLOCKY_OVERLAY_FROM: f64 = 2.5;

pub fn view(shown: Memo<Option<ShownImage>>) -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let pane = Pane::new(0.0, move || shown.get().map_or(Area::UNIT, |image| image.area()));
    let id = Memo::new(move |_| shown.get().map(|image| image.id));
    effect(move || id.with(|_| pane.show_all()));
    let overlays = Overlays::new(project, tab, shown);
    let close_up = close_up(project, shown, pane);
    let tools = ImageTools::new(project, tab, shown, pane, overlays);

    pane.draw(move |pen, transform| {
        let Some(image) = shown.get() else { return };
        project.view.visible_part.set_value(Some(visible_part(&image.layout, transform, pane.surface.size.get())));
        let whole = transform.area(image.area());
        if let Some(preview) = project.tiles.preview(image.id) {
            pen.picture(&preview, whole, Scaling::Smooth);
        }
        if let Some(close_up) = close_up.get() {
            close_up.draw(pen, transform, BLOCKY_IMAGE_FROM);
        }
        let kept = transform.area(image.layout.area);
        pen.save();
        pen.rectangle(kept);
        pen.clip();
        if let Some(sprite) = overlays.sprite() {
            sprite.draw(pen, transform, BLOCKY_OVERLAY_FROM);
        }
        pen.restore();
        if kept != whole {
            darken_margins(pen, whole, kept);
        }
        tools.draw(pen, transform, &image.layout);
    });
    pane.view("image", "The image. Arrows move from patch to patch, and Space uses the tool there.", tools)
}

/// Shows what is cropped away.
fn darken_margins(pen: &Pen, whole: Area, kept: Area) {
    pen.rectangle(whole);
    // A rectangle that winds the other way is a hole.
    pen.rect(kept.x + kept.width, kept.y, -kept.width, kept.height);
    pen.fill_with("#000", 0.7);
}
