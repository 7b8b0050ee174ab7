//! A canvas that can be panned and zoomed like a map, by mouse, touch and keyboard.

use super::geometry::{Area, Point, Transform, between, distance};
use super::pen::Pen;
use super::surface::{Screen, Surface};
use crate::platform::{browser, keyboard};
use crate::widgets::{icon_button, icons};
use leptos::ev::{KeyboardEvent, MouseEvent, PointerEvent, WheelEvent};
use leptos::prelude::*;

/// It goes further where a pixel of a very large image would stay smaller on the screen than the second.
const MAX_ZOOM: f64 = 400.0;
const MAX_SCALE: f64 = 32.0;
const ZOOM_PER_KEY: f64 = 1.4;
const PIXELS_PER_ARROW: f64 = 60.0;
/// A hand that clicks moves a little too.
const MAX_CLICK_PIXELS: f64 = 5.0;
/// For wheels that count in lines.
const PIXELS_PER_LINE: f64 = 30.0;
/// The logarithm of the zoom for each pixel of the wheel. A pinch on a touchpad comes in much smaller steps.
const WHEEL_GAIN: f64 = 0.002;
const PINCH_GAIN: f64 = 0.01;
/// Keeps one flick of a free-spinning wheel from losing the view.
const MAX_WHEEL_STEP: f64 = 0.5;

/// What a press does to the selection.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Combine {
    Replace,
    /// With Shift, Ctrl or Cmd.
    Add,
    /// With Alt.
    Remove,
    /// A finger adds, as it holds no key, and may have meant to scroll.
    Touch,
}

/// What a pointer does with the tool in hand. Points are in the content's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gesture {
    Hover(Option<Point>),
    Press {
        at: Point,
        combine: Combine,
    },
    Drag(Point),
    Release {
        at: Point,
        is_click: bool,
    },
    /// A second finger came down, or the system took the pointer.
    Abandon,
    DoubleClick(Point),
}

/// What a pane's user makes of the pointer and the keys.
pub trait Controls: 'static {
    /// While this holds a drag moves the content, as it always does with the middle or right button.
    fn is_panning(&self) -> bool {
        false
    }

    fn on_gesture(&self, gesture: Gesture);

    /// A click while it [is panning](Self::is_panning).
    fn on_tap(&self, _: Point) {}

    /// Says whether it took the key.
    fn on_key(&self, event: &KeyboardEvent) -> bool;
}

#[derive(Clone, Copy)]
pub struct Viewpoint {
    zoom: f64,
    pan: Point,
}

#[derive(Clone, Copy)]
pub struct Pane {
    pub surface: Surface,
    pub zoom: RwSignal<f64>,
    /// Where the canvas's centre is from the content's, in the content's coordinates.
    pan: RwSignal<Point>,
    content: Memo<Area>,
    padding: f64,
}

impl Pane {
    pub fn new(padding: f64, content: impl Fn() -> Area + Send + Sync + 'static) -> Self {
        Self::on(Surface::new(), padding, content)
    }

    pub fn on(surface: Surface, padding: f64, content: impl Fn() -> Area + Send + Sync + 'static) -> Self {
        let content = Memo::new(move |_| content());
        Self { surface, zoom: RwSignal::new(1.0), pan: RwSignal::new([0.0; 2]), content, padding }
    }

    pub fn transform(self) -> Transform {
        let content = self.content.get();
        let size = self.surface.size.get();
        let pan = self.pan.get();
        let scale = Transform::fitting(content, size, self.padding).scale * self.zoom.get();
        Transform::centred_on([0, 1].map(|axis| content.centre()[axis] + pan[axis]), size, scale)
    }

    pub fn draw(self, draw: impl Fn(&Pen, Transform) + 'static) {
        self.surface.draw(move |pen| draw(pen, self.transform()));
    }

    pub fn viewpoint(self) -> Viewpoint {
        Viewpoint { zoom: self.zoom.get_untracked(), pan: self.pan.get_untracked() }
    }

    pub fn return_to(self, Viewpoint { zoom, pan }: Viewpoint) {
        self.zoom.set(zoom);
        self.pan.set(pan);
    }

    pub fn show_all(self) {
        self.zoom.set(1.0);
        self.pan.set([0.0; 2]);
    }

    /// Tells whether a point of the content is on the canvas as it is now.
    pub fn in_view(self) -> impl Fn(Point) -> bool {
        let transform = self.transform();
        let canvas = Area::of_size(self.surface.size.get());
        move |point| canvas.contains(transform.to_screen(point))
    }

    /// Pans a point that is out of sight to the middle.
    pub fn bring_into_view(self, point: Point) {
        if !self.in_view()(point) {
            self.pan_and_zoom(self.transform().to_screen(point), self.middle(), 1.0);
        }
    }

    fn middle(self) -> Point {
        Area::of_size(self.surface.size.get()).centre()
    }

    /// Zooms by `factor`, and brings what was under `from` to `to`.
    fn pan_and_zoom(self, from: Point, to: Point, factor: f64) {
        let held = self.transform().to_content(from);
        let max_zoom = MAX_ZOOM.max(MAX_SCALE * self.zoom.get() / self.transform().scale);
        self.zoom.update(|zoom| *zoom = (*zoom * factor).clamp(1.0, max_zoom));
        let there = self.transform().to_content(to);
        let content = self.content.get();
        // The content cannot be pushed out of sight, and zooming out brings it back to the middle.
        let slack = if factor < 1.0 { 1.0 - 1.0 / self.zoom.get() } else { 1.0 };
        let limit = [content.width, content.height].map(|side| slack * side / 2.0);
        let pan = self.pan.get();
        self.pan.set([0, 1].map(|axis| (pan[axis] + held[axis] - there[axis]).clamp(-limit[axis], limit[axis])));
    }

    /// Handles +, -, 0 and the arrows, and says whether the key was one of them.
    fn on_key(self, key: &str) -> bool {
        let middle = self.middle();
        match (key, keyboard::arrow(key)) {
            ("+" | "=", _) => self.pan_and_zoom(middle, middle, ZOOM_PER_KEY),
            ("-", _) => self.pan_and_zoom(middle, middle, 1.0 / ZOOM_PER_KEY),
            ("0", _) => self.show_all(),
            (_, Some(step)) => {
                let to = [0, 1].map(|axis| middle[axis] - PIXELS_PER_ARROW * f64::from(step[axis]));
                self.pan_and_zoom(middle, to, 1.0);
            }
            (_, None) => return false,
        }
        true
    }

    fn on_wheel(self, event: &WheelEvent) {
        event.prevent_default();
        let is_in_pixels = event.delta_mode() == WheelEvent::DOM_DELTA_PIXEL;
        let pixels = event.delta_y() * if is_in_pixels { 1.0 } else { PIXELS_PER_LINE };
        // Browsers report a pinch as the wheel with Ctrl held.
        let gain = if event.ctrl_key() { PINCH_GAIN } else { WHEEL_GAIN };
        let at = on_canvas(event);
        self.pan_and_zoom(at, at, (-pixels * gain).clamp(-MAX_WHEEL_STEP, MAX_WHEEL_STEP).exp());
    }

    pub fn view(self, test_id: &'static str, label: &'static str, controls: impl Controls) -> AnyView {
        let controls = StoredValue::new_local(Box::new(controls) as Box<dyn Controls>);
        Input { pane: self, controls, pointers: StoredValue::default() }.canvas(test_id, label)
    }
}

#[derive(Clone, Copy)]
struct Pointer {
    id: i32,
    last_at: Point,
}

#[derive(Clone, Default)]
struct Pointers {
    down: Vec<Pointer>,
    is_panning: bool,
    travelled_pixels: f64,
}

/// Turns a canvas's events into pans, zooms and gestures.
#[derive(Clone, Copy)]
struct Input {
    pane: Pane,
    controls: StoredValue<Box<dyn Controls>, LocalStorage>,
    pointers: StoredValue<Pointers>,
}

impl Input {
    fn send(self, gesture: Gesture) {
        // The pointer leaves a canvas also by the canvas being removed.
        if let Some(controls) = self.controls.try_read_value() {
            controls.on_gesture(gesture);
        }
    }

    fn in_content(self, event: &MouseEvent) -> Point {
        self.pane.transform().to_content(on_canvas(event))
    }

    fn on_down(self, event: &PointerEvent) {
        browser::capture_pointer(event);
        let mut down = self.pointers.get_value().down;
        down.push(Pointer { id: event.pointer_id(), last_at: on_canvas(event) });
        let is_second = down.len() > 1;
        let is_panning = is_second || event.button() != 0 || self.controls.read_value().is_panning();
        self.pointers.set_value(Pointers { down, is_panning, travelled_pixels: 0.0 });
        if is_second {
            self.send(Gesture::Abandon);
        } else if !is_panning {
            self.send(Gesture::Press { at: self.in_content(event), combine: combine_of(event) });
        }
    }

    fn on_move(self, event: &PointerEvent) {
        let mut pointers = self.pointers.get_value();
        let Some(own) = pointers.down.iter_mut().find(|pointer| pointer.id == event.pointer_id()) else {
            return self.send(Gesture::Hover(Some(self.in_content(event))));
        };
        let now = on_canvas(event);
        let before = std::mem::replace(&mut own.last_at, now);
        pointers.travelled_pixels += distance(before, now);
        self.pointers.set_value(pointers.clone());
        match pointers.down.iter().find(|pointer| pointer.id != event.pointer_id()) {
            Some(&Pointer { last_at: other, .. }) => {
                let spread = distance(now, other) / distance(before, other).max(1.0);
                self.pane.pan_and_zoom(between(before, other, 0.5), between(now, other, 0.5), spread);
            }
            None if pointers.is_panning => self.pane.pan_and_zoom(before, now, 1.0),
            None => self.send(Gesture::Drag(self.in_content(event))),
        }
    }

    /// Forgets the pointer, and says whether it was making a gesture.
    fn lift(self, event: &PointerEvent) -> bool {
        let mut pointers = self.pointers.write_value();
        let was_down = pointers.down.iter().any(|pointer| pointer.id == event.pointer_id());
        pointers.down.retain(|pointer| pointer.id != event.pointer_id());
        was_down && !pointers.is_panning
    }

    fn on_up(self, event: &PointerEvent) {
        let is_click = self.pointers.read_value().travelled_pixels < MAX_CLICK_PIXELS;
        let is_alone = self.pointers.read_value().down.len() == 1 && event.button() == 0;
        if self.lift(event) {
            self.send(Gesture::Release { at: self.in_content(event), is_click });
        } else if is_click && is_alone {
            self.controls.read_value().on_tap(self.in_content(event));
        }
    }

    fn on_cancel(self, event: &PointerEvent) {
        if self.lift(event) {
            self.send(Gesture::Abandon);
        }
    }

    fn on_key(self, event: &KeyboardEvent) {
        let is_command = event.ctrl_key() || event.meta_key();
        if !is_command && (self.controls.read_value().on_key(event) || self.pane.on_key(&event.key())) {
            event.prevent_default();
            event.stop_propagation();
        }
    }

    fn canvas(self, test_id: &'static str, label: &'static str) -> AnyView {
        let pane = self.pane;
        // A key can replace the canvas that it was pressed on, and its successor then takes the focus.
        let last_keyed = expect_context::<Screen>().last_keyed;
        pane.surface.node.on_load(move |_| {
            if last_keyed.get_value() == test_id && document().active_element() == document().body().map(Into::into) {
                browser::focus(&format!("[data-testid={test_id}]"));
            }
        });
        let on_key = move |event| {
            last_keyed.set_value(test_id);
            self.on_key(&event);
        };
        let shows_all = move || pane.zoom.get() == 1.0 && pane.pan.get() == [0.0; 2];
        view! {
            <canvas
                class="pane"
                class:panning=move || self.controls.read_value().is_panning()
                node_ref=pane.surface.node
                tabindex="0"
                role="application"
                aria-label=label
                data-testid=test_id
                on:pointerdown=move |event| self.on_down(&event)
                on:pointermove=move |event| self.on_move(&event)
                on:pointerup=move |event| self.on_up(&event)
                on:pointercancel=move |event| self.on_cancel(&event)
                on:pointerleave=move |_| self.send(Gesture::Hover(None))
                on:dblclick=move |event| self.send(Gesture::DoubleClick(self.in_content(&event)))
                on:wheel=move |event| pane.on_wheel(&event)
                on:keydown=on_key
                on:contextmenu=|event| event.prevent_default()
            ></canvas>
            <div class="refit" class:hidden=shows_all>
                {icon_button(icons::FIT, "Show all", move || pane.show_all())}
            </div>
        }
        .into_any()
    }
}

fn on_canvas(event: &MouseEvent) -> Point {
    let bounds = event_target::<web_sys::Element>(event).get_bounding_client_rect();
    [f64::from(event.client_x()) - bounds.left(), f64::from(event.client_y()) - bounds.top()]
}

fn combine_of(event: &PointerEvent) -> Combine {
    if event.alt_key() {
        Combine::Remove
    } else if event.shift_key() || event.ctrl_key() || event.meta_key() {
        Combine::Add
    } else if event.pointer_type() == "touch" {
        Combine::Touch
    } else {
        Combine::Replace
    }
}
