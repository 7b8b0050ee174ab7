//! The empty page: what Textonic is, and the ways to begin.

use crate::actions::defects;
use crate::import::examples::{EXAMPLES, Example};
use crate::project::Tab;
use crate::widgets::{Picker, button, hint, primary};
use crate::workspace::Workspace;
use leptos::prelude::*;

pub fn view(workspace: Workspace) -> AnyView {
    let add = move |files| workspace.add_picked(files);
    view! {
        <div class="welcome">
            <h2>"Label textures by the cluster"</h2>
            <p class="lead">
                "Your pictures are cut into patches and sorted on a map by texture. "
                "Name a region of the map, and every image is segmented at once."
            </p>
            <div class="dropzone">
                <p>
                    <strong>"Drop images, folders or a zip here"</strong>
                </p>
                <div class="actions">
                    {primary("Try an example", move || workspace.open_example(EXAMPLES[0]))}
                    {Picker::files("Choose files").view("Choose files", add)}
                    {Picker::folder("Choose a folder").view("Choose a folder", add)}
                    {button("Use the camera", move || workspace.page.tab.set(Tab::Live))}
                    {button("Find defects", move || defects::begin(workspace.project()))}
                </div>
                {hint(
                    "Nothing leaves this browser. A folder with a subfolder for each class gives a classifier \
                     straight away.",
                )}
            </div>
            {examples(workspace)}
        </div>
    }
    .into_any()
}

pub fn examples(workspace: Workspace) -> AnyView {
    let card = |example: Example| {
        let picture = format!("examples/{}.jpg", example.name.to_ascii_lowercase());
        view! {
            <button type="button" class="example" on:click=move |_| workspace.open_example(example)>
                <img src=picture alt="" width="480" height="240" />
                <strong>{example.name}</strong>
                <span>{example.summary}</span>
                <small>{example.credit}</small>
            </button>
        }
    };
    view! { <div class="examples">{EXAMPLES.map(card)}</div> }.into_any()
}
