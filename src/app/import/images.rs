//! Adds images to the document, with the labels of their folders and features that suit them.

use super::folders;
use super::incoming::ImageFile;
use super::names::ImageNames;
use crate::platform::notices::Notices;
use crate::platform::words::counted;
use crate::project::OpenProject;
use crate::stages::library::check_limits;
use crate::store::originals::Pack;
use leptos::prelude::*;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use textonic::exchange::mask_classes;
use textonic::features::FeatureConfig;
use textonic::imaging::IntensityRange;
use textonic::labels::{ClassId, Layer};
use textonic::project::{Document, ImageEntry, MAX_IMAGES, Record};
use textonic::{Result, ensure};

/// The intensity range is widened only for images that need this much more, as every feature must then be made again.
const RANGE_TOLERANCE: f32 = 1.5;

/// How the images of one import are to be treated.
#[derive(Default)]
pub struct ImportOptions {
    /// For the first images of a project, in place of the one proposed.
    pub config: Option<FeatureConfig>,
    pub label: Option<ClassId>,
    pub group: Option<String>,
}

/// `is_whole` says whether samples are whole images, where masks or a table have settled that.
pub fn add_images(
    project: OpenProject,
    mut files: Vec<ImageFile>,
    options: &ImportOptions,
    is_whole: Option<bool>,
) -> Result<ImageNames> {
    // A copy to try the import on, as it may turn out to be past a limit.
    let mut document = project.document.content.get();
    let mut names = ImageNames::of(&document);
    if files.is_empty() {
        return Ok(names);
    }
    files.sort_by(|a, b| a.name.cmp(&b.name));
    let paths: Vec<&str> = files.iter().map(|file| file.name.as_str()).collect();
    let is_first = document.images.is_empty();
    let is_undecided = is_whole.is_none() && options.label.is_none() && options.config.is_none();
    let folders =
        if is_undecided && (is_first || project.document.is_whole()) { folders::class_folders(&paths) } else { None };
    let folder_names = folders.iter().flatten().copied().filter(|name| !name.is_empty());
    let folder_classes = mask_classes::classes_for_names(folder_names, &mut document.classes)?;

    let mut added = HashSet::new();
    let mut repeats = Vec::new();
    let mut records = Vec::new();
    for (index, file) in files.iter().enumerate() {
        let class = options.label.or_else(|| folder_classes.get(folders.as_ref()?[index]).copied());
        for (id, entry) in file.pages() {
            names.add(entry.title(id), id);
            if let Some(known) = document.images.get(&id) {
                if id.page == 0 {
                    repeats.push(format!("{} is the same as {}", file.name, known.name));
                }
                continue;
            }
            let entry = ImageEntry { group: options.group.clone(), ..entry };
            records.push(Record::Image(id, Some(entry.clone())));
            if let Some(class) = class {
                records.push(Record::Labels(id, Some(Arc::new(Layer::whole(&entry.header, class)))));
            }
            document.images.insert(id, entry);
            added.insert(id);
        }
    }
    ensure!(document.images.len() <= MAX_IMAGES, "a project holds at most {MAX_IMAGES} images");

    let ranges = files.iter().filter_map(|file| file.range);
    let config = if is_first {
        let is_whole = if folders.is_some() { Some(true) } else { is_whole };
        let config = options.config.clone().unwrap_or_else(|| proposed_config(&document, is_whole));
        FeatureConfig { range: ranges.reduce(IntensityRange::union), ..config }
    } else {
        widened(&document.settings.config, ranges)
    };
    check_limits(&document, &config)?;
    records.push(Record::Classes(document.classes.clone()));
    records.push(document.change_settings(|settings| settings.config = config));

    for pack in packs_of(&files) {
        project.document.originals.add(pack);
    }
    project.store.suggest_name(paths[0].split_once('/').map_or("", |(folder, _)| folder));
    project.library.expect_new_images(&added);
    project.document.commit(format!("Add {}", counted(added.len(), "image")), |_| records);

    // A camera that looks at a still scene gives the same frame again, which is no news.
    if options.group.is_none() {
        tell_of_repeats(project.notices, &repeats);
    }
    if folders.is_some() && !added.is_empty() {
        folders::offer_to_drop_labels(project, folder_classes.into_values().collect(), added);
    }
    Ok(names)
}

/// For a project's first images. The features themselves may have been chosen already.
fn proposed_config(document: &Document, is_whole: Option<bool>) -> FeatureConfig {
    let headers = document.headers();
    let is_whole = is_whole.unwrap_or_else(|| FeatureConfig::suits_whole_images(&headers));
    let features = document.settings.config.features.clone();
    FeatureConfig { features, ..FeatureConfig::propose(&headers, is_whole) }.with_fitting_patch(&headers)
}

fn widened(config: &FeatureConfig, new_ranges: impl Iterator<Item = IntensityRange>) -> FeatureConfig {
    let width = |range: IntensityRange| range.white - range.black;
    let is_beyond =
        |new: &IntensityRange| config.range.is_none_or(|old| width(new.union(old)) > RANGE_TOLERANCE * width(old));
    let range = new_ranges.filter(is_beyond).chain(config.range).reduce(IntensityRange::union);
    FeatureConfig { range, ..config.clone() }
}

fn packs_of(files: &[ImageFile]) -> impl Iterator<Item = Pack> {
    let mut packs = HashMap::new();
    for file in files {
        let pack = packs.entry(file.pack.key).or_insert_with(|| Pack { blob: file.pack.clone(), files: Vec::new() });
        pack.files.push((file.id, file.span.clone()));
    }
    packs.into_values()
}

fn tell_of_repeats(notices: Notices, repeats: &[String]) {
    match repeats {
        [] => {}
        [only] => notices.tell(format!("{only}, and was not added twice.")),
        [first, ..] => {
            let files = counted(repeats.len(), "file");
            notices.tell(format!("{files} were already there, and were not added twice. For one, {first}."));
        }
    }
}
