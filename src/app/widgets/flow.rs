//! Parts of a view that come and go.
//!
//! Leptos's code is generic and slow to compile, so each of these hands it the same few boxed types.

use leptos::prelude::*;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::Arc;

/// A view that is built once, and kept for as long as its key is in the list.
#[derive(Clone)]
struct Keyed {
    key: u64,
    build: Arc<dyn Fn() -> AnyView + Send + Sync>,
}

impl PartialEq for Keyed {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

fn keyed(entries: Box<dyn Fn() -> Vec<Keyed> + Send + Sync>) -> AnyView {
    let entries = Memo::new(move |_| entries());
    view! { <For each=move || entries.get() key=|entry| entry.key children=|entry| untrack(|| (entry.build)()) /> }
        .into_any()
}

/// A view for each item, which is kept for as long as an equal item is in the list.
pub fn each<T: Hash + Clone + Send + Sync + 'static, Items: IntoIterator<Item = T>>(
    items: impl Fn() -> Items + Send + Sync + 'static,
    body: impl Fn(T) -> AnyView + Copy + Send + Sync + 'static,
) -> AnyView {
    let hasher = RandomState::new();
    let entry = move |item: T| Keyed { key: hasher.hash_one(&item), build: Arc::new(move || body(item.clone())) };
    keyed(Box::new(move || items().into_iter().map(&entry).collect()))
}

/// Builds `body` anew, from nothing, whenever `case` takes another value.
pub fn switch<T: PartialEq + Clone + Send + Sync + 'static>(
    case: impl Fn() -> T + Send + Sync + 'static,
    body: impl Fn(T) -> AnyView + Send + Sync + 'static,
) -> AnyView {
    let case = Memo::new(move |_| case());
    let turn = Memo::new(move |turn| case.with(|_| turn.map_or(0, |turn| turn + 1)));
    let build = Arc::new(move || body(case.get()));
    keyed(Box::new(move || vec![Keyed { key: turn.get(), build: build.clone() }]))
}

/// Shows `body` while `is_shown` holds, and builds it anew only when that changes.
pub fn when(
    is_shown: impl Fn() -> bool + Send + Sync + 'static,
    body: impl Fn() -> AnyView + Send + Sync + 'static,
) -> AnyView {
    boxed_when(Box::new(is_shown), Box::new(body))
}

fn boxed_when(is_shown: Box<dyn Fn() -> bool + Send + Sync>, body: Box<dyn Fn() -> AnyView + Send + Sync>) -> AnyView {
    switch(is_shown, move |is_shown| if is_shown { body() } else { nothing() })
}

pub fn nothing() -> AnyView {
    ().into_any()
}
