//! What the Live tab keeps: the source's state, how frames are taken, and the engine's monitor.

use super::recording::Recorder;
use crate::platform::camera::Device;
use crate::project::OpenProject;
use crate::stages::training::TrainedModel;
use futures::lock::Mutex;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::features::Scale;
use textonic::imaging::{Framing, Mask, Region};
use textonic::jobs::Opaque;
use textonic::labels::Class;
use textonic::learn::monitor::{MaskFilter, Monitor, Pace, Timeline};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Phase {
    #[default]
    Off,
    Starting,
    On,
}

#[derive(Clone, Copy, Default)]
pub struct SourceState {
    pub phase: RwSignal<Phase>,
    pub error: RwSignal<Option<String>>,
    /// Known once a camera has been allowed.
    pub devices: RwSignal<Vec<Device>>,
    /// A camera's id, `user` or `environment`.
    pub wish: RwSignal<String>,
    pub can_lock: RwSignal<bool>,
    pub is_locked: RwSignal<bool>,
    /// Counts the stops, so that what a stopped source still sends is known for that.
    pub turn: StoredValue<u64>,
}

#[derive(Clone, Copy)]
pub struct LiveTab {
    pub(super) source: SourceState,
    pub(super) recorder: Recorder,
    /// The opened model file, or else the project's model.
    pub(super) model: Memo<Option<Arc<TrainedModel>>>,
    /// Its classes, under the names and colours that the project now gives them.
    pub(super) classes: Memo<Vec<Class>>,
    pub(super) region: RwSignal<Option<Region>>,
    pub(super) smoothing_seconds: RwSignal<f32>,
    pub(super) zoom: RwSignal<f32>,
    /// It changes with every frame.
    pub(super) monitor: RwSignal<Monitor>,
    /// The filtered mask of the last frame, if the model segments.
    pub(super) mask: RwSignal<Option<Mask>>,
    /// Held while a mask is being filtered.
    pub(super) mask_filter: StoredValue<Arc<Mutex<Option<Opaque<MaskFilter>>>>>,
    pub(super) timeline_changed: Trigger,
    pub(super) pace: RwSignal<Option<Pace>>,
    /// The frames that workers have now.
    pub(super) in_flight: StoredValue<usize>,
    /// The masks that the filter is yet to finish.
    pub(super) masks_waiting: StoredValue<usize>,
}

impl LiveTab {
    pub fn new(project: OpenProject) -> Self {
        let model = Memo::new(move |_| {
            project.opened_model.get().map(|opened| opened.model).or_else(|| project.training.model.get())
        });
        let classes = Memo::new(move |_| {
            let Some(model) = model.get() else { return Vec::new() };
            if project.opened_model.read().is_some() {
                return model.facts.classes.clone();
            }
            model
                .facts
                .classes
                .iter()
                .map(|class| project.document.class(class.id).unwrap_or_else(|| class.clone()))
                .collect()
        });
        Self {
            source: SourceState::default(),
            recorder: Recorder::default(),
            model,
            classes,
            region: RwSignal::default(),
            smoothing_seconds: RwSignal::new(0.3),
            zoom: RwSignal::new(1.0),
            monitor: RwSignal::default(),
            mask: RwSignal::default(),
            mask_filter: StoredValue::default(),
            timeline_changed: Trigger::new(),
            pace: RwSignal::default(),
            in_flight: StoredValue::default(),
            masks_waiting: StoredValue::default(),
        }
    }

    pub(super) fn framing(self) -> Framing {
        // A model that fits images to one size undoes any zoom.
        let is_native = self.model.get().is_some_and(|model| model.facts.config.scale == Scale::Native);
        Framing { region: self.region.get(), zoom: is_native.then(|| self.zoom.get()), frame_size: None }
    }

    /// The reader is run again for each tick, and not for each frame.
    pub(super) fn with_timeline<R>(self, read: impl FnOnce(&Timeline) -> R) -> R {
        self.timeline_changed.track();
        read(self.monitor.read_untracked().timeline())
    }
}

pub fn use_tab() -> LiveTab {
    expect_context()
}
