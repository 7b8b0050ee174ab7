//! The frame of the dialogs of which one is open at a time.

use crate::project::use_project;
use crate::widgets::{self, DialogStyle};
use leptos::prelude::*;

pub fn dialog(title: &'static str, style: DialogStyle, body: AnyView) -> AnyView {
    let view = use_project().view;
    widgets::modal(title, style, move || view.close_dialog(), body)
}
