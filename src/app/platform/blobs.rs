//! Bulk data stays in blobs, which the browser may keep on disk and hands to workers without a copy.

use super::browser::resolve;
use super::hashing::fresh_key;
use js_sys::{Array, Uint8Array};
use std::collections::HashMap;
use textonic::Result;
use textonic::jobs::{Part, Span};
use wasm_bindgen::{JsValue, UnwrapThrowExt};
use web_sys::Blob;

/// Some bytes of a blob. Many small things share one blob, as each blob costs the browser a file.
#[derive(Clone, Debug, PartialEq)]
pub struct Slice {
    /// Stands for the whole blob.
    pub key: u64,
    pub blob: Blob,
    pub span: Span,
}

impl Slice {
    pub fn whole(blob: Blob) -> Self {
        Self { key: fresh_key(), span: 0..blob.size() as u64, blob }
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self::whole(Blob::new_with_u8_array_sequence(&Array::of1(&Uint8Array::from(bytes))).unwrap_throw())
    }

    /// The blobs one after the other, which copies nothing.
    pub fn joined<'a>(blobs: impl IntoIterator<Item = &'a Blob>) -> Self {
        Self::whole(Blob::new_with_blob_sequence(&Array::from_iter(blobs)).unwrap_throw())
    }

    /// Other bytes of the same blob.
    pub fn at(&self, span: Span) -> Self {
        Self { span, ..self.clone() }
    }

    pub fn size(&self) -> u64 {
        self.span.end - self.span.start
    }

    pub fn to_blob(&self) -> Blob {
        self.blob.slice_with_f64_and_f64(self.span.start as f64, self.span.end as f64).unwrap_throw()
    }

    /// The same bytes in a blob of their own. Safari stores a slice as the whole blob that it was cut from.
    pub async fn copied(&self) -> Result<Self> {
        let buffer = resolve(self.to_blob().array_buffer()).await?;
        Ok(Self::whole(Blob::new_with_buffer_source_sequence(&Array::of1(&buffer)).unwrap_throw()))
    }

    pub async fn bytes(&self) -> Result<Vec<u8>> {
        Ok(Uint8Array::new(&resolve(self.to_blob().array_buffer()).await?).to_vec())
    }
}

impl std::hash::Hash for Slice {
    fn hash<H: std::hash::Hasher>(&self, hasher: &mut H) {
        (self.key, &self.span).hash(hasher);
    }
}

/// The blobs that go with one job.
#[derive(Default)]
pub struct Attachments {
    pub(super) blobs: Array,
    /// The index in `blobs` of each slice's key.
    indices: HashMap<u64, u32>,
    /// A video frame or a bitmap, which is handed over for good.
    pub(super) frame: Option<JsValue>,
}

impl Attachments {
    pub fn with_frame(frame: JsValue) -> Self {
        Self { frame: Some(frame), ..Self::default() }
    }

    pub fn add(&mut self, slice: &Slice) -> Part {
        let blob = *self.indices.entry(slice.key).or_insert_with(|| self.blobs.push(&slice.blob) - 1);
        Part { blob, span: slice.span.clone() }
    }
}
