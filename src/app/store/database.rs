//! One IndexedDB store with text keys, laid out as `docs/formats.md` describes.

use futures::FutureExt;
use futures::future::{LocalBoxFuture, Shared};
use idb::builder::ObjectStoreBuilder;
use idb::{Database, KeyRange, ObjectStore, Query, Transaction, TransactionMode};
use std::cell::RefCell;
use std::rc::Rc;
use textonic::{Error, Result, ensure, error};
use wasm_bindgen::JsValue;

const STORE: &str = "data";

pub enum Change {
    Put(String, JsValue),
    Delete(String),
    /// Deletes every key with this beginning.
    Clear(String),
}

fn explain(error: idb::Error) -> Error {
    error!("the browser's storage is unavailable ({error})")
}

type Connection = Shared<LocalBoxFuture<'static, Result<Rc<Database>>>>;

fn connect() -> Connection {
    let opening = Database::builder("textonic").version(1).add_object_store(ObjectStoreBuilder::new(STORE)).build();
    opening.map(|opened| opened.map(Rc::new).map_err(explain)).boxed_local().shared()
}

async fn begin(mode: TransactionMode) -> Result<(Transaction, ObjectStore)> {
    thread_local!(static CONNECTION: RefCell<Connection> = RefCell::new(connect()));
    let attempt = async || CONNECTION.with_borrow(Clone::clone).await?.transaction(&[STORE], mode).map_err(explain);
    let transaction = match attempt().await {
        Ok(transaction) => transaction,
        // A phone closes the connection of a page in the background.
        Err(_) => {
            CONNECTION.set(connect());
            attempt().await?
        }
    };
    let store = transaction.object_store(STORE).map_err(explain)?;
    Ok((transaction, store))
}

fn beginning_with(prefix: &str) -> std::result::Result<Query, idb::Error> {
    KeyRange::bound(&prefix.into(), &format!("{prefix}\u{ffff}").into(), None, None).map(Query::KeyRange)
}

/// Lets `work` finish even if its caller is cancelled, as the browser calls a request's listeners either way.
async fn to_the_end<T: 'static>(work: impl Future<Output = T> + 'static) -> T {
    let (done, outcome) = futures::channel::oneshot::channel();
    wasm_bindgen_futures::spawn_local(async { done.send(work.await).unwrap_or_default() });
    outcome.await.expect("the work is never dropped")
}

async fn read(store: &ObjectStore, key: &str) -> Result<Option<JsValue>> {
    to_the_end(store.get(JsValue::from(key)).map_err(explain)?.into_future()).await.map_err(explain)
}

pub async fn get(key: &str) -> Result<Option<JsValue>> {
    read(&begin(TransactionMode::ReadOnly).await?.1, key).await
}

/// Each key with the prefix, without it, and its value, all as of one moment.
pub async fn list(prefix: &str) -> Result<Vec<(String, JsValue)>> {
    let (_, store) = begin(TransactionMode::ReadOnly).await?;
    let read = async {
        let keys = store.get_all_keys(Some(beginning_with(prefix)?), None)?;
        let values = store.get_all(Some(beginning_with(prefix)?), None)?;
        let (keys, values) = to_the_end(futures::future::join(keys.into_future(), values.into_future())).await;
        Ok(keys?.iter().map(|key| key.as_string().unwrap_or_default().split_off(prefix.len())).zip(values?).collect())
    };
    read.await.map_err(explain)
}

/// Makes all the changes or none. With a `fence` of (key, text), only if that key still holds that text.
pub async fn write(changes: &[Change], fence: Option<(String, String)>) -> Result<()> {
    let (transaction, store) = begin(TransactionMode::ReadWrite).await?;
    if let Some((key, expected)) = fence {
        let found = read(&store, &key).await?;
        ensure!(
            found.and_then(|found| found.as_string()) == Some(expected),
            "another tab has taken this project over, or the browser has cleared its storage"
        );
    }
    let issued = changes.iter().try_for_each(|change| match change {
        Change::Put(key, value) => store.put(value, Some(&key.into())).map(drop),
        Change::Delete(key) => store.delete(JsValue::from(key)).map(drop),
        Change::Clear(prefix) => store.delete(beginning_with(prefix)?).map(drop),
    });
    let transaction = if issued.is_ok() { transaction } else { transaction.abort().map_err(explain)? };
    let is_committed = to_the_end(transaction.into_future()).await.is_ok_and(|result| result.is_committed());
    if !is_committed {
        // A failed request is heard of before its transaction is given the error.
        crate::platform::browser::sleep(0).await;
    }
    let cause = store.transaction().error().map(|error| error.name());
    match (issued, cause) {
        (Ok(()), _) if is_committed => Ok(()),
        (Err(error), _) => Err(explain(error)),
        (_, Some(name)) if name == "QuotaExceededError" => Err(error!("the browser's storage is full")),
        (_, name) => Err(error!("the browser refused to store it ({})", name.unwrap_or_default())),
    }
}
