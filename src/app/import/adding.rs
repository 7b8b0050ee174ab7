//! The steps of an import, in their order.

use super::images::{ImportOptions, NewImages};
use super::incoming::Incoming;
use super::planned::{MaskUse, carry_out};
use super::planning::offer;
use super::sorting::{Purpose, Sorted, sort};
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
    let sorted = sort(project.pool, task, files, Purpose::Adding).await?;
    if sorted.is_empty() && sorted.errors.is_empty() && project.notices.with(<[_]>::is_empty) {
        project.notices.tell("There were no images in that.");
    }
    Ok(sorted)
}

/// Adds all that was read but project files, which only the workspace can open.
pub async fn add(project: OpenProject, task: Task, mut sorted: Sorted) -> Result<()> {
    sorted.report_errors(project.notices);
    let model = sorted.models.pop();
    offer(project, task, sorted, false).await?;
    if let Some(model) = model {
        open_model(project, model).await?;
    }
    Ok(())
}

/// Reads and adds images that the page has made itself, and that so need no plan.
pub fn add_files(project: OpenProject, title: &'static str, files: Vec<Incoming>, options: ImportOptions) {
    project.tasks.start_essential(title, async move |task| {
        let mut sorted = read(project, task, files).await?;
        sorted.report_errors(project.notices);
        NewImages::try_on(project, sorted.images, &options, None)?.commit(project, None, Vec::new());
        Ok(())
    });
}

/// Reads and adds a data set that the page has made itself, whose plan needs no confirming.
pub fn add_data_set(project: OpenProject, title: &'static str, files: Vec<Incoming>) {
    project.tasks.start_essential(title, async move |task| {
        offer(project, task, read(project, task, files).await?, false).await?;
        let pending = project.pending_import.write().take();
        pending.map_or(Ok(()), |shown| carry_out(project, &shown.0, &MaskUse::default()))
    });
}

/// Takes no picked picture for an image, wherever it is.
pub fn add_masks(project: OpenProject, files: Vec<PickedFile>) {
    project.tasks.start_essential(ADDING, async move |task| {
        let mut sorted = sort(project.pool, task, Incoming::all(files), Purpose::Adding).await?;
        sorted.report_errors(project.notices);
        offer(project, task, sorted, true).await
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
