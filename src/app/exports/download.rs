//! Hands files, tables and zips to the browser, named after the project.

use crate::platform::blobs::{Attachments, Slice};
use crate::platform::browser;
use crate::platform::tasks::Task;
use crate::project::OpenProject;
use textonic::Result;
use textonic::exchange::{measurements, names, table};
use textonic::jobs::exporting::Zip;

pub fn file_name(project: OpenProject, ending: &str) -> String {
    format!("{}{ending}", names::safe_part(&project.store.name()))
}

pub fn file(project: OpenProject, ending: &str, file: &Slice) {
    browser::download(&file.to_blob(), &file_name(project, ending));
}

pub fn text(project: OpenProject, ending: &str, text: &str) {
    file(project, ending, &Slice::of_bytes(text.as_bytes()));
}

/// A CSV that spreadsheets read as UTF-8.
pub fn csv(header: impl IntoIterator<Item = impl Into<String>>, rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let header: Vec<String> = header.into_iter().map(Into::into).collect();
    format!("{}{}", table::BYTE_ORDER_MARK, table::csv([header].into_iter().chain(rows)))
}

/// `objects.csv`, from the rows of each image.
pub fn objects_table(rows: &[Slice]) -> Slice {
    let header = Slice::of_bytes((table::BYTE_ORDER_MARK.to_owned() + &measurements::objects_header()).as_bytes());
    Slice::joined(&Vec::from_iter([&header].into_iter().chain(rows).map(Slice::to_blob)))
}

/// What goes into a zip, by path.
#[derive(Default)]
pub struct ZipContents {
    pub texts: Vec<(String, String)>,
    pub files: Vec<(String, Slice)>,
}

pub async fn zip(project: OpenProject, task: Task, ending: &str, contents: ZipContents) -> Result<()> {
    let mut attachments = Attachments::default();
    let files = contents.files.into_iter().map(|(path, file)| (path, attachments.add(&file))).collect();
    let reply = project.pool.reporting_to(task).run_for_blob(Zip { texts: contents.texts, files }, attachments).await?;
    file(project, ending, &reply.blob);
    Ok(())
}
