//! The table of all objects. Only the rows in view exist, so that it scrolls alike with ten or with a million.

use super::histogram::QUANTITIES;
use super::measurements::Measurements;
use super::state::{MeasureTab, Selection, use_tab};
use super::units::{basis, title};
use crate::platform::browser::on_resize;
use crate::platform::keyboard;
use crate::platform::reactive::{effect, shared_memo};
use crate::platform::words::counted;
use crate::project::{OpenProject, use_project};
use crate::widgets::{each, nothing, sorting_head, swatch, switch};
use leptos::ev::KeyboardEvent;
use leptos::html;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::exchange::names::file_name;
use textonic::math;
use textonic::measure::Quantity;

/// In pixels of the screen, as the stylesheet has them.
const ROW_HEIGHT: f64 = 26.0;
const HEAD_HEIGHT: f64 = 40.0;
/// Browsers cut off what is much higher. Beyond it, a pixel of scrolling moves the rows by more than one.
const MAX_HEIGHT: f64 = 8e6;

#[derive(Clone, Copy, PartialEq)]
enum Column {
    Image,
    Class,
    Of(Quantity),
}

#[derive(Clone, Copy, PartialEq)]
pub struct Sorting {
    column: Column,
    is_descending: bool,
}

impl Default for Sorting {
    fn default() -> Self {
        Self { column: Column::Of(Quantity::Diameter), is_descending: true }
    }
}

fn sorted(tab: MeasureTab, measurements: &Measurements) -> Vec<usize> {
    let Sorting { column, is_descending } = tab.sorting.get();
    let mut order = match column {
        Column::Image => (0..measurements.objects.len()).collect(),
        Column::Class => math::order(&Vec::from_iter(measurements.objects.iter().map(|object| object.class.into()))),
        Column::Of(quantity) => math::order(&tab.units.get().values(measurements, quantity)),
    };
    if is_descending {
        order.reverse();
    }
    order
}

fn head(tab: MeasureTab, column: Column) -> AnyView {
    let units = tab.units.get();
    let (name, unit) = match column {
        Column::Image => ("Image".into(), String::new()),
        Column::Class => ("Object".into(), String::new()),
        Column::Of(quantity) => (title(quantity), units.name(quantity)),
    };
    let direction = move || Some(tab.sorting.get()).filter(|own| own.column == column).map(|own| own.is_descending);
    let sort = move || {
        let is_descending = direction().map_or(matches!(column, Column::Of(_)), |is_descending| !is_descending);
        tab.sorting.set(Sorting { column, is_descending });
    };
    sorting_head(
        view! {
            <span>{name}</span>
            <small>{unit}</small>
        }
        .into_any(),
        direction,
        sort,
    )
}

fn select(project: OpenProject, tab: MeasureTab, object: usize) {
    if let Some(measurements) = tab.measurements.get() {
        project.view.image.set(measurements.image_of(object).surveyed.id);
        tab.selection.set(Selection::Object(object));
    }
}

fn row(project: OpenProject, tab: MeasureTab, place: usize, index: usize) -> AnyView {
    let Some(measurements) = tab.measurements.get().filter(|all| index < all.objects.len()) else { return nothing() };
    let object = measurements.objects[index];
    let image = measurements.image_of(index);
    let units = tab.units.get();
    let title = project.document.title(image.surveyed.id);
    let class = project.document.class(object.class.into());
    let edge = if object.touches_edge { ", at the edge" } else { "" };
    let about = class.as_ref().map(|class| format!("{}, at x {:.0}, y {:.0}{edge}", class.name, object.x, object.y));
    let cell = |quantity: Quantity| {
        let value = f64::from(object.get(quantity)) * units.factor(image.geometry, quantity.dimension());
        view! { <td>{units.text(quantity, value)}</td> }
    };
    let own = measurements.clone();
    let is_selected = Memo::new(move |_| {
        // The row is about to go if there are newer ones.
        let histogram = tab.histogram.get().filter(|_| tab.measurements.get().as_ref() == Some(&own));
        histogram.is_some_and(|histogram| tab.selection.get().has(index, &histogram))
    });
    view! {
        <tr
            aria-rowindex=place + 2
            aria-selected=move || is_selected.get().to_string()
            on:click=move |_| select(project, tab, index)
        >
            <th scope="row" title=title.clone()>
                <bdi>{file_name(&title).to_owned()}</bdi>
            </th>
            <td title=about>
                <span class="tag">
                    {class.map(|class| swatch(class.colour))}{index + 1 - image.result.objects.start}
                </span>
            </td>
            {QUANTITIES.map(cell)}
        </tr>
    }
    .into_any()
}

/// The box that scrolls, and the rows in it.
#[derive(Clone, Copy)]
struct Scroller {
    node: NodeRef<html::Div>,
    rows: usize,
}

impl Scroller {
    fn height(self) -> f64 {
        (self.rows as f64 * ROW_HEIGHT).min(MAX_HEIGHT) + HEAD_HEIGHT
    }

    /// How many rows fit, and how many a pixel of scrolling passes.
    fn measure(self, element: &web_sys::Element) -> (f64, f64) {
        let visible = f64::from(element.client_height());
        let fitting = (visible - HEAD_HEIGHT) / ROW_HEIGHT;
        (fitting, (self.rows as f64 - fitting).max(0.0) / (self.height() - visible).max(1.0))
    }

    fn first_row(self) -> f64 {
        let element = self.node.try_get_untracked().flatten();
        element.map_or(0.0, |element| f64::from(element.scroll_top()) * self.measure(&element).1)
    }

    /// With those that are cut at either end.
    fn rows_in_view(self) -> usize {
        let element = self.node.try_get_untracked().flatten();
        element.map_or(0, |element| self.measure(&element).0 as usize + 2)
    }

    fn bring_into_view(self, row: usize) {
        let Some(element) = self.node.get() else { return };
        let (fitting, per_pixel) = self.measure(&element);
        let row = row as f64;
        let above = row - self.first_row();
        // A step to the next row scrolls by one, and a jump shows what follows it.
        if above < 0.0 || above > fitting + 1.0 {
            element.set_scroll_top((row / per_pixel).floor() as i32);
        } else if above > fitting - 1.0 {
            element.set_scroll_top(((row + 1.0 - fitting) / per_pixel).ceil() as i32);
        }
    }
}

fn table(measurements: Arc<Measurements>) -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let rows = measurements.objects.len();
    let scroller = Scroller { node: NodeRef::new(), rows };
    let own = measurements.clone();
    let order = shared_memo(move || Some(Arc::new(sorted(tab, &own))));
    let first = RwSignal::new(0.0_f64);
    let count = RwSignal::new(0);
    on_resize(scroller.node, move || count.set(scroller.rows_in_view()));
    let shown = move || {
        let order = order.get().unwrap_or_default();
        Vec::from_iter(order.iter().copied().enumerate().skip(first.get() as usize).take(count.get()))
    };
    let selected_place = move || {
        let histogram = tab.histogram.get().filter(|_| tab.measurements.get().as_ref() == Some(&measurements))?;
        let selection = Some(tab.selection.get()).filter(|&selection| selection != Selection::Nothing)?;
        order.get()?.iter().position(|&object| selection.has(object, &histogram))
    };
    let selected_place = Memo::new(move |_| selected_place());
    effect(move || order.with(|_| scroller.bring_into_view(selected_place.get().unwrap_or(0))));
    let on_key = move |event: KeyboardEvent| {
        let Some([0, step]) = keyboard::arrow(&event.key()) else { return };
        event.prevent_default();
        let place =
            selected_place.get().map_or(first.get().ceil() as usize, |own| own.saturating_add_signed(step as isize));
        if let Some(&object) = order.get().unwrap_or_default().get(place) {
            select(project, tab, object);
        }
    };
    let columns = [Column::Image, Column::Class].into_iter().chain(QUANTITIES.map(Column::Of));
    view! {
        <div class="scroller" node_ref=scroller.node on:scroll=move |_| first.set(scroller.first_row())>
            <div style:height=format!("{}px", scroller.height())>
                <div class="window">
                    <table role="grid" tabindex="0" aria-label="Objects" aria-rowcount=rows + 1 on:keydown=on_key>
                        <thead>
                            <tr aria-rowindex="1">{columns.map(|column| head(tab, column)).collect_view()}</tr>
                        </thead>
                        <tbody style:translate=move || {
                            format!("0 {:.0}px", -ROW_HEIGHT * first.get().fract())
                        }>{each(shown, move |(place, index)| row(project, tab, place, index))}</tbody>
                    </table>
                </div>
            </div>
        </div>
    }
    .into_any()
}

pub fn view() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let case = move || (tab.measurements.get(), tab.units.get(), project.document.classes.get());
    let footer = Memo::new(move |_| {
        let all = tab.measurements.get()?;
        let count = format!("{} in {}.", counted(all.objects.len(), "object"), counted(all.images().len(), "image"));
        Some(format!("{count} {}", basis(&all, tab.units.get())))
    });
    view! {
        <section class="panel objects" aria-label="All objects">
            {switch(case, |(measurements, ..)| measurements.map_or_else(nothing, table))}
            <p class="hint" data-testid="object-count">
                {footer}
            </p>
        </section>
    }
    .into_any()
}
