//! How the Label tab is laid out: side by side on a wide screen, and a tap apart on a phone.

use super::state::{Panel, use_tab};
use super::{classes, divider, images, keys, map_panel, naming, next_step, viewer};
use crate::platform::browser::PickedFile;
use crate::project::use_project;
use crate::widgets::{Face, icons, segmented, toggle};
use leptos::prelude::*;

const PANELS: [(Panel, Face); 3] = [
    (Panel::Map, Face::text("Map")),
    (Panel::Image, Face::text("Image")),
    (Panel::Lists, Face::text("Classes and files")),
];

/// Gives the panel the room of both, and takes that back.
pub fn maximiser(panel: Panel, name: &'static str) -> AnyView {
    let maximised = use_tab().maximised;
    let is_on = move || maximised.get() == Some(panel);
    let button = toggle(Face::icon(icons::MAXIMISE, name), is_on, move || maximised.set((!is_on()).then_some(panel)));
    view! { <span class="maximiser">{button}</span> }.into_any()
}

/// `add_files` takes a folder that is picked here.
pub fn view(add_files: impl Fn(Vec<PickedFile>) + 'static) -> AnyView {
    let project = use_project();
    let tab = use_tab();
    keys::listen();
    let node = NodeRef::new();
    let on_phone = move || <&str>::from(tab.on_phone.get());
    // A question needs its samples in view.
    let maximised = Memo::new(move |_| tab.maximised.get().filter(|_| !project.guide.is_asking()).map(<&str>::from));
    view! {
        <div
            class="label-tab"
            node_ref=node
            class:whole=move || project.document.is_whole()
            data-maximised=maximised
            data-on-phone=on_phone
            style=("--map-width", move || tab.map_percent.get().map(|percent| format!("minmax(0, {percent}fr)")))
            style=("--image-width", move || tab.map_percent.get().map(|percent| format!("{}fr", 100.0 - percent)))
        >
            {map_panel::view()}
            {naming::floating()}
            {next_step::view()}
            {divider::view(node)}
            {viewer::view()}
            <aside class="sidebar" aria-label="Classes and images">
                {classes::view()}
                {images::view(add_files)}
            </aside>
            <div class="panel-switch">
                {segmented("Panel", &PANELS, move || tab.on_phone.get(), move |panel| tab.on_phone.set(panel))}
            </div>
        </div>
    }
    .into_any()
}
