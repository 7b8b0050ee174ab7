//! The name box and the classes for a selection. They float beside the gesture that made it, or else lie above its samples.

use super::state::{LabelTab, NamingPlace, use_tab};
use crate::actions::labelling;
use crate::draw::geometry::{Area, Point};
use crate::platform::reactive::effect;
use crate::platform::{browser, keyboard};
use crate::project::{OpenProject, use_project};
use crate::widgets::{class_key, each, nothing, switch, when};
use leptos::ev::{self, KeyboardEvent, MouseEvent, PointerEvent, SubmitEvent};
use leptos::prelude::*;
use textonic::labels::{Class, IGNORED, plain_name};
use textonic::project::Paint;
use wasm_bindgen::JsCast;
use web_sys::Element;

/// Of the floating box, as in the stylesheet.
const WIDTH: f64 = 264.0;
const USUAL_HEIGHT: f64 = 120.0;
/// From the gesture, so that it covers none of what was selected.
const GAP: f64 = 30.0;
/// The windows in which the stylesheet shows the panels side by side.
const WIDE: &str = "(width >= 860px) and (height >= 500px)";

/// The letter that is being typed then lands in the box.
pub fn begin_typing() {
    // The first stays if the second is out of sight.
    browser::focus("#new-class");
    browser::focus("#selection-name");
}

fn chip(index: usize, class: Class) -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let id = class.id;
    let apply = move |event: MouseEvent| {
        tab.focus_canvas();
        labelling::apply_class(project, id, if event.shift_key() { Paint::Replace } else { Paint::Over });
    };
    let name = if id == IGNORED { "Ignore".into() } else { class.name.clone() };
    view! {
        <button
            type="button"
            class="chip"
            title=if id == IGNORED { "Alt + X".into() } else { class.name.clone() }
            aria-label=format!("Label as {}", class.name)
            on:click=apply
        >
            {class_key(index, &class)}
            <span>{name}</span>
        </button>
    }
    .into_any()
}

fn form() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let name = RwSignal::new(String::new());
    let leave = move || {
        tab.focus_canvas();
        std::mem::take(&mut *name.write())
    };
    let submit = move |event: SubmitEvent| {
        event.prevent_default();
        labelling::create_class(project, &leave());
    };
    let on_key = move |event: KeyboardEvent| {
        if event.key() == "Escape" {
            event.stop_propagation();
            leave();
        }
        // A class's number means that class here too, unless it is part of a name.
        let numbered =
            keyboard::class_index(&event).and_then(|index| project.document.classes.read().get(index).cloned());
        if let Some(class) = numbered.filter(|_| name.read().is_empty() && event.key().parse::<u8>().is_ok()) {
            event.prevent_default();
            event.stop_propagation();
            leave();
            labelling::apply_class(project, class.id, Paint::Over);
        }
    };
    let matching = move || {
        let typed = plain_name(&name.get());
        let classes = project.document.classes.get().into_iter().chain(project.document.class(IGNORED));
        classes.enumerate().filter(move |(_, class)| plain_name(&class.name).contains(&typed))
    };
    view! {
        <form on:submit=submit>
            <input
                id="selection-name"
                type="text"
                aria-label="Name the selection"
                placeholder="Type its name, then Enter"
                autocomplete="off"
                enterkeyhint="done"
                maxlength="100"
                prop:value=name
                on:input=move |event| name.set(event_target_value(&event))
                on:keydown=on_key
            />
        </form>
        {each(matching, |(index, class)| chip(index, class))}
    }
    .into_any()
}

/// Follows the gestures on the map and the image, in the window's coordinates.
fn follow_gestures(project: OpenProject, tab: LabelTab) {
    let point = |event: &PointerEvent| [event.client_x(), event.client_y()].map(f64::from);
    let covered = StoredValue::new(None::<Area>);
    let on_down = move |event: PointerEvent| {
        let canvas = event.target().and_then(|target| target.dyn_into::<Element>().ok());
        let Some(canvas) = canvas.filter(|own| own.matches(".label-tab .pane") == Ok(true)) else { return };
        tab.was_on_image.set_value(canvas.matches(".viewer *") == Ok(true));
        let is_wide = window().match_media(WIDE).ok().flatten().is_some_and(|query| query.matches());
        if event.button() == 0 && is_wide {
            covered.set_value(Some(Area::square_around(point(&event), 0.0)));
            tab.naming.set(NamingPlace::Waiting);
        }
    };
    let on_move =
        move |event: PointerEvent| covered.update_value(|area| *area = area.map(|own| own.with(point(&event))));
    let on_end = move |_| {
        if let Some(area) = covered.write_value().take() {
            tab.naming.set(NamingPlace::Beside(area));
        }
    };
    let listeners = [
        window_event_listener(ev::pointerdown, on_down),
        window_event_listener(ev::pointermove, on_move),
        window_event_listener(ev::pointerup, on_end),
        window_event_listener(ev::pointercancel, on_end),
        window_event_listener(ev::resize, move |_| tab.naming.set(NamingPlace::Docked)),
    ];
    on_cleanup(move || listeners.into_iter().for_each(WindowListenerHandle::remove));
    tab.naming.set(NamingPlace::Docked);
    effect(move || {
        if matches!(tab.naming.get(), NamingPlace::Beside(_)) && !project.has_selection() {
            tab.naming.set(NamingPlace::Docked);
        }
    });
}

/// Below the gesture if there is room in its panel, or else above it. As the CSS `inset`.
fn inset(gesture: Area, panel: Area, [_, window_height]: Point) -> String {
    let left = (gesture.centre()[0] - WIDTH / 2.0).min(panel.x + panel.width - WIDTH).max(panel.x);
    let below = gesture.y + gesture.height + GAP;
    let lowest = panel.y + panel.height - USUAL_HEIGHT;
    if below > lowest && gesture.y - GAP - USUAL_HEIGHT > panel.y {
        format!("auto auto {}px {left}px", window_height - (gesture.y - GAP).min(panel.y + panel.height))
    } else {
        format!("{}px auto auto {left}px", below.min(lowest).max(panel.y))
    }
}

fn bounds(selector: &str) -> Area {
    let Some(own) = browser::element::<Element>(selector).map(|own| own.get_bounding_client_rect()) else {
        return Area::UNIT;
    };
    Area { x: own.x(), y: own.y(), width: own.width(), height: own.height() }
}

/// A question keeps its classes in one place.
fn place(project: OpenProject, tab: LabelTab) -> Option<NamingPlace> {
    project.has_selection().then(|| if project.guide.is_asking() { NamingPlace::Docked } else { tab.naming.get() })
}

pub fn floating() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    follow_gestures(project, tab);
    // It makes way for a gesture that adds to the selection or takes from it.
    let is_in_the_way = RwSignal::new(false);
    let note = move |event: PointerEvent| is_in_the_way.set(event.shift_key() || event.alt_key() || event.ctrl_key());
    let listener = window_event_listener(ev::pointermove, note);
    on_cleanup(move || listener.remove());
    let show = move |place| {
        let Some(NamingPlace::Beside(gesture)) = place else { return nothing() };
        let body = bounds("body");
        let inset = inset(gesture, bounds(tab.canvas()), [body.width, body.height]);
        view! {
            <div class="naming floating" class:faded=is_in_the_way style:inset=inset role="group" aria-label="Name it">
                {form()}
            </div>
        }
        .into_any()
    };
    switch(move || place(project, tab), show)
}

pub fn docked() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let show = || {
        view! {
            <div class="naming" role="group" aria-label="Name it">
                {form()}
            </div>
        }
        .into_any()
    };
    when(move || place(project, tab) == Some(NamingPlace::Docked), show)
}
