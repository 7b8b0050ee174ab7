//! The model as a file, and as a web page of its own.

use super::download::{self, ZipContents};
use crate::platform::blobs::Slice;
use crate::platform::browser;
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use textonic::Result;
use textonic::model::EXTENSION;

const EXPORTING_PAGE: &str = "Exporting the page";
const MODULE_FILES: [&str; 3] = ["textonic.js", "textonic_bg.wasm", "textonic.d.ts"];
/// The name by which the exported page loads its model.
pub const MODEL_FILE: &str = "model.textonic";

pub fn file(project: OpenProject) {
    project.tasks.start("Exporting the model", async move |_| {
        download::file(project, &format!(".{EXTENSION}"), &project.training.finished().await?.file);
        Ok(())
    });
}

pub fn web_page(project: OpenProject) {
    project.tasks.start(EXPORTING_PAGE, async move |task| {
        download_page(project, task, project.training.finished().await?.file).await
    });
}

/// Of another model than the project's.
pub fn web_page_of(project: OpenProject, model: Slice) {
    project.tasks.start(EXPORTING_PAGE, async move |task| download_page(project, task, model).await);
}

async fn download_page(project: OpenProject, task: Task, model: Slice) -> Result<()> {
    let mut files = vec![(MODEL_FILE.to_owned(), model)];
    for name in MODULE_FILES {
        files.push((name.into(), Slice::whole(browser::fetch(&format!("api/{name}")).await?)));
    }
    let texts = vec![("index.html".into(), include_str!("kit.html").into())];
    download::zip(project, task, "-page.zip", ZipContents { texts, files }).await
}
