//! Reads each form of DATA into a document, as if a person had dropped it on the page.

use crate::args::Unlabelled;
use crate::inputs;
use crate::listing::{self, Item, Listing};
use crate::output::{or_complain, say};
use anyhow::{Context, Result, bail, ensure};
use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use textonic::exchange::archive::ProjectFile;
use textonic::exchange::bundle::{self, Bundle};
use textonic::exchange::mask_classes::{self, PendingMask};
use textonic::features::FeatureConfig;
use textonic::imaging::{self, Header, IntensityRange, Picture, mask::UNLABELLED};
use textonic::labels::{Class, Layer};
use textonic::project::{Document, FileId, ImageEntry, ImageId};

pub struct Dataset {
    pub document: Document,
    originals: Originals,
    /// The file of several pages that was read last, as its pages come one after the other.
    stack: Mutex<Option<(FileId, Arc<Vec<u8>>)>>,
}

enum Originals {
    Files(BTreeMap<FileId, PathBuf>),
    Project(Box<Mutex<ProjectFile<BufReader<File>>>>),
}

struct Surveyed {
    file: FileId,
    headers: Vec<Header>,
    range: Option<IntensityRange>,
    mask: Option<PendingMask>,
}

impl Dataset {
    /// `classes` are those already known, as when the data tests a model.
    pub fn open(data: &Path, unlabelled: Option<Unlabelled>, classes: &[Class]) -> Result<Self> {
        let open = || {
            if data.is_file() && bundle::is_zip(&inputs::read_start(data)) {
                let mut project = ProjectFile::open(Bundle::open(BufReader::new(File::open(data)?))?)?;
                let (_, document) = project.contents()?.parse()?;
                return Ok(Self {
                    document,
                    originals: Originals::Project(Box::new(project.into())),
                    stack: None.into(),
                });
            }
            Self::read(&Listing::of(data)?, unlabelled, classes.to_vec())
        };
        open().with_context(|| data.display().to_string())
    }

    pub fn picture(&self, id: ImageId) -> Result<Picture> {
        let read = || {
            anyhow::Ok(Arc::new(match &self.originals {
                Originals::Files(paths) => inputs::read(&paths[&id.file])?,
                Originals::Project(project) => project.lock().expect("no reader panics").original(id.file)?,
            }))
        };
        let entry = &self.document.images[&id];
        let bytes = if entry.pages == 1 {
            read()?
        } else {
            let mut stack = self.stack.lock().expect("no reader panics");
            let known = stack.take().filter(|(file, _)| *file == id.file);
            stack.insert((id.file, known.map_or_else(read, |(_, bytes)| Ok(bytes))?)).1.clone()
        };
        imaging::decode(&bytes, id.page as usize).with_context(|| entry.title(id))
    }

    fn read(listing: &Listing, unlabelled: Option<Unlabelled>, mut classes: Vec<Class>) -> Result<Self> {
        let surveys = inputs::stream("Reading images", &listing.items, |item| survey(item, listing.has_masks));
        let mut read: Vec<(&Item, Surveyed)> =
            listing.items.iter().zip(surveys).filter_map(|(item, s)| Some((item, or_complain(s)?))).collect();
        ensure!(!read.is_empty(), "no labelled image could be read");
        let (mut matching, mut named) = Default::default();
        if listing.has_masks {
            let legend = listing::legend_near(Path::new(&read[0].0.truth))?;
            let masks = read.iter_mut().filter_map(|(item, one)| Some((item.truth.as_str(), one.mask.as_mut()?)));
            let values = mask_classes::settle_values(masks.collect(), &legend)?;
            ensure!(
                unlabelled.is_some() || !mask_classes::is_ambiguous(&values),
                "the masks hold only 0 and 255, and 255 may be a class or unlabelled; \
                 add --unlabelled none if both are classes, or --unlabelled 255"
            );
            let usual = Some(UNLABELLED.into()).filter(|value| !legend.contains_key(value));
            matching =
                mask_classes::match_values(&values, &legend, unlabelled.map_or(usual, |given| given.0), &mut classes)?;
            for (value, id) in itertools::sorted(&matching).filter(|(value, id)| value.to_string() != id.to_string()) {
                say(format_args!("Mask value {value} is class {id}."));
            }
        } else {
            named = mask_classes::classes_for_names(read.iter().map(|(item, _)| item.truth.as_str()), &mut classes)?;
        }
        let mut document = Document { classes, ..Document::default() };
        let mut disputed = Vec::new();
        for (item, one) in &read {
            for (page, header) in
                one.headers.iter().enumerate().filter(|(page, _)| item.page.is_none_or(|only| only == *page))
            {
                let id = ImageId { file: one.file, page: page as u32 };
                let name = item.path.display().to_string();
                let whole = || Layer::whole(header, named[item.truth.as_str()]);
                let layer = one.mask.as_ref().map_or_else(whole, |mask| mask.resolve(&matching));
                let entry = ImageEntry {
                    name,
                    pages: one.headers.len() as u32,
                    header: header.clone(),
                    group: item.group.clone(),
                    excluded: false,
                };
                let Some(known) = document.labels.get(&id) else {
                    document.images.insert(id, entry);
                    document.labels.insert(id, Arc::new(layer));
                    continue;
                };
                if **known != layer {
                    say(format_args!(
                        "{} and {} are the same image; where their labels differ, neither is used.",
                        document.images[&id].name, entry.name
                    ));
                    disputed.push((id, layer));
                }
            }
        }
        for (id, other) in disputed {
            let agreed = document.labels[&id].combine(&other, |first, second| first.filter(|_| first == second));
            document.labels.insert(id, Arc::new(agreed));
        }

        let range = read.iter().filter_map(|(_, one)| one.range).reduce(IntensityRange::union);
        document.settings.config =
            FeatureConfig { range, ..FeatureConfig::propose(&document.headers(), !listing.has_masks) };
        let paths = read.iter().map(|(item, one)| (one.file, item.path.clone())).collect();
        Ok(Self { document, originals: Originals::Files(paths), stack: None.into() })
    }

    pub fn is_project(&self) -> bool {
        matches!(self.originals, Originals::Project(_))
    }
}

fn survey(item: &Item, has_mask: bool) -> Result<Surveyed> {
    let bytes = inputs::read(&item.path)?;
    let (headers, range) = imaging::survey(&bytes).with_context(|| item.path.display().to_string())?;
    let Some(header) = headers.get(item.page.unwrap_or(0)) else {
        bail!("{} has only {} pages", item.path.display(), headers.len())
    };
    let read_mask = || {
        let mask = PendingMask::decode(&inputs::read(Path::new(&item.truth))?).with_context(|| item.truth.clone())?;
        ensure!(
            item.page.is_some() || headers.len() == 1,
            "{} has several pages; name one, as in stack.tif#2",
            item.path.display()
        );
        mask.check_size(header.width, header.height).with_context(|| item.truth.clone())?;
        Ok(mask)
    };
    let mask = has_mask.then(read_mask).transpose()?;
    Ok(Surveyed { file: FileId::of(&bytes), headers, range, mask })
}
