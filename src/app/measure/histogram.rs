//! The histogram of one quantity, stacked by class, with each class's percentiles.

use super::measurements::Measurements;
use super::state::{MeasureTab, Selection, use_tab};
use super::units::{Units, title};
use crate::platform::keyboard;
use crate::platform::words::{counted, grouped};
use crate::project::{OpenProject, use_project};
use crate::widgets::{bare_choice, cells, class_tag, css, hint, link, nothing, switch, table};
use leptos::ev::{KeyboardEvent, MouseEvent};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::imaging::mask::IDS;
use textonic::labels::ClassId;
use textonic::measure::distribution::{Bins, PERCENTS, percentiles, round_step};
use textonic::measure::{Quantity, significant};

/// The chart's size and its plot's sides, in the units of the SVG.
const WIDTH: f32 = 520.0;
const HEIGHT: f32 = 168.0;
const LEFT: f32 = 50.0;
const RIGHT: f32 = 498.0;
const TOP: f32 = 25.0;
const BOTTOM: f32 = 134.0;
/// Nearer than this, the names of two percentiles would overlap.
const NAME_WIDTH: f32 = 26.0;

pub const QUANTITIES: [Quantity; 7] = [
    Quantity::Diameter,
    Quantity::Area,
    Quantity::Perimeter,
    Quantity::Length,
    Quantity::Width,
    Quantity::Angle,
    Quantity::Circularity,
];

struct ClassSizes {
    class: ClassId,
    /// For each bin.
    counts: Vec<usize>,
    percentiles: [f32; 3],
    sum: f64,
}

pub struct Histogram {
    quantity: Quantity,
    units: Units,
    bins: Bins,
    /// For each object.
    bin_indices: Vec<u8>,
    /// Those that have objects.
    classes: Vec<ClassSizes>,
}

impl PartialEq for Histogram {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Histogram {
    /// `None` without objects.
    pub fn of(measurements: &Measurements, units: Units, quantity: Quantity) -> Option<Self> {
        let values = units.values(measurements, quantity);
        let bins = Bins::of(&values, quantity.dimension() > 0)?;
        let mut bin_indices = Vec::with_capacity(values.len());
        let mut by_id = vec![(Vec::new(), vec![0; bins.count()]); IDS];
        for (object, &value) in measurements.objects.iter().zip(&values) {
            let bin = bins.index(value);
            let (values, counts) = &mut by_id[usize::from(object.class)];
            values.push(value);
            counts[bin] += 1;
            bin_indices.push(bin as u8);
        }
        let sizes = |&class: &ClassId| {
            let (values, counts) = std::mem::take(&mut by_id[usize::from(class)]);
            let sum = values.iter().copied().map(f64::from).sum();
            Some(ClassSizes { class, counts, sum, percentiles: percentiles(values)? })
        };
        let classes = measurements.inputs.survey.classes.iter().filter_map(sizes).collect();
        Some(Self { quantity, units, bins, bin_indices, classes })
    }

    pub fn bin_of(&self, object: usize) -> usize {
        self.bin_indices[object].into()
    }

    fn count(&self, bin: usize) -> usize {
        self.classes.iter().map(|class| class.counts[bin]).sum()
    }

    /// Such as "12 objects from 2 to 2.5 µm".
    fn describe(&self, from: usize, to: usize) -> String {
        let bins = from.min(to)..from.max(to) + 1;
        let [low, high] = [bins.start, bins.end].map(|edge| significant(self.bins.edges[edge].into(), 3));
        let count = counted(bins.map(|bin| self.count(bin)).sum(), "object");
        format!("{count} from {low} to {high} {}", self.units.name(self.quantity)).trim_end().into()
    }

    fn x(&self, value: f32) -> f32 {
        LEFT + (RIGHT - LEFT) * self.bins.place(value)
    }

    fn bar(&self, project: OpenProject, bin: usize, per_object: f32, tab: Option<MeasureTab>) -> AnyView {
        let x = self.x(self.bins.edges[bin]);
        let width = self.x(self.bins.edges[bin + 1]) - x;
        let palette = project.document.palette();
        let mut y = BOTTOM;
        let part = |class: &ClassSizes| {
            // A single object still shows.
            let height = (class.counts[bin] as f32 * per_object).max(1.0);
            y -= height;
            view! { <rect x=x + 0.5 y=y width=width - 1.0 height=height fill=css(palette.colour(class.class)) /> }
        };
        let parts = self.classes.iter().filter(|class| class.counts[bin] > 0).map(part).collect_view();
        let is_selected = Memo::new(move |_| {
            tab.is_some_and(|tab| match tab.selection.get() {
                Selection::Object(object) => tab.histogram.get().is_some_and(|all| all.bin_of(object) == bin),
                selection => selection.has_bin(bin),
            })
        });
        let on_click = move |event: MouseEvent| {
            if let Some(tab) = tab {
                select(project, tab, bin, event.shift_key());
            }
        };
        view! {
            <g class="bar" class:selected=is_selected on:click=on_click>
                <title>{self.describe(bin, bin)}</title>
                <rect class="column" x=x y=TOP width=width height=BOTTOM - TOP />
                {parts}
                <path class="mark" d=format!("M{x} {}h{width}", BOTTOM + 3.0) />
            </g>
        }
        .into_any()
    }

    /// Lines at the percentiles, if there is only one class to tell them of.
    fn markers(&self) -> Vec<AnyView> {
        let [only] = &self.classes[..] else { return Vec::new() };
        let places = only.percentiles.map(|size| self.x(size));
        let marker = |(percent, x): (u8, f32)| {
            let name = (percent == 50 || (x - places[1]).abs() > NAME_WIDTH).then(|| self.percentile_name(percent));
            view! {
                <path class="percentile" d=format!("M{x} {}V{BOTTOM}", TOP - 3.0) />
                {label(x, TOP - 7.0, "middle", name.unwrap_or_default())}
            }
            .into_any()
        };
        PERCENTS.into_iter().zip(places).map(marker).collect()
    }

    fn percentile_name(&self, percent: u8) -> String {
        if self.quantity == Quantity::Diameter { format!("D{percent}") } else { format!("P{percent}") }
    }

    /// With the `tab`, its bars can be selected.
    pub fn chart(&self, project: OpenProject, tab: Option<MeasureTab>) -> AnyView {
        let bins = 0..self.bins.count();
        let tallest = bins.clone().map(|bin| self.count(bin)).max().unwrap_or(1) as f64;
        let step = round_step(tallest / 4.0).max(1.0);
        let steps = (tallest / step).ceil();
        let per_object = (BOTTOM - TOP) / (steps * step) as f32;
        let rule = |index: usize| {
            let count = index * step as usize;
            let y = BOTTOM - count as f32 * per_object;
            view! {
                <path class="rule" d=format!("M{LEFT} {y}H{RIGHT}") />
                {label(LEFT - 6.0, y + 3.5, "end", grouped(count))}
            }
        };
        let tick = |value: f32| {
            view! {
                <path class="rule" d=format!("M{} {BOTTOM}v4", self.x(value)) />
                {label(self.x(value), BOTTOM + 15.0, "middle", significant(value.into(), 4))}
            }
        };
        let axis = self.units.heading(self.quantity) + if self.bins.is_logarithmic { ", logarithmic" } else { "" };
        let last = bins.end - 1;
        let on_key = move |event: KeyboardEvent| {
            let (Some(tab), Some([step, 0])) = (tab, keyboard::arrow(&event.key())) else { return };
            let bin = match tab.selection.get() {
                Selection::Bins(_, bin) => bin.saturating_add_signed(step as isize).min(last),
                _ => 0,
            };
            tab.selection.update(|selection| *selection = selection.moved_to(bin, event.shift_key()));
            reveal(project, tab);
        };
        view! {
            <figure
                class="chart sizes"
                class:selecting=move || tab.is_some_and(|tab| tab.selection.get() != Selection::Nothing)
            >
                <svg
                    viewBox=format!("0 0 {WIDTH} {HEIGHT}")
                    role="img"
                    tabindex=tab.map(|_| "0")
                    aria-label=format!("The number of objects by {}", self.units.heading(self.quantity))
                    on:keydown=on_key
                >
                    {(0..=steps as usize).map(rule).collect_view()}
                    {self.bins.ticks().into_iter().map(tick).collect_view()}
                    {bins.map(|bin| self.bar(project, bin, per_object, tab)).collect_view()}
                    {self.markers()}
                    {label(2.0, 10.0, "start", "Objects".into())}
                    {label((LEFT + RIGHT) / 2.0, HEIGHT - 3.0, "middle", axis)}
                </svg>
            </figure>
        }
        .into_any()
    }

    pub fn summary(&self, project: OpenProject) -> AnyView {
        let has_total = matches!(self.quantity, Quantity::Area | Quantity::Length | Quantity::Perimeter);
        let names = PERCENTS.map(|percent| self.percentile_name(percent)).into_iter().chain(["Mean".into()]);
        let unit = self.units.name(self.quantity);
        let with_unit = |name: String| if unit.is_empty() { name } else { format!("{name} ({unit})") };
        let mut head = cells(["Class", "Objects"]);
        head.extend(cells(names.chain(has_total.then(|| "Total".into())).map(with_unit)));
        let row = |sizes: &ClassSizes| {
            let count: usize = sizes.counts.iter().sum();
            let values = sizes.percentiles.map(f64::from).into_iter().chain([sizes.sum / count as f64]);
            let values = values.chain(has_total.then_some(sizes.sum));
            let mut row = vec![project.document.class(sizes.class).as_ref().map(class_tag).into_any()];
            row.extend(cells(
                [grouped(count)].into_iter().chain(values.map(|value| self.units.text(self.quantity, value))),
            ));
            row
        };
        table("Sizes of each class", head, self.classes.iter().map(row).collect())
    }
}

fn label(x: f32, y: f32, anchor: &'static str, text: String) -> AnyView {
    view! {
        <text x=x y=y text-anchor=anchor>
            {text}
        </text>
    }
    .into_any()
}

impl Selection {
    fn moved_to(self, bin: usize, extends: bool) -> Self {
        match self {
            Self::Bins(from, _) if extends => Self::Bins(from, bin),
            _ => Self::Bins(bin, bin),
        }
    }
}

/// A second click on the one selected bar lets it go.
fn select(project: OpenProject, tab: MeasureTab, bin: usize, extends: bool) {
    let old = tab.selection.get();
    let new = old.moved_to(bin, extends);
    tab.selection.set(if new == old { Selection::Nothing } else { new });
    reveal(project, tab);
}

/// If the image in view has none of the selection, turns to the one that has most.
fn reveal(project: OpenProject, tab: MeasureTab) {
    let (Some(measurements), Some(histogram)) = (tab.measurements.get(), tab.histogram.get()) else { return };
    let selection = tab.selection.get();
    let count = |index: usize| {
        measurements.image(index).result.objects.clone().filter(|&object| selection.has(object, &histogram)).count()
    };
    if project.view.image.get().and_then(|id| measurements.position(id)).is_none_or(|here| count(here) == 0)
        && let Some(fullest) = (0..measurements.images().len()).max_by_key(|&index| count(index))
        && count(fullest) > 0
    {
        project.view.image.set(measurements.image(fullest).surveyed.id);
    }
}

pub fn view() -> AnyView {
    let project = use_project();
    let tab = use_tab();
    let status = move |(selection, histogram): (Selection, Option<Arc<Histogram>>)| {
        let words = match (selection, histogram) {
            (Selection::Bins(from, to), Some(histogram)) => histogram.describe(from, to),
            (Selection::Object(_), _) => "1 object".into(),
            (_, Some(_)) => return hint("Click a bar, a row or an object."),
            (_, None) => return nothing(),
        };
        view! {
            <span class="name" role="status" data-testid="selected-objects">
                {words}
            </span>
            {link("Clear", move || tab.selection.clear())}
        }
        .into_any()
    };
    let body = move |(histogram, _): (Option<Arc<Histogram>>, _)| match histogram {
        Some(histogram) => [histogram.chart(project, Some(tab)), histogram.summary(project)].into_any(),
        None if tab.measurements.read().is_none() => nothing(),
        None => hint("There are no objects. Tick a class, or lower the least area."),
    };
    let options = QUANTITIES.map(|quantity| (quantity, title(quantity)));
    view! {
        <section class="panel distribution" aria-label="Size distribution">
            <div class="toolbar">
                {bare_choice(
                    "Histogram of",
                    options,
                    move || tab.quantity.get(),
                    move |chosen| tab.quantity.set(chosen),
                )} {switch(move || (tab.selection.get(), tab.histogram.get()), status)}
            </div>
            {switch(
                move || (tab.histogram.get(), (project.document.classes.get(), tab.measurements.read().is_some())),
                body,
            )}
        </section>
    }
    .into_any()
}
