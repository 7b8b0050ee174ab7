//! A value that the page only carries from one job to the next.

use super::{decode, encode};
use crate::Result;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::marker::PhantomData;

/// It stays encoded, so that passing it on costs the main thread a copy and no more.
#[derive(Serialize, Deserialize)]
pub struct Opaque<T> {
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    content: PhantomData<T>,
}

impl<T> PartialEq for Opaque<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other) || self.bytes == other.bytes
    }
}

impl<T: Serialize + DeserializeOwned> Opaque<T> {
    pub fn of(value: &T) -> Self {
        Self { bytes: encode(value), content: PhantomData }
    }

    pub fn open(&self) -> Result<T> {
        decode(&self.bytes)
    }
}
