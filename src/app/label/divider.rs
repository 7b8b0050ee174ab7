//! The bar between the map and the image, which shares out their width.

use super::state::use_tab;
use crate::platform::{browser, keyboard};
use leptos::ev::{KeyboardEvent, PointerEvent};
use leptos::html::Div;
use leptos::prelude::*;
use web_sys::Element;

const MIN_PERCENT: f64 = 25.0;
const MAX_PERCENT: f64 = 75.0;
const PERCENT_PER_KEY: f64 = 5.0;

/// `screen` is the tab, which has the map's left side and the image's right.
pub fn view(screen: NodeRef<Div>) -> AnyView {
    let percent = use_tab().map_percent;
    let set = move |new: f64| percent.set(Some(new.clamp(MIN_PERCENT, MAX_PERCENT)));
    let bounds = move |selector| Some(screen.get()?.query_selector(selector).ok()??.get_bounding_client_rect());
    let panels = move || bounds(".map").zip(bounds(".viewer"));
    // Until it is moved, the stylesheet decides.
    let current = move || {
        let laid_out = || panels().map(|(map, image)| 100.0 * map.width() / (map.width() + image.width()));
        percent.get().or_else(laid_out).filter(|own| own.is_finite()).unwrap_or(MIN_PERCENT)
    };
    let on_move = move |event: PointerEvent| {
        if event_target::<Element>(&event).has_pointer_capture(event.pointer_id())
            && let Some((map, image)) = panels()
        {
            set(100.0 * (f64::from(event.client_x()) - map.left()) / (image.right() - map.left()));
        }
    };
    let on_key = move |event: KeyboardEvent| {
        if let Some([step, 0]) = keyboard::arrow(&event.key()) {
            set(current() + PERCENT_PER_KEY * f64::from(step));
        }
    };
    view! {
        <div
            class="divider"
            role="separator"
            tabindex="0"
            aria-label="Width of the map"
            aria-orientation="vertical"
            aria-valuemin=MIN_PERCENT
            aria-valuemax=MAX_PERCENT
            aria-valuenow=move || current().round()
            on:pointerdown=|event| browser::capture_pointer(&event)
            on:pointermove=on_move
            on:dblclick=move |_| percent.set(None)
            on:keydown=on_key
        ></div>
    }
    .into_any()
}
