//! The document, and the edit: the only way in which it changes.

use super::{DefectSettings, SpotCheck};
use crate::imaging::{Framing, Header};
use crate::labels::{Class, ClassId, Layer};
use crate::learn::evaluation::TestSplit;
use crate::measure::{Calibration, Geometry, ObjectSettings};
use crate::train::{MapSettings, PaintedMap, TrainingSpec};

use crate::features::FeatureConfig;
use crate::labels::Layout;
use crate::train::{LabelledImage, TrainingOptions};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

pub const MAX_IMAGES: usize = 200_000;
/// More than any file has pages, so that its pages follow each other within its own time.
const MOMENTS_PER_FILE: i64 = 100_000;

/// The 128-bit XXH3 hash of a file's bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct FileId(pub u128);

impl FileId {
    pub fn of(bytes: &[u8]) -> Self {
        Self(xxhash_rust::xxh3::xxh3_128(bytes))
    }

    pub fn from_hex(digits: &str) -> Option<Self> {
        u128::from_str_radix(digits, 16).ok().map(Self)
    }
}

impl std::fmt::Display for FileId {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{:032x}", self.0)
    }
}

/// Sorting by this gives an order that depends on no name and on no order of arrival.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ImageId {
    pub file: FileId,
    pub page: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ImageEntry {
    /// The path as it was dropped, with `/` between folders.
    pub name: String,
    /// How many pages its file has.
    pub pages: u32,
    pub header: Header,
    /// A recording or a specimen, which no evaluation splits. Without one, the file is the group.
    pub group: Option<String>,
    pub excluded: bool,
    /// The pixel size that the person gave it, which overrules its file.
    pub calibration: Option<Calibration>,
}

impl ImageEntry {
    pub fn folder(&self) -> &str {
        self.name.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    /// The name, with the page where its file has several.
    pub fn title(&self, id: ImageId) -> String {
        image_title(&self.name, (self.pages > 1).then_some(id.page as usize))
    }
}

/// How tables name an image, or a page of one. `page` counts from 0.
pub fn image_title(name: &str, page: Option<usize>) -> String {
    page.map_or_else(|| name.to_owned(), |page| format!("{name}#{}", page + 1))
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    pub config: FeatureConfig,
    pub training: TrainingOptions,
    pub map: MapSettings,
    /// For the images that have no pixel size of their own.
    pub default_calibration: Option<Calibration>,
    /// Of the camera. Training does not depend on it: the model takes it on as it leaves the project.
    pub framing: Framing,
    /// One as grey, or three as red, green and blue. With none, the first of them. It does not touch the features.
    pub shown_channels: Vec<usize>,
    pub defects: DefectSettings,
    pub objects: ObjectSettings,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Document {
    pub settings: Settings,
    pub classes: Vec<Class>,
    pub images: BTreeMap<ImageId, ImageEntry>,
    pub labels: BTreeMap<ImageId, Arc<Layer>>,
    /// For images that have labels by the patch, which these must not replace: their label as a whole, or a blank.
    pub whole_labels: BTreeMap<ImageId, Arc<Layer>>,
    /// Masks to compare with, which are never trained on.
    pub truths: BTreeMap<ImageId, Arc<Layer>>,
    pub painted: Option<PaintedMap>,
    pub spot_check: Option<SpotCheck>,
}

/// The new value of one part of the document. It is also the unit that is saved.
#[derive(Clone, Debug, PartialEq)]
pub enum Record {
    Settings(Box<Settings>),
    Classes(Vec<Class>),
    Image(ImageId, Option<Box<ImageEntry>>),
    Labels(ImageId, Option<Arc<Layer>>),
    WholeLabel(ImageId, Option<Arc<Layer>>),
    Truth(ImageId, Option<Arc<Layer>>),
    Painted(Option<Box<PaintedMap>>),
    SpotCheck(Option<SpotCheck>),
}

/// One gesture, and one undo step.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Edit {
    pub title: String,
    pub records: Vec<Record>,
}

impl Edit {
    pub fn new(title: impl Into<String>, records: impl IntoIterator<Item = Record>) -> Self {
        Self { title: title.into(), records: records.into_iter().collect() }
    }
}

impl Document {
    pub fn from_records(records: impl IntoIterator<Item = Record>) -> Self {
        let mut document = Self::default();
        for record in records {
            document.replace(record);
        }
        document
    }

    pub fn records(&self) -> Vec<Record> {
        let mut records = vec![Record::Settings(self.settings.clone().into()), Record::Classes(self.classes.clone())];
        records.extend(self.images.iter().map(|(&id, entry)| Record::Image(id, Some(Box::new(entry.clone())))));
        records.extend(self.labels.iter().map(|(&id, layer)| Record::Labels(id, Some(layer.clone()))));
        records.extend(self.whole_labels.iter().map(|(&id, layer)| Record::WholeLabel(id, Some(layer.clone()))));
        records.extend(self.truths.iter().map(|(&id, layer)| Record::Truth(id, Some(layer.clone()))));
        records.extend(self.painted.clone().map(|painted| Record::Painted(Some(painted.into()))));
        records.extend(self.spot_check.clone().map(|check| Record::SpotCheck(Some(check))));
        records
    }

    /// Makes the edit, and returns the one that takes it back. What changed nothing is left out of that.
    pub fn apply(&mut self, edit: &Edit) -> Edit {
        let mut records = Vec::new();
        for record in &edit.records {
            let old = self.replace(record.clone());
            if old != *record {
                records.push(old);
            }
        }
        records.reverse();
        Edit { title: edit.title.clone(), records }
    }

    fn replace(&mut self, record: Record) -> Record {
        fn put<T>(map: &mut BTreeMap<ImageId, T>, id: ImageId, value: Option<T>) -> Option<T> {
            match value {
                Some(value) => map.insert(id, value),
                None => map.remove(&id),
            }
        }
        match record {
            Record::Settings(new) => Record::Settings(std::mem::replace(&mut self.settings, *new).into()),
            Record::Classes(new) => Record::Classes(std::mem::replace(&mut self.classes, new)),
            Record::Image(id, entry) => {
                Record::Image(id, put(&mut self.images, id, entry.map(|entry| *entry)).map(Box::new))
            }
            Record::Labels(id, layer) => Record::Labels(id, put(&mut self.labels, id, layer)),
            Record::WholeLabel(id, layer) => Record::WholeLabel(id, put(&mut self.whole_labels, id, layer)),
            Record::SpotCheck(new) => Record::SpotCheck(std::mem::replace(&mut self.spot_check, new)),
            Record::Truth(id, layer) => Record::Truth(id, put(&mut self.truths, id, layer)),
            Record::Painted(new) => {
                Record::Painted(std::mem::replace(&mut self.painted, new.map(|map| *map)).map(Box::new))
            }
        }
    }

    pub fn class(&self, id: ClassId) -> Option<&Class> {
        self.classes.iter().find(|class| class.id == id)
    }

    /// The images that take part, in their canonical order.
    pub fn included(&self) -> impl Iterator<Item = (ImageId, &ImageEntry)> {
        self.images.iter().filter(|(_, entry)| !entry.excluded).map(|(&id, entry)| (id, entry))
    }

    /// Each once, in rising order.
    pub fn files(&self) -> Vec<FileId> {
        itertools::Itertools::dedup(self.images.keys().map(|id| id.file)).collect()
    }

    pub fn headers(&self) -> Vec<&Header> {
        self.images.values().map(|entry| &entry.header).collect()
    }

    /// The one that the image was given, or else what its file states, or else the default.
    pub fn calibration(&self, entry: &ImageEntry) -> Option<Calibration> {
        entry.calibration.or_else(|| Calibration::of(&entry.header)).or(self.settings.default_calibration)
    }

    pub fn geometry(&self, entry: &ImageEntry) -> Geometry {
        let georeference = entry.header.georeference.clone();
        Geometry { area: self.layout(entry).area, calibration: self.calibration(entry), georeference }
    }

    pub fn layout(&self, entry: &ImageEntry) -> Layout {
        self.settings.config.layout(entry.header.width, entry.header.height)
    }

    /// The image's labels for the kind of sample that the project now has.
    pub fn layer(&self, id: ImageId) -> Option<&Arc<Layer>> {
        self.whole_labels.get(&id).filter(|_| self.settings.config.unit.is_image()).or_else(|| self.labels.get(&id))
    }

    /// The painted map, if it is in the features now chosen and has a class on it.
    pub fn active_painting(&self) -> Option<&PaintedMap> {
        self.painted.as_ref().filter(|map| map.is_in(&self.settings.config) && map.classes.iter().any(Option::is_some))
    }

    /// The features of the model. A painted map is the classifier in its own, which may lack the network.
    pub fn training_config(&self) -> FeatureConfig {
        let is_fast = self.active_painting().is_some_and(|map| !map.is_superseded && !map.config.uses_network());
        if is_fast { self.settings.config.fast() } else { self.settings.config.clone() }
    }

    /// Whether a painted map stands in for missing labels, so that unlabelled images teach too.
    pub fn is_filled_by_painting(&self) -> bool {
        self.active_painting().is_some_and(|map| map.is_superseded)
    }

    /// What a model is trained from.
    pub fn training_spec(&self) -> TrainingSpec {
        let is_filled = self.is_filled_by_painting();
        let layer = |id, header: &Header| {
            let is_open = is_filled && !self.truths.contains_key(&id);
            let blank = || is_open.then(|| Arc::new(Layer::filled(header.width, header.height, None)));
            self.layer(id).cloned().or_else(blank)
        };
        TrainingSpec {
            config: self.training_config(),
            classes: self.classes.clone(),
            labelled_images: self.labelled_images(layer),
            options: self.settings.training,
            painting: self.active_painting().cloned(),
        }
    }

    /// The ground truth that can test the labels, if any can.
    pub fn test_split(&self) -> Option<TestSplit> {
        if self.truths.is_empty() {
            return None;
        }
        TestSplit::new(self.training_spec(), self.labelled_images(|id, _| self.truths.get(&id).cloned()))
    }

    /// One entry for each included image that has a `layer`. Its index counts the included images.
    pub(super) fn labelled_images(&self, layer: impl Fn(ImageId, &Header) -> Option<Arc<Layer>>) -> Vec<LabelledImage> {
        let mut groups = std::collections::HashMap::new();
        let labelled_image = |(image, (id, entry)): (usize, (ImageId, &ImageEntry))| {
            let next = groups.len() as u32;
            let group = *groups.entry(entry.group.clone().ok_or(id.file)).or_insert(next);
            let moment =
                entry.header.taken.unwrap_or(0).saturating_mul(MOMENTS_PER_FILE).saturating_add(id.page.into());
            Some(LabelledImage { image, group, moment, layout: self.layout(entry), layer: layer(id, &entry.header)? })
        };
        self.included().enumerate().filter_map(labelled_image).collect()
    }
}
