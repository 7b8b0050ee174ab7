//! The saved form of a record: a key and a JSON text, the same in browser storage and in the project file.
//!
//! The `Saved` types here and beside this file are the format, described in `docs/formats.md`. Changing one needs a new
//! [`VERSION`] and a migration.

use super::saved_image::SavedImage;
use super::saved_painting::SavedPainting;
use super::saved_settings::SavedSettings;
use super::{CheckedSample, Document, FileId, ImageId, Record, SpotCheck};
use crate::imaging::MAX_PIXELS;
use crate::labels::{Class, IGNORED, Label, Layer, Origin};
use crate::{Context, Result, ensure, error};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

pub const VERSION: u32 = 2;

pub fn check_version(version: u32) -> Result<()> {
    ensure!(
        version <= VERSION,
        "it was saved by a newer Textonic (format {version}, and this one reads up to {VERSION}); update Textonic"
    );
    Ok(())
}

#[derive(Serialize, Deserialize)]
struct SavedClass {
    id: u16,
    name: String,
    colour: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    sensitivity: Option<i8>,
}

impl SavedClass {
    fn of(class: &Class) -> Self {
        let sensitivity = (class.sensitivity != 0).then_some(class.sensitivity);
        Self { id: class.id, name: class.name.clone(), colour: class.hex(), sensitivity }
    }

    fn restore(self) -> Result<Class> {
        let colour = Class::parse_colour(&self.colour).ok_or_else(|| error!("damaged: a colour is not #rrggbb"))?;
        let sensitivity = self.sensitivity.unwrap_or(0);
        ensure!(Class::SENSITIVITIES.contains(&sensitivity), "damaged: a sensitivity is out of range");
        Ok(Class { id: self.id, name: self.name, colour, sensitivity })
    }
}

#[derive(Serialize, Deserialize)]
struct SavedSpotCheck {
    images: usize,
    whole: bool,
    /// The image as in its key, a point in it, and the class.
    answers: Vec<(String, [f32; 2], u16)>,
}

impl SavedSpotCheck {
    fn of(check: &SpotCheck) -> Self {
        let answers = check.answers.iter().map(|answer| (image_key(answer.image), answer.at, answer.class)).collect();
        Self { images: check.images, whole: check.is_of_whole_images, answers }
    }

    fn restore(self) -> Result<SpotCheck> {
        let answer =
            |(key, at, class): (String, _, _)| Some(CheckedSample { image: parse_image_key(&key)?, at, class });
        let answers: Option<_> = self.answers.into_iter().map(answer).collect();
        let answers = answers.ok_or_else(|| error!("damaged: an answer names no image"))?;
        Ok(SpotCheck { images: self.images, is_of_whole_images: self.whole, answers })
    }
}

fn image_key(id: ImageId) -> String {
    format!("{}-{}", id.file, id.page)
}

fn parse_image_key(key: &str) -> Option<ImageId> {
    let (file, page) = key.split_once('-')?;
    Some(ImageId { file: FileId::from_hex(file)?, page: page.parse().ok()? })
}

/// Strips of (rows, runs), and runs of (length, class, origin). Origin 0 is no label.
type SavedLayer = Vec<(u32, Vec<(u32, u16, u8)>)>;

/// By their codes, from 1.
const ORIGINS: [Origin; 4] = [Origin::Suggested, Origin::Cluster, Origin::Answer, Origin::Direct];

fn origin_code(origin: Origin) -> u8 {
    let index = ORIGINS.iter().position(|&listed| listed == origin).expect("the format has a code for every origin");
    index as u8 + 1
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("records hold nothing that JSON cannot")
}

fn layer_json(layer: &Layer) -> String {
    let run = |&(len, label): &(u32, Option<Label>)| {
        label.map_or((len, 0, 0), |label| (len, label.class, origin_code(label.origin)))
    };
    json(&layer.strips().iter().map(|strip| (strip.rows, strip.runs.iter().map(run).collect())).collect::<SavedLayer>())
}

/// The record's key, and its text or `None` if the record is to be deleted.
pub fn encode(record: &Record) -> (String, Option<String>) {
    let key = |folder: &str, id: &ImageId| format!("{folder}/{}", image_key(*id));
    match record {
        Record::Settings(settings) => ("settings".into(), Some(json(&SavedSettings::of(settings)))),
        Record::Painted(painted) => ("painted".into(), painted.as_ref().map(|map| json(&SavedPainting::of(map)))),
        Record::Classes(classes) => ("classes".into(), Some(json(&Vec::from_iter(classes.iter().map(SavedClass::of))))),
        Record::Image(id, entry) => {
            (key("images", id), entry.as_deref().cloned().map(|entry| json(&SavedImage::of(entry))))
        }
        Record::Labels(id, layer) => (key("labels", id), layer.as_deref().map(layer_json)),
        Record::WholeLabel(id, layer) => (key("whole-labels", id), layer.as_deref().map(layer_json)),
        Record::SpotCheck(check) => ("spot-check".into(), check.as_ref().map(|check| json(&SavedSpotCheck::of(check)))),
        Record::Truth(id, layer) => (key("truths", id), layer.as_deref().map(layer_json)),
    }
}

fn parse<'a, T: Deserialize<'a>>(text: &'a str) -> Result<T> {
    serde_json::from_str(text).about("damaged")
}

fn parse_layer(text: &str) -> Result<Option<Arc<Layer>>> {
    let saved: SavedLayer = parse(text)?;
    let mut layer = Layer::default();
    let total = |lengths: &mut dyn Iterator<Item = u32>| lengths.map(u64::from).sum::<u64>() <= MAX_PIXELS;
    ensure!(total(&mut saved.iter().map(|strip| strip.0)), "damaged: too many rows");
    for (rows, runs) in saved {
        ensure!(
            total(&mut runs.iter().map(|run| run.0)) && runs.iter().all(|run| usize::from(run.2) <= ORIGINS.len()),
            "damaged: a bad run"
        );
        let label = |class, origin: u8| Some(Label { class, origin: ORIGINS[usize::from(origin.checked_sub(1)?)] });
        layer.push(rows, runs.into_iter().map(|(len, class, origin)| (len, label(class, origin))));
    }
    Ok(Some(Arc::new(layer)))
}

fn decode(key: &str, text: &str) -> Result<Record> {
    let (folder, rest) = key.split_once('/').unwrap_or((key, ""));
    Ok(match (folder, parse_image_key(rest)) {
        ("settings", _) => Record::Settings(parse::<SavedSettings>(text)?.restore().about("damaged")?.into()),
        ("painted", _) => Record::Painted(Some(parse::<SavedPainting>(text)?.restore().about("damaged")?.into())),
        ("classes", _) => {
            Record::Classes(parse::<Vec<_>>(text)?.into_iter().map(SavedClass::restore).collect::<Result<_>>()?)
        }
        ("images", Some(id)) => Record::Image(id, Some(Box::new(parse::<SavedImage>(text)?.restore()?))),
        ("labels", Some(id)) => Record::Labels(id, parse_layer(text)?),
        ("whole-labels", Some(id)) => Record::WholeLabel(id, parse_layer(text)?),
        ("spot-check", _) => Record::SpotCheck(Some(parse::<SavedSpotCheck>(text)?.restore()?)),
        ("truths", Some(id)) => Record::Truth(id, parse_layer(text)?),
        _ => return Err(error!("not a part of a project")),
    })
}

/// Reads saved (key, text) pairs, and checks that they fit together.
pub fn decode_document(saved: impl IntoIterator<Item = (String, String)>) -> Result<Document> {
    let records = saved.into_iter().map(|(key, text)| decode(&key, &text).about(key));
    let document = Document::from_records(records.collect::<Result<Vec<_>>>()?);
    let known: std::collections::HashSet<_> = document.classes.iter().map(|class| class.id).chain([IGNORED]).collect();
    ensure!(known.len() == document.classes.len() + 1, "damaged: two classes share an id");
    document.settings.config.check()?;
    for (id, layer) in document.labels.iter().chain(&document.whole_labels).chain(&document.truths) {
        let entry = document.images.get(id).ok_or_else(|| error!("damaged: there are labels for a missing image"))?;
        let strips = layer.strips();
        let fits = strips.iter().map(|strip| strip.rows as usize).sum::<usize>() == entry.header.height
            && strips
                .iter()
                .all(|strip| strip.runs.iter().map(|run| run.0 as usize).sum::<usize>() == entry.header.width);
        ensure!(fits, "damaged: the labels of {} are not of its size", entry.name);
        ensure!(
            layer.rects().all(|(_, label)| known.contains(&label.class)),
            "damaged: {} has an unknown class",
            entry.name
        );
    }
    let mut answers = document.spot_check.iter().flat_map(|check| &check.answers);
    ensure!(
        answers.all(|answer| document.images.contains_key(&answer.image) && known.contains(&answer.class)),
        "damaged: the spot check names a missing image or class"
    );
    if let Some(map) = &document.painted {
        let fits = map.config.check().is_ok()
            && map.fitted_som.fits(&map.config)
            && map.classes.len() == map.fitted_som.som.lattice.nodes();
        ensure!(fits && map.classes.iter().flatten().all(|class| known.contains(class)), "damaged: the painted map");
    }
    Ok(document)
}
