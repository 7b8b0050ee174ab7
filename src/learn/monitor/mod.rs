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
//!     let capture = Capture { time, model: 1, smoothing_seconds: 0.3, is_still: false, is_teaching: false };
//!     let observation = Observation { shares: shares.into(), ..Observation::default() };
//!     classes.push(monitor.observe(capture, observation, time + 5.0).unwrap().reading.class);
//! }
//! assert_eq!(classes, [Some(0), Some(0), Some(1)], "one odd frame does not change the reading");
//! ```

mod frame;
mod mask_filter;
mod timeline;

pub use frame::{FramePlan, Observation};
pub use mask_filter::MaskFilter;
pub use timeline::Timeline;

use crate::labels::Class;
use crate::math;
use crate::model::Inspection;

/// The smoothing that a person starts with: enough against flicker, and hardly felt as delay.
pub const SMOOTHING_SECONDS: f32 = 0.3;

/// The reading turns unknown when the smoothed novelty score passes the model's own limit,
const UNKNOWN_ABOVE: f32 = 1.0;
/// and known again only a little below it, so that a score near the limit does not make it flicker.
const KNOWN_AGAIN_AT: f32 = 0.9;
/// Scores are clipped to this before smoothing, so that one wild frame can pull the average only so far.
const MAX_NOVELTY_SCORE: f32 = 4.0;
/// A frame of this weight has all but replaced the past, so its mask is not held back by earlier ones either.
const UNFILTERED_WEIGHT: f32 = 0.9;

/// The milliseconds between two reports.
const REPORT_INTERVAL: f64 = 1000.0;

/// Floors that keep divisions finite: for the seconds between two frames, and the seconds of smoothing.
const MIN_FRAME_SECONDS: f64 = 1e-3;
const MIN_SMOOTHING_SECONDS: f32 = 1e-6;

/// The circumstances of one frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Capture {
    /// When it was captured.
    pub time: f64,
    /// Any key that changes with the model. The results of two models are never averaged.
    pub model: u64,
    /// The time constant of the exponential moving average over frames. Zero turns smoothing off.
    pub smoothing_seconds: f32,
    /// It is one of a series of separate images. Each is judged, reported and alarmed of by itself.
    pub is_still: bool,
    /// The person is showing the model something new, and it has not learnt that yet: no cause for alarm.
    pub is_teaching: bool,
}

/// The smoothed verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Reading {
    /// An index into the model's classes. An unknown material has none.
    pub class: Option<usize>,
    /// Where the last frame falls on the model's map.
    pub node: usize,
}

impl Reading {
    pub fn is_unknown(self) -> bool {
        self.class.is_none()
    }

    /// What it is called wherever it is shown or logged. `None` if these are not its model's classes.
    pub fn name(self, classes: &[Class]) -> Option<&str> {
        self.class.map_or(Some("Unknown"), |index| Some(&classes.get(index)?.name))
    }

    /// The same for a model that finds defects, from the inspection of the frame and the model's kinds.
    pub fn name_of_part<'a>(self, inspection: &Inspection, kinds: &'a [Class]) -> &'a str {
        if self.is_unknown() { inspection.kind(kinds).unwrap_or(Inspection::DEFECT) } else { Inspection::GOOD }
    }
}

/// What one frame brought about.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Update {
    pub reading: Reading,
    /// Once in each stretch of unknown material: log an alarm, with this frame's snapshot if it has one.
    pub raises_alarm: bool,
    /// About once a second, and for every still: a line for the log.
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
    /// The share of the reading's class, if it has one.
    pub share: Option<f32>,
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
    /// The present stretch of unknown material has had its alarm.
    has_alarmed: bool,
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

    /// Forgets the reading alone, as when another still comes into view.
    pub fn clear_reading(&mut self) {
        self.run.reading = None;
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
        if capture.is_still || self.model != Some(capture.model) {
            self.clear_reading();
        }
        // A flaw may be in view for a single frame.
        let weight = if observation.inspection.is_some() { 1.0 } else { self.run.weight(capture) };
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

        let is_alarming = reading.is_unknown() && !capture.is_teaching;
        let raises_alarm = is_alarming && run.may_alarm(capture);
        run.has_alarmed = is_alarming;
        let is_report_due = capture.is_still || run.last_report.is_none_or(|last| now - last >= REPORT_INTERVAL);
        let report = is_report_due.then(|| run.report(reading, now));

        let was_drifting = run.is_drifting;
        let is_tick = capture.is_still || run.last_tick.is_none_or(|last| now - last >= Timeline::TICK);
        if is_tick {
            run.last_tick = Some(now);
            self.timeline.push(reading);
            run.is_drifting = self.timeline.is_drifting(was_drifting) && (was_drifting || !capture.is_teaching);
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

    /// The smoothed share of each of the model's classes. Empty without a reading, and while it is unknown.
    pub fn shares(&self) -> &[f32] {
        if self.run.reading.is_none_or(Reading::is_unknown) { &[] } else { &self.run.shares }
    }

    pub fn timeline(&self) -> &Timeline {
        &self.timeline
    }

    /// In all runs.
    pub fn frames_observed(&self) -> u64 {
        self.frames_observed
    }
}

impl Run {
    /// How much a frame counts against the past, from 0 to 1. It follows the time between frames, so that the
    /// reading responds equally fast at any frame rate.
    fn weight(&self, capture: Capture) -> f32 {
        if self.reading.is_none() {
            return 1.0;
        }
        let seconds = ((capture.time - self.last_capture) / 1000.0).max(MIN_FRAME_SECONDS) as f32;
        1.0 - (-seconds / capture.smoothing_seconds.max(MIN_SMOOTHING_SECONDS)).exp()
    }

    fn is_unknown(&self) -> bool {
        self.reading.is_some_and(Reading::is_unknown)
    }

    fn may_alarm(&self, capture: Capture) -> bool {
        !capture.is_teaching && (capture.is_still || !self.has_alarmed)
    }

    /// The score above which the next frame is unknown by itself, and above which the average is.
    fn novelty_limit(&self) -> f32 {
        if self.is_unknown() { KNOWN_AGAIN_AT } else { UNKNOWN_ABOVE }
    }

    /// Any unknown frame may be the one that tips the reading over, as others are still on their way.
    fn snapshot_threshold(&self, capture: Capture) -> Option<f32> {
        self.may_alarm(capture).then(|| self.novelty_limit())
    }

    /// Moves the averages towards the observation, and gives the reading that follows from them.
    fn smooth(&mut self, observation: &Observation, weight: f32) -> Reading {
        let limit = self.novelty_limit();
        // An unknown frame's shares only name the nearest class, which must not show before or after "Unknown".
        if self.reading.is_none_or(Reading::is_unknown) {
            self.shares.clone_from(&observation.shares);
        } else if observation.novelty.score <= limit {
            for (share, observed) in self.shares.iter_mut().zip(&observation.shares) {
                *share += weight * (observed - *share);
            }
        }
        let score = observation.novelty.score.min(MAX_NOVELTY_SCORE);
        self.novelty_score = weight * score + (1.0 - weight) * self.novelty_score;

        let class = (self.novelty_score <= limit).then(|| math::argmax(&self.shares));
        *self.reading.insert(Reading { class, node: observation.novelty.node as usize })
    }

    fn report(&mut self, reading: Reading, now: f64) -> Report {
        let latencies = std::mem::take(&mut self.latencies);
        let pace = self.last_report.map(|last| Pace {
            frames_per_second: 1000.0 * latencies.len() as f64 / (now - last),
            latency: math::quantile(latencies, 0.5).unwrap_or(0.0),
        });
        self.last_report = Some(now);
        Report { share: reading.class.map(|class| self.shares[class]), novelty_score: self.novelty_score, pace }
    }
}
