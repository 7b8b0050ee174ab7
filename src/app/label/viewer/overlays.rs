//! What is drawn over the image in the viewer.

use crate::draw::pen::ramp;
use crate::draw::sprite::{self, Rgba, rgba};
use crate::label::state::{LabelTab, Overlay};
use crate::parts::shown_image::{ShownImage, Sprite};
use crate::parts::thumbnails::grid_area;
use crate::platform::blobs::Attachments;
use crate::platform::reactive::shared_memo;
use crate::platform::stage::{Run, Stage};
use crate::platform::tasks::SILENT;
use crate::project::OpenProject;
use crate::stages::preview::MaskPreview;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::jobs::rasterising::{self, DrawOverlay};
use textonic::labels::{IGNORED, Layer, Layout};

const UNCERTAINTY_OPACITY: u8 = 190;
/// Selected patches are lightened a little, and the others darkened.
const SELECTED: Rgba = [255, 255, 255, 24];
const NOT_SELECTED: Rgba = [8, 10, 16, 178];

#[derive(Clone, PartialEq)]
struct DrawingInputs {
    image: ShownImage,
    job: DrawOverlay,
}

#[derive(Clone, Copy)]
pub struct Overlays {
    /// The final mask, the labels, the ground truth or the errors.
    drawing: Memo<Option<Arc<Sprite>>>,
    of_uncertainty: Memo<Option<Sprite>>,
    of_selection: Memo<Option<Sprite>>,
    stage: Stage<DrawingInputs, Sprite>,
}

impl Overlays {
    pub fn new(project: OpenProject, tab: LabelTab, shown: Memo<Option<ShownImage>>) -> Self {
        // A whole image has one class, which is written beside it.
        let image = move || shown.get().filter(|image| !image.layout.whole);
        let preview =
            shared_memo(move || project.preview.get().filter(|own| Some(own.image) == image().map(|now| now.id)));

        let inputs = move || drawing_inputs(project, tab.overlay.get(), image()?, preview.get().as_deref());
        let work = async move |run: &Run<DrawingInputs, Sprite>| {
            let drawn = project.pool.express().run(run.inputs.job.clone(), Attachments::default()).await?;
            let canvas = sprite::from_pixels(drawn.rgba.as_chunks().0, drawn.width);
            Ok(Arc::new(Sprite { canvas, area: run.inputs.image.area() }))
        };
        let stage = Stage::new(project.tasks, SILENT, inputs, work);
        // The last picture of an image stays while the next is drawn.
        let drawing = stage.latest_while(move |made, _| stage.inputs().is_some_and(|now| now.image == made.image));

        let of_uncertainty = Memo::new(move |_| {
            let preview = preview.get().filter(|_| tab.overlay.get() == Overlay::Uncertainty)?;
            uncertainty_sprite(&image()?.layout, &preview.result.doubts)
        });
        let of_selection = Memo::new(move |_| selection_sprite(project, image()?));
        Self { drawing, of_uncertainty, of_selection, stage }
    }

    /// A selection is judged on the bare image.
    pub fn sprite(self) -> Option<Sprite> {
        self.of_selection.get().or_else(|| self.of_uncertainty.get()).or_else(|| self.drawing.get().as_deref().cloned())
    }

    /// Whether the last edit is yet to be shown.
    pub fn is_catching_up(self) -> bool {
        self.stage.is_working()
    }
}

fn drawing_inputs(
    project: OpenProject,
    overlay: Overlay,
    image: ShownImage,
    preview: Option<&MaskPreview>,
) -> Option<DrawingInputs> {
    let document = project.document.content.read();
    let library = project.library.shown();
    let on_data =
        |layer: &Arc<Layer>| library.as_ref().map_or_else(|| layer.clone(), |all| all.on_data(image.id, layer));
    let labels = document.labels.get(&image.id).map(on_data);
    let truth = document.truths.get(&image.id).map(on_data);
    let overlay = match (overlay, preview.map(|preview| preview.result.mask.clone())) {
        (Overlay::Result, Some(result)) => rasterising::Overlay::Result(result, labels),
        (Overlay::Result | Overlay::Labels, _) => rasterising::Overlay::Labels(labels?),
        (Overlay::Truth, _) => rasterising::Overlay::Labels(truth?),
        (Overlay::Errors, Some(result)) => rasterising::Overlay::Errors(result, truth?),
        _ => return None,
    };
    let classes = project.document.classes.get().into_iter().chain(project.document.class(IGNORED)).collect();
    Some(DrawingInputs { image, job: DrawOverlay { layout: image.layout, classes, overlay } })
}

fn uncertainty_sprite(layout: &Layout, doubts: &[f32]) -> Option<Sprite> {
    let colours = doubts.iter().map(|&doubt| rgba(ramp(doubt), UNCERTAINTY_OPACITY));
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
