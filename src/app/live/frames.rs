//! Each frame's way through a worker to the monitor, and what the monitor then has logged and told.

use super::state::LiveTab;
use super::stills::Still;
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::browser;
use crate::platform::camera::Frame;
use crate::project::OpenProject;
use leptos::prelude::*;
use textonic::Result;
use textonic::imaging::Mask;
use textonic::jobs::Opaque;
use textonic::jobs::camera::{ClassifyFrame, ClassifyStill, FilterMask};
use textonic::learn::monitor::{Capture, Update};

/// Beyond this many the filter is falling behind, and frames are dropped until it has caught up.
const MAX_MASKS_WAITING: usize = 2;

/// One picture from the source.
pub enum Shot {
    Frame(Frame),
    Still(Still),
}

/// Whether a worker is free for a frame. Otherwise it is dropped: a queue would only add delay.
pub fn has_room(project: OpenProject, tab: LiveTab) -> bool {
    !tab.network.is_working()
        && tab.in_flight.get_value() < project.pool.size()
        && tab.masks_waiting.get_value() <= MAX_MASKS_WAITING
}

/// Without a model the picture is dropped.
pub async fn classify(project: OpenProject, tab: LiveTab, shot: Shot, time: f64) -> Result<()> {
    let Some(model) = tab.model.get() else {
        if let Shot::Frame(frame) = shot {
            frame.close();
        }
        return Ok(());
    };
    let (mut attachments, still) = match shot {
        Shot::Frame(frame) => (Attachments::with_frame(frame.into()), None),
        Shot::Still(still) => (Attachments::default(), Some(still)),
    };
    // The model may be another by the time the result is back.
    let classes = tab.classes.get();
    let mut capture = Capture {
        time,
        model: model.file.key,
        smoothing_seconds: tab.smoothing_seconds.get(),
        is_still: still.is_some(),
        is_teaching: tab.recorder.is_teaching(),
    };
    let plan = tab.monitor.read().plan(capture);
    let job = ClassifyFrame { model: model.attach(&mut attachments), framing: tab.framing(), plan };

    let pool = if model.facts.config.uses_network() { project.pool.network() } else { project.pool };
    *tab.in_flight.write_value() += 1;
    let outcome = match &still {
        None => pool.run_for_blob(job, attachments).await,
        Some(still) => {
            let job = ClassifyStill { original: still.attach(&mut attachments), job };
            pool.run_for_blob(job, attachments).await
        }
    };
    *tab.in_flight.write_value() -= 1;

    let reply = outcome?;
    capture.is_teaching |= tab.recorder.is_teaching();
    let snapshot = reply.output.observation.needs_snapshot.then_some(reply.blob);
    let inspection = reply.output.observation.inspection.clone();
    let update = tab.monitor.write().observe(capture, reply.output.observation, browser::now());
    let Some(update) = update else { return Ok(()) };
    if inspection.is_some() || tab.inspection.read().is_some() {
        tab.inspection.set(inspection);
    }
    let verdict = tab.name_of(update.reading, &model, &classes).unwrap_or_default();
    act_on(project, tab, update, &verdict, snapshot, still.as_ref().map_or("", |still| &still.name));

    *tab.masks_waiting.write_value() += 1;
    let outcome = show_mask(project, tab, update, reply.output.raw_mask).await;
    *tab.masks_waiting.write_value() -= 1;
    outcome
}

async fn show_mask(project: OpenProject, tab: LiveTab, update: Update, raw_mask: Option<Opaque<Mask>>) -> Result<()> {
    let turn = tab.source.turn.get_value();
    let shared_filter = tab.mask_filter.get_value();
    let mut filter = shared_filter.lock().await;
    let earlier = filter.take().filter(|_| !update.restarts_mask_filter);
    let mut mask = None;
    if let Some(raw_mask) = raw_mask {
        let job = FilterMask { filter: earlier, raw_mask };
        let filtered = project.pool.express().run(job, Attachments::default()).await?;
        *filter = Some(filtered.filter);
        mask = Some(filtered.mask);
    }
    if tab.source.turn.get_value() == turn {
        tab.mask.set(mask);
    }
    Ok(())
}

/// `image` is the name of a still.
fn act_on(project: OpenProject, tab: LiveTab, update: Update, verdict: &str, snapshot: Option<Slice>, image: &str) {
    if let Some(report) = update.report {
        tab.pace.set(report.pace);
        project.live_log.add_reading(verdict, report, image);
    }
    if update.raises_alarm {
        tab.open_alarm.set_value(project.live_log.add_alarm(snapshot, image));
    } else if !update.reading.is_unknown() {
        tab.open_alarm.set_value(None);
    }
    if update.timeline_changed {
        tab.timeline_changed.notify();
    }
    if update.starts_drift {
        project.live_log.add_event("drift");
        project.notices.warn_until_edit(
            "drift",
            "The material has stayed unlike anything taught for some time. Has it changed, or the light or the \
             focus? If it is fine, teach it.",
        );
    }
}
