//! Sixteen vectors side by side, as floats and as 16-bit integers.
//!
//! Each token has a lane to itself, so nothing is ever summed across lanes, and the width of the machine's vectors
//! cannot change a result.

use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*};
use fearless_simd_macros::simd;

pub const LANES: usize = 16;
/// Adding this leaves the nearest integer in the low bits of the float.
pub(super) const ROUNDER: f32 = 12_582_912.0;
/// Keeps the scale of a vector of zeros, and products of two scales, clear of slow subnormal numbers.
const MIN_PEAK: f32 = 1e-12;

/// One term of each of the vectors.
pub type Lanes = [f32; LANES];

/// Two successive terms of each of the vectors, in the low and the high half. It fills one cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(super) struct Pairs(pub [i32; LANES]);

/// The vectors as integers, each with the scale that restores it.
pub struct Panel {
    pub(super) pairs: Vec<Pairs>,
    pub(super) scales: Lanes,
}

impl Panel {
    /// Rounds each vector so that its greatest magnitude becomes `limit`.
    pub fn new(terms: &[Lanes], limit: i16) -> Self {
        let mut panel = Self::zeros(terms.len());
        dispatch!(Level::new(), simd => round(simd, terms, limit.into(), &mut panel));
        panel
    }

    pub(super) fn zeros(terms: usize) -> Self {
        Self { pairs: vec![Pairs::default(); terms.div_ceil(2)], scales: [0.0; LANES] }
    }
}

/// Lays at most [`LANES`] rows of `len` values side by side. Spare lanes are zero.
pub fn side_by_side(rows: &[f32], len: usize) -> Vec<Lanes> {
    let mut terms = vec![[0.0; LANES]; len];
    for (lane, row) in (0..LANES).zip(rows.chunks_exact(len)) {
        for (term, &value) in terms.iter_mut().zip(row) {
            term[lane] = value;
        }
    }
    terms
}

/// A browser's own maximum minds NaN and the sign of zero, and takes several times as long as this.
#[inline(always)]
pub(super) fn greater<S: Simd>(a: f32x16<S>, b: f32x16<S>) -> f32x16<S> {
    a.simd_lt(b).select(b, a)
}

/// Rounds two terms, which must fit 16 bits.
#[inline(always)]
pub(super) fn pack<S: Simd>(low: f32x16<S>, high: f32x16<S>) -> Pairs {
    let low: i32x16<S> = (low + ROUNDER).bitcast();
    let high: i32x16<S> = (high + ROUNDER).bitcast();
    Pairs((low & 0xffff | high << 16).to_array())
}

#[simd]
fn round<S: Simd>(simd: S, terms: &[Lanes], limit: f32, panel: &mut Panel) {
    let mut peaks = f32x16::splat(simd, MIN_PEAK);
    for term in terms {
        peaks = greater(peaks, f32x16::from_slice(simd, term).abs());
    }
    panel.scales = (peaks / limit).to_array();
    let gains = f32x16::splat(simd, limit) / peaks;
    for (pairs, two) in panel.pairs.iter_mut().zip(terms.chunks(2)) {
        let high = two.get(1).unwrap_or(&[0.0; LANES]);
        *pairs = pack(f32x16::from_slice(simd, &two[0]) * gains, f32x16::from_slice(simd, high) * gains);
    }
}
