//! The area of each class in each image, in physical units where the size of a pixel is known.

use super::state::use_tab;
use super::survey::{Survey, SurveyedImage};
use crate::exports::download;
use crate::project::{OpenProject, use_project};
use crate::widgets::{button, card, cells, class_tag, hint, paged, switch, table};
use itertools::{Itertools, izip};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::exchange::names::file_name;
use textonic::learn::confusion::percent;
use textonic::project::ImageId;

const PAGE: usize = 10;
/// Pixel sizes within this ratio count as one magnification.
const SAME_MAGNIFICATION: f64 = 1.05;
/// The larger units in square microns. Each is used from a tenth of itself on.
const UNITS: [(f64, &str); 2] = [(1e12, "m²"), (1e6, "mm²")];

/// In square microns.
fn pixel_area(project: OpenProject, id: ImageId) -> Option<f64> {
    let given = project.document.settings.read().microns_per_pixel;
    let side = given.or_else(|| project.document.image(id)?.header.microns_per_pixel)?;
    Some(side * side)
}

fn with_unit(square_microns: f64) -> String {
    let (size, unit) = UNITS.into_iter().find(|(size, _)| square_microns >= size / 10.0).unwrap_or((1.0, "µm²"));
    let value = square_microns / size;
    let decimals = if value >= 100.0 { 0 } else { 2 };
    format!("{value:.decimals$} {unit}")
}

fn download_areas(project: OpenProject, survey: &Survey) {
    let mut rows = Vec::new();
    for image in &survey.images {
        let pixel_area = pixel_area(project, image.id);
        for (&class, &pixels, share) in izip!(&survey.classes, &image.areas.pixels, image.areas.shares()) {
            rows.push(vec![
                project.document.title(image.id),
                project.document.class_name(class),
                pixels.to_string(),
                format!("{share:.6}"),
                pixel_area.map_or(String::new(), |area| (pixels as f64 * area).to_string()),
            ]);
        }
    }
    let table = download::csv(["image", "class", "pixels", "share", "square_microns"], rows);
    download::text(project, "-areas.csv", &table);
}

fn magnification_banner(project: OpenProject) -> Option<AnyView> {
    let (min, max) = project.document.with_images(|document| {
        document.included().filter_map(|(_, entry)| entry.header.microns_per_pixel).minmax().into_option()
    })?;
    let words = format!(
        "The magnifications differ: pixels are from {min:.3} to {max:.3} µm. A texture looks different at each, so \
         label examples of every one."
    );
    (max / min > SAME_MAGNIFICATION).then(|| {
        view! {
            <div class="banner">
                <p>{words}</p>
            </div>
        }
        .into_any()
    })
}

fn area_table(project: OpenProject, survey: &Survey, count: usize) -> AnyView {
    let row = |image: &SurveyedImage| {
        let pixel_area = pixel_area(project, image.id);
        let area = |(&pixels, share): (&u64, f64)| {
            let share = percent(Some(share as f32));
            match pixel_area {
                Some(area) => format!("{share} · {}", with_unit(pixels as f64 * area)),
                None => share,
            }
        };
        let name = file_name(&project.document.title(image.id)).to_owned();
        cells([name].into_iter().chain(image.areas.pixels.iter().zip(image.areas.shares()).map(area)))
    };
    let mut head = cells(["Image"]);
    head.extend(survey.classes.iter().map(|&id| project.document.class(id).as_ref().map(class_tag).into_any()));
    table("Areas", head, survey.images.iter().take(count).map(row).collect())
}

fn report(survey: Arc<Survey>) -> AnyView {
    let project = use_project();
    let has_no_sizes = survey.images.iter().all(|image| pixel_area(project, image.id).is_none());
    let shown = survey.clone();
    view! {
        {magnification_banner(project)}
        {paged(PAGE, survey.images.len(), move |count| area_table(project, &shown, count))}
        {hint("Of the masks as they are shown and exported: with your direct labels, and without what is ignored.")}
        {has_no_sizes.then(|| hint("Give the size of a pixel in Settings to get physical areas."))}
        <div class="actions">{button("Download the areas", move || download_areas(project, &survey))}</div>
    }
    .into_any()
}

pub fn view() -> AnyView {
    let document = use_project().document;
    let survey = use_tab().survey;
    let case = move || (survey.get(), document.classes.get(), document.settings.get().microns_per_pixel);
    card("Areas", switch(case, |(survey, ..)| survey.map_or_else(|| hint("Measuring…"), report)))
}
