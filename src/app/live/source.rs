//! Starts and stops the source, and sends its frames to the recorder or the model.

use super::frames;
use super::state::{LiveTab, Phase};
use crate::platform::browser::{self, PickedFile};
use crate::platform::camera::{self, Frame, Source};
use crate::project::OpenProject;
use leptos::prelude::*;
use textonic::imaging::is_image_name;
use web_sys::HtmlVideoElement;

pub fn start_camera(project: OpenProject, tab: LiveTab, video: &HtmlVideoElement) {
    start(project, tab, video, Source::Camera(tab.source.wish.get()));
}

/// Shows the images among the files one after the other, or else plays the first file as a video.
pub fn play(project: OpenProject, tab: LiveTab, video: &HtmlVideoElement, mut files: Vec<PickedFile>) {
    files.sort_by(|a, b| a.path.cmp(&b.path));
    let stills: Vec<_> =
        files.iter().filter(|picked| is_image_name(&picked.path)).map(|picked| picked.file.clone()).collect();
    if !stills.is_empty() {
        start(project, tab, video, Source::Stills(stills));
    } else if let Some(first) = files.into_iter().next() {
        start(project, tab, video, Source::Video(first.file));
    }
}

pub fn stop(project: OpenProject, tab: LiveTab) {
    if tab.source.phase.get_untracked() == Phase::On {
        project.live_log.add_event("stop");
    }
    tab.recorder.stop(project);
    camera::stop();
    *tab.source.turn.write_value() += 1;
    tab.source.phase.set(Phase::Off);
    tab.source.can_lock.set(false);
    tab.source.is_locked.set(false);
    tab.monitor.write().restart(browser::now());
    tab.mask.set(None);
    tab.pace.set(None);
}

pub fn lock(project: OpenProject, tab: LiveTab, is_locked: bool) {
    project.tasks.in_background(async move {
        match camera::lock(is_locked).await {
            Ok(()) => tab.source.is_locked.set(is_locked),
            Err(error) => {
                tab.source.is_locked.set(!is_locked);
                project.notices.warn(format!("The camera refused the change: {error}"));
            }
        }
    });
}

fn start(project: OpenProject, tab: LiveTab, video: &HtmlVideoElement, source: Source) {
    stop(project, tab);
    let turn = tab.source.turn.get_value();
    // The browser may call back after the source has been stopped, and even after the project has been closed.
    let is_current = move || tab.source.turn.try_get_value() == Some(turn);
    let is_still = matches!(source, Source::Stills(_));
    let on_frame = move |frame: Frame, time| {
        if is_current() {
            untrack(|| take_frame(project, tab, frame, time, is_still));
        } else {
            frame.close();
        }
    };
    let on_end = move |error: Option<String>| {
        if is_current() {
            if error.is_some() {
                project.live_log.add_event("source lost");
            }
            stop(project, tab);
            tab.source.error.set(error);
        }
    };
    let starting = camera::start(source, video, Box::new(on_frame), Box::new(on_end));
    tab.source.error.set(None);
    tab.source.phase.set(Phase::Starting);
    project.tasks.in_background(async move {
        match starting.await {
            _ if !is_current() => {}
            Ok(camera) => {
                if let Some(facts) = camera {
                    tab.source.devices.set(facts.devices);
                    tab.source.wish.set(facts.id);
                    tab.source.can_lock.set(facts.can_lock);
                }
                tab.source.phase.set(Phase::On);
                project.live_log.start_run();
            }
            Err(error) => {
                stop(project, tab);
                tab.source.error.set(Some(error.to_string()));
            }
        }
    });
}

fn take_frame(project: OpenProject, tab: LiveTab, frame: Frame, time: f64, is_still: bool) {
    if tab.recorder.wants_frame() {
        return tab.recorder.take(project, frame, tab.framing());
    }
    project.tasks.in_background(async move {
        if let Err(error) = frames::classify(project, tab, frame, time, is_still).await {
            stop(project, tab);
            project.notices.warn(format!("The frames cannot be classified: {error}"));
        }
    });
}
