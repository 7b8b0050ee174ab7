//! Starts and stops the source, and sends its frames to the recorder or the model.

use super::frames::{self, Shot};
use super::state::{LiveTab, Phase};
use super::stills;
use crate::import::{self, Incoming, Purpose};
use crate::platform::browser::{self, PickedFile};
use crate::platform::camera::{self, Frame, Source};
use crate::project::OpenProject;
use leptos::prelude::*;
use textonic::imaging::is_image_name;
use textonic::text::CountingOrder;
use web_sys::HtmlVideoElement;

pub fn start_camera(project: OpenProject, tab: LiveTab, video: &HtmlVideoElement) {
    start(project, tab, video, Source::Camera(tab.source.wish.get()));
}

pub fn start_belt(project: OpenProject, tab: LiveTab, video: &HtmlVideoElement) {
    start(project, tab, video, Source::Belt);
}

/// Shows the images among the files one after the other, or else plays the first other file as a video.
pub fn play(project: OpenProject, tab: LiveTab, video: HtmlVideoElement, mut files: Vec<PickedFile>) {
    stop(project, tab);
    tab.source.error.set(None);
    project.notices.withdraw(SOURCE);
    let turn = tab.source.turn.get_value();
    files.sort_by_cached_key(|picked| CountingOrder::of(&picked.path));
    let film = files.iter().find(|picked| !is_image_name(&picked.path)).map(|picked| picked.file.clone());
    project.tasks.start("Reading files", async move |task| {
        let sorted = import::sort(project.pool, task, Incoming::all(files), Purpose::Classifying).await?;
        match film {
            _ if tab.source.turn.get_value() != turn => {}
            Some(film) if sorted.images.is_empty() => start(project, tab, &video, Source::Video(film)),
            _ => {
                tab.source.phase.set(Phase::On);
                project.live_log.start_run();
                project.tasks.in_background(stills::play(project, tab, sorted));
            }
        }
        Ok(())
    });
}

pub fn stop(project: OpenProject, tab: LiveTab) {
    if tab.source.phase.get_untracked() == Phase::On {
        project.live_log.add_event("stop");
    }
    tab.recorder.stop(project);
    camera::stop();
    *tab.source.turn.write_value() += 1;
    tab.source.phase.set(Phase::Off);
    tab.source.picture_size.set(None);
    tab.source.still.set(None);
    tab.source.can_lock.set(false);
    tab.source.is_locked.set(false);
    tab.monitor.write().restart(browser::now());
    tab.mask.set(None);
    tab.inspection.set(None);
    tab.pace.set(None);
    tab.open_alarm.set_value(None);
}

/// The topic of problems that end when the camera is set or started again.
const SOURCE: &str = "source";

pub fn lock(project: OpenProject, tab: LiveTab, is_locked: bool) {
    project.notices.withdraw(SOURCE);
    project.tasks.in_background(async move {
        match camera::lock(is_locked).await {
            Ok(()) => tab.source.is_locked.set(is_locked),
            Err(error) => {
                tab.source.is_locked.set(!is_locked);
                project.notices.warn_about(SOURCE, format!("The camera refused the change: {error}"));
            }
        }
    });
}

fn start(project: OpenProject, tab: LiveTab, video: &HtmlVideoElement, source: Source) {
    stop(project, tab);
    project.notices.withdraw(SOURCE);
    let turn = tab.source.turn.get_value();
    // The browser may call back after the source has been stopped, and even after the project has been closed.
    let is_current = move || tab.source.turn.try_get_value() == Some(turn);
    let on_frame = move |frame: Frame, time| {
        if is_current() {
            untrack(|| take_frame(project, tab, frame, time));
        } else {
            frame.close();
        }
    };
    let on_lost = move |cause: String| {
        if is_current() {
            project.live_log.add_event("source lost");
            stop(project, tab);
            tab.source.error.set(Some(cause));
        }
    };
    let starting = camera::start(source, video, Box::new(on_frame), Box::new(on_lost));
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

fn take_frame(project: OpenProject, tab: LiveTab, frame: Frame, time: f64) {
    if tab.recorder.wants_frame() {
        return tab.recorder.take(project, tab, Shot::Frame(frame));
    }
    project.tasks.in_background(async move {
        if !frames::has_room(project, tab) {
            return frame.close();
        }
        if let Err(error) = frames::classify(project, tab, Shot::Frame(frame), time).await {
            stop(project, tab);
            project.notices.warn_about(SOURCE, format!("The frames cannot be classified: {error}"));
        }
    });
}
