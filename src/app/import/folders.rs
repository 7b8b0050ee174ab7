//! Subfolders as classes.

use crate::platform::words::counted;
use crate::project::OpenProject;
use std::collections::HashSet;
use textonic::classify::MAX_CLASSES;
use textonic::features::FeatureConfig;
use textonic::labels::ClassId;
use textonic::project::{Document, ImageId, Record};

/// The subfolder that each path is in below the folder that all share, if there are several such subfolders.
/// It is empty for a file that lies in the shared folder itself.
pub fn class_folders<'a>(paths: &[&'a str]) -> Option<Vec<&'a str>> {
    let folders_of =
        |path: &&'a str| path.rsplit_once('/').map_or(Vec::new(), |(folder, _)| folder.split('/').collect());
    let folders: Vec<Vec<&str>> = paths.iter().map(folders_of).collect();
    let first = folders.first()?;
    let is_shared = |depth: &usize| folders.iter().all(|own| own.get(*depth) == first.get(*depth));
    let depth = (0..first.len()).take_while(is_shared).count();
    let classes: Vec<&str> = folders.iter().map(|own| own.get(depth).copied().unwrap_or("")).collect();
    let distinct: HashSet<_> = classes.iter().filter(|class| !class.is_empty()).collect();
    (2..=MAX_CLASSES).contains(&distinct.len()).then_some(classes)
}

/// Says that the images were labelled by their folders, and offers to take that back.
pub fn offer_to_drop_labels(project: OpenProject, classes: HashSet<ClassId>, images: HashSet<ImageId>) {
    let text = format!("Each image was labelled by its subfolder: {}.", counted(classes.len(), "class"));
    project.notices.offer(text, "They are not classes", move || {
        project.document.commit("Remove the subfolders' labels", |document| drop_labels(document, &classes, &images));
    });
}

/// Removes the images' labels, and those of the classes that nothing else uses.
fn drop_labels(document: &Document, classes: &HashSet<ClassId>, images: &HashSet<ImageId>) -> Vec<Record> {
    let other_layers = document.labels.iter().filter(|(id, _)| !images.contains(id)).chain(&document.truths);
    let mut used: HashSet<ClassId> =
        other_layers.flat_map(|(_, layer)| layer.rects().map(|(_, label)| label.class)).collect();
    used.extend(document.painted.iter().flat_map(|map| map.classes.iter().flatten()));

    let mut records: Vec<Record> = images.iter().map(|&id| Record::Labels(id, None)).collect();
    let kept = document.classes.iter().filter(|class| used.contains(&class.id) || !classes.contains(&class.id));
    records.push(Record::Classes(kept.cloned().collect()));
    // The folders made whole images the unit. With no label left, the images' sizes decide again.
    if used.is_empty() {
        let headers = document.headers();
        let proposed = FeatureConfig::propose(&headers, FeatureConfig::suits_whole_images(&headers));
        let config = FeatureConfig { range: document.settings.config.range, ..proposed };
        records.push(document.change_settings(|settings| settings.config = config));
    }
    records
}
