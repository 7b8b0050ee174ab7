//! The areas of the classes: over all images, and as a sortable table of stacked bars.

use super::area_rows::{AreaRow, AreaView, Column, Grouping, share, spread};
use super::measurements::Measurements;
use super::state::{Side, use_tab};
use super::totals::{self, area_text, mean_share, share_text, spread_text};
use super::units::{Units, basis};
use crate::actions::navigation::show_tab;
use crate::project::{OpenProject, Tab, use_project};
use crate::widgets::{
    Face, bare_choice, card, class_tag, hint, link, nothing, paged, segmented, sorting_head, stacked_bar, switch,
};
use itertools::Itertools;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::labels::Class;
use textonic::measure::shares::Spread;

const PAGE: usize = 40;

pub struct AreaTable {
    classes: Vec<Class>,
    rows: Vec<AreaRow>,
    pub all: AreaRow,
    units: Units,
    shown: AreaView,
}

impl AreaTable {
    pub fn new(project: OpenProject, measurements: &Measurements, units: Units, shown: AreaView) -> Self {
        let mut rows = shown.grouping.rows(project, measurements, units);
        shown.sort(&mut rows);
        let all = AreaRow::of("Total".into(), &measurements.images().collect_vec(), units);
        Self { classes: measurements.classes(project), rows, all, units, shown }
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    /// Otherwise the line below the table says it all.
    fn has_several_sizes(&self) -> bool {
        self.rows.first().is_some_and(|row| row.pixel_size != self.all.pixel_size)
    }

    fn line(&self, name: AnyView, bar: AnyView, figures: Vec<String>, pixel_size: String) -> AnyView {
        view! {
            <tr>
                <th scope="row">{name}</th>
                <td class="stack">{bar}</td>
                {figures.into_iter().map(|figure| view! { <td>{figure}</td> }).collect_view()}
                {self.has_several_sizes().then(|| view! { <td class="source">{pixel_size}</td> })}
            </tr>
        }
        .into_any()
    }

    /// With `signal`, its columns sort and its images can be opened.
    pub fn view(&self, count: usize, signal: Option<RwSignal<AreaView>>) -> AnyView {
        let Self { classes, rows, all, units, shown } = self;
        let largest = rows.iter().map(AreaRow::total).fold(0.0, f64::max);
        let area = |area: f64| area_text(area, largest, *units);
        let places = || 0..classes.len();
        let is_grouped = shown.grouping != Grouping::Image;
        let row = |row: &AreaRow| {
            let figure = |place| match shown.shows_areas {
                true => area(row.areas[place]),
                false => spread_text(spread(row.parts.iter(), place)),
            };
            let name = match row.image.filter(|_| signal.is_some()) {
                Some(id) => {
                    let project = use_project();
                    let tab = use_tab();
                    link(&row.name, move || {
                        project.view.image.set(id);
                        tab.side.set(Side::Objects);
                    })
                }
                None if is_grouped => format!("{} ({})", row.name, row.parts.len()).into_any(),
                None => row.name.clone().into_any(),
            };
            let bar = match shown.shows_areas {
                true => stacked_bar(classes, row.areas.iter().map(|area| area / largest)),
                false => stacked_bar(classes, places().map(|place| mean_share(row, place).unwrap_or(0.0))),
            };
            self.line(name, bar, places().map(figure).chain([area(row.total())]).collect(), row.pixel_size.clone())
        };
        let area_spread = |values: Vec<f64>| match Spread::of(&values) {
            Some(Spread { mean, deviation: Some(deviation) }) => format!("{} ± {}", area(mean), area(deviation)),
            _ => String::new(),
        };
        let mean = |place: usize| match shown.shows_areas {
            true => area_spread(rows.iter().map(|row| row.areas[place]).collect()),
            false => spread_text(Spread::of(&rows.iter().filter_map(|row| mean_share(row, place)).collect_vec())),
        };
        let total =
            |place| if shown.shows_areas { area(all.areas[place]) } else { share_text(share(&all.areas, place)) };
        let foot = (rows.len() > 1).then(|| {
            let means = places().map(mean).chain([area_spread(rows.iter().map(AreaRow::total).collect())]).collect();
            let totals = places().map(total).chain([area(all.total())]).collect();
            [("Mean ± SD", means), ("Total", totals)]
                .map(|(name, figures)| self.line(name.into_any(), nothing(), figures, String::new()))
        });
        let name = shown.grouping.to_string();
        let name = name[..1].to_ascii_uppercase() + &name[1..] + if is_grouped { " (images)" } else { "" };
        let class_heads =
            classes.iter().enumerate().map(|(place, class)| head(class_tag(class), Column::Class(place), signal));
        view! {
            <div class="table by-image" tabindex="0" role="group" aria-label="Areas">
                <table>
                    <thead>
                        <tr>
                            {head(view! { <span>{name}</span> }.into_any(), Column::Name, signal)}
                            <th scope="col" class="stack">
                                {if shown.shows_areas { format!("Areas ({})", units.area) } else { "Shares".into() }}
                            </th> {class_heads.collect_view()}
                            {head(
                                view! { <span>{format!("Total ({})", units.area)}</span> }.into_any(),
                                Column::Total,
                                signal,
                            )}
                            {self
                                .has_several_sizes()
                                .then(|| {
                                    view! {
                                        <th scope="col" class="source">
                                            "Pixel size"
                                        </th>
                                    }
                                })}
                        </tr>
                    </thead>
                    <tbody>{rows.iter().take(count).map(row).collect_view()}</tbody>
                    <tfoot>{foot}</tfoot>
                </table>
            </div>
        }
        .into_any()
    }

    /// Of all images together.
    pub fn bar(&self) -> AnyView {
        let shares = (0..self.classes.len()).map(|place| share(&self.all.areas, place).unwrap_or(0.0));
        view! { <div class="overall">{stacked_bar(&self.classes, shares)}</div> }.into_any()
    }
}

fn head(face: AnyView, column: Column, signal: Option<RwSignal<AreaView>>) -> AnyView {
    let Some(signal) = signal else { return view! { <th scope="col">{face}</th> }.into_any() };
    let direction = move || Some(signal.get()).filter(|own| own.column == column).map(|own| own.is_descending);
    let sort = move || {
        let is_descending = direction().map_or(column != Column::Name, |is_descending| !is_descending);
        signal.update(|shown| *shown = AreaView { column, is_descending, ..*shown });
    };
    sorting_head(face, direction, sort)
}

fn cards(measurements: Arc<Measurements>, units: Units) -> AnyView {
    let project = use_project();
    let signal = use_tab().area_view;
    let overall = AreaTable::new(project, &measurements, units, AreaView::default());
    let correction = match totals::corrected(project, &measurements, units) {
        Some((_, answers)) => hint(totals::correction_in_words(answers)),
        None => view! {
            <p class="hint">
                "These shares include the classifier's errors. To correct them, and to get their confidence intervals, "
                {link("do a spot check", move || show_tab(project, Tab::Results))}"."
            </p>
        }
        .into_any(),
    };
    let scope = "Of the masks as they are shown and exported: with your direct labels, and without what is ignored.";
    let basis = basis(&measurements, units);
    let summary = [
        overall.bar(),
        totals::view(project, &measurements, units, &overall.all),
        hint(format!("{scope} {basis}")),
        correction,
    ];

    let groupings = Grouping::useful(project);
    if !groupings.contains(&signal.get().grouping) {
        signal.write().grouping = Grouping::Image;
    }
    let grouping = (groupings.len() > 1).then(|| {
        let options = groupings.into_iter().map(|own| (own, format!("By {own}")));
        bare_choice("Rows", options, move || signal.get().grouping, move |chosen| signal.write().grouping = chosen)
    });
    let faces = [(false, Face::text("Shares")), (true, Face::text("Areas"))];
    let rows = move |shown: AreaView| {
        let table = AreaTable::new(project, &measurements, units, shown);
        paged(PAGE, table.len(), move |count| table.view(count, Some(signal)))
    };
    let details = view! {
        <div class="actions">
            {segmented(
                "Figures",
                &faces,
                move || signal.get().shows_areas,
                move |chosen| signal.write().shows_areas = chosen,
            )} {grouping}
        </div>
        {switch(move || signal.get(), rows)}
        {hint(basis)}
    };
    [card("All images", summary.into_any()), card("One by one", details.into_any())].into_any()
}

pub fn view() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let case = move || (tab.measurements.get(), tab.units.get(), project.document.classes.get());
    let body = |(measurements, units, _): (Option<Arc<Measurements>>, _, _)| match measurements {
        Some(measurements) if measurements.images().len() > 0 => cards(measurements, units),
        _ => card("All images", hint("Measuring…")),
    };
    view! { <div class="areas">{switch(case, body)}</div> }.into_any()
}
