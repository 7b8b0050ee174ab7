//! The log of the camera's runs, a line a second, and the frames that raised alarms.

use super::database::{Change, Entry};
use super::project_store::ProjectStore;
use crate::platform::blobs::Slice;
use crate::platform::notices::Notices;
use js_sys::Date;
use leptos::prelude::*;
use std::collections::BTreeMap;
use textonic::Result;
use textonic::exchange::archive;
use textonic::exchange::table;
use wasm_bindgen::JsCast;

pub const COLUMNS: [&str; 6] = ["time", "event", "class", "share", "unknown", "strangeness"];

const PAGES: &str = "log/";
const ALARMS: &str = "alarms/";
/// A longer silence between readings is recorded as a gap.
const GAP_MILLISECONDS: f64 = 3000.0;
/// Each line stores its whole page again, so pages are short.
const PAGE_BYTES: usize = 16_000;
/// Older frames are deleted, so that a run of weeks cannot fill the storage.
const MAX_ALARMS: usize = 24;

#[derive(Clone, Hash)]
pub struct Alarm {
    /// In ISO 8601.
    pub time: String,
    pub png: Slice,
}

/// What a line says of a reading.
pub struct LoggedReading {
    pub class: String,
    pub share: f32,
    pub is_unknown: bool,
    pub novelty_score: f32,
}

#[derive(Clone, Copy)]
pub struct LiveLog {
    /// The oldest first.
    pub alarms: RwSignal<Vec<Alarm>>,
    /// The page being written and any that could not be stored, by the time at which they start.
    open_pages: StoredValue<BTreeMap<String, String>>,
    /// When this run's last reading was logged.
    last_reading: StoredValue<Option<f64>>,
    has_warned: StoredValue<bool>,
    store: ProjectStore,
    notices: Notices,
}

impl LiveLog {
    pub fn new(store: ProjectStore, notices: Notices) -> Self {
        Self {
            alarms: RwSignal::default(),
            open_pages: StoredValue::default(),
            last_reading: StoredValue::default(),
            has_warned: StoredValue::default(),
            store,
            notices,
        }
    }

    pub fn start_run(self) {
        self.last_reading.set_value(None);
        self.add_event("start");
    }

    pub fn add_event(self, event: &str) {
        self.add_line(Date::now(), [event, "", "", "", ""]);
    }

    pub fn add_reading(self, reading: &LoggedReading) {
        let now = Date::now();
        let last = self.last_reading.write_value().replace(now);
        if let Some(last) = last
            && now - last > GAP_MILLISECONDS
        {
            self.add_line(last, [&format!("gap of {:.0} s", (now - last) / 1000.0), "", "", "", ""]);
        }
        let share = format!("{:.3}", reading.share);
        let unknown = if reading.is_unknown { "1" } else { "0" };
        self.add_line(now, ["reading", &reading.class, &share, unknown, &format!("{:.2}", reading.novelty_score)]);
    }

    pub fn add_alarm(self, png: Slice) {
        self.add_event("alarm");
        let time = iso_time(Date::now());
        let mut changes = vec![Change::Put(format!("{ALARMS}{time}"), png.blob.clone().into())];
        self.alarms.update(|alarms| {
            alarms.push(Alarm { time, png });
            let excess = alarms.len().saturating_sub(MAX_ALARMS);
            changes.extend(alarms.drain(..excess).map(|alarm| Change::Delete(format!("{ALARMS}{}", alarm.time))));
        });
        self.write(&changes, || ());
    }

    pub fn clear(self) {
        self.open_pages.write_value().clear();
        self.alarms.write().clear();
        self.write(&[Change::Clear(PAGES.into()), Change::Clear(ALARMS.into())], || ());
    }

    pub async fn load_alarms(self) {
        self.alarms.set(self.stored_alarms().await);
    }

    /// Every page of the log by the time at which it starts, stored or not.
    pub async fn pages(self) -> BTreeMap<String, String> {
        let stored = self.list(PAGES).await.into_iter();
        let stored = stored.filter_map(|entry| Some((entry.name, entry.value.as_string()?)));
        stored.chain(self.open_pages.get_value()).collect()
    }

    /// The log and the alarms' frames as entries of a project file.
    pub async fn archive_entries(self) -> Vec<(String, Slice)> {
        // Windows allows no colon in a name.
        let path = |folder: &str, time: &str| format!("{}{folder}{}", archive::LIVE, time.replace(':', "_"));
        let mut entries = Vec::new();
        for (time, page) in self.pages().await {
            entries.push((path(PAGES, &time), Slice::of_bytes(page.as_bytes())));
        }
        for alarm in self.stored_alarms().await {
            entries.push((path(ALARMS, &alarm.time), alarm.png));
        }
        entries
    }

    /// Stores the entries of a project file, whose paths are those within its folder for the log.
    pub async fn restore(self, entries: Vec<(String, Slice)>) -> Result<()> {
        let mut changes = Vec::new();
        for (path, bytes) in entries {
            let key = path.replace('_', ":");
            if key.starts_with(PAGES) {
                changes.push(Change::Put(key, String::from_utf8_lossy(&bytes.bytes().await?).as_ref().into()));
            } else if key.starts_with(ALARMS) {
                changes.push(Change::Put(key, bytes.copied().await?.blob.into()));
            }
        }
        if !changes.is_empty() {
            self.store.write_listed(&changes).await?;
            self.load_alarms().await;
        }
        Ok(())
    }

    async fn stored_alarms(self) -> Vec<Alarm> {
        let alarm = |entry: Entry| Some(Alarm { time: entry.name, png: Slice::whole(entry.value.dyn_into().ok()?) });
        self.list(ALARMS).await.into_iter().filter_map(alarm).collect()
    }

    /// Without storage there is nothing stored. The banner says so, and the project file must still be written.
    async fn list(self, prefix: &str) -> Vec<Entry> {
        self.store.list(prefix).await.unwrap_or_default()
    }

    fn add_line(self, at: f64, cells: [&str; 5]) {
        let time = iso_time(at);
        let line = table::csv([[time.as_str()].into_iter().chain(cells)]);
        let mut pages = self.open_pages.write_value();
        let name = match pages.last_key_value() {
            Some((name, page)) if page.len() < PAGE_BYTES => name.clone(),
            _ => time,
        };
        let page = pages.entry(name.clone()).or_default();
        page.push_str(&line);
        let is_full = page.len() >= PAGE_BYTES;
        self.write(&[Change::Put(format!("{PAGES}{name}"), page.as_str().into())], move || {
            if is_full {
                self.open_pages.write_value().remove(&name);
            }
        });
    }

    /// This is no task of the project, as the line that ends a run is written while the project closes.
    fn write(self, changes: &[Change], on_stored: impl FnOnce() + 'static) {
        let writing = self.store.write_listed(changes);
        leptos::task::spawn_local(async move {
            let outcome = writing.await;
            if self.open_pages.is_disposed() {
                return;
            }
            match outcome {
                Ok(()) => on_stored(),
                Err(_) if self.has_warned.get_value() => {}
                Err(error) => {
                    self.has_warned.set_value(true);
                    let advice = "Download it before you close the page.";
                    self.notices.warn(format!("The log is not being stored: {error}. {advice}"));
                }
            }
        });
    }
}

fn iso_time(milliseconds: f64) -> String {
    Date::new(&milliseconds.into()).to_iso_string().into()
}
