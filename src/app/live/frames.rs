//! Each frame's way through a worker to the monitor, and what the monitor then has logged and told.

use super::state::LiveTab;
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::browser;
use crate::platform::camera::Frame;
use crate::project::OpenProject;
use crate::store::live_log::LoggedReading;
use leptos::prelude::*;
use textonic::Result;
use textonic::imaging::Mask;
use textonic::jobs::Opaque;
use textonic::jobs::camera::{ClassifyFrame, FilterMask};
use textonic::learn::monitor::{Capture, Update};

/// Beyond this many the filter is falling behind, and frames are dropped until it has caught up.
const MAX_MASKS_WAITING: usize = 2;

/// Without a model or a free worker the frame is dropped: a queue would only add delay.
pub async fn classify(project: OpenProject, tab: LiveTab, frame: Frame, time: f64, is_still: bool) -> Result<()> {
    let has_room =
        tab.in_flight.get_value() < project.pool.size() && tab.masks_waiting.get_value() <= MAX_MASKS_WAITING;
    let Some(model) = tab.model.get().filter(|_| has_room) else {
        frame.close();
        return Ok(());
    };
    let capture = Capture { time, model: model.file.key, smoothing_seconds: tab.smoothing_seconds.get(), is_still };
    let mut attachments = Attachments::with_frame(frame.into());
    let plan = tab.monitor.read().plan(capture);
    let job = ClassifyFrame { model: model.attach(&mut attachments), framing: tab.framing(), plan };

    *tab.in_flight.write_value() += 1;
    let outcome = project.pool.run_for_blob(job, attachments).await;
    *tab.in_flight.write_value() -= 1;

    let reply = outcome?;
    let update = tab.monitor.write().observe(capture, reply.output.observation, browser::now());
    let Some(update) = update else { return Ok(()) };
    act_on(project, tab, update, reply.blob);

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

fn act_on(project: OpenProject, tab: LiveTab, update: Update, snapshot: Slice) {
    if update.raises_alarm {
        project.live_log.add_alarm(snapshot);
    }
    if let Some(report) = update.report {
        tab.pace.set(report.pace);
        project.live_log.add_reading(&LoggedReading {
            class: tab.classes.read().get(update.reading.class).map_or(String::new(), |class| class.name.clone()),
            share: report.share,
            is_unknown: update.reading.is_unknown,
            novelty_score: report.novelty_score,
        });
    }
    if update.timeline_changed {
        tab.timeline_changed.notify();
    }
    if update.starts_drift {
        project.live_log.add_event("drift");
        project.notices.warn(
            "The material has stayed unlike anything taught for some time. Has it changed, or the light or the \
             focus? If it is fine, teach it.",
        );
    }
}
