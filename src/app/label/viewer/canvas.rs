//! Draws the image, sharp at any zoom, with its overlay.

use super::easel::Easel;
use super::overlays::{self, Sprite};
use super::{Tool, viewer};
use crate::draw::pane::Pane;
use crate::draw::pen::{self};
use crate::draw::tiles;
use crate::platform::blobs::Attachments;
use crate::platform::{activity, browser, key_of, pool};
use crate::state::app;
use crate::store::originals;
use crate::widgets::{self};
use leptos::prelude::*;
use textonic::imaging::{Rect, look::Look};
use textonic::jobs::preview::Magnify;
use textonic::project::ImageId;

/// The original's own pixels for the part in view, where the preview is too coarse or the contrast is changed.
fn close_up(easel: Easel) -> RwSignal<Option<(ImageId, Look, Sprite)>> {
    let close_up = RwSignal::new(None);
    widgets::effect(move || {
        let transform = easel.pane.transform();
        let size = easel.pane.surface.size.get();
        let look = app().look.get();
        let wanted =
            easel.shown.get().filter(|_| (easel.pane.zoom.get() > 1.3 || look != Look::Plain) && size[0] > 0.0).map(
                |(id, layout)| {
                    let [left, top] = transform.to_content([0.0; 2]);
                    let [right, bottom] = transform.to_content(size);
                    let x = (left as usize).min(layout.width - 1);
                    let y = (top as usize).min(layout.height - 1);
                    (
                        id,
                        Rect {
                            x,
                            y,
                            width: (right.ceil() as usize).clamp(x + 1, layout.width) - x,
                            height: (bottom.ceil() as usize).clamp(y + 1, layout.height) - y,
                        },
                    )
                },
            );
        let side = (size[0].max(size[1]) * window().device_pixel_ratio()) as usize;
        activity::keep("close-up", wanted.map(|wanted| key_of(&(wanted, look, side))), "", async move |_| {
            let (Some((id, area)), mut attachments) = (wanted, Attachments::default()) else { return Ok(()) };
            browser::sleep(150).await;
            let ((width, _), pixels) = pool::run(
                Magnify { original: originals::attach(id, &mut attachments)?, area, side, look },
                attachments,
                None,
            )
            .await?;
            let sprite =
                Sprite { canvas: pen::sprite(pixels.bytes().await?.as_chunks().0, width), area: pen::area_of(area) };
            close_up.try_set(Some((id, look, sprite)));
            Ok(())
        });
    });
    on_cleanup(|| activity::rest("close-up"));
    close_up
}

pub(super) fn canvas() -> AnyView {
    let shown = Memo::new(|_| {
        let id = app().shown_image()?;
        let document = app().document.read();
        Some((id, document.layout(document.images.get(&id)?)))
    });
    let pane = Pane::new(0.0, move || {
        shown.get().map_or([0.0, 0.0, 1.0, 1.0], |(_, layout)| [0.0, 0.0, layout.width as f64, layout.height as f64])
    });
    let easel = Easel {
        shown,
        pane,
        cursor: RwSignal::default(),
        stroke: RwSignal::default(),
        is_adding: StoredValue::new(true),
    };
    let id = Memo::new(move |_| shown.get().map(|(id, _)| id));
    widgets::effect(move || {
        id.with(|_| ());
        pane.reset();
    });
    let layers = Memo::new(move |_| {
        id.get()
            .map(|id| {
                app()
                    .document
                    .with(|document| [&document.labels, &document.truths].map(|layers| layers.get(&id).cloned()))
            })
            .unwrap_or_default()
    });
    let sprites = Memo::new(move |_| {
        let [layer, truth] = layers.get();
        shown
            .get()
            .map(|(id, layout)| viewer().overlay.get().sprites(id, &layout, layer.as_deref(), truth.as_deref()))
            .unwrap_or_default()
    });
    let veil = Memo::new(move |_| overlays::veil(id.get()?));
    let close_up = close_up(easel);
    pane.draw(move |pen, transform| {
        let Some((id, layout)) = shown.get() else { return };
        let whole = transform.area([0.0, 0.0, layout.width as f64, layout.height as f64]);
        if let Some(preview) = &tiles::preview(id) {
            pen.picture(preview, whole, true);
        }
        if let Some((.., sprite)) = close_up.get().filter(|(own, look, _)| (*own, *look) == (id, app().look.get())) {
            pen.picture(&sprite.canvas, transform.area(sprite.area), transform.scale < 4.0);
        }
        let kept = transform.area(pen::area_of(layout.area));
        pen.save();
        pen.frame(kept);
        pen.clip();
        // A selection is judged on the bare image.
        for sprite in veil.get().map_or_else(|| sprites.get(), |veil| vec![veil]) {
            pen.picture(
                &sprite.canvas,
                transform.area(sprite.area),
                sprite.area[2] * transform.scale < 2.5 * f64::from(sprite.canvas.width()),
            );
        }
        pen.restore();
        pen.frame(whole);
        pen.rect(kept[0] + kept[2], kept[1], -kept[2], kept[3]);
        pen.fill_with("#000", if kept == whole { 0.0 } else { 0.7 });
        easel.draw_tools(pen, transform, &layout);
    });
    let label = "The image. Arrows move from patch to patch, and Space uses the tool there.";
    pane.view(
        (label, "image"),
        || viewer().tool.get() == Tool::Pan || app().is_whole(),
        move |gesture| untrack(|| easel.on_gesture(gesture)),
        move |event| untrack(|| easel.on_key(event)),
    )
}
