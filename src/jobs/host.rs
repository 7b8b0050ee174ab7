//! What a job needs from the world around it: bytes in, bytes out, a frame and a clock.

use super::Caches;
use crate::Result;
use crate::exchange::bundle::check_file_size;
use crate::imaging::Picture;
use serde::{Deserialize, Serialize};
use std::io::{BufReader, BufWriter, Read, Seek, SeekFrom, Write};

/// Each read has a price of its own, so a zip's many small headers are read through a buffer.
const READ_BUFFER_BYTES: usize = 1 << 16;
/// The same holds for each write.
const WRITE_BUFFER_BYTES: usize = 1 << 22;

/// A range of bytes in a blob.
pub type Span = std::ops::Range<u64>;

/// Bytes of one of the blobs attached to a job.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Part {
    /// An index into the job's blobs.
    pub blob: u32,
    pub span: Span,
}

impl Part {
    pub fn size(&self) -> u64 {
        self.span.end - self.span.start
    }

    /// The part as a file of the person's, which may be of any size and so is checked against the limit.
    pub(super) fn read_file(&self, host: &dyn Host) -> Result<Vec<u8>> {
        check_file_size(self.size())?;
        host.read(self)
    }

    /// [`Self::read_file`] for text.
    pub(super) fn read_text_file(&self, host: &dyn Host) -> Result<String> {
        check_file_size(self.size())?;
        crate::text::checked(host.read_text(self)?)
    }
}

/// A worker in the browser, or memory in the tests.
pub trait Host: Sync {
    /// The parts one after the other. Each call has a price of its own, whatever its size.
    fn read_joined(&self, parts: &[&Part]) -> Result<Vec<u8>>;

    fn read(&self, part: &Part) -> Result<Vec<u8>> {
        self.read_joined(&[part])
    }

    /// UTF-8, or what a byte order mark names.
    fn read_text(&self, part: &Part) -> Result<String>;

    /// Appends to the blob that goes back with the result, and returns where.
    fn emit(&self, bytes: &[u8]) -> Span;

    /// The camera frame, or the image decoded by the browser, that came with the job.
    fn frame(&self) -> Result<Picture>;

    /// A clock, for showing how fast a model is. No result depends on it.
    fn milliseconds(&self) -> f64;

    /// What this worker remembers from its earlier jobs.
    fn caches(&self) -> &Caches;
}

/// A part as a file that is read on demand, for zips too large to hold.
pub(super) struct PartReader<'a> {
    host: &'a dyn Host,
    part: Part,
    position: u64,
}

impl<'a> PartReader<'a> {
    pub fn buffered(host: &'a dyn Host, part: Part) -> BufReader<Self> {
        BufReader::with_capacity(READ_BUFFER_BYTES, Self { host, part, position: 0 })
    }
}

impl Read for PartReader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let start = self.part.span.start.saturating_add(self.position).min(self.part.span.end);
        let span = start..self.part.span.end.min(start + buffer.len() as u64);
        let bytes = self.host.read(&Part { blob: self.part.blob, span }).map_err(std::io::Error::other)?;
        buffer[..bytes.len()].copy_from_slice(&bytes);
        self.position += bytes.len() as u64;
        Ok(bytes.len())
    }
}

impl Seek for PartReader<'_> {
    fn seek(&mut self, target: SeekFrom) -> std::io::Result<u64> {
        let position = match target {
            SeekFrom::Start(position) => Some(position),
            SeekFrom::Current(step) => self.position.checked_add_signed(step),
            SeekFrom::End(step) => self.part.size().checked_add_signed(step),
        };
        self.position = position.ok_or(std::io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}

/// Streams into the blob that goes back, so that a large result is never held whole.
pub(super) struct Emitter<'a>(&'a dyn Host);

impl<'a> Emitter<'a> {
    pub fn buffered(host: &'a dyn Host) -> BufWriter<Self> {
        BufWriter::with_capacity(WRITE_BUFFER_BYTES, Self(host))
    }
}

impl Write for Emitter<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.emit(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
