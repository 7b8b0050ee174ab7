//! From the stored bytes of one strip or tile to its rows.

use super::damaged;
use super::directory::Directory;
use crate::imaging::decode::MAX_DECODED_BYTES;
use crate::imaging::jpeg;
use crate::{Result, ensure, error};
use hayro_ccitt::{DecodeSettings, EncodingMode};
use image::ImageDecoder;
use lerc_core::PixelData;
use std::borrow::Cow;
use std::io::{Cursor, Read};
use tiff::tags::Tag;

const T4_OPTIONS: Tag = Tag::Unknown(292);
const LERC_PARAMETERS: Tag = Tag::Unknown(50674);
/// The `FillOrder` in which a byte's lowest bit comes first.
const LOWEST_BIT_FIRST: u64 = 2;
/// What the highest levels of ZSTD and LZMA ask for.
const MAX_WINDOW_BYTES: u32 = 1 << 27;

#[derive(Clone, Copy, PartialEq)]
pub enum Compression {
    None,
    ModifiedHuffman,
    Fax(EncodingMode),
    Lzw,
    Jpeg,
    Deflate,
    PackBits,
    Lerc,
    Lzma,
    Zstd,
    WebP,
}

/// The pixels that a strip or a tile holds.
#[derive(Clone, Copy)]
pub struct ChunkShape {
    pub width: usize,
    /// Those within the image.
    pub rows: usize,
    /// For each pixel.
    pub samples: usize,
}

impl Compression {
    pub fn of(directory: &Directory) -> Result<Self> {
        let unread =
            |name: &str| Err(error!("TIFF with {name} is not supported; save it with LZW, Deflate or no compression"));
        Ok(match directory.number(Tag::Compression).unwrap_or(1) {
            1 => Self::None,
            2 => Self::ModifiedHuffman,
            3 if directory.number(T4_OPTIONS).unwrap_or(0) & 1 == 1 => Self::Fax(EncodingMode::Group3_2D),
            3 => Self::Fax(EncodingMode::Group3_1D),
            4 => Self::Fax(EncodingMode::Group4),
            5 => Self::Lzw,
            7 => Self::Jpeg,
            8 | 32946 => Self::Deflate,
            32773 => Self::PackBits,
            34887 => Self::Lerc,
            34925 => Self::Lzma,
            34926 | 50000 => Self::Zstd,
            34927 | 50001 => Self::WebP,
            6 => return unread("old-style JPEG compression"),
            9 | 10 | 34661 => return unread("JBIG compression"),
            32766 => return unread("NeXT compression"),
            32809 => return unread("ThunderScan compression"),
            32909 => return unread("PixarLog compression"),
            33003..=33005 | 34712 => return unread("JPEG 2000 compression"),
            34676 | 34677 => return unread("SGILog compression"),
            34892 => return unread("DNG's lossy JPEG compression"),
            34933 => return unread("PNG compression"),
            22610 | 34934 => return unread("JPEG XR compression"),
            50002 | 52546 => return unread("JPEG XL compression"),
            other => return unread(&format!("compression number {other}")),
        })
    }

    /// Fills `out` with the rows of the `shape`.
    pub fn expand(self, directory: &Directory, stored: &[u8], shape: ChunkShape, out: &mut [u8]) -> Result<()> {
        let is_reversed = directory.number(Tag::FillOrder) == Some(LOWEST_BIT_FIRST) && self != Self::Jpeg;
        let stored: Cow<[u8]> =
            if is_reversed { stored.iter().map(|byte| byte.reverse_bits()).collect() } else { stored.into() };
        let stored = &*stored;
        let mut fill_from = |source: &mut dyn Read| source.read_exact(out).map_err(damaged);
        match self {
            Self::None => copy_start(stored, out),
            Self::Deflate => fill_from(&mut flate2::bufread::ZlibDecoder::new(stored)),
            Self::Zstd => fill_from(&mut zstd(stored)?),
            Self::Lzma => fill_from(&mut lzma_rust2::XzReader::new_mem_limit(stored, false, MAX_WINDOW_BYTES / 1024)),
            Self::Lzw => lzw(stored, out),
            Self::PackBits => pack_bits(stored, out),
            Self::ModifiedHuffman => self.fax(EncodingMode::Group3_1D, stored, shape, out),
            Self::Fax(encoding) => self.fax(encoding, stored, shape, out),
            Self::Jpeg => copy_start(&jpeg_values(directory, stored, shape)?, out),
            Self::WebP => copy_start(&webp_values(stored, shape)?, out),
            Self::Lerc => copy_start(&lerc_values(directory, stored, shape)?, out),
        }
    }

    fn fax(self, encoding: EncodingMode, stored: &[u8], shape: ChunkShape, out: &mut [u8]) -> Result<()> {
        let settings = DecodeSettings {
            columns: shape.width as u32,
            rows: shape.rows as u32,
            end_of_block: true,
            end_of_line: false,
            rows_are_byte_aligned: self == Self::ModifiedHuffman,
            encoding,
            strict: true,
            cancel: None,
        };
        out.fill(0);
        let mut rows = FaxRows { width: shape.width, unwritten: out.chunks_exact_mut(shape.width.div_ceil(8)) };
        let outcome = hayro_ccitt::decode(stored, &mut rows, &settings);
        // What follows the last row does not matter.
        match rows.unwritten.len() {
            0 => Ok(()),
            _ => outcome.map_err(damaged).and(Err(too_short())),
        }
    }
}

fn too_short() -> crate::Error {
    damaged("its pixels are cut short")
}

fn copy_start(values: &[u8], out: &mut [u8]) -> Result<()> {
    out.copy_from_slice(values.get(..out.len()).ok_or_else(too_short)?);
    Ok(())
}

fn zstd(stored: &[u8]) -> Result<impl Read> {
    ruzstd::decoding::StreamingDecoder::new_with_max_window_size(stored, MAX_WINDOW_BYTES.into()).map_err(damaged)
}

fn lzw(mut stored: &[u8], mut out: &mut [u8]) -> Result<()> {
    use weezl::{BitOrder, LzwStatus, decode::Configuration};
    // Before TIFF 6, codes were packed from the low end, which shows in the first one.
    let configuration = match stored {
        [0, second, ..] if second & 1 == 1 => Configuration::new(BitOrder::Lsb, 8),
        _ => Configuration::with_tiff_size_switch(BitOrder::Msb, 8),
    };
    let mut decoder = configuration.with_yield_on_full_buffer(true).build();
    loop {
        let step = decoder.decode_bytes(stored, out);
        stored = &stored[step.consumed_in..];
        out = &mut out[step.consumed_out..];
        if out.is_empty() {
            return Ok(());
        }
        if !matches!(step.status.map_err(damaged)?, LzwStatus::Ok) {
            return Err(too_short());
        }
    }
}

fn pack_bits(mut stored: &[u8], mut out: &mut [u8]) -> Result<()> {
    while !out.is_empty() {
        let count = stored.split_off_first().ok_or_else(too_short)?.cast_signed();
        if count == i8::MIN {
            continue;
        }
        let len = (usize::from(count.unsigned_abs()) + 1).min(out.len());
        let (run, rest) = out.split_at_mut(len);
        if count < 0 {
            run.fill(*stored.split_off_first().ok_or_else(too_short)?);
        } else {
            run.copy_from_slice(stored.split_off(..len).ok_or_else(too_short)?);
        }
        out = rest;
    }
    Ok(())
}

struct FaxRows<'a> {
    width: usize,
    unwritten: std::slice::ChunksExactMut<'a, u8>,
}

impl hayro_ccitt::Decoder for FaxRows<'_> {
    /// What a fax calls black is a set bit, whichever shade the page gives that.
    fn push_row(&mut self, changes: &[u32]) {
        let Some(row) = self.unwritten.next() else { return };
        for run in changes.chunks(2) {
            let end = run.get(1).map_or(self.width, |&end| self.width.min(end as usize));
            for x in run[0] as usize..end {
                row[x / 8] |= 0x80 >> (x % 8);
            }
        }
    }
}

fn check_shape(shape: ChunkShape, width: usize, samples: usize) -> Result<()> {
    ensure!((width, samples) == (shape.width, shape.samples), "{}", damaged("a strip or tile has the wrong size"));
    Ok(())
}

fn jpeg_values(directory: &Directory, stored: &[u8], shape: ChunkShape) -> Result<Vec<u8>> {
    // Shared tables are a JPEG without pixels. Its end marker and the chunk's start marker are left out.
    let whole: Cow<[u8]> = match (directory.bytes(Tag::JPEGTables), stored) {
        (Some([tables @ .., _, _]), [_, _, scan @ ..]) => [tables, scan].concat().into(),
        _ => stored.into(),
    };
    let jpeg::Components { width, count, values } = jpeg::components(&whole)?;
    check_shape(shape, width, count)?;
    Ok(values)
}

fn webp_values(stored: &[u8], shape: ChunkShape) -> Result<Vec<u8>> {
    let decoder = image::codecs::webp::WebPDecoder::new(Cursor::new(stored)).map_err(damaged)?;
    // An opaque tile leaves out its alpha.
    let lacks_alpha = shape.samples == 4 && !decoder.color_type().has_alpha();
    let samples = usize::from(decoder.color_type().channel_count()) + usize::from(lacks_alpha);
    check_shape(shape, decoder.dimensions().0 as usize, samples)?;
    let mut values = vec![0; decoder.total_bytes() as usize];
    decoder.read_image(&mut values).map_err(damaged)?;
    Ok(if lacks_alpha {
        values.as_chunks().0.iter().flat_map(|&[r, g, b]| [r, g, b, u8::MAX]).collect()
    } else {
        values
    })
}

fn lerc_values(directory: &Directory, stored: &[u8], shape: ChunkShape) -> Result<Vec<u8>> {
    let mut blob = Vec::new();
    let mut unwrap = |source: &mut dyn Read| source.take(MAX_DECODED_BYTES).read_to_end(&mut blob).map_err(damaged);
    match directory.numbers(LERC_PARAMETERS).nth(1) {
        Some(1) => unwrap(&mut flate2::bufread::ZlibDecoder::new(stored))?,
        Some(2) => unwrap(&mut zstd(stored)?)?,
        _ => unwrap(&mut &*stored)?,
    };
    let lerc_reader::Decoded { info, pixels, mask } = lerc_reader::decode_first(&blob).map_err(damaged)?;
    let depth = info.depth as usize;
    // The mask of valid pixels stands for the alpha of bytes, and for the NaNs of floats.
    let lacks_alpha = matches!(pixels, PixelData::U8(_)) && depth > 0 && depth + 1 == shape.samples;
    check_shape(shape, info.width as usize, depth + usize::from(lacks_alpha))?;
    let is_valid = |at: usize| mask.as_ref().is_none_or(|mask| mask[at / depth] != 0);
    Ok(match pixels {
        PixelData::U8(values) if lacks_alpha => {
            let alpha = |pixel: usize| if is_valid(pixel * depth) { u8::MAX } else { 0 };
            values.chunks(depth).enumerate().flat_map(|(at, pixel)| pixel.iter().copied().chain([alpha(at)])).collect()
        }
        PixelData::F32(values) => {
            (0..values.len()).flat_map(|at| if is_valid(at) { values[at] } else { f32::NAN }.to_ne_bytes()).collect()
        }
        PixelData::F64(values) => {
            (0..values.len()).flat_map(|at| if is_valid(at) { values[at] } else { f64::NAN }.to_ne_bytes()).collect()
        }
        PixelData::U8(values) => values,
        PixelData::I8(values) => bytemuck::cast_slice(&values).to_vec(),
        PixelData::I16(values) => bytemuck::cast_slice(&values).to_vec(),
        PixelData::U16(values) => bytemuck::cast_slice(&values).to_vec(),
        PixelData::I32(values) => bytemuck::cast_slice(&values).to_vec(),
        PixelData::U32(values) => bytemuck::cast_slice(&values).to_vec(),
    })
}
