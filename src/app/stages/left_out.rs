//! The ignored samples that a rebuild took off the map of everything. They stay off it after a reload, and no others go.

use super::labels::{SampleLabels, is_ignored};
use super::library::Library;
use crate::platform::hashing::key_of;
use crate::store::cache::Cache;
use std::collections::HashSet;
use textonic::project::ImageId;

const CACHE_NAME: &str = "left-out";

/// Why the samples of the map are chosen again.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Occasion {
    Rebuild,
    /// Some that were left out are no longer ignored.
    Return,
    NewLibrary,
}

/// Rising. At a rebuild these are all that are ignored, and later those of them that still are.
pub(super) async fn left_out(cache: Cache, library: &Library, labels: &SampleLabels, occasion: Occasion) -> Vec<u32> {
    let key = key_of(&library.config);
    // In a form that outlasts the numbering of the samples.
    let place = |&sample: &u32| (library.image_of(sample), library.index.patch_ref(sample).patch);
    let mut ignored = labels.samples_where(is_ignored);
    if occasion != Occasion::Rebuild && !ignored.is_empty() {
        let earlier: HashSet<(ImageId, u32)> =
            cache.get(CACHE_NAME, key).await.map(|all| all.value).unwrap_or_default();
        ignored.retain(|sample| earlier.contains(&place(sample)));
    }
    if occasion != Occasion::NewLibrary {
        cache.put(CACHE_NAME, key, &ignored.iter().map(place).collect::<HashSet<_>>(), None);
    }
    ignored
}
