//! The image's two menus: how it is shown, and what is done with it.

use crate::actions::settings::change_detail;
use crate::import;
use crate::label::state::{Overlay, use_tab};
use crate::parts::channels;
use crate::project::{Dialog, use_project};
use crate::widgets::{Picker, button, checkbox, choice, hint, menu, slider, switch, when};
use leptos::prelude::*;
use textonic::imaging::look::Look;
use textonic::model::Detail;

const LOOKS: [(Look, &str); 3] =
    [(Look::Plain, "As it is"), (Look::Stretched, "Stretched"), (Look::Equalised, "Equalised")];

fn overlay_choice(has_truth: bool) -> AnyView {
    let overlay = use_tab().overlay;
    let mut options = vec![
        (Overlay::Result, "Result"),
        (Overlay::Labels, "My labels"),
        (Overlay::Uncertainty, "Uncertainty"),
        (Overlay::Nothing, "Image only"),
    ];
    if has_truth {
        options.extend([(Overlay::Truth, "Ground truth"), (Overlay::Errors, "Errors")]);
    }
    choice("Overlay", options, move || overlay.get(), move |chosen| overlay.set(chosen))
}

fn detail_choice(has_discs: bool) -> AnyView {
    let project = use_project();
    let mut options = vec![(Detail::Patches, "Patches"), (Detail::Context, "Context"), (Detail::Pixels, "Pixels")];
    if has_discs {
        options.push((Detail::Discs, "Discs"));
    }
    let detail = move || project.document.settings.read().training.detail;
    choice("Detail", options, detail, move |chosen| change_detail(project, chosen))
}

fn overlay_fields() -> AnyView {
    let document = use_project().document;
    let tab = use_tab();
    let in_percent = |opacity: f32| format!("{:.0}%", 100.0 * opacity / 255.0);
    [
        switch(move || !document.content.read().truths.is_empty(), overlay_choice),
        slider("Opacity", 0.0..=255.0, 5.0, tab.opacity, in_percent),
        checkbox("Outlines only", move || tab.has_outlines_only.get(), move |is_on| tab.has_outlines_only.set(is_on)),
        hint("Hold H to peek under the overlay."),
        switch(move || document.config.read().spec().check_discs().is_ok(), detail_choice),
    ]
    .into_any()
}

pub fn view_menu() -> AnyView {
    let project = use_project();
    let tiles = project.tiles;
    let items = [
        when(move || !project.document.is_whole(), overlay_fields),
        choice("Contrast", LOOKS, move || tiles.look(), move |look| tiles.set_look(look)),
        channels::viewer_choice(),
    ];
    menu("View", items.into_any())
}

pub fn image_menu() -> AnyView {
    let project = use_project();
    let current = move || project.view.image.get();
    let is_excluded = move || current().and_then(|id| project.document.image(id)).is_some_and(|entry| entry.excluded);
    let exclusion_button = move |is_excluded: bool| {
        let title = if is_excluded { "Include this image" } else { "Exclude this image" };
        button(title, move || {
            project.document.commit(title, |all| all.change_image(current()?, |entry| entry.excluded = !is_excluded));
        })
    };
    let remove = move || {
        if let Some(id) = current() {
            project.document.commit("Remove an image", |document| document.remove_image(id));
        }
    };
    let add_masks = move |files| import::add_masks(project, files);
    let items = [
        button("Pixel size…", move || project.view.open(Dialog::Scale)),
        Picker::files("Import masks").test_id("add-masks").view("Import masks…", add_masks),
        switch(is_excluded, exclusion_button),
        button("Remove this image", remove),
    ];
    menu("Image", items.into_any())
}
