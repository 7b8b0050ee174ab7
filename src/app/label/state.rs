//! The tools in hand on the Label tab, and what its panels show.

use leptos::prelude::*;

/// The selector of the map's canvas. With the focus there, the number keys label instead of typing.
pub const MAP_CANVAS: &str = "[data-testid=map]";

#[derive(Clone, Copy, PartialEq)]
pub enum MapTool {
    Select,
    Lasso,
    /// Paints classes on the SOM's nodes.
    Paint,
    Pan,
}

#[derive(Clone, Copy, PartialEq)]
pub enum SomView {
    Pictures,
    Colours,
    Hits,
    UMatrix,
    Mixed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum ImageTool {
    Select,
    Brush,
    Fill,
    Erase,
    Pan,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Overlay {
    /// The model's mask, or until there is one, the labels.
    Result,
    Labels,
    Uncertainty,
    Truth,
    /// Where the result differs from the ground truth.
    Errors,
    Nothing,
}

#[derive(Clone, Copy)]
pub struct LabelTab {
    pub(super) map_tool: RwSignal<MapTool>,
    pub(super) som_view: RwSignal<SomView>,
    pub(super) image_tool: RwSignal<ImageTool>,
    pub(super) overlay: RwSignal<Overlay>,
    /// In pixels of the screen.
    pub(super) brush_radius: RwSignal<f32>,
    pub(super) fill_tolerance: RwSignal<f32>,
}

impl LabelTab {
    pub fn new() -> Self {
        Self {
            map_tool: RwSignal::new(MapTool::Select),
            som_view: RwSignal::new(SomView::Pictures),
            image_tool: RwSignal::new(ImageTool::Select),
            overlay: RwSignal::new(Overlay::Result),
            brush_radius: RwSignal::new(10.0),
            fill_tolerance: RwSignal::new(0.3),
        }
    }
}

pub fn use_tab() -> LabelTab {
    expect_context()
}
