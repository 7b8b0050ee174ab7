//! Finds out what each incoming file is.

use crate::pipeline::packs;
use crate::platform::activity::Task;
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::{browser, pool};
use crate::widgets::counted;
use leptos::prelude::*;
use textonic::exchange::legend::LEGEND_NAME;
use textonic::exchange::names;
use textonic::imaging::{Header, IntensityRange};
use textonic::jobs::Span;
use textonic::jobs::importing::{KeepFrame, Probe, Probed, Unpack, Unpacked};
use textonic::project::{FileId, ImageEntry, ImageId, MAX_IMAGES};
use textonic::{Result, ensure};

#[derive(Clone)]
pub struct Incoming {
    pub name: String,
    pub bytes: Slice,
    /// Seconds since 1970, for an image that does not say when it was taken.
    pub modified: Option<i64>,
}

pub fn incoming(files: Vec<(String, web_sys::File)>) -> Vec<Incoming> {
    let one = |(name, file): (String, web_sys::File)| Incoming {
        name,
        modified: Some((file.last_modified() / 1000.0) as i64),
        bytes: Slice::whole(file.into()),
    };
    files.into_iter().map(one).collect()
}

/// An image file that has been read, and where its bytes are.
pub struct Found {
    pub name: String,
    pub file: FileId,
    pub pack: Slice,
    pub span: Span,
    pub headers: Vec<Header>,
    pub(super) range: Option<IntensityRange>,
}

impl Found {
    pub fn pages(&self) -> impl Iterator<Item = (ImageId, ImageEntry)> {
        let file = self.file;
        let pages = self.headers.len() as u32;
        (0..).zip(self.headers.iter().cloned()).map(move |(page, header)| {
            (ImageId { file, page }, ImageEntry { name: self.name.clone(), pages, header, ..ImageEntry::default() })
        })
    }
}

impl From<Found> for Incoming {
    fn from(found: Found) -> Self {
        Self { name: found.name, bytes: found.pack.at(found.span), modified: None }
    }
}

/// A project file that has been checked whole. Its originals and its camera log are in the pack.
pub struct Opened {
    pub name: String,
    pub document: textonic::project::Document,
    pub pack: Slice,
    pub files: Vec<(FileId, Span)>,
    pub live: Vec<(String, Span)>,
}

#[derive(Default)]
pub struct Sorted {
    pub images: Vec<Found>,
    pub masks: Vec<Incoming>,
    pub tables: Vec<Incoming>,
    pub legend: Option<Incoming>,
    pub models: Vec<Incoming>,
    pub(super) projects: Vec<Opened>,
    pub errors: Vec<String>,
}

/// Finds out what each file is, opening zips and letting the browser decode what only it can.
/// Files that `is_mask` accepts are set aside unread. Images that are to be kept need `copies`.
pub async fn sort(
    task: Task,
    mut files: Vec<Incoming>,
    copies: bool,
    is_mask: impl Fn(&[Incoming]) -> Vec<bool>,
) -> Result<Sorted> {
    let mut sorted = Sorted::default();
    // Enough rounds for a zip in a zip of images that need the browser, and no more, as a zip can hold itself.
    for _ in 0..4 {
        files.retain(|file| !names::is_clutter(&file.name));
        ensure!(
            files.len() <= 2 * MAX_IMAGES,
            "{} are past the limit of {MAX_IMAGES} images",
            counted(files.len(), "file")
        );
        let are_masks = is_mask(&files);
        let mut unknown = Vec::new();
        for (file, is_mask) in std::mem::take(&mut files).into_iter().zip(are_masks) {
            match () {
                () if names::file_name(&file.name).eq_ignore_ascii_case(LEGEND_NAME) => sorted.legend = Some(file),
                // These come with exported masks, and are no labels.
                () if ["/predictions.csv", "/legend.csv"].iter().any(|name| file.name.ends_with(name)) => {}
                () if names::has_extension(&file.name, &["csv", "tsv"]) => sorted.tables.push(file),
                () if is_mask => sorted.masks.push(file),
                () => unknown.push(file),
            }
        }
        let at_once = packs::at_once(unknown.iter().map(|file| file.bytes.size() / 2).max().unwrap_or(0));
        let probe = async |batch: Vec<Incoming>| {
            let mut attachments = Attachments::default();
            let files = batch.iter().map(|file| (file.name.clone(), attachments.add(&file.bytes))).collect();
            let (results, pack) = pool::run(Probe { files, copies }, attachments, None).await?;
            Ok(batch.into_iter().zip(results).map(|(file, result)| (file, result, pack.clone())).collect::<Vec<_>>())
        };
        let batches = pool::batches(unknown, 200, Probe::BYTES_AT_ONCE, |file| file.bytes.size());
        for (file, result, pack) in
            pool::spread(task, "Reading files", batches, at_once, probe).await?.into_iter().flatten()
        {
            let name = file.name.clone();
            let outcome = async { sorted.take(task, file, result?, pack).await }.await;
            outcome
                .map(|inner| files.extend(inner))
                .unwrap_or_else(|error| sorted.errors.push(format!("{name}: {error}")));
        }
    }
    sorted
        .errors
        .extend(files.iter().map(|file| format!("{}: it lies in too many zips; unpack them first", file.name)));
    Ok(sorted)
}

impl Sorted {
    /// Files a probed file away, and returns those that it turned into.
    async fn take(&mut self, task: Task, file: Incoming, probed: Probed, pack: Slice) -> Result<Vec<Incoming>> {
        let mut attachments = Attachments::default();
        match probed {
            Probed::Image { file: id, copy, mut headers, range } => {
                let (pack, span) =
                    copy.map_or_else(|| (file.bytes.clone(), file.bytes.span.clone()), |span| (pack, span));
                headers.iter_mut().for_each(|header| header.taken = header.taken.or(file.modified));
                self.images.push(Found { name: file.name, file: id, pack, span, headers, range });
            }
            Probed::Model => self.models.push(file),
            // Notes and the like are expected in a folder, but a file that was chosen by itself deserves an answer.
            Probed::Other => {
                ensure!(file.name.contains('/'), "not an image, a zip, a label table, a project or a model")
            }
            Probed::NeedsBrowser => {
                let decoding =
                    window().create_image_bitmap_with_blob(&file.bytes.to_blob()).map_err(browser::explain)?;
                let refused =
                    |_| textonic::error!("this browser cannot decode this AVIF or HEIC image; save it as JPEG or PNG");
                let frame = Attachments::with_frame(browser::settle(decoding).await.map_err(refused)?);
                return Ok(vec![Incoming {
                    bytes: pool::run(KeepFrame(Default::default()), frame, None).await?.1,
                    ..file
                }]);
            }
            Probed::Zip => match pool::run(Unpack(attachments.add(&file.bytes)), attachments, Some(task)).await? {
                (Unpacked::Files(entries), pack) => {
                    let folder = names::without_extension(&file.name);
                    let entry = |(name, span): (String, Result<Span>)| {
                        let span = span.map_err(|error| self.errors.push(format!("{}: {error}", file.name))).ok()?;
                        Some(Incoming { name: format!("{folder}/{name}"), bytes: pack.at(span), modified: None })
                    };
                    return Ok(entries.into_iter().filter_map(entry).collect());
                }
                (Unpacked::Project { contents, files, live }, pack) => {
                    let (name, document) = contents.parse()?;
                    self.projects.push(Opened { name, document, pack, files, live });
                }
            },
        }
        Ok(Vec::new())
    }
}
