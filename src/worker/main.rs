//! A worker's wasm: runs one job at a time for `www/code/worker-entry.js`, reading and writing blobs.

use js_sys::{Array, Uint8Array};
use std::sync::{LazyLock, Mutex};
use textonic::imaging::{Picture, Samples};
use textonic::jobs::{self, Caches, Host, Part, Span};
use textonic::{Result, error};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, FileReaderSync};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = reportProgress)]
    fn report_progress(stage: &str, done: usize, total: usize);
    #[wasm_bindgen(js_name = reportPanic)]
    fn report_panic(message: &str);
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;
}

fn main() {
    std::panic::set_hook(Box::new(|panic| report_panic(&panic.to_string())));
    textonic::work::listen(report_progress);
}

/// Bytes on their way out. They become blobs in large pieces, which the browser may keep on disk.
#[derive(Default)]
struct Outbox {
    pieces: Array,
    pending: Vec<u8>,
    len: u64,
}

impl Outbox {
    fn flush(&mut self) {
        if !self.pending.is_empty() {
            let bytes = Array::of1(&Uint8Array::from(&std::mem::take(&mut self.pending)[..]));
            self.pieces.push(&Blob::new_with_u8_array_sequence(&bytes).unwrap_throw());
        }
    }
}

struct Browser {
    blobs: Vec<Blob>,
    frame: Mutex<Option<(Vec<u8>, usize)>>,
    outbox: Mutex<Outbox>,
}

type Thrown<T> = std::result::Result<T, JsValue>;

impl Browser {
    fn blob(&self, part: &Part) -> Thrown<Blob> {
        let whole = &self.blobs[part.blob as usize];
        // Each new blob is a message to another process.
        if part.size() as f64 == whole.size() {
            return Ok(whole.clone());
        }
        whole.slice_with_f64_and_f64(part.span.start as f64, part.span.end as f64)
    }

    fn read_as<T>(&self, parts: &[&Part], read: fn(&FileReaderSync, &Blob) -> Thrown<T>) -> Result<T> {
        let blob = match parts {
            [only] => self.blob(only),
            _ => {
                let pieces: Thrown<Array> = parts.iter().map(|part| self.blob(part)).collect();
                pieces.and_then(|pieces| Blob::new_with_blob_sequence(&pieces))
            }
        };
        let outcome = blob.and_then(|blob| read(&FileReaderSync::new()?, &blob));
        outcome.map_err(|_| error!("the browser could not read it; was it moved, changed or deleted?"))
    }
}

impl Host for Browser {
    fn read_joined(&self, parts: &[&Part]) -> Result<Vec<u8>> {
        let buffer = self.read_as(parts, FileReaderSync::read_as_array_buffer)?;
        Ok(Uint8Array::new(&buffer).to_vec())
    }

    fn read_text(&self, part: &Part) -> Result<String> {
        self.read_as(&[part], FileReaderSync::read_as_text)
    }

    fn emit(&self, bytes: &[u8]) -> Span {
        let mut outbox = self.outbox.lock().unwrap_throw();
        for piece in bytes.chunks(1 << 23) {
            outbox.pending.extend_from_slice(piece);
            if outbox.pending.len() >= 1 << 23 {
                outbox.flush();
            }
        }
        outbox.len += bytes.len() as u64;
        outbox.len - bytes.len() as u64..outbox.len
    }

    fn frame(&self) -> Result<Picture> {
        let (rgba, width) =
            self.frame.lock().unwrap_throw().take().ok_or_else(|| error!("no frame came with the job"))?;
        Picture::new(width, rgba.len() / 4 / width.max(1), Samples::U8(rgba))
    }

    fn milliseconds(&self) -> f64 {
        now()
    }

    fn caches(&self) -> &Caches {
        static CACHES: LazyLock<Caches> = LazyLock::new(Caches::default);
        &CACHES
    }
}

/// Returns the encoded result and the blob that goes with it.
#[wasm_bindgen]
pub fn run(request: &[u8], blobs: Vec<Blob>, rgba: Option<Vec<u8>>, width: usize) -> Array {
    let host = Browser { blobs, frame: Mutex::new(rgba.map(|rgba| (rgba, width))), outbox: Mutex::default() };
    let reply = jobs::answer(request, &host);
    let mut outbox = host.outbox.into_inner().unwrap_throw();
    outbox.flush();
    Array::of2(&Uint8Array::from(&reply[..]), &Blob::new_with_blob_sequence(&outbox.pieces).unwrap_throw())
}
