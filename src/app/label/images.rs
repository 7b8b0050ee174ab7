//! The list of images. Only the rows in view exist, so any number scrolls smoothly.

use super::state::{Panel, use_tab};
use crate::draw::geometry::{Area, Transform};
use crate::draw::pen::{Pen, Scaling};
use crate::draw::sprite::{self, rgba};
use crate::parts::thumbnails;
use crate::platform::browser::{PickedFile, on_resize};
use crate::platform::reactive::Scoped;
use crate::platform::words::grouped;
use crate::project::{OpenProject, use_project};
use crate::widgets::{Picker, css, each, hint, icon, icons, when};
use leptos::prelude::*;
use textonic::project::ImageId;

/// The side of a cell, as in the stylesheet.
const CELL_PIXELS: f64 = 68.0;
/// No more images than this are found faster by eye than by name.
const MAX_WITHOUT_SEARCH: usize = 24;
const TINT_OPACITY: u8 = 125;
/// The bar under a whole image, and its width where it shows a mere prediction.
const BAR_HEIGHT: f64 = 9.0;
const PREDICTED_BAR_WIDTH: f64 = 18.0;

pub fn view(add_files: impl Fn(Vec<PickedFile>) + 'static) -> AnyView {
    let project = use_project();
    let has_search = move || project.document.listed.read().len() > MAX_WITHOUT_SEARCH;
    // The search comes and goes with its box.
    let query = Scoped::<String>::new(has_search);
    let found = Memo::new(move |_| {
        let wanted = query.get().to_lowercase();
        let mut images = project.document.listed.get();
        images.retain(|&id| wanted.is_empty() || project.document.title(id).to_lowercase().contains(&wanted));
        images
    });
    let search_box = move || {
        view! {
            <input
                type="search"
                aria-label="Find an image by name"
                placeholder="Find by name"
                on:input=move |event| query.set(event_target_value(&event))
            />
        }
        .into_any()
    };
    view! {
        <section class="images">
            <div class="heading">
                <h2>"Images"</h2>
                {Picker::folder("Add a folder").view(icon(icons::FOLDER), add_files)}
            </div>
            {when(has_search, search_box)}
            {when(move || has_search() && found.read().is_empty(), || hint("No name has that in it."))}
            {grid(found)}
        </section>
    }
    .into_any()
}

fn grid(images: Memo<Vec<ImageId>>) -> AnyView {
    let scroller = NodeRef::<leptos::html::Div>::new();
    let first_row = RwSignal::new(0_usize);
    let columns = RwSignal::new(3);
    let rows = RwSignal::new(0);
    let measure = move || {
        if let Some(list) = scroller.try_get_untracked().flatten() {
            first_row.set((f64::from(list.scroll_top()) / CELL_PIXELS) as usize);
            columns.set(((f64::from(list.client_width()) / CELL_PIXELS) as usize).max(1));
            // With those that are cut at either end, and one more above and below.
            rows.set((f64::from(list.client_height()) / CELL_PIXELS) as usize + 4);
        }
    };
    on_resize(scroller, measure);
    let in_view = move || {
        let first = first_row.get().saturating_sub(1) * columns.get();
        Vec::from_iter(images.read().iter().copied().enumerate().skip(first).take(rows.get() * columns.get()))
    };
    let height = move || format!("{}px", images.read().len().div_ceil(columns.get()) as f64 * CELL_PIXELS);
    view! {
        <div class="scroller" node_ref=scroller on:scroll=move |_| measure()>
            <div style:height=height>{each(in_view, move |(place, id)| cell(id, place, columns))}</div>
        </div>
    }
    .into_any()
}

fn cell(id: ImageId, place: usize, columns: RwSignal<usize>) -> AnyView {
    let project = use_project();
    let offset = move || {
        let [x, y] = [place % columns.get(), place / columns.get()].map(|cells| cells as f64 * CELL_PIXELS);
        format!("{x}px {y}px")
    };
    let badge = Memo::new(move |_| {
        let library = project.library.shown()?;
        let samples = library.index.samples(library.position(id)?);
        let selected = project.selection.with(|selection| selection.count_in(samples));
        (selected > 0).then(|| if library.config.unit.is_image() { "✓".into() } else { grouped(selected) })
    });
    let thumbnail = thumbnails::image(id, move |pen, transform| {
        draw_classes(project, pen, transform, id);
    });
    let title = project.document.title(id);
    let on_phone = use_tab().on_phone;
    let show = move |_| {
        project.view.image.set(id);
        on_phone.set(Panel::Image);
    };
    view! {
        <button
            type="button"
            class="image"
            title=title.clone()
            aria-label=title
            class:excluded=move || project.document.image(id).is_some_and(|entry| entry.excluded)
            aria-current=move || (project.view.image.get() == Some(id)).to_string()
            style:translate=offset
            on:click=show
        >
            {thumbnail}
            {move || badge.get().map(|text| view! { <span class="badge">{text}</span> })}
        </button>
    }
    .into_any()
}

/// Shows the result over the thumbnail, or for a whole image a bar in its class's colour, if there are any.
fn draw_classes(project: OpenProject, pen: &Pen, transform: Transform, id: ImageId) -> Option<()> {
    let library = project.library.shown()?;
    let position = library.position(id)?;
    let layout = library.index.layouts[position];
    let samples = library.index.samples(position);
    let palette = project.document.palette();
    let labels = project.labels.shown();
    if layout.whole {
        let sample = samples.start as u32;
        let (class, width) = match labels.of(sample) {
            Some(label) => (label.class, pen.size[0]),
            None => (project.predictions.of(sample)?.known_class()?, PREDICTED_BAR_WIDTH),
        };
        pen.rectangle(Area { x: 0.0, y: pen.size[1] - BAR_HEIGHT, width, height: BAR_HEIGHT });
        pen.fill_with(&css(palette.colour(class)), 1.0);
    } else {
        let predictions = project.predictions.shown.get()?;
        let tints = predictions.get(samples.clone())?.iter().zip(samples).map(|(predicted, sample)| {
            let own = labels.of(sample as u32).filter(|label| label.overrides_model());
            let opacity = if library.has_data(sample as u32) { TINT_OPACITY } else { 0 };
            rgba(palette.colour(own.map_or(predicted.class, |label| label.class)), opacity)
        });
        let sprite = sprite::from_pixels(&Vec::from_iter(tints), layout.grid.cols());
        pen.picture(&sprite, transform.area(thumbnails::grid_area(&layout)), Scaling::Smooth);
    }
    Some(())
}
