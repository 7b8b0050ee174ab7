//! A 2D context in CSS pixels, on a canvas that stays sharp at any size and pixel ratio.

use super::geometry::{Area, Point};
use super::sprite::{self, Rgba};
use leptos::prelude::{document, window};
use wasm_bindgen::prelude::*;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement};

/// For what must stand out from every class's colour: a selected point, an unknown material.
pub const HIGHLIGHT: [u8; 3] = [255, 72, 112];

#[derive(Clone, Copy, PartialEq)]
pub enum Scaling {
    Smooth,
    /// Each pixel stays a square.
    Blocky,
}

pub struct Pen {
    context: CanvasRenderingContext2d,
    pub size: Point,
    pub pixel_ratio: f64,
}

impl std::ops::Deref for Pen {
    type Target = CanvasRenderingContext2d;

    fn deref(&self) -> &Self::Target {
        &self.context
    }
}

impl Pen {
    /// Clears the canvas, and sizes it to show `size` CSS pixels. There is no pen for a canvas without area.
    pub fn on(canvas: &HtmlCanvasElement, size: Point) -> Option<Self> {
        let pixel_ratio = window().device_pixel_ratio();
        let context = sprite::context_of(canvas)?;
        let [width, height] = size.map(|side| (side * pixel_ratio).round() as u32);
        sprite::resize(canvas, width, height);
        context.set_transform(pixel_ratio, 0.0, 0.0, pixel_ratio, 0.0, 0.0).ok()?;
        context.clear_rect(0.0, 0.0, size[0] + 1.0, size[1] + 1.0);
        (width > 0 && height > 0).then_some(Self { context, size, pixel_ratio })
    }

    /// All of the canvas.
    pub fn area(&self) -> Area {
        Area::of_size(self.size)
    }

    /// A colour of the stylesheet, such as `--accent`.
    pub fn theme(&self, name: &str) -> String {
        let style = document().document_element().and_then(|root| window().get_computed_style(&root).ok()?);
        style.and_then(|style| style.get_property_value(name).ok()).unwrap_or_default()
    }

    /// Starts a path through the points.
    pub fn line(&self, points: impl IntoIterator<Item = Point>) {
        self.begin_path();
        for [x, y] in points {
            self.line_to(x, y);
        }
    }

    /// Starts a closed path.
    pub fn polygon(&self, corners: impl IntoIterator<Item = Point>) {
        self.line(corners);
        self.close_path();
    }

    /// Starts a round path.
    pub fn circle(&self, [x, y]: Point, radius: f64) {
        self.begin_path();
        self.arc(x, y, radius.max(0.0), 0.0, std::f64::consts::TAU).expect_throw("only a negative radius is refused");
    }

    /// Starts a path around the area.
    pub fn rectangle(&self, area: Area) {
        self.begin_path();
        self.rect(area.x, area.y, area.width, area.height);
    }

    /// Starts a path around what lies between the two.
    pub fn frame(&self, outer: Area, inner: Area) {
        self.rectangle(outer);
        // A rectangle that winds the other way is a hole.
        self.rect(inner.x + inner.width, inner.y, -inner.width, inner.height);
    }

    /// Turns what is drawn there towards grey, all the way at a `share` of 1.
    pub fn drain_colour(&self, area: Area, share: f64) {
        self.set_global_composite_operation("saturation").unwrap_throw();
        self.rectangle(area);
        self.fill_with("#808080", share);
        self.set_global_composite_operation("source-over").unwrap_throw();
    }

    pub fn fill_with(&self, colour: &str, opacity: f64) {
        self.set_global_alpha(opacity);
        self.set_fill_style_str(colour);
        self.fill();
        self.set_global_alpha(1.0);
    }

    pub fn stroke_with(&self, colour: &str, width: f64) {
        self.set_stroke_style_str(colour);
        self.set_line_width(width);
        self.stroke();
    }

    /// Strokes the path in white on black, which shows on any picture.
    pub fn outline(&self, width: f64) {
        self.set_line_join("round");
        self.stroke_with("#000b", width + 2.0);
        self.stroke_with("#fff", width);
    }

    /// Centred on the point.
    pub fn text(&self, text: &str, [x, y]: Point, size: f64, colour: &str) {
        self.set_font(&format!("600 {size}px Inter, system-ui, sans-serif"));
        self.set_text_align("center");
        self.set_text_baseline("middle");
        self.set_fill_style_str(colour);
        self.fill_text(text, x, y + 0.5).unwrap_throw();
    }

    /// Draws a canvas or a bitmap.
    pub fn picture(&self, source: &impl JsCast, area: Area, scaling: Scaling) {
        self.set_image_smoothing_enabled(scaling == Scaling::Smooth);
        let Area { x, y, width, height } = area;
        // Only a source without pixels is refused, and that has nothing to draw.
        let _ = self.draw_image_with_html_canvas_element_and_dw_and_dh(source.unchecked_ref(), x, y, width, height);
    }

    /// Replaces all the canvas's own pixels.
    pub fn put(&self, pixels: &[Rgba], width: usize) {
        sprite::put(self, pixels, width);
    }
}

/// Viridis: a scale from dark blue to yellow that is even to the eye, also to a colour-blind one.
pub fn ramp(share: f32) -> [u8; 3] {
    const STOPS: [[f32; 3]; 5] =
        [[68.0, 1.0, 84.0], [59.0, 82.0, 139.0], [33.0, 145.0, 140.0], [94.0, 201.0, 98.0], [253.0, 231.0, 37.0]];
    let along = share.clamp(0.0, 0.9999) * (STOPS.len() - 1) as f32;
    let from = STOPS[along as usize];
    let to = STOPS[along as usize + 1];
    std::array::from_fn(|channel| (from[channel] + along.fract() * (to[channel] - from[channel])) as u8)
}
