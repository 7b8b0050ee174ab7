//! Bindings to `www/code/browser.js`, and small conveniences over the DOM.

use js_sys::{Array, Promise, Reflect};
use leptos::html::ElementType;
use leptos::prelude::{NodeRef, document, event_target, on_cleanup, set_timeout, window};
use std::time::Duration;
use textonic::{Context, Error, Result, error};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{
    Blob, DataTransfer, Element, File, FileList, HtmlCanvasElement, HtmlElement, PointerEvent, ResizeObserver, Worker,
};

#[wasm_bindgen(raw_module = "./browser.js")]
extern "C" {
    #[wasm_bindgen(js_name = spawnWorker)]
    pub fn spawn_worker() -> Worker;
    #[wasm_bindgen(js_name = workerCount)]
    pub fn worker_count() -> usize;
    #[wasm_bindgen(js_name = droppedFiles)]
    fn dropped_files(transfer: &DataTransfer) -> Promise;
    #[wasm_bindgen(js_name = askToPersist)]
    pub fn ask_to_persist() -> Promise;
    #[wasm_bindgen(js_name = fetchBlob)]
    fn fetch_blob(path: &str) -> Promise;
    #[wasm_bindgen(js_name = toDataUrl)]
    fn to_data_url(blob: &Blob, media_type: &str) -> Promise;
    #[wasm_bindgen(js_name = watchForUpdate)]
    pub fn watch_for_update(on_ready: JsValue);
    #[wasm_bindgen(js_name = showCrash)]
    pub fn show_crash(cause: &str);
    pub fn download(blob: &Blob, name: &str);
    #[wasm_bindgen(js_name = downloadCanvas)]
    pub fn download_canvas(canvas: &HtmlCanvasElement, name: &str);
}

/// A file that was picked, dropped or pasted.
pub struct PickedFile {
    /// With the folders that it was in, from the one that was picked on.
    pub path: String,
    pub file: File,
}

/// What JavaScript threw, as an error.
pub fn js_error(thrown: JsValue) -> Error {
    let message = text_property(&thrown, "message").or_else(|| thrown.as_string());
    error!("{}", message.as_deref().unwrap_or("the browser gave no reason"))
}

fn text_property(object: &JsValue, name: &str) -> Option<String> {
    Reflect::get(object, &name.into()).ok()?.as_string()
}

pub async fn resolve<T: JsCast>(promise: Promise) -> Result<T> {
    JsFuture::from(promise).await.map(JsCast::unchecked_into).map_err(js_error)
}

/// A file of the site, by its path from the page.
pub async fn fetch(path: &str) -> Result<Blob> {
    resolve(fetch_blob(path)).await.about(path)
}

/// The text of the blob's data URL. It stays out of the page's own memory, which never shrinks.
pub async fn data_url(blob: &Blob, media_type: &str) -> Result<Blob> {
    resolve(to_data_url(blob, media_type)).await
}

pub fn has_files(transfer: &DataTransfer) -> bool {
    transfer.types().includes(&"Files".into(), 0)
}

/// Everything in a drop or a paste, also inside dropped folders. It must be called during the event.
pub fn files_in(transfer: &DataTransfer) -> impl Future<Output = Result<Vec<PickedFile>>> + use<> {
    let walking = dropped_files(transfer);
    let picked = |pair: JsValue| {
        let pair: Array = pair.unchecked_into();
        Some(PickedFile { path: pair.get(0).as_string()?, file: pair.get(1).unchecked_into() })
    };
    async move { Ok(resolve::<Array>(walking).await?.iter().filter_map(picked).collect()) }
}

pub fn picked_files(list: &FileList) -> Vec<PickedFile> {
    let picked = |file: File| {
        let in_folder = text_property(&file, "webkitRelativePath").filter(|path| !path.is_empty());
        PickedFile { path: in_folder.unwrap_or_else(|| file.name()), file }
    };
    (0..list.length()).filter_map(|index| list.get(index)).map(picked).collect()
}

pub async fn sleep(time: Duration) {
    let (done, waiting) = futures::channel::oneshot::channel::<()>();
    set_timeout(move || drop(done), time);
    // Dropping the sender is the signal.
    let _ = waiting.await;
}

/// Milliseconds on a clock that never jumps.
pub fn now() -> f64 {
    window().performance().map_or(0.0, |clock| clock.now())
}

/// A browser that shows no dialogs answers no.
pub fn confirm(question: &str) -> bool {
    window().confirm_with_message(question) == Ok(true)
}

pub fn element<T: JsCast>(selector: &str) -> Option<T> {
    document().query_selector(selector).ok()??.dyn_into().ok()
}

pub fn focus(selector: &str) {
    if let Some(element) = element::<HtmlElement>(selector) {
        element.focus().unwrap_throw();
    }
}

/// Calls `measure` once the element is there and whenever its size changes, for as long as its view lives.
pub fn on_resize<E>(node: NodeRef<E>, measure: impl Fn() + Copy + 'static)
where
    E: ElementType<Output: JsCast + Clone> + 'static,
{
    let listener = Closure::<dyn Fn()>::new(measure).into_js_value();
    let observer = ResizeObserver::new(listener.unchecked_ref()).unwrap_throw();
    let watching = observer.clone();
    node.on_load(move |element| {
        watching.observe(element.unchecked_ref());
        measure();
    });
    on_cleanup(move || observer.disconnect());
}

/// Sends the pointer's events to the element that it went down on, also once it has left that.
pub fn capture_pointer(event: &PointerEvent) {
    // It is refused for a pointer that is already up again, and then nothing is left to capture.
    let _ = event_target::<Element>(event).set_pointer_capture(event.pointer_id());
}
