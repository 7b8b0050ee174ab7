//! The log of a run, a line a second, and the frames that raised alarms. Both are kept in the project's storage.

use crate::platform::blobs::Slice;
use crate::platform::{activity, notices, shared};
use crate::store::database::{self, Change};
use crate::store::projects::{self, session};
use leptos::prelude::*;
use std::collections::BTreeMap;
use textonic::exchange::archive;
use textonic::exchange::table;
use wasm_bindgen::{JsCast, JsValue};

/// A longer silence between readings is recorded as a gap.
const GAP_MILLISECONDS: f64 = 3000.0;
const PAGE_BYTES: usize = 16_000;
const MAX_ALARMS: usize = 24;

#[derive(Clone, Copy, Default)]
pub struct Log {
    /// The page being written and any that could not be stored, by their full keys.
    pages: StoredValue<BTreeMap<String, String>>,
    last_line: StoredValue<f64>,
    has_warned: StoredValue<bool>,
    /// Frames by the time of their alarm, the oldest first.
    pub alarms: RwSignal<Vec<(String, Slice)>>,
}

shared!(pub fn log() -> Log);

fn time(milliseconds: f64) -> String {
    js_sys::Date::new(&milliseconds.into()).to_iso_string().into()
}

fn key(within: &str) -> String {
    session().project.read_untracked().key(within)
}

/// Stores changes beside the project's listing, so that a log never belongs to a project that cannot be found.
fn store(mut changes: Vec<Change>, then: impl FnOnce() + 'static) {
    changes.push(session().project.read_untracked().listing());
    leptos::task::spawn_local(async move {
        match projects::write(&changes).await {
            Ok(()) => then(),
            Err(error) if !std::mem::replace(&mut *log().has_warned.write_value(), true) => {
                notices::warn(format!("The log is not being stored: {error}. Download it before you close the page."));
            }
            Err(_) => {}
        }
    });
}

fn write(at: f64, cells: [String; 5]) {
    let line = table::csv([[time(at)].into_iter().chain(cells)]);
    let mut pages = log().pages.write_value();
    let own = key("");
    let open = pages.iter().rfind(|(name, _)| name.starts_with(&own)).filter(|(_, page)| page.len() < PAGE_BYTES);
    let name = open.map_or_else(|| key(&format!("log/{}", time(at))), |(name, _)| name.clone());
    let page = pages.entry(name.clone()).or_default();
    page.push_str(&line);
    let is_full = page.len() >= PAGE_BYTES;
    store(vec![Change::Put(name.clone(), page.as_str().into())], move || {
        if is_full {
            log().pages.write_value().remove(&name);
        }
    });
}

pub fn note(event: &str) {
    write(js_sys::Date::now(), [event, "", "", "", ""].map(String::from));
}

pub fn begin() {
    log().last_line.set_value(0.0);
    note("start");
}

pub fn end() {
    note("stop");
}

pub fn reading(class: &str, share: f32, is_unknown: bool, novelty_score: f32) {
    let now = js_sys::Date::now();
    let last = std::mem::replace(&mut *log().last_line.write_value(), now);
    if last > 0.0 && now - last > GAP_MILLISECONDS {
        write(last, [format!("gap of {:.0} s", (now - last) / 1000.0).as_str(), "", "", "", ""].map(String::from));
    }
    write(
        now,
        [
            "reading".into(),
            class.into(),
            format!("{share:.3}"),
            u8::from(is_unknown).to_string(),
            format!("{novelty_score:.2}"),
        ],
    );
}

pub fn alarm(frame: Slice) {
    note("alarm");
    let now = time(js_sys::Date::now());
    let place = |time: &str| key(&format!("alarms/{time}"));
    let mut changes = vec![Change::Put(place(&now), frame.blob.clone().into())];
    log().alarms.update(|alarms| {
        alarms.push((now, frame));
        changes.extend(
            alarms.drain(..alarms.len().saturating_sub(MAX_ALARMS)).map(|(time, _)| Change::Delete(place(&time))),
        );
    });
    store(changes, || ());
}

async fn stored_alarms() -> Vec<(String, Slice)> {
    let frame = |(time, blob): (String, JsValue)| Some((time, Slice::whole(blob.dyn_into().ok()?)));
    database::list(&key("alarms/")).await.unwrap_or_default().into_iter().filter_map(frame).collect()
}

pub fn load_alarms() {
    leptos::task::spawn_local(async { log().alarms.set(stored_alarms().await) });
}

/// Every page of the log by the time at which it starts, stored or not.
async fn pages() -> BTreeMap<String, String> {
    let prefix = key("log/");
    let stored = database::list(&key("log/")).await.unwrap_or_default();
    let stored = stored.into_iter().filter_map(|(time, page)| Some((time, page.as_string()?)));
    let open = log().pages.get_value().into_iter();
    stored.chain(open.filter_map(|(name, page)| Some((name.strip_prefix(&prefix)?.into(), page)))).collect()
}

/// The log and the alarms' frames as entries of a project file. Windows allows no colon in a name.
pub async fn entries() -> Vec<(String, Slice)> {
    let pages = pages().await.into_iter().map(|(time, page)| (format!("log/{time}"), Slice::of_bytes(page.as_bytes())));
    let alarms = stored_alarms().await.into_iter().map(|(time, frame)| (format!("alarms/{time}"), frame));
    pages.chain(alarms).map(|(path, bytes)| (format!("{}{}", archive::LIVE, path.replace(':', "_")), bytes)).collect()
}

/// The inverse of [`entries`].
pub async fn restore(entries: impl Iterator<Item = (String, Slice)>) -> textonic::Result<()> {
    let mut changes = Vec::new();
    for (path, bytes) in entries {
        let value = match path.split_once('/') {
            Some(("log", _)) => String::from_utf8_lossy(&bytes.bytes().await?).as_ref().into(),
            Some(("alarms", _)) => bytes.copied().await?.blob.into(),
            _ => continue,
        };
        changes.push(Change::Put(key(&path.replace('_', ":")), value));
    }
    if !changes.is_empty() {
        changes.push(session().project.read_untracked().listing());
        projects::write(&changes).await?;
        load_alarms();
    }
    Ok(())
}

pub fn download() {
    activity::start("Exporting the log", async |_| {
        let pages = pages().await;
        let header = crate::exports::spreadsheet([["time", "event", "class", "share", "unknown", "strangeness"]
            .map(String::from)
            .to_vec()]);
        crate::exports::download(
            &Slice::of_bytes(pages.into_values().fold(header, |all, page| all + &page).as_bytes()),
            "-log.csv",
        );
        Ok(())
    });
}

pub fn clear() {
    if window().confirm_with_message("Delete the log and the alarms' frames? This cannot be undone.").unwrap_or(false) {
        log().pages.write_value().clear();
        log().alarms.write().clear();
        store(vec![Change::Clear(key("log/")), Change::Clear(key("alarms/"))], || ());
    }
}
