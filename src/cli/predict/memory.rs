//! How many images are classified at once, so that more cores do not take more memory.

use super::files::Predictor;
use crate::inputs::{self, Input};
use std::sync::atomic::{AtomicUsize, Ordering};
use textonic::imaging::{self, Header};
use textonic::work;

/// For all the images in work. One that needs more is classified alone.
const BUDGET_BYTES: u64 = 1_000_000_000;
/// The allocator keeps some megabytes for each thread that has helped, so the threads are bounded with the images.
const THREADS_PER_LANE: usize = 16;
/// For each pixel, the planes of the watershed or of the skeleton.
const SPLITTING_BYTES: u64 = 10;

/// The most that the work on any of the inputs takes, roughly.
pub fn peak_bytes(predictor: &Predictor, inputs: &[&Input]) -> u64 {
    let size = |input: &Input| input.path.metadata().map_or(0, |facts| facts.len());
    let has_planes = predictor.objects.splits_touching || !predictor.objects.thin.is_empty();
    let of_page = |header: &Header| {
        let measuring = if has_planes { SPLITTING_BYTES * (header.width * header.height) as u64 } else { 0 };
        predictor.model.working_bytes(header, predictor.wanted()).max(measuring)
    };
    let of_input = |input: &&Input| {
        // What cannot be read is reported when its turn comes, and a pipe can be read only once.
        let bytes = input.path.is_file().then(|| inputs::read(&input.path).ok()).flatten();
        let headers = bytes.and_then(|bytes| imaging::headers(&bytes).ok());
        size(input) + headers.iter().flatten().map(of_page).max().unwrap_or(0)
    };
    let largest_file = inputs.iter().map(|input| size(input)).max().unwrap_or(0);
    map_within_budget(inputs, largest_file, of_input).into_iter().max().unwrap_or(0)
}

/// In order, and on as many cores as there is room for if each item takes that many bytes.
pub fn map_within_budget<I: Sync, T: Send>(items: &[I], bytes: u64, work: impl Fn(&I) -> T + Sync) -> Vec<T> {
    let cores = rayon::current_num_threads();
    let lanes = (BUDGET_BYTES / bytes.max(1)).clamp(1, cores as u64) as usize;
    let threads = rayon::ThreadPoolBuilder::new().num_threads(cores.min(lanes * THREADS_PER_LANE));
    let next = AtomicUsize::new(0);
    let lane = |_| {
        let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(places.map_while(|place| Some((place, work(items.get(place)?)))))
    };
    let by_lane = threads.build().expect("threads start").install(|| work::map(lanes, lane));
    let mut results: Vec<(usize, T)> = by_lane.into_iter().flatten().collect();
    results.sort_by_key(|&(place, _)| place);
    results.into_iter().map(|(_, result)| result).collect()
}
