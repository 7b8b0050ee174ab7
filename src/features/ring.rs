//! The circular LBP operator (Ojala et al. 2002): invariant to any monotonic change of grey.
//!
//! ```text
//!     3  2  1     Neighbour p lies at (x + R cos a, y - R sin a) with a = 2 pi p / P, interpolated bilinearly
//!     4  c  0     with 14-bit integer weights. Bit p is 1 when it is at least the centre c, so a flat area
//!     5  6  7     gives all ones, on every machine. Outside the image, pixels are mirrored.
//! ```

use super::band::{Band, SLACK};
use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;

/// The sum of a neighbour's four weights.
pub const ONE: i32 = 1 << 14;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ring {
    pub points: usize,
    pub radius: f32,
    /// The standard deviation of a Gaussian applied first, or zero.
    pub smoothing: f32,
}

/// One neighbour: the top left of the four pixels around it, and their weights row by row.
#[derive(Clone, Copy, Debug)]
pub struct Tap {
    pub dx: isize,
    pub dy: isize,
    pub weights: [i16; 4],
}

impl Tap {
    pub fn is_on_a_pixel(&self) -> bool {
        i32::from(self.weights[0]) == ONE
    }

    /// Where this neighbour of the band's first pixel is.
    pub fn start(&self, band: &Band) -> usize {
        band.origin.wrapping_add_signed(self.dy * band.stride as isize + self.dx)
    }
}

impl Ring {
    pub const fn new(points: usize, radius: f32) -> Self {
        Self { points, radius, smoothing: 0.0 }
    }

    pub fn margin(&self) -> usize {
        self.radius.ceil() as usize + 1
    }

    /// Where neighbour `p` lies. Rounding makes points on an axis exact, whatever the sine's last bit.
    pub fn offset(&self, p: f64) -> [f64; 2] {
        let (sin, cos) = (std::f64::consts::TAU * p / self.points as f64).sin_cos();
        [cos, -sin].map(|unit| (f64::from(self.radius) * unit * 1e6).round() / 1e6)
    }

    fn tap(&self, p: f64) -> Tap {
        let [x, y] = self.offset(p);
        let right = x - x.floor();
        let down = y - y.floor();
        let exact = [(1.0 - right) * (1.0 - down), right * (1.0 - down), (1.0 - right) * down, right * down];
        let mut weights = exact.map(|weight| (weight * f64::from(ONE)).round() as i16);
        let heaviest = (0..4).max_by_key(|&corner| weights[corner]).unwrap_or(0);
        weights[heaviest] += ONE as i16 - weights.iter().sum::<i16>();
        Tap { dx: x.floor() as isize, dy: y.floor() as isize, weights }
    }

    /// The neighbours, all moved on by `turn` of the step between two.
    pub(super) fn taps(&self, turn: f64) -> Vec<Tap> {
        (0..self.points).map(|p| self.tap(p as f64 + turn)).collect()
    }
}

/// Writes the codes of a band, eight neighbours to each buffer of `bytes`. A neighbour up to `tolerance` below the
/// centre still counts as at least it. Centres and neighbours may come from two channels.
pub fn codes(taps: &[Tap], centres: &Band, neighbours: &Band, tolerance: i16, bytes: &mut Vec<Vec<u8>>) {
    bytes.resize(taps.len().div_ceil(8), Vec::new());
    for (taps, out) in taps.chunks(8).zip(bytes) {
        out.resize(centres.output_len() + SLACK, 0);
        let out = &mut out[..centres.output_len()];
        dispatch!(Level::new(), simd => compare(simd, taps, centres, neighbours, tolerance, out));
    }
}

/// Two weights in turn, to multiply two neighbouring pixels and add them in one instruction.
#[inline(always)]
pub fn weight_pair<S: Simd>(simd: S, left: i16, right: i16) -> S::i16s {
    S::u32s::splat(simd, u32::from(left as u16) | u32::from(right as u16) << 16).bitcast()
}

/// Interpolates half a vector of pixels: every second one from `at` on.
#[inline(always)]
pub fn blend<S: Simd>(simd: S, lines: [&[i16]; 2], at: usize, weights: [S::i16s; 2]) -> S::i32s {
    let half = S::i16s::LEN;
    S::i16s::from_slice(simd, &lines[0][at..at + half]).pairwise_dot_product(weights[0])
        + S::i16s::from_slice(simd, &lines[1][at..at + half]).pairwise_dot_product(weights[1])
}

/// A whole vector of every second pixel, rounded down. That changes no comparison with a whole number.
#[inline(always)]
fn floored<S: Simd>(simd: S, lines: [&[i16]; 2], at: usize, weights: [S::i16s; 2]) -> S::i16s {
    (blend(simd, lines, at, weights) >> 14).saturating_narrow(blend(simd, lines, at + S::i16s::LEN, weights) >> 14)
}

/// From the even pixels followed by the odd ones, back to the order of the image.
#[inline(always)]
pub fn interleave_halves<S: Simd>(_: S, shuffled: S::i8s) -> S::u8s {
    let (even, odd) = shuffled.cast_unsigned().widen();
    (even | odd << 8).bitcast()
}

/// One byte vector's worth of centres, less the tolerance.
struct Centres<S: Simd> {
    in_order: [S::i16s; 2],
    even: S::i16s,
    odd: S::i16s,
}

impl<S: Simd> Centres<S> {
    #[inline(always)]
    fn load(simd: S, line: &[i16], tolerance: i16) -> Self {
        let half = S::i16s::LEN;
        let low = S::i16s::from_slice(simd, &line[..half]);
        let high = S::i16s::from_slice(simd, &line[half..2 * half]);
        let pairs: [S::i32s; 2] = [low.bitcast(), high.bitcast()];
        // Subtracting last also keeps LLVM from widening the comparisons to 32 bits, which is a third slower.
        Self {
            in_order: [low.saturating_sub(tolerance), high.saturating_sub(tolerance)],
            even: (pairs[0] << 16 >> 16).saturating_narrow(pairs[1] << 16 >> 16).saturating_sub(tolerance),
            odd: (pairs[0] >> 16).saturating_narrow(pairs[1] >> 16).saturating_sub(tolerance),
        }
    }

    /// All ones where the centre is above the line's pixel.
    #[inline(always)]
    fn above(&self, simd: S, line: &[i16]) -> S::i8s {
        let [low, high] = self.in_order;
        let half = S::i16s::LEN;
        let first = low.simd_gt(S::i16s::from_slice(simd, &line[..half]));
        first.narrow(high.simd_gt(S::i16s::from_slice(simd, &line[half..2 * half]))).to_vector()
    }

    /// The same for a neighbour between pixels, with the even pixels first and then the odd ones.
    #[inline(always)]
    fn above_blend(&self, simd: S, lines: [&[i16]; 2], weights: [S::i16s; 2]) -> S::i8s {
        let lines = [&lines[0][..S::u8s::LEN + 1], &lines[1][..S::u8s::LEN + 1]];
        let even = self.even.simd_gt(floored(simd, lines, 0, weights));
        even.narrow(self.odd.simd_gt(floored(simd, lines, 1, weights))).to_vector()
    }
}

#[simd]
fn compare<S: Simd>(simd: S, taps: &[Tap], centres: &Band, neighbours: &Band, tolerance: i16, out: &mut [u8]) {
    let mut direct = Vec::new();
    let mut blended = Vec::new();
    for (p, tap) in taps.iter().enumerate() {
        let bit = S::u8s::splat(simd, 1 << p).cast_signed();
        let [a, b, c, d] = tap.weights;
        let line = &neighbours.values[tap.start(neighbours)..];
        if tap.is_on_a_pixel() {
            direct.push((line, bit));
        } else {
            blended.push((line, &line[neighbours.stride..], [weight_pair(simd, a, b), weight_pair(simd, c, d)], bit));
        }
    }
    let used = S::u8s::splat(simd, (0xFF_u16 >> (8 - taps.len())) as u8);
    let lanes = S::u8s::LEN;
    let none = S::i8s::splat(simd, 0);
    // Two vectors at a time share each neighbour's weights and bounds. A third would not fit in sixteen registers.
    for (at, out) in (0..).step_by(2 * lanes).zip(out.chunks_exact_mut(2 * lanes)) {
        let line = &centres.values[centres.origin + at..][..2 * lanes];
        let left = Centres::load(simd, line, tolerance);
        let right = Centres::load(simd, &line[lanes..], tolerance);
        let mut below = [none; 2];
        for &(upper, lower, weights, bit) in &blended {
            below[0] |= left.above_blend(simd, [&upper[at..], &lower[at..]], weights) & bit;
            below[1] |= right.above_blend(simd, [&upper[at + lanes..], &lower[at + lanes..]], weights) & bit;
        }
        below = [interleave_halves(simd, below[0]).cast_signed(), interleave_halves(simd, below[1]).cast_signed()];
        for &(line, bit) in &direct {
            let line = &line[at..][..2 * lanes];
            below[0] |= left.above(simd, line) & bit;
            below[1] |= right.above(simd, &line[lanes..]) & bit;
        }
        (below[0].cast_unsigned() ^ used).store_slice(&mut out[..lanes]);
        (below[1].cast_unsigned() ^ used).store_slice(&mut out[lanes..]);
    }
}
