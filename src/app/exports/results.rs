//! Masks, and the table of predictions.

use super::download::{self, ZipContents};
use super::rendering::{ExportItem, MaskSource, RenderedItem, Rendering, render};
use crate::platform::blobs::Attachments;
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use crate::stages::library::Library;
use crate::stages::training::TrainedModel;
use leptos::prelude::*;
use textonic::exchange::legend::{COLOURED_LEGEND_NAME, LEGEND_NAME, write_coloured_legend, write_legend};
use textonic::exchange::{coco, predictions};
use textonic::jobs::exporting::{Coco, Product};
use textonic::learn::ranking::Thresholds;
use textonic::project::PartRole;
use textonic::{Result, ensure};

const EXPORTING_MASKS: &str = "Exporting masks";
pub const PRODUCTS_OF_PARTS: [Product; 3] = [Product::Masks, Product::Overlays, Product::Scores];

pub fn predictions(project: OpenProject) {
    model_masks(project, Vec::new());
}

pub fn model_masks(project: OpenProject, products: Vec<Product>) {
    project.tasks.start(EXPORTING_MASKS, async move |task| {
        let model = project.finished_model().await?;
        let library = project.library.require()?;
        let mut items = ExportItem::of_project(project)?;
        if project.document.finds_defects() {
            // What the detector has learned from has no fair score.
            items.retain(|item| matches!(project.document.content.read().part_role(item.id), PartRole::Inspected(_)));
            ensure!(!items.is_empty(), "there are only good images; add some to inspect");
        }
        download_results(project, task, &model, Some(&library), items, &products).await
    });
}

pub fn label_masks(project: OpenProject, products: Vec<Product>) {
    project.tasks.start(EXPORTING_MASKS, async move |task| {
        let mut items = ExportItem::of_project(project)?;
        items.retain(|item| project.document.content.read().layer(item.id).is_some_and(|layer| layer.is_taught()));
        ensure!(!items.is_empty(), "nothing is labelled yet; a suggestion counts once it is accepted");
        let rendered = render(project, task, items, MaskSource::Labels, &products, Thresholds::default()).await?;
        download_masks(project, task, rendered, ZipContents::default()).await
    });
}

/// The model's results for the items: a zip with masks, or with no products just the table. Those of a `library` are
/// the final masks.
pub async fn download_results(
    project: OpenProject,
    task: Task,
    model: &TrainedModel,
    library: Option<&Library>,
    items: Vec<ExportItem>,
    products: &[Product],
) -> Result<()> {
    let source = library.map_or(MaskSource::Model(model, None), |library| MaskSource::Final(model, library));
    let rendered = render(project, task, items, source, products, Thresholds::default()).await?;
    let warning = |RenderedItem { item, outcome, .. }: &RenderedItem| {
        Some(format!("{}: {}", item.entry.title(item.id), outcome.as_ref().ok()?.warning.as_ref()?))
    };
    project.notices.warn_of("result", "may be wrong", rendered.items.iter().filter_map(warning).collect());
    let table = predictions_csv(model, &rendered);
    if products.is_empty() {
        download::text(project, "-predictions.csv", &table);
        return Ok(());
    }
    let contents = ZipContents { texts: vec![("predictions.csv".into(), table)], files: Vec::new() };
    download_masks(project, task, rendered, contents).await
}

fn predictions_csv(model: &TrainedModel, rendered: &Rendering) -> String {
    let header = predictions::header(&model.facts.config, &rendered.classes);
    let row = |one: &RenderedItem| match &one.outcome {
        Ok(done) => done.row.clone(),
        Err(error) => predictions::failed_row(&header, &one.item.entry.title(one.item.id), &error.to_string()),
    };
    download::csv(&header, rendered.items.iter().map(row))
}

/// Adds the rendered files and the legends to `contents`.
async fn download_masks(
    project: OpenProject,
    task: Task,
    Rendering { classes, items }: Rendering,
    mut contents: ZipContents,
) -> Result<()> {
    contents.texts.push((LEGEND_NAME.into(), write_legend(&classes)));
    contents.texts.push((COLOURED_LEGEND_NAME.into(), write_coloured_legend(&classes)));
    let mut annotated = Vec::new();
    for RenderedItem { outcome, pack, .. } in items {
        // A failure has been warned of.
        let Ok(done) = outcome else { continue };
        contents.files.extend(done.files.into_iter().map(|(path, span)| (path, pack.at(span))));
        annotated.extend(done.annotated);
    }
    if !annotated.is_empty() {
        let reply = project.pool.run_for_blob(Coco { images: annotated, classes }, Attachments::default()).await?;
        contents.files.extend(coco::PATHS.map(|path| (path.into(), reply.blob.clone())));
    }
    download::zip(project, task, "-masks.zip", contents).await
}
