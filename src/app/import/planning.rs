//! Makes the plan of an import and reads its masks. A plan with any choice in it waits for the person.

use super::ADDING;
use super::planned::{MaskUse, carry_out};
use super::sorting::Sorted;
use crate::platform::batches::{BatchSize, Batches};
use crate::platform::blobs::Attachments;
use crate::platform::tasks::Task;
use crate::project::{Offer, OfferedFile, OpenProject, PendingImport, ShownImport};
use itertools::Itertools;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::Result;
use textonic::exchange::mask_set::MaskSet;
use textonic::exchange::mask_source::MASKS_AT_ONCE;
use textonic::exchange::plan::{Entry, MaskLabel, Options, may_be_read};
use textonic::imaging::Header;
use textonic::jobs::importing::{MakePlan, Parts, ReadMasks};
use textonic::project::Document;

/// Weighed in pixels.
const BATCH: BatchSize = BatchSize { max_items: MASKS_AT_ONCE, max_weight: 40_000_000 };

/// The files join any that are waiting.
pub async fn offer(project: OpenProject, task: Task, sorted: Sorted, has_only_masks: bool) -> Result<()> {
    let pictures = sorted.images.into_iter().map(|own| (own.name.clone(), own.bytes(), Some(own)));
    let others = sorted.others.into_iter().map(|own| (own.name, own.bytes, None));
    let files = pictures.chain(others).map(|(name, bytes, picture)| OfferedFile { name, bytes, picture, choice: None });
    let files = files.sorted_by(|a, b| a.name.cmp(&b.name)).collect_vec();
    if files.is_empty() {
        return Ok(());
    }
    let planning = project.planning.get_value();
    let _turn = planning.lock().await;
    let (pending, is_shown) = loop {
        let waiting = project.pending_import.get();
        let alone = Offer { options: Options { has_only_masks, ..Options::default() }, files: Vec::new() };
        let mut offer = waiting.as_ref().map_or(alone, |shown| shown.0.offer.clone());
        offer.options.has_only_masks &= has_only_masks;
        offer.files.extend(files.iter().cloned());
        let pending = plan(project, task, offer).await?;
        // Otherwise the person has meanwhile closed the dialog.
        if project.pending_import.get() == waiting {
            break (pending, waiting.is_some());
        }
    };
    // Where nothing can be used, there is only something to report.
    let is_void = pending.plan.images.is_empty() && pending.plan.classes.is_empty() && pending.masks.is_empty();
    if is_shown || (pending.plan.has_choice() && !is_void) {
        project.pending_import.set(Some(ShownImport(Arc::new(pending))));
        return Ok(());
    }
    carry_out(project, &pending, &MaskUse::default())
}

/// Plans the waiting import again, after the person has changed something about it.
pub fn correct(project: OpenProject, change: impl FnOnce(&mut Offer) + 'static) {
    project.tasks.start_essential(ADDING, async move |task| {
        let planning = project.planning.get_value();
        let _turn = planning.lock().await;
        let Some(shown) = project.pending_import.get() else { return Ok(()) };
        let mut offer = shown.0.offer.clone();
        change(&mut offer);
        let pending = plan(project, task, offer).await?;
        if project.pending_import.get() == Some(shown) {
            project.pending_import.set(Some(ShownImport(Arc::new(pending))));
        }
        Ok(())
    });
}

async fn plan(project: OpenProject, task: Task, offer: Offer) -> Result<PendingImport> {
    let mut attachments = Attachments::default();
    let readable = offer.files.iter().positions(|file| file.picture.is_some() || may_be_read(&file.name));
    let parts = attach(&offer, readable, &mut attachments);
    let job = project.document.content.with(|document| {
        let config = &document.settings.config;
        let has_patches = match document.images.is_empty() {
            true => project.view.wants_whole_images.get() == Some(false),
            false => config.unit.is_patch(),
        };
        let is_undecided = document.images.is_empty() && project.view.wants_whole_images.get().is_none();
        let options = Options {
            classes: document.classes.iter().map(|class| class.name.clone()).collect(),
            has_patches: has_patches && !config.finds_defects,
            may_find_defects: is_undecided || config.finds_defects,
            ..offer.options.clone()
        };
        let entries = offer.files.iter().map(OfferedFile::entry).chain(entries_of(document)).collect();
        MakePlan { entries, parts, options }
    });
    let sizes = job.entries.iter().filter_map(|entry| entry.picture.as_ref()?.1.first());
    let largest = sizes.map(|header| (header.width * header.height) as u64).max().unwrap_or(0);
    let plan = project.pool.reporting_to(task).run(job, attachments).await?;

    let read = async |batch: Vec<&MaskLabel>| {
        let mut attachments = Attachments::default();
        let parts = attach(&offer, batch.iter().flat_map(|own| own.source.entries()), &mut attachments);
        let sources = batch.iter().map(|own| own.source.clone()).collect();
        project.pool.run(ReadMasks { sources, parts }, attachments).await
    };
    let at_once = project.pool.size_for_images(largest);
    let outcomes = Batches::new(&plan.masks, BATCH, |_| largest).run(task, "Reading masks", at_once, read).await?;
    let named = |(index, outcome): (usize, Result<_>)| {
        outcome.map(|mask| (index, mask)).map_err(|error| format!("{}: {error}", plan.masks[index].path))
    };
    let (mut masks, unread_masks): (Vec<_>, _) = outcomes.into_iter().enumerate().map(named).partition_result();
    let named = masks.iter_mut().map(|(index, mask)| (plan.masks[*index].path.as_str(), mask));
    let values = MaskSet::settle(named.collect(), plan.legend.clone());
    Ok(PendingImport { offer, plan, masks, unread_masks, values })
}

fn attach(offer: &Offer, entries: impl Iterator<Item = usize>, attachments: &mut Attachments) -> Parts {
    entries.map(|entry| (entry, attachments.add(&offer.files[entry].bytes))).collect()
}

/// One for each of its files. A page that was removed is like its first.
fn entries_of(document: &Document) -> Vec<Entry> {
    let mut entries: Vec<Entry> = Vec::new();
    for (file, pages) in &document.images.iter().chunk_by(|(id, _)| id.file) {
        let pages = pages.collect_vec();
        let (_, first) = pages[0];
        let mut headers: Vec<Header> = vec![first.header.clone(); first.pages as usize];
        for (id, own) in pages {
            headers.get_mut(id.page as usize).into_iter().for_each(|header| *header = own.header.clone());
        }
        entries.push(Entry {
            path: first.name.clone(),
            picture: Some((file, headers)),
            is_in_project: true,
            choice: None,
        });
    }
    entries
}
