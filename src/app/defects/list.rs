//! The parts, the worst first.

use super::state::{Side, use_tab};
use crate::actions::defects::set_role;
use crate::import::{self, ADDING, ImportOptions, Incoming};
use crate::parts::thumbnails;
use crate::platform::browser::PickedFile;
use crate::platform::keyboard;
use crate::platform::words::{counted, grouped};
use crate::project::use_project;
use crate::widgets::{Face, Picker, button, each, hint, nothing, segmented, switch, when};
use leptos::prelude::*;
use textonic::project::{ImageId, PartRole};
use textonic::train::defects::MIN_GOOD_IMAGES;

const PAGE: usize = 60;

fn row(image: ImageId) -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let own = Memo::new(move |_| tab.rows().read().iter().find(|row| row.image == image).copied());
    let score = Memo::new(move |_| own.get()?.score);
    let fails = move || score.get().is_some_and(|score| score > 1.0);
    let is_accepted = move || project.defects.parts.read().accepted.contains(&image);
    let verdict = Memo::new(move |_| {
        let Some(score) = score.get() else {
            return if is_accepted() { "Was a false alarm" } else { "…" }.to_owned();
        };
        let word = match (tab.side.get(), score > 1.0, own.get().and_then(|row| row.truth)) {
            (Side::Good, true, _) => "Unusual",
            (Side::Good, false, _) => "Usual",
            (Side::Inspected, true, Some(false)) => "False alarm",
            (Side::Inspected, false, Some(true)) => "Missed",
            (Side::Inspected, true, _) => "Fail",
            (Side::Inspected, false, _) => "Pass",
        };
        format!("{word} · {score:.2}")
    });
    let title = project.document.title(image);
    let name = title.rsplit('/').next().unwrap_or_default().to_owned();
    view! {
        <li>
            <button
                type="button"
                title=title
                aria-current=move || (tab.shown.get() == Some(image)).to_string()
                on:click=move |_| tab.chosen.set(Some(image))
            >
                <span class="picture">{thumbnails::image(image, |_, _| ())}</span>
                <span>
                    <strong class:fault=fails>{verdict}</strong>
                    <small>{name}</small>
                </span>
            </button>
        </li>
    }
    .into_any()
}

fn summary() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let words = move || {
        let rows = tab.rows().read();
        let failing = rows.iter().filter(|row| row.score.is_some_and(|score| score > 1.0)).count();
        let lacking = MIN_GOOD_IMAGES.saturating_sub(project.defects.parts.read().good.len());
        match tab.side.get() {
            _ if lacking > 0 => format!("Add {} to begin.", counted(lacking, "more good image")),
            Side::Good => "The least usual come first. Check them: a flaw among these would pass from then on.".into(),
            Side::Inspected if rows.is_empty() => "Drop new images, and they are listed here, the worst first.".into(),
            Side::Inspected if project.refinement.is_behind() => {
                format!(
                    "{} of {} fail by Fast. The network is still looking, and may find more.",
                    grouped(failing),
                    grouped(rows.len())
                )
            }
            Side::Inspected => format!("{} of {} fail.", grouped(failing), grouped(rows.len())),
        }
    };
    let take_all = move || {
        let images = project.defects.parts.read().inspected.iter().map(|&(image, _)| image).collect();
        set_role(project, "Take all as good", images, PartRole::Good);
        tab.show_side(Side::Good);
    };
    let has_no_good = move || project.defects.parts.with(|parts| parts.good.is_empty() && !parts.inspected.is_empty());
    view! {
        {switch(words, hint)}
        {when(has_no_good, move || button("These are all good", take_all))}
    }
    .into_any()
}

pub fn view(add_files: impl Fn(Vec<PickedFile>) + Copy + Send + Sync + 'static) -> AnyView {
    let project = use_project();
    let tab = use_tab();
    keyboard::on_shortcut(move |event| match keyboard::arrow(&event.key()) {
        Some([right, down]) => tab.step((right + down) as isize),
        None => false,
    });
    let add_good = move |files| {
        import::add_files(
            project,
            ADDING,
            Incoming::all(files),
            ImportOptions { are_good: true, ..Default::default() },
        );
    };
    let good_picker = move || Picker::files("Add good images").view("Add good images", add_good);
    let sides = [(Side::Inspected, Face::text("Inspected")), (Side::Good, Face::text("Good set"))];
    let count = RwSignal::new(PAGE);
    // The one in view is always listed.
    let listed = Memo::new(move |_| {
        let rows = tab.rows().read();
        let place = rows.iter().position(|row| Some(row.image) == tab.shown.get()).unwrap_or(0);
        Vec::from_iter(rows.iter().map(|row| row.image).take(count.get().max(place + 2)))
    });
    let more =
        move |has_more| if has_more { button("Show more", move || *count.write() += 5 * PAGE) } else { nothing() };
    view! {
        <section class="panel parts" aria-label="Parts">
            <div class="head">
                {segmented("Which images", &sides, move || tab.side.get(), move |side| tab.show_side(side))} {summary()}
            </div>
            <div class="scrolled">
                <ul>{each(move || listed.get(), row)}</ul>
                {switch(move || listed.read().len() < tab.rows().read().len(), more)}
            </div>
            <div class="head">
                {when(move || tab.side.get() == Side::Good, good_picker)}
                {Picker::files("Add images to inspect").view("Add images to inspect", add_files)}
            </div>
        </section>
    }
    .into_any()
}
