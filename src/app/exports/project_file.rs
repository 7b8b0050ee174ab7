//! The project file, and the camera's log by itself.

use super::download::{self, ZipContents};
use crate::project::OpenProject;
use crate::store::live_log;
use leptos::prelude::*;
use textonic::exchange::archive;

pub fn project(project: OpenProject) {
    project.tasks.start_essential("Writing the project file", async move |task| {
        let document = project.document.content.get();
        let mut files = Vec::new();
        for file in document.files() {
            files.push((archive::file_path(file), project.document.original(file)?));
        }
        // Neighbours in one blob are read together.
        files.sort_by_key(|(_, file)| (file.key, file.span.start));
        files.extend(project.live_log.archive_entries().await);
        let texts = archive::texts(&project.store.name(), &document.records());
        download::zip(project, task, &format!(".{}", archive::EXTENSION), ZipContents { texts, files }).await
    });
}

pub fn live_log(project: OpenProject) {
    project.tasks.start("Exporting the log", async move |_| {
        download::text(project, "-log.csv", &download::csv(live_log::COLUMNS, project.live_log.rows().await?));
        Ok(())
    });
}
