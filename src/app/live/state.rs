//! What the Live tab keeps: the source's state, how frames are taken, and the engine's monitor.

use super::recording::Recorder;
use super::stills::Still;
use crate::platform::blobs::Slice;
use crate::platform::camera::Device;
use crate::platform::reactive::effect;
use crate::platform::stage::{Run, Stage};
use crate::project::{OpenProject, Tab};
use crate::stages::training::TrainedModel;
use futures::lock::Mutex;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::features::FeatureConfig;
use textonic::imaging::{Framing, Mask};
use textonic::jobs::Opaque;
use textonic::labels::Class;
use textonic::learn::monitor::{MaskFilter, Monitor, Pace, Reading, SMOOTHING_SECONDS, Timeline};
use textonic::model::{Inspection, framing_for};

const GOOD_COLOUR: [u8; 3] = [46, 160, 90];

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Phase {
    #[default]
    Off,
    Starting,
    On,
}

/// An image of a series, as it is shown in place of the video.
#[derive(Clone, PartialEq)]
pub struct ShownStill {
    pub still: Still,
    pub jpeg: Slice,
}

#[derive(Clone, Copy, Default)]
pub struct SourceState {
    pub phase: RwSignal<Phase>,
    pub error: RwSignal<Option<String>>,
    /// The width and height of the frame or the still in view.
    pub picture_size: RwSignal<Option<[usize; 2]>>,
    pub still: RwSignal<Option<ShownStill>>,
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
    /// Loads the network, if that model uses it.
    pub(super) network: Stage<(), ()>,
    /// Its classes, under the names and colours that the project now gives them.
    pub(super) classes: Memo<Vec<Class>>,
    /// The features of the opened model file, or else of the project.
    pub(super) config: Memo<FeatureConfig>,
    /// As that file or the project has it. [`Self::framing`] is what comes of it for the picture in view.
    pub(super) saved_framing: Memo<Framing>,
    pub(super) smoothing_seconds: RwSignal<f32>,
    /// It changes with every frame.
    pub(super) monitor: RwSignal<Monitor>,
    /// The filtered mask of the last frame, if the model segments.
    pub(super) mask: RwSignal<Option<Mask>>,
    /// Of the last frame, if the model finds defects.
    pub(super) inspection: RwSignal<Option<Box<Inspection>>>,
    /// Held while a mask is being filtered.
    pub(super) mask_filter: StoredValue<Arc<Mutex<Option<Opaque<MaskFilter>>>>>,
    /// The time of the alarm whose material is still in view.
    pub(super) open_alarm: StoredValue<Option<String>>,
    /// The last one that suited the recorded frames, to go back to.
    pub(super) taught_framing: StoredValue<Option<Framing>>,
    pub(super) timeline_changed: Trigger,
    pub(super) pace: RwSignal<Option<Pace>>,
    /// The frames that workers have now.
    pub(super) in_flight: StoredValue<usize>,
    /// The masks that the filter is yet to finish.
    pub(super) masks_waiting: StoredValue<usize>,
}

impl LiveTab {
    pub fn new(project: OpenProject) -> Self {
        let model =
            Memo::new(move |_| project.opened_model.get().map(|opened| opened.model).or_else(|| project.model()));
        let needs_network = move || {
            let model = model.get().filter(|_| project.view.is_on(Tab::Live))?;
            model.facts.config.uses_network().then_some(())
        };
        let load = async move |run: &Run<(), ()>| project.network.weights(run.task).await.map(|_| Arc::new(()));
        let network = Stage::new(project.tasks, "Loading the network", needs_network, load);
        let classes = Memo::new(move |_| {
            let Some(model) = model.get() else { return Vec::new() };
            if model.facts.config.finds_defects {
                return vec![Class { id: 0, name: Inspection::GOOD.into(), colour: GOOD_COLOUR, sensitivity: 0 }];
            }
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
        let config = Memo::new(move |_| match &*project.opened_model.read() {
            Some(opened) => opened.model.facts.config.clone(),
            None => project.document.config.get(),
        });
        let saved_framing = Memo::new(move |_| match &*project.opened_model.read() {
            Some(opened) => opened.model.facts.framing,
            None => project.document.settings.read().framing,
        });
        close_model_file_for_first_images(project);
        Self {
            source: SourceState::default(),
            recorder: Recorder::default(),
            model,
            network,
            classes,
            config,
            saved_framing,
            smoothing_seconds: RwSignal::new(SMOOTHING_SECONDS),
            monitor: RwSignal::default(),
            mask: RwSignal::default(),
            inspection: RwSignal::default(),
            mask_filter: StoredValue::default(),
            open_alarm: StoredValue::default(),
            taught_framing: StoredValue::default(),
            timeline_changed: Trigger::new(),
            pace: RwSignal::default(),
            in_flight: StoredValue::default(),
            masks_waiting: StoredValue::default(),
        }
    }

    pub(super) fn framing(self) -> Framing {
        let framing = framing_for(&self.config.read(), self.saved_framing.get());
        match self.source.picture_size.get() {
            Some([width, height]) if self.source.still.read().is_some() => framing.for_still(width, height),
            _ => framing,
        }
    }

    pub(super) fn finds_defects(self) -> bool {
        self.config.read().finds_defects
    }

    /// What is shown and logged for a reading of that model, which has those classes.
    pub(super) fn name_of(self, reading: Reading, model: &TrainedModel, classes: &[Class]) -> Option<String> {
        match self.inspection.read().as_ref().filter(|_| model.facts.config.finds_defects) {
            Some(inspection) => Some(reading.name_of_part(inspection, &model.facts.classes).into()),
            None => reading.name(classes).map(String::from),
        }
    }

    /// The reader is run again for each tick, and not for each frame.
    pub(super) fn with_timeline<R>(self, read: impl FnOnce(&Timeline) -> R) -> R {
        self.timeline_changed.track();
        read(self.monitor.read_untracked().timeline())
    }
}

/// Images in an empty project begin a new piece of work, as an example does. A repainting is not thrown away for that.
fn close_model_file_for_first_images(project: OpenProject) {
    let has_images = Memo::new(move |_| project.document.has_images());
    effect(move || {
        if has_images.get()
            && let Some(opened) = project.opened_model.get_untracked().filter(|opened| !opened.is_repainted)
        {
            project.opened_model.set(None);
            project.notices.tell(format!("{} was closed, as this project now has images of its own.", opened.name));
        }
    });
}

pub fn use_tab() -> LiveTab {
    expect_context()
}
