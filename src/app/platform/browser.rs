//! Bindings to `www/code/browser.js`, and small conveniences over the DOM.

use js_sys::{Array, Promise};
use leptos::prelude::{document, set_timeout};
use std::time::Duration;
use textonic::{Error, Result};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, DataTransfer, File, FileList, Worker};

#[wasm_bindgen(raw_module = "./browser.js")]
extern "C" {
    #[wasm_bindgen(js_name = spawnWorker)]
    pub fn spawn_worker() -> Worker;
    #[wasm_bindgen(js_name = workerCount)]
    pub fn worker_count() -> usize;
    #[wasm_bindgen(js_name = droppedFiles)]
    fn dropped_files(transfer: &DataTransfer) -> Promise;
    #[wasm_bindgen(js_name = holdLock)]
    pub fn hold_lock(name: &str, steal: bool, on_lost: JsValue) -> Promise;
    #[wasm_bindgen(js_name = askToPersist)]
    pub fn ask_to_persist() -> Promise;
    #[wasm_bindgen(js_name = fetchBlob)]
    fn fetch_blob(path: &str) -> Promise;
    #[wasm_bindgen(js_name = watchForUpdate)]
    pub fn watch_for_update(on_ready: JsValue);
    #[wasm_bindgen(js_name = showCrash)]
    pub fn show_crash(cause: &str);
    pub fn download(blob: &Blob, name: &str);
    #[wasm_bindgen(js_name = downloadCanvas)]
    pub fn download_canvas(canvas: &web_sys::HtmlCanvasElement, name: &str);
}

pub fn explain(error: JsValue) -> Error {
    let message = js_sys::Reflect::get(&error, &"message".into()).ok().and_then(|message| message.as_string());
    Error(message.or_else(|| error.as_string()).unwrap_or_else(|| "the browser gave no reason".into()))
}

pub async fn settle<T: JsCast>(promise: Promise) -> Result<T> {
    JsFuture::from(promise).await.map(JsCast::unchecked_into).map_err(explain)
}

/// A file of the site, by its path from the page.
pub async fn fetch(path: &str) -> Result<Blob> {
    textonic::Context::about(settle(fetch_blob(path)).await, path)
}

/// Everything in a drop or a paste, with the paths inside dropped folders. It must be called during the event.
pub fn files_in(transfer: &DataTransfer) -> impl Future<Output = Result<Vec<(String, File)>>> + use<> {
    let walking = dropped_files(transfer);
    async move {
        let pair = |pair: JsValue| {
            Some((
                pair.unchecked_ref::<Array>().get(0).as_string()?,
                pair.unchecked_ref::<Array>().get(1).unchecked_into(),
            ))
        };
        Ok(settle::<Array>(walking).await?.iter().filter_map(pair).collect())
    }
}

pub fn picked_files(list: &FileList) -> Vec<(String, File)> {
    let named = |file: File| {
        let path = js_sys::Reflect::get(&file, &"webkitRelativePath".into()).ok().and_then(|path| path.as_string());
        (path.filter(|path| !path.is_empty()).unwrap_or_else(|| file.name()), file)
    };
    (0..list.length()).filter_map(|index| list.get(index)).map(named).collect()
}

pub async fn sleep(milliseconds: u64) {
    let (done, waiting) = futures::channel::oneshot::channel();
    set_timeout(move || done.send(()).unwrap_or_default(), Duration::from_millis(milliseconds));
    waiting.await.unwrap_or_default();
}

pub fn now() -> f64 {
    leptos::prelude::window().performance().map_or(0.0, |clock| clock.now())
}

pub fn element<T: JsCast>(selector: &str) -> Option<T> {
    document().query_selector(selector).ok()??.dyn_into().ok()
}

pub fn focus(selector: &str) {
    if let Some(element) = element::<web_sys::HtmlElement>(selector) {
        element.focus().unwrap_or_default();
    }
}
