//! Keeps the previews in the channels that the person wants to see. The features do not change with those.

use super::document::DocumentState;
use super::library::{Library, LibraryStage};
use super::services::Services;
use crate::draw::tiles::Tiles;
use crate::platform::batches::{BatchSize, Batches};
use crate::platform::blobs::Attachments;
use crate::platform::stage::{Run, Stage};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::jobs::preview::ShowChannels;

const SHOWING: &str = "Showing the channels";
/// Weighed in pixels.
const BATCH: BatchSize = BatchSize { max_items: 50, max_weight: 4_000_000 };

type Inputs = (Arc<Library>, Vec<usize>);

pub fn follow_shown_channels(services: Services, document: DocumentState, library: LibraryStage, tiles: Tiles) {
    let inputs = move || Some((library.current()?, document.settings.read().shown_channels.clone()));
    let work = async move |run: &Run<Inputs, ()>| {
        let (library, channels) = &run.inputs;
        let show = async |positions: Vec<usize>| {
            let mut attachments = Attachments::default();
            let mut images = Vec::new();
            for &position in &positions {
                let original = document.attach_original(library.images[position], &mut attachments)?;
                images.push((original, library.index.layouts[position].grid));
            }
            let job = ShowChannels { images, shown_channels: channels.clone() };
            let reply = services.pool.run_for_blob(job, attachments).await?;
            let jpegs = reply.output.into_iter().map(|span| reply.blob.at(span));
            Ok(positions.into_iter().map(|position| library.images[position]).zip(jpegs).collect())
        };
        let outdated: Vec<usize> =
            (0..library.images.len()).filter(|&position| !tiles.shows(library.images[position], channels)).collect();
        if !outdated.is_empty() {
            let pixels = |&position: &usize| library.index.layouts[position].pixels();
            let at_once = services.pool.size_for_images(outdated.iter().map(pixels).max().unwrap_or(0));
            tiles.replace_previews(
                Batches::new(outdated, BATCH, pixels).run(run.task, SHOWING, at_once, show).await?,
                channels,
            );
        }
        Ok(Arc::new(()))
    };
    Stage::new(services.tasks, SHOWING, inputs, work);
}
