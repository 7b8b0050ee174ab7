//! Applies a model to images that are not in any project.

use crate::exports;
use crate::import::{self, Incoming};
use crate::live;
use crate::pipeline::models;
use crate::platform::{activity, notices};
use crate::widgets::{self, card, hint, picker};
use leptos::prelude::*;
use textonic::jobs::exporting::Product;

/// Uses a model among the files, or else the opened one, or else the project's.
fn apply(files: Vec<Incoming>) {
    activity::start("Applying the model", async move |task| {
        let mut sorted = import::sort(task, files, false, |files| vec![false; files.len()]).await?;
        notices::warn_of("file", "could not be read", sorted.errors);
        let model = match (sorted.models.pop(), live::live().opened.get_untracked()) {
            (Some(file), _) => models::TrainedModel::open(&file.bytes, Vec::new()).await?.into(),
            (None, Some((_, opened))) => opened,
            (None, None) => models::finished().await?.into(),
        };
        textonic::ensure!(!sorted.images.is_empty(), "there were no images in that");
        let pages = sorted
            .images
            .iter()
            .flat_map(|one| one.pages().map(|(id, entry)| (id, entry, one.pack.at(one.span.clone()))));
        let products = Vec::from_iter(model.facts.config.unit.is_patch().then_some(Product::Masks));
        exports::download_results(task, &model, None, exports::sitters(pages.collect()), &products).await
    });
}

pub fn view() -> AnyView {
    let source = || live::live().opened.get().map_or("this project's model".into(), |(name, _)| name);
    card(
        "Apply to new images",
        view! {
            <p class="hint">
                "Classifies them with "{source}" and downloads the result. They are not added to the project."
            </p>
            <div class="actions">
                {picker(
                    "Files",
                    "Apply the model to files",
                    Some("apply-model"),
                    false,
                    |files| apply(import::incoming(files)),
                )}
                {picker("A folder", "Apply the model to a folder", None, true, |files| apply(import::incoming(files)))}
                {widgets::when(
                    || crate::state::app().tab.get() != crate::state::Tab::Live,
                    || picker("Open a model file", "Open a model file", None, false, live::pick_model),
                )}
            </div>
            {widgets::when(
                || live::live().opened.read().is_some() && crate::state::app().tab.get() != crate::state::Tab::Live,
                || hint("The Live tab switches back to the project's model."),
            )}
        }
        .into_any(),
    )
}
