//! A Web Lock, by which the browser's tabs agree on which of them has something.

use super::browser;
use js_sys::Promise;
use leptos::prelude::*;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "./browser.js")]
extern "C" {
    type LockRequest;
    #[wasm_bindgen(js_name = requestLock)]
    fn request_lock(name: &str, steal: bool, on_elsewhere: JsValue) -> LockRequest;
    #[wasm_bindgen(method, getter)]
    fn granted(this: &LockRequest) -> Promise;
    #[wasm_bindgen(method)]
    fn release(this: &LockRequest);
}

/// What to do if another tab has the lock.
#[derive(Clone, Copy, PartialEq)]
pub enum IfHeld {
    GiveUp,
    TakeOver,
}

/// Held until it is dropped or another tab takes it over.
pub struct Lock {
    request: LockRequest,
    is_elsewhere: ArcRwSignal<bool>,
}

impl Lock {
    pub fn request(name: &str, if_held: IfHeld) -> Self {
        let is_elsewhere = ArcRwSignal::new(false);
        let lost = is_elsewhere.clone();
        let on_elsewhere = Closure::once_into_js(move || lost.set(true));
        Self { request: request_lock(name, if_held == IfHeld::TakeOver, on_elsewhere), is_elsewhere }
    }

    /// Waits for the browser's answer.
    pub async fn is_granted(&self) -> textonic::Result<bool> {
        Ok(browser::resolve::<JsValue>(self.request.granted()).await?.is_truthy())
    }

    /// Whether another tab has kept the lock, or has taken it since.
    pub fn is_elsewhere(&self) -> Signal<bool> {
        self.is_elsewhere.clone().into()
    }

    /// The same as of now, also for a project that is being closed.
    pub fn is_lost(&self) -> bool {
        self.is_elsewhere.get_untracked()
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        self.request.release();
    }
}
