//! Numbers that stand for values, in the keys of stages and caches.

/// The same for equal values, also after a reload.
pub fn key_of(value: &impl serde::Serialize) -> u64 {
    xxhash_rust::xxh3::xxh3_64(&textonic::jobs::encode(value))
}

/// A key that nothing else has.
pub fn fresh_key() -> u64 {
    getrandom::u64().expect("browsers have a source of randomness")
}
