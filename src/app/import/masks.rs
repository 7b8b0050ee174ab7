//! Reads masks from other tools, and finds their images.

use super::{Aliases, Incoming, matching, tables};
use crate::platform::activity::{self, Task};
use crate::platform::blobs::Attachments;
use crate::platform::{notices, pool};
use crate::state::app;
use leptos::prelude::*;
use textonic::exchange::names::Finder;
use textonic::jobs::importing::{ReadLegend, ReadMasks};
use textonic::{Context, Result};

/// Files in a folder called `masks` are masks, if there are images for them here or in the project.
pub fn recognise(files: &[Incoming]) -> Vec<bool> {
    let in_folder = |file: &Incoming, names: &[&str]| {
        file.name.rsplit('/').skip(1).any(|folder| names.iter().any(|name| name.eq_ignore_ascii_case(folder)))
    };
    let has_images = !app().listed.read_untracked().is_empty() || files.iter().any(|file| in_folder(file, &["images"]));
    files
        .iter()
        .map(|file| has_images && in_folder(file, &["masks"]) && textonic::imaging::is_image_name(&file.name))
        .collect()
}

/// Takes every picked image as a mask, wherever it is.
pub fn add_picked(files: Vec<(String, web_sys::File)>) {
    activity::start("Reading masks", async move |task| {
        let by_name =
            |files: &[Incoming]| files.iter().map(|file| textonic::imaging::is_image_name(&file.name)).collect();
        let mut sorted = super::sort(task, super::incoming(files), false, by_name).await?;
        sorted.masks.extend(sorted.images.into_iter().map(Incoming::from));
        notices::warn_of("file", "could not be read", sorted.errors);
        let aliases = super::add_images(Vec::new(), &Default::default(), None)?;
        read(task, sorted.masks, sorted.legend, &[], &aliases).await
    });
}

/// `pairs` are the (mask, image) names that a table gives. Other masks go by their own name.
pub async fn read(
    task: Task,
    files: Vec<Incoming>,
    legend: Option<Incoming>,
    pairs: &[(String, String)],
    aliases: &Aliases,
) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let read = async |batch: Vec<&Incoming>| {
        let mut attachments = Attachments::default();
        Ok(pool::run(ReadMasks(batch.iter().map(|file| attachments.add(&file.bytes)).collect()), attachments, None)
            .await?
            .0)
    };
    let decoded = pool::spread(
        task,
        "Reading masks",
        pool::batches(&files, 20, 1_000_000, |file| file.bytes.size()),
        pool::size(),
        read,
    )
    .await?;
    let mut names: Vec<&str> = files.iter().map(|file| file.name.as_str()).collect();
    let among_masks = Finder::new(names.clone());
    let among_images = Finder::new(aliases.iter().map(|(name, _)| name.as_str()));
    pairs.iter().for_each(|(mask, image)| among_masks.find(mask).into_iter().for_each(|index| names[index] = image));
    let mut masks = Vec::new();
    let mut errors = Vec::new();
    for (file, name, mask) in itertools::izip!(&files, names, decoded.into_iter().flatten()) {
        let matched = mask.and_then(|mask| {
            let [id] = tables::find(&among_images, aliases, name)?[..] else {
                return Err(textonic::error!("its image has several pages; name one, as in stack.tif.page2.png"));
            };
            app()
                .document
                .read_untracked()
                .images
                .get(&id)
                .map_or(Ok(()), |entry| mask.check_size(entry.header.width, entry.header.height))?;
            Ok((file.name.clone(), id, mask))
        });
        matched.map(|mask| masks.push(mask)).unwrap_or_else(|error| errors.push(format!("{}: {error}", file.name)));
    }
    notices::warn_of("mask", "could not be used", errors);
    let mut attachments = Attachments::default();
    let legend = match legend {
        Some(file) => pool::run(ReadLegend(attachments.add(&file.bytes)), attachments, None)
            .await
            .about(&file.name)
            .map_err(|error| notices::warn(error.0))
            .ok(),
        None => None,
    };
    matching::offer(masks, legend.map(|(legend, _)| legend).unwrap_or_default())
}
