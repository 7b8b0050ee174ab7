//! How the Defects tab is laid out, and how it begins.

use super::{limit, list, map, viewer};
use crate::actions::defects::give_up;
use crate::actions::navigation::show_tab;
use crate::parts::start::Start;
use crate::platform::browser::PickedFile;
use crate::project::{Tab, use_project};
use crate::widgets::{button, switch};
use leptos::prelude::*;

/// `add_files` takes what is picked here, as if it had been dropped.
pub fn view(add_files: impl Fn(Vec<PickedFile>) + Copy + Send + Sync + 'static) -> AnyView {
    let document = use_project().document;
    let screen = move |has_images: bool| {
        if !has_images {
            return start(add_files);
        }
        view! {
            <div class="defects">
                {list::view(add_files)} {viewer::view()} <div class="side-column">{limit::view()}{map::view()}</div>
            </div>
        }
        .into_any()
    };
    switch(move || document.has_images(), screen)
}

fn start(add_files: impl Fn(Vec<PickedFile>) + Copy + 'static) -> AnyView {
    let project = use_project();
    let start = Start {
        title: "Find defects from good parts alone",
        lead: "Show what is good, and whatever differs from it is marked. You need no example of a flaw.",
        invitation: "Drop images of good parts here",
        hint: "Eight are enough to start. A folder with train/good and test subfolders sets itself up.",
    };
    let camera = button("Use the camera", move || show_tab(project, Tab::Live));
    start.view(add_files, Some(camera), move || give_up(project))
}
