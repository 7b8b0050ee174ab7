//! Messages to the person. Problems stay until dismissed, and the rest go by themselves.

use super::shared;
use leptos::prelude::*;
use std::sync::Arc;

#[derive(Clone)]
pub struct Notice {
    pub id: u64,
    pub text: String,
    /// A line for each file or row concerned.
    pub details: Vec<String>,
    pub is_problem: bool,
    pub action: Option<Action>,
}

/// A button's text, and what it does.
type Action = (&'static str, Arc<dyn Fn() + Send + Sync>);

shared!(pub fn notices() -> RwSignal<Vec<Notice>>);

fn show(text: String, details: Vec<String>, is_problem: bool, action: Option<Action>) {
    let id = super::fresh_key();
    let seconds = if action.is_some() { 15 } else { 7 };
    notices().update(|all| {
        all.retain(|other| {
            (other.is_problem || other.action.is_some() || is_problem)
                && (other.text != text || other.details != details)
        });
        all.push(Notice { id, text, details, is_problem, action });
    });
    if !is_problem {
        set_timeout(move || dismiss(id), std::time::Duration::from_secs(seconds));
    }
}

pub fn dismiss(id: u64) {
    notices().write().retain(|notice| notice.id != id);
}

pub fn tell(text: impl Into<String>) {
    show(text.into(), Vec::new(), false, None);
}

pub fn offer(text: impl Into<String>, button: &'static str, action: impl Fn() + Send + Sync + 'static) {
    show(text.into(), Vec::new(), false, Some((button, Arc::new(action))));
}

pub fn warn(text: impl Into<String>) {
    show(text.into(), Vec::new(), true, None);
}

/// Reports several faults under one heading, if there are any.
pub fn warn_of(noun: &str, predicate: &str, errors: Vec<String>) {
    if !errors.is_empty() {
        show(format!("{} {predicate}", crate::widgets::counted(errors.len(), noun)), errors, true, None);
    }
}
