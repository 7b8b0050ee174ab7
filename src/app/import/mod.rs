//! Takes in whatever is dropped, picked or pasted: images, folders, zips, masks, label tables, projects and models.

pub mod examples;
mod images;
pub mod masks;
pub mod matching;
mod sorting;
mod tables;

pub use sorting::{Incoming, Opened, Sorted, incoming, sort};

use images::add_images;

use crate::platform::activity::{self, Task};
use crate::platform::{browser, notices};
use crate::store::projects;
use leptos::prelude::*;
use textonic::Result;
use textonic::features::FeatureConfig;
use textonic::labels::ClassId;
use textonic::project::ImageId;

pub const ADDING: &str = "Adding files";

/// How the images of one import are to be treated.
#[derive(Default)]
pub struct Terms {
    /// For the first images of a project, instead of the one proposed.
    pub config: Option<FeatureConfig>,
    pub label: Option<ClassId>,
    pub group: Option<String>,
}

pub fn add_files(files: Vec<(String, web_sys::File)>) {
    activity::start(ADDING, async move |task| add(task, incoming(files), Terms::default()).await);
}

pub async fn add(task: Task, files: Vec<Incoming>, terms: Terms) -> Result<()> {
    while !projects::session().is_open.get_untracked() {
        browser::sleep(10).await;
    }
    let mut sorted = sort(task, files, true, masks::recognise).await?;
    let mut tables = Vec::new();
    for file in std::mem::take(&mut sorted.tables) {
        tables.extend(tables::read(&file, &mut sorted).await);
    }
    notices::warn_of("file", "could not be read", std::mem::take(&mut sorted.errors));
    let is_empty = sorted.images.is_empty()
        && sorted.masks.is_empty()
        && tables.is_empty()
        && sorted.projects.is_empty()
        && sorted.models.is_empty();
    if is_empty && notices::notices().read_untracked().is_empty() {
        notices::tell("There were no images in that.");
    }
    for project in sorted.projects {
        projects::adopt(task, project).await?;
    }
    let has_labels = tables.iter().any(|table| !table.has_masks);
    let pairs = tables::mask_pairs(&tables);
    let aliases =
        add_images(sorted.images, &terms, (!sorted.masks.is_empty()).then_some(false).or(has_labels.then_some(true)))?;
    tables.iter().try_for_each(|table| tables::apply(table, &aliases))?;
    masks::read(task, sorted.masks, sorted.legend, &pairs, &aliases).await?;
    if let Some(model) = sorted.models.pop() {
        crate::live::open_model(model).await?;
    }
    Ok(())
}

/// Every name by which the project's images are known, as a repeated image keeps only its first.
pub type Aliases = Vec<(String, ImageId)>;
