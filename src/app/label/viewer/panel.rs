//! The frame of the image: its tools, its verdict and its menu.

use super::canvas;
use crate::actions::navigation::step_image;
use crate::actions::settings::change_detail;
use crate::import;
use crate::label::state::{ImageTool, Overlay, use_tab};
use crate::parts::shown_image::ShownImage;
use crate::parts::{channels, scale_bar};
use crate::project::{Dialog, OpenProject, use_project};
use crate::widgets::{
    Face, Picker, bare_choice, button, class_tag, icons, menu, nothing, prediction_cells, segmented, slider, switch,
    toggle, when,
};
use leptos::prelude::*;
use textonic::exchange::names::file_name;
use textonic::imaging::look::Look;
use textonic::labels::{Label, Origin};
use textonic::learn::prediction::Prediction;
use textonic::model::Detail;

const TOOLS: [(ImageTool, Face); 5] = [
    (ImageTool::Select, Face::icon(icons::POINTER, "Select patches (V)")),
    (ImageTool::Brush, Face::icon(icons::BRUSH, "Brush (B)")),
    (ImageTool::Fill, Face::icon(icons::FILL, "Fill by texture (G)")),
    (ImageTool::Erase, Face::icon(icons::ERASER, "Eraser (E)")),
    (ImageTool::Pan, Face::icon(icons::MOVE, "Pan the image")),
];
const LOOKS: [(Look, &str); 3] = [
    (Look::Plain, "Contrast: as it is"),
    (Look::Stretched, "Contrast: stretched"),
    (Look::Equalised, "Contrast: equalised"),
];

pub fn view() -> AnyView {
    let project = use_project();
    let shown = Memo::new(move |_| ShownImage::of(project));
    let name = move || {
        let id = shown.get()?.id;
        let entry = project.document.image(id)?;
        let size =
            project.document.calibration(id).map_or(String::new(), |own| format!(" · {}", scale_bar::in_words(own)));
        Some(format!("{}{}{size}", file_name(&entry.title(id)), if entry.excluded { " (excluded)" } else { "" }))
    };
    let verdict = move || (Verdict::of(project), project.document.classes.get());
    view! {
        <section class="panel viewer" aria-label="Image">
            <div class="toolbar">
                {when(move || !project.document.is_whole(), toolbar)}
                {switch(verdict, |(verdict, _)| verdict.map_or_else(nothing, Verdict::view))}
                <span class="spacer"></span>
                {channels::toolbar_choice()}
                {image_menu()}
            </div>
            <div class="stage">{canvas::view(shown)}<p class="readout">{name}</p></div>
        </section>
    }
    .into_any()
}

fn toolbar() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let has_discs = move || project.document.config.read().spec().check_discs().is_ok();
    let tool_option = move |tool| match tool {
        ImageTool::Brush | ImageTool::Erase => slider("Size", 1.0..=60.0, 1.0, tab.brush_radius),
        ImageTool::Fill => slider("Reach", 0.05..=1.0, 0.05, tab.fill_tolerance),
        ImageTool::Select | ImageTool::Pan => switch(has_discs, detail_choice),
    };
    view! {
        {segmented("Image tool", &TOOLS, move || tab.image_tool.get(), move |tool| tab.image_tool.set(tool))}
        {switch(move || !project.document.content.read().truths.is_empty(), overlay_choice)}
        {switch(move || tab.image_tool.get(), tool_option)}
    }
    .into_any()
}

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
    bare_choice("Overlay", options, move || overlay.get(), move |chosen| overlay.set(chosen))
}

fn detail_choice(has_discs: bool) -> AnyView {
    let project = use_project();
    let mut options = vec![(Detail::Patches, "Patches"), (Detail::Context, "Context"), (Detail::Pixels, "Pixels")];
    if has_discs {
        options.push((Detail::Discs, "Discs"));
    }
    let detail = move || project.document.settings.read().training.detail;
    bare_choice("Detail", options, detail, move |chosen| change_detail(project, chosen))
}

/// What is known of a whole image.
#[derive(Clone, Copy, PartialEq)]
struct Verdict {
    label: Option<Label>,
    prediction: Option<Prediction>,
}

impl Verdict {
    fn of(project: OpenProject) -> Option<Self> {
        let library = project.library.shown().filter(|library| library.config.unit.is_image())?;
        let sample = match project.hovered.get() {
            Some(hovered) => hovered,
            None => library.position(project.view.image.get()?)? as u32,
        };
        Some(Self { label: project.labels.shown().of(sample), prediction: project.predictions.of(sample) })
    }

    fn view(self) -> AnyView {
        let document = use_project().document;
        let label = self.label.and_then(|label| {
            let class = document.class(label.class)?;
            Some(view! {
                <span>{if label.origin == Origin::Suggested { "Suggested" } else { "Label" }}</span>
                {class_tag(&class)}
            })
        });
        let prediction = self.prediction.and_then(|prediction| {
            let class = document.class(prediction.class)?;
            let (answer, detail) = prediction_cells(prediction, &class);
            Some(view! {
                <span>"Model"</span>
                {answer}
                <span>{detail}</span>
            })
        });
        view! { <div class="legend">{label}{prediction}</div> }.into_any()
    }
}

fn image_menu() -> AnyView {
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
    let tiles = project.tiles;
    let look_button =
        |(look, name)| toggle(Face::text(name), move || tiles.look() == look, move || tiles.set_look(look));
    let add_masks = move |files| import::add_masks(project, files);
    let items = [
        LOOKS.map(look_button).into_any(),
        button("Previous image", move || step_image(project, -1)),
        button("Next image", move || step_image(project, 1)),
        button("Pixel size…", move || project.view.open(Dialog::Scale)),
        Picker::files("Import masks").test_id("add-masks").view("Import masks…", add_masks),
        switch(is_excluded, exclusion_button),
        button("Remove this image", remove),
    ];
    menu("Image", items.into_any())
}
