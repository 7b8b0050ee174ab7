//! Pixels on a canvas off the screen, from where they can be drawn at any scale.

use leptos::prelude::document;
use wasm_bindgen::Clamped;
use wasm_bindgen::prelude::*;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, ImageBitmap, ImageData};

pub type Rgba = [u8; 4];

pub const TRANSPARENT: Rgba = [0; 4];

pub fn rgba([red, green, blue]: [u8; 3], alpha: u8) -> Rgba {
    [red, green, blue, alpha]
}

pub fn from_pixels(pixels: &[Rgba], width: usize) -> HtmlCanvasElement {
    let canvas: HtmlCanvasElement = document().create_element("canvas").unwrap_throw().unchecked_into();
    repaint(&canvas, pixels, width);
    canvas
}

pub fn repaint(sprite: &HtmlCanvasElement, pixels: &[Rgba], width: usize) {
    resize(sprite, width as u32, (pixels.len() / width.max(1)) as u32);
    if let Some(context) = context_of(sprite) {
        put(&context, pixels, width);
    }
}

pub fn pixels_of(bitmap: &ImageBitmap) -> Option<Vec<Rgba>> {
    let width = bitmap.width();
    let height = bitmap.height();
    let context = context_of(&from_pixels(&vec![TRANSPARENT; (width * height) as usize], width as usize))?;
    context.draw_image_with_image_bitmap(bitmap, 0.0, 0.0).ok()?;
    let data = context.get_image_data(0.into(), 0.into(), width.into(), height.into()).ok()?;
    Some(data.data().as_chunks().0.to_vec())
}

/// `None` if the browser has no memory left for canvases.
pub(super) fn context_of(canvas: &HtmlCanvasElement) -> Option<CanvasRenderingContext2d> {
    Some(canvas.get_context("2d").ok()??.unchecked_into())
}

pub(super) fn put(context: &CanvasRenderingContext2d, pixels: &[Rgba], width: usize) {
    // There is no image data of no pixels.
    if let Ok(data) = ImageData::new_with_u8_clamped_array(Clamped(pixels.as_flattened()), width as u32) {
        context.put_image_data(&data, 0.into(), 0.into()).unwrap_throw();
    }
}

pub(super) fn resize(canvas: &HtmlCanvasElement, width: u32, height: u32) {
    // Setting a size allocates the canvas anew, even if it is the same.
    if canvas.width() != width || canvas.height() != height {
        canvas.set_width(width);
        canvas.set_height(height);
    }
}
