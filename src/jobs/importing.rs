//! Jobs that read what a person drops on the page.

use super::{Host, Job, Original, Part, PartReader, Span, encode, store};
use crate::exchange::archive::{Contents, ProjectFile};
use crate::exchange::bundle::{Bundle, check_file_size};
use crate::exchange::label_table::LabelTable;
use crate::exchange::legend::{self, Legend};
use crate::exchange::mask_classes::PendingMask;
use crate::exchange::names;
use crate::features::{FeatureConfig, Purpose};
use crate::imaging::{self, Header, IntensityRange, synthetic::Paper};
use crate::model::Model;
use crate::project::FileId;
use crate::{Result, exchange, work};
use serde::{Deserialize, Serialize};

/// Tells what each file is.
#[derive(Serialize, Deserialize)]
pub struct Probe {
    pub files: Vec<(String, Part)>,
    /// Whether the images go back in the blob, as a copy that no longer depends on the disk.
    pub copies: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Probed {
    Image {
        file: FileId,
        copy: Option<Span>,
        headers: Vec<Header>,
        range: Option<IntensityRange>,
    },
    NeedsBrowser,
    Zip,
    Model,
    /// Neither an image by its content, nor by its name.
    Other,
}

impl Job for Probe {
    type Output = Vec<Result<Probed>>;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        let parts: Vec<&Part> = self.files.iter().map(|(_, part)| part).collect();
        let are_small = parts.iter().map(|part| part.size()).sum::<u64>() <= Self::BYTES_AT_ONCE;
        // One unreadable file fails the joint read, and reading them singly then tells which.
        let joined = are_small.then(|| host.read_joined(&parts).ok()).flatten();
        let mut rest = joined.as_deref();
        let probe_next = |(name, part): &(String, Part)| match rest.as_mut() {
            Some(rest) => self.probe(host, name, part, rest.split_off(..part.size() as usize).unwrap_or_default()),
            None => {
                let span = part.span.start..part.span.start + part.size().min(Self::BYTES_AT_ONCE);
                self.probe(host, name, part, &host.read(&Part { span, ..*part })?)
            }
        };
        Ok(self.files.iter().map(probe_next).collect())
    }
}

impl Probe {
    pub const BYTES_AT_ONCE: u64 = 6_000_000;

    /// `start` is the beginning of the part, or all of it.
    fn probe(&self, host: &dyn Host, name: &str, part: &Part, start: &[u8]) -> Result<Probed> {
        Ok(match start {
            _ if exchange::bundle::is_zip(start) => Probed::Zip,
            _ if Model::is_file(start) => Probed::Model,
            _ if imaging::needs_browser(start) => Probed::NeedsBrowser,
            _ if !imaging::is_image(&start[..start.len().min(32)]) && !imaging::is_image_name(name) => Probed::Other,
            _ => {
                let rest_too = (part.size() > start.len() as u64).then(|| read_whole(host, part)).transpose()?;
                let bytes = rest_too.as_deref().unwrap_or(start);
                let (headers, range) = imaging::survey(bytes)?;
                Probed::Image { file: FileId::of(bytes), copy: self.copies.then(|| host.emit(bytes)), headers, range }
            }
        })
    }
}

/// Unpacks a zip into the blob.
#[derive(Serialize, Deserialize)]
pub struct Unpack(pub Part);

#[derive(Serialize, Deserialize)]
pub enum Unpacked {
    Project { contents: Contents, files: Vec<(FileId, Span)>, live: Vec<(String, Span)> },
    Files(Vec<(String, Result<Span>)>),
}

impl Job for Unpack {
    type Output = Unpacked;

    fn run(self, host: &dyn Host) -> Result<Unpacked> {
        let mut bundle =
            Bundle::open(std::io::BufReader::with_capacity(1 << 16, PartReader { host, part: self.0, position: 0 }))?;
        if !ProjectFile::is_in(&bundle) {
            let names: Vec<String> = bundle.names().into_iter().filter(|name| !names::is_clutter(name)).collect();
            let unpack = |(index, name): (usize, &String)| {
                work::report("Unpacking", index, names.len());
                (name.replace('\\', "/"), bundle.read(name).map(|bytes| host.emit(&bytes)))
            };
            return Ok(Unpacked::Files(names.iter().enumerate().map(unpack).collect()));
        }
        let mut project = ProjectFile::open(bundle)?;
        let contents = project.contents()?;
        let ids = &contents.files;
        let copy = |(index, &file): (usize, &FileId)| {
            work::report("Opening the project", index, ids.len());
            Ok((file, host.emit(&project.original(file)?)))
        };
        let files = ids.iter().enumerate().map(copy).collect::<Result<_>>()?;
        let live = project
            .live_entries()
            .map(|entry| entry.map(|(path, bytes)| (path, host.emit(&bytes))))
            .collect::<Result<_>>()?;
        Ok(Unpacked::Project { contents, files, live })
    }
}

/// Makes a pack: the descriptions of some images, and after them all, a JPEG of each to show.
#[derive(Serialize, Deserialize)]
pub struct ExtractFeatures {
    pub config: FeatureConfig,
    /// Each with its earlier preview, if that is worth reading instead of making it again.
    pub images: Vec<(Original, Option<Part>)>,
    pub previews: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Extracted {
    pub image_features: Span,
    pub preview: Span,
}

impl Job for ExtractFeatures {
    type Output = Vec<Result<Extracted>>;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        let describe = |(original, earlier): &(Original, Option<Part>)| {
            let picture = store::picture(host, original)?;
            let image_features = self.config.extract(&picture, Purpose::Both)?;
            // Large enough for a screen, and for every patch to stay recognisable.
            let grid = image_features.layout.grid;
            let side = if grid.count() == 1 { 640 } else { (16 * grid.cols().max(grid.rows())).clamp(1024, 4096) };
            let long = picture.width.max(picture.height);
            let is_as_large = |jpeg: &Vec<u8>| {
                imaging::headers(jpeg).is_ok_and(|pages| pages[0].width.max(pages[0].height) >= side.min(long))
            };
            let earlier = || earlier.as_ref().and_then(|part| host.read(part).ok()).filter(is_as_large);
            let preview = || earlier().map_or_else(|| imaging::encode_jpeg(&picture.shrunk_for(long, side)), Ok);
            let preview = if self.previews { preview()? } else { Vec::new() };
            Ok((host.emit(&encode(&image_features)), preview))
        };
        let described: Vec<Result<_>> = self.images.iter().map(describe).collect();
        Ok(described
            .into_iter()
            .map(|one| one.map(|(image_features, jpeg)| Extracted { image_features, preview: host.emit(&jpeg) }))
            .collect())
    }
}

fn read_whole(host: &dyn Host, part: &Part) -> Result<Vec<u8>> {
    check_file_size(part.size())?;
    host.read(part)
}

fn read_text(host: &dyn Host, part: &Part) -> Result<String> {
    check_file_size(part.size())?;
    crate::text::checked(host.read_text(part)?)
}

#[derive(Serialize, Deserialize)]
pub struct ReadMasks(pub Vec<Part>);

impl Job for ReadMasks {
    type Output = Vec<Result<PendingMask>>;

    fn run(self, host: &dyn Host) -> Result<Self::Output> {
        Ok(self.0.iter().map(|part| PendingMask::decode(&read_whole(host, part)?)).collect())
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadTable(pub Part);

impl Job for ReadTable {
    type Output = LabelTable;

    fn run(self, host: &dyn Host) -> Result<LabelTable> {
        LabelTable::parse(&read_text(host, &self.0)?)
    }
}

#[derive(Serialize, Deserialize)]
pub struct ReadLegend(pub Part);

impl Job for ReadLegend {
    type Output = Legend;

    fn run(self, host: &dyn Host) -> Result<Legend> {
        legend::parse_legend(&read_text(host, &self.0)?)
    }
}

/// Saves the attached frame as a PNG, which holds exactly the pixels that classifying the frame would see.
#[derive(Serialize, Deserialize)]
pub struct KeepFrame(pub super::preview::Framing);

impl Job for KeepFrame {
    type Output = ();

    fn run(self, host: &dyn Host) -> Result<()> {
        host.emit(&imaging::encode_png(&self.0.take(host)?, None)?);
        Ok(())
    }
}

/// Draws sheets of simulated paper as PNGs.
#[derive(Serialize, Deserialize)]
pub struct MakePaper(pub Vec<Paper>);

impl Job for MakePaper {
    type Output = Vec<Span>;

    fn run(self, host: &dyn Host) -> Result<Vec<Span>> {
        work::try_map("Making paper", self.0.len(), |index| {
            Ok(host.emit(&imaging::encode_png(&self.0[index].picture(), None)?))
        })
    }
}
