//! What the person should know about the pixel sizes before trusting a figure.

use super::units::sizes_in_words;
use crate::platform::words::counted;
use crate::project::{Dialog, OpenProject, use_project};
use crate::widgets::{button, nothing, switch};
use itertools::Itertools;
use leptos::prelude::*;
use textonic::imaging::PixelSize;
use textonic::project::Document;

/// Pixel sizes within this ratio count as one magnification.
const SAME_MAGNIFICATION: f64 = 1.05;

fn banner(words: String, action: Option<AnyView>) -> AnyView {
    view! {
        <div class="banner">
            <p>{words}</p>
            {action}
        </div>
    }
    .into_any()
}

fn differing_magnifications(document: &Document) -> Option<String> {
    let mut geometries = document.included().map(|(_, entry)| document.geometry(entry)).collect_vec();
    geometries.retain(|geometry| geometry.calibration.is_some());
    let sides = geometries.iter().filter_map(|geometry| Some(geometry.calibration?.size.area().sqrt()));
    let (least, most) = sides.minmax().into_option()?;
    (most / least > SAME_MAGNIFICATION).then(|| {
        format!(
            "The magnifications differ: {}. A texture looks different at each, so label examples of every one.",
            sizes_in_words(geometries.iter())
        )
    })
}

/// A print density is true of a scan and of little else, so the person decides.
fn print_density(document: &Document) -> Option<String> {
    let without_size = document.included().filter(|(_, entry)| document.calibration(entry).is_none());
    let sizes: Vec<PixelSize> = without_size.filter_map(|(_, entry)| entry.header.print_size).collect();
    let (least, most) = sizes.iter().map(|size| size.dpi().round()).minmax().into_option()?;
    let density = if least == most {
        format!("{least} dpi, or {:.1} µm a pixel", sizes[0].width)
    } else {
        format!("{least} to {most} dpi")
    };
    Some(format!(
        "The print density of {} is {density}. That is the true size only for scans.",
        counted(sizes.len(), "image")
    ))
}

/// If only some images lack a pixel size, how many do.
fn uncalibrated(document: &Document) -> Option<usize> {
    let count = document.included().filter(|(_, entry)| document.calibration(entry).is_none()).count();
    (count > 0 && count < document.included().count()).then_some(count)
}

fn calibrate_next(project: OpenProject) {
    let listed = project.document.listed.get();
    let is_open = |&id: &_| {
        project.document.calibration(id).is_none() && project.document.image(id).is_some_and(|entry| !entry.excluded)
    };
    if let Some(id) = listed.into_iter().find(is_open) {
        project.view.image.set(id);
        project.view.open(Dialog::Scale);
    }
}

pub fn view() -> AnyView {
    let project = use_project();
    let content = project.document.content;
    let adopt = move || project.document.commit("Use the print density", Document::adopt_print_sizes);
    let offer = move |words| banner(words, Some(button("Use it as the pixel size", adopt)));
    let lack = move |count| {
        let words =
            format!("There is no pixel size for {}, so all figures here are in pixels.", counted(count, "image"));
        banner(words, Some(button("Give one", move || calibrate_next(project))))
    };
    [
        switch(
            move || content.with(differing_magnifications),
            |words| words.map_or_else(nothing, |words| banner(words, None)),
        ),
        switch(move || content.with(print_density), move |words| words.map_or_else(nothing, offer)),
        switch(move || content.with(uncalibrated), move |count| count.map_or_else(nothing, lack)),
    ]
    .into_any()
}
