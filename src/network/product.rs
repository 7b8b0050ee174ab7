//! The integer product of two panels, which takes most of the network's time.
//!
//! With AVX2 it is Winograd's inner product: `a*b + c*d` is `(a + d) * (c + b)` less the surpluses `a*c` and `b*d`,
//! which each panel sums once for itself. That trades half of the multiplications for additions, which have more units
//! to run on. The sums may wrap on the way, and still end as the plain ones do.

#![expect(clippy::needless_range_loop, reason = "an array of vectors stays in registers only if it is indexed")]

use super::panel::{LANES, Lanes, PAIRS_AT_ONCE, Pairs, Panel, has_surpluses};
use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*};
use fearless_simd_macros::simd;

/// Whether panels of at most so many `terms`, rounded to these limits, have an exact product.
pub const fn can_multiply(left: i16, right: i16, terms: usize) -> bool {
    let terms = if terms < 2 * PAIRS_AT_ONCE { terms } else { 2 * PAIRS_AT_ONCE };
    left.checked_add(right).is_some() && (left as i32 * right as i32).checked_mul(terms as i32).is_some()
}

/// Sets lane `j` of `out[i]` to lane `i` of `bias` plus the dot product of vector `i` of `left` and `j` of `right`.
///
/// Only the first `rows` vectors of `left` count, and the rest of `out` may be left as it was.
pub fn multiply(left: &Panel, rows: usize, right: &Panel, bias: &Lanes, out: &mut [Lanes; LANES]) {
    assert_eq!(left.pairs.len(), right.pairs.len(), "the sides of a product fit");
    dispatch!(Level::new(), simd => multiply_rows(simd, left, rows, right, bias, out));
}

#[simd]
fn multiply_rows<S: Simd>(simd: S, left: &Panel, rows: usize, right: &Panel, bias: &Lanes, out: &mut [Lanes; LANES]) {
    let together = rows_together::<S>();
    for (block, lefts) in left.pairs.chunks(PAIRS_AT_ONCE).enumerate() {
        let rights = &right.pairs[block * PAIRS_AT_ONCE..][..lefts.len()];
        // The fixed bound keeps checks of the index out of the innermost loop.
        for first in (0..LANES / together).map(|step| step * together).take_while(|&first| first < rows) {
            let mut sums = [i32x16::splat(simd, 0); LANES];
            if has_surpluses::<S>() {
                for row in 0..together {
                    sums[row] =
                        i32x16::load_array_ref(simd, &right.surpluses[block]) + left.surpluses[block][first + row];
                }
                add_by_winograd(simd, lefts, rights, first, &mut sums);
            } else {
                add_plainly(simd, lefts, rights, first, &mut sums);
            }
            for row in 0..together {
                let at = first + row;
                let start = if block == 0 { f32x16::splat(simd, bias.0[at]) } else { out[at].load(simd) };
                let products = sums[row].to_float::<f32x16<S>>() * right.scales.load(simd) * left.scales.0[at];
                out[at].0 = (start + products).to_array();
            }
        }
    }
}

/// Eight of the machine's own vectors of sums hide the latency of adding, and leave registers for the factors.
/// AVX-512 has twice the registers, and multiplies and adds in one longer step.
#[inline(always)]
fn rows_together<S: Simd>() -> usize {
    if S::i32s::LEN == LANES { LANES } else { 8 * S::i32s::LEN / LANES }
}

#[inline(always)]
fn add_plainly<S: Simd>(simd: S, lefts: &[Pairs], rights: &[Pairs], first: usize, sums: &mut [i32x16<S>; LANES]) {
    for (a, b) in lefts.iter().zip(rights) {
        let b = b.load(simd);
        for row in 0..rows_together::<S>() {
            sums[row] += b.pairwise_dot_product(a.splat(simd, first + row));
        }
    }
}

#[inline(always)]
fn add_by_winograd<S: Simd>(simd: S, lefts: &[Pairs], rights: &[Pairs], first: usize, sums: &mut [i32x16<S>; LANES]) {
    for ([a, c], [b, d]) in lefts.as_chunks().0.iter().zip(rights.as_chunks().0) {
        let b = b.load(simd);
        let d = d.load(simd);
        for row in 0..rows_together::<S>() {
            sums[row] += (a.splat(simd, first + row) + d).pairwise_dot_product(c.splat(simd, first + row) + b);
        }
    }
}
