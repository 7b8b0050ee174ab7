//! Which features the map of everything is in. A map that has been seen stays, and a better one is only offered.

use super::document::DocumentState;
use super::library::LibraryStage;
use super::refinement::Refinement;
use super::tokens::TokenKey;
use crate::platform::hashing::key_of;
use crate::store::cache::Cache;
use crate::store::database::Entry;
use crate::store::loading::MAP_CHOICE;
use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use textonic::features::FeatureConfig;

/// A map that the person has seen or asked for, with the key of what it depends on.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Known {
    Fast(u64),
    /// By its tokens alone, so that the choice outlasts a new patch size.
    Accurate(u64),
}

impl Known {
    fn of(config: &FeatureConfig) -> Self {
        if config.uses_network() { Self::Accurate(TokenKey::of(config).0) } else { Self::Fast(key_of(config)) }
    }
}

#[derive(Clone, Copy)]
pub(super) struct MapChoice {
    /// The features with the network, if the map is in those.
    pub accurate: Memo<Option<FeatureConfig>>,
    known: RwSignal<Option<Known>>,
    refinement: Refinement,
    cache: Cache,
}

impl MapChoice {
    pub fn new(
        cache: Cache,
        document: DocumentState,
        library: LibraryStage,
        refinement: Refinement,
        stored: Option<Entry>,
    ) -> Self {
        let stored = stored.and_then(|entry| cache.decode::<Known>(0, entry.value));
        let known = RwSignal::new(stored.map(|cached| cached.value));
        let has_fast_painting = Memo::new(move |_| document.has_fast_painting());
        let accurate = Memo::new(move |_| {
            let config = refinement.wanted.get().filter(|_| !has_fast_painting.get())?;
            let library = library.shown()?;
            let is_taken = match known.get() {
                Some(known) if known == Known::of(&library.config) => false,
                Some(known) if known == Known::of(&config) => {
                    library.images.iter().any(|&image| library.image_has_features(&config, image))
                }
                _ => refinement.is_complete.get(),
            };
            is_taken.then_some(config)
        });
        Self { accurate, known, refinement, cache }
    }

    pub fn has_offer(self) -> bool {
        self.refinement.is_complete.get() && self.accurate.read().is_none()
    }

    pub fn take_offer(self) {
        if let Some(config) = self.refinement.wanted.get().filter(|_| self.refinement.is_complete.get()) {
            self.keep(Known::of(&config));
        }
    }

    /// A map in these features is on the screen.
    pub fn note_seen(self, config: &FeatureConfig) {
        // A look at Fast does not take back the choice that was made in Accurate.
        let is_a_look = self.refinement.wanted.read().is_none()
            && self.known.get_untracked() == Some(Known::Accurate(TokenKey::of(config).0));
        if !is_a_look {
            self.keep(Known::of(config));
        }
    }

    fn keep(self, known: Known) {
        if self.known.get_untracked() != Some(known) {
            self.known.set(Some(known));
            self.cache.put(MAP_CHOICE, 0, &known, None);
        }
    }
}
