//! Which classes are measured, and what counts as one object.

use super::measurements::chosen_settings;
use super::state::{MeasureTab, use_tab};
use crate::actions::settings::change;
use crate::platform::words::grouped;
use crate::project::{OpenProject, use_project};
use crate::widgets::{Face, button, checkbox, class_tag, each, hint, marked_checkbox, nothing, number, switch, toggle};
use leptos::prelude::*;
use textonic::labels::ClassId;
use textonic::measure::ObjectSettings;

/// Objects of fewer pixels are mostly noise along borders. They are pointed out when they are this common.
const SPECK_PIXELS: u32 = 8;
const MAX_SHARE_OF_SPECKS: f32 = 0.1;

fn settings(project: OpenProject, tab: MeasureTab) -> ObjectSettings {
    tab.survey.get().map(|survey| chosen_settings(project, &survey)).unwrap_or_default()
}

fn set(project: OpenProject, edit: impl FnOnce(&mut ObjectSettings)) {
    change(project, "Change what an object is", |settings| edit(&mut settings.objects));
}

fn set_member(ids: &mut Vec<ClassId>, id: ClassId, is_member: bool) {
    ids.retain(|&other| other != id);
    ids.extend(is_member.then_some(id));
    ids.sort_unstable();
}

fn class_row(id: ClassId) -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let is_chosen = Memo::new(move |_| settings(project, tab).has(id));
    let choose = move |is_chosen| {
        let mut classes = settings(project, tab).classes.unwrap_or_default();
        set_member(&mut classes, id, is_chosen);
        set(project, |settings| settings.classes = Some(classes));
    };
    let is_thin = move || project.document.settings.read().objects.thin.contains(&id);
    let make_thin = move || set(project, |settings| set_member(&mut settings.thin, id, !is_thin()));
    let tag = switch(move || project.document.class(id), |class| class.as_ref().map_or_else(nothing, class_tag));
    view! {
        <li>
            {marked_checkbox(tag, move || is_chosen.get(), choose)}
            <span class:hidden=move || !is_chosen.get()>{toggle(Face::text("Thin"), is_thin, make_thin)}</span>
        </li>
    }
    .into_any()
}

fn option(label: &'static str, field: fn(&mut ObjectSettings) -> &mut bool) -> AnyView {
    let project = use_project();
    let is_on = move || *field(&mut project.document.settings.get().objects);
    checkbox(label, is_on, move |is_on| set(project, |settings| *field(settings) = is_on))
}

pub fn view() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let min_pixels = move || Some(project.document.settings.read().objects.min_pixels).filter(|&pixels| pixels > 0);
    let set_min_pixels = move |pixels: Option<u32>| {
        set(project, |settings| settings.min_pixels = pixels.unwrap_or(0));
        Ok(())
    };
    let specks = move || {
        let measurements = tab.measurements.get()?;
        let count = measurements.objects.iter().filter(|object| object.pixels < SPECK_PIXELS).count();
        (count as f32 > MAX_SHARE_OF_SPECKS * measurements.objects.len() as f32).then_some(count)
    };
    let offer = move |count: usize| {
        let words = format!("Specks under {SPECK_PIXELS} pixels pull the sizes down: {} of them.", grouped(count));
        let leave_out = move || set(project, |settings| settings.min_pixels = SPECK_PIXELS);
        view! { <div class="doubt">{hint(words)}{button("Leave them out", leave_out)}</div> }.into_any()
    };
    view! {
        <section class="card finding" aria-label="What an object is">
            <h2>"Objects of"</h2>
            <ul>
                {each(move || tab.survey.get().map(|survey| survey.classes.clone()).unwrap_or_default(), class_row)}
            </ul>
            {hint("Thin is for cracks and fibres: their length follows their bends.")}
            <h2>"Options"</h2>
            {number("Least area, in pixels", "1", min_pixels, set_min_pixels)}
            {switch(specks, move |count| count.map_or_else(nothing, offer))}
            <div>
                {option("Split touching objects", |settings| &mut settings.splits_touching)}
                {option("Fill holes", |settings| &mut settings.fills_holes)}
                {option("Skip those on the edge", |settings| &mut settings.skips_edge)}
            </div>
        </section>
    }
    .into_any()
}
