//! The area of each class in each image, in physical units where the size of a pixel is known.

use super::state::use_tab;
use super::survey::{Survey, SurveyedImage};
use crate::exports::download;
use crate::platform::words::counted;
use crate::project::{OpenProject, use_project};
use crate::widgets::{button, card, cells, class_tag, hint, paged, switch, table};
use itertools::{Itertools, izip};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::exchange::names::file_name;
use textonic::imaging::PixelSize;
use textonic::learn::confusion::percent;
use textonic::project::{Document, ImageId};

const PAGE: usize = 10;
/// Pixel sizes within this ratio count as one magnification.
const SAME_MAGNIFICATION: f64 = 1.05;
/// The units in square microns, with the area from which each is used.
const UNITS: [(f64, f64, &str); 5] =
    [(1e18, 1e18, "km²"), (1e12, 1e11, "m²"), (1e6, 1e5, "mm²"), (1.0, 0.1, "µm²"), (1e-6, f64::MIN_POSITIVE, "nm²")];
/// In microns.
const LENGTHS: [(f64, &str); 3] = [(1e6, "m"), (1e3, "mm"), (1.0, "µm")];

/// In square microns.
fn pixel_area(project: OpenProject, id: ImageId) -> Option<f64> {
    let document = project.document.content.read_untracked();
    document.pixel_size(document.images.get(&id)?).map(PixelSize::area)
}

fn with_unit(square_microns: f64) -> String {
    let Some((size, _, unit)) = UNITS.into_iter().find(|&(_, from, _)| square_microns >= from) else {
        return "0".into();
    };
    let value = square_microns / size;
    let decimals = if value >= 100.0 { 0 } else { 2 };
    format!("{value:.decimals$} {unit}")
}

fn length(microns: f64) -> String {
    let (size, unit) = LENGTHS.into_iter().find(|&(size, _)| microns >= size).unwrap_or((1e-3, "nm"));
    format!("{:.2} {unit}", microns / size)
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
        document.included().filter_map(|(_, entry)| Some(entry.header.pixel_size?.area().sqrt())).minmax().into_option()
    })?;
    let words = format!(
        "The magnifications differ: pixels are from {} to {}. A texture looks different at each, so label examples of \
         every one.",
        length(min),
        length(max)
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

/// A print density is true of a scan and of little else, so the person decides.
fn print_density_offer(project: OpenProject) -> Option<AnyView> {
    let document = project.document.content.read_untracked();
    let without_size = document.included().filter(|(_, entry)| document.pixel_size(entry).is_none());
    let sizes: Vec<PixelSize> = without_size.filter_map(|(_, entry)| entry.header.print_size).collect();
    let (least, most) = sizes.iter().map(|size| size.dpi().round()).minmax().into_option()?;
    let density = if least == most {
        format!("{least} dpi, or {:.1} µm a pixel", sizes[0].width)
    } else {
        format!("{least} to {most} dpi")
    };
    let words = format!(
        "The print density of {} is {density}. That is the true size only for scans.",
        counted(sizes.len(), "image")
    );
    let adopt = move || project.document.commit("Use the print density", Document::adopt_print_sizes);
    let banner = view! {
        <div class="banner">
            <p>{words}</p>
            {button("Use it for areas", adopt)}
        </div>
    };
    Some(banner.into_any())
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
        {print_density_offer(project)}
        {has_no_sizes.then(|| hint("Give the size of a pixel in Settings to get physical areas."))}
        <div class="actions">{button("Download the areas", move || download_areas(project, &survey))}</div>
    }
    .into_any()
}

pub fn view() -> AnyView {
    let document = use_project().document;
    let survey = use_tab().survey;
    let sizes = move || {
        document.with_images(|all| {
            Vec::from_iter(all.headers().iter().map(|header| (header.pixel_size, header.print_size)))
        })
    };
    let case = move || (survey.get(), document.classes.get(), document.settings.get().microns_per_pixel, sizes());
    card("Areas", switch(case, |(survey, ..)| survey.map_or_else(|| hint("Measuring…"), report)))
}
