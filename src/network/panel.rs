//! Sixteen vectors side by side, as floats and as 16-bit integers.
//!
//! Each token has a lane to itself, so nothing is ever summed across lanes, and the width of the machine's vectors
//! cannot change a result.

use fearless_simd::{Level, dispatch, f32x16, i16x32, i32x16, prelude::*};
use fearless_simd_macros::simd;

pub const LANES: usize = 16;
/// So many pairs of two panels fit the nearest cache. Their products are summed exactly, and these sums as floats.
pub(super) const PAIRS_AT_ONCE: usize = 192;
/// Adding this leaves the nearest integer in the low bits of the float.
pub(super) const ROUNDER: f32 = 12_582_912.0;
/// Keeps the scale of a vector of zeros, and products of two scales, clear of slow subnormal numbers.
const MIN_PEAK: f32 = 1e-12;

/// One term of each of the vectors. It fills a cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Lanes(pub [f32; LANES]);

impl Lanes {
    pub const ZERO: Self = Self([0.0; LANES]);

    #[inline(always)]
    pub(super) fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }
}

/// Two successive terms of each of the vectors, in the low and the high half.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(super) struct Pairs(pub [i32; LANES]);

impl Pairs {
    #[inline(always)]
    pub fn load<S: Simd>(&self, simd: S) -> i16x32<S> {
        i32x16::load_array_ref(simd, &self.0).bitcast()
    }

    /// The pair of one vector in every lane.
    #[inline(always)]
    pub fn splat<S: Simd>(&self, simd: S, lane: usize) -> i16x32<S> {
        i32x16::splat(simd, self.0[lane]).bitcast()
    }
}

/// The vectors as integers, each with the scale that restores it.
pub struct Panel {
    /// An even number.
    pub(super) pairs: Vec<Pairs>,
    /// For each [`PAIRS_AT_ONCE`], minus the sum of every first pair times the second: see [`super::product`].
    /// Empty unless [`has_surpluses`].
    pub(super) surpluses: Vec<[i32; LANES]>,
    pub(super) scales: Lanes,
}

impl Panel {
    /// Rounds each vector so that its greatest magnitude becomes `limit`.
    pub fn new(terms: &[Lanes], limit: i16) -> Self {
        dispatch!(Level::new(), simd => round(simd, terms, limit))
    }

    /// The values that one vector stands for, and zeros up to a multiple of four.
    pub fn vector(&self, lane: usize) -> impl Iterator<Item = f32> {
        let integers = self.pairs.iter().flat_map(move |Pairs(pairs)| [pairs[lane] as i16, (pairs[lane] >> 16) as i16]);
        integers.map(move |integer| f32::from(integer) * self.scales.0[lane])
    }

    /// Like [`Panel::new`], for a caller that has the greatest magnitudes at hand.
    #[inline(always)]
    pub(super) fn with_peaks<S: Simd>(terms: &[Lanes], peaks: f32x16<S>, limit: i16) -> Self {
        let simd = peaks.simd;
        let scales = greater(peaks, f32x16::splat(simd, MIN_PEAK)) / f32::from(limit);
        let gains = scales.recip();
        let mut pairs = Vec::with_capacity(2 * terms.len().div_ceil(4));
        for two in terms.chunks(2) {
            pairs.push(pack(two[0].load(simd) * gains, two.get(1).unwrap_or(&Lanes::ZERO).load(simd) * gains));
        }
        Self::from_pairs(pairs, scales)
    }

    #[inline(always)]
    pub(super) fn from_pairs<S: Simd>(mut pairs: Vec<Pairs>, scales: f32x16<S>) -> Self {
        let simd = scales.simd;
        pairs.resize(pairs.len().next_multiple_of(2), Pairs([0; LANES]));
        let mut surpluses = Vec::new();
        if has_surpluses::<S>() {
            for block in pairs.chunks(PAIRS_AT_ONCE) {
                let mut sum = i32x16::splat(simd, 0);
                for [first, second] in block.as_chunks().0 {
                    sum -= first.load(simd).pairwise_dot_product(second.load(simd));
                }
                surpluses.push(sum.to_array());
            }
        }
        Self { pairs, surpluses, scales: Lanes(scales.to_array()) }
    }
}

/// Only AVX2 gains by Winograd's product. Browsers lack the registers, and AVX-512 multiplies and adds in one step.
#[inline(always)]
pub(super) fn has_surpluses<S: Simd>() -> bool {
    S::i32s::LEN == 8
}

#[simd]
fn round<S: Simd>(simd: S, terms: &[Lanes], limit: i16) -> Panel {
    let mut peaks = f32x16::splat(simd, 0.0);
    for term in terms {
        peaks = greater(peaks, term.load(simd).abs());
    }
    Panel::with_peaks(terms, peaks, limit)
}

/// Lays at most [`LANES`] rows of `len` values side by side. Spare lanes are zero.
pub fn side_by_side(rows: &[f32], len: usize) -> Vec<Lanes> {
    let mut terms = vec![Lanes::ZERO; len];
    for (lane, row) in (0..LANES).zip(rows.chunks_exact(len)) {
        for (term, &value) in terms.iter_mut().zip(row) {
            term.0[lane] = value;
        }
    }
    terms
}

pub fn add(terms: &mut [Lanes], changes: &[Lanes]) {
    dispatch!(Level::new(), simd => add_lanes(simd, terms, changes));
}

#[simd]
fn add_lanes<S: Simd>(simd: S, terms: &mut [Lanes], changes: &[Lanes]) {
    for (term, change) in terms.iter_mut().zip(changes) {
        term.0 = (term.load(simd) + change.load(simd)).to_array();
    }
}

/// A browser's own maximum minds NaN and the sign of zero, and takes several times as long. This is one step.
#[inline(always)]
pub(super) fn greater<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
    if !cfg!(target_arch = "wasm32") {
        return a.max(b);
    }
    let mut lanes = a.to_array();
    for (a, &b) in lanes.iter_mut().zip(b.as_array()) {
        *a = if *a < b { b } else { *a };
    }
    f32x16::load_array(a.simd, lanes)
}

/// Rounds two terms, which must fit 16 bits.
#[inline(always)]
pub(super) fn pack<S: Simd>(low: f32x16<S>, high: f32x16<S>) -> Pairs {
    let low: i32x16<S> = (low + ROUNDER).bitcast();
    let high: i32x16<S> = (high + ROUNDER).bitcast();
    Pairs((low & 0xffff | high << 16).to_array())
}
