//! The stored samples of one directory, gathered from its strips or tiles.

use super::compression::{ChunkShape, Compression};
use super::damaged;
use super::directory::Directory;
use crate::imaging::decode::check_bytes;
use crate::imaging::picture::check_size;
use crate::imaging::{Picture, Rect, Samples, mask::unpack_bits};
use crate::{Result, ensure, error};
use itertools::{Itertools, iproduct};
use tiff::tags::Tag;

/// The `PlanarConfiguration` in which each sample of a pixel has strips or tiles of its own.
const PLANAR: u64 = 2;

// Samples are read as they lie in memory.
const _: () = assert!(cfg!(target_endian = "little"));

#[derive(Clone, Copy, PartialEq)]
pub enum Number {
    Unsigned,
    Signed,
    Float,
}

#[derive(Clone, Copy, PartialEq)]
enum Predictor {
    None,
    Horizontal,
    FloatingPoint,
}

pub struct Raster<'a> {
    pub directory: Directory<'a>,
    pub width: usize,
    pub height: usize,
    /// For each pixel.
    pub samples: usize,
    pub bits: usize,
    pub number: Number,
    pub compression: Compression,
    predictor: Predictor,
    /// One, or as many as there are samples.
    planes: usize,
    /// Added to the offsets, for a slice of a stack that has one directory for all.
    shift: u64,
}

/// Where a strip or a tile is, in the image and in the file.
struct Chunk {
    plane: usize,
    area: Rect,
    /// With what overhangs the image.
    width: usize,
    offset: u64,
    len: u64,
}

impl Chunk {
    /// GDAL stores nothing for a tile without data.
    fn is_left_out(&self) -> bool {
        self.offset == 0 && self.len == 0
    }
}

impl<'a> Raster<'a> {
    /// Refuses what cannot be read, by name. `slice` counts the like images that lie before it in the file.
    pub fn of(directory: Directory<'a>, slice: u64) -> Result<Self> {
        let side = |tag| directory.number(tag).ok_or_else(|| damaged("a page has no size"));
        let width = side(Tag::ImageWidth)?;
        let height = side(Tag::ImageLength)?;
        let pixels = check_size(width, height)? as u64;
        let samples = directory.number(Tag::SamplesPerPixel).unwrap_or(1);
        let bits = directory.number(Tag::BitsPerSample).unwrap_or(1);
        ensure!(samples > 0 && bits > 0, "{}", damaged("its pixels have no bits"));
        let unread = |what: &str| error!("TIFF with {what} is not supported; save it with 8, 16 or 32 bits a channel");
        let are_alike = |tag| directory.numbers(tag).take(samples as usize).all_equal();
        if !are_alike(Tag::BitsPerSample) || !are_alike(Tag::SampleFormat) {
            return Err(unread("channels of different depths"));
        }
        let number = match (directory.number(Tag::SampleFormat).unwrap_or(1), bits) {
            (1 | 4, 1..=16 | 32 | 64) => Number::Unsigned,
            (2, 8 | 16 | 32 | 64) => Number::Signed,
            (3, 16 | 32 | 64) => Number::Float,
            (5 | 6, _) => return Err(unread("complex numbers")),
            _ => return Err(unread(&format!("samples of {bits} bits"))),
        };
        let bytes = pixels.saturating_mul(samples).saturating_mul(bits.div_ceil(8));
        check_bytes(bytes)?;
        let compression = Compression::of(&directory)?;
        let is_pictorial = matches!(compression, Compression::Jpeg | Compression::WebP);
        let predictor = match directory.number(Tag::Predictor).filter(|_| !is_pictorial).unwrap_or(1) {
            1 => Predictor::None,
            2 if bits.is_multiple_of(8) => Predictor::Horizontal,
            3 if number == Number::Float => Predictor::FloatingPoint,
            other => {
                return Err(error!("TIFF with predictor {other} at {bits} bits is not supported; save it without"));
            }
        };
        let is_fax = matches!(compression, Compression::Fax(_) | Compression::ModifiedHuffman);
        ensure!(!is_fax || (samples, bits) == (1, 1), "{}", damaged("fax compression has one bit for each pixel"));
        if is_pictorial && bits != 8 {
            return Err(unread(&format!("JPEG or WebP compression at {bits} bits")));
        }
        let is_planar = directory.number(Tag::PlanarConfiguration) == Some(PLANAR);
        Ok(Self {
            directory,
            width: width as usize,
            height: height as usize,
            samples: samples as usize,
            bits: bits as usize,
            number,
            compression,
            predictor,
            planes: if is_planar { samples as usize } else { 1 },
            shift: slice.saturating_mul(bytes),
        })
    }

    pub fn is_deep(&self) -> bool {
        self.bits > 8 || self.number == Number::Signed
    }

    /// What its samples take once they are unpacked.
    pub fn bytes(&self) -> u64 {
        (self.width * self.height * self.samples * self.bits.div_ceil(8)) as u64
    }

    /// The greatest unsigned value.
    pub fn top(&self) -> f32 {
        (u64::MAX >> (64 - self.bits)) as f32
    }

    /// Of one plane. A row ends on a whole byte.
    fn row_bytes(&self, pixels: usize) -> usize {
        (pixels as u64 * (self.samples / self.planes) as u64 * self.bits as u64).div_ceil(8) as usize
    }

    fn chunks(&self) -> Result<Vec<Chunk>> {
        let directory = &self.directory;
        let tile = directory.number(Tag::TileWidth).zip(directory.number(Tag::TileLength));
        let strip = (self.width as u64, directory.number(Tag::RowsPerStrip).unwrap_or(u64::MAX));
        let (width, height) = tile.unwrap_or(strip);
        let height = height.min(self.height as u64);
        ensure!(width > 0 && height > 0, "{}", damaged("its strips or tiles have no size"));
        check_bytes(width.saturating_mul(height).saturating_mul((self.samples * self.bits.div_ceil(8)) as u64))?;
        let [width, height] = [width as usize, height as usize];
        let is_aligned = width >= self.width || self.row_bytes(8 * width) == 8 * self.row_bytes(width);
        ensure!(is_aligned, "TIFF with tiles that end within a byte is not supported; save it in strips");

        let mut offsets = directory.numbers(Tag::TileOffsets).chain(directory.numbers(Tag::StripOffsets));
        let mut lens = directory.numbers(Tag::TileByteCounts).chain(directory.numbers(Tag::StripByteCounts));
        let chunk = |(plane, y, x): (usize, usize, usize)| {
            let area = Rect { x, y, width: width.min(self.width - x), height: height.min(self.height - y) };
            let offset = offsets.next().ok_or_else(|| damaged("strips or tiles are missing"))?;
            Ok(Chunk { plane, area, width, offset, len: lens.next().unwrap_or(u64::MAX) })
        };
        iproduct!(0..self.planes, (0..self.height).step_by(height), (0..self.width).step_by(width)).map(chunk).collect()
    }

    /// Where the file stores no pixels at all.
    pub fn left_out(&self) -> Result<Vec<Rect>> {
        Ok(self.chunks()?.into_iter().filter(Chunk::is_left_out).map(|chunk| chunk.area).collect())
    }

    /// All samples of each pixel. Unsigned ones of up to 16 bits stay whole numbers, and all others become floats.
    pub fn read(&self) -> Result<Picture> {
        let samples = match (self.number, self.bits) {
            (Number::Unsigned, 8) => Samples::U8(self.values()?),
            (Number::Unsigned, 16) => Samples::U16(self.values()?),
            (Number::Unsigned, ..8) => Samples::U8(self.unpacked()?.into_iter().map(|value| value as u8).collect()),
            (Number::Unsigned, ..16) => Samples::U16(self.unpacked()?),
            (Number::Unsigned, 32) => self.floats(|value: u32| value as f32)?,
            (Number::Unsigned, _) => self.floats(|value: u64| value as f32)?,
            (Number::Signed, 8) => self.floats(|value: u8| value.cast_signed().into())?,
            (Number::Signed, 16) => self.floats(|value: u16| value.cast_signed().into())?,
            (Number::Signed, 32) => self.floats(|value: u32| value.cast_signed() as f32)?,
            (Number::Signed, _) => self.floats(|value: u64| value.cast_signed() as f32)?,
            (Number::Float, 16) => self.floats(|value| half::f16::from_bits(value).to_f32())?,
            (Number::Float, 32) => self.floats(f32::from_bits)?,
            (Number::Float, _) => self.floats(|value| f64::from_bits(value) as f32)?,
        };
        Ok(Picture::of_channels(self.width, self.height, self.samples, samples))
    }

    fn floats<T: bytemuck::Pod>(&self, convert: impl Fn(T) -> f32) -> Result<Samples> {
        Ok(Samples::F32(self.values()?.into_iter().map(convert).collect()))
    }

    fn values<T: bytemuck::Pod>(&self) -> Result<Vec<T>> {
        let chunks = self.chunks()?;
        let mut values = bytemuck::zeroed_vec(self.width * self.height * self.samples);
        self.gather(&chunks, bytemuck::cast_slice_mut(&mut values))?;
        Ok(self.interleaved(values))
    }

    fn unpacked(&self) -> Result<Vec<u16>> {
        let chunks = self.chunks()?;
        let stride = self.row_bytes(self.width);
        let mut packed = vec![0; stride * self.height * self.planes];
        self.gather(&chunks, &mut packed)?;
        let per_row = self.width * self.samples / self.planes;
        Ok(self.interleaved(packed.chunks(stride).flat_map(|row| unpack_bits(row, self.bits).take(per_row)).collect()))
    }

    fn interleaved<T: Copy>(&self, values: Vec<T>) -> Vec<T> {
        if self.planes == 1 {
            return values;
        }
        let mut pixels = vec![values[0]; values.len()];
        for (plane, own) in values.chunks(self.width * self.height).enumerate() {
            pixels[plane..].iter_mut().step_by(self.planes).zip(own).for_each(|(sample, &value)| *sample = value);
        }
        pixels
    }

    /// Fills `out` with the rows of one plane after another.
    fn gather(&self, chunks: &[Chunk], out: &mut [u8]) -> Result<()> {
        let stride = self.row_bytes(self.width);
        let mut tile = Vec::new();
        for chunk in chunks.iter().filter(|chunk| !chunk.is_left_out()) {
            let Rect { x, y, width, height } = chunk.area;
            let rows = &mut out[(chunk.plane * self.height + y) * stride..][..height * stride];
            if chunk.width == self.width {
                self.expand(chunk, rows)?;
                continue;
            }
            let tile_stride = self.row_bytes(chunk.width);
            tile.resize(height * tile_stride, 0);
            self.expand(chunk, &mut tile)?;
            let len = self.row_bytes(width);
            for (row, own) in rows.chunks_exact_mut(stride).zip(tile.chunks_exact(tile_stride)) {
                row[self.row_bytes(x)..][..len].copy_from_slice(&own[..len]);
            }
        }
        Ok(())
    }

    fn expand(&self, chunk: &Chunk, out: &mut [u8]) -> Result<()> {
        let file = self.directory.file;
        let offset = chunk.offset.saturating_add(self.shift);
        // Some programs state the length of plain rows wrongly.
        let len = if self.compression == Compression::None { out.len() as u64 } else { chunk.len };
        let stored = file.bytes(offset, len.min((file.0.len() as u64).saturating_sub(offset)));
        let shape = ChunkShape { width: chunk.width, rows: chunk.area.height, samples: self.samples / self.planes };
        self.compression.expand(&self.directory, stored.unwrap_or_default(), shape, out)?;
        for row in out.chunks_exact_mut(self.row_bytes(chunk.width)) {
            match self.bits {
                8 => self.restore::<1>(row),
                16 => self.restore::<2>(row),
                32 => self.restore::<4>(row),
                64 => self.restore::<8>(row),
                _ => {}
            }
        }
        Ok(())
    }

    /// Brings a row of values of `N` bytes to this machine's order, and undoes the predictor.
    fn restore<const N: usize>(&self, row: &mut [u8]) {
        let step = self.samples / self.planes;
        if self.predictor == Predictor::FloatingPoint {
            // The highest bytes of all values come first, and each byte is a difference.
            let mut bytes = row.to_vec();
            accumulate::<1>(bytes.as_chunks_mut().0, step);
            let count = row.len() / N;
            for (at, value) in row.as_chunks_mut::<N>().0.iter_mut().enumerate() {
                *value = std::array::from_fn(|byte| bytes[(N - 1 - byte) * count + at]);
            }
            return;
        }
        let values = row.as_chunks_mut::<N>().0;
        // LERC has a byte order of its own.
        if self.directory.file.is_big_endian() && self.compression != Compression::Lerc {
            values.iter_mut().for_each(|value| value.reverse());
        }
        if self.predictor == Predictor::Horizontal {
            accumulate(values, step);
        }
    }
}

/// Adds to each whole number the one that is `step` before it.
fn accumulate<const N: usize>(values: &mut [[u8; N]], step: usize) {
    match step {
        1 => running_sums::<N, 1>(values),
        3 => running_sums::<N, 3>(values),
        4 => running_sums::<N, 4>(values),
        _ => (step..values.len()).for_each(|at| values[at] = sum(values[at], values[at - step])),
    }
}

/// The same for pixels of a fixed size, whose sums stay in registers.
fn running_sums<const N: usize, const SAMPLES: usize>(values: &mut [[u8; N]]) {
    let mut before = [[0; N]; SAMPLES];
    for pixel in values.as_chunks_mut::<SAMPLES>().0 {
        for sample in 0..SAMPLES {
            before[sample] = sum(before[sample], pixel[sample]);
        }
        *pixel = before;
    }
}

#[inline(always)]
fn sum<const N: usize>(mut first: [u8; N], second: [u8; N]) -> [u8; N] {
    let mut carry = 0;
    for byte in 0..N {
        let total = u16::from(first[byte]).wrapping_add(second[byte].into()).wrapping_add(carry);
        first[byte] = total as u8;
        carry = total >> 8;
    }
    first
}
