//! The pretrained network's weights: downloaded when something first needs them, checked, and kept for use offline.

use super::blobs::{Attachments, Slice};
use super::browser;
use super::pool::Pool;
use super::tasks::Task;
use futures::lock::Mutex;
use js_sys::Promise;
use leptos::prelude::*;
use std::sync::Arc;
use textonic::features::pretrained::{WEIGHTS_BYTES, WEIGHTS_FILE, WEIGHTS_HASH};
use textonic::jobs::network::CheckWeights;
use textonic::{Result, ensure, error};
use wasm_bindgen::prelude::*;
use web_sys::Blob;

#[wasm_bindgen(raw_module = "./weights.js")]
extern "C" {
    type Download;
    #[wasm_bindgen(js_name = startDownload)]
    fn start_download(path: &str, cache: &str, on_progress: &Closure<dyn Fn(usize)>) -> Download;
    #[wasm_bindgen(method, getter)]
    fn file(download: &Download) -> Promise;
    #[wasm_bindgen(method)]
    fn abort(download: &Download);
    #[wasm_bindgen(js_name = isMetered)]
    fn is_metered() -> bool;
    #[wasm_bindgen(js_name = hasStored)]
    fn has_stored(key: &str) -> Promise;
    #[wasm_bindgen(js_name = readStored)]
    fn read_stored(key: &str) -> Promise;
    fn store(key: &str, weights: &Blob) -> Promise;
}

/// Beside the weights, in the module's folder.
pub const LICENCE_FILE: &str = "dinov2-small.LICENSE";
pub const MEGABYTES: usize = megabytes(WEIGHTS_BYTES);
const DOWNLOADING: &str = "Downloading the network";

const fn megabytes(bytes: usize) -> usize {
    (bytes + 500_000) / 1_000_000
}

fn storage_key() -> String {
    format!("api/{WEIGHTS_FILE}?{WEIGHTS_HASH:032x}")
}

/// A handle to the page's one copy of the weights.
#[derive(Clone, Copy)]
pub struct Network {
    /// The browser keeps a copy.
    pub is_stored: RwSignal<bool>,
    /// The site was found to have none.
    pub is_missing: RwSignal<bool>,
    pool: Pool,
    is_agreed: StoredValue<bool>,
    /// Held while they are loaded, so that this happens once.
    loading: StoredValue<Arc<Mutex<()>>>,
}

impl Network {
    /// Downloads nothing yet.
    pub fn new(pool: Pool) -> Self {
        let is_stored = RwSignal::new(false);
        leptos::task::spawn_local(async move {
            // A browser without Cache Storage has stored nothing.
            let found = browser::resolve::<JsValue>(has_stored(&storage_key())).await;
            is_stored.set(found.is_ok_and(|found| found.is_truthy()));
        });
        Self {
            is_stored,
            is_missing: RwSignal::new(false),
            pool,
            is_agreed: StoredValue::new(false),
            loading: StoredValue::default(),
        }
    }

    pub fn needs_download(self) -> bool {
        !self.is_stored.get() && self.pool.weights().is_none()
    }

    /// Whether the weights take a download that may cost money, and to which the person has not agreed.
    pub fn needs_agreement(self) -> bool {
        self.needs_download() && is_metered() && !self.is_agreed.get_value()
    }

    /// Asks the person, if it has to. Returns whether the weights may be loaded.
    pub fn seek_agreement(self) -> bool {
        if self.needs_agreement() {
            let question = format!("Accurate needs a download of {MEGABYTES} MB, once. Download it now?");
            self.is_agreed.set_value(browser::confirm(&question));
        }
        !self.needs_agreement()
    }

    /// The workers that run the network, once they have its weights.
    pub async fn workers(self, task: Task) -> Result<Pool> {
        self.weights(task).await?;
        Ok(self.pool.network())
    }

    pub async fn weights(self, task: Task) -> Result<Slice> {
        let loading = self.loading.get_value();
        let _turn = loading.lock().await;
        if let Some(weights) = self.pool.weights() {
            return Ok(weights);
        }
        let weights = match self.stored().await {
            Some(weights) => weights,
            None => self.download_and_store(task).await?,
        };
        self.pool.set_weights(weights.clone());
        Ok(weights)
    }

    /// A copy that cannot be read or is damaged counts as none.
    async fn stored(self) -> Option<Slice> {
        let file: JsValue = browser::resolve(read_stored(&storage_key())).await.ok()?;
        self.checked(file.dyn_into().ok()?).await.ok()
    }

    async fn download_and_store(self, task: Task) -> Result<Slice> {
        self.is_stored.set(false);
        ensure!(self.seek_agreement(), "the network was not downloaded");
        let weights = match self.checked(self.download(task, "default").await?).await {
            Ok(weights) => weights,
            // The browser's own cache may hold the bad copy.
            Err(_) => self.checked(self.download(task, "reload").await?).await?,
        };
        // Without room for them they still serve until the page is closed, and the settings say so.
        let stored = browser::resolve::<JsValue>(store(&storage_key(), &weights.blob)).await;
        self.is_stored.set(stored.is_ok());
        Ok(weights)
    }

    /// `cache` is the option of that name of `fetch`.
    async fn download(self, task: Task, cache: &str) -> Result<Blob> {
        let report = move |bytes: usize| {
            let detail = format!("{} of {MEGABYTES} MB", megabytes(bytes));
            task.report_in_words(DOWNLOADING, bytes, WEIGHTS_BYTES, Some(detail));
        };
        report(0);
        let on_progress = Closure::new(report);
        let download = AbortOnDrop(start_download(&format!("api/{WEIGHTS_FILE}"), cache, &on_progress));
        let file = browser::resolve::<JsValue>(download.0.file()).await;
        let file = file.map_err(|cause| error!("the network could not be downloaded ({cause})"))?.dyn_into::<Blob>();
        self.is_missing.set(file.is_err());
        file.map_err(|_| error!("this copy of Textonic was built without the network's weights, api/{WEIGHTS_FILE}"))
    }

    async fn checked(self, file: Blob) -> Result<Slice> {
        let weights = Slice::whole(file);
        let mut attachments = Attachments::default();
        self.pool.run(CheckWeights(attachments.add(&weights)), attachments).await?;
        Ok(weights)
    }
}

struct AbortOnDrop(Download);

impl Drop for AbortOnDrop {
    fn drop(&mut self) {
        self.0.abort();
    }
}
