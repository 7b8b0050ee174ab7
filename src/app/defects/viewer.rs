//! The part in view: its verdict, its heat map and outlines, and each flaw beside the nearest good patch.

use super::map::picture_of;
use super::state::{DefectsTab, Side, use_tab};
use crate::actions::defects::{set_outside, set_role};
use crate::draw::geometry::{self, Area, Point, Transform};
use crate::draw::heat;
use crate::draw::pane::{Controls, Gesture, Pane};
use crate::draw::pen::{Pen, Scaling};
use crate::draw::sprite::{self, Rgba, TRANSPARENT};
use crate::draw::tiles::Crop;
use crate::parts::{scale_bar, thumbnails};
use crate::platform::blobs::Attachments;
use crate::platform::reactive::{effect, shared_memo};
use crate::platform::stage::{Run, Stage, among_inputs};
use crate::platform::tasks::SILENT;
use crate::platform::words::grouped;
use crate::project::{OpenProject, use_project};
use crate::stages::defects::Detector;
use crate::widgets::{Face, button, class_tag, each, hint, icon_button, icons, nothing, primary, switch, toggle, when};
use leptos::ev::KeyboardEvent;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::Result;
use textonic::imaging::Mask;
use textonic::jobs::defects::InspectParts;
use textonic::labels::Layout;
use textonic::model::{Flaw, Inspection, Outside};
use textonic::project::{ImageId, PartRole};
use textonic::train::defects::SHOWN_REACH;

/// In pixels of the screen.
const BRUSH_RADIUS: f64 = 22.0;
const MAX_LISTED_FLAWS: usize = 12;

struct Inspected {
    image: ImageId,
    detector: Arc<Detector>,
    outcome: Result<(Inspection, Option<Mask>)>,
}

/// The image in view, unless the detector has learned from it.
fn inspected(project: OpenProject, tab: DefectsTab, role: Memo<Option<PartRole>>) -> Memo<Option<Arc<Inspected>>> {
    let inputs = move || {
        let image = tab.shown.get().filter(|_| role.get() != Some(PartRole::Good))?;
        let detector = project.defects.detector.get()?;
        let library = project.library.current().filter(|library| library.position(image).is_some())?;
        library.image_has_features(detector.taught.config(), image).then_some((image, detector.model.file.key))
    };
    let work = async move |run: &Run<(ImageId, u64), Inspected>| {
        let (image, _) = run.inputs;
        let detector = among_inputs(project.defects.detector.get()).await;
        let library = project.library.require()?;
        let mut attachments = Attachments::default();
        let positions = Vec::from_iter(library.position(image));
        let store = library.attach_images(detector.taught.config(), &positions, &mut attachments);
        let job = InspectParts { model: detector.model.attach(&mut attachments), store, with_masks: true };
        let outcome = project.pool.express().run(job, attachments).await?.remove(0);
        Ok(Arc::new(Inspected { image, detector, outcome }))
    };
    let stage = Stage::new(project.tasks, SILENT, inputs, work);
    let latest = stage.latest_while(move |&(image, _), _| {
        tab.shown.get() == Some(image)
            && role.get() != Some(PartRole::Good)
            && project.defects.detector.read().is_some()
    });
    shared_memo(move || latest.get())
}

#[derive(Clone, Copy)]
struct Canvas {
    project: OpenProject,
    pane: Pane,
    layout: Memo<Option<Layout>>,
    is_painting: RwSignal<bool>,
    /// With the stroke in progress.
    outside: RwSignal<Outside>,
    last_point: StoredValue<Point>,
}

impl Canvas {
    fn paint_to(self, point: Point) {
        let Some(layout) = self.layout.get() else { return };
        let area = Area::from(layout.area);
        let radius = BRUSH_RADIUS / self.pane.transform().scale;
        let from = std::mem::replace(&mut *self.last_point.write_value(), point);
        let steps = (2.0 * geometry::distance(from, point) / radius).ceil().max(1.0);
        let dabs = Vec::from_iter((0..=steps as usize).map(|step| geometry::between(from, point, step as f64 / steps)));
        let share = |at: usize| (at as f64 + 0.5) / Outside::SIDE as f64;
        let is_touched = |x, y| {
            let middle = [area.x + share(x) * area.width, area.y + share(y) * area.height];
            dabs.iter().any(|&dab| geometry::distance(dab, middle) <= radius.max(area.width / Outside::SIDE as f64))
        };
        self.outside.update(|outside| *outside = Outside::from_fn(|x, y| outside.at(x, y) || is_touched(x, y)));
    }

    fn draw_outside(self, pen: &Pen, transform: Transform, layout: &Layout) {
        let outside = self.outside.read();
        if !outside.is_empty() {
            let shade = |at: usize| {
                if outside.at(at % Outside::SIDE, at / Outside::SIDE) { [20, 40, 90, 170] } else { TRANSPARENT }
            };
            let pixels: Vec<Rgba> = (0..Outside::SIDE * Outside::SIDE).map(shade).collect();
            pen.picture(&sprite::from_pixels(&pixels, Outside::SIDE), transform.area(layout.area), Scaling::Blocky);
        }
    }
}

impl Controls for Canvas {
    fn is_panning(&self) -> bool {
        !self.is_painting.get()
    }

    fn on_gesture(&self, gesture: Gesture) {
        match gesture {
            Gesture::Press { at, .. } => {
                self.last_point.set_value(at);
                self.paint_to(at);
            }
            Gesture::Drag(at) => self.paint_to(at),
            Gesture::Release { .. } => set_outside(self.project, "Paint out", self.outside.get()),
            Gesture::Abandon => self.outside.set(self.project.document.settings.get().defects.outside),
            Gesture::Hover(_) | Gesture::DoubleClick(_) => {}
        }
    }

    fn on_key(&self, _: &KeyboardEvent) -> bool {
        false
    }
}

/// Along every side that a pixel of a flaw has with one that is not.
fn trace_outlines(pen: &Pen, mask: &Mask, whole: Area) {
    let at = |x: usize, y: usize| x < mask.width && y < mask.height && mask.at(x, y) == 1;
    let corner = |x: usize, y: usize| {
        (whole.x + whole.width * x as f64 / mask.width as f64, whole.y + whole.height * y as f64 / mask.height as f64)
    };
    let side = |(from_x, from_y), (to_x, to_y)| {
        pen.move_to(from_x, from_y);
        pen.line_to(to_x, to_y);
    };
    pen.begin_path();
    for (y, x) in itertools::iproduct!(0..=mask.height, 0..=mask.width) {
        if at(x, y) != at(x.wrapping_sub(1), y) {
            side(corner(x, y), corner(x, y + 1));
        }
        if at(x, y) != at(x, y.wrapping_sub(1)) {
            side(corner(x, y), corner(x + 1, y));
        }
    }
    pen.set_line_cap("round");
    pen.outline(1.5);
}

fn size_of(project: OpenProject, image: ImageId, flaw: &Flaw) -> String {
    match project.document.calibration(image).map(|calibration| calibration.size) {
        Some(pixel) => {
            let [width, height] = [flaw.rect.width as f64 * pixel.width, flaw.rect.height as f64 * pixel.height];
            if width.max(height) < 2000.0 {
                format!("{width:.1} × {height:.1} µm")
            } else {
                format!("{:.1} × {:.1} mm", width / 1000.0, height / 1000.0)
            }
        }
        None => format!("{} × {} px", flaw.rect.width, flaw.rect.height),
    }
}

fn flaw_card(inspected: &Inspected, inspection: &Inspection, flaw: &Flaw) -> AnyView {
    let project = use_project();
    let image = inspected.image;
    let rect = flaw.rect;
    let kind = move || project.document.class(project.defects.sorted.get()?.flaw_at(image, rect)?.kind?);
    // Both at the scale of the flaw's own picture, around the two cells that were compared.
    let own = picture_of(project, Crop { image, rect: inspection.grid.around(flaw.peak, SHOWN_REACH) });
    let nearest = inspected.detector.origin(flaw.nearest).map(|crop| picture_of(project, crop));
    let picture = |crop: Crop, caption: &'static str| {
        view! { <figure>{thumbnails::large(crop, |_, _| ())} <figcaption>{caption}</figcaption></figure> }
    };
    view! {
        <li>
            {picture(own, "Here")} {nearest.map(|crop| picture(crop, "Nearest good"))} <div>
                <strong>{switch(kind, |kind| kind.map_or_else(|| "Flaw".into_any(), |kind| class_tag(&kind)))}</strong>
                <span>{size_of(project, image, flaw)}</span>
                <small>{format!("Area {} px", grouped(flaw.pixels))}</small>
                <small>{format!("Peak score {:.2}", flaw.score)}</small>
            </div>
        </li>
    }
    .into_any()
}

fn flaws(inspected: Memo<Option<Arc<Inspected>>>) -> AnyView {
    let list = move |_| {
        let Some(inspected) = inspected.get() else { return nothing() };
        match &inspected.outcome {
            Ok((inspection, _)) if inspection.flaws.is_empty() => hint("No flaw is beyond the limit."),
            Ok((inspection, _)) => {
                let cards =
                    inspection.flaws.iter().take(MAX_LISTED_FLAWS).map(|flaw| flaw_card(&inspected, inspection, flaw));
                view! { <ul>{cards.collect_view()}</ul> }.into_any()
            }
            Err(error) => hint(format!("This has no verdict, as {error}.")),
        }
    };
    each(move || inspected.get().map(|own| (own.image, own.detector.model.file.key)), list)
}

fn role_buttons(image: ImageId, role: PartRole, fails: bool) -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let give = move |title: &'static str, role| {
        move || {
            // The list goes on where this one leaves it.
            if !tab.step(1) && !tab.step(-1) {
                tab.chosen.set(None);
            }
            set_role(project, title, vec![image], role);
        }
    };
    match role {
        PartRole::Inspected(_) if fails => primary("This is fine", give("This is fine", PartRole::Accepted)),
        PartRole::Inspected(_) => button("Add to the good set", give("Add to the good set", PartRole::Good)),
        PartRole::Good | PartRole::Accepted => button("This is not good", give("Not good", PartRole::Inspected(None))),
    }
}

pub fn view() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let role = Memo::new(move |_| tab.shown.get().map(|image| project.document.content.read().part_role(image)));
    let inspected = inspected(project, tab, role);
    let score = Memo::new(move |_| Some(inspected.get()?.outcome.as_ref().ok()?.0.score));
    let layout = Memo::new(move |_| {
        let header = project.document.image(tab.shown.get()?)?.header;
        Some(project.document.config.read().layout(header.width, header.height))
    });
    let whole = move || layout.get().map_or(Area::UNIT, |layout| Area::of_pixels(layout.width, layout.height));
    let pane = Pane::new(8.0, whole);
    let saved_outside = Memo::new(move |_| project.document.settings.read().defects.outside.clone());
    let outside = RwSignal::default();
    let canvas = Canvas {
        project,
        pane,
        layout,
        is_painting: RwSignal::new(false),
        outside,
        last_point: StoredValue::default(),
    };
    effect(move || outside.set(saved_outside.get()));
    effect(move || {
        pane.show_all();
        // The network takes it first.
        tab.shown.get().inspect(|&image| project.view.image.set(image));
    });

    let shows_heat = RwSignal::new(true);
    let scratch = sprite::from_pixels(&[TRANSPARENT], 1);
    pane.draw(move |pen, transform| {
        let Some((image, layout)) = tab.shown.get().zip(layout.get()) else { return };
        if let Some(preview) = project.tiles.preview(image) {
            pen.picture(&preview, transform.area(whole()), Scaling::Smooth);
        }
        if let Some(Ok((inspection, mask))) = inspected.get().as_ref().map(|own| &own.outcome) {
            if shows_heat.get() {
                heat::draw(pen, transform, inspection, &scratch);
            }
            if let Some(mask) = mask.as_ref().filter(|_| inspection.is_defect()) {
                trace_outlines(pen, mask, transform.area(whole()));
            }
        }
        canvas.draw_outside(pen, transform, &layout);
    });

    let fails = move || score.get().is_some_and(|score| score > 1.0);
    let verdict = Memo::new(move |_| match (role.get(), score.get()) {
        (Some(PartRole::Good), _) => "Good".to_owned(),
        (_, Some(score)) => format!("{} {score:.2}", if score > 1.0 { "Fail" } else { "Pass" }),
        (_, None) => String::new(),
    });
    let case = move || Some((tab.shown.get()?, role.get()?, fails()));
    let remove = move || {
        if let Some(image) = tab.shown.get() {
            project.document.commit("Remove an image", |document| document.remove_image(image));
        }
    };
    let clear = move || button("Clear", move || set_outside(project, "Clear what is painted out", Outside::default()));
    let advice = move || match (canvas.is_painting.get(), tab.side.get()) {
        (true, _) => Some("Paint over what is not the part. It is left out at that place in every image."),
        (false, Side::Good) if role.get() == Some(PartRole::Good) => Some("The detector has learned from this image."),
        (false, _) => None,
    };
    view! {
        <section class="panel part" aria-label="The part">
            <div class="toolbar">
                <strong class="result" class:fault=fails data-testid="part-verdict">
                    {verdict}
                </strong>
                <span class="name">{move || tab.shown.get().map(|image| project.document.title(image))}</span>
                {toggle(
                    Face::text("Heat map"),
                    move || shows_heat.get(),
                    move || shows_heat.update(|is_on| *is_on = !*is_on),
                )}
                {toggle(
                    Face::text("Paint out"),
                    move || canvas.is_painting.get(),
                    move || canvas.is_painting.update(|is_on| *is_on = !*is_on),
                )}
                {when(move || canvas.is_painting.get() && !saved_outside.read().is_empty(), clear)}
                {switch(
                    case,
                    |case| case.map_or_else(nothing, |(image, role, fails)| role_buttons(image, role, fails)),
                )}
                {icon_button(icons::BIN, "Remove this image", remove)}
            </div>
            <div class="stage">
                {pane.view("image", "The part, with its heat map", canvas)}
                {scale_bar::view(pane, move || tab.shown.get())}
            </div>
            <div class="flaws" tabindex="0" role="group" aria-label="Flaws">
                {switch(advice, move |advice| advice.map_or_else(|| flaws(inspected), hint))}
            </div>
        </section>
    }
    .into_any()
}
