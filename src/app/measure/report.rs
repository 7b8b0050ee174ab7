//! The report: one HTML file of the tab's own views, with the method, the held-out figures and some overlays.

use super::area_rows::{AreaView, Grouping};
use super::areas::AreaTable;
use super::histogram::Histogram;
use super::measurements::Measurements;
use super::state::MeasureTab;
use super::units::{Units, basis, sizes_in_words};
use super::{methods, totals};
use crate::exports::download;
use crate::exports::rendering::{ExportItem, MaskSource, RenderOptions, render};
use crate::parts::scale_bar::round_length;
use crate::platform::browser;
use crate::platform::tasks::Task;
use crate::platform::words::counted;
use crate::project::OpenProject;
use crate::results::{self, ResultsTab};
use crate::stages::training::ModelInUse;
use crate::widgets::{class_tag, hint};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::exchange::names::file_name;
use textonic::jobs::exporting::Product;
use textonic::learn::evaluation::Evaluation;
use textonic::measure::Quantity;
use textonic::project::ImageId;
use textonic::{Result, error};
use wasm_bindgen::JsCast;

const MAKING: &str = "Making the report";
const MAX_OVERLAYS: usize = 6;
/// A longer table is of no use on paper, and the CSV has it all.
const MAX_ROWS: usize = 500;
/// A scale bar is at least this share of its picture's width.
const MIN_BAR: f64 = 0.1;

struct Overlay {
    image: ImageId,
    width: usize,
    /// A data URL.
    address: String,
}

/// Of images from the first to the last.
async fn overlays(
    project: OpenProject,
    task: Task,
    in_use: &ModelInUse,
    measurements: &Measurements,
) -> Result<Vec<Overlay>> {
    let images = measurements.images().len();
    let count = images.min(MAX_OVERLAYS);
    let chosen: Vec<ImageId> = (0..count).map(|index| measurements.image(index * images / count).surveyed.id).collect();
    let mut items = ExportItem::of_project(project)?;
    items.retain(|item| chosen.contains(&item.id));
    let source = MaskSource::Final(&in_use.model, &in_use.library);
    let mut overlays = Vec::new();
    for one in render(project, task, items, source, RenderOptions::of(&[Product::Figure])).await?.items {
        // A failure has been warned of.
        let Some(span) = one.outcome.ok().and_then(|done| done.picture) else { continue };
        let address = browser::data_url(&one.pack.at(span).to_blob(), "image/jpeg").await?;
        let address = browser::resolve::<js_sys::JsString>(address.text()).await?.into();
        overlays.push(Overlay { image: one.item.id, width: one.item.entry.header.width, address });
    }
    Ok(overlays)
}

fn figure(project: OpenProject, measurements: &Measurements, overlay: Overlay) -> Option<AnyView> {
    let geometry = measurements.image(measurements.position(overlay.image)?).geometry;
    let name = file_name(&project.document.title(overlay.image)).to_owned();
    let bar = geometry.calibration.map(|calibration| {
        let width = calibration.size.width * overlay.width as f64;
        let (microns, length) = round_length(MIN_BAR * width);
        view! { <b style:width=format!("{:.2}%", 100.0 * microns / width)>{length}</b> }
    });
    let caption = format!("{name}: {}", sizes_in_words([geometry].into_iter()));
    let figure = view! {
        <figure>
            <div>
                <img data-src=overlay.address alt=name />
                {bar}
            </div>
            <figcaption>{caption}</figcaption>
        </figure>
    };
    Some(figure.into_any())
}

fn section(title: &'static str, body: impl IntoView) -> AnyView {
    view! {
        <section>
            <h2>{title}</h2>
            {body.into_any()}
        </section>
    }
    .into_any()
}

fn areas(project: OpenProject, measurements: &Measurements, units: Units, shown: AreaView) -> [AnyView; 2] {
    let table = |grouping| AreaTable::new(project, measurements, units, AreaView { grouping, ..shown });
    let by_image = table(Grouping::Image);
    let correction =
        totals::corrected(project, measurements, units).map(|(_, answers)| totals::correction_in_words(answers));
    let overall = [
        by_image.bar(),
        totals::view(project, measurements, units, &by_image.all),
        hint(format!("{} {}", basis(measurements, units), correction.unwrap_or_default())),
    ];
    let mut tables: Vec<AnyView> =
        Grouping::useful(project).into_iter().rev().map(|grouping| table(grouping).view(MAX_ROWS, None)).collect();
    tables.push(hint(basis(measurements, units)));
    if by_image.len() > MAX_ROWS {
        tables.push(hint(format!("Only the first {MAX_ROWS} rows are listed. The means and totals are of all.")));
    }
    [section("Areas", overall), section("Areas, one by one", tables)]
}

fn sizes(project: OpenProject, measurements: &Measurements, units: Units, quantity: Quantity) -> Option<AnyView> {
    let has_thin = measurements.inputs.settings.thin.iter().any(|&id| measurements.inputs.settings.has(id));
    let along_skeleton = [Quantity::Length, Quantity::Width].into_iter().filter(|_| has_thin);
    let quantities = itertools::Itertools::unique([Quantity::Diameter, quantity].into_iter().chain(along_skeleton));
    let mut parts = Vec::new();
    for quantity in quantities {
        let histogram = Histogram::of(measurements, units, quantity)?;
        parts.push(
            view! { <div class="together">{histogram.chart(project, None)}{histogram.summary(project)}</div> }
                .into_any(),
        );
    }
    parts.push(hint(basis(measurements, units)));
    Some(section("Objects", parts))
}

/// As the page would show it. The browser escapes the text.
fn to_html(project: OpenProject, body: impl FnOnce() -> AnyView + 'static) -> Result<String> {
    let holder = document().create_element("main").map_err(browser::js_error)?;
    let mounted = leptos::mount::mount_to(holder.clone().unchecked_into(), move || {
        provide_context(project);
        body()
    });
    // The page's own policy forbids pictures in data URLs, so they get theirs only here.
    let html = holder.inner_html().replace("<img data-src=", "<img src=");
    drop(mounted);
    Ok(html)
}

pub fn download(project: OpenProject, tab: MeasureTab, results: ResultsTab) {
    project.tasks.start(MAKING, async move |task| {
        let measurements = tab.finished().await?;
        let in_use = project.training.in_use().ok_or_else(|| error!("there is no model yet"))?;
        let evaluation: Result<Arc<Evaluation>> = results.held_out_figures(project, task, &in_use).await;
        let overlays = overlays(project, task, &in_use, &measurements).await?;
        // Its parts must be of one moment.
        textonic::ensure!(project.training.is_current(&in_use.model), "the labels changed meanwhile; ask for it again");
        let units = Units::of(&measurements.inputs.geometries, tab.chosen_unit.get());
        let name = project.store.name();
        let title = to_html(project, {
            let name = name.clone();
            move || name.into_any()
        })?;
        let body = to_html(project, move || {
            let date = String::from(js_sys::Date::new_0().to_iso_string());
            let about = format!("{} measured with Textonic on {}", counted(measurements.images().len(), "image"), &date[..10]);
            let method = methods::paragraph(project, &in_use.model, &measurements, units, evaluation.as_deref().ok());
            let accuracy = match evaluation {
                Ok(evaluation) => results::printed_figures(evaluation),
                Err(error) => hint(format!("There are no held-out figures: {error}.")),
            };
            let [overall, one_by_one] = areas(project, &measurements, units, tab.area_view.get());
            let legend = measurements.classes(project).iter().map(class_tag).collect_view();
            let figures = overlays.into_iter().filter_map(|overlay| figure(project, &measurements, overlay)).collect_view();
            view! {
                <h1>{name}</h1>
                {hint(about)}
                {section("Method", view! { <p>{method}</p> })}
                {section("How good the masks are", accuracy)}
                {overall}
                {sizes(project, &measurements, units, tab.quantity.get())}
                {section(
                    "Sample overlays",
                    view! {
                        <p class="legend">{legend}</p>
                        <div class="overlays">{figures}</div>
                    },
                )}
                {one_by_one}
            }
            .into_any()
        })?;
        let style = include_str!("report.css");
        let head = r#"<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">"#;
        let page = format!("<!doctype html>\n<html lang=\"en\">{head}<title>{title}</title>\n<style>\n{style}</style>\n<main>{body}</main></html>\n");
        download::text(project, "-report.html", &page);
        Ok(())
    });
}
