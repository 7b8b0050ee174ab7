//! Applies a model to images that are not in any project.

use super::applied;
use crate::exports::rendering::{ExportItem, MaskSource, RenderOptions, render};
use crate::exports::results::{PRODUCTS_OF_PARTS, Results};
use crate::import::{self, Incoming, Purpose};
use crate::platform::browser::PickedFile;
use crate::platform::words::{counted, grouped};
use crate::project::{OpenProject, Tab, use_project};
use crate::stages::training::TrainedModel;
use crate::widgets::{DialogStyle, Picker, button, card, hint, modal, nothing, primary, switch, when};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::ensure;
use textonic::features::FeatureConfig;
use textonic::imaging::Header;
use textonic::jobs::exporting::Product;
use textonic::labels::Unit;
use textonic::project::{ImageEntry, ImageId};

/// The last results, which stay until the next or until another project opens.
#[derive(Clone, Copy, Default)]
pub struct Applied {
    results: RwSignal<Option<Arc<Results>>>,
    is_shown: RwSignal<bool>,
}

/// Uses a model among the files, or else the opened one, or else the project's.
fn apply(project: OpenProject, applied: Applied, files: Vec<PickedFile>) {
    project.tasks.start("Applying the model", async move |task| {
        let mut sorted = import::sort(project.pool, task, Incoming::all(files), Purpose::Classifying).await?;
        // With any image there are results, and those tell of the other files too.
        let unread = if sorted.images.is_empty() { Vec::new() } else { std::mem::take(&mut sorted.errors) };
        sorted.report_errors(project.notices);
        // The project's choices name its own classes.
        let is_own = sorted.models.is_empty() && project.opened_model.read().is_none();
        let objects = if is_own { project.document.settings.get().objects } else { Default::default() };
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
            Unit::Patch(_) => &[Product::Masks, Product::Objects],
            Unit::Image => &[],
        };
        let options = RenderOptions { objects, ..RenderOptions::of(&[products, &[Product::Thumbnail]].concat()) };
        let rendering =
            render(project, task, ExportItem::list(pages), MaskSource::Model(&model, None), options).await?;
        let results = Results::new(Some(&model), rendering, unread);
        results.warn_of_doubts(project);
        applied.results.set(Some(Arc::new(results)));
        applied.is_shown.set(true);
        Ok(())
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

fn results_dialog(applied: Applied) -> AnyView {
    let project = use_project();
    let Some(results) = applied.results.get() else { return nothing() };
    let failed = results.rows.iter().filter(|row| row.outcome.is_err()).count();
    let mut summary = format!("{} classified", counted(results.rows.len() - failed, "image"));
    if failed > 0 {
        summary += &format!(", and {} failed", grouped(failed));
    }
    let own = results.clone();
    let download = move || {
        let results = own.clone();
        project.tasks.start("Writing the results", async move |task| results.download(project, task).await);
    };
    let body = view! {
        <div class="actions">
            <p>{summary}"."</p>
            <span class="spacer"></span>
            {primary("Download the results", download)}
        </div>
        {applied::view(results)}
    };
    modal("New images", DialogStyle::Wide, move || applied.is_shown.set(false), body.into_any())
}

pub fn view() -> AnyView {
    let project = use_project();
    let applied: Applied = expect_context();
    let shown = move || applied.results.get().filter(|_| applied.is_shown.get()).map(|own| Arc::as_ptr(&own).addr());
    let show_again = move || button("Show the last results", move || applied.is_shown.set(true));
    let source = move || project.opened_model.get().map_or("this project's model".into(), |opened| opened.name);
    let apply = move |files| apply(project, applied, files);
    // The Live tab has a button of its own for that.
    let is_on_live_tab = project.view.is_on(Tab::Live);
    let open_model = (!is_on_live_tab).then(|| {
        Picker::files("Open a model file")
            .view("Open a model file", move |files| import::open_model_file(project, files))
    });
    let body = view! {
        <p class="hint">
            "Classifies them with "{source}", and shows the results to download. They are not added to the project."
        </p>
        <div class="actions">
            {Picker::files("Apply the model to files").test_id("apply-model").view("Files", apply)}
            {Picker::folder("Apply the model to a folder").view("A folder", apply)} {open_model}
            {when(move || applied.results.read().is_some(), show_again)}
        </div>
        {switch(shown, move |shown| shown.map_or_else(nothing, |_| results_dialog(applied)))}
        {when(
            move || project.opened_model.read().is_some() && !is_on_live_tab,
            || hint("The Live tab switches back to the project's model."),
        )}
    };
    card("Apply to new images", body.into_any())
}
