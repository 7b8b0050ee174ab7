//! The frame of the image: its tools, its verdict and its name.

use super::{canvas, menus};
use crate::actions::navigation::step_image;
use crate::label::screen::maximiser;
use crate::label::state::{ImageTool, Panel, use_tab};
use crate::parts::scale_bar;
use crate::parts::shown_image::ShownImage;
use crate::project::{OpenProject, use_project};
use crate::widgets::{
    Face, class_tag, hint, icon_button, icons, nothing, prediction_cells, segmented, slider, switch, when,
};
use leptos::prelude::*;
use textonic::exchange::names::file_name;
use textonic::labels::{Label, Origin};
use textonic::learn::prediction::Prediction;

const TOOLS: [(ImageTool, Face); 7] = [
    (ImageTool::Select, Face::icon(icons::POINTER, "Select patches (V)")),
    (ImageTool::Brush, Face::icon(icons::BRUSH, "Brush (B)")),
    (ImageTool::Rectangle, Face::icon(icons::RECTANGLE, "Rectangle (R)")),
    (ImageTool::Polygon, Face::icon(icons::POLYGON, "Polygon (P)")),
    (ImageTool::Fill, Face::icon(icons::FILL, "Fill by texture (G)")),
    (ImageTool::Erase, Face::icon(icons::ERASER, "Eraser (E)")),
    (ImageTool::Pan, Face::icon(icons::HAND, "Pan the image")),
];

pub fn view() -> AnyView {
    let project = use_project();
    let shown = Memo::new(move |_| ShownImage::of(project));
    let name = Memo::new(move |_| {
        let id = shown.get()?.id;
        let entry = project.document.image(id)?;
        let size =
            project.document.calibration(id).map_or(String::new(), |own| format!(" · {}", scale_bar::in_words(own)));
        Some(format!("{}{}{size}", file_name(&entry.title(id)), if entry.excluded { " (excluded)" } else { "" }))
    });
    let verdict = move || (Verdict::of(project), project.document.classes.get());
    view! {
        <section class="panel viewer" aria-label="Image">
            <div class="toolbar">
                {when(move || !project.document.is_whole(), tools)} <span class="spacer"></span> {menus::image_menu()}
                {menus::view_menu()} {maximiser(Panel::Image, "Maximise the image")}
            </div>
            <div class="stage">
                {canvas::view(shown)}{switch(verdict, |(verdict, _)| verdict.map_or_else(nothing, Verdict::view))}
            </div>
            <div class="toolbar caption">
                {icon_button(icons::BACK, "Previous image", move || step_image(project, -1))}
                {icon_button(icons::FORWARD, "Next image", move || step_image(project, 1))} <p class="name" title=name>
                    {name}
                </p> {when(move || !project.document.is_whole(), tool_options)}
            </div>
        </section>
    }
    .into_any()
}

fn tools() -> AnyView {
    let tool = use_tab().image_tool;
    segmented("Image tool", &TOOLS, move || tool.get(), move |chosen| tool.set(chosen))
}

fn tool_options() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let paints = move || !matches!(tab.image_tool.get(), ImageTool::Select | ImageTool::Erase | ImageTool::Pan);
    let class = move || project.document.class(project.view.class.get().filter(|_| paints())?);
    let option = move |tool| match tool {
        ImageTool::Brush | ImageTool::Erase => {
            slider("Size", 1.0..=60.0, 1.0, tab.brush_radius, |radius| format!("{} px", 2.0 * radius))
        }
        ImageTool::Fill => {
            slider("Reach", 0.05..=1.0, 0.05, tab.fill_tolerance, |reach| format!("{:.0}%", 100.0 * reach))
        }
        ImageTool::Polygon => hint("A double click closes it."),
        ImageTool::Select | ImageTool::Rectangle | ImageTool::Pan => nothing(),
    };
    [
        switch(class, |class| class.as_ref().map_or_else(nothing, class_tag)),
        switch(move || tab.image_tool.get(), option),
    ]
    .into_any()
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
