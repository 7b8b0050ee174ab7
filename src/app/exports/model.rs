//! The model as a file, and as a web page of its own.

use super::download::{self, ZipContents};
use crate::platform::blobs::Slice;
use crate::platform::browser;
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use leptos::prelude::window;
use textonic::Result;
use textonic::model::EXTENSION;

const EXPORTING_PAGE: &str = "Exporting the page";
const MODULE_FILES: [&str; 3] = ["textonic.js", "textonic_bg.wasm", "textonic.d.ts"];
const CAMERA_SCRIPT: &str = include_str!("../../../www/code/camera.js");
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
    files.push(("camera.js".into(), Slice::of_bytes(CAMERA_SCRIPT.as_bytes())));
    let page = include_str!("kit.html").into();
    let texts = vec![("index.html".into(), page), ("embedded.js".into(), embedded(&files).await?)];
    download::zip(project, task, "-page.zip", ZipContents { texts, files }).await
}

/// A script with the files as data URLs. A page that is opened by a double click may run a plain script beside it,
/// but may neither fetch a file nor import a module.
async fn embedded(files: &[(String, Slice)]) -> Result<String> {
    let mut script =
        String::from("// Copies of the files beside this one, for a page that has no server.\nvar embedded = {\n");
    for (name, file) in files {
        let media_type = match name.rsplit('.').next() {
            Some("js") => "text/javascript",
            Some("wasm") => "application/wasm",
            Some(EXTENSION) => "application/octet-stream",
            _ => continue,
        };
        let bytes: String = file.bytes().await?.into_iter().map(char::from).collect();
        let base64 = window().btoa(&bytes).map_err(browser::js_error)?;
        script += &format!("  \"{name}\": \"data:{media_type};base64,{base64}\",\n");
    }
    Ok(script + "};\n")
}
