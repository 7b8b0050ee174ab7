//! Bindings to `www/code/camera.js`: frames from a camera or a video. One source plays at a time.

use super::browser;
use js_sys::{Array, Promise};
use textonic::Result;
use wasm_bindgen::prelude::*;
use web_sys::{Blob, File, HtmlVideoElement};

#[wasm_bindgen(raw_module = "./camera.js")]
extern "C" {
    type Started;
    #[wasm_bindgen(method, getter)]
    fn id(this: &Started) -> String;
    #[wasm_bindgen(method, getter)]
    fn cameras(this: &Started) -> Array;
    #[wasm_bindgen(method, getter, js_name = canLock)]
    fn can_lock(this: &Started) -> bool;

    #[wasm_bindgen(js_name = startCamera)]
    fn start_camera(video: &HtmlVideoElement, wish: &str, on_frame: &JsValue, on_lost: &JsValue) -> Promise;
    #[wasm_bindgen(js_name = playFile)]
    fn play_file(video: &HtmlVideoElement, file: &File, on_frame: &JsValue) -> Promise;
    /// Ends whatever is playing or still starting.
    #[wasm_bindgen(js_name = stopSource)]
    pub fn stop();
    #[wasm_bindgen(js_name = lockCamera)]
    fn lock_camera(is_locked: bool) -> Promise;

    /// A `VideoFrame` or an `ImageBitmap`. It must be closed or handed over, or the camera stalls.
    pub type Frame;
    #[wasm_bindgen(method)]
    pub fn close(this: &Frame);
}

#[wasm_bindgen(raw_module = "./belt.js")]
extern "C" {
    #[wasm_bindgen(js_name = playBelt)]
    fn play_belt(video: &HtmlVideoElement, on_frame: &JsValue) -> Promise;
    #[wasm_bindgen(js_name = beltFrames)]
    fn frames_of_belt() -> Promise;
}

/// Frames of the example belt's materials, each with a path that begins with the material's name.
pub async fn belt_frames() -> Result<Vec<(String, Blob)>> {
    let frame = |pair: JsValue| {
        let pair: Array = pair.unchecked_into();
        Some((pair.get(0).as_string()?, pair.get(1).unchecked_into()))
    };
    Ok(browser::resolve::<Array>(frames_of_belt()).await?.iter().filter_map(frame).collect())
}

pub enum Source {
    /// By its id, or `user`, `environment` or nothing.
    Camera(String),
    Video(File),
    Belt,
}

#[derive(Clone, PartialEq)]
pub struct Device {
    pub id: String,
    pub name: String,
}

/// What is known once a camera has been allowed.
pub struct CameraFacts {
    pub id: String,
    pub devices: Vec<Device>,
    /// Whether its exposure, focus or white balance can be held.
    pub can_lock: bool,
}

/// Starts the source at once. The future tells how that went.
///
/// `on_frame` is also given the time of capture, and may still be called just after [`stop`].
/// `on_lost` is called with the cause if a camera ends by itself.
pub fn start(
    source: Source,
    video: &HtmlVideoElement,
    on_frame: Box<dyn Fn(Frame, f64)>,
    on_lost: Box<dyn Fn(String)>,
) -> impl Future<Output = Result<Option<CameraFacts>>> + use<> {
    let on_frame = Closure::wrap(on_frame).into_js_value();
    let on_lost = Closure::wrap(on_lost).into_js_value();
    let starting = match source {
        Source::Camera(wish) => start_camera(video, &wish, &on_frame, &on_lost),
        Source::Video(file) => play_file(video, &file, &on_frame),
        Source::Belt => play_belt(video, &on_frame),
    };
    async move {
        let started: Started = browser::resolve(starting).await?;
        if started.is_undefined() {
            return Ok(None);
        }
        let device = |pair: JsValue| {
            let pair: Array = pair.unchecked_into();
            Some(Device { id: pair.get(0).as_string()?, name: pair.get(1).as_string()? })
        };
        let devices = started.cameras().iter().filter_map(device).collect();
        Ok(Some(CameraFacts { id: started.id(), devices, can_lock: started.can_lock() }))
    }
}

/// Holds or frees the camera's automatic controls.
pub async fn lock(is_locked: bool) -> Result<()> {
    browser::resolve::<JsValue>(lock_camera(is_locked)).await.map(drop)
}
