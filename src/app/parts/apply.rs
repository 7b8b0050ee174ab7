//! Applies a model to images that are not in any project.

use crate::exports::rendering::ExportItem;
use crate::exports::results::{PRODUCTS_OF_PARTS, download_results};
use crate::import::{self, Incoming, Purpose};
use crate::platform::browser::PickedFile;
use crate::project::{OpenProject, Tab, use_project};
use crate::stages::training::TrainedModel;
use crate::widgets::{Picker, card, hint, when};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::ensure;
use textonic::features::FeatureConfig;
use textonic::imaging::Header;
use textonic::jobs::exporting::Product;
use textonic::labels::Unit;
use textonic::project::{ImageEntry, ImageId};

/// Uses a model among the files, or else the opened one, or else the project's.
fn apply(project: OpenProject, files: Vec<PickedFile>) {
    project.tasks.start("Applying the model", async move |task| {
        let mut sorted = import::sort(project.pool, task, Incoming::all(files), Purpose::Classifying).await?;
        sorted.report_errors(project.notices);
        let model = match (sorted.models.pop(), project.opened_model.get()) {
            (Some(file), _) => Arc::new(TrainedModel::open(project.pool, &file.bytes, Vec::new()).await?),
            (None, Some(opened)) => opened.model,
            (None, None) => Arc::new(project.finished_model().await?),
        };
        ensure!(!sorted.images.is_empty(), "there were no images in that");
        let config = &model.facts.config;
        let pages = sorted.images.iter().flat_map(|file| {
            pages_for(file.pages().collect(), config).into_iter().map(|(id, entry)| (id, entry, file.bytes()))
        });
        let products: &[Product] = match config.unit {
            _ if config.finds_defects => &PRODUCTS_OF_PARTS,
            Unit::Patch(_) => &[Product::Masks],
            Unit::Image => &[],
        };
        download_results(project, task, &model, None, ExportItem::list(pages), products).await
    });
}

/// To a model of grey or colour images, each channel that has a page of its own is an image.
fn pages_for(pages: Vec<(ImageId, ImageEntry)>, config: &FeatureConfig) -> Vec<(ImageId, ImageEntry)> {
    if !config.channels.are_plain() {
        return pages;
    }
    let headers = Header::split(&Vec::from_iter(pages.iter().map(|(_, entry)| entry.header.clone())));
    let count = headers.len() as u32;
    let page =
        |(page, header)| (ImageId { page, ..pages[0].0 }, ImageEntry { pages: count, header, ..pages[0].1.clone() });
    (0..).zip(headers).map(page).collect()
}

pub fn view() -> AnyView {
    let project = use_project();
    let source = move || project.opened_model.get().map_or("this project's model".into(), |opened| opened.name);
    let apply = move |files| apply(project, files);
    // The Live tab has a button of its own for that.
    let is_on_live_tab = project.view.is_on(Tab::Live);
    let open_model = (!is_on_live_tab).then(|| {
        Picker::files("Open a model file")
            .view("Open a model file", move |files| import::open_model_file(project, files))
    });
    let body = view! {
        <p class="hint">"Classifies them with "{source}" and downloads the result. They are not added to the project."</p>
        <div class="actions">
            {Picker::files("Apply the model to files").test_id("apply-model").view("Files", apply)}
            {Picker::folder("Apply the model to a folder").view("A folder", apply)}
            {open_model}
        </div>
        {when(
            move || project.opened_model.read().is_some() && !is_on_live_tab,
            || hint("The Live tab switches back to the project's model."),
        )}
    };
    card("Apply to new images", body.into_any())
}
