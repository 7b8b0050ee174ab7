//! A 2D context in CSS pixels, on a canvas that stays sharp at any size and pixel ratio.

use crate::platform::shared;
use leptos::html::Canvas;
use leptos::prelude::*;
use wasm_bindgen::Clamped;
use wasm_bindgen::prelude::*;
use web_sys::{CanvasRenderingContext2d, HtmlCanvasElement, ImageData, ResizeObserver};

pub type Point = [f64; 2];
/// Left, top, width and height.
pub type Area = [f64; 4];

pub fn area_of(rect: textonic::imaging::Rect) -> Area {
    [rect.x, rect.y, rect.width, rect.height].map(|pixels| pixels as f64)
}

/// Redraws every canvas when the colour scheme or the pixel ratio changes.
#[derive(Clone, Copy)]
struct Screen(Trigger);

impl Default for Screen {
    fn default() -> Self {
        let changed = Trigger::new();
        let listener = Closure::<dyn Fn()>::new(move || changed.notify()).into_js_value();
        if let Some(query) = &window().match_media("(prefers-color-scheme: dark)").ok().flatten() {
            query.set_onchange(Some(listener.unchecked_ref()));
        }
        window().add_event_listener_with_callback("resize", listener.unchecked_ref()).unwrap_or_default();
        Self(changed)
    }
}

shared!(fn screen() -> Screen);

pub struct Pen {
    context: CanvasRenderingContext2d,
    pub size: Point,
    pub ratio: f64,
}

impl std::ops::Deref for Pen {
    type Target = CanvasRenderingContext2d;

    fn deref(&self) -> &Self::Target {
        &self.context
    }
}

fn context_of(canvas: &HtmlCanvasElement) -> Option<CanvasRenderingContext2d> {
    Some(canvas.get_context("2d").ok()??.unchecked_into())
}

impl Pen {
    /// Clears the canvas, and sizes it to show `size` CSS pixels.
    pub fn on(canvas: &HtmlCanvasElement, size: Point) -> Option<Self> {
        let ratio = window().device_pixel_ratio();
        let context = context_of(canvas)?;
        let [width, height] = size.map(|side| (side * ratio).round() as u32);
        resize(canvas, [width, height]);
        context.set_transform(ratio, 0.0, 0.0, ratio, 0.0, 0.0).ok()?;
        context.clear_rect(0.0, 0.0, size[0] + 1.0, size[1] + 1.0);
        (width > 0 && height > 0).then_some(Self { context, size, ratio })
    }

    /// A colour of the stylesheet, such as `--accent`.
    pub fn theme(&self, name: &str) -> String {
        let style = document().document_element().and_then(|root| window().get_computed_style(&root).ok()?);
        style.and_then(|style| style.get_property_value(name).ok()).unwrap_or_default()
    }

    /// Adds a closed shape to the path.
    pub fn shape(&self, corners: impl IntoIterator<Item = Point>) {
        for (index, [x, y]) in corners.into_iter().enumerate() {
            if index == 0 { self.move_to(x, y) } else { self.line_to(x, y) }
        }
        self.close_path();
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

    pub fn circle(&self, [x, y]: Point, radius: f64) {
        self.begin_path();
        self.arc(x, y, radius.max(0.0), 0.0, std::f64::consts::TAU).unwrap_or_default();
    }

    pub fn frame(&self, [x, y, width, height]: Area) {
        self.begin_path();
        self.rect(x, y, width, height);
    }

    /// Centred on the point.
    pub fn text(&self, text: &str, [x, y]: Point, size: f64, colour: &str) {
        self.set_font(&format!("600 {size}px Inter, system-ui, sans-serif"));
        self.set_text_align("center");
        self.set_text_baseline("middle");
        self.set_fill_style_str(colour);
        self.fill_text(text, x, y + 0.5).unwrap_or_default();
    }

    /// Draws a canvas or a bitmap.
    pub fn picture(&self, source: &impl JsCast, [x, y, width, height]: Area, is_smooth: bool) {
        self.set_image_smoothing_enabled(is_smooth);
        self.draw_image_with_html_canvas_element_and_dw_and_dh(source.unchecked_ref(), x, y, width, height)
            .unwrap_or_default();
    }

    /// Replaces all the canvas's own pixels.
    pub fn put(&self, pixels: &[[u8; 4]], width: usize) {
        put(self, pixels, width);
    }
}

fn put(context: &CanvasRenderingContext2d, pixels: &[[u8; 4]], width: usize) {
    if let Ok(data) = ImageData::new_with_u8_clamped_array(Clamped(pixels.as_flattened()), width as u32) {
        context.put_image_data(&data, 0.into(), 0.into()).unwrap_or_default();
    }
}

/// Pixels as something that can be drawn scaled.
pub fn sprite(pixels: &[[u8; 4]], width: usize) -> HtmlCanvasElement {
    let canvas: HtmlCanvasElement = document().create_element("canvas").unwrap_throw().unchecked_into();
    repaint(&canvas, pixels, width);
    canvas
}

pub fn repaint(sprite: &HtmlCanvasElement, pixels: &[[u8; 4]], width: usize) {
    resize(sprite, [width, pixels.len() / width.max(1)].map(|side| side as u32));
    if let Some(context) = &context_of(sprite) {
        put(context, pixels, width);
    }
}

pub fn pixels_of(bitmap: &web_sys::ImageBitmap) -> Option<Vec<[u8; 4]>> {
    let width = bitmap.width();
    let height = bitmap.height();
    let context = context_of(&sprite(&vec![[0; 4]; (width * height) as usize], width as usize))?;
    context.draw_image_with_image_bitmap(bitmap, 0.0, 0.0).ok()?;
    let data = context.get_image_data(0.into(), 0.into(), width.into(), height.into()).ok()?;
    Some(data.data().as_chunks().0.to_vec())
}

fn resize(canvas: &HtmlCanvasElement, [width, height]: [u32; 2]) {
    if (canvas.width(), canvas.height()) != (width, height) {
        canvas.set_width(width);
        canvas.set_height(height);
    }
}

pub fn rgba([red, green, blue]: [u8; 3], alpha: u8) -> [u8; 4] {
    [red, green, blue, alpha]
}

/// A scale from dark blue to yellow that is even to the eye, also to a colour-blind one.
pub fn ramp(share: f32) -> [u8; 3] {
    const STOPS: [[f32; 3]; 5] =
        [[68.0, 1.0, 84.0], [59.0, 82.0, 139.0], [33.0, 145.0, 140.0], [94.0, 201.0, 98.0], [253.0, 231.0, 37.0]];
    let along = share.clamp(0.0, 0.9999) * 4.0;
    let from = STOPS[along as usize];
    let to = STOPS[along as usize + 1];
    std::array::from_fn(|channel| (from[channel] + along.fract() * (to[channel] - from[channel])) as u8)
}

/// A canvas that the stylesheet sizes.
#[derive(Clone, Copy)]
pub struct Surface {
    pub node: NodeRef<Canvas>,
    pub size: RwSignal<Point>,
}

impl Surface {
    pub fn new() -> Self {
        let node = NodeRef::<Canvas>::new();
        let size = RwSignal::new([0.0; 2]);
        let measure = move || {
            let bounds = node.try_get_untracked().flatten().map(|canvas| canvas.get_bounding_client_rect());
            if let Some(new) =
                bounds.map(|bounds| [bounds.width(), bounds.height()]).filter(|new| *new != size.get_untracked())
            {
                size.set(new);
            }
        };
        let observer =
            ResizeObserver::new(Closure::<dyn Fn()>::new(measure).into_js_value().unchecked_ref()).unwrap_throw();
        let watching = observer.clone();
        node.on_load(move |canvas| {
            watching.observe(&canvas);
            measure();
        });
        on_cleanup(move || observer.disconnect());
        Self { node, size }
    }

    /// Draws now, and again whenever the size or anything that `draw` reads changes.
    pub fn draw(self, draw: impl Fn(&Pen) + 'static) {
        crate::widgets::effect(move || {
            screen().0.track();
            if let Some(pen) = self.node.get().and_then(|canvas| Pen::on(&canvas, self.size.get())) {
                draw(&pen);
            }
        });
    }
}
