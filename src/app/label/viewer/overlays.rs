//! What is drawn over the image in the viewer.

use super::shown::{ShownImage, Sprite};
use crate::draw::pen::ramp;
use crate::draw::sprite::{self, Rgba, rgba};
use crate::label::state::{LabelTab, Overlay};
use crate::parts::thumbnails::grid_area;
use crate::platform::blobs::Attachments;
use crate::platform::reactive::shared_memo;
use crate::platform::stage::{Run, Stage};
use crate::platform::tasks::SILENT;
use crate::project::OpenProject;
use crate::stages::document::Palette;
use crate::stages::preview::MaskPreview;
use leptos::prelude::*;
use std::mem::discriminant;
use std::sync::Arc;
use textonic::imaging::Mask;
use textonic::imaging::mask::UNLABELLED;
use textonic::jobs::rasterising::{DrawLayer, LayerStyle, TINT_OPACITY};
use textonic::labels::{IGNORED, Layer, Layout, Origin};

/// Borders are nearly solid, so that classes of like colour still part.
const BORDER_OPACITY: u8 = 235;
const UNCERTAINTY_OPACITY: u8 = 190;
/// Selected patches are lightened a little, and the others darkened.
const SELECTED: Rgba = [255, 255, 255, 24];
const NOT_SELECTED: Rgba = [8, 10, 16, 178];

#[derive(Clone, PartialEq)]
struct LayerInputs {
    image: ShownImage,
    layer: Arc<Layer>,
    style: LayerStyle,
}

#[derive(Clone, Copy)]
pub struct Overlays {
    /// The model's mask or its uncertainty.
    of_model: Memo<Option<Sprite>>,
    /// The labels or the ground truth.
    of_layer: Memo<Option<Arc<Sprite>>>,
    of_selection: Memo<Option<Sprite>>,
    layer_stage: Stage<LayerInputs, Sprite>,
}

impl Overlays {
    pub fn new(project: OpenProject, tab: LabelTab, shown: Memo<Option<ShownImage>>) -> Self {
        // A whole image has one class, which is written beside it.
        let image = move || shown.get().filter(|image| !image.layout.whole);
        let preview =
            shared_memo(move || project.preview.get().filter(|own| Some(own.image) == image().map(|now| now.id)));
        let of_model = Memo::new(move |_| model_sprite(project, tab.overlay.get(), image()?, &*preview.get()?));

        let inputs = move || layer_inputs(project, tab.overlay.get(), image()?, preview.get().as_deref());
        let work = async move |run: &Run<LayerInputs, Sprite>| {
            let LayerInputs { image, layer, style } = run.inputs.clone();
            let job = DrawLayer { layer, width: image.layout.width, height: image.layout.height, style };
            let drawn = project.pool.express().run(job, Attachments::default()).await?;
            Ok(Arc::new(Sprite {
                canvas: sprite::from_pixels(drawn.rgba.as_chunks().0, drawn.width),
                area: image.area(),
            }))
        };
        let layer_stage = Stage::new(project.tasks, SILENT, inputs, work);
        // The last picture stays while the layer is drawn again after an edit.
        let of_layer = layer_stage.latest_while(move |made, _| {
            let is_alike =
                |now: LayerInputs| now.image == made.image && discriminant(&now.style) == discriminant(&made.style);
            layer_stage.inputs().is_some_and(is_alike)
        });

        let of_selection = Memo::new(move |_| selection_sprite(project, image()?));
        Self { of_model, of_layer, of_selection, layer_stage }
    }

    /// From the bottom up. A selection is judged on the bare image.
    pub fn sprites(self) -> Vec<Sprite> {
        match self.of_selection.get() {
            Some(veil) => vec![veil],
            None => self.of_model.get().into_iter().chain(self.of_layer.get().as_deref().cloned()).collect(),
        }
    }

    /// Whether the last edit is yet to be shown.
    pub fn is_catching_up(self) -> bool {
        self.layer_stage.is_working()
    }
}

fn layer_inputs(
    project: OpenProject,
    overlay: Overlay,
    image: ShownImage,
    preview: Option<&MaskPreview>,
) -> Option<LayerInputs> {
    let classes = || project.document.classes.get().into_iter().chain(project.document.class(IGNORED)).collect();
    let document = project.document.content.read();
    let labels = document.labels.get(&image.id);
    let truth = document.truths.get(&image.id);
    let has_strokes = |layer: &&Arc<Layer>| layer.rects().any(|(_, label)| label.origin == Origin::Direct);
    let (layer, style) = match (overlay, preview) {
        (Overlay::Result, Some(_)) => (labels.filter(has_strokes)?, LayerStyle::DirectLabels(classes())),
        (Overlay::Result | Overlay::Labels, _) => (labels?, LayerStyle::AllLabels(classes())),
        (Overlay::Truth, _) => (truth?, LayerStyle::AllLabels(classes())),
        (Overlay::Errors, Some(preview)) => (truth?, LayerStyle::Errors(preview.result.mask.clone())),
        _ => return None,
    };
    Some(LayerInputs { image, layer: layer.clone(), style })
}

fn model_sprite(project: OpenProject, overlay: Overlay, image: ShownImage, preview: &MaskPreview) -> Option<Sprite> {
    let result = &preview.result;
    match overlay {
        Overlay::Result => {
            let pixels = tinted(&result.mask, &project.document.palette());
            Some(Sprite { canvas: sprite::from_pixels(&pixels, result.mask.width), area: image.area() })
        }
        Overlay::Uncertainty if result.doubts.len() == image.layout.grid.count() => {
            Some(patch_sprite(&image.layout, result.doubts.iter().map(|&doubt| rgba(ramp(doubt), UNCERTAINTY_OPACITY))))
        }
        _ => None,
    }
}

/// The mask in its classes' colours.
fn tinted(mask: &Mask, palette: &Palette) -> Vec<Rgba> {
    let mut colours: [Rgba; 256] = std::array::from_fn(|id| rgba(palette.colour(id as u16), TINT_OPACITY));
    colours[usize::from(UNLABELLED)] = sprite::TRANSPARENT;
    let ids = mask.data.as_slice();
    let mut pixels: Vec<Rgba> = ids.iter().map(|&id| colours[usize::from(id)]).collect();
    let mut mark_border = |one: usize, other: usize| {
        for side in [one, other] {
            if ids[side] != UNLABELLED {
                pixels[side][3] = BORDER_OPACITY;
            }
        }
    };
    for at in 0..ids.len().saturating_sub(mask.width) {
        let right = at + 1;
        let below = at + mask.width;
        if ids[right] != ids[at] && !right.is_multiple_of(mask.width) {
            mark_border(at, right);
        }
        if ids[below] != ids[at] {
            mark_border(at, below);
        }
    }
    pixels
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
