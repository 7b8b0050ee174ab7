//! The network's tokens of each image. They are kept apart from its other features, which change far more often.

use super::document::DocumentState;
use crate::platform::batches::{BatchSize, Batches};
use crate::platform::blobs::Slice;
use crate::platform::hashing::key_of;
use crate::store::cache::Cache;
use crate::store::database::Entry;
use crate::store::loading::TOKENS;
use leptos::prelude::*;
use std::collections::{HashMap, HashSet};
use textonic::features::FeatureConfig;
use textonic::jobs::Span;
use textonic::project::ImageId;

/// Weighed in bytes. Each blob costs every job that it goes with, and the tokens of a whole image are small.
const PACK: BatchSize = BatchSize { max_items: 500, max_weight: 1_000_000 };

/// Stands for all that the tokens of this config depend on, or would if it used the network.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct TokenKey(pub u64);

impl TokenKey {
    pub fn of(config: &FeatureConfig) -> Self {
        Self(key_of(&config.with_network(true).token_config()))
    }
}

/// Where the tokens of one image are.
#[derive(Clone)]
pub(super) struct TokenLocation {
    pub pack: Slice,
    pub span: Span,
}

#[derive(Clone, Copy)]
pub struct TokenCache {
    locations: RwSignal<HashMap<(TokenKey, ImageId), TokenLocation>>,
    /// Those that a worker is making now.
    pub(super) in_progress: RwSignal<HashSet<(TokenKey, ImageId)>>,
    /// Of the document, also while it is Fast. No others are stored.
    own_key: Memo<TokenKey>,
    cache: Cache,
}

impl TokenCache {
    /// Takes up the stored tokens that fit the document, and deletes the others.
    pub fn new(cache: Cache, document: DocumentState, stored: Vec<Entry>) -> Self {
        let own_key = Memo::new(move |_| TokenKey::of(&document.config.read()));
        let tokens = Self { locations: RwSignal::default(), in_progress: RwSignal::default(), own_key, cache };
        let key = own_key.get();
        let read = |entry: &Entry| {
            let cached = cache.decode::<ImageId>(key.0, entry.value.clone())?;
            document.image(cached.value).and(Some((cached.value, cached.blob?)))
        };
        let mut stale = Vec::new();
        for entry in stored {
            match read(&entry) {
                Some((image, blob)) => tokens.insert(key, image, Slice::whole(blob)),
                None => stale.push(format!("{TOKENS}{}", entry.name)),
            }
        }
        cache.remove(stale);
        tokens.pack_small_ones();
        tokens
    }

    pub fn has(self, key: TokenKey, image: ImageId) -> bool {
        self.locations.read().contains_key(&(key, image))
    }

    /// Whether these images have all that the config needs of the network, which may be nothing.
    pub fn covers(self, config: &FeatureConfig, images: impl IntoIterator<Item = ImageId>) -> bool {
        if !config.uses_network() {
            return true;
        }
        let key = TokenKey::of(config);
        let locations = self.locations.read();
        images.into_iter().all(|image| locations.contains_key(&(key, image)))
    }

    pub(super) fn find(self, key: TokenKey, image: ImageId) -> Option<TokenLocation> {
        self.locations.read_untracked().get(&(key, image)).cloned()
    }

    pub(super) async fn add(self, key: TokenKey, image: ImageId, tokens: Slice) {
        // Stored first, so that a reload loses none that are counted as done.
        if key == self.own_key.get() {
            self.cache.put_now(&cache_name(image), key.0, &image, Some(&tokens.blob)).await;
        }
        self.insert(key, image, tokens);
    }

    /// Drops those that the document's settings no longer call for. The stored ones go as they are replaced.
    pub(super) fn drop_others(self) {
        let own_key = self.own_key.get();
        self.locations.write().retain(|(key, _), _| *key == own_key);
    }

    /// Joins the small blobs that hold only one image's tokens.
    pub(super) fn pack_small_ones(self) {
        let mut locations = self.locations.write_untracked();
        let lone = locations.values_mut().filter(|location| location.span == location.pack.span);
        let batches = Batches::new(lone, PACK, |location| location.pack.size()).into_lists();
        for members in batches.into_iter().filter(|members| members.len() > 1) {
            let pack = Slice::joined(members.iter().map(|location| &location.pack.blob));
            let mut start = 0;
            for location in members {
                let end = start + location.pack.size();
                *location = TokenLocation { pack: pack.clone(), span: start..end };
                start = end;
            }
        }
    }

    fn insert(self, key: TokenKey, image: ImageId, tokens: Slice) {
        self.locations.write().insert((key, image), TokenLocation { span: tokens.span.clone(), pack: tokens });
    }
}

fn cache_name(image: ImageId) -> String {
    format!("{TOKENS}{:016x}", key_of(&image))
}
