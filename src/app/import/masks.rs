//! Reads masks from other tools, and finds their images.

use super::incoming::Incoming;
use super::names::ImageNames;
use super::tables::TableFile;
use crate::platform::batches::{BatchSize, Batches};
use crate::platform::blobs::Attachments;
use crate::platform::tasks::Task;
use crate::project::{MaskFile, OpenProject};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::exchange::legend::Legend;
use textonic::exchange::mask_classes::PendingMask;
use textonic::exchange::names::Finder;
use textonic::jobs::importing::{ReadLegend, ReadMasks};
use textonic::{Result, error};

pub const READING_MASKS: &str = "Reading masks";
/// Weighed in bytes. Masks compress so well that these are many pixels.
const BATCH: BatchSize = BatchSize { max_items: 20, max_weight: 1_000_000 };

/// Leaves the masks pending, for the dialog that matches their values to classes. They join any that already are.
pub async fn read(
    project: OpenProject,
    task: Task,
    files: &[Incoming],
    legend: Option<Incoming>,
    tables: &[TableFile],
    names: &ImageNames,
) -> Result<()> {
    if files.is_empty() {
        return Ok(());
    }
    let decode = async |batch: Vec<&Incoming>| {
        let mut attachments = Attachments::default();
        let parts = batch.iter().map(|file| attachments.add(&file.bytes)).collect();
        project.pool.run(ReadMasks(parts), attachments).await
    };
    let batches = Batches::new(files, BATCH, |file| file.bytes.size());
    let decoded = batches.run(task, READING_MASKS, project.pool.size(), decode).await?;

    let find = names.finder();
    let with_image = |file: &Incoming, image_name: &str, mask: PendingMask| {
        let [image] = find(image_name)?[..] else {
            return Err(error!("its image has several pages; name one, as in stack.tif.page2.png"));
        };
        if let Some(entry) = project.document.image(image) {
            mask.check_size(entry.header.width, entry.header.height)?;
        }
        Ok(MaskFile { name: file.name.clone(), image, mask })
    };
    let mut masks = Vec::new();
    let mut errors = Vec::new();
    for (file, image_name, mask) in itertools::izip!(files, image_names(files, tables), decoded) {
        match mask.and_then(|mask| with_image(file, image_name, mask)) {
            Ok(mask) => masks.push(mask),
            Err(error) => errors.push(format!("{}: {error}", file.name)),
        }
    }
    project.notices.warn_of("mask", "could not be used", errors);

    let legend = match legend {
        Some(file) => read_legend(project, &file).await,
        None => Legend::default(),
    };
    let mut pending = project.pending_masks.get().map(Arc::unwrap_or_clone).unwrap_or_default();
    pending.extend(masks, legend)?;
    if !pending.files.is_empty() {
        project.pending_masks.set(Some(Arc::new(pending)));
    }
    Ok(())
}

/// The name of each mask's image: what a table says, or else the mask's own.
fn image_names<'a>(masks: &'a [Incoming], tables: &'a [TableFile]) -> Vec<&'a str> {
    let mut names: Vec<&str> = masks.iter().map(|file| file.name.as_str()).collect();
    let finder = Finder::new(names.clone());
    for row in tables.iter().filter(|file| file.table.has_masks).flat_map(|file| &file.table.rows) {
        for index in finder.find(&row.value) {
            names[index] = &row.image;
        }
    }
    names
}

/// Masks can be matched without a legend, so one that cannot be read is only warned of.
async fn read_legend(project: OpenProject, file: &Incoming) -> Legend {
    let mut attachments = Attachments::default();
    project.pool.run(ReadLegend(attachments.add(&file.bytes)), attachments).await.unwrap_or_else(|error| {
        project.notices.warn_of("file", "could not be read", vec![format!("{}: {error}", file.name)]);
        Legend::default()
    })
}
