//! Draws the image, sharp at any zoom, with its overlay.

use super::overlays::Overlays;
use super::tools::ImageTools;
use crate::label::state::use_tab;
use crate::parts::close_up::visible_part;
use crate::parts::scale_bar;
use crate::parts::sharp_image::SharpImage;
use crate::parts::shown_image::ShownImage;
use crate::project::use_project;
use leptos::prelude::*;

pub fn view(shown: Memo<Option<ShownImage>>) -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let sharp = SharpImage::new(project, shown);
    let pane = sharp.pane;
    let overlays = Overlays::new(project, tab, shown, pane);
    let tools = ImageTools::new(project, tab, shown, pane, overlays);

    pane.draw(move |pen, transform| {
        let Some(image) = sharp.draw(pen, transform) else { return };
        project.view.visible_part.set_value(Some(visible_part(&image.layout, transform, pane.surface.size.get())));
        let whole = transform.area(image.area());
        let kept = transform.area(image.layout.area);
        pen.save();
        pen.rectangle(kept);
        pen.clip();
        overlays.draw(pen, transform);
        pen.restore();
        if kept != whole {
            // What is cropped away.
            pen.frame(whole, kept);
            pen.fill_with("#000", 0.7);
        }
        tools.draw(pen, transform, &image.layout);
    });
    let canvas =
        pane.view("image", "The image. Arrows move from patch to patch, and Space uses the tool there.", tools);
    [canvas, scale_bar::view(pane, move || shown.get().map(|image| image.id))].into_any()
}
