//! Sun raster files, the format of the Outex texture suites.

use super::picture::check_size;
use super::{Header, Picture, Samples};
use crate::{Result, ensure, error};

const MAGIC: [u8; 4] = [0x59, 0xA6, 0x6A, 0x95];
/// Eight big-endian words.
const HEADER_BYTES: usize = 32;
/// The header's types. The two below these are plain rows, and all but the last store blue first.
const RUN_LENGTH: u32 = 2;
const RGB_ORDER: u32 = 3;
/// Starts a run. With a count of zero it stands for itself.
const ESCAPE: u8 = 0x80;

struct Raster<'a> {
    width: usize,
    height: usize,
    depth: usize,
    kind: u32,
    /// All reds, then all greens, then all blues.
    palette: &'a [u8],
    body: &'a [u8],
}

pub fn recognises(bytes: &[u8]) -> bool {
    bytes.starts_with(&MAGIC)
}

fn cut_short() -> crate::Error {
    error!("the Sun raster file is cut short; copy it again")
}

fn parse(bytes: &[u8]) -> Result<Raster<'_>> {
    let (head, rest) = bytes.split_at_checked(HEADER_BYTES).ok_or_else(cut_short)?;
    let [_, width, height, depth, _, kind, _, palette_len] =
        std::array::from_fn(|word| u32::from_be_bytes(head.as_chunks().0[word]));
    check_size(width.into(), height.into())?;
    ensure!(
        matches!(depth, 1 | 8 | 24 | 32) && kind <= RGB_ORDER,
        "a Sun raster of type {kind} and depth {depth} is not supported; save it as PNG"
    );
    let (palette, body) = rest.split_at_checked(palette_len as usize).ok_or_else(cut_short)?;
    Ok(Raster { width: width as usize, height: height as usize, depth: depth as usize, kind, palette, body })
}

impl Raster<'_> {
    /// The colour of an index. Without a palette it is a grey, and a set bit of a one-bit image is black.
    fn entry(&self, index: u8) -> [u8; 3] {
        let count = self.palette.len() / 3;
        match usize::from(index) {
            index if index < count => [0, 1, 2].map(|channel| self.palette[channel * count + index]),
            _ if self.depth == 1 => [255 * (1 - index.min(1)); 3],
            _ => [index; 3],
        }
    }

    fn is_colour(&self) -> bool {
        self.depth > 8 || (0..=255).map(|index| self.entry(index)).any(|[r, g, b]| r != g || g != b)
    }
}

pub fn header(bytes: &[u8]) -> Result<Header> {
    let raster = parse(bytes)?;
    Ok(Header { width: raster.width, height: raster.height, colour: raster.is_colour(), ..Header::default() })
}

pub fn decode(bytes: &[u8]) -> Result<Picture> {
    let raster = parse(bytes)?;
    // Rows are padded to 16 bits.
    let stride = ((raster.width as u64 * raster.depth as u64).div_ceil(16) * 2) as usize;
    let len = stride * raster.height;
    let expanded = (raster.kind == RUN_LENGTH).then(|| expand_runs(raster.body, len));
    let body = expanded.as_deref().unwrap_or(raster.body).get(..len).ok_or_else(cut_short)?;
    let channels = if raster.is_colour() { 3 } else { 1 };
    let mut samples = Vec::with_capacity(raster.width * raster.height * channels);
    for row in body.chunks(stride) {
        for x in 0..raster.width {
            let pixel = match raster.depth {
                1 => raster.entry(row[x / 8] >> (7 - x % 8) & 1),
                8 => raster.entry(row[x]),
                depth => {
                    let [first, green, last] = [3, 2, 1].map(|back| row[(x + 1) * (depth / 8) - back]);
                    if raster.kind == RGB_ORDER { [first, green, last] } else { [last, green, first] }
                }
            };
            samples.extend(&pixel[..channels]);
        }
    }
    Picture::new(raster.width, raster.height, Samples::U8(samples))
}

fn expand_runs(mut packed: &[u8], len: usize) -> Vec<u8> {
    let mut out = Vec::new();
    while out.len() < len {
        let (count, value, rest) = match packed {
            [ESCAPE, 0, rest @ ..] => (1, ESCAPE, rest),
            [ESCAPE, more, value, rest @ ..] => (usize::from(*more) + 1, *value, rest),
            [value, rest @ ..] => (1, *value, rest),
            [] => break,
        };
        out.resize(out.len() + count, value);
        packed = rest;
    }
    out
}
