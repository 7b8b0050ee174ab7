//! Additions to Leptos's signals: scoped state, effects that miss no change, and waiting for a condition.

use futures::channel::oneshot;
use leptos::prelude::*;
use std::cell::Cell;
use std::sync::Arc;

/// State that is back at its default whenever its scope changes, as a selection is when the samples are renumbered.
///
/// Nothing has to reset it, so no reader can see the new scope together with the old value.
pub struct Scoped<T: 'static> {
    /// Counts the scope's changes.
    turn: Memo<u64>,
    /// With the turn in which it was written.
    written: RwSignal<(u64, T)>,
}

impl<T> Clone for Scoped<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Scoped<T> {}

impl<T: Default + Send + Sync> Scoped<T> {
    pub fn new<S: PartialEq + Send + Sync + 'static>(scope: impl Fn() -> S + Send + Sync + 'static) -> Self {
        let scope = Memo::new(move |_| scope());
        // Reading makes the memo compute, which merely tracking it does not.
        let turn = Memo::new(move |turn| scope.with(|_| turn.map_or(0, |turn| turn + 1)));
        Self { turn, written: RwSignal::default() }
    }

    pub fn with<R>(self, read: impl FnOnce(&T) -> R) -> R {
        let turn = self.turn.get();
        let (written_in, value) = &*self.written.read();
        if *written_in == turn { read(value) } else { read(&T::default()) }
    }

    pub fn get(self) -> T
    where
        T: Clone,
    {
        self.with(T::clone)
    }

    pub fn set(self, value: T) {
        self.written.set((self.turn.get_untracked(), value));
    }

    pub fn clear(self) {
        self.set(T::default());
    }

    pub fn update<R>(self, change: impl FnOnce(&mut T) -> R) -> R {
        let turn = self.turn.get_untracked();
        let mut written = self.written.write();
        if written.0 != turn {
            *written = (turn, T::default());
        }
        change(&mut written.1)
    }
}

/// A memo of a large shared value, which counts as changed only when it is another allocation.
pub fn shared_memo<T: Send + Sync + 'static>(
    value: impl Fn() -> Option<Arc<T>> + Send + Sync + 'static,
) -> Memo<Option<Arc<T>>> {
    fn address<T>(value: Option<&Option<Arc<T>>>) -> Option<Option<*const T>> {
        value.map(|value| value.as_ref().map(Arc::as_ptr))
    }
    Memo::new_with_compare(move |_| value(), |old, new| address(old) != address(new))
}

/// Runs `work` soon, and again whenever something that it read changes.
///
/// Use this in place of `Effect::new`. A Leptos effect that reads a memo, and before it another that is derived from
/// it, misses changes that leave the derived one equal. Memos do not, so the work runs inside one. For the same reason
/// a closure in `view!` that reads several memos should be a memo itself.
pub fn effect(work: impl Fn() + 'static) {
    boxed_effect(Box::new(work));
}

fn boxed_effect(work: Box<dyn Fn()>) {
    let work = StoredValue::new_local(work);
    let runs = Memo::new(move |_| work.read_value()());
    Effect::new(move || runs.get());
}

/// Waits until a condition on signals holds.
pub async fn until(condition: impl Fn() -> bool + Send + Sync + 'static) {
    let condition: Arc<dyn Fn() -> bool + Send + Sync> = Arc::new(condition);
    // It may hold for a moment only, and no longer when the waiting task gets its turn.
    while !untrack(|| condition()) {
        let (sender, has_held) = oneshot::channel::<()>();
        let sender = Cell::new(Some(sender));
        let condition = condition.clone();
        // With an owner of its own, the effect lasts exactly as long as this wait.
        let owner = Owner::default();
        owner.with(|| {
            effect(move || {
                if condition() {
                    drop(sender.take());
                }
            });
        });
        // Dropping the sender is the signal.
        let _ = has_held.await;
        owner.cleanup();
    }
}
