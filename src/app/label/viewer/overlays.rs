//! What is drawn over the image in the viewer.

use crate::draw::geometry::Transform;
use crate::draw::pane::Pane;
use crate::draw::pen::{Pen, ramp};
use crate::draw::sprite::{self, Rgba, rgba};
use crate::label::state::{LabelTab, Overlay};
use crate::parts::close_up::{MAX_PREVIEW_ZOOM, REST, visible_part};
use crate::parts::shown_image::{ShownImage, Sprite};
use crate::parts::thumbnails::grid_area;
use crate::platform::blobs::Attachments;
use crate::platform::browser;
use crate::platform::reactive::shared_memo;
use crate::platform::stage::{Run, Stage};
use crate::platform::tasks::SILENT;
use crate::project::OpenProject;
use crate::stages::preview::MaskPreview;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::imaging::Rect;
use textonic::jobs::overlay::{self, DrawOverlay};
use textonic::labels::{Class, IGNORED, Layer, Layout};

/// From this size on the screen, single pixels of an overlay are shown as squares.
const BLOCKY_FROM: f64 = 2.5;
/// A drawing's side is rounded up to a multiple of this, so that it is not made anew for each size of its panel.
const SIDE_STEP: usize = 200;
/// The opacity at which the image under a result has no colour left.
const FULLY_GREY_FROM: f64 = 170.0;
/// A scale of colours needs more than a class's one colour does.
const UNCERTAINTY_BOOST: u8 = 70;
/// Selected patches are lightened a little, and the others darkened.
const SELECTED: Rgba = [255, 255, 255, 24];
const NOT_SELECTED: Rgba = [8, 10, 16, 135];

#[derive(Clone, PartialEq)]
struct DrawingInputs {
    image: ShownImage,
    job: DrawOverlay,
}

#[derive(Clone, Copy)]
pub struct Overlays {
    /// The final mask, the labels, the ground truth or the errors.
    drawing: Memo<Option<Arc<Sprite>>>,
    /// The same for the part in view, at the screen's resolution.
    close_up: Memo<Option<Arc<Sprite>>>,
    tab: LabelTab,
    of_uncertainty: Memo<Option<Sprite>>,
    of_selection: Memo<Option<Sprite>>,
    stages: [Stage<DrawingInputs, Sprite>; 2],
}

impl Overlays {
    pub fn new(project: OpenProject, tab: LabelTab, shown: Memo<Option<ShownImage>>, pane: Pane) -> Self {
        // A whole image has one class, which is written beside it.
        let image = move || shown.get().filter(|image| !image.layout.whole);
        let preview =
            shared_memo(move || project.preview.get().filter(|own| Some(own.image) == image().map(|now| now.id)));

        let side_on_screen = move |part: Rect, zoom: f64| {
            let scale = pane.transform().scale * zoom * window().device_pixel_ratio();
            ((part.width.max(part.height) as f64 * scale) as usize + 1).next_multiple_of(SIDE_STEP)
        };
        let whole =
            move |image: ShownImage| Rect { x: 0, y: 0, width: image.layout.width, height: image.layout.height };
        let side = Memo::new(move |_| Some(side_on_screen(whole(image()?), 1.0 / pane.zoom.get())));
        let inputs = move || {
            let image = image()?;
            let (classes, overlay) = content(project, tab.overlay.get(), image, preview.get().as_deref())?;
            let opacity = (!tab.has_outlines_only.get()).then(|| tab.opacity.get() as u8);
            let job =
                DrawOverlay { layout: image.layout, classes, overlay, opacity, part: whole(image), side: side.get()? };
            Some(DrawingInputs { image, job })
        };
        let work = async move |run: &Run<DrawingInputs, Sprite>| {
            let job = run.inputs.job.clone();
            let area = job.part.into();
            let drawn = project.pool.express().run(job, Attachments::default()).await?;
            Ok(Arc::new(Sprite { canvas: sprite::from_pixels(drawn.rgba.as_chunks().0, drawn.width), area }))
        };
        let stage = Stage::new(project.tasks, SILENT, inputs, work);
        // The last picture of an image stays while the next is drawn.
        let drawing = stage.latest_while(move |made, _| stage.inputs().is_some_and(|now| now.image == made.image));

        let inputs = move || {
            let DrawingInputs { image, job } = stage.inputs().filter(|_| pane.zoom.get() > MAX_PREVIEW_ZOOM)?;
            let part = visible_part(&image.layout, pane.transform(), pane.surface.size.get());
            Some(DrawingInputs { image, job: DrawOverlay { part, side: side_on_screen(part, 1.0), ..job } })
        };
        let last_part = StoredValue::new(None);
        let work_at_rest = async move |run: &Run<DrawingInputs, Sprite>| {
            if last_part.get_value() != Some(run.inputs.job.part) {
                browser::sleep(REST).await;
            }
            last_part.set_value(Some(run.inputs.job.part));
            work(run).await
        };
        let close_stage = Stage::new(project.tasks, SILENT, inputs, work_at_rest);
        let close_up =
            close_stage.latest_while(move |made, _| close_stage.inputs().is_some_and(|now| now.image == made.image));

        let of_uncertainty = Memo::new(move |_| {
            let preview = preview.get().filter(|_| tab.overlay.get() == Overlay::Uncertainty)?;
            uncertainty_sprite(&image()?.layout, &preview.result.doubts, tab.opacity.get() as u8)
        });
        let of_selection = Memo::new(move |_| selection_sprite(project, image()?));
        Self { drawing, close_up, tab, of_uncertainty, of_selection, stages: [stage, close_stage] }
    }

    /// A selection is judged on the bare image.
    pub fn draw(self, pen: &Pen, transform: Transform) {
        if self.tab.is_peeking.get() {
            return;
        }
        if let Some(sprite) = self.of_selection.get().or_else(|| self.of_uncertainty.get()) {
            return sprite.draw(pen, transform, BLOCKY_FROM);
        }
        let Some(drawing) = self.drawing.get() else { return };
        if self.tab.overlay.get() == Overlay::Result && !self.tab.has_outlines_only.get() {
            // The image's own colours would mix with those of the classes, and make two of them alike.
            pen.drain_colour(
                transform.area(drawing.area),
                (f64::from(self.tab.opacity.get()) / FULLY_GREY_FROM).min(1.0),
            );
        }
        if let Some(close_up) = self.close_up.get() {
            close_up.draw(pen, transform, BLOCKY_FROM);
            pen.frame(pen.area(), transform.area(close_up.area));
            pen.clip();
        }
        drawing.draw(pen, transform, BLOCKY_FROM);
    }

    /// Whether the last edit is yet to be shown.
    pub fn is_catching_up(self) -> bool {
        self.stages.iter().any(|stage| stage.is_working())
    }
}

/// With the classes that it may show.
fn content(
    project: OpenProject,
    overlay: Overlay,
    image: ShownImage,
    preview: Option<&MaskPreview>,
) -> Option<(Vec<Class>, overlay::Overlay)> {
    let document = project.document.content.read();
    let library = project.library.shown();
    let on_data =
        |layer: &Arc<Layer>| library.as_ref().map_or_else(|| layer.clone(), |all| all.on_data(image.id, layer));
    let labels = document.labels.get(&image.id).map(on_data);
    let truth = document.truths.get(&image.id).map(on_data);
    let overlay = match (overlay, preview.map(|preview| preview.result.mask.clone())) {
        (Overlay::Result, Some(result)) => overlay::Overlay::Result(result, labels),
        (Overlay::Result | Overlay::Labels, _) => overlay::Overlay::Labels(labels?),
        (Overlay::Truth, _) => overlay::Overlay::Labels(truth?),
        (Overlay::Errors, Some(result)) => overlay::Overlay::Errors(result, truth?),
        _ => return None,
    };
    let classes = project.document.classes.get().into_iter().chain(project.document.class(IGNORED)).collect();
    Some((classes, overlay))
}

fn uncertainty_sprite(layout: &Layout, doubts: &[f32], opacity: u8) -> Option<Sprite> {
    let colours = doubts.iter().map(|&doubt| rgba(ramp(doubt), opacity.saturating_add(UNCERTAINTY_BOOST)));
    (doubts.len() == layout.grid.count()).then(|| patch_sprite(layout, colours))
}

fn selection_sprite(project: OpenProject, image: ShownImage) -> Option<Sprite> {
    let library =
        project.library.shown().filter(|library| library.config.unit.is_patch() && project.has_selection())?;
    let position = library.position(image.id)?;
    Some(project.selection.with(|selection| {
        let veil = |sample: usize| if selection.contains(sample as u32) { SELECTED } else { NOT_SELECTED };
        patch_sprite(&library.index.layouts[position], library.index.samples(position).map(veil))
    }))
}

/// With a pixel for each patch.
fn patch_sprite(layout: &Layout, pixels: impl Iterator<Item = Rgba>) -> Sprite {
    Sprite { canvas: sprite::from_pixels(&Vec::from_iter(pixels), layout.grid.cols()), area: grid_area(layout) }
}
