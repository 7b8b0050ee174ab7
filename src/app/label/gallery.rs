//! The selection's samples, the least typical first, so that strays are seen before they are labelled.

use super::guide::learning_curve;
use crate::actions::{labelling, navigation};
use crate::parts::thumbnails;
use crate::platform::reactive::effect;
use crate::project::{Dialog, OpenProject, Selection, use_project};
use crate::widgets::{button, css, each, icon_button, icons, menu, placeholder, when};
use itertools::Itertools;
use leptos::prelude::*;
use textonic::labels::IGNORED;
use textonic::math::Random;
use textonic::project::Paint;

/// Enough to fill the panel.
const PAGE: usize = 60;
/// A question shows a fair draw of its node, of a size that is taken in at a glance.
const QUESTION_SAMPLES: usize = 9;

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

fn tile(sample: u32) -> AnyView {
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
                {thumbnails::sample(sample)}
            </button>
            {icon_button(icons::CLOSE, "Take out of the selection", deselect)}
        </li>
    }
    .into_any()
}

fn commands() -> AnyView {
    let project = use_project();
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
        button("Select nothing", move || project.selection.clear()),
    ];
    [button("Drill down", move || navigation::drill_down(project)), menu("More", more.into_any())].into_any()
}

pub fn view() -> AnyView {
    let project = use_project();
    let count = Memo::new(move |_| project.selection.with(Selection::count));
    let is_asking = Memo::new(move |_| project.guide.is_asking());
    let pages = RwSignal::new(1);
    effect(move || {
        if count.get() == 0 {
            pages.set(1);
        }
    });
    let shown = Memo::new(move |_| {
        if is_asking.get() {
            Random::new(0).choose(&project.selection.with(Selection::samples), QUESTION_SAMPLES)
        } else {
            least_typical(project, PAGE * pages.get())
        }
    });
    let title = Memo::new(move |_| match count.get() {
        0 => "Selection".into(),
        count => format!("{} selected", project.document.counted_samples(count)),
    });
    let order = Memo::new(move |_| match count.get() {
        0 | 1 => None,
        _ if is_asking.get() => Some("a fair sample"),
        _ => Some("least typical first"),
    });
    let has_more = move || count.get() > shown.read().len() && !is_asking.get();
    let invitation = || placeholder("What you select on the map, or in the image, is shown here.");
    view! {
        <section class="panel gallery" aria-label="Selection">
            <div class="toolbar">
                <h2 data-testid="selection">{title}</h2>
                <span class="hint">{order}</span>
                <span class="spacer"></span>
                {when(move || count.get() > 0, commands)}
            </div>
            <div class="scroller">
                {when(move || count.get() == 0, invitation)}
                <ul class="tiles" class:large=is_asking>
                    {each(move || shown.get(), tile)}
                </ul>
                {when(has_more, move || button("Show more", move || *pages.write() += 2))}
            </div>
            {learning_curve()}
        </section>
    }
    .into_any()
}
