//! Adds images to the document, with the labels of their folders and features that suit them.

use super::folders::{self, FolderLabels};
use super::incoming::ImageFile;
use super::names::ImageNames;
use super::proposal::{proposed_config, widened_config};
use crate::platform::words::counted;
use crate::project::OpenProject;
use crate::stages::library::check_limits;
use crate::store::originals::Pack;
use leptos::prelude::*;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use textonic::Result;
use textonic::exchange::file_count::check_image_count;
use textonic::exchange::mask_classes;
use textonic::features::FeatureConfig;
use textonic::imaging::IntensityRange;
use textonic::labels::{ClassId, Layer};
use textonic::project::{Document, ImageEntry, Record};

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
    let known_classes = document.classes.len();
    // So many subfolders may well be no classes, so the images are added all the same.
    let (folder_classes, folder_error) = match mask_classes::classes_for_names(folder_names, &mut document.classes) {
        Ok(classes) => (classes, None),
        Err(error) => (HashMap::new(), Some(error)),
    };

    let mut added = HashSet::new();
    let mut labels = HashMap::new();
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
                labels.insert(id, class);
            }
            document.images.insert(id, entry);
            added.insert(id);
        }
    }
    check_image_count(document.images.len())?;

    let ranges = files.iter().filter_map(|file| file.range);
    let config = if is_first {
        let is_whole = if folder_classes.is_empty() { is_whole } else { Some(true) };
        let config = options.config.clone().unwrap_or_else(|| proposed_config(&document, is_whole));
        FeatureConfig { range: ranges.reduce(IntensityRange::union), ..config }
    } else {
        widened_config(&document, ranges)
    };
    check_limits(&document, &config)?;
    let mut news = Vec::from_iter(news_of_larger_patches(&document, &config).filter(|_| !is_first));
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
        news.extend(news_of_repeats(&repeats));
    }
    if !news.is_empty() {
        project.notices.tell(news.join(" "));
    }
    if let Some(error) = folder_error {
        project.notices.refuse(format!("The images were not labelled by their subfolders: {error}."));
    }
    if folders.is_some() && !labels.is_empty() {
        let new_classes = document.classes.split_off(known_classes);
        FolderLabels { labels, new_classes, chose_unit: is_first }.offer_to_drop(project);
    }
    Ok(names)
}

fn packs_of(files: &[ImageFile]) -> impl Iterator<Item = Pack> {
    let mut packs = HashMap::new();
    for file in files {
        let pack = packs.entry(file.pack.key).or_insert_with(|| Pack { blob: file.pack.clone(), files: Vec::new() });
        pack.files.push((file.id, file.span.clone()));
    }
    packs.into_values()
}

fn news_of_repeats(repeats: &[String]) -> Option<String> {
    let first = repeats.first()?;
    Some(match repeats.len() {
        1 => format!("{first}, and was not added twice."),
        count => format!("{} were already there, and were not added twice. For one, {first}.", counted(count, "file")),
    })
}

/// `document` has the new images, and still its earlier settings.
fn news_of_larger_patches(document: &Document, config: &FeatureConfig) -> Option<String> {
    let before = document.settings.config.unit.patch_side()?;
    let now = config.unit.patch_side().filter(|&now| now != before)?;
    let painting =
        if document.active_painting().is_some() { ", but the painted map is not used at this size" } else { "" };
    Some(format!(
        "Patches are now {now} pixels, as with {before} these images would be past the limit. Your labels are unchanged{painting}."
    ))
}
