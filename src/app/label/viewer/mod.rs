//! The image in view, with the selection or the result over it, and the tools that label it directly.

mod canvas;
mod easel;
pub mod overlays;
mod toolbar;

use crate::platform::shared;
use crate::state::app;
use crate::widgets::when;
use canvas::canvas;
use leptos::prelude::*;
use overlays::Overlay;
use toolbar::{image_menu, tools, verdict};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tool {
    #[default]
    Select,
    Brush,
    Fill,
    Erase,
    Pan,
}

impl Tool {
    pub fn for_key(key: &str) -> Option<Self> {
        [("v", Self::Select), ("b", Self::Brush), ("g", Self::Fill), ("e", Self::Erase)]
            .into_iter()
            .find(|(own, _)| *own == key)
            .map(|(_, tool)| tool)
    }
}

#[derive(Clone, Copy)]
pub struct Viewer {
    pub tool: RwSignal<Tool>,
    pub overlay: RwSignal<Overlay>,
    /// The brush's radius on the screen.
    radius: RwSignal<f32>,
    tolerance: RwSignal<f32>,
}

impl Default for Viewer {
    fn default() -> Self {
        Self {
            tool: RwSignal::default(),
            overlay: RwSignal::default(),
            radius: RwSignal::new(10.0),
            tolerance: RwSignal::new(0.3),
        }
    }
}

shared!(pub fn viewer() -> Viewer);

pub fn view() -> AnyView {
    let name = || {
        let id = app().shown_image()?;
        let document = app().document.read();
        document.images.get(&id).map(|entry| {
            format!(
                "{}{}",
                textonic::exchange::names::file_name(&entry.title(id)),
                if entry.excluded { " (excluded)" } else { "" }
            )
        })
    };
    view! {
        <section class="panel viewer" aria-label="Image">
            <div class="toolbar">
                {when(|| !app().is_whole(), tools)}{verdict}<span class="spacer"></span>{image_menu()}
            </div>
            <div class="stage">{canvas()}<p class="readout">{name}</p></div>
        </section>
    }
    .into_any()
}
