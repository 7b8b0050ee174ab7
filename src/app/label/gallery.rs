//! The selection's samples, the least typical first, so that strays are seen before they are labelled.

use super::state::use_tab;
use crate::actions::{labelling, navigation};
use crate::parts::thumbnails;
use crate::project::{Dialog, OpenProject, Selection, use_project};
use crate::widgets::{button, css, each, hint, icon_button, icons, menu, switch, when};
use itertools::Itertools;
use leptos::prelude::*;
use textonic::labels::IGNORED;
use textonic::math::Random;
use textonic::project::Paint;

/// Enough to fill the panel.
const PAGE: usize = 60;

/// The selected samples that lie farthest from their nodes.
fn least_typical(project: OpenProject, count: usize) -> Vec<u32> {
    let som = project.maps.som.get();
    let distance = |sample: u32| {
        let som = som.as_ref()?;
        Some(som.layout.winners[som.samples.binary_search(&sample).ok()?].distance)
    };
    let samples = project.selection.with(Selection::samples);
    let with_distance = samples.into_iter().map(|sample| (distance(sample).unwrap_or(0.0), sample));
    let farthest = with_distance.k_smallest_relaxed_by(count, |a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
    farthest.map(|(_, sample)| sample).collect()
}

/// A question's is larger, and shows what lies around the sample.
fn tile((sample, is_asked): (u32, bool)) -> AnyView {
    let project = use_project();
    let colour = Memo::new(move |_| match project.labels.shown().of(sample) {
        Some(label) => css(project.document.palette().colour(label.class)),
        None => "transparent".into(),
    });
    let deselect = move || {
        project.hovered.clear();
        project.selection.update(|selection| selection.mark([sample], false));
    };
    on_cleanup(move || {
        if untrack(|| project.hovered.get()) == Some(sample) {
            project.hovered.clear();
        }
    });
    view! {
        <li on:pointerenter=move |_| project.hovered.set(Some(sample)) on:pointerleave=move |_| project.hovered.clear()>
            <button
                type="button"
                class="tile"
                aria-label=format!("Show in {}", project.title_of_sample(sample))
                aria-pressed=move || (project.focused.get() == Some(sample)).to_string()
                style:border-bottom-color=colour
                on:click=move |_| navigation::focus(project, sample)
            >
                {if is_asked { thumbnails::sample_in_context(sample) } else { thumbnails::sample(sample) }}
            </button>
            {icon_button(icons::CLOSE, "Take out of the selection", deselect)}
        </li>
    }
    .into_any()
}

pub fn commands() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    // The buttons go with the selection.
    on_cleanup(move || {
        request_animation_frame(move || {
            if document().active_element() == document().body().map(Into::into) && !tab.was_on_image.is_disposed() {
                tab.focus_canvas();
            }
        });
    });
    let seed = move || project.focused.get().or_else(|| project.selection.with(Selection::samples).first().copied());
    let find_similar = move || {
        if let Some(seed) = seed() {
            navigation::find_similar(project, seed);
        }
    };
    let inspect = move || {
        project.focused.set(seed());
        project.view.open(Dialog::Inspector);
    };
    let invert = move || {
        if let Some(set) = project.maps.top.get() {
            let old = project.selection.get();
            let others = set.samples.iter().copied().filter(|&sample| !old.contains(sample));
            project.selection.set(Selection::of(others, set.origin));
        }
    };
    let more = [
        button("Find similar", find_similar),
        button("Inspect", inspect),
        button("Invert the selection", invert),
        button("Ignore these", move || labelling::apply_class(project, IGNORED, Paint::Over)),
        button("Clear their labels", move || labelling::clear_labels(project)),
    ];
    [
        button("Drill down", move || navigation::drill_down(project)),
        menu("More", more.into_any()),
        icon_button(icons::CLOSE, "Select nothing", move || project.selection.clear()),
    ]
    .into_any()
}

pub fn view() -> AnyView {
    let project = use_project();
    let count = Memo::new(move |_| project.selection.with(Selection::count));
    let is_asking = Memo::new(move |_| project.guide.is_asking());
    let pages = RwSignal::new(1);
    let shown = Memo::new(move |_| {
        if is_asking.get() {
            let mut samples = project.selection.with(Selection::samples);
            Random::new(0).shuffle(&mut samples);
            samples.truncate(PAGE * pages.get());
            samples
        } else {
            least_typical(project, PAGE * pages.get())
        }
    });
    let order = move || match count.get() {
        0 | 1 => "",
        _ if is_asking.get() => "In random order.",
        _ => "The least typical come first.",
    };
    let tiles = move || shown.get().into_iter().map(move |sample| (sample, is_asking.get()));
    view! {
        <ul class="tiles" class:large=is_asking>
            {each(tiles, tile)}
        </ul>
        <div class="actions">
            {when(move || count.get() > shown.read().len(), move || button("Show more", move || *pages.write() += 2))}
            {switch(order, hint)}
        </div>
    }
    .into_any()
}
