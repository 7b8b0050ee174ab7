//! Reads each form of DATA into a document, as if a person had dropped it on the page.

use crate::args::Unlabelled;
use crate::inputs;
use crate::listing::{self, Item, Listing};
use crate::output::{or_complain, say};
use anyhow::{Context, Result, bail, ensure};
use std::collections::{BTreeMap, HashMap, HashSet};
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use textonic::exchange::archive::ProjectFile;
use textonic::exchange::bundle::{self, Bundle};
use textonic::exchange::mask_classes::{self, Matching, PendingMask};
use textonic::features::FeatureConfig;
use textonic::imaging::mask::{MaskValue, UNLABELLED};
use textonic::imaging::{self, Header, IntensityRange, Picture};
use textonic::labels::{Class, ClassId, IGNORED, IGNORED_NAME, Layer, find_class};
use textonic::project::{Document, FileId, ImageEntry, ImageId};

pub struct Dataset {
    pub document: Document,
    originals: Originals,
    /// The file of several pages that was read last, as its pages come one after the other.
    stack: Mutex<Option<Stack>>,
}

struct Stack {
    file: FileId,
    bytes: Arc<Vec<u8>>,
}

enum Originals {
    Files(BTreeMap<FileId, PathBuf>),
    Project(Box<Mutex<ProjectFile<BufReader<File>>>>),
}

/// An item whose image, and mask if it has one, could be read.
struct Surveyed<'a> {
    item: &'a Item,
    file: FileId,
    headers: Vec<Header>,
    range: Option<IntensityRange>,
    mask: Option<PendingMask>,
}

/// The class of each value in the masks, or of each label of a whole image.
enum ClassIds<'a> {
    ByMaskValue(Matching),
    ByName(HashMap<&'a str, ClassId>),
}

impl Dataset {
    /// `classes` are those already known, as when the data tests a model.
    pub fn open(data: &Path, unlabelled: Option<Unlabelled>, classes: &[Class]) -> Result<Self> {
        let dataset = if data.is_file() && bundle::is_zip(&inputs::read_start(data)) {
            Self::of_project(data)
        } else {
            Listing::of(data).and_then(|listing| Self::of_listing(&listing, unlabelled, classes.to_vec()))
        };
        dataset.with_context(|| data.display().to_string())
    }

    fn of_project(path: &Path) -> Result<Self> {
        let mut project = ProjectFile::open(Bundle::open(BufReader::new(File::open(path)?))?)?;
        let (_, document) = project.contents()?.parse()?;
        Ok(Self { document, originals: Originals::Project(Box::new(Mutex::new(project))), stack: Mutex::default() })
    }

    fn of_listing(listing: &Listing, unlabelled: Option<Unlabelled>, mut classes: Vec<Class>) -> Result<Self> {
        let items = if listing.has_masks { listing.items.iter().collect() } else { with_classes(listing, &classes)? };
        let surveys = inputs::stream("Reading images", &items, |item| survey(item, listing.has_masks));
        let mut images: Vec<Surveyed> = surveys.filter_map(or_complain).collect();
        ensure!(!images.is_empty(), "no labelled image could be read");
        let class_ids = if listing.has_masks {
            ClassIds::ByMaskValue(match_masks(&mut images, unlabelled, &mut classes)?)
        } else {
            let names = images.iter().map(|image| image.item.truth.as_str());
            ClassIds::ByName(mask_classes::classes_for_names(names, &mut classes)?)
        };

        let mut document = Document { classes, ..Document::default() };
        add_images(&mut document, &images, &class_ids);
        let range = images.iter().filter_map(|image| image.range).reduce(IntensityRange::union);
        document.settings.config =
            FeatureConfig { range, ..FeatureConfig::propose(&document.headers(), !listing.has_masks) };
        let paths = images.iter().map(|image| (image.file, image.item.path.clone())).collect();
        Ok(Self { document, originals: Originals::Files(paths), stack: Mutex::default() })
    }

    pub fn picture(&self, id: ImageId) -> Result<Picture> {
        let entry = &self.document.images[&id];
        let bytes = if entry.pages == 1 { Arc::new(self.read(id.file)?) } else { self.read_stack(id.file)? };
        let decode = if entry.header.is_split { imaging::decode_split } else { imaging::decode };
        decode(&bytes, id.page as usize).with_context(|| entry.title(id))
    }

    fn read(&self, file: FileId) -> Result<Vec<u8>> {
        match &self.originals {
            Originals::Files(paths) => inputs::read(&paths[&file]),
            Originals::Project(project) => Ok(project.lock().expect("no reader panics").original(file)?),
        }
    }

    fn read_stack(&self, file: FileId) -> Result<Arc<Vec<u8>>> {
        let mut last = self.stack.lock().expect("no reader panics");
        if let Some(stack) = &*last
            && stack.file == file
        {
            return Ok(stack.bytes.clone());
        }
        // The last one goes first, so that two large stacks are not held at once.
        *last = None;
        let bytes = Arc::new(self.read(file)?);
        *last = Some(Stack { file, bytes: bytes.clone() });
        Ok(bytes)
    }

    pub fn is_project(&self) -> bool {
        matches!(self.originals, Originals::Project(_))
    }
}

/// The whole images that are not ignored. Too many classes are refused before any image is read.
fn with_classes<'a>(listing: &'a Listing, classes: &[Class]) -> Result<Vec<&'a Item>> {
    let names: HashSet<&str> = listing.items.iter().map(|item| item.truth.as_str()).collect();
    mask_classes::check_class_count(names.iter().copied(), classes)?;
    let marks: Vec<&str> = names.into_iter().filter(|name| find_class(classes, name) == Some(IGNORED)).collect();
    let (ignored, items): (Vec<_>, _) = listing.items.iter().partition(|item| marks.contains(&item.truth.as_str()));
    if !ignored.is_empty() {
        say(format_args!(
            "{} images are labelled \"{IGNORED_NAME}\", which is no class, and are not used.",
            ignored.len()
        ));
    }
    Ok(items)
}

/// Gives each value in the images' masks a class, and says where that is not the class of the same number.
fn match_masks(images: &mut [Surveyed], unlabelled: Option<Unlabelled>, classes: &mut Vec<Class>) -> Result<Matching> {
    let legend = listing::legend_near(Path::new(&images[0].item.truth))?;
    let masks = images.iter_mut().filter_map(|image| Some((image.item.truth.as_str(), image.mask.as_mut()?)));
    let values = mask_classes::settle_values(masks.collect(), &legend)?;
    ensure!(
        unlabelled.is_some() || !mask_classes::is_ambiguous(&values),
        "the masks hold only 0 and 255, and 255 may be a class or unlabelled; \
         add --unlabelled none if both are classes, or --unlabelled 255"
    );
    let unlabelled = match unlabelled {
        Some(Unlabelled(given)) => given,
        None if legend.contains_key(&UNLABELLED.into()) => None,
        None => Some(UNLABELLED.into()),
    };
    let matching = mask_classes::match_values(&values, &legend, unlabelled, classes)?;
    for (&value, &id) in itertools::sorted(&matching) {
        if id == IGNORED {
            say(format_args!("Mask value {value} is named \"{IGNORED_NAME}\", which is no class, and is not used."));
        } else if value != MaskValue::Id(id) {
            say(format_args!("Mask value {value} is class {id}."));
        }
    }
    Ok(matching)
}

/// Adds each page that is listed, with its labels. An image that is listed twice keeps only those that agree.
fn add_images(document: &mut Document, images: &[Surveyed], class_ids: &ClassIds) {
    let mut disputed = Vec::new();
    for image in images {
        for (page, header) in image.headers.iter().enumerate() {
            if image.item.page.is_some_and(|only| only != page) {
                continue;
            }
            let id = ImageId { file: image.file, page: page as u32 };
            let layer = image.labels(header, class_ids);
            match document.labels.get(&id) {
                None => {
                    document.images.insert(id, image.entry(header));
                    document.labels.insert(id, Arc::new(layer));
                }
                Some(known) if **known == layer => {}
                Some(_) => {
                    say(format_args!(
                        "{} and {} are the same image; where their labels differ, neither is used.",
                        document.images[&id].name,
                        image.item.path.display()
                    ));
                    disputed.push((id, layer));
                }
            }
        }
    }
    for (id, other) in disputed {
        let agreed = document.labels[&id].combine(&other, |first, second| if first == second { first } else { None });
        document.labels.insert(id, Arc::new(agreed));
    }
}

impl Surveyed<'_> {
    fn entry(&self, page: &Header) -> ImageEntry {
        ImageEntry {
            name: self.item.path.display().to_string(),
            pages: self.headers.len() as u32,
            header: page.clone(),
            group: self.item.group.clone(),
            excluded: false,
        }
    }

    fn labels(&self, page: &Header, class_ids: &ClassIds) -> Layer {
        match class_ids {
            ClassIds::ByMaskValue(matching) => self.mask.as_ref().expect("surveyed with its mask").resolve(matching),
            ClassIds::ByName(ids) => Layer::whole(page, ids[self.item.truth.as_str()]),
        }
    }
}

fn survey(item: &Item, has_mask: bool) -> Result<Surveyed<'_>> {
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
    Ok(Surveyed { item, file: FileId::of(&bytes), headers, range, mask })
}
