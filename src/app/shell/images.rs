//! The list of images. Only the rows in view exist, so any number scrolls smoothly.

use crate::draw::pen::{self, Pen};
use crate::draw::thumbnails;
use crate::state::app;
use crate::widgets::{self, grouped, icon, icons};
use crate::{actions, import};
use leptos::prelude::*;
use textonic::imaging::Rect;
use textonic::project::ImageId;

/// The width of a cell, as in the stylesheet.
const CELL: f64 = 68.0;

pub fn view() -> AnyView {
    let filter = RwSignal::new(String::new());
    let scroller = NodeRef::<leptos::html::Div>::new();
    let matching = Memo::new(move |_| {
        let wanted = textonic::text::lower(&filter.read());
        app()
            .listed
            .read()
            .iter()
            .copied()
            .filter(|&id| wanted.is_empty() || textonic::text::lower(&app().title(id)).contains(&wanted))
            .collect::<Vec<_>>()
    });
    let first_row = RwSignal::new(0);
    let columns = RwSignal::new(3);
    let measure = move || {
        if let Some(list) = scroller.get_untracked() {
            first_row.set((f64::from(list.scroll_top()) / CELL) as usize);
            columns.set(((f64::from(list.client_width()) / CELL) as usize).max(1));
        }
    };
    scroller.on_load(move |_| measure());
    let resizing = window_event_listener(leptos::ev::resize, move |_| measure());
    on_cleanup(move || resizing.remove());
    let rows =
        window().inner_height().ok().and_then(|height| height.as_f64()).map_or(14, |height| (height / CELL) as usize);
    let visible = move || {
        matching
            .read()
            .iter()
            .copied()
            .enumerate()
            .skip(first_row.get().saturating_sub(1) * columns.get())
            .take((rows + 2) * columns.get())
            .collect::<Vec<_>>()
    };
    let search = move || {
        view! {
            <input
                type="search"
                aria-label="Find an image by name"
                placeholder="Find by name"
                on:input=move |event| filter.set(event_target_value(&event))
            />
        }
        .into_any()
    };
    view! {
        <section class="images">
            <div class="heading">
                <h2>"Images"</h2>
                {widgets::picker(icon(icons::FOLDER), "Add a folder", None, true, import::add_files)}
            </div>
            {widgets::when(|| app().listed.read().len() > 24, search)}
            <div class="scroller" node_ref=scroller on:scroll=move |_| measure()>
                <div style:height=move || {
                    format!("{}px", matching.read().len().div_ceil(columns.get()) as f64 * CELL)
                }>
                    {widgets::each(
                        visible,
                        move |(position, id)| cell(id, move || [position % columns.get(), position / columns.get()]),
                    )}
                </div>
            </div>
        </section>
    }
    .into_any()
}

fn cell(id: ImageId, position: impl Fn() -> [usize; 2] + Send + Sync + 'static) -> AnyView {
    let Some(header) = app().document.read_untracked().images.get(&id).map(|entry| entry.header.clone()) else {
        return ().into_any();
    };
    let square = Rect::middle_square(header.width, header.height);
    let is_excluded = Memo::new(move |_| app().document.read().images.get(&id).is_some_and(|entry| entry.excluded));
    let selected =
        move || {
            app().library.read().as_ref().and_then(|library| {
                Some(app().selection.read().count_in(library.sample_index.samples(library.index(id)?)))
            })
        };
    let badge = move || {
        selected().filter(|&count| count > 0).map(
            |count| view! { <span class="badge">{if app().is_whole() { "✓".into() } else { grouped(count) }}</span> },
        )
    };
    view! {
        <button
            type="button"
            class="image"
            title=app().title(id)
            aria-label=app().title(id)
            class:excluded=is_excluded
            aria-current=move || (app().current.get() == Some(id)).to_string()
            style:translate=move || format!("{}px {}px", position()[0] as f64 * CELL, position()[1] as f64 * CELL)
            on:click=move |_| actions::show_image(id)
        >
            {thumbnails::thumbnail((id, square), Box::new(move |pen| tint(pen, id, square).unwrap_or_default()))}
            {badge}
        </button>
    }
    .into_any()
}

/// Shows the predicted classes over the thumbnail, or for a whole image a bar in its class's colour.
fn tint(pen: &Pen, id: ImageId, square: Rect) -> Option<()> {
    let library = app().library.get()?;
    let palette = app().palette();
    let image = library.index(id)?;
    let layout = library.sample_index.layouts[image];
    let samples = library.sample_index.samples(image);
    if layout.whole {
        let labelled = app().labels.read().get(samples.start)?.map(|label| label.class);
        let class = labelled.or_else(|| Some(app().predictions.get()?.get(samples.start)?.class))?;
        pen.frame([0.0, pen.size[1] - 9.0, if labelled.is_some() { pen.size[0] } else { 18.0 }, 9.0]);
        pen.fill_with(&widgets::css(palette(class)), 1.0);
        return Some(());
    }
    let pixels: Vec<_> = app()
        .predictions
        .get()?
        .get(samples)?
        .iter()
        .map(|prediction| pen::rgba(palette(prediction.class), 125))
        .collect();
    let gain = pen.size[0] / square.width as f64;
    let [x, y, width, height] = crate::label::viewer::overlays::grid_area(&layout);
    let area = [(x - square.x as f64) * gain, (y - square.y as f64) * gain, width * gain, height * gain];
    pen.picture(&pen::sprite(&pixels, layout.grid.cols()), area, true);
    Some(())
}
