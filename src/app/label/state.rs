//! The tools in hand on the Label tab, and what its panels show.

use crate::draw::geometry::Area;
use crate::platform::browser;
use leptos::prelude::*;
use textonic::jobs::overlay::TINT_OPACITY;

/// The selector of the map's canvas. With the focus there, the number keys label instead of typing.
pub const MAP_CANVAS: &str = ".label-tab [data-testid=map]";
const IMAGE_CANVAS: &str = ".label-tab [data-testid=image]";

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum Panel {
    Map,
    Image,
    Lists,
}

/// Where a selection is named.
#[derive(Clone, Copy, PartialEq)]
pub enum NamingPlace {
    Docked,
    /// For the end of a gesture.
    Waiting,
    /// The part of the window that the gesture covered.
    Beside(Area),
}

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
    Rectangle,
    Polygon,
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
    /// Of the overlay, from 0 to 255.
    pub(super) opacity: RwSignal<f32>,
    pub(super) has_outlines_only: RwSignal<bool>,
    /// The key that hides the overlay is held.
    pub(super) is_peeking: RwSignal<bool>,
    /// Of the width that the map and the image have together, once the divider has been moved.
    pub(super) map_percent: RwSignal<Option<f64>>,
    pub(super) maximised: RwSignal<Option<Panel>>,
    pub(super) on_phone: RwSignal<Panel>,
    pub(super) naming: RwSignal<NamingPlace>,
    /// Whether the last gesture was there, and not on the map.
    pub(super) was_on_image: StoredValue<bool>,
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
            opacity: RwSignal::new(TINT_OPACITY.into()),
            has_outlines_only: RwSignal::default(),
            is_peeking: RwSignal::default(),
            map_percent: RwSignal::new(None),
            maximised: RwSignal::default(),
            on_phone: RwSignal::new(Panel::Map),
            naming: RwSignal::new(NamingPlace::Docked),
            was_on_image: StoredValue::default(),
        }
    }

    /// The selector of the canvas that was last worked on.
    pub(super) fn canvas(self) -> &'static str {
        if self.was_on_image.get_value() { IMAGE_CANVAS } else { MAP_CANVAS }
    }

    /// For when the control with the focus is about to go.
    pub(super) fn focus_canvas(self) {
        browser::focus(self.canvas());
    }
}

pub fn use_tab() -> LabelTab {
    expect_context()
}
