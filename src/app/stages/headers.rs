//! Reads the files of an older project again, for the pixel sizes and the bands that its release did not know of.

use super::document::DocumentState;
use super::services::Services;
use crate::platform::batches::{BatchSize, Batches};
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::stage::{Run, Stage};
use itertools::Itertools;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::jobs::opening::ReadHeaders;
use textonic::project::FileId;

const READING: &str = "Reading pixel sizes";
/// Weighed in bytes.
const BATCH: BatchSize = BatchSize { max_items: 100, max_weight: 20_000_000 };

pub fn settle_headers(services: Services, document: DocumentState) {
    let inputs = move || {
        let files: Vec<FileId> = document.with_images(|all| {
            all.images.iter().filter(|(_, entry)| entry.header.is_provisional).map(|(id, _)| id.file).dedup().collect()
        });
        (!files.is_empty()).then_some(files)
    };
    let work = async move |run: &Run<Vec<FileId>, ()>| {
        let read = async |batch: Vec<(FileId, Slice)>| {
            let mut attachments = Attachments::default();
            let job = ReadHeaders(batch.iter().map(|(_, bytes)| attachments.add(bytes)).collect());
            let headers = services.pool.run(job, attachments).await?;
            Ok(batch.into_iter().map(|(file, _)| file).zip(headers).collect())
        };
        // A file that is missing or cannot be read keeps its headers. Extracting its features reports it.
        let files = run.inputs.iter().filter_map(|&file| Some((file, document.originals.get(file)?)));
        let read = Batches::new(files, BATCH, |(_, bytes)| bytes.size()).run(run.task, READING, 1, read).await?;
        let mut records = Vec::new();
        for (file, headers) in read {
            records.extend(document.content.read_untracked().settle_headers(file, &headers.unwrap_or_default()));
        }
        document.amend(records);
        Ok(Arc::new(()))
    };
    Stage::new(services.tasks, READING, inputs, work).latest_while(move |made, _| inputs().as_ref() == Some(made));
}
