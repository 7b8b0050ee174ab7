//! How the Label tab is laid out.

use super::{classes, gallery, images, keys, map_panel, viewer};
use crate::platform::browser::PickedFile;
use leptos::prelude::*;

/// `add_files` takes a folder that is picked here.
pub fn view(add_files: impl Fn(Vec<PickedFile>) + 'static) -> AnyView {
    keys::listen();
    view! {
        <aside class="sidebar" aria-label="Classes and images">
            {classes::view()}
            {images::view(add_files)}
        </aside>
        <div class="workbench">{map_panel::view()}{viewer::view()}{gallery::view()}</div>
    }
    .into_any()
}
