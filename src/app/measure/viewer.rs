//! The image in view, with its objects outlined.

use super::measurements::Measurements;
use super::state::{MeasureTab, Selection, use_tab};
use crate::draw::geometry::{Area, Point, Transform};
use crate::draw::pane::{Controls, Gesture};
use crate::draw::pen::{HIGHLIGHT, Pen, Scaling};
use crate::draw::sprite::{self, TRANSPARENT, rgba};
use crate::parts::scale_bar;
use crate::parts::sharp_image::SharpImage;
use crate::parts::shown_image::ShownImage;
use crate::platform::reactive::{effect, shared_memo};
use crate::platform::stage::{Run, Stage};
use crate::platform::tasks::SILENT;
use crate::platform::words::{counted, grouped};
use crate::project::{OpenProject, use_project};
use crate::widgets::{icon_button, icons};
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use std::ops::Range;
use std::sync::Arc;
use textonic::exchange::names::file_name;
use textonic::measure::Measurement;
use textonic::measure::drawing::{self, Style, Viewport};
use textonic::project::ImageId;
use web_sys::HtmlCanvasElement;

const SELECTED: Style = Style { inside: [HIGHLIGHT[0], HIGHLIGHT[1], HIGHLIGHT[2], 110], outline: [255; 4] };
/// The opacities inside an object and of its outline, while nothing is selected and beside a selection.
const USUAL: [u8; 2] = [60, 255];
const FADED: [u8; 2] = [0, 170];
/// One that is smaller on the screen gets a ring around it when it is selected, unless there are many.
const HARD_TO_SEE: f64 = 12.0;
const MAX_RINGS: usize = 40;

/// The objects of one image.
struct Shapes {
    /// Their places among all.
    places: Range<usize>,
    measurement: Measurement,
}

fn shapes(project: OpenProject, tab: MeasureTab) -> Memo<Option<Arc<Shapes>>> {
    let inputs = move || {
        let measurements = tab.measurements.get()?;
        Some((measurements.position(project.view.image.get()?)?, measurements))
    };
    let read = async move |run: &Run<(usize, Arc<Measurements>), Shapes>| {
        let (position, measurements) = &run.inputs;
        let result = measurements.image(*position).result;
        let measurement = textonic::jobs::decode(&result.kept.bytes().await?)?;
        Ok(Arc::new(Shapes { places: result.objects.clone(), measurement }))
    };
    let stage = Stage::new(project.tasks, SILENT, inputs, read);
    shared_memo(move || stage.current())
}

/// Each object's style, with the selected ones last.
fn styled(project: OpenProject, tab: MeasureTab, shapes: &Shapes) -> Vec<(usize, Style)> {
    let Some(histogram) = tab.histogram.get() else { return Vec::new() };
    let selection = tab.selection.get();
    let palette = project.document.palette();
    let [inside, outline] = if selection == Selection::Nothing { USUAL } else { FADED };
    let style = |(index, place): (usize, usize)| {
        let colour = palette.colour(shapes.measurement.objects[index].class.into());
        let usual = Style { inside: rgba(colour, inside), outline: rgba(colour, outline) };
        (index, if selection.has(place, &histogram) { SELECTED } else { usual })
    };
    let (selected, mut others): (Vec<_>, Vec<_>) =
        shapes.places.clone().enumerate().map(style).partition(|&(_, style)| style == SELECTED);
    // Filled holes let a small one lie on a large one.
    if tab.measurements.get().is_some_and(|all| all.inputs.settings.fills_holes) {
        others.sort_by_key(|&(index, _)| std::cmp::Reverse(shapes.measurement.objects[index].pixels));
    }
    others.extend(selected);
    others
}

fn draw(pen: &Pen, transform: Transform, shapes: &Shapes, order: &[(usize, Style)], scratch: &HtmlCanvasElement) {
    let ratio = pen.pixel_ratio;
    let [width, height] = pen.size.map(|side| (side * ratio).round() as usize);
    let shift = transform.shift.map(|shift| (shift * ratio) as f32);
    let viewport = Viewport { size: (width, height), scale: (transform.scale * ratio) as f32, shift };
    let regions = &shapes.measurement.regions;
    sprite::repaint(scratch, &drawing::draw(regions, order, viewport, ratio.ceil() as usize).data, width);
    pen.picture(scratch, pen.area(), Scaling::Blocky);
    let selected = order.iter().rev().take_while(|&&(_, style)| style == SELECTED);
    if selected.clone().nth(MAX_RINGS).is_none() {
        for area in selected.map(|&(index, _)| transform.area(regions.bounds(index))) {
            if area.width.max(area.height) < HARD_TO_SEE {
                pen.circle(area.centre(), HARD_TO_SEE);
                pen.outline(1.5);
            }
        }
    }
}

#[derive(Clone, Copy)]
struct Picker {
    tab: MeasureTab,
    shapes: Memo<Option<Arc<Shapes>>>,
}

impl Controls for Picker {
    fn is_panning(&self) -> bool {
        true
    }

    fn on_gesture(&self, _: Gesture) {}

    fn on_tap(&self, [x, y]: Point) {
        if let Some(shapes) = self.shapes.get() {
            let found = shapes.measurement.regions.at(x as u32, y as u32).filter(|_| x >= 0.0 && y >= 0.0);
            self.tab
                .selection
                .set(found.map_or(Selection::Nothing, |index| Selection::Object(shapes.places.start + index)));
        }
    }

    fn on_key(&self, _: &KeyboardEvent) -> bool {
        false
    }
}

/// To the next measured image for a step of 1, and to the one before for -1.
fn step(project: OpenProject, tab: MeasureTab, step: isize) {
    let Some(survey) = tab.survey.get().filter(|survey| !survey.images.is_empty()) else { return };
    let place = survey.images.iter().position(|image| Some(image.id) == project.view.image.get());
    let next = place.map_or(0, |place| (place as isize + step).rem_euclid(survey.images.len() as isize));
    project.view.image.set(survey.images[next as usize].id);
}

fn caption(project: OpenProject, tab: MeasureTab, id: ImageId) -> (String, Option<String>) {
    let name = file_name(&project.document.title(id)).to_owned();
    let place = tab.measurements.get().map(|all| match all.position(id) {
        Some(position) => {
            let count = counted(all.image(position).result.objects.len(), "object");
            format!("{} of {}, with {count}", grouped(position + 1), grouped(all.images().len()))
        }
        None => "not measured".into(),
    });
    (name, place)
}

pub fn view() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let shown = Memo::new(move |_| ShownImage::with_id(project, project.view.image.get()?));
    let image = SharpImage::new(project, shown);
    let pane = image.pane;
    let shapes = shapes(project, tab);
    let order = shared_memo(move || Some(Arc::new(styled(project, tab, &*shapes.get()?))));
    let scratch = sprite::from_pixels(&[TRANSPARENT], 1);
    pane.draw(move |pen, transform| {
        image.draw(pen, transform);
        if let Some((shapes, order)) = shapes.get().zip(order.get()) {
            draw(pen, transform, &shapes, &order, &scratch);
        }
    });
    effect(move || {
        if let (Selection::Object(place), Some(shapes)) = (tab.selection.get(), shapes.get())
            && shapes.places.contains(&place)
        {
            let bounds = Area::from(shapes.measurement.regions.bounds(place - shapes.places.start));
            untrack(|| pane.bring_into_view(bounds.centre()));
        }
    });
    let caption = Memo::new(move |_| shown.get().map(|image| caption(project, tab, image.id)).unwrap_or_default());
    let pixel_size = Memo::new(move |_| project.document.calibration(shown.get()?.id).map(scale_bar::in_words));
    view! {
        <section class="panel outlined" aria-label="Image">
            <div class="toolbar">
                {icon_button(icons::BACK, "Previous image", move || step(project, tab, -1))}
                {icon_button(icons::FORWARD, "Next image", move || step(project, tab, 1))}
                <span class="name">{move || caption.get().0}</span> <span class="count">{move || caption.get().1}</span>
            </div>
            <div class="stage">
                {pane.view("objects", "The image, with its objects outlined", Picker { tab, shapes })}
                {scale_bar::view(pane, move || project.view.image.get())} <p class="readout">{pixel_size}</p>
            </div>
        </section>
    }
    .into_any()
}
