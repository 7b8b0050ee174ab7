//! Takes back the labels that an import took from subfolders.

use super::proposal::proposed_config;
use crate::platform::words::counted;
use crate::project::OpenProject;
use leptos::prelude::*;
use std::collections::{HashMap, HashSet};
use textonic::labels::{Class, ClassId, IGNORED, IGNORED_NAME, Layer};
use textonic::project::{Document, Edit, ImageId, Record};

/// What an import took from the subfolders.
pub struct FolderLabels {
    pub labels: HashMap<ImageId, ClassId>,
    /// The classes that were made for them.
    pub new_classes: Vec<Class>,
    /// They were the project's first images.
    pub chose_unit: bool,
}

impl FolderLabels {
    /// Says that the images were labelled by their folders, and offers to take that back.
    pub fn offer_to_drop(self, project: OpenProject) {
        let mut classes: HashSet<&ClassId> = self.labels.values().collect();
        let ending = if classes.remove(&IGNORED) { format!(", and \"{IGNORED_NAME}\"") } else { String::new() };
        let text = format!("Each image was labelled by its subfolder: {}{ending}.", counted(classes.len(), "class"));
        project.notices.offer(text, "They are not classes", move || {
            let wish = project.view.wants_whole_images.get_untracked();
            project.document.commit("Remove the subfolders' labels", |document| self.dropping(document, wish));
        });
    }

    /// Removes the labels that are still as they were imported, and the new classes that nothing else uses.
    fn dropping(&self, document: &Document, wants_whole_images: Option<bool>) -> Vec<Record> {
        let is_from_folder = |id: &ImageId, layer: &Layer| {
            self.labels.get(id).is_some_and(|&class| *layer == Layer::whole(&document.images[id].header, class))
        };
        let dropped = document.labels.iter().filter(|(id, layer)| is_from_folder(id, layer));
        let mut records: Vec<Record> = dropped.map(|(&id, _)| Record::Labels(id, None)).collect();
        if records.is_empty() {
            return records;
        }
        let mut after = document.clone();
        after.apply(&Edit::new("", records.clone()));
        let used = after.used_classes();
        let kept =
            document.classes.iter().filter(|class| used.contains(&class.id) || !self.new_classes.contains(class));
        records.push(Record::Classes(kept.cloned().collect()));
        // The folders made whole images the unit. With no label left, the images' sizes decide again.
        if used.is_empty() && self.chose_unit && !document.settings.config.finds_defects {
            let config = proposed_config(document, wants_whole_images);
            records.push(document.change_settings(|settings| settings.config = config));
        }
        records
    }
}
