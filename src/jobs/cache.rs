//! What a worker remembers between jobs, so that it need not read the same blob again.

use crate::Result;
use crate::model::Model;
use lru::LruCache;
use std::sync::{Arc, Mutex};

/// Most jobs read the same packs again and again. But wasm memory never shrinks, and every worker has its own copy.
const PACK_BYTES: u64 = 200_000_000;
/// The tokens of a photograph are read again in a moment, so this is for the many small ones of whole images.
const TOKEN_BYTES: u64 = 32_000_000;
/// Each change of the labels makes a new model, so only the last few are ever asked for again.
const MODEL_BYTES: u64 = 2_000_000;
/// Just the newest: the pages of one file come one after the other, and should not each read all of it.
const FILE_BYTES: u64 = 0;

/// A worker keeps one of these for its life, and its [`Host`](super::Host) lends it to each job.
pub struct Caches {
    pub(super) packs: Cache<Vec<u8>>,
    pub(super) tokens: Cache<Vec<u8>>,
    pub(super) models: Cache<Model>,
    pub(super) files: Cache<Vec<u8>>,
}

impl Default for Caches {
    fn default() -> Self {
        Self {
            packs: Cache::new(PACK_BYTES),
            tokens: Cache::new(TOKEN_BYTES),
            models: Cache::new(MODEL_BYTES),
            files: Cache::new(FILE_BYTES),
        }
    }
}

/// The most recently used values, within a budget of bytes. The newest is kept whatever its size.
pub(super) struct Cache<T> {
    budget: u64,
    entries: Mutex<LruCache<u64, Entry<T>>>,
}

struct Entry<T> {
    bytes: u64,
    value: Arc<T>,
}

impl<T> Cache<T> {
    fn new(budget: u64) -> Self {
        Self { budget, entries: Mutex::new(LruCache::unbounded()) }
    }

    /// The value for `key`, which stands for its content. If it is not there it is loaded, and counted as `bytes`.
    pub fn get_or_load(&self, key: u64, bytes: u64, load: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        let mut entries = self.entries.lock().expect("no loader panics");
        if let Some(entry) = entries.get(&key) {
            return Ok(entry.value.clone());
        }
        // Room is made before loading, so that the new value can take the memory of the old.
        let mut total = bytes + entries.iter().map(|(_, entry)| entry.bytes).sum::<u64>();
        while total > self.budget
            && let Some((_, evicted)) = entries.pop_lru()
        {
            total -= evicted.bytes;
        }
        let value = Arc::new(load()?);
        entries.put(key, Entry { bytes, value: value.clone() });
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::Cache;

    /// Asks for each key with its size, and returns the keys that had to be loaded.
    fn loaded(budget: u64, requests: &[(u64, u64)]) -> Vec<u64> {
        let cache = Cache::new(budget);
        let mut loaded = Vec::new();
        for &(key, bytes) in requests {
            let load = || {
                loaded.push(key);
                Ok(key)
            };
            assert_eq!(*cache.get_or_load(key, bytes, load).unwrap(), key);
        }
        loaded
    }

    #[test]
    fn the_least_recently_used_value_makes_room() {
        assert_eq!(loaded(10, &[(1, 5), (2, 5), (1, 5), (3, 5), (1, 5), (2, 5)]), [1, 2, 3, 2]);
    }

    #[test]
    fn a_value_beyond_the_budget_is_kept_alone() {
        assert_eq!(loaded(10, &[(1, 5), (2, 50), (2, 50), (1, 5)]), [1, 2, 1]);
    }
}
