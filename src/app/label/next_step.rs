//! The panel under the map: the selection while there is one, and otherwise what to do next.

use super::guide::learning_curve;
use super::state::{ImageTool, Panel, use_tab};
use super::{advice, gallery, helpers, naming};
use crate::actions::navigation::show_tab;
use crate::project::{Dialog, Selection, Tab, use_project};
use crate::widgets::{button, link, switch, when};
use leptos::prelude::*;

/// Where people go once there is a result.
fn onward() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let take_brush = move || {
        tab.image_tool.set(ImageTool::Brush);
        tab.on_phone.set(Panel::Image);
    };
    let has_pixels = !project.document.is_whole();
    view! {
        <div class="onward">
            {has_pixels.then(|| link("Correct by brush", take_brush))}
            {link("Check the result", move || show_tab(project, Tab::Results))}
            {has_pixels.then(|| link("Measure it", move || show_tab(project, Tab::Measure)))}
        </div>
    }
    .into_any()
}

pub fn view() -> AnyView {
    let project = use_project();
    let count = Memo::new(move |_| project.selection.with(Selection::count));
    let has_selection = Memo::new(move |_| count.get() > 0);
    let title = Memo::new(move |_| match count.get() {
        0 => "Next step".into(),
        count => format!("{} selected", project.document.counted_samples(count)),
    });
    let commands = move |has_selection| match has_selection {
        true => gallery::commands(),
        false => button("Help me label", move || project.view.open(Dialog::Helpers)),
    };
    let is_asking = Memo::new(move |_| project.guide.is_asking());
    view! {
        <section class="panel next-step" class:selected=has_selection class:asking=is_asking aria-label="Selection">
            <div class="toolbar">
                <h2 data-testid="selection">{title}</h2>
                {switch(move || has_selection.get(), commands)}
            </div>
            {when(move || !has_selection.get() || is_asking.get(), helpers::suggestions)}
            {advice::view()}
            {naming::docked()}
            <div class="scroller">
                {learning_curve()}
                {when(move || !has_selection.get() && project.document.classes.read().len() >= 2, onward)}
                {when(move || has_selection.get(), gallery::view)}
            </div>
        </section>
    }
    .into_any()
}
