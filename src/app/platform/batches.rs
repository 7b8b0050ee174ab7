//! Work on many items, cut into jobs of a fitting size and spread over the workers.

use super::tasks::Task;
use futures::FutureExt;
use futures::future::LocalBoxFuture;
use std::cell::{Cell, RefCell};
use textonic::Result;

/// How much goes into one job: enough to be worth its messages, and little enough to show progress and share work.
#[derive(Clone, Copy)]
pub struct BatchSize {
    pub max_items: usize,
    /// In the unit that the items are weighed in. One item may weigh more, and then goes alone.
    pub max_weight: u64,
}

pub struct Batches<T>(Vec<Vec<T>>);

impl<T> Batches<T> {
    pub fn new(items: impl IntoIterator<Item = T>, size: BatchSize, weigh: impl Fn(&T) -> u64) -> Self {
        let mut batches: Vec<Vec<T>> = Vec::new();
        let mut load = 0;
        for item in items {
            let weight = weigh(&item);
            match batches.last_mut() {
                Some(batch) if batch.len() < size.max_items && load + weight <= size.max_weight => {
                    load += weight;
                    batch.push(item);
                }
                _ => {
                    load = weight;
                    batches.push(vec![item]);
                }
            }
        }
        Self(batches)
    }

    pub fn one_by_one(items: impl IntoIterator<Item = T>) -> Self {
        Self(items.into_iter().map(|item| vec![item]).collect())
    }

    pub fn into_lists(self) -> Vec<Vec<T>> {
        self.0
    }

    /// Runs `work` on `at_once` batches at a time, counts the items on the task, and joins the results in order.
    pub async fn run<R>(
        self,
        task: Task,
        step: &str,
        at_once: usize,
        work: impl AsyncFn(Vec<T>) -> Result<Vec<R>>,
    ) -> Result<Vec<R>> {
        let total = self.0.iter().map(Vec::len).sum();
        let done = Cell::new(0);
        let results = RefCell::new(Vec::from_iter(self.0.iter().map(|_| Vec::new())));
        let waiting = RefCell::new(self.0.into_iter().enumerate());
        let next = || waiting.borrow_mut().next();
        let lane = async || {
            while let Some((index, batch)) = next() {
                let count = batch.len();
                let result = work(batch).await?;
                results.borrow_mut()[index] = result;
                done.set(done.get() + count);
                task.report(step, done.get(), total);
            }
            Ok(())
        };
        task.report(step, 0, total);
        let lanes: Vec<LocalBoxFuture<Result<()>>> = (0..at_once).map(|_| lane().boxed_local()).collect();
        futures::future::try_join_all(lanes).await?;
        Ok(results.into_inner().into_iter().flatten().collect())
    }
}
