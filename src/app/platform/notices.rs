//! Messages to the person. News goes by itself, and a problem stays until it is dismissed or its cause has gone.

use super::hashing::fresh_key;
use super::words::counted;
use leptos::prelude::*;
use std::collections::HashSet;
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
    /// What a problem is about, by which it is withdrawn.
    topic: Option<String>,
    /// The problem is with the document as it is now.
    ends_with_edit: bool,
    /// The words of a heading that counts the details.
    heading: Option<Heading>,
}

#[derive(Clone)]
pub struct NoticeButton {
    pub text: &'static str,
    pub action: Arc<dyn Fn() + Send + Sync>,
}

#[derive(Clone, Copy, PartialEq)]
struct Heading {
    noun: &'static str,
    predicate: &'static str,
}

impl Notice {
    fn problem(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_problem: true, ..Self::default() }
    }

    /// A repeated notice replaces itself, a problem the last of its topic, and any news plain older news.
    fn replaces(&self, older: &Self) -> bool {
        let is_repeat = self.text == older.text && self.details == older.details;
        let is_same_topic = self.topic.is_some() && self.topic == older.topic;
        let is_plain_news = !older.is_problem && older.button.is_none();
        is_repeat || is_same_topic || (is_plain_news && !self.is_problem)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Notices {
    shown: RwSignal<Vec<Notice>>,
    edits: StoredValue<u64>,
}

impl Notices {
    /// The oldest first.
    pub fn with<R>(self, read: impl FnOnce(&[Notice]) -> R) -> R {
        read(&self.shown.read())
    }

    pub fn tell(self, text: impl Into<String>) {
        self.show(Notice { text: text.into(), ..Notice::default() });
    }

    pub fn offer(self, text: impl Into<String>, button: &'static str, action: impl Fn() + Send + Sync + 'static) {
        let button = NoticeButton { text: button, action: Arc::new(action) };
        self.show(Notice { text: text.into(), button: Some(button), ..Notice::default() });
    }

    /// A problem that nothing later undoes. It stays until it is dismissed.
    pub fn warn(self, text: impl Into<String>) {
        self.show(Notice::problem(text));
    }

    /// A problem that stays until its topic is [withdrawn](Self::withdraw).
    pub fn warn_about(self, topic: &str, text: impl Into<String>) {
        self.show(Notice { topic: Some(topic.into()), ..Notice::problem(text) });
    }

    /// Why something cannot be done to the document as it is. The next edit ends it.
    pub fn refuse(self, text: impl Into<String>) {
        self.warn_until_edit("refusal", text);
    }

    /// A problem that ends with the next edit, or when its topic is withdrawn.
    pub fn warn_until_edit(self, topic: &str, text: impl Into<String>) {
        self.show(Notice { topic: Some(topic.into()), ends_with_edit: true, ..Notice::problem(text) });
    }

    /// Reports several errors, if there are any, under one heading such as "3 files could not be read".
    /// They join any that are still shown under that heading.
    /// Each begins with the name of its file and a colon, by which [`Self::withdraw_files`] finds it.
    pub fn warn_of(self, noun: &'static str, predicate: &'static str, errors: Vec<String>) {
        if errors.is_empty() {
            return;
        }
        let heading = Some(Heading { noun, predicate });
        let mut details = self.remove(|older| older.heading == heading).pop().unwrap_or_default().details;
        let known: HashSet<String> = details.iter().cloned().collect();
        details.extend(errors.into_iter().filter(|line| !known.contains(line)));
        let text = format!("{} {predicate}", counted(details.len(), noun));
        self.show(Notice { details, heading, ..Notice::problem(text) });
    }

    pub fn withdraw(self, topic: &str) {
        self.remove(|notice| notice.topic.as_deref() == Some(topic));
    }

    /// Takes back what was said of these files, as they are tried again or have worked.
    pub fn withdraw_files<'a>(self, names: impl IntoIterator<Item = &'a str>) {
        let names: HashSet<&str> = names.into_iter().collect();
        let is_withdrawn = |line: &String| line.match_indices(": ").any(|(colon, _)| names.contains(&line[..colon]));
        for mut notice in self.remove(|notice| notice.details.iter().any(is_withdrawn)) {
            notice.details.retain(|line| !is_withdrawn(line));
            if let Some(Heading { noun, predicate }) = notice.heading {
                self.warn_of(noun, predicate, notice.details);
            }
        }
    }

    /// The person has changed the document.
    pub fn note_edit(self) {
        *self.edits.write_value() += 1;
        self.remove(|notice| notice.ends_with_edit);
    }

    /// How often the person has changed the document.
    pub(super) fn edit_count(self) -> u64 {
        self.edits.get_value()
    }

    pub fn dismiss(self, id: u64) {
        self.remove(|notice| notice.id == id);
    }

    fn show(self, notice: Notice) {
        let id = fresh_key();
        if !notice.is_problem {
            let time = if notice.button.is_some() { DECIDING_TIME } else { READING_TIME };
            set_timeout(move || self.dismiss(id), time);
        }
        self.remove(|older| notice.replaces(older));
        self.shown.try_update(|all| all.push(Notice { id, ..notice }));
    }

    /// Does nothing once the list's owner is gone, which a timer can outlast.
    fn remove(self, is_over: impl Fn(&Notice) -> bool) -> Vec<Notice> {
        let removed = self.shown.try_maybe_update(|all| {
            let removed: Vec<Notice> = all.extract_if(.., |notice| is_over(notice)).collect();
            (!removed.is_empty(), removed)
        });
        removed.unwrap_or_default()
    }
}
