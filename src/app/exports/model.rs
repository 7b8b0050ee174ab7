//! The model as a file, and as a web page of its own.

use super::download::{self, ZipContents};
use crate::platform::blobs::Slice;
use crate::platform::browser;
use crate::platform::network::LICENCE_FILE;
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use crate::stages::training::TrainedModel;
use std::sync::Arc;
use textonic::Result;
use textonic::features::pretrained::WEIGHTS_FILE;
use textonic::model::EXTENSION;

const EXPORTING_PAGE: &str = "Exporting the page";
const MODULE_FILES: [&str; 3] = ["textonic.js", "textonic_bg.wasm", "textonic.d.ts"];
const CAMERA_SCRIPT: &str = include_str!("../../../www/code/camera.js");
/// The name by which the exported page loads its model.
pub const MODEL_FILE: &str = "model.textonic";

pub fn file(project: OpenProject) {
    project.tasks.start("Exporting the model", async move |_| {
        download::file(project, &format!(".{EXTENSION}"), &project.finished_model().await?.file);
        Ok(())
    });
}

pub fn web_page(project: OpenProject) {
    project
        .tasks
        .start(EXPORTING_PAGE, async move |task| download_page(project, task, &project.finished_model().await?).await);
}

/// Of another model than the project's.
pub fn web_page_of(project: OpenProject, model: Arc<TrainedModel>) {
    project.tasks.start(EXPORTING_PAGE, async move |task| download_page(project, task, &model).await);
}

async fn download_page(project: OpenProject, task: Task, model: &TrainedModel) -> Result<()> {
    let mut files = vec![(MODEL_FILE.to_owned(), model.file.clone())];
    let mut names = Vec::from(MODULE_FILES);
    if model.facts.config.uses_network() {
        files.push((WEIGHTS_FILE.into(), project.network.weights(task).await?));
        names.push(LICENCE_FILE);
    }
    for name in names {
        files.push((name.into(), Slice::whole(browser::fetch(&format!("api/{name}")).await?)));
    }
    files.push(("camera.js".into(), Slice::of_bytes(CAMERA_SCRIPT.as_bytes())));
    files.push(("embedded.js".into(), embedded(&files).await?));
    let texts = vec![("index.html".into(), include_str!("kit.html").replace("WEIGHTS_FILE", WEIGHTS_FILE))];
    download::zip(project, task, "-page.zip", ZipContents { texts, files }).await
}

/// A script with the files as data URLs. A page that is opened by a double click may run a plain script beside it,
/// but may neither fetch a file nor import a module.
async fn embedded(files: &[(String, Slice)]) -> Result<Slice> {
    let text = |text: &str| Slice::of_bytes(text.as_bytes()).blob;
    let mut script =
        vec![text("// Copies of the files beside this one, for a page that has no server.\nvar embedded = {\n")];
    for (name, file) in files {
        let media_type = match name.rsplit('.').next() {
            Some("js") => "text/javascript",
            Some("wasm") => "application/wasm",
            Some(EXTENSION) => "application/octet-stream",
            _ if name == WEIGHTS_FILE => "application/octet-stream",
            _ => continue,
        };
        let address = browser::data_url(&file.to_blob(), media_type).await?;
        script.extend([text(&format!("  \"{name}\": \"")), address, text("\",\n")]);
    }
    script.push(text("};\n"));
    Ok(Slice::joined(&script))
}
