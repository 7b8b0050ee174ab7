//! The source of frames, over `www/code/camera.js`.

use super::{frames, log};
use crate::platform::{browser, shared};
use js_sys::{Array, Promise};
use leptos::prelude::*;
use textonic::imaging::is_image_name;
use wasm_bindgen::prelude::*;
use web_sys::{File, HtmlVideoElement};

#[wasm_bindgen(raw_module = "./camera.js")]
extern "C" {
    type Facts;
    #[wasm_bindgen(method, getter)]
    fn id(this: &Facts) -> String;
    #[wasm_bindgen(method, getter)]
    fn cameras(this: &Facts) -> Array;
    #[wasm_bindgen(method, getter, js_name = canLock)]
    fn can_lock(this: &Facts) -> bool;

    #[wasm_bindgen(js_name = startCamera)]
    fn start_camera(video: &HtmlVideoElement, wish: &str, on_frame: &JsValue, on_lost: &JsValue) -> Promise;
    #[wasm_bindgen(js_name = playFile)]
    fn play_file(video: &HtmlVideoElement, file: &File, on_frame: &JsValue) -> Promise;
    #[wasm_bindgen(js_name = playStills)]
    fn play_stills(video: &HtmlVideoElement, files: Vec<File>, on_frame: &JsValue, on_end: &JsValue) -> Promise;
    #[wasm_bindgen(js_name = stopSource)]
    fn stop_source();
    #[wasm_bindgen(js_name = lockCamera)]
    fn lock_camera(is_locked: bool) -> Promise;

    /// A `VideoFrame` or an `ImageBitmap`. It must be closed or handed over, or the camera stalls.
    pub type Frame;
    #[wasm_bindgen(method)]
    pub fn close(this: &Frame);
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Phase {
    #[default]
    Off,
    Starting,
    On,
}

#[derive(Clone, Copy, Default)]
pub struct Camera {
    pub phase: RwSignal<Phase>,
    pub error: RwSignal<Option<String>>,
    /// Each camera's id and name, known once one has been allowed.
    pub cameras: RwSignal<Vec<(String, String)>>,
    /// An id, `user` or `environment`.
    pub wish: RwSignal<String>,
    pub can_lock: RwSignal<bool>,
    pub is_locked: RwSignal<bool>,
    /// The frames are separate images, which must not be smoothed into each other.
    pub shows_stills: StoredValue<bool>,
    /// Counts starts and stops, so that a slow start knows when it has been overtaken.
    turn: StoredValue<u64>,
}

shared!(pub fn camera() -> Camera);

thread_local! {
    static ON_FRAME: JsValue = Closure::<dyn Fn(Frame, f64)>::new(hear).into_js_value();
    static ON_LOST: JsValue = Closure::<dyn Fn(String)>::new(fail).into_js_value();
}

fn hear(frame: Frame, captured: f64) {
    untrack(|| frames::take(frame, captured));
}

fn fail(cause: String) {
    log::note("source lost");
    stop();
    camera().error.set(Some(cause));
}

pub fn stop() {
    if camera().phase.get_untracked() == Phase::On {
        log::end();
    }
    super::teach::stop_recording();
    stop_source();
    *camera().turn.write_value() += 1;
    camera().phase.set(Phase::Off);
    camera().can_lock.set(false);
    camera().is_locked.set(false);
    camera().shows_stills.set_value(false);
    frames::clear();
}

fn begin(start: impl FnOnce(&JsValue) -> Promise) {
    stop();
    let camera = camera();
    let starting = ON_FRAME.with(start);
    let turn = camera.turn.get_value();
    camera.error.set(None);
    camera.phase.set(Phase::Starting);
    leptos::task::spawn_local(async move {
        match browser::settle::<Facts>(starting).await {
            _ if camera.turn.get_value() != turn => {}
            Err(error) => {
                stop();
                camera.error.set(Some(error.0));
            }
            Ok(facts) => {
                let pair = |pair: JsValue| {
                    Some((
                        pair.unchecked_ref::<Array>().get(0).as_string()?,
                        pair.unchecked_ref::<Array>().get(1).as_string()?,
                    ))
                };
                if !facts.is_undefined() {
                    camera.cameras.set(facts.cameras().iter().filter_map(pair).collect());
                    camera.wish.set(facts.id());
                    camera.can_lock.set(facts.can_lock());
                }
                camera.phase.set(Phase::On);
                log::begin();
            }
        }
    });
}

pub fn start(video: &HtmlVideoElement) {
    begin(|on_frame| ON_LOST.with(|on_lost| start_camera(video, &camera().wish.get_untracked(), on_frame, on_lost)));
}

/// Shows the images among the files one after the other, or else plays the first file as a video.
pub fn play(video: &HtmlVideoElement, mut files: Vec<(String, File)>) {
    files.sort_by_cached_key(|(name, _)| name.clone());
    let stills: Vec<File> =
        files.iter().filter(|(name, _)| is_image_name(name)).map(|(_, file)| file.clone()).collect();
    if !stills.is_empty() {
        let on_end = Closure::once_into_js(|error: Option<String>| error.map_or_else(stop, fail));
        begin(|on_frame| play_stills(video, stills, on_frame, &on_end));
        camera().shows_stills.set_value(true);
    } else if let Some((_, file)) = files.first() {
        begin(|on_frame| play_file(video, file, on_frame));
    }
}

pub fn lock(is_locked: bool) {
    leptos::task::spawn_local(async move {
        let outcome = browser::settle::<JsValue>(lock_camera(is_locked)).await;
        camera().is_locked.set(is_locked == outcome.is_ok());
        if let Some(error) = &outcome.err() {
            crate::platform::notices::warn(format!("The camera refused the change: {error}"));
        }
    });
}
