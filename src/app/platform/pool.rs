//! The pool of workers. Dropping a job's future cancels it, if need be by replacing its worker.

use super::activity::Task;
use super::blobs::{Attachments, Slice};
use super::browser;
use futures::channel::oneshot;
use futures::future::{FutureExt, LocalBoxFuture};
use js_sys::{Array, Uint8Array};
use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use textonic::jobs::{self, Job, Request};
use textonic::{Result, error};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, MessageEvent, Worker};

/// A job that nobody waits for gets this long to end by itself, which spares the worker's caches.
const GRACE_MILLISECONDS: u64 = 60;
/// wasm memory never shrinks, so a worker that has grown past this is replaced after its job.
const MAX_IDLE_BYTES: f64 = 450e6;

struct Ticket {
    id: u64,
    reply: oneshot::Sender<Result<(Vec<u8>, Blob)>>,
    task: Option<Task>,
}

impl Ticket {
    fn answer(self, outcome: Result<(Vec<u8>, Blob)>) {
        // Nobody may be waiting any more, which is fine.
        let _ = self.reply.send(outcome);
    }
}

struct Slot {
    worker: Worker,
    running: Option<Ticket>,
    /// It failed between jobs, as when its code cannot load.
    is_dead: bool,
    _listener: Closure<dyn Fn(MessageEvent)>,
}

#[derive(Default)]
struct Pool {
    slots: Vec<Slot>,
    queue: VecDeque<(Ticket, Vec<u8>, Attachments)>,
    issued: u64,
}

thread_local!(static POOL: RefCell<Pool> = RefCell::default());

impl Slot {
    fn new(index: usize) -> Self {
        let worker = browser::spawn_worker();
        let listener = Closure::new(move |event: MessageEvent| hear(index, event.data().unchecked_into()));
        worker.set_onmessage(Some(listener.as_ref().unchecked_ref()));
        Self { worker, running: None, is_dead: false, _listener: listener }
    }
}

impl Drop for Slot {
    fn drop(&mut self) {
        self.worker.set_onmessage(None);
        self.worker.terminate();
    }
}

impl Pool {
    fn dispatch(&mut self) {
        self.queue.retain(|(ticket, ..)| !ticket.reply.is_canceled());
        for (index, slot) in self.slots.iter_mut().enumerate().filter(|(_, slot)| slot.running.is_none()) {
            let Some((ticket, request, attachments)) = self.queue.pop_front() else { return };
            if slot.is_dead {
                *slot = Slot::new(index);
            }
            let request = Uint8Array::from(&request[..]);
            let transferred: Array =
                attachments.frame.iter().chain([&*request.buffer()].map(|buffer| &**buffer)).collect();
            let message = Array::of3(&request, &attachments.blobs, &attachments.frame.unwrap_or_default());
            match slot.worker.post_message_with_transfer(&message, &transferred) {
                Ok(()) => slot.running = Some(ticket),
                Err(error) => ticket.answer(Err(browser::explain(error))),
            }
        }
    }
}

/// A worker's messages: `["progress", stage, done, total]`, `["done", reply, blob, memory]` or `["crash", cause]`.
fn hear(index: usize, message: Array) {
    let text = |at| message.get(at).as_string().unwrap_or_default();
    let number = |at| message.get(at).as_f64().unwrap_or_default();
    if text(0) == "progress" {
        let task = POOL.with_borrow(|pool| pool.slots[index].running.as_ref()?.task);
        return task.into_iter().for_each(|task| task.show(&text(1), number(2) as usize, number(3) as usize));
    }
    let outcome = match text(0).as_str() {
        "done" => Ok((message.get(1).unchecked_into::<Uint8Array>().to_vec(), message.get(2).unchecked_into())),
        _ => Err(error!("a worker stopped and was replaced ({})", text(1))),
    };
    POOL.with_borrow_mut(|pool| {
        let ticket = pool.slots[index].running.take();
        // A worker that fails without a job is replaced only when one comes, or it would restart in a loop.
        pool.slots[index].is_dead = outcome.is_err();
        if ticket.is_some() && (outcome.is_err() || number(3) > MAX_IDLE_BYTES) {
            pool.slots[index] = Slot::new(index);
        }
        if let Some(ticket) = ticket {
            ticket.answer(outcome);
        }
        pool.dispatch();
    });
}

pub fn start() {
    POOL.with_borrow_mut(|pool| pool.slots = (0..browser::worker_count()).map(Slot::new).collect());
}

pub fn size() -> usize {
    POOL.with_borrow(|pool| pool.slots.len())
}

/// Replaces the worker that still runs a job after its future was dropped.
struct Recall(u64);

impl Drop for Recall {
    fn drop(&mut self) {
        let id = self.0;
        let running = move |pool: &Pool| {
            pool.slots.iter().position(|slot| slot.running.as_ref().is_some_and(|ticket| ticket.id == id))
        };
        if POOL.with_borrow(running).is_some() {
            leptos::task::spawn_local(async move {
                browser::sleep(GRACE_MILLISECONDS).await;
                POOL.with_borrow_mut(|pool| {
                    if let Some(index) = running(pool) {
                        pool.slots[index] = Slot::new(index);
                    }
                    pool.dispatch();
                });
            });
        }
    }
}

/// The job's result, and the blob that came with it. With a `task`, the job's progress shows on it.
pub async fn run<J: Job>(job: J, attachments: Attachments, task: Option<Task>) -> Result<(J::Output, Slice)> {
    let (reply, blob) = send(job.into(), attachments, task).await?;
    Ok((jobs::decode::<Result<J::Output>>(&reply)??, Slice::whole(blob)))
}

async fn send(request: Request, attachments: Attachments, task: Option<Task>) -> Result<(Vec<u8>, Blob)> {
    let (reply, waiting) = oneshot::channel();
    let _recall = POOL.with_borrow_mut(|pool| {
        pool.issued += 1;
        pool.queue.push_back((Ticket { id: pool.issued, reply, task }, jobs::encode(&request), attachments));
        pool.dispatch();
        Recall(pool.issued)
    });
    drop(request);
    waiting.await.map_err(|_| error!("the work was cancelled"))?
}

/// Cuts `items` into runs of at most `most` that weigh about `budget`, or one item that weighs more.
pub fn batches<T>(
    items: impl IntoIterator<Item = T>,
    most: usize,
    budget: u64,
    weigh: impl Fn(&T) -> u64,
) -> Vec<Vec<T>> {
    let (mut batches, mut load): (Vec<Vec<T>>, u64) = (Vec::new(), 0);
    for item in items {
        let weight = weigh(&item);
        match batches.last_mut() {
            Some(batch) if batch.len() < most && load + weight <= budget => {
                load += weight;
                batch.push(item);
            }
            _ => {
                load = weight;
                batches.push(vec![item]);
            }
        }
    }
    batches
}

/// Runs `work` on the batches, `at_once` at a time, and counts their items on the task. Results keep their order.
pub async fn spread<T, R>(
    task: Task,
    stage: &str,
    batches: Vec<Vec<T>>,
    at_once: usize,
    work: impl AsyncFn(Vec<T>) -> Result<R>,
) -> Result<Vec<R>> {
    let total = batches.iter().map(Vec::len).sum();
    let done = Cell::new(0);
    let results = RefCell::new(Vec::from_iter(batches.iter().map(|_| None)));
    let waiting = RefCell::new(batches.into_iter().enumerate());
    let next = || waiting.borrow_mut().next();
    let lane = async || {
        while let Some((index, batch)) = next() {
            let count = batch.len();
            let result = work(batch).await?;
            results.borrow_mut()[index] = Some(result);
            done.set(done.get() + count);
            task.show(stage, done.get(), total);
        }
        Ok(())
    };
    task.show(stage, 0, total);
    all((0..at_once).map(|_| lane().boxed_local()).collect()).await?;
    Ok(results.into_inner().into_iter().flatten().collect())
}

/// Not generic, so that it is compiled once.
async fn all(lanes: Vec<LocalBoxFuture<'_, Result<()>>>) -> Result<()> {
    futures::future::try_join_all(lanes).await.map(drop)
}
