//! The steps of an import, in their order.

use super::images::{ImportOptions, add_images};
use super::incoming::Incoming;
use super::masks::{self, READING_MASKS};
use super::names::ImageNames;
use super::sorting::{Purpose, Sorted, sort};
use super::tables;
use crate::actions::navigation::show_tab;
use crate::platform::browser::PickedFile;
use crate::platform::tasks::Task;
use crate::project::{OpenProject, OpenedModel, Tab};
use crate::stages::training::TrainedModel;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::{Context, Result};

pub const ADDING: &str = "Adding files";

/// Finds out what the files are, and changes nothing yet.
pub async fn read(project: OpenProject, task: Task, files: Vec<Incoming>) -> Result<Sorted> {
    let purpose = Purpose::Adding { project_has_images: project.document.has_images() };
    let sorted = sort(project.pool, task, files, purpose).await?;
    if sorted.is_empty() && sorted.errors.is_empty() && project.notices.with(<[_]>::is_empty) {
        project.notices.tell("There were no images in that.");
    }
    Ok(sorted)
}

/// Adds all that was read but project files, which only the workspace can open.
pub async fn add(project: OpenProject, task: Task, mut sorted: Sorted, options: &ImportOptions) -> Result<()> {
    let tables = tables::read(project.pool, &mut sorted).await;
    sorted.report_errors(project.notices);
    let is_whole = if !sorted.masks.is_empty() {
        Some(false)
    } else if tables.iter().any(|file| !file.table.has_masks) {
        Some(true)
    } else {
        None
    };
    let names = add_images(project, sorted.images, options, is_whole)?;
    for file in &tables {
        tables::apply(project, file, &names)?;
    }
    masks::read(project, task, &sorted.masks, sorted.legend, &tables, &names).await?;
    if let Some(model) = sorted.models.pop() {
        open_model(project, model).await?;
    }
    Ok(())
}

/// Reads and adds files that the page has made itself, and that so hold no project.
pub fn add_files(project: OpenProject, title: &'static str, files: Vec<Incoming>, options: ImportOptions) {
    project.tasks.start_essential(title, async move |task| {
        let sorted = read(project, task, files).await?;
        add(project, task, sorted, &options).await
    });
}

/// Takes every picked image as a mask, wherever it is.
pub fn add_masks(project: OpenProject, files: Vec<PickedFile>) {
    project.tasks.start_essential(READING_MASKS, async move |task| {
        let mut sorted = sort(project.pool, task, Incoming::all(files), Purpose::Masks).await?;
        sorted.report_errors(project.notices);
        sorted.masks.extend(sorted.images.into_iter().map(Incoming::from));
        let names = project.document.with_images(ImageNames::of);
        masks::read(project, task, &sorted.masks, sorted.legend, &[], &names).await
    });
}

pub fn open_model_file(project: OpenProject, files: Vec<PickedFile>) {
    if let Some(file) = Incoming::all(files).pop() {
        project.tasks.start("Opening the model", async move |_| open_model(project, file).await);
    }
}

async fn open_model(project: OpenProject, file: Incoming) -> Result<()> {
    let model = TrainedModel::open(project.pool, &file.bytes, Vec::new()).await.about(&file.name)?;
    project.opened_model.set(Some(OpenedModel { name: file.name, model: Arc::new(model), is_repainted: false }));
    // The Results tab can apply it too.
    if !(project.view.is_on(Tab::Results) && project.document.has_images()) {
        show_tab(project, Tab::Live);
    }
    Ok(())
}
