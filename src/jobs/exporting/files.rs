//! Jobs that write files into the blob.

use crate::exchange::bundle::BundleWriter;
use crate::exchange::coco::{self, Annotated};
use crate::exchange::feature_table::{self, Captions};
use crate::exchange::table;
use crate::imaging::PixelSize;
use crate::jobs::{Emitter, FeatureStore, Host, Job, Original, Part, Span};
use crate::labels::{Class, PatchRef};
use crate::maps::isomap::Point;
use crate::math::{self, Matrix};
use crate::{Context, Result, imaging, work};
use serde::{Deserialize, Serialize};
use std::io::Write;

/// Features are read this many values at a time, which is 16 MB, so that the whole table is never in memory.
const VALUES_AT_ONCE: usize = 4_000_000;
/// Files that lie side by side are read together, but not across a multiple of this, which bounds each read.
const ZIP_READ_BYTES: u64 = 1 << 22;

/// The features of the samples, or the given coordinates: as a CSV if there are captions, or else as an NPY.
#[derive(Serialize, Deserialize)]
pub struct Features {
    pub store: FeatureStore,
    pub patch_refs: Vec<PatchRef>,
    pub coordinates: Option<Vec<Point>>,
    pub captions: Option<Captions>,
}

impl Job for Features {
    type Output = ();

    fn run(self, host: &dyn Host) -> Result<()> {
        if let Some(points) = &self.coordinates {
            let block = math::matrix(points.concat(), 2);
            return self.write(host, &["map_x".into(), "map_y".into()], [Ok(block)].into_iter());
        }
        let store = self.store.open(host);
        let dims = self.store.config.spec().dims();
        let columns: Vec<String> = (0..dims).map(|column| format!("f{column}")).collect();
        let read = |patch_refs| store.reader().rows(patch_refs, &self.store.config.local_columns());
        self.write(host, &columns, self.patch_refs.chunks(VALUES_AT_ONCE / dims).map(read))
    }
}

impl Features {
    fn write(&self, host: &dyn Host, columns: &[String], blocks: impl Iterator<Item = Result<Matrix>>) -> Result<()> {
        let out = Emitter::buffered(host);
        match &self.captions {
            Some(captions) => feature_table::write(out, captions, &self.patch_refs, columns, blocks),
            None => table::write_npy(out, [self.patch_refs.len(), columns.len()], blocks),
        }
    }
}

/// Joins the annotations that [`Render`](super::Render) made into `coco.json`.
#[derive(Serialize, Deserialize)]
pub struct Coco {
    pub images: Vec<Annotated>,
    pub classes: Vec<Class>,
}

impl Job for Coco {
    type Output = ();

    fn run(self, host: &dyn Host) -> Result<()> {
        host.emit(coco::write(&self.images, &self.classes).as_bytes());
        Ok(())
    }
}

/// Writes pages of stacks as TIFF files of their own, each with the size of its pixels.
#[derive(Serialize, Deserialize)]
pub struct Pages(pub Vec<(Original, Option<PixelSize>)>);

impl Job for Pages {
    /// Where each is in the blob.
    type Output = Vec<Span>;

    fn run(self, host: &dyn Host) -> Result<Vec<Span>> {
        let write = |(original, pixel_size): &(Original, Option<PixelSize>)| {
            Ok(host.emit(&imaging::encode_tiff(&original.picture(host)?, *pixel_size)?))
        };
        self.0.iter().map(write).collect()
    }
}

/// Writes a zip, one file at a time. Both lists are by path.
#[derive(Serialize, Deserialize)]
pub struct Zip {
    pub texts: Vec<(String, String)>,
    pub files: Vec<(String, Part)>,
}

impl Job for Zip {
    type Output = ();

    fn run(self, host: &dyn Host) -> Result<()> {
        let mut zip = BundleWriter::new(Emitter::buffered(host));
        for (path, text) in &self.texts {
            zip.add(path, text.as_bytes())?;
        }
        let mut done = 0;
        for run in self.files.chunk_by(|(_, first), (_, second)| are_read_together(first, second)) {
            work::report("Writing the zip", done, self.files.len());
            let (_, first) = &run[0];
            let (_, last) = &run[run.len() - 1];
            let bytes = host.read(&Part { blob: first.blob, span: first.span.start..last.span.end })?;
            for (path, part) in run {
                let start = (part.span.start - first.span.start) as usize;
                zip.add(path, &bytes[start..][..part.size() as usize])?;
            }
            done += run.len();
        }
        zip.finish()?.flush().about("writing the zip")
    }
}

fn are_read_together(first: &Part, second: &Part) -> bool {
    let are_adjacent = first.blob == second.blob && first.span.end == second.span.start;
    are_adjacent && first.span.start / ZIP_READ_BYTES == second.span.end / ZIP_READ_BYTES
}
