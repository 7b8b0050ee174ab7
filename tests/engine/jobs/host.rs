//! A worker whose blobs are in memory.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use textonic::imaging::Picture;
use textonic::jobs::{self, Caches, Host, Job, Part, Request, Span};
use textonic::{Result, error};

/// Blobs stay attached from one job to the next, as do the caches.
#[derive(Default)]
pub struct FakeHost {
    /// `None` is a file that was deleted from the disk after it was dropped.
    blobs: Vec<Option<Vec<u8>>>,
    pub frame: Option<Picture>,
    emitted: Mutex<Vec<u8>>,
    caches: Caches,
    reads: AtomicUsize,
    clock_readings: AtomicUsize,
}

/// A job's result, and the blob that came back with it.
pub struct Reply<T> {
    pub output: T,
    pub blob: Part,
}

impl<T> Reply<T> {
    pub fn part(&self, span: &Span) -> Part {
        Part { blob: self.blob.blob, span: span.clone() }
    }
}

impl FakeHost {
    /// The clock moves on by this many milliseconds each time it is read.
    pub const CLOCK_STEP: f64 = 10.0;

    pub fn attach(&mut self, bytes: impl Into<Vec<u8>>) -> Part {
        let bytes = bytes.into();
        let part = Part { blob: self.blobs.len() as u32, span: 0..bytes.len() as u64 };
        self.blobs.push(Some(bytes));
        part
    }

    pub fn delete(&mut self, part: &Part) {
        self.blobs[part.blob as usize] = None;
    }

    pub fn bytes(&self, part: &Part) -> Vec<u8> {
        self.read(part).unwrap()
    }

    /// The calls that have read blobs so far.
    pub fn reads(&self) -> usize {
        self.reads.load(Ordering::Relaxed)
    }

    /// Sends the job as the page does: encoded, through [`jobs::answer`].
    pub fn try_run<J: Job>(&mut self, job: J) -> Result<Reply<J::Output>> {
        let request: Request = job.into();
        let answer = jobs::answer(&jobs::encode(&request), self);
        let emitted = std::mem::take(self.emitted.get_mut().unwrap());
        let output = jobs::decode::<Result<J::Output>>(&answer).expect("an answer is of its job's type")?;
        Ok(Reply { output, blob: self.attach(emitted) })
    }

    #[track_caller]
    pub fn run<J: Job>(&mut self, job: J) -> Reply<J::Output> {
        self.try_run(job).unwrap()
    }

    /// The file that a job writes.
    #[track_caller]
    pub fn download(&mut self, job: impl Job) -> Vec<u8> {
        let blob = self.run(job).blob;
        self.bytes(&blob)
    }
}

impl Host for FakeHost {
    fn read_joined(&self, parts: &[&Part]) -> Result<Vec<u8>> {
        self.reads.fetch_add(1, Ordering::Relaxed);
        let mut joined = Vec::new();
        for part in parts {
            let blob = self.blobs[part.blob as usize].as_ref().ok_or_else(|| error!("the file is gone"))?;
            joined.extend(&blob[part.span.start as usize..part.span.end as usize]);
        }
        Ok(joined)
    }

    fn read_text(&self, part: &Part) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.read(part)?).into_owned())
    }

    fn emit(&self, bytes: &[u8]) -> Span {
        let mut emitted = self.emitted.lock().unwrap();
        let start = emitted.len() as u64;
        emitted.extend(bytes);
        start..emitted.len() as u64
    }

    fn frame(&self) -> Result<Picture> {
        self.frame.clone().ok_or_else(|| error!("no frame came with the job"))
    }

    fn milliseconds(&self) -> f64 {
        Self::CLOCK_STEP * self.clock_readings.fetch_add(1, Ordering::Relaxed) as f64
    }

    fn caches(&self) -> &Caches {
        &self.caches
    }
}
