//! Masks, and the table of predictions.

use super::download::{self, ZipContents};
use super::rendering::{ExportItem, MaskSource, RenderedItem, render};
use crate::platform::blobs::Attachments;
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use crate::stages::library::Library;
use crate::stages::training::TrainedModel;
use leptos::prelude::*;
use textonic::exchange::legend::{LEGEND_NAME, write_legend};
use textonic::exchange::predictions;
use textonic::jobs::exporting::{Coco, Product};
use textonic::labels::Class;
use textonic::learn::ranking::Thresholds;
use textonic::{Result, ensure};

const EXPORTING_MASKS: &str = "Exporting masks";

pub fn predictions(project: OpenProject) {
    model_masks(project, Vec::new());
}

pub fn model_masks(project: OpenProject, products: Vec<Product>) {
    project.tasks.start(EXPORTING_MASKS, async move |task| {
        let model = project.training.finished().await?;
        let library = project.library.require()?;
        download_results(project, task, &model, Some(&library), ExportItem::of_project(project)?, &products).await
    });
}

pub fn label_masks(project: OpenProject, products: Vec<Product>) {
    project.tasks.start(EXPORTING_MASKS, async move |task| {
        let mut items = ExportItem::of_project(project)?;
        items.retain(|item| project.document.content.read().labels.contains_key(&item.id));
        ensure!(!items.is_empty(), "nothing is labelled yet");
        let rendered = render(project, task, items, MaskSource::Labels, &products, Thresholds::default()).await?;
        download_masks(project, task, rendered, &project.document.classes.get(), ZipContents::default()).await
    });
}

/// The model's results for the items: a zip with masks, or with no products just the table.
pub async fn download_results(
    project: OpenProject,
    task: Task,
    model: &TrainedModel,
    library: Option<&Library>,
    items: Vec<ExportItem>,
    products: &[Product],
) -> Result<()> {
    let source = MaskSource::Model(model, library);
    let rendered = render(project, task, items, source, products, Thresholds::default()).await?;
    let table = predictions_csv(model, &rendered);
    if products.is_empty() {
        download::text(project, "-predictions.csv", &table);
        return Ok(());
    }
    let contents = ZipContents { texts: vec![("predictions.csv".into(), table)], files: Vec::new() };
    download_masks(project, task, rendered, &model.facts.classes, contents).await
}

fn predictions_csv(model: &TrainedModel, rendered: &[RenderedItem]) -> String {
    let header = predictions::header(&model.facts.config, &model.facts.classes);
    let row = |one: &RenderedItem| match &one.outcome {
        Ok(done) => done.row.clone(),
        Err(error) => predictions::failed_row(&header, &one.item.entry.name, &error.to_string()),
    };
    download::csv(&header, rendered.iter().map(row))
}

/// Adds the rendered files and the legends to `contents`.
async fn download_masks(
    project: OpenProject,
    task: Task,
    rendered: Vec<RenderedItem>,
    classes: &[Class],
    mut contents: ZipContents,
) -> Result<()> {
    let legend = classes.iter().map(|class| vec![class.id.to_string(), class.name.clone(), class.hex()]);
    contents.texts.push((LEGEND_NAME.into(), write_legend(classes)));
    contents.texts.push(("legend.csv".into(), download::csv(["id", "name", "colour"], legend)));
    let mut annotated = Vec::new();
    for RenderedItem { outcome, pack, .. } in rendered {
        // A failure has been warned of.
        let Ok(done) = outcome else { continue };
        contents.files.extend(done.files.into_iter().map(|(path, span)| (path, pack.at(span))));
        annotated.extend(done.annotated);
    }
    if !annotated.is_empty() {
        let reply = project
            .pool
            .run_for_blob(Coco { images: annotated, classes: classes.to_vec() }, Attachments::default())
            .await?;
        contents.files.push(("coco.json".into(), reply.blob));
    }
    download::zip(project, task, "-masks.zip", contents).await
}
