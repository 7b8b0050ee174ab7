//! The log of the camera's runs, a line a second, and the frames that raised alarms.

use super::database::{Change, Entry};
use super::project_store::ProjectStore;
use crate::platform::blobs::Slice;
use crate::platform::notices::Notices;
use js_sys::Date;
use leptos::prelude::*;
use std::collections::BTreeMap;
use textonic::exchange::archive;
use textonic::exchange::table;
use textonic::learn::monitor::Report;
use textonic::{Context, Result};
use wasm_bindgen::JsCast;

pub const COLUMNS: [&str; 7] = ["time", "event", "class", "share", "unknown", "strangeness", "image"];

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

/// What is said after a line's time. Whatever does not apply stays empty.
#[derive(Default)]
struct Line<'a> {
    event: &'a str,
    class: &'a str,
    report: Option<Report>,
    /// The name of a still.
    image: &'a str,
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
        self.add_line(Date::now(), &Line { event, ..Line::default() });
    }

    pub fn add_teaching(self, class: &str) {
        self.add_line(Date::now(), &Line { event: "teaching", class, ..Line::default() });
    }

    pub fn add_reading(self, class: &str, report: Report, image: &str) {
        let now = Date::now();
        let last = self.last_reading.write_value().replace(now);
        if let Some(last) = last
            && now - last > GAP_MILLISECONDS
        {
            self.add_line(last, &Line { event: &format!("gap of {:.0} s", (now - last) / 1000.0), ..Line::default() });
        }
        self.add_line(now, &Line { event: "reading", class, report: Some(report), image });
    }

    /// Gives the time under which its frame is kept, if it has one.
    pub fn add_alarm(self, png: Option<Slice>, image: &str) -> Option<String> {
        let now = Date::now();
        self.add_line(now, &Line { event: "alarm", image, ..Line::default() });
        let png = png?;
        let time = iso_time(now);
        let mut changes = vec![Change::Put(format!("{ALARMS}{time}"), png.blob.clone().into())];
        self.alarms.update(|alarms| {
            alarms.push(Alarm { time: time.clone(), png });
            let excess = alarms.len().saturating_sub(MAX_ALARMS);
            changes.extend(alarms.drain(..excess).map(|alarm| Change::Delete(format!("{ALARMS}{}", alarm.time))));
        });
        self.write(&changes, || ());
        Some(time)
    }

    pub fn remove_alarm_frame(self, time: &str) {
        self.alarms.write().retain(|alarm| alarm.time != time);
        self.write(&[Change::Delete(format!("{ALARMS}{time}"))], || ());
    }

    pub fn clear(self) {
        self.open_pages.write_value().clear();
        self.alarms.write().clear();
        self.write(&[Change::Clear(PAGES.into()), Change::Clear(ALARMS.into())], || ());
    }

    pub async fn load_alarms(self) {
        self.alarms.set(self.stored_alarms().await);
    }

    /// The whole log, with a cell for each of the [`COLUMNS`], of which older pages have fewer.
    pub async fn rows(self) -> Result<Vec<Vec<String>>> {
        let text: String = self.pages().await.into_values().collect();
        let reader = csv::ReaderBuilder::new().has_headers(false).flexible(true).from_reader(text.as_bytes());
        let row = |record: csv::StringRecord| {
            (0..COLUMNS.len()).map(|column| table::from_text(record.get(column).unwrap_or_default()).into()).collect()
        };
        reader.into_records().map(|record| record.map(row).about("the log")).collect()
    }

    /// Every page of the log by the time at which it starts, stored or not.
    async fn pages(self) -> BTreeMap<String, String> {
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

    fn add_line(self, at: f64, &Line { event, class, report, image }: &Line) {
        let time = iso_time(at);
        let [share, unknown, novelty] = report.map_or_else(Default::default, |report| {
            let share = report.share.map(|share| format!("{share:.3}"));
            let unknown = u8::from(share.is_none()).to_string();
            [share.unwrap_or_default(), unknown, format!("{:.2}", report.novelty_score)]
        });
        let line = table::csv([[&time, event, class, &share, &unknown, &novelty, image]]);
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
