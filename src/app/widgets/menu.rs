//! A button that opens a short list of buttons or fields.

use leptos::prelude::*;
use leptos::{ev, html};
use wasm_bindgen::{JsCast, UnwrapThrowExt};
use web_sys::{DomRect, Element};

/// Between a menu and its button, and to the window's edge.
const GAP: f64 = 4.0;
/// With less room below its button, a menu opens on the side that has more.
const USUAL_HEIGHT: f64 = 340.0;

/// Its place in the window, so that no panel cuts it off: as the CSS `inset`, and the height that it has room for.
fn placing(button: &DomRect) -> (String, String) {
    let root = document().document_element().unwrap_throw();
    let width = f64::from(root.client_width());
    let height = f64::from(root.client_height());
    let below = height - button.bottom();
    let opens_up = below < USUAL_HEIGHT.min(button.top());
    let pixels = |length: f64, is_set: bool| if is_set { format!("{}px", length.max(GAP)) } else { "auto".into() };
    let opens_left = button.right() > width / 2.0;
    let sides = [
        pixels(button.bottom() + GAP, !opens_up),
        pixels(width - button.right(), opens_left),
        pixels(height - button.top() + GAP, opens_up),
        pixels(button.left(), !opens_left),
    ];
    (sides.join(" "), pixels(if opens_up { button.top() } else { below } - 2.0 * GAP, true))
}

/// A button in it closes it, and a field does not.
pub fn menu(title: impl IntoView, items: AnyView) -> AnyView {
    boxed_menu(title.into_any(), items)
}

fn boxed_menu(title: AnyView, items: AnyView) -> AnyView {
    let node = NodeRef::<html::Details>::new();
    let button = NodeRef::<html::Summary>::new();
    let place = RwSignal::new((String::new(), String::new()));
    // A click on an item may remove the menu before it reaches the handlers here.
    let details = move || node.try_get_untracked().flatten();
    let close = move || {
        if let Some(details) = details() {
            details.set_open(false);
        }
    };
    let close_and_return = move || {
        close();
        if let Some(button) = button.try_get_untracked().flatten() {
            button.focus().unwrap_throw();
        }
    };
    let close_if_outside = move |event: &ev::Event| {
        let target = event.target();
        if !details().is_some_and(|details| details.contains(target.as_ref().and_then(JsCast::dyn_ref))) {
            close();
        }
    };
    let listeners = [
        window_event_listener(ev::pointerdown, move |event| close_if_outside(&event)),
        window_event_listener(ev::focusin, move |event| close_if_outside(&event)),
        window_event_listener(ev::wheel, move |event| close_if_outside(&event)),
    ];
    on_cleanup(move || listeners.into_iter().for_each(WindowListenerHandle::remove));
    let on_key = move |event: ev::KeyboardEvent| {
        if event.key() == "Escape" && details().is_some_and(|details| details.open()) {
            close_and_return();
            event.stop_propagation();
        }
    };
    let on_open = move |_| {
        if let Some(button) = button.get_untracked() {
            place.set(placing(&button.get_bounding_client_rect()));
        }
    };
    let on_item = move |event: ev::MouseEvent| {
        if event_target::<Element>(&event).closest("button, .button").is_ok_and(|item| item.is_some()) {
            close_and_return();
        }
    };
    view! {
        <details class="menu" node_ref=node on:keydown=on_key>
            <summary node_ref=button on:click=on_open>
                {title}
            </summary>
            <div style:inset=move || place.get().0 style:max-height=move || place.get().1 on:click=on_item>
                {items}
            </div>
        </details>
    }
    .into_any()
}
