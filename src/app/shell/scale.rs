//! The dialog in which a pixel's size is typed, or taken from a scale bar in the image.

use crate::draw::geometry::{Point, distance};
use crate::draw::pane::{Controls, Gesture};
use crate::parts::dialog::dialog;
use crate::parts::scale_bar;
use crate::parts::sharp_image::SharpImage;
use crate::parts::shown_image::ShownImage;
use crate::platform::browser;
use crate::platform::words::{counted, grouped};
use crate::project::{OpenProject, use_project};
use crate::widgets::{DialogStyle, button, choice, hint, link, nothing, primary, switch, when};
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use textonic::exchange::names::file_name;
use textonic::imaging::PixelSize;
use textonic::measure::{Calibration, LengthUnit, SizeSource, parse_length};
use textonic::project::{Document, ImageEntry, ImageId, Record};
use textonic::{Result, ensure, error};

/// A line within this slope of level or upright is made so, as scale bars are.
const SNAPPED_SLOPE: f64 = 0.06;
/// In the image's pixels. A shorter line is a slip of the hand.
const MIN_LINE: f64 = 2.0;
/// Half the length of the marks across the line's ends, on the screen.
const TICK: f64 = 8.0;

#[derive(Clone, Copy)]
struct Draft {
    line: RwSignal<Option<[Point; 2]>>,
    /// Of the line, or without one of a pixel.
    length: RwSignal<String>,
    unit: RwSignal<LengthUnit>,
    refusal: RwSignal<Option<String>>,
}

impl Draft {
    fn line_pixels(self) -> Option<f64> {
        self.line.get().map(|[from, to]| distance(from, to)).filter(|&pixels| pixels >= MIN_LINE)
    }

    fn calibration(self) -> Result<Calibration> {
        let text = self.length.get();
        ensure!(!text.trim().is_empty(), "type a length first");
        let microns = parse_length(&text, self.unit.get())?;
        let source = if self.line_pixels().is_some() { SizeSource::ScaleBar } else { SizeSource::Typed };
        let size = PixelSize::square(microns / self.line_pixels().unwrap_or(1.0));
        Ok(Calibration { size: size.ok_or_else(|| error!("that is no length"))?, source })
    }

    /// Closes the dialog, unless the length is refused.
    fn commit(self, project: OpenProject, records: impl FnOnce(&Document, Calibration) -> Vec<Record>) {
        match self.calibration() {
            Ok(calibration) => {
                project.document.commit("Set the pixel size", |document| records(document, calibration));
                project.view.close_dialog();
            }
            Err(error) => self.refusal.set(Some(format!("That cannot be set: {error}."))),
        }
    }
}

impl Controls for Draft {
    fn on_gesture(&self, gesture: Gesture) {
        match (gesture, self.line.get()) {
            (Gesture::Press { at, .. }, _) => self.line.set(Some([at, at])),
            (Gesture::Drag(to), Some([from, _])) => {
                let span = [0, 1].map(|axis| (to[axis] - from[axis]).abs());
                let to =
                    [0, 1].map(|axis| if span[axis] < SNAPPED_SLOPE * span[1 - axis] { from[axis] } else { to[axis] });
                self.line.set(Some([from, to]));
            }
            (Gesture::Release { .. }, _) if self.line_pixels().is_some() => browser::focus("#scale-length"),
            (Gesture::Release { .. } | Gesture::Abandon, _) => self.line.set(None),
            _ => {}
        }
    }

    fn on_key(&self, _: &KeyboardEvent) -> bool {
        false
    }
}

fn ruler(draft: Draft, id: ImageId) -> AnyView {
    let project = use_project();
    let image = SharpImage::new(project, Memo::new(move |_| ShownImage::with_id(project, id)));
    image.pane.draw(move |pen, transform| {
        image.draw(pen, transform);
        let Some([from, to]) = draft.line.get().map(|ends| ends.map(|end| transform.to_screen(end))) else { return };
        let [along_x, along_y] = [0, 1].map(|axis| TICK * (to[axis] - from[axis]) / distance(from, to).max(1.0));
        pen.line([from, to]);
        for [x, y] in [from, to] {
            pen.move_to(x - along_y, y + along_x);
            pen.line_to(x + along_y, y - along_x);
        }
        pen.stroke_with("#000b", 3.5);
        pen.stroke_with("#ffd60a", 1.5);
    });
    let canvas = image.pane.view("ruler", "The image. Drag along its scale bar.", draft);
    view! { <div class="stage ruler">{canvas}</div> }.into_any()
}

fn length_fields(draft: Draft, on_enter: impl Fn() + 'static) -> AnyView {
    let label = move || {
        draft
            .line_pixels()
            .map_or("Size of one pixel".into(), |pixels| format!("Length of the line of {pixels:.1} pixels"))
    };
    let typed = move |event| {
        draft.length.set(event_target_value(&event));
        draft.refusal.set(None);
    };
    let on_key = move |event: KeyboardEvent| {
        if event.key() == "Enter" {
            event.prevent_default();
            on_enter();
        }
    };
    let units = LengthUnit::METRIC.map(|unit| (unit, unit.to_string()));
    let outcome = move || {
        let calibration = draft.calibration().ok().filter(|own| own.source == SizeSource::ScaleBar)?;
        Some(format!("That is {} a pixel.", calibration.size_in_words()))
    };
    view! {
        <div class="scale-fields">
            <label class="field">
                <span>{label}</span>
                <input
                    id="scale-length"
                    type="text"
                    inputmode="decimal"
                    autocomplete="off"
                    autofocus
                    on:input=typed
                    on:keydown=on_key
                />
            </label>
            {choice("Unit", units, move || draft.unit.get(), move |unit| draft.unit.set(unit))}
            <p role="status">{outcome}</p>
            {when(move || draft.line_pixels().is_some(), move || link("Remove the line", move || draft.line.set(None)))}
        </div>
        {move || {
            draft
                .refusal
                .get()
                .map(|reason| {
                    view! {
                        <p class="fault" role="alert">
                            {reason}
                        </p>
                    }
                })
        }}
    }
    .into_any()
}

fn for_every_image(document: &Document, calibration: Calibration) -> Vec<Record> {
    document.images.keys().filter_map(|&id| document.calibrate(id, Some(calibration))).collect()
}

/// Takes back what the person gave it, if they did.
fn reset_link(project: OpenProject, id: ImageId, entry: &ImageEntry) -> Option<AnyView> {
    project.document.calibration(id)?;
    let is_default = entry.calibration.is_none();
    let title = match (entry.calibration, entry.header.pixel_size) {
        (Some(_), Some(_)) => "Go back to the file's size",
        (Some(_), None) => "Remove this image's size",
        (None, None) => "Remove the size of all images",
        (None, Some(_)) => return None,
    };
    Some(link(title, move || {
        project.document.commit("Remove the pixel size", |document| match is_default {
            true => Some(document.change_settings(|settings| settings.default_calibration = None)),
            false => document.calibrate(id, None),
        });
        project.view.close_dialog();
    }))
}

fn form(id: ImageId) -> AnyView {
    let project = use_project();
    let Some(entry) = project.document.image(id) else { return nothing() };
    let present = project.document.calibration(id);
    let draft = Draft {
        line: RwSignal::default(),
        length: RwSignal::default(),
        unit: RwSignal::new(present.map_or(LengthUnit::Micrometre, |own| LengthUnit::fitting(own.size.width))),
        refusal: RwSignal::default(),
    };
    let (all, silent) = project.document.with_images(|document| {
        (document.images.len(), document.headers().iter().filter(|header| header.pixel_size.is_none()).count())
    });
    let for_this = move || draft.commit(project, |document, own| Vec::from_iter(document.calibrate(id, Some(own))));
    let as_default = move || draft.commit(project, Document::calibrate_all);
    let offers_default = silent > 1 && entry.header.pixel_size.is_none();
    let default_title = match silent == all {
        true => format!("Use for all {}", counted(all, "image")),
        false => format!("Use for the {} that state none", grouped(silent)),
    };
    let overrule = move || draft.commit(project, for_every_image);
    let state = present.map_or("has no pixel size".into(), |own| format!("has {}", scale_bar::in_words(own)));
    view! {
        <p>
            <strong>{file_name(&entry.title(id)).to_owned()}</strong>
            " "
            {state}
            ". "
            {reset_link(project, id, &entry)}
        </p>
        {ruler(draft, id)}
        {hint("Drag along a scale bar or anything of known length, or type the size of a pixel. Scroll to zoom in.")}
        {length_fields(draft, move || if offers_default { as_default() } else { for_this() })}
        <div class="actions">
            <span class="spacer"></span>
            {(all > 1 && silent < all).then(|| button("Use for all, overruling the files", overrule))}
            {if offers_default {
                button("Use for this image", for_this)
            } else {
                primary("Use for this image", for_this)
            }}
            {offers_default.then(|| primary(default_title, as_default))}
        </div>
    }
    .into_any()
}

pub fn view() -> AnyView {
    let image = use_project().view.image;
    dialog("Pixel size", DialogStyle::Wide, switch(move || image.get(), |id| id.map_or_else(nothing, form)))
}
