//! What is drawn over the image in the viewer, each as a sprite with the area of the image that it covers.

use crate::draw::pen::{self, Area, rgba};
use crate::state::app;
use leptos::prelude::*;
use textonic::imaging::{Picture, mask::UNLABELLED};
use textonic::labels::Layout;
use textonic::labels::{Layer, Origin};
use textonic::project::ImageId;
use web_sys::HtmlCanvasElement;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Overlay {
    /// The model's mask, or until there is one, the labels.
    #[default]
    Result,
    Labels,
    Uncertainty,
    Truth,
    /// Where the result differs from the ground truth.
    Errors,
    Nothing,
}

#[derive(Clone, PartialEq)]
pub struct Sprite {
    pub canvas: HtmlCanvasElement,
    pub area: Area,
}

const TINT: u8 = 120;

/// The area that the grid of patches would cover if its last row and column were whole.
pub fn grid_area(layout: &Layout) -> Area {
    let [x, y, width, height] = pen::area_of(layout.area);
    let grid = layout.grid;
    [
        x,
        y,
        width * (grid.cols() * grid.patch) as f64 / grid.width as f64,
        height * (grid.rows() * grid.patch) as f64 / grid.height as f64,
    ]
}

fn of_patches(layout: &Layout, pixels: &[[u8; 4]]) -> Sprite {
    Sprite { canvas: pen::sprite(pixels, layout.grid.cols()), area: grid_area(layout) }
}

fn of_image(layout: &Layout, pixels: &[[u8; 4]], width: usize) -> Sprite {
    Sprite { canvas: pen::sprite(pixels, width), area: [0.0, 0.0, layout.width as f64, layout.height as f64] }
}

/// The layer at `size`, with each label turned into a value by its pixel's place.
fn rasterised<T: Copy + Default>(
    layer: &Layer,
    layout: &Layout,
    (width, height): (usize, usize),
    value: impl Fn(textonic::labels::Label, usize, usize) -> T,
) -> Vec<T> {
    let mut pixels = vec![T::default(); width * height];
    let along = |start: usize, len: usize, from: usize, to: usize| {
        let [first, last] = [start, start + len].map(|edge| (edge as f64 * to as f64 / from as f64).round() as usize);
        first..last
    };
    for (rect, label) in layer.rects() {
        let columns = along(rect.x, rect.width, layout.width, width);
        for y in along(rect.y, rect.height, layout.height, height) {
            columns.clone().for_each(|x| pixels[y * width + x] = value(label, x, y));
        }
    }
    pixels
}

/// Suggestions are striped and direct labels strong, so that the three can be told apart.
fn of_layer(layer: &Layer, layout: &Layout, only_direct: bool) -> Sprite {
    let size = Picture::fitted_size(layout.width, layout.height, layout.width.max(layout.height).clamp(600, 1100));
    let palette = app().palette();
    let alpha = |origin, x: usize, y: usize| match origin {
        Origin::Direct => {
            if only_direct {
                90
            } else {
                165
            }
        }
        _ if only_direct => 0,
        Origin::Suggested => {
            if (x + y) % 8 < 3 {
                190
            } else {
                0
            }
        }
        Origin::Cluster | Origin::Answer => TINT,
    };
    of_image(
        layout,
        &rasterised(layer, layout, size, |label, x, y| rgba(palette(label.class), alpha(label.origin, x, y))),
        size.0,
    )
}

impl Overlay {
    /// `layer` and `truth` are the image's own.
    pub fn sprites(self, id: ImageId, layout: &Layout, layer: Option<&Layer>, truth: Option<&Layer>) -> Vec<Sprite> {
        let preview = app().preview.get().filter(|(own, _)| *own == id).map(|(_, preview)| preview);
        let sprite = match (self, preview) {
            _ if layout.whole => None,
            (Self::Result, Some(preview)) => {
                let mask = &preview.mask;
                let palette = app().palette();
                let colours: [[u8; 4]; 256] = std::array::from_fn(|id| {
                    rgba(palette(id as u16), if id == usize::from(UNLABELLED) { 0 } else { TINT })
                });
                let mut pixels: Vec<[u8; 4]> = mask.data.iter().map(|&id| colours[usize::from(id)]).collect();
                // Borders are drawn solid, so that classes of like colour still part.
                for at in 0..mask.data.len().saturating_sub(mask.width) {
                    for other in [at + 1, at + mask.width].into_iter().filter(|&other| {
                        mask.data[other] != mask.data[at] && (other != at + 1 || other % mask.width > 0)
                    }) {
                        [at, other]
                            .into_iter()
                            .filter(|&side| mask.data[side] != UNLABELLED)
                            .for_each(|side| pixels[side][3] = 235);
                    }
                }
                let strokes = layer
                    .filter(|layer| layer.rects().any(|(_, label)| label.origin == Origin::Direct))
                    .map(|layer| of_layer(layer, layout, true));
                return [Some(of_image(layout, &pixels, mask.width)), strokes].into_iter().flatten().collect();
            }
            (Self::Result | Self::Labels, _) => layer.map(|layer| of_layer(layer, layout, false)),
            (Self::Truth, _) => truth.map(|truth| of_layer(truth, layout, false)),
            (Self::Uncertainty, Some(preview)) if preview.doubts.len() == layout.grid.count() => Some(of_patches(
                layout,
                &preview.doubts.iter().map(|&doubt| rgba(pen::ramp(doubt), 190)).collect::<Vec<_>>(),
            )),
            (Self::Errors, Some(preview)) => truth.map(|truth| {
                let mask = &preview.mask;
                let mark = |label: textonic::labels::Label, x, y| {
                    if label.class == u16::from(mask.at(x, y)) { [0; 4] } else { [255, 32, 96, 200] }
                };
                of_image(layout, &rasterised(truth, layout, (mask.width, mask.height), mark), mask.width)
            }),
            _ => None,
        };
        sprite.into_iter().collect()
    }
}

/// Darkens every patch of the image that is not selected, if anything is.
pub fn veil(id: ImageId) -> Option<Sprite> {
    let library = app().library.get()?;
    let selection = app().selection.read();
    let image = library.index(id).filter(|_| selection.count > 0 && library.config.unit.is_patch())?;
    let shade = |sample: usize| if selection.has(sample as u32) { [255, 255, 255, 24] } else { [8, 10, 16, 178] };
    Some(of_patches(
        &library.sample_index.layouts[image],
        &library.sample_index.samples(image).map(shade).collect::<Vec<_>>(),
    ))
}
