//! From an LBP code to its histogram bin, in the bin order of scikit-image.

use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use serde_with::{DeserializeFromStr, SerializeDisplay};
use strum::{Display, EnumString, VariantArray};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[derive(Display, EnumString, VariantArray, SerializeDisplay, DeserializeFromStr)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
#[strum(parse_err_ty = crate::Error, parse_err_fn = crate::Error::unknown_name::<Self>)]
pub enum Mapping {
    /// Every code is a bin.
    Raw,
    /// A code and its rotations share a bin.
    #[strum(serialize = "ri")]
    RotationInvariant,
    /// A bin for each code with at most two changes between 0 and 1, and one for the rest.
    #[strum(serialize = "u2")]
    Uniform,
    /// Uniform codes by their number of ones, then one bin for the rest.
    #[strum(serialize = "riu2")]
    RotationInvariantUniform,
}

fn rotated(code: u32, points: usize) -> u32 {
    (code << 1 | code >> (points - 1)) & (u32::MAX >> (32 - points))
}

fn least_rotation(code: u32, points: usize) -> u32 {
    std::iter::successors(Some(code), |&code| Some(rotated(code, points))).take(points).fold(code, u32::min)
}

impl Mapping {
    /// Beyond this, the histogram would have more bins than any patch has pixels.
    pub fn max_points(self) -> usize {
        match self {
            Self::Raw => 8,
            Self::RotationInvariant => 16,
            Self::Uniform | Self::RotationInvariantUniform => 32,
        }
    }

    pub fn bins(self, points: usize) -> usize {
        match self {
            Self::Raw => 1 << points,
            // Burnside's count of necklaces.
            Self::RotationInvariant => (1..=points).map(|turn| 1_usize << gcd(turn, points)).sum::<usize>() / points,
            Self::Uniform => points * (points - 1) + 3,
            Self::RotationInvariantUniform => points + 2,
        }
    }
}

fn gcd(a: usize, b: usize) -> usize {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// A mapping made ready for one number of neighbours.
pub struct Mapper {
    mapping: Mapping,
    points: usize,
    /// The bin of every code, where codes are few enough to list.
    table: Vec<u16>,
}

impl Mapper {
    pub fn new(mapping: Mapping, points: usize) -> Self {
        let mut mapper = Self { mapping, points, table: Vec::new() };
        if mapping == Mapping::RotationInvariant {
            let mut next = 0..;
            for code in 0..1 << points {
                let known = mapper.table.get(least_rotation(code, points) as usize).copied();
                mapper.table.push(known.or_else(|| next.next()).unwrap_or(0));
            }
        } else if points <= 8 {
            mapper.table = (0..1 << points).map(|code| mapper.bin(code)).collect();
        }
        mapper
    }

    pub fn table(&self) -> &[u16] {
        &self.table
    }

    #[inline]
    pub fn bin(&self, code: u32) -> u16 {
        let points = self.points as u32;
        // A uniform code has at most one run of ones, and this marks where each run starts.
        let starts = code & !rotated(code, self.points);
        let ones = code.count_ones();
        let is_uniform = starts & starts.wrapping_sub(1) == 0;
        (match self.mapping {
            Mapping::Raw => code,
            Mapping::RotationInvariant => self.table[code as usize].into(),
            Mapping::RotationInvariantUniform if is_uniform => ones,
            Mapping::RotationInvariantUniform => points + 1,
            Mapping::Uniform => {
                let turn = if starts & 1 == 1 { 0 } else { points.wrapping_sub(starts.trailing_zeros()) };
                let of_run = (ones.wrapping_sub(1).wrapping_mul(points)).wrapping_add(turn).wrapping_add(1);
                let of_uniform = if starts == 0 { (code & 1) * (points * (points - 1) + 1) } else { of_run };
                if is_uniform { of_uniform } else { points * (points - 1) + 2 }
            }
        }) as u16
    }

    /// The bin of each pixel, from its code in `bytes`, the lowest eight bits first.
    pub fn map(&self, bytes: &[Vec<u8>], out: &mut Vec<u16>) {
        out.clear();
        let byte = |index: usize, pixel: usize| u32::from(bytes[index][pixel]) << (8 * index);
        let pixels = 0..bytes[0].len();
        match bytes.len() {
            1 => out.extend(bytes[0].iter().map(|&code| self.table[usize::from(code)])),
            2 => out.extend(pixels.map(|pixel| self.bin(byte(0, pixel) | byte(1, pixel)))),
            3 => out.extend(pixels.map(|pixel| self.bin(byte(0, pixel) | byte(1, pixel) | byte(2, pixel)))),
            _ => out.extend(pixels.map(|pixel| self.bin((0..4).map(|index| byte(index, pixel)).sum()))),
        }
    }
}

/// The `riu2` bin of each pixel, from its code in `bytes`.
pub fn count_uniform_ones(points: usize, bytes: &[Vec<u8>], out: &mut Vec<u8>) {
    out.resize(bytes[0].len(), 0);
    dispatch!(Level::new(), simd => uniform_ones(simd, points, bytes, out));
}

#[simd]
fn uniform_ones<S: Simd>(simd: S, points: usize, bytes: &[Vec<u8>], out: &mut [u8]) {
    let lanes = S::u8s::LEN;
    let last_bit = S::u8s::splat(simd, 1 << ((points - 1) % 8));
    let zero = S::u8s::splat(simd, 0);
    let rest = S::u8s::splat(simd, points as u8 + 1);
    for (at, out) in (0..).step_by(lanes).zip(out.chunks_exact_mut(lanes)) {
        let last = S::u8s::from_slice(simd, &bytes[bytes.len() - 1][at..][..lanes]);
        // Minus one where the bit before this byte's first is set.
        let mut carry = (last & last_bit).simd_eq(last_bit).to_vector().cast_unsigned();
        let mut ones = zero;
        let mut runs = zero;
        for byte in bytes {
            let code = S::u8s::from_slice(simd, &byte[at..][..lanes]);
            ones += code.count_ones();
            runs += (code & !(code + code - carry)).count_ones();
            carry = code.cast_signed().simd_lt(0).to_vector().cast_unsigned();
        }
        runs.cast_signed().simd_gt(1).select(rest, ones).store_slice(out);
    }
}
