//! The Export dialog.

use crate::exports::map::{Format, Numbers};
use crate::exports::{labels, map, model, project_file, results};
use crate::parts::dialog::dialog;
use crate::project::{OpenProject, use_project};
use crate::widgets::{DialogStyle, button, choice, disclosure, each, member_checkbox};
use leptos::prelude::*;
use std::collections::HashSet;
use textonic::jobs::exporting::Product;

const PRODUCTS: [(Product, &str); 8] = [
    (Product::Masks, "Coloured masks (palette PNG, and GeoTIFF for maps)"),
    (Product::Ids, "Id masks (grey PNG)"),
    (Product::PerClass, "One mask for each class"),
    (Product::Probabilities, "Probabilities (TIFF)"),
    (Product::Outlines, "Outlines (GeoJSON)"),
    (Product::Overlays, "Overlays on the images"),
    (Product::Patches, "Patches, a folder for each class"),
    (Product::Coco, "COCO annotations"),
];

#[derive(Clone, Copy, PartialEq)]
enum MadeFrom {
    Model,
    Labels,
}

fn row(title: &'static str, words: &'static str, buttons: impl IntoView) -> AnyView {
    view! {
        <li>
            <div>
                <strong>{title}</strong>
                <small>{words}</small>
            </div>
            {buttons.into_any()}
        </li>
    }
    .into_any()
}

/// A button that closes the dialog, so that the work's progress shows.
fn export(name: &'static str, act: impl Fn(OpenProject) + 'static) -> AnyView {
    let project = use_project();
    button(name, move || {
        act(project);
        project.view.close_dialog();
    })
}

fn rows_for_patches() -> AnyView {
    let ticked = RwSignal::new(HashSet::from([Product::Masks]));
    let made_from = RwSignal::new(MadeFrom::Model);
    let offered = move || {
        let has_model = made_from.get() == MadeFrom::Model;
        PRODUCTS.into_iter().filter(move |&(product, _)| has_model || product != Product::Probabilities)
    };
    let download = move |project| {
        let products = offered().map(|(product, _)| product).filter(|product| ticked.read().contains(product));
        match made_from.get() {
            MadeFrom::Model => results::model_masks(project, products.collect()),
            MadeFrom::Labels => results::label_masks(project, products.collect()),
        }
    };
    let sources = [(MadeFrom::Model, "The result, as it is shown"), (MadeFrom::Labels, "My labels alone")];
    let options = view! {
        {each(offered, move |(product, name)| member_checkbox(name, ticked, product))}
        {choice("Made from", sources, move || made_from.get(), move |chosen| made_from.set(chosen))}
    };
    view! {
        {row(
            "Masks",
            "One for each image at its full size, with a legend and the class shares.",
            export("Download masks", download),
        )}
        <li class="options">{disclosure("What goes in the zip", options.into_any())}</li>
        {row(
            "Class shares",
            "How much of each image each class covers.",
            export("Download shares", results::predictions),
        )}
    }
    .into_any()
}

fn rows_for_whole_images() -> AnyView {
    view! {
        {row("Labels", "Your label for each image that has one.", export("Download labels", labels::table))}
        {row(
            "Predictions",
            "The model's class and confidence for every image.",
            export("Download predictions", results::predictions),
        )}
        {row(
            "Sorted images",
            "A folder for each class: by your label, or else by the model.",
            export("Download folders", labels::sorted_images),
        )}
    }
    .into_any()
}

fn rows_for_parts() -> AnyView {
    let maps = |project| results::model_masks(project, results::PRODUCTS_OF_PARTS.into());
    view! {
        {row(
            "Table",
            "Each inspected image's verdict, score and flaws.",
            export("Download table", results::predictions),
        )}
        {row(
            "Heat maps and masks",
            "The table, and for each image its scores, its heat map and the mask of its flaws.",
            export("Download masks", maps),
        )}
    }
    .into_any()
}

fn rows_for_the_map() -> AnyView {
    let numbers = |name, numbers, format| export(name, move |project| map::numbers(project, numbers, format));
    let coordinates = [
        numbers("Coordinates CSV", Numbers::Coordinates, Format::Csv),
        numbers("Coordinates NPY", Numbers::Coordinates, Format::Npy),
    ];
    let features = [
        numbers("Features CSV", Numbers::Features, Format::Csv),
        numbers("Features NPY", Numbers::Features, Format::Npy),
    ];
    view! {
        <ul class="rows">
            {row("Picture", "The map as it is shown on the Label tab.", export("Map PNG", map::picture))}
            {row("Coordinates", "Where each sample is on that map.", coordinates)}
            {row("Features", "A row for each sample on that map.", features)}
        </ul>
    }
    .into_any()
}

pub fn view() -> AnyView {
    let document = use_project().document;
    let results = match document.is_whole() {
        _ if document.finds_defects() => rows_for_parts(),
        true => rows_for_whole_images(),
        false => rows_for_patches(),
    };
    let map = || view! { <li class="options">{disclosure("The map and its numbers", rows_for_the_map())}</li> };
    let rows = view! {
        <ul class="rows">
            {results}
            {row(
                "Model",
                "For the Live tab, the command line and the JavaScript module.",
                export("Download model", model::file),
            )}
            {row(
                "Web page",
                "The model, the module, and a small page that classifies a camera.",
                export("Download page", model::web_page),
            )}
            {row(
                "Project",
                "Images, labels and settings, to keep or to open elsewhere.",
                export("Download project", project_file::project),
            )} {(!document.finds_defects()).then(map)}
        </ul>
    };
    dialog("Export", DialogStyle::Normal, rows.into_any())
}
