//! Centre-symmetric LBP (Heikkilä et al. 2006): bit p is 1 when neighbour p exceeds the one opposite by more than
//! the tolerance. Half the bits, and invariant to any rising linear change of grey.

use crate::features::Block;
use crate::features::band::{Band, SLACK};
use crate::features::family::{Constructor, Family, Input, Preset, Registration, RingTerm};
use crate::features::operator::{prepared, tolerance_in_levels};
use crate::features::ring::{ONE, Ring, Tap, blend, interleave_halves, weight_pair};
use crate::features::tally::Tally;
use crate::imaging::Levels;
use crate::labels::Cells;
use crate::math::Matrix;
use crate::{Result, ensure};
use fearless_simd::{Level, dispatch, prelude::*};
use fearless_simd_macros::simd;
use std::sync::Arc;

pub const FAMILY: Registration = Registration {
    names: &["cs"],
    version: 1,
    constructor: Constructor::OnRing(CentreSymmetric::of_term),
    presets: &[Preset { title: "Edges by direction", spec: "cs:8,1+8,2+8,4,1.5~2" }],
};

/// Their pairs fill the byte that a code has.
const MAX_POINTS: usize = 16;

#[derive(Debug)]
struct CentreSymmetric {
    ring: Ring,
    tolerance: f32,
}

impl CentreSymmetric {
    fn of_term(&RingTerm { ring, tolerance, .. }: &RingTerm) -> Result<Arc<dyn Family>> {
        ensure!(ring.points.is_multiple_of(2) && ring.points <= MAX_POINTS, "cs takes an even P up to {MAX_POINTS}");
        Ok(Arc::new(Self { ring, tolerance }))
    }
}

impl Family for CentreSymmetric {
    fn blocks(&self) -> Vec<Block> {
        vec![Block::histogram("centre-symmetric lbp", 1 << (self.ring.points / 2))]
    }

    fn extract(&self, input: &Input) -> Result<Matrix> {
        Ok(centre_symmetric(input.grey(), self.ring, self.tolerance, &input.cells))
    }

    fn needs_range(&self) -> bool {
        self.tolerance > 0.0
    }

    fn is_additive(&self) -> bool {
        true
    }
}

fn centre_symmetric(levels: &Levels, ring: Ring, tolerance: f32, cells: &Cells) -> Matrix {
    let levels = prepared(levels, ring);
    let mut tally = Tally::new(cells, 1 << (ring.points / 2), levels.holes.as_ref());
    let mut band = Band::new(levels.width, levels.height, ring.margin());
    let mut codes = Vec::new();
    let taps = ring.taps(0.0);
    let tolerance = i32::from(tolerance_in_levels(tolerance, &levels)) * ONE;
    for top in Band::tops(levels.height) {
        band.load(&levels, top);
        codes.resize(band.output_len() + SLACK, 0);
        dispatch!(Level::new(), simd => opposites(simd, &taps, &band, tolerance, &mut codes[..band.output_len()]));
        tally.add_bytes(&band, &codes);
    }
    tally.finish()
}

#[simd]
fn opposites<S: Simd>(simd: S, taps: &[Tap], band: &Band, tolerance: i32, out: &mut [u8]) {
    let lanes = S::u8s::LEN;
    let half = S::i16s::LEN;
    let mut sides = Vec::new();
    for tap in taps {
        let line = &band.values[tap.start(band)..];
        let [a, b, c, d] = tap.weights;
        sides.push(([line, &line[band.stride..]], [weight_pair(simd, a, b), weight_pair(simd, c, d)]));
    }
    let (near, far) = sides.split_at(taps.len() / 2);
    for (at, out) in (0..).step_by(lanes).zip(out.chunks_exact_mut(lanes)) {
        let mut code = S::i8s::splat(simd, 0);
        for (&(near, near_weights), &(far, far_weights)) in near.iter().zip(far).rev() {
            let [near, far] = [near, far].map(|lines| lines.map(|line| &line[at..][..lanes + 1]));
            let mut exceeds = [S::mask32s::splat(simd, false); 4];
            for (exceeds, start) in exceeds.iter_mut().zip([0, half, 1, half + 1]) {
                *exceeds =
                    (blend(simd, near, start, near_weights) - blend(simd, far, start, far_weights)).simd_gt(tolerance);
            }
            code = code + code - exceeds[0].narrow(exceeds[1]).narrow(exceeds[2].narrow(exceeds[3])).to_vector();
        }
        interleave_halves(simd, code).store_slice(out);
    }
}
