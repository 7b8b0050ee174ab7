//! How long work reports its progress and spreads over cores.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

type Listener = Box<dyn Fn(&str, usize, usize) + Send + Sync>;

/// Classifying them pixel by pixel takes about a gigabyte.
const MAX_PIXELS_AT_ONCE: u64 = 16_000_000;

static LISTENER: OnceLock<Listener> = OnceLock::new();

/// Sets who hears of progress as (stage, done, total). A process has one listener, the first.
pub fn listen(listener: impl Fn(&str, usize, usize) + Send + Sync + 'static) {
    LISTENER.get_or_init(|| Box::new(listener));
}

/// Tells the listener, if there is one, that `done` of the `total` steps of a stage are done.
pub fn report(stage: &str, done: usize, total: usize) {
    if let Some(listener) = LISTENER.get() {
        listener(stage, done, total);
    }
}

/// `(0..count).map(work)`, on all cores where there are threads. The order of results is kept.
pub fn map<T: Send>(count: usize, work: impl Fn(usize) -> T + Send + Sync) -> Vec<T> {
    #[cfg(feature = "parallel")]
    use rayon::prelude::*;
    #[cfg(feature = "parallel")]
    let indices = (0..count).into_par_iter();
    #[cfg(not(feature = "parallel"))]
    let indices = 0..count;
    indices.map(work).collect()
}

/// Both results, made side by side where there are threads.
pub fn join<A: Send, B: Send>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B + Send) -> (A, B) {
    #[cfg(feature = "parallel")]
    return rayon::join(first, second);
    #[cfg(not(feature = "parallel"))]
    (first(), second())
}

/// [`map`] for work that can fail, with a report after each item.
pub fn try_map<T: Send>(
    stage: &str,
    count: usize,
    work: impl Fn(usize) -> crate::Result<T> + Send + Sync,
) -> crate::Result<Vec<T>> {
    try_map_images(stage, &vec![0; count], work)
}

/// [`try_map`] for work that holds an image of so many `pixels`, which bounds how many are worked on at once.
pub fn try_map_images<T: Send>(
    stage: &str,
    pixels: &[u64],
    work: impl Fn(usize) -> crate::Result<T> + Send + Sync,
) -> crate::Result<Vec<T>> {
    let done = AtomicUsize::new(0);
    let counted = |index| {
        let result = work(index);
        report(stage, done.fetch_add(1, Ordering::Relaxed) + 1, pixels.len());
        result
    };
    let mut results = Vec::with_capacity(pixels.len());
    while results.len() < pixels.len() {
        let first = results.len();
        let mut total = 0;
        let fits = |own: &&u64| {
            total += **own;
            total <= MAX_PIXELS_AT_ONCE
        };
        let count = pixels[first..].iter().take_while(fits).count().max(1);
        for result in map(count, |index| counted(first + index)) {
            results.push(result?);
        }
    }
    Ok(results)
}

/// [`map`] over consecutive ranges of at most `size` that cover `0..count`.
///
/// ```
/// assert_eq!(textonic::work::map_blocks(5, 2, |range| range), [0..2, 2..4, 4..5]);
/// ```
pub fn map_blocks<T: Send>(
    count: usize,
    size: usize,
    work: impl Fn(std::ops::Range<usize>) -> T + Send + Sync,
) -> Vec<T> {
    map(count.div_ceil(size), |block| work(block * size..count.min((block + 1) * size)))
}
