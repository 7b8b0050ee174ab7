//! Plays images one after the other. They are read as import reads them, and each gets one reading under its name.

use super::frames::{self, Shot};
use super::state::{LiveTab, ShownStill};
use super::{region, source};
use crate::import::Sorted;
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::browser;
use crate::platform::reactive::until;
use crate::project::OpenProject;
use leptos::prelude::*;
use std::time::Duration;
use textonic::Result;
use textonic::jobs::Original;
use textonic::jobs::camera::ShowStill;
use textonic::project::ImageId;
use textonic::text::CountingOrder;

/// Long enough to see an image with its verdict.
const TIME_IN_VIEW: Duration = Duration::from_millis(500);

/// An image file, or one page of it.
#[derive(Clone, PartialEq)]
pub struct Still {
    pub name: String,
    id: ImageId,
    file: Slice,
    size: [usize; 2],
}

impl Still {
    pub fn attach(&self, attachments: &mut Attachments) -> Original {
        Original { id: self.id, file: attachments.add(&self.file), is_split: false }
    }
}

/// Runs until the images or the source's turn end. A file that cannot be read is named, and the others go on.
pub async fn play(project: OpenProject, tab: LiveTab, mut sorted: Sorted) {
    let turn = tab.source.turn.get_value();
    let is_current = move || tab.source.turn.get_value() == turn;
    let log_skipped = |error: &str| project.live_log.add_event(&format!("skipped {error}"));
    for (name, error) in &sorted.errors {
        log_skipped(&format!("{name}: {error}"));
    }
    sorted.report_errors(project.notices);

    sorted.images.sort_by_cached_key(|file| CountingOrder::of(&file.name));
    let stills = sorted.images.iter().flat_map(|file| {
        file.pages().map(|(id, entry)| Still {
            name: entry.title(id),
            id,
            file: file.bytes(),
            size: [entry.header.width, entry.header.height],
        })
    });
    let mut errors = Vec::new();
    for still in stills {
        if let Err(error) = show(project, tab, &still, is_current).await {
            let error = format!("{}: {error}", still.name);
            log_skipped(&error);
            errors.push(error);
        }
        if !is_current() {
            break;
        }
    }
    project.notices.warn_of("image", "could not be classified", errors);
    if is_current() {
        source::stop(project, tab);
    }
}

/// Gives a running recording the still in view, if there is one.
pub fn record_in_view(project: OpenProject, tab: LiveTab) {
    if let Some(shown) = tab.source.still.get().filter(|_| tab.recorder.wants_frame()) {
        tab.recorder.take(project, tab, Shot::Still(shown.still));
    }
}

async fn show(project: OpenProject, tab: LiveTab, still: &Still, is_current: impl Fn() -> bool) -> Result<()> {
    // Unlike a frame, a still cannot be dropped, so it waits for the model.
    until(move || project.opened_model.read().is_some() || !tab.recorder.is_model_behind(project)).await;
    let mut attachments = Attachments::default();
    let jpeg = project.pool.run_for_blob(ShowStill(still.attach(&mut attachments)), attachments).await?.blob;
    if !is_current() {
        return Ok(());
    }
    // The verdict on the image before must not show on this one.
    tab.monitor.write().clear_reading();
    tab.mask.set(None);
    tab.inspection.set(None);
    tab.source.still.set(Some(ShownStill { still: still.clone(), jpeg }));
    region::note_size(project, tab, still.size).await?;
    if !is_current() {
        return Ok(());
    }
    record_in_view(project, tab);
    tab.network.result().await;
    frames::classify(project, tab, Shot::Still(still.clone()), browser::now()).await?;
    browser::sleep(TIME_IN_VIEW).await;
    Ok(())
}
