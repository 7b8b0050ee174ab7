//! The viewer's tools, verdict and menu.

use super::overlays::Overlay;
use super::{Tool, viewer};
use crate::draw::tiles;
use crate::pipeline::{self};
use crate::state::{self, app};
use crate::widgets::{self, bare_choice, button, icons, segmented, slider, switch};
use crate::{actions, import};
use leptos::prelude::*;
use textonic::imaging::look::Look;
use textonic::labels::Origin;
use textonic::learn::confusion::percent;
use textonic::model::Detail;
use textonic::project::ImageId;

pub(super) fn tools() -> AnyView {
    let viewer = viewer();
    let tools = vec![
        (Tool::Select, "Select patches (V)", icons::POINTER),
        (Tool::Brush, "Brush (B)", icons::BRUSH),
        (Tool::Fill, "Fill by texture (G)", icons::FILL),
        (Tool::Erase, "Eraser (E)", icons::ERASER),
        (Tool::Pan, "Pan the image", icons::MOVE),
    ];
    let option = move |tool| match tool {
        Tool::Brush | Tool::Erase => slider("Size", [1.0, 60.0, 1.0], viewer.radius),
        Tool::Fill => slider("Reach", [0.05, 1.0, 0.05], viewer.tolerance),
        Tool::Select | Tool::Pan => ().into_any(),
    };
    let overlays = move |has_truth: bool| {
        let mut options = vec![
            (Overlay::Result, "Result"),
            (Overlay::Labels, "My labels"),
            (Overlay::Uncertainty, "Uncertainty"),
            (Overlay::Nothing, "Image only"),
        ];
        options
            .extend([(Overlay::Truth, "Ground truth"), (Overlay::Errors, "Errors")].into_iter().filter(|_| has_truth));
        bare_choice("Overlay", options, move || viewer.overlay.get(), move |overlay| viewer.overlay.set(overlay))
    };
    let details = [
        (Detail::Patches, "Patches"),
        (Detail::Context, "Context"),
        (Detail::Pixels, "Pixels"),
        (Detail::Discs, "Discs"),
    ];
    let details = move || {
        let has_discs = app().settings.read().config.spec().check_discs().is_ok();
        let shown = matches!(viewer.tool.get(), Tool::Select | Tool::Pan);
        shown.then(|| {
            details.iter().copied().filter(|(detail, _)| has_discs || *detail != Detail::Discs).collect::<Vec<_>>()
        })
    };
    let choose = |detail| {
        app().detail.set(Some(detail).filter(|&detail| detail != app().settings.read_untracked().training.detail));
        pipeline::refresh();
    };
    view! {
        {segmented("Image tool", tools, move || viewer.tool.get(), move |tool| viewer.tool.set(tool))}
        {switch(|| !app().document.read().truths.is_empty(), overlays)}
        {switch(
            details,
            move |details| {
                details.map(|details| bare_choice("Detail", details, || app().shown_detail(), choose)).into_any()
            },
        )}
        {switch(move || viewer.tool.get(), option)}
    }
    .into_any()
}

/// What is known of a whole image.
pub(super) fn verdict() -> Option<AnyView> {
    let library = app().library.get().filter(|library| library.config.unit.is_image())?;
    let sample = app().hovered.get().map(|sample| sample as usize).or_else(|| library.index(app().current.get()?))?;
    let label = app()
        .labels
        .read()
        .get(sample)
        .copied()
        .flatten()
        .and_then(|label| Some((app().class(label.class)?, label.origin)));
    let label = label.map(|(class, origin)| {
        view! {
            <span>{if origin == Origin::Suggested { "Suggested" } else { "Label" }}</span>
            {widgets::class_tag(&class)}
        }
    });
    let predicted = app()
        .predictions
        .get()
        .and_then(|all| all.get(sample).copied())
        .and_then(|prediction| Some((app().class(prediction.class)?, prediction.confidence)));
    let predicted = predicted.map(|(class, confidence)| {
        view! {
            <span>"Model"</span>
            {widgets::class_tag(&class)}
            <span>{percent(Some(confidence))}</span>
        }
    });
    Some(view! { <div class="legend">{label}{predicted}</div> }.into_any())
}

pub(super) fn image_menu() -> AnyView {
    let on_current =
        |title: &'static str, change: fn(&textonic::project::Document, ImageId) -> Vec<textonic::project::Record>| {
            move || {
                state::commit(title, |document| {
                    app().current.get_untracked().map_or(Vec::new(), |id| change(document, id))
                })
            }
        };
    let is_excluded = || {
        app().current.get().is_some_and(|id| app().document.read().images.get(&id).is_some_and(|entry| entry.excluded))
    };
    let toggle = move |is_excluded| {
        let title = if is_excluded { "Include this image" } else { "Exclude this image" };
        button(
            title,
            on_current(title, |document, id| {
                document.change_image(id, |entry| entry.excluded ^= true).into_iter().collect()
            }),
        )
    };
    let looks = [
        (Look::Plain, "Contrast: as it is"),
        (Look::Stretched, "Contrast: stretched"),
        (Look::Equalised, "Contrast: equalised"),
    ];
    let look = |(look, name): (Look, &'static str)| {
        widgets::toggle(
            None,
            name.into_any(),
            Box::new(move || app().look.get() == look),
            Box::new(move || tiles::set_look(look)),
        )
    };
    widgets::menu(
        "Image",
        view! {
            {looks.map(look)}
            {button("Previous image", || actions::step_image(-1))}
            {button("Next image", || actions::step_image(1))}
            {widgets::picker("Import masks…", "Import masks", Some("add-masks"), false, import::masks::add_picked)}
            {switch(is_excluded, toggle)}
            {button(
                "Remove this image",
                on_current("Remove an image", |document, id| document.remove_image(id).into()),
            )}
        }
        .into_any(),
    )
}
