//! The selection's samples, the least typical first, so that strays are seen before they are labelled.

use super::guide;
use crate::actions;
use crate::draw::thumbnails;
use crate::pipeline::maps;
use crate::state::{Dialog, Selection, app};
use crate::widgets::{self, button, counted, css, icons, when};
use leptos::prelude::*;
use textonic::labels::IGNORED;
use textonic::math::{self, Random};
use textonic::project::Paint;

const PAGE: usize = 60;
/// A question shows a fair draw of its node, of a size that is taken in at a glance.
const QUESTION: usize = 9;

fn least_typical(count: usize) -> Vec<u32> {
    let samples = app().selection.read().samples();
    if guide::is_asking() {
        return Random::new(0).choose(&samples, QUESTION);
    }
    let level = maps::top();
    let distance = |sample: u32| {
        level
            .as_ref()
            .and_then(|level| Some(level.som.as_ref()?.1.winners[level.samples.binary_search(&sample).ok()?].distance))
            .unwrap_or(0.0)
    };
    // The sample rides in the low half of its key.
    let mut ranked: Vec<u64> =
        samples.into_iter().map(|sample| math::sort_key(-distance(sample)) << 32 | u64::from(sample)).collect();
    if count < ranked.len() {
        ranked.select_nth_unstable(count);
        ranked.truncate(count);
    }
    ranked.sort_unstable();
    ranked.into_iter().map(|key| key as u32).collect()
}

fn tile(sample: u32) -> AnyView {
    let name = app().title_of_sample(sample);
    let colour = move || {
        app()
            .labels
            .read()
            .get(sample as usize)
            .copied()
            .flatten()
            .map_or("transparent".into(), |label| css(app().palette()(label.class)))
    };
    let reject = move || {
        app().hovered.set(None);
        app().selection.write().mark([sample], false);
    };
    on_cleanup(move || {
        if app().hovered.get_untracked() == Some(sample) {
            app().hovered.set(None);
        }
    });
    view! {
        <li on:pointerenter=move |_| app().hovered.set(Some(sample)) on:pointerleave=|_| app().hovered.set(None)>
            <button
                type="button"
                class="tile"
                aria-label=format!("Show in {name}")
                aria-pressed=move || (app().focused.get() == Some(sample)).to_string()
                style:border-bottom-color=colour
                on:click=move |_| actions::focus(sample)
            >
                {thumbnails::sample(sample)}
            </button>
            {widgets::icon_button(icons::CLOSE, "Take out of the selection", reject)}
        </li>
    }
    .into_any()
}

fn commands() -> AnyView {
    let seed = || app().focused.get_untracked().or_else(|| app().selection.read_untracked().samples().first().copied());
    let invert = || {
        if let Some(level) = maps::top() {
            app().selection.update(|old| {
                *old = Selection::of(level.samples.iter().copied().filter(|&sample| !old.has(sample)), level.origin)
            });
        }
    };
    view! {
        {button("Drill down", actions::drill_down)}
        {widgets::menu(
            "More",
            view! {
                {button("Find similar", move || seed().into_iter().for_each(actions::find_similar))}
                {button(
                    "Inspect",
                    move || {
                        app().focused.set(seed());
                        app().dialog.set(Some(Dialog::Inspector));
                    },
                )}
                {button("Invert the selection", invert)}
                {button("Ignore these", || actions::apply_class(IGNORED, Paint::Over, None))}
                {button("Clear their labels", || actions::apply_class(IGNORED, Paint::Erase, None))}
                {button("Select nothing", || app().selection.set(Selection::default()))}
            }
                .into_any(),
        )}
    }
    .into_any()
}

pub fn view() -> AnyView {
    let pages = RwSignal::new(1);
    let count = Memo::new(|_| app().selection.read().count);
    widgets::effect(move || {
        if count.get() == 0 {
            pages.set(1)
        }
    });
    let shown = Memo::new(move |_| {
        (app().library.read().as_ref().map(|library| library.key), least_typical(PAGE * pages.get()))
    });
    let title = move || {
        if count.get() == 0 { "Selection".into() } else { format!("{} selected", counted(count.get(), app().noun())) }
    };
    let has_more = move || count.get() > shown.read().1.len() && !guide::is_asking();
    let order =
        move || (count.get() > 1).then(|| if guide::is_asking() { "a fair sample" } else { "least typical first" });
    let tiles =
        move || shown.with(|(library, samples)| samples.iter().map(|&sample| (*library, sample)).collect::<Vec<_>>());
    view! {
        <section class="panel gallery" aria-label="Selection">
            <div class="toolbar">
                <h2 data-testid="selection">{title}</h2>
                <span class="hint">{order}</span>
                <span class="spacer"></span>
                {when(move || count.get() > 0, commands)}
            </div>
            <div class="scroller">
                {when(
                    move || count.get() == 0,
                    || widgets::placeholder("What you select on the map, or in the image, is shown here."),
                )} <ul class="tiles" class:large=guide::is_asking>
                    {widgets::each(tiles, |(_, sample)| tile(sample))}
                </ul> {when(has_more, move || button("Show more", move || *pages.write() += 2))}
            </div>
            {guide::curve()}
        </section>
    }
    .into_any()
}
