//! The engine's [`Guide`] in a project: the map that it asks on, its curve across reloads, and its past for undo.

use crate::platform::hashing::key_of;
use crate::platform::reactive::{Scoped, effect};
use crate::platform::tasks::{SILENT, Task};
use crate::stages::document::DocumentState;
use crate::stages::library::LibraryStage;
use crate::stages::maps::Maps;
use crate::stages::predictions::Predictions;
use crate::stages::sample_set::SampleSet;
use crate::stages::services::Services;
use leptos::prelude::*;
use std::collections::VecDeque;
use std::sync::Arc;
use textonic::learn::guide::{Guide, Phase};

const CACHE_NAME: &str = "curve";
/// Several rounds' worth. Each keeps its round's map alive.
const MAX_MOMENTS: usize = 200;

/// A change of the labels, by their keys before and after it.
#[derive(Clone, Copy, PartialEq)]
pub struct LabelsChange {
    pub from: u64,
    pub to: u64,
}

/// The guide as it was before a change.
#[derive(Clone)]
struct Moment {
    change: LabelsChange,
    guide: Guide,
    map: Option<Arc<SampleSet>>,
}

#[derive(Clone, Copy)]
pub struct GuideState {
    pub guide: RwSignal<Guide>,
    /// The samples on which the last round was asked.
    pub map: RwSignal<Option<Arc<SampleSet>>>,
    /// The work on the next round. Once it is taken out of here, its result is not wanted.
    pub preparing: RwSignal<Option<Task>>,
    moments: Scoped<VecDeque<Moment>>,
    maps: Maps,
}

impl GuideState {
    pub(super) fn new(
        services: Services,
        document: DocumentState,
        library: LibraryStage,
        maps: Maps,
        predictions: Predictions,
    ) -> Self {
        let state = Self {
            guide: RwSignal::default(),
            map: RwSignal::default(),
            preparing: RwSignal::default(),
            moments: Scoped::new(move || library.shown()),
            maps,
        };
        state.keep_curve(services, document);
        let guide = state.guide;
        // However its map is left, no question stays open unseen.
        effect(move || {
            if guide.read().phase() == Phase::Asking && state.depth().is_none() {
                guide.write().stop();
            }
        });
        effect(move || {
            if guide.read().is_measuring()
                && let Some(predictions) = predictions.current()
            {
                guide.write().measure_change(&Vec::from_iter(predictions.iter().map(|prediction| prediction.class)));
            }
        });
        state
    }

    /// A curve is about one choice of features, and is stored for that. It goes on across a switch to Accurate.
    fn keep_curve(self, services: Services, document: DocumentState) {
        let key = Memo::new(move |_| key_of(&document.config.read().fast().resolved()));
        let loaded_key = RwSignal::new(None);
        // The cache holds one curve, which a mere look at other features must not replace.
        let has_had_points = StoredValue::new(false);
        effect(move || {
            let wanted = key.get();
            loaded_key.set(None);
            has_had_points.set_value(false);
            self.guide.set(Guide::default());
            services.tasks.start(SILENT, async move |_| {
                let stored = services.cache.get(CACHE_NAME, wanted).await;
                if key.get() == wanted {
                    self.guide.write().resume(stored.map_or_else(Vec::new, |stored| stored.value));
                    loaded_key.set(Some(wanted));
                }
                Ok(())
            });
        });
        let curve = Memo::new(move |_| self.guide.read().curve().to_vec());
        effect(move || {
            let curve = curve.get();
            if loaded_key.get() == Some(key.get()) && (!curve.is_empty() || has_had_points.get_value()) {
                has_had_points.set_value(true);
                services.cache.put(CACHE_NAME, key.get(), &curve, None);
            }
        });
    }

    /// How many drill-downs deep the map of the open question lies, if there is one.
    pub fn depth(self) -> Option<usize> {
        let map = self.map.get().filter(|_| self.guide.read().phase() == Phase::Asking)?;
        self.maps.trail().iter().position(|set| *set == map)
    }

    /// Whether a question is open, and its map is the one in view.
    pub fn is_asking(self) -> bool {
        self.depth() == Some(self.maps.depth())
    }

    /// Whether the person has drilled down from an open question.
    pub fn is_looking_closer(self) -> bool {
        self.depth().is_some_and(|depth| depth < self.maps.depth())
    }

    pub fn is_preparing(self) -> bool {
        self.preparing.get().is_some_and(Task::is_running)
    }

    /// Notes how it stands before it hears of a change, to come back to when that is taken back.
    pub fn remember(self, change: LabelsChange) {
        let moment = Moment { change, guide: self.guide.get(), map: self.map.get() };
        self.moments.update(|moments| {
            moments.push_front(moment);
            moments.truncate(MAX_MOMENTS);
        });
    }

    /// If the change takes back one that it remembers, returns to how it stood then, and says so.
    pub fn recall(self, change: LabelsChange) -> bool {
        let taken_back = LabelsChange { from: change.to, to: change.from };
        let moment = self.moments.update(|all| all.remove(all.iter().position(|moment| moment.change == taken_back)?));
        let Some(moment) = moment else { return false };
        self.remember(change);
        self.preparing.set(None);
        self.guide.set(moment.guide);
        self.map.set(moment.map);
        true
    }
}
