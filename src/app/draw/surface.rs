//! A canvas that the stylesheet sizes, and that is drawn again whenever something on it changes.

use super::geometry::Point;
use super::pen::Pen;
use crate::platform::browser::on_resize;
use crate::platform::reactive::effect;
use leptos::ev;
use leptos::html::Canvas;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

/// What the page's canvases have in common. They get it from context.
#[derive(Clone, Copy)]
pub struct Screen {
    /// The colour scheme or the pixel ratio may have changed.
    changed: Trigger,
    /// The test id of the canvas on which a key was last pressed.
    pub(super) last_keyed: StoredValue<&'static str>,
}

impl Screen {
    pub fn new() -> Self {
        let changed = Trigger::new();
        if let Ok(Some(query)) = window().match_media("(prefers-color-scheme: dark)") {
            let listener = Closure::<dyn Fn()>::new(move || changed.notify()).into_js_value();
            query.set_onchange(Some(listener.unchecked_ref()));
        }
        window_event_listener(ev::resize, move |_| changed.notify());
        Self { changed, last_keyed: StoredValue::new("") }
    }
}

#[derive(Clone, Copy)]
pub struct Surface {
    pub node: NodeRef<Canvas>,
    /// In CSS pixels.
    pub size: RwSignal<Point>,
}

impl Surface {
    pub fn new() -> Self {
        let node = NodeRef::<Canvas>::new();
        let size = RwSignal::new([0.0; 2]);
        let measure = move || {
            let Some(canvas) = node.try_get_untracked().flatten() else { return };
            let bounds = canvas.get_bounding_client_rect();
            let measured = [bounds.width(), bounds.height()];
            if measured != size.get_untracked() {
                size.set(measured);
            }
        };
        on_resize(node, measure);
        Self { node, size }
    }

    /// Draws soon, and again whenever the size or anything that `draw` reads changes.
    pub fn draw(self, draw: impl Fn(&Pen) + 'static) {
        let screen: Screen = expect_context();
        effect(move || {
            screen.changed.track();
            if let Some(pen) = self.node.get().and_then(|canvas| Pen::on(&canvas, self.size.get())) {
                draw(&pen);
            }
        });
    }
}
