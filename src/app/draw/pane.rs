//! A canvas that can be panned and zoomed like a map, by mouse, touch and keyboard.

use super::pen::{Area, Pen, Point, Surface};
use leptos::ev;
use leptos::prelude::*;
use std::cell::Cell;

/// From the content's own coordinates to the canvas's CSS pixels.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Transform {
    pub scale: f64,
    pub shift: Point,
}

impl Transform {
    /// Centres the content in a canvas of `size`.
    pub fn fitting([x, y, width, height]: Area, size: Point, padding: f64) -> Self {
        let scale = ((size[0] - 2.0 * padding) / width).min((size[1] - 2.0 * padding) / height).max(1e-9);
        Self { scale, shift: [size[0] / 2.0 - (x + width / 2.0) * scale, size[1] / 2.0 - (y + height / 2.0) * scale] }
    }

    pub fn to_screen(self, point: Point) -> Point {
        [0, 1].map(|axis| point[axis] * self.scale + self.shift[axis])
    }

    pub fn to_content(self, point: Point) -> Point {
        [0, 1].map(|axis| (point[axis] - self.shift[axis]) / self.scale)
    }

    pub fn area(self, [x, y, width, height]: Area) -> Area {
        let [x, y] = self.to_screen([x, y]);
        [x, y, width * self.scale, height * self.scale]
    }
}

/// What a pointer does with the tool in hand. Points are in the content's coordinates.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Gesture {
    Hover(Option<Point>),
    /// Shift, Ctrl or Cmd adds to a selection, and Alt takes from it.
    Press {
        at: Point,
        adds: bool,
        removes: bool,
    },
    Drag(Point),
    /// `is_click` if the pointer hardly moved.
    Release {
        at: Point,
        is_click: bool,
    },
    /// A second finger came down, or the system took the pointer.
    Abandon,
    DoubleClick(Point),
}

#[derive(Clone, Default)]
struct Pointers {
    /// Those that are down, where they were last.
    down: Vec<(i32, Point)>,
    is_panning: bool,
    travelled: f64,
}

#[derive(Clone, Copy)]
pub struct Pane {
    pub surface: Surface,
    content: Signal<Area>,
    padding: f64,
    pub zoom: RwSignal<f64>,
    /// Where the canvas's centre is from the content's, in the content's coordinates.
    pan: RwSignal<Point>,
}

impl Pane {
    pub fn new(padding: f64, content: impl Fn() -> Area + Send + Sync + 'static) -> Self {
        Self {
            surface: Surface::new(),
            content: Memo::new(move |_| content()).into(),
            padding,
            zoom: RwSignal::new(1.0),
            pan: RwSignal::new([0.0; 2]),
        }
    }

    pub fn transform(self) -> Transform {
        let [x, y, width, height] = self.content.get();
        let pan = self.pan.get();
        let size = self.surface.size.get();
        let scale = Transform::fitting(self.content.get(), size, self.padding).scale * self.zoom.get();
        let centre = [x + width / 2.0 + pan[0], y + height / 2.0 + pan[1]];
        Transform { scale, shift: [0, 1].map(|axis| size[axis] / 2.0 - centre[axis] * scale) }
    }

    pub fn draw(self, draw: impl Fn(&Pen, Transform) + 'static) {
        self.surface.draw(move |pen| draw(pen, self.transform()));
    }

    pub fn reset(self) {
        self.zoom.set(1.0);
        self.pan.set([0.0; 2]);
    }

    /// Zooms by `factor`, and brings what was under `from` to `to`.
    fn carry(self, from: Point, to: Point, factor: f64) {
        let held = self.transform().to_content(from);
        self.zoom.update(|zoom| *zoom = (*zoom * factor).clamp(1.0, 400.0));
        let there = self.transform().to_content(to);
        let [.., width, height] = self.content.get();
        // The content cannot be pushed out of sight, and zooming out brings it back to the middle.
        let slack = if factor < 1.0 { 1.0 - 1.0 / self.zoom.get() } else { 1.0 };
        let limit = [width, height].map(|side| slack * side / 2.0);
        self.pan.update(|pan| {
            *pan = [0, 1].map(|axis| (pan[axis] + held[axis] - there[axis]).clamp(-limit[axis], limit[axis]))
        });
    }

    /// Tells whether a point of the content is on the canvas as it is now.
    pub fn in_view(self) -> impl Fn(Point) -> bool {
        let transform = untrack(|| self.transform());
        let size = self.surface.size.get_untracked();
        move |point| (0..2).all(|axis| (0.0..size[axis]).contains(&transform.to_screen(point)[axis]))
    }

    /// Pans a point that is out of sight to the middle.
    pub fn bring_into_view(self, point: Point) {
        if !self.in_view()(point) {
            self.carry(
                self.transform().to_screen(point),
                self.surface.size.get_untracked().map(|side| side / 2.0),
                1.0,
            );
        }
    }

    /// Handles +, -, 0 and the arrows, and says whether the key was one of them.
    pub fn key(self, key: &str) -> bool {
        let [x, y] = self.surface.size.get_untracked().map(|side| side / 2.0);
        match key {
            "+" | "=" => self.carry([x, y], [x, y], 1.4),
            "-" => self.carry([x, y], [x, y], 1.0 / 1.4),
            "0" => self.reset(),
            _ => {
                let Some([dx, dy]) = arrow(key) else { return false };
                self.carry([x, y], [x - 60.0 * f64::from(dx), y - 60.0 * f64::from(dy)], 1.0);
            }
        }
        true
    }

    /// The canvas. While `is_panning` holds, and always with the middle or right button, a drag moves the content.
    /// `on_key` says whether it took the key.
    pub fn view(
        self,
        (label, test_id): (&'static str, &'static str),
        is_panning: fn() -> bool,
        on_gesture: impl Fn(Gesture) + 'static,
        on_key: impl Fn(&ev::KeyboardEvent) -> bool + 'static,
    ) -> AnyView {
        self.canvas(label, test_id, is_panning, Box::new(on_gesture), Box::new(on_key))
    }

    fn canvas(
        self,
        label: &'static str,
        test_id: &'static str,
        is_panning: fn() -> bool,
        on_gesture: Box<dyn Fn(Gesture)>,
        on_key: Box<dyn Fn(&ev::KeyboardEvent) -> bool>,
    ) -> AnyView {
        let on_gesture = StoredValue::new_local(on_gesture);
        let on_gesture = move |gesture| on_gesture.try_read_value().into_iter().for_each(|handle| handle(gesture));
        let pointers = StoredValue::new(Pointers::default());
        let spot = move |event: &ev::MouseEvent| {
            let bounds = event_target::<web_sys::Element>(event).get_bounding_client_rect();
            [f64::from(event.client_x()) - bounds.left(), f64::from(event.client_y()) - bounds.top()]
        };
        let content = move |event: &ev::MouseEvent| self.transform().to_content(spot(event));
        let on_down = move |event: ev::PointerEvent| {
            event_target::<web_sys::Element>(&event).set_pointer_capture(event.pointer_id()).unwrap_or_default();
            let mut state = pointers.get_value();
            state.down.push((event.pointer_id(), spot(&event)));
            let is_second = state.down.len() > 1;
            state.is_panning = is_second || event.button() != 0 || is_panning();
            state.travelled = if is_second { 100.0 } else { 0.0 };
            let press = Gesture::Press {
                at: content(&event),
                adds: event.shift_key() || event.ctrl_key() || event.meta_key(),
                removes: event.alt_key(),
            };
            let gesture = if is_second { Some(Gesture::Abandon) } else { Some(press).filter(|_| !state.is_panning) };
            pointers.set_value(state);
            gesture.into_iter().for_each(on_gesture);
        };
        let on_move = move |event: ev::PointerEvent| {
            let mut state = pointers.get_value();
            let now = spot(&event);
            let Some(own) = state.down.iter().position(|(id, _)| *id == event.pointer_id()) else {
                return on_gesture(Gesture::Hover(Some(content(&event))));
            };
            let before = std::mem::replace(&mut state.down[own].1, now);
            state.travelled += apart(before, now);
            pointers.set_value(state.clone());
            match state.down.iter().find(|(id, _)| *id != event.pointer_id()) {
                Some(&(_, other)) => {
                    let middle = |point: Point| [0, 1].map(|axis| (point[axis] + other[axis]) / 2.0);
                    self.carry(middle(before), middle(now), apart(now, other) / apart(before, other).max(1.0));
                }
                None if state.is_panning => self.carry(before, now, 1.0),
                None => on_gesture(Gesture::Drag(content(&event))),
            }
        };
        let lift = move |event: ev::PointerEvent, is_cancelled: bool| {
            let state = pointers.get_value();
            pointers.write_value().down.retain(|(id, _)| *id != event.pointer_id());
            if state.down.iter().any(|(id, _)| *id == event.pointer_id()) && !state.is_panning {
                on_gesture(if is_cancelled {
                    Gesture::Abandon
                } else {
                    Gesture::Release { at: content(&event), is_click: state.travelled < 5.0 }
                });
            }
        };
        let on_wheel = move |event: ev::WheelEvent| {
            event.prevent_default();
            // A pinch on a touchpad comes as small wheel steps with Ctrl held.
            let pixels = event.delta_y() * if event.delta_mode() == 0 { 1.0 } else { 30.0 };
            self.carry(
                spot(&event),
                spot(&event),
                (-pixels * if event.ctrl_key() { 0.01 } else { 0.002 }).clamp(-0.5, 0.5).exp(),
            );
        };
        // A key can replace the canvas that it was pressed on, and its successor then takes the focus.
        thread_local!(static LAST_KEYED: Cell<&'static str> = const { Cell::new("") });
        self.surface.node.on_load(move |canvas| {
            if LAST_KEYED.get() == test_id && document().active_element() == document().body().map(Into::into) {
                canvas.focus().unwrap_or_default();
            }
        });
        let on_keydown = move |event: ev::KeyboardEvent| {
            LAST_KEYED.set(test_id);
            if !(event.ctrl_key() || event.meta_key()) && (on_key(&event) || self.key(&event.key())) {
                event.prevent_default();
                event.stop_propagation();
            }
        };
        view! {
            <canvas
                class="pane"
                class:panning=is_panning
                node_ref=self.surface.node
                tabindex="0"
                role="application"
                aria-label=label
                data-testid=test_id
                on:pointerdown=on_down
                on:pointermove=on_move
                on:pointerup=move |event| lift(event, false)
                on:pointercancel=move |event| lift(event, true)
                on:pointerleave=move |_| on_gesture(Gesture::Hover(None))
                on:dblclick=move |event| on_gesture(Gesture::DoubleClick(content(&event)))
                on:wheel=on_wheel
                on:keydown=on_keydown
                on:contextmenu=|event| event.prevent_default()
            ></canvas>
            <div class="refit" class:hidden=move || (self.zoom.get(), self.pan.get()) == (1.0, [0.0; 2])>
                {crate::widgets::icon_button(crate::widgets::icons::FIT, "Show all", move || self.reset())}
            </div>
        }
        .into_any()
    }
}

pub fn apart(a: Point, b: Point) -> f64 {
    (a[0] - b[0]).hypot(a[1] - b[1])
}

/// The step that an arrow key asks for.
pub fn arrow(key: &str) -> Option<[i32; 2]> {
    [("ArrowLeft", [-1, 0]), ("ArrowRight", [1, 0]), ("ArrowUp", [0, -1]), ("ArrowDown", [0, 1])]
        .into_iter()
        .find(|(name, _)| *name == key)
        .map(|(_, step)| step)
}

/// The cell that a step leads to on a grid, stopping at its sides.
pub fn stepped(cell: usize, [dx, dy]: [i32; 2], cols: usize, rows: usize) -> usize {
    let along = |at: usize, step: i32, len: usize| at.saturating_add_signed(step as isize).min(len - 1);
    along(cell / cols, dy, rows) * cols + along(cell % cols, dx, cols)
}
