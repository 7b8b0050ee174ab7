//! Label tables: each row gives an image its class or its mask, and perhaps its group.

use super::{Aliases, Incoming, Sorted};
use crate::platform::blobs::Attachments;
use crate::platform::{notices, pool};
use crate::state;
use crate::widgets::counted;
use leptos::prelude::*;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use textonic::exchange::label_table::LabelTable;
use textonic::exchange::{mask_classes, names::Finder};
use textonic::jobs::importing::ReadTable;
use textonic::labels::{Layer, plain_name};
use textonic::project::{ImageId, Record};
use textonic::{Result, ensure};

/// Reads a table, and moves the images that it names as masks to the masks.
pub async fn read(file: &Incoming, sorted: &mut Sorted) -> Option<LabelTable> {
    let mut attachments = Attachments::default();
    let outcome = pool::run(ReadTable(attachments.add(&file.bytes)), attachments, None).await;
    let table = outcome.map_err(|error| sorted.errors.push(format!("{}: {error}", file.name))).ok()?.0;
    if table.has_masks {
        let finder = Finder::new(
            sorted.images.iter().map(|one| one.name.as_str()).chain(sorted.masks.iter().map(|one| one.name.as_str())),
        );
        let named = |path: fn(&textonic::exchange::label_table::Row) -> &str| {
            table.rows.iter().flat_map(|row| finder.find(path(row))).collect::<HashSet<_>>()
        };
        let masks = named(|row| &row.value);
        let images = named(|row| &row.image);
        let mut places = 0..;
        let moved = sorted
            .images
            .extract_if(.., |_| places.next().is_some_and(|place| masks.contains(&place) && !images.contains(&place)));
        sorted.masks.extend(moved.map(Incoming::from));
    }
    Some(table)
}

/// (mask, image) for each row of the tables of masks.
pub fn mask_pairs(tables: &[LabelTable]) -> Vec<(String, String)> {
    tables
        .iter()
        .filter(|table| table.has_masks)
        .flat_map(|table| &table.rows)
        .map(|row| (row.value.clone(), row.image.clone()))
        .collect()
}

/// The image of that name, or all the pages of a file whose page is not named.
pub fn find(finder: &Finder, aliases: &Aliases, path: &str) -> Result<Vec<ImageId>> {
    let found: HashSet<ImageId> = finder.find(path).into_iter().map(|index| aliases[index].1).collect();
    let files: HashSet<_> = found.iter().map(|id| id.file).collect();
    ensure!(!files.is_empty(), "no image in the project has this name");
    ensure!(files.len() == 1, "{} have this name; give its folder too", counted(files.len(), "image"));
    Ok(found.into_iter().collect())
}

pub fn apply(table: &LabelTable, aliases: &Aliases) -> Result<()> {
    let finder = Finder::new(aliases.iter().map(|(name, _)| name.as_str()));
    let mut rows = HashMap::new();
    let mut errors = Vec::new();
    for row in &table.rows {
        let mut complain = |error: &str| errors.push(format!("line {}, {}: {error}", row.line, row.image));
        for id in find(&finder, aliases, &row.image).inspect_err(|error| complain(&error.0)).unwrap_or_default() {
            let slot = rows.entry(id).or_insert(Some(row));
            if slot.is_none_or(|first| plain_name(&first.value) != plain_name(&row.value)) {
                complain("an earlier line says otherwise of the same image, so neither is used");
                *slot = None;
            }
        }
    }
    notices::warn_of("row", "of the table could not be used", errors);
    let rows: Vec<_> = rows.into_iter().filter_map(|(id, row)| Some((id, row?))).collect();
    let mut classes = state::app().classes.get_untracked();
    let names = rows.iter().filter(|_| !table.has_masks).map(|(_, row)| row.value.as_str());
    let ids = mask_classes::classes_for_names(names, &mut classes)?;
    state::commit("Import a table", |document| {
        let groups = rows
            .iter()
            .filter(|(_, row)| row.group.is_some())
            .filter_map(|(id, row)| document.change_image(*id, |entry| entry.group = row.group.clone()));
        let labels = rows.iter().filter_map(|(id, row)| {
            let header = &document.images.get(id)?.header;
            let class = *ids.get(row.value.as_str())?;
            Some(Record::Labels(*id, Some(Arc::new(Layer::whole(header, class)))))
        });
        groups.chain(labels).chain([Record::Classes(classes)]).collect::<Vec<_>>()
    });
    if !table.has_masks && !rows.is_empty() {
        notices::tell(format!("Labelled {} from the table.", counted(rows.len(), "image")));
    }
    Ok(())
}
