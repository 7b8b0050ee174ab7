//! Everything that leaves the page as a file.

mod map;
mod rendering;
mod results;

pub use map::{Table, map_picture, numbers};
pub use rendering::{Maker, own_sitters, render, sitters};
pub use results::{download_results, labels, masks, predictions, sorted_images};

use crate::pipeline::models::{self};
use crate::platform::activity::{self, Task};
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::{browser, pool};
use crate::state::app;
use crate::store::{originals, projects::session};
use leptos::prelude::*;
use textonic::Result;
use textonic::exchange::archive;
use textonic::exchange::{names, table};
use textonic::jobs::exporting::Zip;

pub fn download(file: &Slice, ending: &str) {
    browser::download(&file.blob, &format!("{}{ending}", names::safe_part(&session().project.read_untracked().name)));
}

pub fn spreadsheet(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    format!("{}{}", table::BYTE_ORDER_MARK, table::csv(rows))
}

pub fn download_table(ending: &str, rows: impl IntoIterator<Item = Vec<String>>) {
    download(&Slice::of_bytes(spreadsheet(rows).as_bytes()), ending);
}

async fn download_zip(
    task: Task,
    ending: &str,
    texts: Vec<(String, String)>,
    files: Vec<(String, Slice)>,
) -> Result<()> {
    let mut attachments = Attachments::default();
    let files = files.into_iter().map(|(path, file)| (path, attachments.add(&file))).collect();
    download(&pool::run(Zip { texts, files }, attachments, Some(task)).await?.1, ending);
    Ok(())
}

pub fn model() {
    activity::start("Exporting the model", async |_| {
        download(&models::finished().await?.file, &format!(".{}", textonic::model::EXTENSION));
        Ok(())
    });
}

pub fn web_kit() {
    activity::start("Exporting the page", async |task| download_kit(task, models::finished().await?.file).await);
}

pub async fn download_kit(task: Task, model: Slice) -> Result<()> {
    let mut files = vec![("model.textonic".to_owned(), model)];
    for name in ["textonic.js", "textonic_bg.wasm", "textonic.d.ts"] {
        files.push((name.into(), Slice::whole(browser::fetch(&format!("api/{name}")).await?)));
    }
    download_zip(task, "-page.zip", vec![("index.html".into(), include_str!("kit.html").into())], files).await
}

pub const BACKUP: &str = "Writing the project file";

pub fn project() {
    activity::start(BACKUP, async |task| {
        let (records, ids) = app().document.with_untracked(|document| (document.records(), document.files()));
        let mut files = ids
            .into_iter()
            .map(|file| Ok((archive::file_path(file), originals::slice(file)?)))
            .collect::<Result<Vec<_>>>()?;
        files.sort_by_cached_key(|(_, file)| file.span.start);
        files.sort_by_cached_key(|(_, file)| file.key);
        files.extend(crate::live::log::entries().await);
        let texts = archive::texts(&session().project.get_untracked().name, &records);
        download_zip(task, &format!(".{}", archive::EXTENSION), texts, files).await
    });
}
