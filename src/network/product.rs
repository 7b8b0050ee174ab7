//! The integer product of two panels, which takes most of the network's time.

use super::panel::{LANES, Lanes, Pairs, Panel};
use fearless_simd::{Level, dispatch, f32x16, i16x32, i32x16, prelude::*};
use fearless_simd_macros::simd;

/// So many terms of both panels fit the nearest cache. They are summed exactly, and these sums as floats.
const TERMS_AT_ONCE: usize = 384;
/// No sum overflows while the limits of the two panels multiply to at most this.
pub const MAX_PRODUCT: i32 = i32::MAX / TERMS_AT_ONCE as i32;

/// Sets `out[row][lane]` to `bias[row]` plus the dot product of vector `row` of `left` and vector `lane` of `right`.
pub fn multiply(left: &Panel, right: &Panel, bias: &Lanes, out: &mut [Lanes; LANES]) {
    assert_eq!(left.pairs.len(), right.pairs.len(), "the sides of a product fit");
    dispatch!(Level::new(), simd => multiply_rows(simd, left, right, bias, out));
}

#[simd]
fn multiply_rows<S: Simd>(simd: S, left: &Panel, right: &Panel, bias: &Lanes, out: &mut [Lanes; LANES]) {
    // Eight of the machine's own vectors of sums hide the latency of adding, and leave registers for the factors.
    const MAX_ROWS: usize = 8;
    let together = MAX_ROWS * S::i32s::LEN / LANES;
    let scales = f32x16::from_slice(simd, &right.scales);
    let blocks = left.pairs.chunks(TERMS_AT_ONCE / 2).zip(right.pairs.chunks(TERMS_AT_ONCE / 2));
    for (block, (lefts, rights)) in blocks.enumerate() {
        for first in (0..LANES / together).map(|step| step * together) {
            let mut sums = [i32x16::splat(simd, 0); MAX_ROWS];
            for (Pairs(lefts), Pairs(rights)) in lefts.iter().zip(rights) {
                let rights: i16x32<S> = i32x16::from_slice(simd, rights).bitcast();
                for row in 0..together {
                    let left: i16x32<S> = i32x16::splat(simd, lefts[first + row]).bitcast();
                    sums[row] += rights.pairwise_dot_product(left);
                }
            }
            for row in 0..together {
                let at = first + row;
                let start = if block == 0 { f32x16::splat(simd, bias[at]) } else { f32x16::from_slice(simd, &out[at]) };
                out[at] = (start + sums[row].to_float::<f32x16<S>>() * scales * left.scales[at]).to_array();
            }
        }
    }
}
