//! Watching a camera: a steady reading from the results of single frames, with alarms and drift.
//!
//! [`Monitor`] is a state machine with no clock. Every time is an argument, in milliseconds on any one clock. A frame
//! takes three steps, and several frames may be between the first and the last at once:
//!
//! 1. [`Monitor::plan`], when the frame is captured.
//! 2. [`FramePlan::classify`], which reads the pixels, in a worker.
//! 3. [`Monitor::observe`], when the result is back. Its [`Update`] says what to log and what to tell the person.
//!
//! The mask of each frame that is observed then goes through one [`MaskFilter`], in that order.
//! Call [`Monitor::restart`] when the source starts or stops.
//!
//! ```
//! use textonic::learn::monitor::{Capture, Monitor, Observation};
//!
//! let mut monitor = Monitor::default();
//! let mut classes = Vec::new();
//! for (time, shares) in [(33.0, [1.0, 0.0]), (66.0, [0.0, 1.0]), (2000.0, [0.0, 1.0])] {
//!     let capture = Capture { time, model: 1, smoothing_seconds: 0.3, is_still: false };
//!     let observation = Observation { shares: shares.into(), ..Observation::default() };
//!     classes.push(monitor.observe(capture, observation, time + 5.0).unwrap().reading.class);
//! }
//! assert_eq!(classes, [0, 0, 1], "one odd frame does not change the reading");
//! ```

mod frame;
mod mask_filter;
mod timeline;

pub use frame::{FramePlan, Observation};
pub use mask_filter::MaskFilter;
pub use timeline::Timeline;

use crate::math;

/// The reading turns unknown when the smoothed novelty score passes the model's own limit,
const UNKNOWN_ABOVE: f32 = 1.0;
/// and known again only a little below it, so that a score near the limit does not make it flicker.
const KNOWN_AGAIN_AT: f32 = 0.9;
/// Scores are clipped to this before smoothing, so that one wild frame can pull the average only so far.
const MAX_NOVELTY_SCORE: f32 = 4.0;
/// A frame with a clipped score always gets a snapshot, if one is wanted at all.
const MAX_SNAPSHOT_THRESHOLD: f32 = MAX_NOVELTY_SCORE - 0.01;
/// A frame of this weight has all but replaced the past, so its mask is not held back by earlier ones either.
const UNFILTERED_WEIGHT: f32 = 0.9;

/// The milliseconds after an alarm in which there is no other.
const ALARM_PAUSE: f64 = 2000.0;
/// The milliseconds between two reports.
const REPORT_INTERVAL: f64 = 1000.0;

/// Floors that keep divisions finite: for the seconds between two frames, the seconds of smoothing, and a weight.
const MIN_FRAME_SECONDS: f64 = 1e-3;
const MIN_SMOOTHING_SECONDS: f32 = 1e-6;
const MIN_WEIGHT: f32 = 1e-3;

/// The circumstances of one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capture {
    /// When it was captured.
    pub time: f64,
    /// Any key that changes with the model. The results of two models are never averaged.
    pub model: u64,
    /// The time constant of the exponential moving average over frames. Zero turns smoothing off.
    pub smoothing_seconds: f32,
    /// It is one of a series of separate images, which must not be smoothed into each other.
    pub is_still: bool,
}

/// The smoothed verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    /// An index into the model's classes.
    pub class: usize,
    /// Where the last frame falls on the model's map.
    pub node: usize,
    pub is_unknown: bool,
}

/// What one frame brought about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Update {
    pub reading: Reading,
    /// Log an alarm, with this frame's snapshot.
    pub raises_alarm: bool,
    /// About once a second: a line for the log.
    pub report: Option<Report>,
    /// Whether [`Monitor::timeline`] changed.
    pub timeline_changed: bool,
    /// The material has now been unknown for most of ten seconds: log that, and warn the person.
    pub starts_drift: bool,
    /// Earlier masks must not hold this frame's back: start a new [`MaskFilter`] with it.
    pub restarts_mask_filter: bool,
}

/// The smoothed figures behind a reading.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Report {
    /// The share of the reading's class.
    pub share: f32,
    pub novelty_score: f32,
    /// Since the previous report. The first of a run has none.
    pub pace: Option<Pace>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pace {
    pub frames_per_second: f64,
    /// The median time from capture to result, in milliseconds.
    pub latency: f32,
}

/// The state of watching one camera. The [module](self) says how to drive it.
#[derive(Clone, Debug, Default)]
pub struct Monitor {
    /// The model that the smoothed values and the timeline are of.
    model: Option<u64>,
    timeline: Timeline,
    frames_observed: u64,
    run: Run,
}

/// What is forgotten when the source starts or stops.
#[derive(Clone, Debug, Default)]
struct Run {
    /// When the newest observed frame was captured, or else when the run started.
    last_capture: f64,
    shares: Vec<f32>,
    novelty_score: f32,
    reading: Option<Reading>,

    is_drifting: bool,
    last_alarm: Option<f64>,
    last_tick: Option<f64>,
    last_report: Option<f64>,
    /// The time from capture to result of each frame since the last report.
    latencies: Vec<f32>,
}

impl Monitor {
    /// Forgets the reading and all smoothing. Frames captured up to `now` no longer count. The timeline stays.
    pub fn restart(&mut self, now: f64) {
        self.run = Run { last_capture: now, ..Run::default() };
    }

    /// What the worker needs beside the frame itself.
    pub fn plan(&self, capture: Capture) -> FramePlan {
        FramePlan { snapshot_above: self.run.snapshot_threshold(capture) }
    }

    /// Takes the result for a frame, which arrived at `now`. `None` if a later frame or a restart has overtaken it.
    pub fn observe(&mut self, capture: Capture, observation: Observation, now: f64) -> Option<Update> {
        if capture.time <= self.run.last_capture {
            return None;
        }
        let weight = if self.stands_alone(capture) { 1.0 } else { self.run.weight(capture) };
        let is_new_model = self.model != Some(capture.model);
        if is_new_model {
            self.model = Some(capture.model);
            self.timeline = Timeline::default();
        }
        self.frames_observed += 1;

        let run = &mut self.run;
        let reading = run.smooth(&observation, weight);

        run.last_capture = capture.time;
        run.latencies.push((now - capture.time) as f32);

        let raises_alarm = observation.needs_snapshot && reading.is_unknown && run.may_alarm(now);
        if raises_alarm {
            run.last_alarm = Some(now);
        }
        let report = run.report_if_due(reading, now);

        let was_drifting = run.is_drifting;
        let is_tick = run.last_tick.is_none_or(|last| now - last >= Timeline::TICK);
        if is_tick {
            run.last_tick = Some(now);
            self.timeline.push(reading);
            run.is_drifting = self.timeline.is_drifting(was_drifting);
        }
        let starts_drift = run.is_drifting && !was_drifting;
        Some(Update {
            reading,
            raises_alarm,
            report,
            timeline_changed: is_tick || is_new_model,
            starts_drift,
            restarts_mask_filter: weight >= UNFILTERED_WEIGHT,
        })
    }

    /// `None` until the first frame of a run.
    pub fn reading(&self) -> Option<Reading> {
        self.run.reading
    }

    /// The smoothed share of each of the model's classes. Empty until the first frame of a run.
    pub fn shares(&self) -> &[f32] {
        &self.run.shares
    }

    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    /// In all runs.
    pub fn frames_observed(&self) -> u64 {
        self.frames_observed
    }

    /// Whether the frame has no past to be averaged with.
    fn stands_alone(&self, capture: Capture) -> bool {
        capture.is_still || self.model != Some(capture.model) || self.run.reading.is_none()
    }
}

impl Run {
    /// How much a frame counts against the past, from 0 to 1. It follows the time between frames, so that the
    /// reading responds equally fast at any frame rate.
    fn weight(&self, capture: Capture) -> f32 {
        let seconds = ((capture.time - self.last_capture) / 1000.0).max(MIN_FRAME_SECONDS) as f32;
        1.0 - (-seconds / capture.smoothing_seconds.max(MIN_SMOOTHING_SECONDS)).exp()
    }

    fn is_unknown(&self) -> bool {
        self.reading.is_some_and(|reading| reading.is_unknown)
    }

    fn may_alarm(&self, time: f64) -> bool {
        self.last_alarm.is_none_or(|last| time - last > ALARM_PAUSE)
    }

    /// The score at which this frame would tip the reading over to unknown. That frame is the one worth keeping.
    fn snapshot_threshold(&self, capture: Capture) -> Option<f32> {
        if self.is_unknown() || !self.may_alarm(capture.time) {
            return None;
        }
        let weight = self.weight(capture);
        let tipping_score = (UNKNOWN_ABOVE - self.novelty_score * (1.0 - weight)) / weight.max(MIN_WEIGHT);
        Some(tipping_score.min(MAX_SNAPSHOT_THRESHOLD))
    }

    /// Moves the averages towards the observation, and gives the reading that follows from them.
    fn smooth(&mut self, observation: &Observation, weight: f32) -> Reading {
        if self.shares.len() == observation.shares.len() {
            for (share, observed) in self.shares.iter_mut().zip(&observation.shares) {
                *share += weight * (observed - *share);
            }
        } else {
            self.shares.clone_from(&observation.shares);
        }
        let score = observation.novelty.score.min(MAX_NOVELTY_SCORE);
        self.novelty_score += weight * (score - self.novelty_score);

        let threshold = if self.is_unknown() { KNOWN_AGAIN_AT } else { UNKNOWN_ABOVE };
        let reading = Reading {
            class: math::argmax(&self.shares),
            node: observation.novelty.node as usize,
            is_unknown: self.novelty_score > threshold,
        };
        self.reading = Some(reading);
        reading
    }

    fn report_if_due(&mut self, reading: Reading, now: f64) -> Option<Report> {
        if self.last_report.is_some_and(|last| now - last < REPORT_INTERVAL) {
            return None;
        }
        let latencies = std::mem::take(&mut self.latencies);
        let pace = self.last_report.map(|last| Pace {
            frames_per_second: 1000.0 * latencies.len() as f64 / (now - last),
            latency: math::quantile(latencies, 0.5).unwrap_or(0.0),
        });
        self.last_report = Some(now);
        Some(Report { share: self.shares[reading.class], novelty_score: self.novelty_score, pace })
    }
}
