//! One IndexedDB store with text keys, laid out as `docs/formats.md` describes.

use crate::platform::browser;
use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use idb::builder::ObjectStoreBuilder;
use idb::{KeyRange, ObjectStore, Query, Transaction, TransactionMode};
use leptos::prelude::*;
use std::rc::Rc;
use std::time::Duration;
use textonic::{Error, Result, ensure, error};
use wasm_bindgen::JsValue;

const DATABASE: &str = "textonic";
const STORE: &str = "data";

pub enum Change {
    Put(String, JsValue),
    Delete(String),
    /// Deletes every key with this beginning.
    Clear(String),
}

/// A condition for writing: that the key still holds the token.
#[derive(Clone)]
pub struct Fence {
    pub key: String,
    pub token: String,
}

/// A stored value, with what its key has after the prefix that was asked for.
pub struct Entry {
    pub name: String,
    pub value: JsValue,
}

type Connection = Shared<LocalBoxFuture<'static, Result<Rc<idb::Database>>>>;

/// A handle to the page's connection.
#[derive(Clone, Copy)]
pub struct Database {
    connection: StoredValue<Connection, LocalStorage>,
    /// Whether the browser has promised to keep the storage, once it has been asked.
    pub is_persistent: RwSignal<Option<bool>>,
}

impl Database {
    pub fn new() -> Self {
        Self { connection: StoredValue::new_local(connect()), is_persistent: RwSignal::new(None) }
    }

    pub fn ask_to_persist(self) {
        self.is_persistent.update(|known| *known = known.or(Some(false)));
        leptos::task::spawn_local(async move {
            // A browser that cannot be asked has promised nothing.
            let answer = browser::resolve::<JsValue>(browser::ask_to_persist()).await;
            self.is_persistent.set(Some(answer.is_ok_and(|granted| granted.is_truthy())));
        });
    }

    pub async fn get(self, key: &str) -> Result<Option<JsValue>> {
        let (_, store) = self.begin(TransactionMode::ReadOnly).await?;
        read(&store, key).await
    }

    /// Everything whose key has the prefix, as of one moment.
    pub async fn list(self, prefix: &str) -> Result<Vec<Entry>> {
        let (_, store) = self.begin(TransactionMode::ReadOnly).await?;
        let range = || beginning_with(prefix).map(Some).map_err(unavailable);
        let keys = store.get_all_keys(range()?, None).map_err(unavailable)?;
        let values = store.get_all(range()?, None).map_err(unavailable)?;
        let (keys, values) = to_the_end(futures::future::join(keys.into_future(), values.into_future())).await;
        let entry =
            |(key, value): (JsValue, JsValue)| Some(Entry { name: key.as_string()?.split_off(prefix.len()), value });
        Ok(keys.map_err(unavailable)?.into_iter().zip(values.map_err(unavailable)?).filter_map(entry).collect())
    }

    /// Makes all the changes or none.
    pub async fn write(self, changes: &[Change], fence: Option<&Fence>) -> Result<()> {
        let (mut transaction, store) = self.begin(TransactionMode::ReadWrite).await?;
        if let Some(fence) = fence {
            let found = read(&store, &fence.key).await?.and_then(|found| found.as_string());
            ensure!(
                found.as_ref() == Some(&fence.token),
                "another tab has taken this project over, or the browser has cleared its storage"
            );
        }
        let issued = changes.iter().try_for_each(|change| match change {
            Change::Put(key, value) => store.put(value, Some(&key.into())).map(drop),
            Change::Delete(key) => store.delete(JsValue::from(key)).map(drop),
            Change::Clear(prefix) => store.delete(beginning_with(prefix)?).map(drop),
        });
        if issued.is_err() {
            transaction = transaction.abort().map_err(unavailable)?;
        }
        let is_committed = to_the_end(transaction.into_future()).await.is_ok_and(|result| result.is_committed());
        issued.map_err(unavailable)?;
        if is_committed { Ok(()) } else { Err(refusal(&store).await) }
    }

    async fn begin(self, mode: TransactionMode) -> Result<(Transaction, ObjectStore)> {
        let attempt = async || self.connection.get_value().await?.transaction(&[STORE], mode).map_err(unavailable);
        let transaction = match attempt().await {
            Ok(transaction) => transaction,
            // A phone closes the connection of a page in the background.
            Err(_) => {
                self.connection.set_value(connect());
                attempt().await?
            }
        };
        let store = transaction.object_store(STORE).map_err(unavailable)?;
        Ok((transaction, store))
    }
}

fn unavailable(cause: idb::Error) -> Error {
    error!("the browser's storage is unavailable ({cause})")
}

/// Why the store's transaction was not committed.
async fn refusal(store: &ObjectStore) -> Error {
    // A failed request is heard of before its transaction is given the error.
    browser::sleep(Duration::ZERO).await;
    match store.transaction().error().map(|cause| cause.name()).unwrap_or_default().as_str() {
        "QuotaExceededError" => error!("the browser's storage is full"),
        name => error!("the browser refused to store it ({name})"),
    }
}

fn connect() -> Connection {
    let opening = idb::Database::builder(DATABASE).version(1).add_object_store(ObjectStoreBuilder::new(STORE)).build();
    opening.map(|opened| opened.map(Rc::new).map_err(unavailable)).boxed_local().shared()
}

fn beginning_with(prefix: &str) -> std::result::Result<Query, idb::Error> {
    KeyRange::bound(&prefix.into(), &format!("{prefix}\u{ffff}").into(), None, None).map(Query::KeyRange)
}

/// Lets `work` finish even if its caller is cancelled, as the browser calls a request's listeners either way.
async fn to_the_end<T: 'static>(work: impl Future<Output = T> + 'static) -> T {
    let (done, outcome) = futures::channel::oneshot::channel();
    wasm_bindgen_futures::spawn_local(async {
        // A caller that was cancelled no longer listens.
        let _ = done.send(work.await);
    });
    outcome.await.expect("the work is never dropped")
}

async fn read(store: &ObjectStore, key: &str) -> Result<Option<JsValue>> {
    let request = store.get(JsValue::from(key)).map_err(unavailable)?;
    to_the_end(request.into_future()).await.map_err(unavailable)
}
