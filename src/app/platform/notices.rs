//! Messages to the person. Problems stay until dismissed, and the rest go by themselves.

use super::hashing::fresh_key;
use super::words::counted;
use leptos::prelude::*;
use std::sync::Arc;
use std::time::Duration;

/// Time to read a sentence, and to also decide about its button.
const READING_TIME: Duration = Duration::from_secs(7);
const DECIDING_TIME: Duration = Duration::from_secs(15);

#[derive(Clone, Default)]
pub struct Notice {
    pub id: u64,
    pub text: String,
    /// A line for each file or row concerned.
    pub details: Vec<String>,
    pub is_problem: bool,
    pub button: Option<NoticeButton>,
}

#[derive(Clone)]
pub struct NoticeButton {
    pub text: &'static str,
    pub action: Arc<dyn Fn() + Send + Sync>,
}

impl Notice {
    /// A repeated notice replaces itself, and any news replaces plain older news.
    fn replaces(&self, older: &Self) -> bool {
        let is_repeat = self.text == older.text && self.details == older.details;
        let is_plain_news = !older.is_problem && older.button.is_none();
        is_repeat || (is_plain_news && !self.is_problem)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Notices(RwSignal<Vec<Notice>>);

impl Notices {
    /// The oldest first.
    pub fn with<R>(self, read: impl FnOnce(&[Notice]) -> R) -> R {
        read(&self.0.read())
    }

    pub fn tell(self, text: impl Into<String>) {
        self.show(Notice { text: text.into(), ..Notice::default() });
    }

    pub fn offer(self, text: impl Into<String>, button: &'static str, action: impl Fn() + Send + Sync + 'static) {
        let button = NoticeButton { text: button, action: Arc::new(action) };
        self.show(Notice { text: text.into(), button: Some(button), ..Notice::default() });
    }

    pub fn warn(self, text: impl Into<String>) {
        self.show(Notice { text: text.into(), is_problem: true, ..Notice::default() });
    }

    /// Reports several errors, if there are any, under one heading such as "3 files could not be read".
    pub fn warn_of(self, noun: &str, predicate: &str, errors: Vec<String>) {
        if !errors.is_empty() {
            let text = format!("{} {predicate}", counted(errors.len(), noun));
            self.show(Notice { text, details: errors, is_problem: true, ..Notice::default() });
        }
    }

    pub fn dismiss(self, id: u64) {
        self.change(|all| all.retain(|notice| notice.id != id));
    }

    fn show(self, notice: Notice) {
        let id = fresh_key();
        if !notice.is_problem {
            let time = if notice.button.is_some() { DECIDING_TIME } else { READING_TIME };
            set_timeout(move || self.dismiss(id), time);
        }
        self.change(|all| {
            all.retain(|older| !notice.replaces(older));
            all.push(Notice { id, ..notice });
        });
    }

    /// Does nothing once the list's owner is gone, which a timer can outlast.
    fn change(self, change: impl FnOnce(&mut Vec<Notice>)) {
        self.0.try_update(change);
    }
}
