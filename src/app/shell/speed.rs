//! The switch between Fast and Accurate, and what the page says of it.

use crate::actions::speed::set_accurate;
use crate::platform::network::{LICENCE_FILE, MEGABYTES};
use crate::platform::words::roughly;
use crate::project::{OpenProject, use_project};
use crate::widgets::{link, nothing, switch};
use crate::workspace::Workspace;
use leptos::prelude::*;

const FAST: &str = "Texture and colour alone. It answers at once, and keeps up with a camera.";
const ACCURATE: &str = "Adds a pretrained network (DINOv2, by Meta AI), which works in the background on this device.";

/// What a switch to Accurate would take, if anything: "about 20 s and 23 MB".
fn cost(project: OpenProject) -> Option<String> {
    let time = roughly(project.refinement.seconds_needed()?);
    Some(if project.network.needs_download() { format!("{time} and {MEGABYTES} MB") } else { time })
}

pub fn view(workspace: Workspace) -> AnyView {
    let is_accurate = Memo::new(move |_| workspace.project().document.is_accurate());
    let has_images = Memo::new(move |_| workspace.project().document.has_images());
    let accurate_title = Memo::new(move |_| match is_accurate.get() {
        true => ACCURATE.into(),
        false => cost(workspace.project()).map_or(ACCURATE.into(), |cost| format!("{ACCURATE} It takes {cost}.")),
    });
    let option = move |name: &'static str, value: bool, title: Signal<String>| {
        view! {
            <button
                type="button"
                title=title
                aria-pressed=move || (is_accurate.get() == value).to_string()
                on:click=move |_| set_accurate(workspace.project(), value)
            >
                {name}
            </button>
        }
    };
    view! {
        <div class="segmented speed" class:hidden=move || !has_images.get() role="group" aria-label="Fast or Accurate">
            {option("Fast", false, Signal::stored(FAST.into()))}
            {option("Accurate", true, accurate_title.into())}
        </div>
    }
    .into_any()
}

/// For a new project that was left Fast.
pub fn offer(workspace: Workspace) -> AnyView {
    let offered = move || {
        let project = workspace.project();
        if project.view.offers_accurate.get() && !project.document.is_accurate() { cost(project) } else { None }
    };
    let button = move |cost| link(format!("Try Accurate: {cost}"), move || set_accurate(workspace.project(), true));
    switch(offered, move |cost| cost.map_or_else(nothing, button))
}

pub fn explanation() -> AnyView {
    let network = use_project().network;
    let keeping = move || {
        if network.is_stored.get() {
            "This browser keeps it for use offline.".into()
        } else {
            format!("It is a download of {MEGABYTES} MB, which this browser does not have stored.")
        }
    };
    view! {
        <p class="hint">
            "Accurate, in the top bar, adds a pretrained network to these features: DINOv2, by Meta AI, under the "
            <a href=format!("api/{LICENCE_FILE}") download>
                "Apache-2.0 licence"
            </a> ". It runs on this device. " {keeping}
        </p>
    }
    .into_any()
}
