//! How the Defects tab is laid out, and how it begins.

use super::{limit, list, map, viewer};
use crate::actions::defects::give_up;
use crate::actions::navigation::show_tab;
use crate::platform::browser::PickedFile;
use crate::project::{Tab, use_project};
use crate::widgets::{Picker, button, hint, link, switch};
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
                {list::view(add_files)} {viewer::view()}
                <div class="side-column">{limit::view()}{map::view()}</div>
            </div>
        }
        .into_any()
    };
    switch(move || document.has_images(), screen)
}

fn start(add_files: impl Fn(Vec<PickedFile>) + Copy + 'static) -> AnyView {
    let project = use_project();
    view! {
        <div class="welcome">
            <h2>"Find defects from good parts alone"</h2>
            <p class="lead">"Show what is good, and whatever differs from it is marked. You need no example of a flaw."</p>
            <div class="dropzone">
                <p>
                    <strong>"Drop images of good parts here"</strong>
                </p>
                <div class="actions">
                    {Picker::files("Choose files").view("Choose files", add_files)}
                    {Picker::folder("Choose a folder").view("Choose a folder", add_files)}
                    {button("Use the camera", move || show_tab(project, Tab::Live))}
                </div>
                {hint("Eight are enough to start. A folder with train/good and test subfolders sets itself up.")}
            </div>
            <p>{link("Choose another job", move || give_up(project))}</p>
        </div>
    }
    .into_any()
}
