//! The pool of workers. Dropping a job's future cancels it, if need be by replacing its worker.

use super::blobs::{Attachments, Slice};
use super::browser;
use super::tasks::Task;
use futures::channel::oneshot;
use js_sys::{Array, Uint8Array};
use leptos::prelude::*;
use std::collections::VecDeque;
use std::time::Duration;
use textonic::jobs::{self, Job, Request};
use textonic::{Result, error};
use wasm_bindgen::prelude::*;
use web_sys::{Blob, MessageEvent, Worker};

/// A job that nobody waits for gets this long to end by itself, which spares the worker's caches.
const GRACE: Duration = Duration::from_millis(60);
/// A worker with the network would have to read the weights again, so only a very large image is interrupted.
const NETWORK_GRACE: Duration = Duration::from_secs(10);
/// wasm memory never shrinks, so a worker that has grown past this is replaced after its job.
const MAX_IDLE_BYTES: f64 = 450e6;
/// The pixels that may be decoded at once within the memory of a tab.
const MAX_DECODED_PIXELS: u64 = 120_000_000;

#[derive(Clone, Copy, PartialEq)]
enum Lane {
    /// One worker for short jobs that the screen waits for, so that they never queue behind training.
    Express,
    Ordinary,
    /// Workers that hold the pretrained network. They start when first needed, and take the cores that others leave.
    Network,
}

/// A job's result, and the blob that came with it.
pub struct Reply<T> {
    pub output: T,
    pub blob: Slice,
}

/// A message from `www/code/worker-entry.js`.
enum Message {
    Progress { step: String, done: usize, total: usize },
    Done { encoded: Vec<u8>, blob: Blob, memory_bytes: f64 },
    Crash { cause: String },
}

impl Message {
    fn parse(parts: Array) -> Self {
        let text = |at| parts.get(at).as_string().unwrap_or_default();
        let number = |at| parts.get(at).as_f64().unwrap_or_default();
        match text(0).as_str() {
            "progress" => Self::Progress { step: text(1), done: number(2) as usize, total: number(3) as usize },
            "done" => Self::Done {
                encoded: parts.get(1).unchecked_into::<Uint8Array>().to_vec(),
                blob: parts.get(2).unchecked_into(),
                memory_bytes: number(3),
            },
            _ => Self::Crash { cause: text(1) },
        }
    }
}

/// Hears of a job's progress: its step, and how many parts of how many are done.
type Listener = Box<dyn Fn(&str, usize, usize)>;

/// Who waits for a job.
struct Ticket {
    id: u64,
    reply: oneshot::Sender<Result<Reply<Vec<u8>>>>,
    listener: Listener,
}

impl Ticket {
    fn answer(self, outcome: Result<Reply<Vec<u8>>>) {
        // Nobody may be waiting any more, which is fine.
        let _ = self.reply.send(outcome);
    }
}

struct Queued {
    ticket: Ticket,
    lane: Lane,
    request: Vec<u8>,
    attachments: Attachments,
}

/// A live worker, which is ended when this is dropped.
struct Connection {
    worker: Worker,
    _listener: Closure<dyn Fn(MessageEvent)>,
}

impl Connection {
    fn post(&self, request: &[u8], attachments: Attachments) -> Result<()> {
        let request = Uint8Array::from(request);
        let transferred = Array::of1(&request.buffer());
        if let Some(frame) = &attachments.frame {
            transferred.push(frame);
        }
        let message = Array::of3(&request, &attachments.blobs, &attachments.frame.unwrap_or_default());
        self.worker.post_message_with_transfer(&message, &transferred).map_err(browser::js_error)
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.worker.set_onmessage(None);
        self.worker.terminate();
    }
}

struct Slot {
    lane: Lane,
    /// `None` until the worker is first needed, and after it has failed between jobs.
    connection: Option<Connection>,
    running: Option<Ticket>,
}

struct State {
    slots: Vec<Slot>,
    queue: VecDeque<Queued>,
    last_id: u64,
    /// They go with each job of the network's lane.
    weights: Option<Slice>,
}

/// A handle to the page's workers.
#[derive(Clone, Copy)]
pub struct Pool {
    state: StoredValue<State, LocalStorage>,
    lane: Lane,
    task: Option<Task>,
}

impl Pool {
    /// Downloads and starts nothing yet.
    pub fn new() -> Self {
        let count = browser::worker_count();
        let lanes = [vec![Lane::Express], vec![Lane::Ordinary; count], vec![Lane::Network; count]].concat();
        let slots = lanes.into_iter().map(|lane| Slot { lane, connection: None, running: None }).collect();
        let state = StoredValue::new_local(State { slots, queue: VecDeque::new(), last_id: 0, weights: None });
        Self { state, lane: Lane::Ordinary, task: None }
    }

    /// Starts the workers before the first job asks for them.
    pub fn warm_up(self) {
        for (index, slot) in self.state.write_value().slots.iter_mut().enumerate() {
            if slot.lane != Lane::Network {
                slot.connection.get_or_insert_with(|| self.connect(index));
            }
        }
    }

    /// How many jobs run at once.
    pub fn size(self) -> usize {
        self.state.read_value().slots.iter().filter(|slot| slot.lane == self.lane).count()
    }

    /// How many jobs may run at once if each decodes an image of this many pixels.
    pub fn size_for_images(self, pixels: u64) -> usize {
        ((MAX_DECODED_PIXELS / pixels.max(1)) as usize).clamp(1, self.size())
    }

    /// The same pool, with its jobs' progress shown on the task.
    pub fn reporting_to(self, task: Task) -> Self {
        Self { task: Some(task), ..self }
    }

    /// The worker that is kept free for short jobs that the screen waits for.
    pub fn express(self) -> Self {
        Self { lane: Lane::Express, ..self }
    }

    /// The workers that run the pretrained network. Their jobs fail until its weights have been loaded.
    pub fn network(self) -> Self {
        Self { lane: Lane::Network, ..self }
    }

    pub(super) fn weights(self) -> Option<Slice> {
        self.state.read_value().weights.clone()
    }

    pub(super) fn set_weights(self, weights: Slice) {
        self.state.write_value().weights = Some(weights);
    }

    pub async fn run<J: Job>(self, job: J, attachments: Attachments) -> Result<J::Output> {
        Ok(self.run_for_blob(job, attachments).await?.output)
    }

    pub async fn run_for_blob<J: Job>(self, job: J, attachments: Attachments) -> Result<Reply<J::Output>> {
        let report = move |step: &str, done, total| {
            if let Some(task) = self.task {
                task.report(step, done, total);
            }
        };
        self.run_with_listener(job, attachments, Box::new(report)).await
    }

    pub async fn run_with_listener<J: Job>(
        self,
        job: J,
        attachments: Attachments,
        listener: Listener,
    ) -> Result<Reply<J::Output>> {
        let reply = self.send(job.into(), attachments, listener).await?;
        Ok(Reply { output: jobs::decode::<Result<J::Output>>(&reply.output)??, blob: reply.blob })
    }

    async fn send(
        self,
        mut request: Request,
        mut attachments: Attachments,
        listener: Listener,
    ) -> Result<Reply<Vec<u8>>> {
        if self.lane == Lane::Network {
            let weights = self.weights().ok_or_else(|| error!("the network has not been downloaded"))?;
            request = Request::WithNetwork { weights: attachments.add(&weights), request: Box::new(request) };
        }
        let (reply, waiting) = oneshot::channel();
        let id = {
            let mut state = self.state.write_value();
            state.last_id += 1;
            let ticket = Ticket { id: state.last_id, reply, listener };
            state.queue.push_back(Queued { ticket, lane: self.lane, request: jobs::encode(&request), attachments });
            state.last_id
        };
        drop(request);
        self.dispatch();
        let _cancel = CancelOnDrop { pool: self, id };
        waiting.await.map_err(|_| error!("the work was cancelled"))?
    }

    fn connect(self, index: usize) -> Connection {
        let worker = browser::spawn_worker();
        let listener =
            Closure::new(move |event: MessageEvent| self.receive(index, Message::parse(event.data().unchecked_into())));
        worker.set_onmessage(Some(listener.as_ref().unchecked_ref()));
        Connection { worker, _listener: listener }
    }

    /// Gives each idle worker the oldest job of its lane.
    fn dispatch(self) {
        let State { slots, queue, .. } = &mut *self.state.write_value();
        queue.retain(|job| !job.ticket.reply.is_canceled());
        let cores = slots.iter().filter(|slot| slot.lane == Lane::Ordinary).count();
        for index in 0..slots.len() {
            let working = slots.iter().filter(|slot| slot.lane != Lane::Express && slot.running.is_some()).count();
            let slot = &mut slots[index];
            if slot.running.is_some() || (slot.lane == Lane::Network && working >= cores) {
                continue;
            }
            let oldest = queue.iter().position(|job| job.lane == slot.lane);
            let Some(job) = oldest.and_then(|place| queue.remove(place)) else { continue };
            let connection = slot.connection.get_or_insert_with(|| self.connect(index));
            match connection.post(&job.request, job.attachments) {
                Ok(()) => slot.running = Some(job.ticket),
                Err(error) => job.ticket.answer(Err(error)),
            }
        }
    }

    fn receive(self, index: usize, message: Message) {
        let mut state = self.state.write_value();
        let slot = &mut state.slots[index];
        let (outcome, is_spent) = match message {
            Message::Progress { step, done, total } => {
                if let Some(ticket) = slot.running.as_ref().filter(|ticket| !ticket.reply.is_canceled()) {
                    (ticket.listener)(&step, done, total);
                }
                return;
            }
            Message::Done { encoded, blob, memory_bytes } => {
                (Ok(Reply { output: encoded, blob: Slice::whole(blob) }), memory_bytes > MAX_IDLE_BYTES)
            }
            Message::Crash { cause } => (Err(error!("a worker stopped and was replaced ({cause})")), true),
        };
        match slot.running.take() {
            Some(ticket) => {
                if is_spent {
                    slot.connection = Some(self.connect(index));
                }
                ticket.answer(outcome);
            }
            // A worker that fails without a job is replaced only when one comes, or it would restart in a loop.
            None => slot.connection = None,
        }
        drop(state);
        self.dispatch();
    }

    fn slot_running(self, id: u64) -> Option<usize> {
        let state = self.state.read_value();
        state.slots.iter().position(|slot| slot.running.as_ref().is_some_and(|ticket| ticket.id == id))
    }

    /// Replaces the worker that still runs the job, if any does.
    fn interrupt(self, id: u64) {
        if let Some(index) = self.slot_running(id) {
            self.state.update_value(|state| {
                state.slots[index].running = None;
                state.slots[index].connection = Some(self.connect(index));
            });
            self.dispatch();
        }
    }
}

struct CancelOnDrop {
    pool: Pool,
    id: u64,
}

impl Drop for CancelOnDrop {
    fn drop(&mut self) {
        let Self { pool, id } = *self;
        if pool.slot_running(id).is_some() {
            set_timeout(move || pool.interrupt(id), if pool.lane == Lane::Network { NETWORK_GRACE } else { GRACE });
        }
    }
}
