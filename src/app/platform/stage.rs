//! Derived data that takes time to make: a stage keeps its result in step with its inputs.

use super::reactive::{Scoped, effect, shared_memo, until};
use super::tasks::{StageState, Task, Tasks};
use leptos::prelude::*;
use std::sync::Arc;
use textonic::Result;

/// What a result is made from. Equal inputs give the same result, so large parts compare by a key.
pub trait Inputs: Clone + PartialEq + Send + Sync + 'static {}

impl<I: Clone + PartialEq + Send + Sync + 'static> Inputs for I {}

struct Made<I, T> {
    inputs: I,
    value: Arc<T>,
    is_draft: bool,
}

/// Makes a `T` from inputs `I`, and again whenever they change. Work on outdated inputs is dropped.
///
/// The last result stays until the next replaces it, so coming back to the same inputs costs nothing.
pub struct Stage<I: Inputs, T: 'static> {
    inputs: Memo<Option<I>>,
    made: RwSignal<Option<Made<I, T>>>,
    state: StageState,
}

impl<I: Inputs, T> Clone for Stage<I, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I: Inputs, T> Copy for Stage<I, T> {}

/// One run of a stage's work.
pub struct Run<I: Inputs, T: 'static> {
    pub task: Task,
    pub inputs: I,
    stage: Stage<I, T>,
}

impl<I: Inputs, T: Send + Sync> Run<I, T> {
    /// Shows a rough result while the real one is made.
    pub fn draft(&self, value: Arc<T>) {
        self.stage.made.set(Some(Made { inputs: self.inputs.clone(), value, is_draft: true }));
    }

    /// What the stage shows meanwhile, parts of which may serve again.
    pub fn latest(&self) -> Option<Arc<T>> {
        self.stage.latest()
    }
}

impl<I: Inputs, T: Send + Sync> Stage<I, T> {
    /// `inputs` reads signals, and gives `None` while no result is wanted or can be made.
    /// The stage lasts as long as the reactive owner under which it is made.
    pub fn new(
        tasks: Tasks,
        title: &'static str,
        inputs: impl Fn() -> Option<I> + Send + Sync + 'static,
        work: impl AsyncFnOnce(&Run<I, T>) -> Result<Arc<T>> + Copy + 'static,
    ) -> Self {
        let inputs = Memo::new(move |_| inputs());
        let made = RwSignal::new(None);
        let is_outdated = Memo::new(move |_| inputs.get().is_some_and(|inputs| finished(made, &inputs).is_none()));
        let state = tasks.add_stage(is_outdated, Scoped::new(move || inputs.get()));
        let stage = Self { inputs, made, state };

        let due = Memo::new(move |_| inputs.get().filter(|_| state.is_working()));
        effect(move || {
            let Some(inputs) = due.get() else { return };
            tasks.start_stage(state, title, async move |task| {
                let run = Run { task, inputs, stage };
                let value = work(&run).await?;
                made.set(Some(Made { inputs: run.inputs, value, is_draft: false }));
                Ok(())
            });
        });
        stage
    }

    pub fn inputs(self) -> Option<I> {
        self.inputs.get()
    }

    /// The finished result for the present inputs.
    pub fn current(self) -> Option<Arc<T>> {
        finished(self.made, &self.inputs.get()?)
    }

    /// The last result or draft, whatever it was made from.
    pub fn latest(self) -> Option<Arc<T>> {
        self.made.read().as_ref().map(|made| made.value.clone())
    }

    /// The last result or draft, for as long as `is_valid` accepts it and what it was made from.
    /// An outdated one that it has refused is dropped, and does not come back.
    pub fn latest_while(self, is_valid: impl Fn(&I, &T) -> bool + Send + Sync + 'static) -> Memo<Option<Arc<T>>> {
        let valid = shared_memo(move || {
            let made = self.made.read();
            made.as_ref().filter(|made| is_valid(&made.inputs, &made.value)).map(|made| made.value.clone())
        });
        effect(move || {
            if valid.read().is_none() && self.latest().is_some() && self.current().is_none() {
                self.made.set(None);
            }
        });
        valid
    }

    pub fn is_working(self) -> bool {
        self.state.is_working()
    }

    /// Waits for the result of the latest inputs. There is none without inputs, or if the work failed or was cancelled.
    pub async fn result(self) -> Option<Arc<T>> {
        until(move || !self.is_working()).await;
        self.current()
    }
}

fn finished<I: Inputs, T: Send + Sync + 'static>(made: RwSignal<Option<Made<I, T>>>, inputs: &I) -> Option<Arc<T>> {
    made.read().as_ref().filter(|made| !made.is_draft && made.inputs == *inputs).map(|made| made.value.clone())
}

/// For a run's work: something that its inputs stand for. If that is gone, so are they, and the run is about to be dropped.
pub async fn among_inputs<T>(value: Option<T>) -> T {
    match value {
        Some(value) => value,
        None => std::future::pending().await,
    }
}
