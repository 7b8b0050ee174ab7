//! Buttons of every kind.

use super::marks::icon;
use crate::platform::browser::{self, PickedFile};
use leptos::html;
use leptos::prelude::*;

pub fn button(text: impl Into<String>, act: impl Fn() + 'static) -> AnyView {
    any_button(None, None, text.into().into_any(), Box::new(act))
}

pub fn primary(text: impl Into<String>, act: impl Fn() + 'static) -> AnyView {
    any_button(Some("primary"), None, text.into().into_any(), Box::new(act))
}

pub fn link(text: impl Into<String>, act: impl Fn() + 'static) -> AnyView {
    any_button(Some("link"), None, text.into().into_any(), Box::new(act))
}

pub fn icon_button(outline: &'static str, label: impl Into<String>, act: impl Fn() + 'static) -> AnyView {
    any_button(Some("quiet"), Some(label.into()), icon(outline), Box::new(act))
}

/// A small picture that leads to what it shows.
pub fn tile_button(name: &str, picture: AnyView, act: impl Fn() + 'static) -> AnyView {
    any_button(Some("tile"), Some(format!("Show {name}")), picture, Box::new(act))
}

fn any_button(class: Option<&'static str>, label: Option<String>, face: AnyView, act: Box<dyn Fn()>) -> AnyView {
    view! {
        <button type="button" class=class title=label.clone() aria-label=label on:click=move |_| act()>
            {face}
        </button>
    }
    .into_any()
}

/// What is on a button: its name, or an icon that stands for that.
#[derive(Clone, Copy)]
pub struct Face {
    name: &'static str,
    outline: Option<&'static str>,
}

impl Face {
    pub const fn text(name: &'static str) -> Self {
        Self { name, outline: None }
    }

    pub const fn icon(outline: &'static str, name: &'static str) -> Self {
        Self { name, outline: Some(outline) }
    }
}

/// A button that stays down while `is_on` holds.
pub fn toggle(face: Face, is_on: impl Fn() -> bool + Send + Sync + 'static, act: impl Fn() + 'static) -> AnyView {
    boxed_toggle(face, Memo::new(move |_| is_on()), Box::new(act))
}

fn boxed_toggle(face: Face, is_on: Memo<bool>, act: Box<dyn Fn()>) -> AnyView {
    let label = face.outline.map(|_| face.name);
    view! {
        <button
            type="button"
            title=label
            aria-label=label
            aria-pressed=move || is_on.get().to_string()
            on:click=move |_| act()
        >
            {face.outline.map_or_else(|| face.name.into_any(), icon)}
        </button>
    }
    .into_any()
}

/// Buttons side by side, of which one is chosen.
pub fn segmented<T: PartialEq + Copy + Send + Sync + 'static>(
    label: &'static str,
    options: &[(T, Face)],
    chosen: impl Fn() -> T + Copy + Send + Sync + 'static,
    choose: impl Fn(T) + Copy + 'static,
) -> AnyView {
    let option = |&(value, face): &(T, Face)| toggle(face, move || chosen() == value, move || choose(value));
    view! {
        <div class="segmented" role="group" aria-label=label>
            {options.iter().map(option).collect_view()}
        </div>
    }
    .into_any()
}

/// The head of a table's column, which sorts by it. If it is sorted by, `is_descending` says which way.
pub fn sorting_head(
    face: AnyView,
    is_descending: impl Fn() -> Option<bool> + Send + Sync + 'static,
    sort: impl Fn() + 'static,
) -> AnyView {
    let direction = Memo::new(move |_| is_descending().map(|own| if own { "descending" } else { "ascending" }));
    let button = any_button(Some("sorting"), None, face, Box::new(sort));
    view! {
        <th scope="col" aria-sort=direction>
            {button}
        </th>
    }
    .into_any()
}

/// A file input that looks like a button.
pub struct Picker {
    label: &'static str,
    test_id: Option<&'static str>,
    is_folder: bool,
}

impl Picker {
    pub fn files(label: &'static str) -> Self {
        Self { label, test_id: None, is_folder: false }
    }

    pub fn folder(label: &'static str) -> Self {
        Self { label, test_id: None, is_folder: true }
    }

    pub fn test_id(self, id: &'static str) -> Self {
        Self { test_id: Some(id), ..self }
    }

    pub fn view(self, face: impl IntoView, take: impl Fn(Vec<PickedFile>) + 'static) -> AnyView {
        self.boxed_view(face.into_any(), Box::new(take))
    }

    fn boxed_view(self, face: AnyView, take: Box<dyn Fn(Vec<PickedFile>)>) -> AnyView {
        let Self { label, test_id, is_folder } = self;
        let node = NodeRef::<html::Input>::new();
        node.on_load(move |input| input.set_webkitdirectory(is_folder));
        let changed = move |event| {
            let input = event_target::<web_sys::HtmlInputElement>(&event);
            if let Some(files) = input.files() {
                take(browser::picked_files(&files));
            }
            // Otherwise picking the same files again would be no change.
            input.set_value("");
        };
        view! {
            <label class="button" title=label>
                {face}
                <input type="file" multiple aria-label=label data-testid=test_id node_ref=node on:change=changed />
            </label>
        }
        .into_any()
    }
}
