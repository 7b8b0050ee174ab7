//! Masks, and the table of predictions.

use super::download::{self, ZipContents};
use super::rendering::{ExportItem, MaskSource, RenderOptions, RenderedItem, Rendering, render};
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use crate::stages::training::TrainedModel;
use leptos::prelude::*;
use textonic::exchange::legend::{COLOURED_LEGEND_NAME, LEGEND_NAME, write_coloured_legend, write_legend};
use textonic::exchange::{coco, measurements, predictions};
use textonic::jobs::exporting::{Coco, Product, Rendered};
use textonic::labels::Class;
use textonic::project::PartRole;
use textonic::{Error, Result, ensure};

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
        let source = MaskSource::Final(&model, &library);
        let rendering = render(project, task, items, source, RenderOptions::of(&products)).await?;
        let results = Results::new(Some(&model), rendering, Vec::new());
        results.warn_of_doubts(project);
        results.download(project, task).await
    });
}

pub fn label_masks(project: OpenProject, products: Vec<Product>) {
    project.tasks.start(EXPORTING_MASKS, async move |task| {
        ensure!(
            !products.contains(&Product::Probabilities),
            "labels have no probabilities; make those from the result"
        );
        let mut items = ExportItem::of_project(project)?;
        items.retain(|item| project.document.content.read().layer(item.id).is_some_and(|layer| layer.is_taught()));
        ensure!(!items.is_empty(), "nothing is labelled yet; a suggestion counts once it is accepted");
        let rendering = render(project, task, items, MaskSource::Labels, RenderOptions::of(&products)).await?;
        Results::new(None, rendering, Vec::new()).download(project, task).await
    });
}

pub struct ResultRow {
    pub title: String,
    /// With the blob that its files are in.
    pub outcome: Result<(Rendered, Slice)>,
}

/// What became of some images, by name.
pub struct Results {
    /// That of `predictions.csv`, which labels alone do not have.
    header: Option<Vec<String>>,
    pub classes: Vec<Class>,
    pub rows: Vec<ResultRow>,
}

impl Results {
    /// `unread` has the name of each file that gave no image, and the cause.
    pub fn new(model: Option<&TrainedModel>, rendering: Rendering, unread: Vec<(String, Error)>) -> Self {
        let row = |RenderedItem { item, outcome, pack }| ResultRow {
            title: item.entry.title(item.id),
            outcome: outcome.map(|done| (done, pack)),
        };
        let mut rows: Vec<ResultRow> = rendering.items.into_iter().map(row).collect();
        for (title, error) in unread {
            rows.insert(rows.partition_point(|row| row.title < title), ResultRow { title, outcome: Err(error) });
        }
        let header = model.map(|model| predictions::header(&model.facts.config, &rendering.classes));
        Self { header, classes: rendering.classes, rows }
    }

    pub fn warn_of_doubts(&self, project: OpenProject) {
        let warning =
            |row: &ResultRow| Some(format!("{}: {}", row.title, row.outcome.as_ref().ok()?.0.warning.as_ref()?));
        project.notices.warn_of("result", "may be wrong", self.rows.iter().filter_map(warning).collect());
    }

    fn predictions(&self) -> Option<String> {
        let header = self.header.as_ref()?;
        let row = |row: &ResultRow| match &row.outcome {
            Ok((done, _)) => done.row.clone(),
            Err(error) => predictions::failed_row(header, &row.title, &error.to_string()),
        };
        Some(download::csv(header, self.rows.iter().map(row)))
    }

    /// A zip with the files, the legends and the tables, or without any files just the table of predictions.
    pub async fn download(&self, project: OpenProject, task: Task) -> Result<()> {
        let mut contents = ZipContents::default();
        let mut annotated = Vec::new();
        let mut object_rows = Vec::new();
        let mut area_rows = Vec::new();
        // A failure has been warned of.
        for (done, pack) in self.rows.iter().filter_map(|row| row.outcome.as_ref().ok()) {
            contents.files.extend(done.files.iter().map(|(path, span)| (path.clone(), pack.at(span.clone()))));
            annotated.extend(done.annotated.clone());
            object_rows.extend(done.object_rows.clone().map(|span| pack.at(span)));
            area_rows.extend(done.area_rows.iter().cloned());
        }
        let predictions = self.predictions();
        if let Some(table) = predictions.as_ref().filter(|_| contents.files.is_empty() && annotated.is_empty()) {
            download::text(project, "-predictions.csv", table);
            return Ok(());
        }
        contents.texts.extend(predictions.map(|table| ("predictions.csv".into(), table)));
        contents.texts.push((LEGEND_NAME.into(), write_legend(&self.classes)));
        contents.texts.push((COLOURED_LEGEND_NAME.into(), write_coloured_legend(&self.classes)));
        if !object_rows.is_empty() {
            contents
                .texts
                .push((measurements::AREAS_NAME.into(), download::csv(measurements::areas_header(), area_rows)));
            contents.files.push((measurements::OBJECTS_NAME.into(), download::objects_table(&object_rows)));
        }
        if !annotated.is_empty() {
            let job = Coco { images: annotated, classes: self.classes.clone() };
            let reply = project.pool.run_for_blob(job, Attachments::default()).await?;
            contents.files.extend(coco::PATHS.map(|path| (path.into(), reply.blob.clone())));
        }
        download::zip(project, task, "-masks.zip", contents).await
    }
}
