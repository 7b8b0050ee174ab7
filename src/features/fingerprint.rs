//! What tells one specimen from another of its kind: where its specks lie, whatever the exposure.

use crate::imaging::{Picture, Plane, mirror};
use crate::math::{self, Random};
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use serde::{Deserialize, Serialize};

/// The side of the thumbnail, so that each of its rows is one word.
const SIDE: usize = u64::BITS as usize;
/// The side of the coarse thumbnail by which likely matches are found.
const COARSE_SIDE: usize = 8;
/// Detail is what differs from the mean of the pixels within this reach.
const REACH: isize = 3;
/// Each of three by three blocks finds its own shift of up to this many pixels, which allows for a slightly other
/// crop, zoom or turn.
const MAX_SHIFT: usize = 3;
const BLOCKS: usize = 3;
const BLOCK_SIDE: usize = (SIDE - 2 * MAX_SHIFT) / BLOCKS;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fingerprint {
    /// Of length one about a mean of zero, so that the distance between two follows their correlation.
    pub coarse: Vec<f32>,
    /// A bit for each pixel of the thumbnail: whether its detail is bright.
    signs: Vec<u64>,
}

impl Fingerprint {
    pub const COARSE_DIMS: usize = COARSE_SIDE * COARSE_SIDE;

    pub fn of(picture: &Picture) -> Self {
        // Sums of four keep detail that is fainter than one level.
        let thumbnail = picture.resized(2 * SIDE, 2 * SIDE).brightness().block_sums(2);
        // Filtering down and then across also removes straight edges and stripes, which all parts of a kind share.
        let detail = high_pass(&high_pass(&thumbnail));
        // Flat areas get bits by chance, so that a blank background is no likeness.
        let mut random = Random::new(xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&thumbnail.data)));
        let signs = |row: &[i32]| {
            let bits = |holds: fn(i32) -> bool| row.iter().fold(0, |word, &value| word << 1 | u64::from(holds(value)));
            bits(|value| value > 0) | (bits(|value| value == 0) & random.bits())
        };
        Self { coarse: coarse(&thumbnail), signs: detail.data.chunks(SIDE).map(signs).collect() }
    }

    /// The correlation of the two pictures' detail: 1 for copies, and about 0.13 by chance.
    pub fn similarity(&self, other: &Self) -> f32 {
        dispatch!(Level::new(), simd => median_correlation(simd, &self.signs, &other.signs, 0))
    }

    /// The same between different places of the two. It is as high only if the texture repeats itself, as a weave does.
    pub fn similarity_out_of_place(&self, other: &Self) -> f32 {
        let at = |offset| dispatch!(Level::new(), simd => median_correlation(simd, &self.signs, &other.signs, offset));
        (1..BLOCKS).map(at).fold(0.0, f32::max)
    }
}

fn coarse(thumbnail: &Plane<i32>) -> Vec<f32> {
    let sums = thumbnail.block_sums(SIDE / COARSE_SIDE).data;
    let mean = sums.iter().sum::<i32>() as f32 / sums.len() as f32;
    let centred: Vec<f32> = sums.iter().map(|&sum| sum as f32 - mean).collect();
    let length = centred.iter().map(|value| value * value).sum::<f32>().sqrt().max(1.0);
    centred.iter().map(|value| value / length).collect()
}

/// How far each value is above those over and under it, with rows and columns exchanged.
fn high_pass(plane: &Plane<i32>) -> Plane<i32> {
    let mut detail = Plane::filled(SIDE, SIDE, 0);
    for (y, dy) in itertools::iproduct!(0..SIDE, -REACH..=REACH) {
        let others = plane.row(mirror(y as isize + dy, SIDE));
        for (sum, own, other) in itertools::izip!(detail.row_mut(y), plane.row(y), others) {
            *sum += own - other;
        }
    }
    Plane::from_fn(SIDE, SIDE, |x, y| detail.at(y, x))
}

/// Compares each block with the other's block that lies `offset` blocks further down. By the median, a logo or a data
/// bar that both have does not count.
#[simd]
fn median_correlation<S: Simd>(_: S, own: &[u64], other: &[u64], offset: usize) -> f32 {
    const BLOCK_BITS: u64 = (1 << BLOCK_SIDE) - 1;
    let mut correlations = Vec::with_capacity(BLOCKS * BLOCKS);
    for band in 0..BLOCKS {
        let own_rows = &own[MAX_SHIFT + band * BLOCK_SIDE..][..BLOCK_SIDE];
        let mut fewest = [u32::MAX; BLOCKS];
        for down in 0..=2 * MAX_SHIFT {
            let other_rows = &other[down + (band + offset) % BLOCKS * BLOCK_SIDE..][..BLOCK_SIDE];
            for across in 0..=2 * MAX_SHIFT {
                let mut differing = [0; BLOCKS];
                for (own, other) in own_rows.iter().zip(other_rows) {
                    let bits = (own >> MAX_SHIFT) ^ (other >> across);
                    for (block, count) in differing.iter_mut().enumerate() {
                        *count += (bits >> (block * BLOCK_SIDE) & BLOCK_BITS).count_ones();
                    }
                }
                for (fewest, count) in fewest.iter_mut().zip(differing) {
                    *fewest = count.min(*fewest);
                }
            }
        }
        correlations.extend(fewest.map(|count| 1.0 - 2.0 * count as f32 / BLOCK_SIDE.pow(2) as f32));
    }
    math::quantile(correlations, 0.5).expect("there are blocks")
}
