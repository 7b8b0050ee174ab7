//! Watching a camera, on a clock that the tests move.

use crate::support::assert_close;
use textonic::imaging::Mask;
use textonic::labels::Class;
use textonic::learn::monitor::{Capture, MaskFilter, Monitor, Observation, Pace, Timeline, Update};
use textonic::model::Novelty;

/// The milliseconds from capture to result.
const LATENCY: f64 = 8.0;

/// A camera and a worker. It gives the monitor the results that it is told to.
struct Camera {
    monitor: Monitor,
    /// Of the last frame.
    capture: Capture,
    interval: f64,
    mask_filter: MaskFilter,
    shown_mask: Option<Mask>,
}

impl Camera {
    fn new(interval: f64, smoothing_seconds: f32) -> Self {
        let capture = Capture { time: 0.0, model: 1, smoothing_seconds, is_still: false, is_teaching: false };
        Self { monitor: Monitor::default(), capture, interval, mask_filter: MaskFilter::default(), shown_mask: None }
    }

    fn frame(&mut self, shares: &[f32], score: f32, mask: Option<Mask>) -> Update {
        self.capture.time += self.interval;
        let plan = self.monitor.plan(self.capture);
        let observation = Observation {
            inspection: None,
            shares: shares.to_vec(),
            novelty: Novelty { node: 3, score },
            needs_snapshot: plan.snapshot_above.is_some_and(|threshold| score > threshold),
        };
        let update = self.monitor.observe(self.capture, observation, self.capture.time + LATENCY).unwrap();
        if update.restarts_mask_filter {
            self.mask_filter = MaskFilter::default();
        }
        self.shown_mask = mask.map(|mask| self.mask_filter.push(mask).clone());
        update
    }

    fn see_shares(&mut self, shares: &[f32]) -> Update {
        self.frame(shares, 0.0, None)
    }

    fn see_scores(&mut self, scores: &[f32]) -> Vec<Update> {
        scores.iter().map(|&score| self.frame(&[1.0], score, None)).collect()
    }

    /// Shows a mask of one class, and returns the class that is shown.
    fn see_mask(&mut self, class: u8) -> u8 {
        self.frame(&[1.0], 0.0, Some(Mask::filled(1, 1, class)));
        self.shown_mask.as_ref().unwrap().at(0, 0)
    }
}

fn frames_where(updates: &[Update], holds: impl Fn(&Update) -> bool) -> Vec<usize> {
    (0..updates.len()).filter(|&frame| holds(&updates[frame])).collect()
}

#[test]
fn a_step_decays_with_the_time_constant_at_any_frame_rate() {
    for frames in [3, 10, 30] {
        let mut camera = Camera::new(300.0 / f64::from(frames), 0.3);
        camera.see_shares(&[1.0, 0.0]);
        for _ in 0..frames {
            camera.see_shares(&[0.0, 1.0]);
        }
        let left = (-1.0_f32).exp();
        assert_close(camera.monitor.shares(), &[left, 1.0 - left], 1e-5);
        assert_eq!(camera.monitor.reading().unwrap().class, Some(1));
    }
}

#[test]
fn stills_a_new_model_and_a_restart_are_not_averaged_with_the_past() {
    let changes: [fn(&mut Camera); 3] = [
        |camera| camera.capture.is_still = true,
        |camera| camera.capture.model = 2,
        |camera| camera.monitor.restart(camera.capture.time),
    ];
    for change in changes {
        let mut camera = Camera::new(10.0, 2.0);
        camera.frame(&[1.0, 0.0], 3.0, Some(Mask::filled(1, 1, 1)));
        change(&mut camera);
        let update = camera.frame(&[0.0, 1.0], 0.0, Some(Mask::filled(1, 1, 2)));
        assert_eq!(camera.monitor.shares(), [0.0, 1.0]);
        assert_eq!(camera.shown_mask.as_ref().unwrap().data, [2]);
        assert!(!update.reading.is_unknown());
    }
}

#[test]
fn a_frame_that_was_overtaken_is_dropped() {
    let mut camera = Camera::new(100.0, 0.0);
    camera.see_shares(&[1.0, 0.0]);
    let late = Observation { shares: vec![0.0, 1.0], ..Observation::default() };
    assert_eq!(camera.monitor.observe(Capture { time: 50.0, ..camera.capture }, late.clone(), 120.0), None);
    assert_eq!((camera.monitor.shares(), camera.monitor.frames_observed()), (&[1.0, 0.0][..], 1));

    camera.monitor.restart(200.0);
    assert_eq!(camera.monitor.observe(Capture { time: 150.0, ..camera.capture }, late, 220.0), None);
    assert_eq!(camera.monitor.reading(), None);
}

#[test]
fn unknown_starts_above_the_limit_and_ends_well_below_it() {
    let updates = Camera::new(100.0, 0.0).see_scores(&[0.95, 1.05, 0.95, 0.85, 0.95]);
    assert_eq!(frames_where(&updates, |update| update.reading.is_unknown()), [1, 2]);
}

#[test]
fn one_wild_frame_does_not_make_the_reading_unknown() {
    let updates = Camera::new(33.0, 0.3).see_scores(&[0.2, 1000.0, 0.2]);
    assert!(updates.iter().all(|update| !update.reading.is_unknown() && !update.raises_alarm));
}

#[test]
fn the_frame_that_tips_the_reading_over_raises_the_one_alarm() {
    let mut camera = Camera::new(100.0, 0.5);
    camera.see_scores(&[0.0]);
    // The average is 2 (1 - exp(-t / 0.5 s)), which passes 1 after 0.35 s: at the fourth frame.
    let updates = camera.see_scores(&[2.0; 60]);
    assert_eq!(frames_where(&updates, |update| update.reading.is_unknown())[0], 3);
    assert_eq!(frames_where(&updates, |update| update.raises_alarm), [3]);
}

#[test]
fn each_of_six_short_unknown_stretches_raises_one_alarm() {
    let updates = Camera::new(250.0, 0.0).see_scores(&[2.0, 2.0, 0.0].repeat(6));
    assert_eq!(frames_where(&updates, |update| update.raises_alarm), [0, 3, 6, 9, 12, 15]);
}

#[test]
fn the_alarm_has_its_snapshot_although_several_frames_were_on_their_way() {
    let mut camera = Camera::new(100.0, 0.5);
    camera.see_scores(&[0.0]);
    let captures = [200.0, 300.0, 400.0, 500.0, 600.0].map(|time| Capture { time, ..camera.capture });
    let plans = captures.map(|capture| camera.monitor.plan(capture));
    let mut snapshots_of_alarms = Vec::new();
    for (capture, plan) in captures.into_iter().zip(plans) {
        let needs_snapshot = plan.snapshot_above.is_some_and(|threshold| threshold < 2.0);
        let novelty = Novelty { node: 0, score: 2.0 };
        let observation = Observation { shares: vec![1.0], novelty, needs_snapshot, inspection: None };
        if camera.monitor.observe(capture, observation, 700.0).unwrap().raises_alarm {
            snapshots_of_alarms.push(needs_snapshot);
        }
    }
    assert_eq!(snapshots_of_alarms, [true]);
}

#[test]
fn teaching_raises_no_alarm_but_what_is_still_unknown_after_it_does() {
    let mut camera = Camera::new(Timeline::TICK, 0.3);
    camera.capture.is_teaching = true;
    assert!(camera.see_scores(&[3.0; 60]).iter().all(|update| !update.raises_alarm && !update.starts_drift));
    camera.capture.is_teaching = false;
    assert_eq!(frames_where(&camera.see_scores(&[3.0; 5]), |update| update.raises_alarm), [0]);
}

#[test]
fn every_still_is_judged_reported_and_alarmed_of_by_itself() {
    let mut camera = Camera::new(10.0, 2.0);
    camera.capture.is_still = true;
    let updates = camera.see_scores(&[2.0, 1.05, 0.95, 0.2, 3.0]);
    assert_eq!(frames_where(&updates, |update| update.reading.is_unknown()), [0, 1, 4]);
    assert_eq!(frames_where(&updates, |update| update.raises_alarm), [0, 1, 4]);
    assert!(updates.iter().all(|update| update.report.is_some()));
    assert_eq!(camera.monitor.timeline().readings().len(), 5);
}

#[test]
fn the_class_nearest_to_an_unknown_material_is_never_named_or_given_a_share() {
    let classes = [Class::new(1, "grass", &[]), Class::new(2, "mud", &[])];
    let mut camera = Camera::new(33.0, 0.3);
    let mut names = Vec::new();
    for (shares, score) in [([1.0, 0.0], 0.5), ([0.0, 1.0], 1.2), ([1.0, 0.0], 0.1)] {
        for _ in 0..60 {
            let Update { reading, report, .. } = camera.frame(&shares, score, None);
            names.push(reading.name(&classes).unwrap());
            assert_eq!(camera.monitor.shares().first().copied(), (!reading.is_unknown()).then_some(1.0));
            assert!(report.is_none_or(|report| report.share.is_none() == reading.is_unknown()));
        }
    }
    names.dedup();
    assert_eq!(names, ["grass", "Unknown", "grass"]);
}

#[test]
fn a_drift_is_reported_once_and_again_only_after_it_has_ended() {
    let mut camera = Camera::new(Timeline::TICK, 0.0);
    let mut drifts =
        |score: f32, ticks: usize| frames_where(&camera.see_scores(&vec![score; ticks]), |update| update.starts_drift);
    assert_eq!(drifts(2.0, 100), [39]);
    assert_eq!(drifts(0.0, 39), [0; 0]);
    assert_eq!(drifts(2.0, 100), [0; 0], "eleven of the last fifty ticks were still unknown");
    assert_eq!(drifts(0.0, 50), [0; 0]);
    assert_eq!(drifts(2.0, 100), [39]);
}

#[test]
fn the_timeline_keeps_two_minutes_of_one_model_across_restarts() {
    let mut camera = Camera::new(50.0, 0.3);
    let updates = camera.see_scores(&[0.0; 3000]);
    assert_eq!(frames_where(&updates, |update| update.timeline_changed)[..3], [0, 4, 8]);
    camera.monitor.restart(camera.capture.time);
    let timeline = camera.monitor.timeline();
    assert_eq!(timeline.readings().len(), 600);
    assert_eq!([2, 3, 4].map(|node| timeline.hits(node)), [0, 750, 0]);

    camera.capture.model = 2;
    camera.see_scores(&[0.0]);
    let timeline = camera.monitor.timeline();
    assert_eq!((timeline.readings().len(), timeline.hits(3)), (1, 1));
}

#[test]
fn a_report_comes_each_second_with_the_pace_since_the_last() {
    let updates = Camera::new(40.0, 0.3).see_scores(&[0.5; 60]);
    assert_eq!(frames_where(&updates, |update| update.report.is_some()), [0, 25, 50]);
    assert_eq!(updates[0].report.unwrap().pace, None);
    let report = updates[50].report.unwrap();
    assert_eq!(report.pace, Some(Pace { frames_per_second: 25.0, latency: LATENCY as f32 }));
    assert_close(&[report.share.unwrap(), report.novelty_score], &[1.0, 0.5], 1e-6);
}

#[test]
fn masks_are_filtered_only_while_frames_are_smoothed() {
    let shown = |smoothing_seconds| {
        let mut camera = Camera::new(33.0, smoothing_seconds);
        [1, 2, 3, 3, 1].map(|class| camera.see_mask(class))
    };
    assert_eq!(shown(0.3), [1, 1, 1, 3, 3]);
    assert_eq!(shown(0.0), [1, 2, 3, 3, 1]);
}

#[test]
fn the_mask_filter_works_pixel_by_pixel_and_survives_serialisation() {
    let row = |classes: &[u8]| Mask { width: classes.len(), height: 1, data: classes.to_vec() };
    let mut filter = MaskFilter::default();
    for (classes, shown) in [([1, 1, 1], [1, 1, 1]), ([2, 2, 1], [1, 1, 1]), ([2, 3, 2], [2, 1, 1])] {
        filter = postcard::from_bytes(&postcard::to_stdvec(&filter).unwrap()).unwrap();
        assert_eq!(filter.push(row(&classes)), &row(&shown));
    }

    assert_eq!(filter.push(row(&[4, 5])), &row(&[4, 5]), "a mask of another size starts afresh");
}
