//! Finds out what each incoming file is.

use super::incoming::{Incoming, ProjectFile};
use crate::platform::batches::{BatchSize, Batches};
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::browser;
use crate::platform::notices::Notices;
use crate::platform::pool::Pool;
use crate::platform::tasks::Task;
use crate::project::ImageFile;
use crate::store::originals::Pack;
use leptos::prelude::window;
use textonic::exchange::file_count::check_file_count;
use textonic::exchange::{names, workbook};
use textonic::jobs::importing::{KeepFrame, Probe, Probed, Unpack, Unpacked};
use textonic::{Error, Result, error};

/// Enough rounds for a zip in a zip of images that need the browser, and no more, as a zip can hold itself.
const MAX_ROUNDS: usize = 4;
const BATCH: BatchSize = BatchSize { max_items: 200, max_weight: Probe::BYTES_AT_ONCE };
/// Only deep images are decoded here, and a file of those has at least this many bytes for each pixel.
const MIN_BYTES_PER_PIXEL: u64 = 2;

/// What the files are for, which decides whether pictures are copied.
#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    /// To be kept.
    Adding,
    /// Every image is read once.
    Classifying,
}

#[derive(Default)]
pub struct Sorted {
    pub images: Vec<ImageFile>,
    /// Tables, shapes, notes: whatever is no picture, model or project.
    pub others: Vec<Incoming>,
    pub models: Vec<Incoming>,
    pub projects: Vec<ProjectFile>,
    /// The name of each file that could not be read, and the cause.
    pub errors: Vec<(String, Error)>,
    /// Of all the files, whatever became of them.
    names: Vec<String>,
}

struct ProbedFile {
    file: Incoming,
    outcome: Result<Probed>,
    /// The blob with the copies of its batch.
    pack: Slice,
}

/// Opens zips, and lets the browser decode what only it can. Other files are set aside unread.
pub async fn sort(pool: Pool, task: Task, mut files: Vec<Incoming>, purpose: Purpose) -> Result<Sorted> {
    let mut sorted = Sorted::default();
    for _ in 0..MAX_ROUNDS {
        files.retain(|file| !names::is_clutter(&file.name));
        check_count(&files)?;
        sorted.names.extend(files.iter().map(|file| file.name.clone()));
        // A workbook is a zip too.
        sorted.others.extend(files.extract_if(.., |file| workbook::is_workbook_name(&file.name)));
        let unknown = std::mem::take(&mut files);
        for probed in probe(pool, task, unknown, purpose).await? {
            let name = probed.file.name.clone();
            match sorted.take_by_content(pool.reporting_to(task), probed).await {
                Ok(inner) => files.extend(inner),
                Err(error) => sorted.errors.push((name, error)),
            }
        }
    }
    for file in files {
        sorted.errors.push((file.name, error!("it lies in too many zips; unpack them first")));
    }
    // Notes and the like are expected in a folder, but a file that was chosen by itself deserves an answer.
    let loose = sorted.others.iter().filter(|file| purpose == Purpose::Classifying && !file.name.contains('/'));
    sorted.errors.extend(loose.map(|file| (file.name.clone(), error!("not an image, a zip or a model"))));
    Ok(sorted)
}

/// Refuses too many images before any of them is read. A table may name half of them as masks.
fn check_count(files: &[Incoming]) -> Result<()> {
    let paths: Vec<&str> = files.iter().map(|file| file.name.as_str()).collect();
    check_file_count(&paths, paths.iter().any(|path| names::is_table_name(path)))
}

async fn probe(pool: Pool, task: Task, files: Vec<Incoming>, purpose: Purpose) -> Result<Vec<ProbedFile>> {
    let copies = purpose == Purpose::Adding;
    let largest = files.iter().map(|file| file.bytes.size()).max().unwrap_or(0);
    let probe_batch = async |batch: Vec<Incoming>| {
        let mut attachments = Attachments::default();
        let files = batch.iter().map(|file| (file.name.clone(), attachments.add(&file.bytes))).collect();
        let reply = pool.run_for_blob(Probe { files, copies }, attachments).await?;
        let probed = |(file, outcome)| ProbedFile { file, outcome, pack: reply.blob.clone() };
        Ok(batch.into_iter().zip(reply.output).map(probed).collect())
    };
    let at_once = pool.size_for_images(largest / MIN_BYTES_PER_PIXEL);
    Batches::new(files, BATCH, |file| file.bytes.size()).run(task, "Reading files", at_once, probe_batch).await
}

impl Sorted {
    /// Whether there is nothing in it that could be added.
    pub fn is_empty(&self) -> bool {
        self.images.is_empty() && self.projects.is_empty() && self.others.is_empty() && self.models.is_empty()
    }

    /// Warns of the files that could not be read, in place of whatever was said of any of these files before.
    pub fn report_errors(&mut self, notices: Notices) {
        notices.withdraw_files(self.names.iter().map(String::as_str));
        let lines = self.errors.drain(..).map(|(name, error)| format!("{name}: {error}"));
        notices.warn_of("file", "could not be read", lines.collect());
    }

    /// Keeps a probed file, or returns those that it turns into.
    async fn take_by_content(&mut self, pool: Pool, probed: ProbedFile) -> Result<Vec<Incoming>> {
        let ProbedFile { file, outcome, pack } = probed;
        match outcome? {
            Probed::Image { file: id, copy, mut headers, range } => {
                let (pack, span) = match copy {
                    Some(span) => (pack, span),
                    None => (file.bytes.clone(), file.bytes.span),
                };
                for header in &mut headers {
                    header.taken = header.taken.or(file.modified);
                }
                self.images.push(ImageFile { name: file.name, id, pack, span, headers, range });
            }
            Probed::Model => self.models.push(file),
            Probed::Other => self.others.push(file),
            Probed::NeedsBrowser => return Ok(vec![decode_in_browser(pool, file).await?]),
            Probed::Zip => return self.unpack(pool, file).await,
        }
        Ok(Vec::new())
    }

    async fn unpack(&mut self, pool: Pool, zip: Incoming) -> Result<Vec<Incoming>> {
        let mut attachments = Attachments::default();
        let reply = pool.run_for_blob(Unpack(attachments.add(&zip.bytes)), attachments).await?;
        let mut inner = Vec::new();
        match reply.output {
            Unpacked::Files(entries) => {
                let folder = names::without_extension(&zip.name);
                for (name, span) in entries {
                    match span {
                        Ok(span) => inner.push(Incoming::new(format!("{folder}/{name}"), reply.blob.at(span))),
                        Err(error) => self.errors.push((zip.name.clone(), error)),
                    }
                }
            }
            Unpacked::Project { name, document, files, live } => {
                let live_log = live.into_iter().map(|(path, span)| (path, reply.blob.at(span))).collect();
                let originals = Pack { blob: reply.blob, files };
                self.projects.push(ProjectFile { name, document: *document, originals, live_log });
            }
        }
        Ok(inner)
    }
}

/// The same image as a PNG.
async fn decode_in_browser(pool: Pool, file: Incoming) -> Result<Incoming> {
    let decoding = window().create_image_bitmap_with_blob(&file.bytes.to_blob()).map_err(browser::js_error)?;
    let bitmap = browser::resolve(decoding)
        .await
        .map_err(|_| error!("this browser cannot decode this AVIF or HEIC image; save it as JPEG or PNG"))?;
    let reply = pool.run_for_blob(KeepFrame(Default::default()), Attachments::with_frame(bitmap)).await?;
    Ok(Incoming { bytes: reply.blob, ..file })
}
