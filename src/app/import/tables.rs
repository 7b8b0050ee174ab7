//! Label tables: each row gives an image its class or its mask, and perhaps its group.

use super::incoming::Incoming;
use super::names::ImageNames;
use super::sorting::Sorted;
use crate::platform::pool::Pool;
use crate::platform::words::counted;
use crate::project::OpenProject;
use leptos::prelude::*;
use std::collections::{HashMap, HashSet};
use textonic::Result;
use textonic::exchange::label_table::{LabelTable, Row};
use textonic::exchange::mask_classes;
use textonic::exchange::names::Finder;
use textonic::labels::{check_mask_ids, plain_name};
use textonic::project::{ImageId, Record};

pub struct TableFile {
    name: String,
    pub table: LabelTable,
}

/// Reads the tables, and moves the images that they name as masks to the masks.
pub async fn read(pool: Pool, sorted: &mut Sorted) -> Vec<TableFile> {
    let mut tables = Vec::new();
    for file in std::mem::take(&mut sorted.tables) {
        match file.read_table(pool).await {
            Ok(table) => tables.push(TableFile { name: file.name, table }),
            Err(error) => sorted.errors.push(format!("{}: {error}", file.name)),
        }
    }
    for file in tables.iter().filter(|file| file.table.has_masks) {
        move_masks(&file.table, sorted);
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
pub fn apply(project: OpenProject, file: &TableFile, names: &ImageNames) -> Result<()> {
    let table = &file.table;
    let (rows, errors) = rows_by_image(table, names);
    let errors = errors.iter().map(|error| format!("{}: {error}", file.name)).collect();
    project.notices.warn_of("row", "of the table could not be used", errors);
    let mut classes = project.document.classes.get();
    let class_names = rows.iter().filter(|_| !table.has_masks).map(|(_, row)| row.value.as_str());
    let class_ids = mask_classes::classes_for_names(class_names, &mut classes)?;
    if !project.document.is_whole() {
        check_mask_ids(&classes)?;
    }
    project.document.commit("Import a table", |document| {
        let mut records = Vec::new();
        for &(id, row) in &rows {
            if row.group.is_some() {
                records.extend(document.change_image(id, |entry| entry.group = row.group.clone()));
            }
            records.extend(class_ids.get(row.value.as_str()).and_then(|&class| document.label_whole(id, class)));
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
