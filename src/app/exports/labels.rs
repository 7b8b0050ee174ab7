//! The labels of whole images: as a table, and as a folder for each class.

use super::download::{self, ZipContents};
use super::rendering::ExportItem;
use crate::project::OpenProject;
use crate::stages::labels::{SampleLabels, accepted_class};
use crate::stages::library::Library;
use crate::stages::predictions::predict;
use leptos::prelude::*;
use std::collections::HashSet;
use textonic::exchange::names;
use textonic::labels::{ClassId, IGNORED};
use textonic::{Result, ensure};

struct LabelledItem {
    item: ExportItem,
    /// Its place in the library, which is also its one sample.
    position: usize,
    class: Option<ClassId>,
}

/// Each image that is not ignored, with its label unless that is a suggestion.
fn labelled_items(project: OpenProject, library: &Library, labels: &SampleLabels) -> Result<Vec<LabelledItem>> {
    let labelled = |item: ExportItem| {
        let position = library.position(item.id)?;
        let class = accepted_class(labels.of(position as u32));
        (class != Some(IGNORED)).then_some(LabelledItem { item, position, class })
    };
    Ok(ExportItem::of_project(project)?.into_iter().filter_map(labelled).collect())
}

pub fn table(project: OpenProject) {
    project.tasks.start("Exporting labels", async move |_| {
        let (library, labels) = project.labelled_library().await?;
        let row = |LabelledItem { item, class, .. }| {
            let title = item.entry.title(item.id);
            Some(vec![title, project.document.class_name(class?), item.entry.group.unwrap_or_default()])
        };
        let rows: Vec<_> = labelled_items(project, &library, &labels)?.into_iter().filter_map(row).collect();
        ensure!(!rows.is_empty(), "nothing is labelled yet");
        download::text(project, "-labels.csv", &download::csv(["image", "label", "group"], rows));
        Ok(())
    });
}

/// By the person's label, or else by the model.
pub fn sorted_images(project: OpenProject) {
    project.tasks.start("Sorting images", async move |task| {
        let model = project.training.finished().await?;
        let library = project.library.require()?;
        let mut predictions = Vec::new();
        if model.has_several_classes() {
            predictions = predict(project.services(), task, &library, &model).await?;
        }
        let labels = project.labels.finished().await?;
        project.library.check_unchanged(&library)?;

        let classes = project.document.classes.get();
        let class_names = classes.iter().map(|class| names::safe_part(&class.name));
        let folders = names::distinct(class_names.chain(["unlabelled".into()]));
        let mut seen = HashSet::new();
        let mut stems = Vec::new();
        let mut files = Vec::new();
        for LabelledItem { item, position, class } in labelled_items(project, &library, &labels)? {
            let class = class.or_else(|| Some(predictions.get(position)?.class));
            let folder = &folders[classes.iter().position(|known| Some(known.id) == class).unwrap_or(classes.len())];
            // The pages of one file are one file in each folder.
            if seen.insert((folder, item.id.file)) {
                let name = names::safe_part(names::file_name(&item.entry.name));
                let (stem, extension) = name.split_at(names::without_extension(&name).len());
                stems.push(format!("{folder}/{stem}"));
                files.push((extension.to_owned(), item.file));
            }
        }
        let named = names::distinct(stems).into_iter().zip(files);
        let files = named.map(|(stem, (extension, file))| (stem + &extension, file)).collect();
        download::zip(project, task, "-sorted.zip", ZipContents { texts: Vec::new(), files }).await
    });
}
