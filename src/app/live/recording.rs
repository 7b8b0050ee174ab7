//! Teaching from the camera: frames become ordinary project images, each recording a group.

use super::frames::Shot;
use super::region;
use super::state::LiveTab;
use crate::import::{self, ImportOptions, Incoming};
use crate::platform::blobs::Attachments;
use crate::platform::browser;
use crate::platform::reactive::until;
use crate::platform::tasks::SILENT;
use crate::project::OpenProject;
use js_sys::Date;
use leptos::prelude::*;
use textonic::features::FeatureConfig;
use textonic::jobs::camera::KeepStill;
use textonic::jobs::importing::KeepFrame;
use textonic::labels::ClassId;
use textonic::project::ImageEntry;

/// Frames that are closer in time than this differ too little to teach anything.
const FRAME_MILLISECONDS: f64 = 160.0;
/// A long recording is added in parts, so that little is ever unsaved.
const FRAMES_PER_PART: usize = 30;
const FOLDER: &str = "camera/";

pub fn is_frame(entry: &ImageEntry) -> bool {
    entry.name.starts_with(FOLDER) && entry.group.is_some()
}

struct Recording {
    class: ClassId,
    name: String,
    /// Those that are not in the project yet.
    frames: Vec<Incoming>,
    taken: usize,
    last_taken_at: f64,
    /// It ends as soon as it has a frame.
    is_ending: bool,
    /// A worker has its last frame.
    is_encoding: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Recorder {
    recording: RwSignal<Option<Recording>>,
    /// The parts of recordings that the model has not learnt from yet.
    parts_unlearnt: RwSignal<usize>,
}

impl Recorder {
    /// Does nothing while another recording runs.
    pub fn start(self, class: ClassId) {
        self.recording.write().get_or_insert_with(|| Recording {
            class,
            name: String::from(Date::new_0().to_iso_string()).replace([':', '.'], "-"),
            frames: Vec::new(),
            taken: 0,
            last_taken_at: f64::MIN,
            is_ending: false,
            is_encoding: false,
        });
    }

    pub fn is_recording(self) -> bool {
        self.recording.read().is_some()
    }

    /// From the start of a recording until the model has learnt from it.
    pub fn is_teaching(self) -> bool {
        self.is_recording() || self.parts_unlearnt.get() > 0
    }

    /// Whether the project's model is yet to catch up with recorded frames or with the document.
    pub fn is_model_behind(self, project: OpenProject) -> bool {
        let is_encoding = self.recording.read().as_ref().is_some_and(|recording| recording.is_encoding);
        is_encoding || self.parts_unlearnt.get() > 0 || is_learning(project)
    }

    /// How many frames the running recording has, if it is of this class.
    pub fn frames_of(self, class: ClassId) -> Option<usize> {
        self.recording.read().as_ref().filter(|recording| recording.class == class).map(|recording| recording.taken)
    }

    /// Ends the recording once it has a frame.
    pub fn finish(self, project: OpenProject) {
        if let Some(recording) = self.recording.write().as_mut() {
            recording.is_ending = true;
        }
        self.add_if_ready(project);
    }

    /// Ends the recording although no further frame will come.
    pub fn stop(self, project: OpenProject) {
        self.recording.write().take_if(|recording| recording.taken == 0);
        self.finish(project);
    }

    pub fn wants_frame(self) -> bool {
        let is_due = |recording: &Recording| browser::now() - recording.last_taken_at >= FRAME_MILLISECONDS;
        self.recording.read().as_ref().is_some_and(|recording| !recording.is_encoding && is_due(recording))
    }

    pub fn take(self, project: OpenProject, tab: LiveTab, shot: Shot) {
        region::note_teaching(project, tab);
        let framing = tab.framing();
        if let Some(recording) = self.recording.write().as_mut() {
            recording.taken += 1;
            recording.last_taken_at = browser::now();
            recording.is_encoding = true;
        }
        project.tasks.start_essential(SILENT, async move |_| {
            let kept = match shot {
                Shot::Frame(frame) => {
                    project.pool.run_for_blob(KeepFrame(framing), Attachments::with_frame(frame.into())).await
                }
                Shot::Still(still) => {
                    let mut attachments = Attachments::default();
                    let job = KeepStill { original: still.attach(&mut attachments), framing };
                    project.pool.run_for_blob(job, attachments).await
                }
            };
            if let Some(recording) = self.recording.write().as_mut() {
                recording.is_encoding = false;
                if let Ok(reply) = &kept {
                    let name = format!("{FOLDER}{}/{:04}.png", recording.name, recording.taken);
                    let modified = Some((Date::now() / 1000.0) as i64);
                    recording.frames.push(Incoming { name, bytes: reply.blob.clone(), modified });
                }
            }
            self.add_if_ready(project);
            kept.map(drop)
        });
    }

    /// Adds the frames to the project once the recording has ended, or has enough for a part.
    fn add_if_ready(self, project: OpenProject) {
        let mut slot = self.recording.write();
        let Some(recording) = slot.as_mut().filter(|recording| !recording.is_encoding) else { return };
        let has_ended = recording.is_ending && recording.taken > 0;
        if !has_ended && recording.frames.len() < FRAMES_PER_PART {
            return;
        }
        let frames = std::mem::take(&mut recording.frames);
        let options = ImportOptions {
            config: Some(FeatureConfig::for_camera()),
            label: Some(recording.class),
            group: Some(recording.name.clone()),
            ..ImportOptions::default()
        };
        if has_ended {
            *slot = None;
        }
        if !frames.is_empty() {
            project.store.suggest_name("Camera");
            import::add_files(project, "Adding the frames", frames, options);
            *self.parts_unlearnt.write() += 1;
            project.tasks.in_background(async move {
                until(move || !project.tasks.has_essential_work() && !is_learning(project)).await;
                *self.parts_unlearnt.write() -= 1;
            });
        }
    }
}

fn is_learning(project: OpenProject) -> bool {
    project.library.is_working() || project.training.is_working() || project.defects.is_learning()
}
