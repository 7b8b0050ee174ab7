//! The labels of whole images: as a table, and as a folder for each class.

use super::download::{self, ZipContents};
use super::rendering::{BATCH, ExportItem};
use crate::platform::batches::Batches;
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use crate::stages::labels::{SampleLabels, accepted_class};
use crate::stages::library::Library;
use crate::stages::predictions::predict;
use leptos::prelude::*;
use textonic::exchange::legend::{COLOURED_LEGEND_NAME, write_coloured_legend};
use textonic::exchange::names;
use textonic::jobs::exporting::Pages;
use textonic::labels::{ClassId, IGNORED};
use textonic::{Result, ensure};

const SORTING: &str = "Sorting images";

struct LabelledItem {
    item: ExportItem,
    /// Its place in the library, which is also its one sample.
    position: usize,
    class: Option<ClassId>,
}

/// Each image that is not ignored, with its label unless that is a suggestion.
fn labelled_items(project: OpenProject, library: &Library, labels: &SampleLabels) -> Result<Vec<LabelledItem>> {
    let labelled = |item: ExportItem| {
        let position = library.position(item.id)?;
        let class = accepted_class(labels.of(position as u32));
        (class != Some(IGNORED)).then_some(LabelledItem { item, position, class })
    };
    Ok(ExportItem::of_project(project)?.into_iter().filter_map(labelled).collect())
}

pub fn table(project: OpenProject) {
    project.tasks.start("Exporting labels", async move |_| {
        let (library, labels) = project.labelled_library().await?;
        let row = |LabelledItem { item, class, .. }| {
            let title = item.entry.title(item.id);
            Some(vec![title, project.document.class_name(class?), item.entry.group.unwrap_or_default()])
        };
        let rows: Vec<_> = labelled_items(project, &library, &labels)?.into_iter().filter_map(row).collect();
        ensure!(!rows.is_empty(), "nothing is labelled yet");
        download::text(project, "-labels.csv", &download::csv(["image", "label", "group"], rows));
        Ok(())
    });
}

/// By the person's label, or else by the model. What that does not know gets a folder of its own.
pub fn sorted_images(project: OpenProject) {
    project.tasks.start(SORTING, async move |task| {
        let model = project.training.finished().await?;
        let library = project.library.require()?;
        let predictions = predict(project.services(), task, &library, &model).await?;
        let labels = project.labels.finished().await?;
        project.library.check_unchanged(&library)?;

        let classes = project.document.classes.get();
        let class_names = classes.iter().map(|class| names::safe_part(&class.name));
        let folders = names::distinct(class_names.chain(["unknown".into()]));
        let items = labelled_items(project, &library, &labels)?;
        let mut stems = Vec::new();
        let mut extensions = Vec::new();
        for LabelledItem { item, position, class } in &items {
            let class = class.or(predictions[*position].known_class());
            let folder = &folders[classes.iter().position(|known| Some(known.id) == class).unwrap_or(classes.len())];
            let name = if is_page(item) { format!("{}.tif", item.stem) } else { item.entry.name.clone() };
            let name = names::safe_part(names::file_name(&name));
            let (stem, extension) = name.split_at(names::without_extension(&name).len());
            stems.push(format!("{folder}/{stem}"));
            extensions.push(extension.to_owned());
        }
        let paths = names::distinct(stems).into_iter().zip(extensions).map(|(stem, extension)| stem + &extension);
        let files = own_files(project, task, items.into_iter().map(|labelled| labelled.item).collect()).await?;
        let texts = vec![(COLOURED_LEGEND_NAME.into(), write_coloured_legend(&classes))];
        let contents = ZipContents { texts, files: paths.zip(files).collect() };
        download::zip(project, task, "-sorted.zip", contents).await
    });
}

fn is_page(item: &ExportItem) -> bool {
    item.entry.pages > 1
}

/// A file for each item: its original, or for a page of a stack a TIFF of that page alone.
async fn own_files(project: OpenProject, task: Task, items: Vec<ExportItem>) -> Result<Vec<Slice>> {
    let write = async |pages: Vec<&ExportItem>| {
        let mut attachments = Attachments::default();
        let page = |item: &ExportItem| (item.original(&mut attachments), item.entry.header.pixel_size);
        let job = Pages(pages.into_iter().map(page).collect());
        let reply = project.pool.run_for_blob(job, attachments).await?;
        Ok(reply.output.into_iter().map(|span| reply.blob.at(span)).collect())
    };
    let batches = Batches::new(items.iter().filter(|item| is_page(item)), BATCH, |item| item.pixels());
    let mut pages = batches.run(task, SORTING, project.pool.size(), write).await?.into_iter();
    Ok(items.iter().filter_map(|item| if is_page(item) { pages.next() } else { Some(item.file.clone()) }).collect())
}
