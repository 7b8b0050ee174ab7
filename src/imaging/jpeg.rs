//! JPEG files, and the JPEG strips and tiles of a TIFF.

use super::decode::unreadable;
use super::picture::check_size;
use super::{Header, Picture, PixelSize, Samples, metadata, pixel_size};
use crate::{Result, ensure, error};
use std::borrow::Cow;
use std::cell::Cell;
use std::ops::RangeInclusive;
use zune_jpeg::JpegDecoder;
use zune_jpeg::zune_core::bytestream::{ZByteIoError, ZByteReaderTrait, ZCursor, ZSeekFrom};
use zune_jpeg::zune_core::{colorspace::ColorSpace, options::DecoderOptions};

/// Every marker is this byte and one more. It may also be repeated before a marker, as padding.
const MARKER: u8 = 0xFF;
const START_OF_IMAGE: u8 = 0xD8;
const END_OF_IMAGE: u8 = 0xD9;
const START_OF_SCAN: u8 = 0xDA;
const JFIF: u8 = 0xE0;
const PROGRESSIVE_FRAME: u8 = 0xC2;
/// Within a scan, these follow a marker's first byte: zero makes it data, and the others restart the coding.
const STUFFING: u8 = 0;
const RESTARTS: RangeInclusive<u8> = 0xD0..=0xD7;
/// Bytes of ones, which no code is, and more of them than the bits of one block's corrections.
const TRIPWIRE_BYTES: usize = 12;
/// Encoders leave a few bytes unused at the end of a scan.
const MAX_UNUSED_BYTES: usize = 16 + TRIPWIRE_BYTES;
/// What a failing disk or transfer wipes is at least this long.
const MIN_WIPED_BYTES: usize = 32;

pub fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(&[MARKER, START_OF_IMAGE, MARKER])
}

/// A JPEG whose headers have been read.
struct Opened<'a> {
    decoder: JpegDecoder<Source<'a>>,
    bytes: &'a [u8],
    skipped: &'a Cell<Skipped>,
    width: usize,
    height: usize,
}

impl<'a> Opened<'a> {
    fn new(bytes: &'a [u8], skipped: &'a Cell<Skipped>) -> Result<Self> {
        let source = Source { cursor: ZCursor::new(bytes), skipped };
        // Stray bytes between the headers are common, and do no harm.
        let mut decoder = JpegDecoder::new_with_options(source, options().set_strict_mode(false));
        decoder.decode_headers().map_err(unreadable)?;
        let (width, height) = decoder.dimensions().unwrap_or_default();
        check_size(width as u64, height as u64)?;
        let bits = decoder.info().map_or(8, |info| info.pixel_density);
        ensure!(bits == 8, "JPEG of {bits} bits is not supported; save the image as PNG or TIFF");
        Ok(Self { decoder, bytes, skipped, width, height })
    }

    fn is_colour(&self) -> bool {
        self.decoder.input_colorspace() != Some(ColorSpace::Luma)
    }

    /// A lenient decoder makes up what it cannot read, and that would pass for texture.
    fn values(&mut self, colours: ColorSpace) -> Result<Vec<u8>> {
        self.decoder.set_options(options().set_strict_mode(true).jpeg_set_out_colorspace(colours));
        self.skipped.take();
        let values = self.decoder.decode().map_err(|_| damaged())?;
        // Wiped bytes are valid codes, after which the picture ends before its data does. Some cameras also leave
        // data over, so both signs must be there.
        let skipped = self.skipped.get();
        let used = self.bytes.get(scan_start(self.bytes)..skipped.start).unwrap_or_default();
        if skipped.is_long() && used.chunk_by(u8::eq).any(|run| run.len() >= MIN_WIPED_BYTES) {
            return Err(damaged());
        }
        Ok(values)
    }
}

fn damaged() -> crate::Error {
    error!("the JPEG is damaged, and part of its picture is lost; copy the file again")
}

fn options() -> DecoderOptions {
    DecoderOptions::default().set_max_width(usize::MAX).set_max_height(usize::MAX)
}

pub fn header(bytes: &[u8]) -> Result<Header> {
    check_end(bytes)?;
    let skipped = Cell::default();
    let jpeg = Opened::new(bytes, &skipped)?;
    let exif = jpeg.decoder.exif();
    let header = Header {
        width: jpeg.width,
        height: jpeg.height,
        colour: jpeg.is_colour(),
        taken: exif.cloned().and_then(metadata::capture_time),
        print_size: print_size(bytes).or_else(|| metadata::exif_print_size(exif?.clone())),
        ..Header::default()
    };
    Ok(header.oriented(metadata::orientation(exif)))
}

pub fn decode(bytes: &[u8]) -> Result<Picture> {
    check_end(bytes)?;
    decode_strictly(&with_tripwires(bytes)?).or_else(|error| decode_strictly(&without_trailer(bytes).ok_or(error)?))
}

/// Some phones put a video right after the one scan, with no end marker between them. If the scan is cut short instead,
/// the decoder fails on the tripwire.
fn without_trailer(bytes: &[u8]) -> Option<Vec<u8>> {
    let start = scan_start(bytes) + 2;
    let is_marker = |pair: &[u8]| pair[0] == MARKER && pair[1] != STUFFING && !RESTARTS.contains(&pair[1]);
    let end = start + bytes.get(start..)?.windows(2).position(is_marker)?;
    // Progressive data goes on in further scans, as do colours that are coded one by one.
    let is_whole = segments(bytes, end).all(|(marker, _)| ![START_OF_SCAN, END_OF_IMAGE].contains(&marker))
        && segments(bytes, 2).all(|(marker, _)| marker != PROGRESSIVE_FRAME);
    let tripwire = [MARKER, STUFFING].repeat(TRIPWIRE_BYTES);
    is_whole.then(|| [&bytes[..end], &tripwire, &[MARKER, END_OF_IMAGE]].concat())
}

fn decode_strictly(bytes: &[u8]) -> Result<Picture> {
    let skipped = Cell::default();
    let mut jpeg = Opened::new(bytes, &skipped)?;
    let values = jpeg.values(if jpeg.is_colour() { ColorSpace::RGB } else { ColorSpace::Luma })?;
    let picture = Picture::new(jpeg.width, jpeg.height, Samples::U8(values))?;
    Ok(picture.oriented(metadata::orientation(jpeg.decoder.exif())))
}

/// Interleaved values in the colours that they are stored in.
pub struct Components {
    pub width: usize,
    pub count: usize,
    pub values: Vec<u8>,
}

pub fn components(bytes: &[u8]) -> Result<Components> {
    let skipped = Cell::default();
    let mut jpeg = Opened::new(bytes, &skipped)?;
    let values = jpeg.values(jpeg.decoder.input_colorspace().unwrap_or(ColorSpace::Luma))?;
    Ok(Components { width: jpeg.width, count: values.len() / (jpeg.width * jpeg.height), values })
}

/// Each segment from that offset up to the next scan, by its marker and where that is.
fn segments(bytes: &[u8], first: usize) -> impl Iterator<Item = (u8, usize)> {
    let segment_at = move |at: usize| Some((bytes.get(at..)?.strip_prefix(&[MARKER])?.first().copied()?, at));
    std::iter::successors(segment_at(first), move |&(marker, at)| match marker {
        START_OF_SCAN | END_OF_IMAGE => None,
        _ if RESTARTS.contains(&marker) => None,
        MARKER => segment_at(at + 1),
        _ => segment_at(at + 2 + usize::from(u16::from_be_bytes(*bytes.get(at + 2..)?.first_chunk()?))),
    })
}

fn scan_start(bytes: &[u8]) -> usize {
    segments(bytes, 2).last().map_or(0, |(_, at)| at)
}

/// The decoder goes on with zeros where progressive data ends too soon. With what is no code after the data, it fails.
fn with_tripwires(bytes: &[u8]) -> Result<Cow<'_, [u8]>> {
    if segments(bytes, 2).all(|(marker, _)| marker != PROGRESSIVE_FRAME) {
        return Ok(Cow::Borrowed(bytes));
    }
    let is_marker = |pair: &[u8]| pair[0] == MARKER && pair[1] != STUFFING;
    let mut wired = bytes[..2].to_vec();
    let mut done = 2;
    let mut restarts = RESTARTS.cycle();
    while let Some((marker, start)) = segments(bytes, done).last()
        && (marker == START_OF_SCAN || RESTARTS.contains(&marker))
        && let Some(len) = bytes[start + 2..].windows(2).position(is_marker)
    {
        // Restarts are numbered in turn, so a gap among them is lost data.
        if marker == START_OF_SCAN {
            restarts = RESTARTS.cycle();
        } else if restarts.next() != Some(marker) {
            return Err(damaged());
        }
        let end = start + 2 + len;
        wired.extend(&bytes[done..end]);
        wired.extend([MARKER, STUFFING].repeat(TRIPWIRE_BYTES));
        done = end;
    }
    wired.extend(&bytes[done..]);
    Ok(Cow::Owned(wired))
}

/// An embedded thumbnail has an end marker of its own, so the search begins at the scan.
fn check_end(bytes: &[u8]) -> Result<()> {
    let has_end = bytes[scan_start(bytes)..].windows(2).rev().any(|pair| pair == [MARKER, END_OF_IMAGE]);
    ensure!(has_end, "the JPEG is cut short; copy the file again");
    Ok(())
}

fn print_size(bytes: &[u8]) -> Option<PixelSize> {
    let (_, at) = segments(bytes, 2).find(|&(marker, _)| marker == JFIF)?;
    let [_, _, unit, across_high, across_low, down_high, down_low] =
        *bytes.get(at + 4..)?.strip_prefix(b"JFIF\0")?.first_chunk()?;
    let microns = match unit {
        1 => pixel_size::MICRONS_PER_INCH,
        2 => pixel_size::MICRONS_PER_METRE / 100.0,
        _ => return None,
    };
    let [across, down] = [[across_high, across_low], [down_high, down_low]].map(u16::from_be_bytes);
    PixelSize::of_print_density(across.into(), down.into(), microns)
}

/// The first long stretch that the decoder passed over on its way from the end of some pixels to a marker.
#[derive(Clone, Copy, Default)]
struct Skipped {
    start: usize,
    end: usize,
    bytes: usize,
}

impl Skipped {
    fn is_long(self) -> bool {
        self.bytes > MAX_UNUSED_BYTES
    }
}

/// The file's bytes. The decoder does not tell what it skips, but asks before each such byte whether the file has ended.
struct Source<'a> {
    cursor: ZCursor<&'a [u8]>,
    skipped: &'a Cell<Skipped>,
}

type Io<T> = std::result::Result<T, ZByteIoError>;

impl ZByteReaderTrait for Source<'_> {
    fn is_eof(&mut self) -> Io<bool> {
        let skipped = self.skipped.get();
        let at = self.cursor.z_position()? as usize;
        if !skipped.is_long() {
            // A byte that looks like a marker is stored as two.
            let goes_on = (skipped.end..=skipped.end + 2).contains(&at);
            let so_far = if goes_on { skipped } else { Skipped { start: at, end: at, bytes: 0 } };
            self.skipped.set(Skipped { end: at, bytes: so_far.bytes + 1, ..so_far });
        }
        self.cursor.is_eof()
    }

    #[inline(always)]
    fn read_byte_no_error(&mut self) -> u8 {
        self.cursor.read_byte_no_error()
    }

    #[inline(always)]
    fn read_exact_bytes(&mut self, out: &mut [u8]) -> Io<()> {
        self.cursor.read_exact_bytes(out)
    }

    #[inline(always)]
    fn read_bytes(&mut self, out: &mut [u8]) -> Io<usize> {
        self.cursor.read_bytes(out)
    }

    fn peek_bytes(&mut self, out: &mut [u8]) -> Io<usize> {
        self.cursor.peek_bytes(out)
    }

    fn peek_exact_bytes(&mut self, out: &mut [u8]) -> Io<()> {
        self.cursor.peek_exact_bytes(out)
    }

    #[inline(always)]
    fn z_seek(&mut self, to: ZSeekFrom) -> Io<u64> {
        self.cursor.z_seek(to)
    }

    fn z_position(&mut self) -> Io<u64> {
        self.cursor.z_position()
    }

    fn read_remaining(&mut self, out: &mut Vec<u8>) -> Io<usize> {
        self.cursor.read_remaining(out)
    }
}
