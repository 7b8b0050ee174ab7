//! One run of the network over some images, with its progress and the time that is left.

use super::document::DocumentState;
use super::services::Services;
use super::tokens::{TokenCache, TokenKey};
use crate::platform::blobs::Attachments;
use crate::platform::browser;
use crate::platform::pool::Pool;
use crate::platform::reactive::until;
use crate::platform::tasks::Task;
use crate::platform::words::{grouped, roughly};
use leptos::prelude::*;
use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;
use textonic::features::{FeatureConfig, Purpose};
use textonic::imaging::Header;
use textonic::jobs::network::ExtractTokens;
use textonic::project::ImageId;
use textonic::{Context, Error, Result};

pub const REFINING: &str = "Refining";
/// What a worker needs for one standard pass of the network on a laptop, until it has been timed on this device.
const SECONDS_PER_PASS: f64 = 0.6;
/// That guess counts as much as this many timed passes of each worker.
const GUESS_PASSES: f64 = 2.0;

/// In standard passes.
fn work(config: &FeatureConfig, header: &Header) -> f64 {
    config.network_work(header.width, header.height, Purpose::Both).into()
}

fn workers_for(pool: Pool, headers: &[&Header]) -> usize {
    let largest = headers.iter().map(|header| header.width as u64 * header.height as u64).max().unwrap_or(0);
    pool.size_for_images(largest).min(headers.len().max(1))
}

/// About how long the network would take for these images on this device.
pub fn estimated_seconds(pool: Pool, config: &FeatureConfig, headers: &[&Header]) -> f64 {
    let passes: f64 = headers.iter().map(|header| work(config, header)).sum();
    passes * SECONDS_PER_PASS / workers_for(pool.network(), headers) as f64
}

/// How far a run has come.
struct Tally {
    task: Task,
    workers: usize,
    started_at: f64,
    /// The images that have tokens or are to get them.
    image_count: usize,
    /// The passes of all those that lacked them at the start.
    total: f64,
    /// The passes that each image still needs.
    left: HashMap<ImageId, f64>,
}

impl Tally {
    fn report(&self) {
        let left: f64 = self.left.values().sum();
        let done = self.total - left;
        let seconds = (browser::now() - self.started_at) / 1000.0;
        let pace = (seconds + GUESS_PASSES * SECONDS_PER_PASS) / (done + GUESS_PASSES * self.workers as f64);
        let finished = grouped(self.image_count - self.left.len());
        let words = format!("{finished}/{}, {} left", grouped(self.image_count), roughly(left * pace));
        self.task.report_in_words(REFINING, (1000.0 * done / self.total) as usize, 1000, Some(words));
    }
}

/// Marks an image as in a worker's hands, so that two runs never both do it.
struct Claim {
    tokens: TokenCache,
    entry: (TokenKey, ImageId),
}

impl Drop for Claim {
    fn drop(&mut self) {
        // The project may have been closed.
        self.tokens.in_progress.try_update(|all| all.remove(&self.entry));
    }
}

struct Refining<'a> {
    pool: Pool,
    document: DocumentState,
    tokens: TokenCache,
    config: &'a FeatureConfig,
    key: TokenKey,
    /// The passes of each image that is yet to be begun.
    waiting: RefCell<BTreeMap<ImageId, f64>>,
    tally: Rc<RefCell<Tally>>,
    failure: RefCell<Option<Error>>,
}

impl Refining<'_> {
    /// The work of one worker. An image that fails does not keep it from the others.
    async fn work_through(&self, urgent: &dyn Fn() -> Vec<ImageId>) {
        while let Some((image, passes)) = self.take_next(urgent()) {
            if let Err(error) = self.refine(image, passes).await.about(self.document.title(image)) {
                self.failure.borrow_mut().get_or_insert(error);
            }
            let mut tally = self.tally.borrow_mut();
            tally.left.remove(&image);
            tally.report();
        }
    }

    fn take_next(&self, urgent: Vec<ImageId>) -> Option<(ImageId, f64)> {
        let mut waiting = self.waiting.borrow_mut();
        urgent.iter().find_map(|image| waiting.remove_entry(image)).or_else(|| waiting.pop_first())
    }

    async fn refine(&self, image: ImageId, passes: f64) -> Result<()> {
        let tokens = self.tokens;
        let entry = (self.key, image);
        until(move || !tokens.in_progress.read().contains(&entry)).await;
        if tokens.has(self.key, image) {
            return Ok(());
        }
        tokens.in_progress.write().insert(entry);
        let _claim = Claim { tokens, entry };

        let tally = self.tally.clone();
        let count_tiles = move |_: &str, done: usize, total: usize| {
            let mut tally = tally.borrow_mut();
            tally.left.insert(image, passes * (1.0 - done as f64 / total.max(1) as f64));
            tally.report();
        };
        let mut attachments = Attachments::default();
        let original = self.document.attach_original(image, &mut attachments)?;
        let job = ExtractTokens { config: self.config.clone(), original };
        let reply = self.pool.run_with_listener(job, attachments, Box::new(count_tiles)).await?;
        tokens.add(self.key, image, reply.blob).await;
        Ok(())
    }
}

/// Makes the tokens that these images lack. `urgent` is asked before each image which ones are to come first.
pub async fn refine(
    services: Services,
    document: DocumentState,
    tokens: TokenCache,
    task: Task,
    config: &FeatureConfig,
    images: &[ImageId],
    urgent: &dyn Fn() -> Vec<ImageId>,
) -> Result<()> {
    if tokens.covers(config, images.iter().copied()) {
        return Ok(());
    }
    let pool = services.network.workers(task).await?;
    let key = TokenKey::of(config);
    let (waiting, workers) = document.with_images(|all| {
        let lacking = images.iter().filter(|&&image| !tokens.has(key, image));
        let (lacking, headers): (Vec<ImageId>, Vec<&Header>) =
            lacking.filter_map(|image| Some((*image, &all.images.get(image)?.header))).unzip();
        let passes = headers.iter().map(|header| work(config, header));
        (BTreeMap::from_iter(lacking.into_iter().zip(passes)), workers_for(pool, &headers))
    });
    let tally = Tally {
        task,
        workers,
        started_at: browser::now(),
        image_count: images.len(),
        total: waiting.values().sum(),
        left: waiting.clone().into_iter().collect(),
    };
    tally.report();
    let run = Refining {
        pool,
        document,
        tokens,
        config,
        key,
        waiting: RefCell::new(waiting),
        tally: Rc::new(RefCell::new(tally)),
        failure: RefCell::default(),
    };
    futures::future::join_all((0..workers).map(|_| run.work_through(urgent))).await;
    tokens.pack_small_ones();
    run.failure.into_inner().map_or(Ok(()), Err)
}
