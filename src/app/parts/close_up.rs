//! The original's own pixels for the part in view, where the preview is too coarse or the contrast is changed.

use super::shown_image::{ShownImage, Sprite};
use crate::draw::geometry::{Point, Transform};
use crate::draw::pane::Pane;
use crate::draw::sprite;
use crate::platform::blobs::Attachments;
use crate::platform::browser;
use crate::platform::stage::{Run, Stage};
use crate::platform::tasks::SILENT;
use crate::project::OpenProject;
use leptos::prelude::*;
use std::sync::Arc;
use std::time::Duration;
use textonic::imaging::Rect;
use textonic::imaging::look::Look;
use textonic::jobs::importing::MIN_PREVIEW_SIDE;
use textonic::jobs::preview::Magnify;
use textonic::labels::Layout;
use textonic::project::ImageId;

/// Up to this zoom the preview is sharp enough.
pub const MAX_PREVIEW_ZOOM: f64 = 1.3;
/// The original is decoded only once the view has stayed put for this long.
pub const REST: Duration = Duration::from_millis(150);

#[derive(Clone, PartialEq)]
struct CloseUpInputs {
    image: ImageId,
    area: Rect,
    /// The canvas's long side, in its own pixels.
    side: usize,
    look: Look,
    shown_channels: Vec<usize>,
}

/// The last close-up of the shown image in the present contrast.
pub fn close_up(project: OpenProject, shown: Memo<Option<ShownImage>>, pane: Pane) -> Memo<Option<Arc<Sprite>>> {
    let shown_channels = move || project.document.settings.read().shown_channels.clone();
    let inputs = move || {
        let image = shown.get()?;
        let look = project.tiles.look();
        let size = pane.surface.size.get();
        let long_side = image.layout.width.max(image.layout.height) as f64;
        let needed_side = long_side * (pane.transform().scale * window().device_pixel_ratio()).min(1.0);
        let zoom = pane.zoom.get().max(needed_side / MIN_PREVIEW_SIDE as f64);
        let is_needed = zoom > MAX_PREVIEW_ZOOM || look != Look::Plain;
        (is_needed && size[0] > 0.0).then(|| CloseUpInputs {
            image: image.id,
            area: visible_part(&image.layout, pane.transform(), size),
            side: (size[0].max(size[1]) * window().device_pixel_ratio()) as usize,
            look,
            shown_channels: shown_channels(),
        })
    };
    let work = async move |run: &Run<CloseUpInputs, Sprite>| {
        browser::sleep(REST).await;
        let CloseUpInputs { image, area, side, look, shown_channels } = run.inputs.clone();
        let mut attachments = Attachments::default();
        let job = Magnify {
            original: project.document.attach_original(image, &mut attachments)?,
            area,
            side,
            look,
            shown_channels,
        };
        let reply = project.pool.run_for_blob(job, attachments).await?;
        let (width, _) = reply.output;
        let canvas = sprite::from_pixels(reply.blob.bytes().await?.as_chunks().0, width);
        Ok(Arc::new(Sprite { canvas, area: area.into() }))
    };
    Stage::new(project.tasks, SILENT, inputs, work).latest_while(move |made, _| {
        shown.get().is_some_and(|image| image.id == made.image)
            && made.look == project.tiles.look()
            && made.shown_channels == shown_channels()
    })
}

/// At least one pixel.
pub fn visible_part(layout: &Layout, transform: Transform, canvas_size: Point) -> Rect {
    let [left, top] = transform.to_content([0.0; 2]);
    let [right, bottom] = transform.to_content(canvas_size);
    let x = (left as usize).min(layout.width - 1);
    let y = (top as usize).min(layout.height - 1);
    let width = (right.ceil() as usize).clamp(x + 1, layout.width) - x;
    let height = (bottom.ceil() as usize).clamp(y + 1, layout.height) - y;
    Rect { x, y, width, height }
}
