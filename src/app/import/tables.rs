//! Label tables: each row gives an image its class or its mask, and perhaps its group.

use super::incoming::Incoming;
use super::names::ImageNames;
use super::sorting::Sorted;
use crate::platform::blobs::Attachments;
use crate::platform::pool::Pool;
use crate::platform::words::counted;
use crate::project::OpenProject;
use leptos::prelude::*;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use textonic::Result;
use textonic::exchange::label_table::{LabelTable, Row};
use textonic::exchange::mask_classes;
use textonic::exchange::names::Finder;
use textonic::jobs::importing::ReadTable;
use textonic::labels::{Layer, plain_name};
use textonic::project::{ImageId, Record};

/// Reads the tables, and moves the images that they name as masks to the masks.
pub async fn read(pool: Pool, sorted: &mut Sorted) -> Vec<LabelTable> {
    let mut tables = Vec::new();
    for file in std::mem::take(&mut sorted.tables) {
        let mut attachments = Attachments::default();
        match pool.run(ReadTable(attachments.add(&file.bytes)), attachments).await {
            Ok(table) => tables.push(table),
            Err(error) => sorted.errors.push(format!("{}: {error}", file.name)),
        }
    }
    for table in tables.iter().filter(|table| table.has_masks) {
        move_masks(table, sorted);
    }
    tables
}

fn move_masks(table: &LabelTable, sorted: &mut Sorted) {
    // The known masks are among the names too, so that a row which means one of them finds no image instead.
    let image_names = sorted.images.iter().map(|file| file.name.as_str());
    let finder = Finder::new(image_names.chain(sorted.masks.iter().map(|file| file.name.as_str())));
    let masks: HashSet<usize> = table.rows.iter().flat_map(|row| finder.find(&row.value)).collect();
    let images: HashSet<usize> = table.rows.iter().flat_map(|row| finder.find(&row.image)).collect();
    for (index, file) in std::mem::take(&mut sorted.images).into_iter().enumerate() {
        if masks.contains(&index) && !images.contains(&index) {
            sorted.masks.push(Incoming::from(file));
        } else {
            sorted.images.push(file);
        }
    }
}

/// Gives the images their groups, and their classes unless the table is one of masks.
pub fn apply(project: OpenProject, table: &LabelTable, names: &ImageNames) -> Result<()> {
    let (rows, errors) = rows_by_image(table, names);
    project.notices.warn_of("row", "of the table could not be used", errors);
    let mut classes = project.document.classes.get();
    let class_names = rows.iter().filter(|_| !table.has_masks).map(|(_, row)| row.value.as_str());
    let class_ids = mask_classes::classes_for_names(class_names, &mut classes)?;
    project.document.commit("Import a table", |document| {
        let mut records = Vec::new();
        for &(id, row) in &rows {
            if row.group.is_some() {
                records.extend(document.change_image(id, |entry| entry.group = row.group.clone()));
            }
            if let (Some(entry), Some(&class)) = (document.images.get(&id), class_ids.get(row.value.as_str())) {
                records.push(Record::Labels(id, Some(Arc::new(Layer::whole(&entry.header, class)))));
            }
        }
        records.push(Record::Classes(classes));
        records
    });
    if !table.has_masks && !rows.is_empty() {
        project.notices.tell(format!("Labelled {} from the table.", counted(rows.len(), "image")));
    }
    Ok(())
}

/// Each image's row, and a line for each row that cannot be used.
fn rows_by_image<'a>(table: &'a LabelTable, names: &ImageNames) -> (Vec<(ImageId, &'a Row)>, Vec<String>) {
    let find = names.finder();
    // `None` for an image about which rows disagree.
    let mut rows: HashMap<ImageId, Option<&Row>> = HashMap::new();
    let mut errors = Vec::new();
    for row in &table.rows {
        let mut refuse = |reason: &str| errors.push(format!("line {}, {}: {reason}", row.line, row.image));
        match find(&row.image) {
            Err(error) => refuse(&error.to_string()),
            Ok(ids) => {
                for id in ids {
                    let first = rows.entry(id).or_insert(Some(row));
                    if first.is_none_or(|first| plain_name(&first.value) != plain_name(&row.value)) {
                        refuse("an earlier line says otherwise of the same image, so neither is used");
                        *first = None;
                    }
                }
            }
        }
    }
    (rows.into_iter().filter_map(|(id, row)| Some((id, row?))).collect(), errors)
}
