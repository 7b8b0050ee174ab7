//! Each frame's way through a worker, and the steady reading made of the results. Frames are dropped, never queued.

use super::camera::Frame;
use super::{live, log, teach};
use crate::platform::blobs::{Attachments, Slice};
use crate::platform::{browser, notices, pool, shared};
use leptos::prelude::*;
use std::collections::VecDeque;
use textonic::imaging::Mask;
use textonic::jobs::preview::ClassifyFrame;
use textonic::learn::monitor::{FramePlan, Observation};
use textonic::math;

/// The timeline and the map's trail take a reading this often.
const TICK_MILLISECONDS: f64 = 200.0;
pub const TIMELINE_TICKS: usize = 600;
/// Unknown for most of this long is a drift, and no longer a passing flaw.
const DRIFT_TICKS: usize = 50;
const ALARM_PAUSE_MILLISECONDS: f64 = 2000.0;

#[derive(Clone, Copy, PartialEq)]
pub struct Reading {
    pub class: usize,
    pub node: usize,
    pub is_unknown: bool,
}

#[derive(Default)]
struct Flow {
    in_flight: usize,
    /// When the last frame that was shown had been captured.
    shown: f64,
    last_tick: f64,
    last_alarm: f64,
    novelty_score: f32,
    is_drifting: bool,
    /// The model that the smoothed values are of, and its last mask as it came.
    model: u64,
    raw_mask: Option<Mask>,
    /// The time from capture to result of each frame since the last report, and when that was.
    delays: Vec<f32>,
    last_report: f64,
}

#[derive(Clone, Copy, Default)]
pub struct Watch {
    pub shares: RwSignal<Vec<f32>>,
    pub reading: RwSignal<Option<Reading>>,
    pub mask: RwSignal<Option<Mask>>,
    pub classified: RwSignal<u64>,
    /// Frames a second, and the median delay in milliseconds.
    pub pace: RwSignal<Option<(f64, f32)>>,
    pub timeline: RwSignal<VecDeque<Reading>>,
    pub hits: RwSignal<Vec<u32>>,
    flow: StoredValue<Flow>,
}

shared!(pub fn watch() -> Watch);

pub fn clear() {
    watch().shares.write().clear();
    watch().reading.set(None);
    watch().mask.set(None);
    watch().pace.set(None);
    watch().flow.update_value(|flow| {
        *flow = Flow { in_flight: flow.in_flight, model: flow.model, shown: browser::now(), ..Flow::default() }
    });
}

pub fn take(frame: Frame, captured: f64) {
    let Some(frame) = teach::offer(frame) else { return };
    let Some(model) = super::model().filter(|_| watch().flow.read_value().in_flight < pool::size()) else {
        return frame.close();
    };
    watch().flow.write_value().in_flight += 1;
    let is_calm = watch().reading.get().is_none_or(|reading| !reading.is_unknown)
        && captured - watch().flow.read_value().last_alarm > ALARM_PAUSE_MILLISECONDS;
    let mut attachments = Attachments::with_frame(frame.into());
    // The frame that tips the smoothed reading over is the one worth keeping.
    let keep_above = is_calm.then(|| {
        (1.0 - watch().flow.read_value().novelty_score * (1.0 - weight(captured))) / weight(captured).max(1e-3)
    });
    let job = ClassifyFrame {
        model: model.attach(&mut attachments),
        framing: super::framing(),
        plan: FramePlan { snapshot_above: keep_above.map(|bar| bar.min(MAX_STRANGE - 0.01)), ..FramePlan::default() },
    };
    leptos::task::spawn_local(async move {
        let outcome = pool::run(job, attachments, None).await;
        watch().flow.write_value().in_flight -= 1;
        match outcome {
            Ok((result, kept)) if captured > watch().flow.read_value().shown => {
                untrack(|| show(result, kept, captured, model.file.key))
            }
            Ok(_) => {}
            Err(error) => {
                super::camera::stop();
                notices::warn(format!("The frames cannot be classified: {error}"));
            }
        }
    });
}

/// One wild frame may pull the smoothed strangeness only this far.
const MAX_STRANGE: f32 = 4.0;

/// How much a frame captured now counts against the past.
fn weight(captured: f64) -> f32 {
    1.0 - (-((captured - watch().flow.read_value().shown) / 1000.0).max(1e-3) as f32 / live().smoothing.get().max(1e-6))
        .exp()
}

fn show(Observation { shares, mask_filter, novelty, .. }: Observation, kept: Slice, captured: f64, model: u64) {
    let mask = mask_filter.mask().cloned();
    let watch = watch();
    let now = browser::now();
    let is_new = std::mem::replace(&mut watch.flow.write_value().model, model) != model;
    let stands_alone = is_new || super::camera::camera().shows_stills.get_value();
    let weight = if stands_alone || watch.shares.read().len() != shares.len() { 1.0 } else { weight(captured) };
    if is_new {
        watch.hits.write().clear();
        watch.timeline.write().clear();
    }
    watch.shares.update(|smooth| {
        *smooth = shares
            .iter()
            .enumerate()
            .map(|(class, new)| smooth.get(class).map_or(*new, |old| old + weight * (new - old)))
            .collect()
    });
    let mut flow = watch.flow.write_value();
    let previous = std::mem::replace(&mut flow.raw_mask, mask.clone());
    watch.mask.update(|steady| *steady = steadied(steady.take().filter(|_| weight < 0.9), previous, mask));
    flow.novelty_score += weight * (novelty.score.min(MAX_STRANGE) - flow.novelty_score);
    let was_unknown = watch.reading.get().is_some_and(|reading| reading.is_unknown);
    let reading = Reading {
        class: math::argmax(&watch.shares.read()),
        node: novelty.node as usize,
        is_unknown: flow.novelty_score > if was_unknown { 0.9 } else { 1.0 },
    };
    if kept.size() > 0 && reading.is_unknown && now - flow.last_alarm > ALARM_PAUSE_MILLISECONDS {
        flow.last_alarm = now;
        log::alarm(kept);
    }
    watch.reading.set(Some(reading));
    *watch.classified.write() += 1;
    flow.shown = captured;
    flow.delays.push((now - captured) as f32);
    if now - flow.last_report >= 1000.0 {
        let delays = std::mem::take(&mut flow.delays);
        let since = std::mem::replace(&mut flow.last_report, now);
        watch.pace.set(
            (since > 0.0)
                .then(|| (1000.0 * delays.len() as f64 / (now - since), math::quantile(delays, 0.5).unwrap_or(0.0))),
        );
        log::reading(
            &super::classes().get(reading.class).map_or(String::new(), |class| class.name.clone()),
            watch.shares.read()[reading.class],
            reading.is_unknown,
            flow.novelty_score,
        );
    }
    if now - flow.last_tick >= TICK_MILLISECONDS {
        flow.last_tick = now;
        tick(reading, &mut flow.is_drifting);
    }
}

/// A pixel changes its class only when two frames in a row agree on the new one.
fn steadied(steady: Option<Mask>, previous: Option<Mask>, new: Option<Mask>) -> Option<Mask> {
    let mut new = new?;
    if let Some((steady, previous)) =
        steady.zip(previous).filter(|(a, b)| a.data.len() == new.data.len() && b.data.len() == new.data.len())
    {
        itertools::izip!(&mut new.data, steady.data, previous.data)
            .for_each(|(new, steady, previous)| *new = if *new == previous { *new } else { steady });
    }
    Some(new)
}

fn tick(reading: Reading, is_drifting: &mut bool) {
    watch().hits.update(|hits| {
        hits.resize(hits.len().max(reading.node + 1), 0);
        hits[reading.node] += 1;
    });
    let watch = watch();
    let mut timeline = watch.timeline.write();
    timeline.push_back(reading);
    if timeline.len() > TIMELINE_TICKS {
        timeline.pop_front();
    }
    let unknown = timeline.iter().rev().take(DRIFT_TICKS).filter(|reading| reading.is_unknown).count();
    let was_drifting = std::mem::replace(
        is_drifting,
        if *is_drifting { 5 * unknown > DRIFT_TICKS } else { 5 * unknown >= 4 * DRIFT_TICKS },
    );
    if *is_drifting && !was_drifting {
        log::note("drift");
        notices::warn(
            "The material has stayed unlike anything taught for some time. Has it changed, or the light or the \
             focus? If it is fine, teach it.",
        );
    }
}
