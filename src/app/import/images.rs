//! Adds images to the document, with features that suit them.

use super::proposal::{proposed_config, widened_config};
use crate::actions::speed::starting_config;
use crate::platform::words::counted;
use crate::project::{ImageFile, OpenProject};
use crate::stages::library::check_limits;
use crate::store::originals::Pack;
use leptos::prelude::*;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use textonic::Result;
use textonic::exchange::file_count::check_image_count;
use textonic::features::FeatureConfig;
use textonic::imaging::IntensityRange;
use textonic::labels::{ClassId, Layer};
use textonic::project::{Document, Edit, ImageEntry, ImageId, PartRole, Record};

/// How the images of one import are to be treated.
#[derive(Default)]
pub struct ImportOptions {
    /// For the first images of a project, in place of the one proposed.
    pub config: Option<FeatureConfig>,
    pub label: Option<ClassId>,
    pub group: Option<String>,
    /// If they are its first, the project is one that finds defects.
    pub finds_defects: bool,
    /// They join its good set.
    pub are_good: bool,
}

/// Images that are not in the project yet, and that keep it within its limits.
pub struct NewImages {
    /// A copy of the project's, as it will be with them.
    pub document: Document,
    pub are_first: bool,
    /// Frames of a camera, whose project needs its speed.
    are_recorded: bool,
    are_good: bool,
    files: Vec<ImageFile>,
    added: HashSet<ImageId>,
    records: Vec<Record>,
    news: Vec<String>,
}

impl NewImages {
    /// `is_whole` says whether samples are whole images, where labels have settled that.
    pub fn try_on(
        project: OpenProject,
        mut files: Vec<ImageFile>,
        options: &ImportOptions,
        is_whole: Option<bool>,
    ) -> Result<Self> {
        let mut document = project.document.content.get();
        let are_first = document.images.is_empty();
        files.sort_by(|a, b| a.name.cmp(&b.name));
        let mut added = HashSet::new();
        let mut repeats = Vec::new();
        let mut records = Vec::new();
        for (file, (id, entry)) in files.iter().flat_map(|file| file.pages().map(move |page| (file, page))) {
            if let Some(known) = document.images.get(&id) {
                repeats.extend((id.page == 0).then(|| repeat_in_words(&file.name, &known.name)));
                continue;
            }
            let entry = ImageEntry { group: options.group.clone(), ..entry };
            records.push(Record::Image(id, Some(Box::new(entry.clone()))));
            let label = options.label.map(|class| Arc::new(Layer::whole(&entry.header, class)));
            records.extend(label.map(|layer| Record::Labels(id, Some(layer))));
            document.images.insert(id, entry);
            added.insert(id);
        }
        // A camera that looks at a still scene gives the same frame again, which is no news.
        let mut news = Vec::from_iter(news_of_repeats(&repeats).filter(|_| options.group.is_none()));
        if added.is_empty() && !repeats.is_empty() && options.group.is_some() {
            news.push("The project already has these very frames. Move the material while you record.".into());
        }
        if !added.is_empty() {
            check_image_count(document.images.len())?;
            let ranges = files.iter().filter_map(|file| file.range);
            let config = if are_first {
                let config = match options.config.clone() {
                    Some(config) if document.settings.config.finds_defects => config.for_parts(),
                    Some(config) => config,
                    None if options.finds_defects || document.settings.config.finds_defects => {
                        FeatureConfig::propose_for_parts(&document.headers())
                    }
                    None => proposed_config(&document, is_whole),
                };
                FeatureConfig { range: ranges.reduce(IntensityRange::union), ..config }
            } else {
                widened_config(&document, ranges)
            };
            check_limits(&document, &config)?;
            news.extend(news_of_larger_patches(&document, &config).filter(|_| !are_first));
            records.push(document.change_settings(|settings| settings.config = config.clone()));
            document.settings.config = config;
        }
        Ok(Self {
            document,
            are_first,
            are_recorded: options.group.is_some(),
            are_good: options.are_good,
            files,
            added,
            records,
            news,
        })
    }

    /// Makes the patches suit the masks that come with a project's first images.
    pub fn suit_to<'a>(&mut self, masks: impl IntoIterator<Item = &'a Layer>) {
        let config = self.document.settings.config.clone().for_labels(&self.document.headers(), masks);
        self.set_config(config);
    }

    fn set_config(&mut self, config: FeatureConfig) {
        if config != self.document.settings.config {
            self.records.push(self.document.change_settings(|settings| settings.config = config.clone()));
            self.document.settings.config = config;
        }
    }

    /// Adds them, with `more` in the same edit.
    pub fn commit(mut self, project: OpenProject, title: Option<&str>, mut more: Vec<Record>) {
        if self.document.settings.config.finds_defects {
            self.document.apply(&Edit::new("", self.records.iter().chain(&more).cloned()));
            // The first images are the good ones, unless they come with labels.
            if self.are_good || (self.are_first && self.document.labels.is_empty()) {
                let taught = self.added.iter().copied().filter(|id| !self.document.truths.contains_key(id));
                more.extend(self.document.set_part_role(taught, PartRole::Good));
            }
        }
        if self.are_first && !self.are_recorded && !self.added.is_empty() {
            self.set_config(starting_config(project, &self.document));
        }
        for pack in packs_of(&self.files) {
            project.document.originals.add(pack);
        }
        if let Some(first) = self.files.first() {
            project.store.suggest_name(first.name.split_once('/').map_or("", |(folder, _)| folder));
            project.library.expect_new_images(&self.added);
        }
        let noun = if self.are_recorded { "recorded frame" } else { "image" };
        let title = title.map_or_else(|| format!("Add {}", counted(self.added.len(), noun)), String::from);
        project.document.commit(title, |_| self.records.into_iter().chain(more));
        if !self.news.is_empty() {
            project.notices.tell(self.news.join(" "));
        }
    }
}

fn packs_of(files: &[ImageFile]) -> impl Iterator<Item = Pack> {
    let mut packs = HashMap::new();
    for file in files {
        let pack = packs.entry(file.pack.key).or_insert_with(|| Pack { blob: file.pack.clone(), files: Vec::new() });
        pack.files.push((file.id, file.span.clone()));
    }
    packs.into_values()
}

fn repeat_in_words(name: &str, known: &str) -> String {
    if name == known { format!("{name} is in the project") } else { format!("{name} is the same as {known}") }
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
