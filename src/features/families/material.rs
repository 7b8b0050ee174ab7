//! The default features for whole images: completed LBP on five rings of a small pyramid, with how directed, how
//! peaked and how contrasty each scale is, and hue. Invariant to rotation and to dimmer light.

use crate::Result;
use crate::features::completed::{self, Completed, JOINT_BINS, LAPLACIAN_BINS};
use crate::features::family::{Constructor, Family, Input, Registration};
use crate::features::smooth::ROUNDER;
use crate::features::{Block, Kind, Ring, Role};
use crate::imaging::{IntensityRange, Levels, Picture, Plane, mirror};
use crate::labels::Cells;
use crate::math::{self, Matrix};
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;
use std::sync::Arc;

pub const FAMILY: Registration = Registration {
    names: &["material"],
    version: 1,
    constructor: Constructor::Plain(|| Arc::new(Material)),
    presets: &[],
};

#[derive(Debug)]
struct Material;

/// Twelve bits: the sum of eight differences, or of a 3x3 binomial, then fits sixteen.
const TOP: f32 = 4080.0;
/// Eight directions have no further distinct Fourier magnitudes.
const HARMONICS: usize = 4;
/// Uniform codes with one to seven ones have a direction.
const DIRECTED_RUNS: usize = 7;
const RING_DIMS: usize = JOINT_BINS + DIRECTED_RUNS * HARMONICS + LAPLACIAN_BINS + 1;
// What each part counts for in a distance, beside the joint histogram's 1.
const DIRECTION_WEIGHT: f32 = 0.75;
const LAPLACIAN_WEIGHT: f32 = 2.0;
const CONTRAST_WEIGHT: f32 = 0.25;
const HUE_WEIGHT: f32 = 0.5;

const HUE_SHARES: [f32; 3] = [0.1, 0.5, 0.9];
const HUE_DIMS: usize = 2 * HUE_SHARES.len();
/// Hue is taken from a cell at about this many pixels on a side, which is plenty for three centiles.
const HUE_SIDE: usize = 32;
/// Added to each channel, so that the ratio of two dark ones stays near one.
const HUE_OFFSET: f32 = 4.0;

/// Eight neighbours are blind only to eighths of a turn, so training also sees each image at half a step.
const AUGMENTED_TURN: f64 = 0.5;

struct PyramidRing {
    /// Level 0 is at full size, and the others are at half size.
    level: usize,
    /// In the pixels of that level.
    radius: f32,
    weight: f32,
}

const RINGS: [PyramidRing; 5] = [
    PyramidRing { level: 0, radius: 1.0, weight: 1.0 },
    PyramidRing { level: 0, radius: 2.0, weight: 1.0 },
    PyramidRing { level: 1, radius: 1.5, weight: 0.7 },
    PyramidRing { level: 2, radius: 2.5, weight: 0.7 },
    PyramidRing { level: 3, radius: 4.0, weight: 0.7 },
];

impl Family for Material {
    fn blocks(&self) -> Vec<Block> {
        let mut blocks = vec![Block::new("ring", RING_DIMS, Kind::Signed, Role::Texture); RINGS.len()];
        blocks.push(Block { is_tentative: true, ..Block::new("hue", HUE_DIMS, Kind::Signed, Role::Colour) });
        blocks
    }

    fn extract(&self, input: &Input) -> Result<Matrix> {
        let [rows] = describe(input, [0.0]);
        Ok(rows)
    }

    fn needs_range(&self) -> bool {
        true
    }

    fn is_additive(&self) -> bool {
        false
    }

    fn has_augmentation(&self) -> bool {
        true
    }

    fn extract_augmented(&self, input: &Input) -> Result<[Matrix; 2]> {
        Ok(describe(input, [0.0, AUGMENTED_TURN]))
    }
}

/// The rows for each of the `turns`, which move the rings' neighbours on by that share of a step.
fn describe<const TURNS: usize>(input: &Input, turns: [f64; TURNS]) -> [Matrix; TURNS] {
    let Input { picture, cells, .. } = input;
    let pyramid = pyramid(input.grey());
    let halved = cells.rescaled((picture.width, picture.height), (pyramid[1].width, pyramid[1].height), 1.0);
    let hue = hue(&input.colours(), input.range, cells);
    turns.map(|turn| {
        let mut parts = Vec::new();
        for ring in &RINGS {
            let levels = &pyramid[ring.level];
            let cells = if ring.level == 0 { cells } else { &halved };
            let measured = completed::measure(levels, Ring::new(8, ring.radius), turn, cells);
            parts.push(summarise(&measured, levels) * ring.weight);
        }
        parts.push(hue.clone());
        math::join(&parts)
    })
}

fn summarise(measured: &Completed, levels: &Levels) -> Matrix {
    let brightness = (measured.mean_level - levels.black).max(0.0);
    // About one level is added above and below, so that a flat or a black image has a finite logarithm.
    let unit = (TOP - levels.black).max(TOP) / TOP;
    let contrast =
        CONTRAST_WEIGHT * ((measured.mean_size + unit.min(1.0 + measured.mean_size)) / (brightness + unit)).ln();
    let mut values = Vec::with_capacity(measured.joint.nrows() * RING_DIMS);
    for (joint, signs, laplacian) in
        itertools::izip!(math::rows(&measured.joint), math::rows(&measured.signs), math::rows(&measured.laplacian))
    {
        values.extend(joint.iter().map(|share| share.sqrt()));
        // Turning the image shifts each run of eight bins round, which leaves its Fourier magnitudes alone.
        for directions in signs[1..][..8 * DIRECTED_RUNS].as_chunks::<8>().0 {
            let roots = directions.map(f32::sqrt);
            values.extend((1..=HARMONICS).map(|harmonic| DIRECTION_WEIGHT * fourier_magnitude(&roots, harmonic)));
        }
        values.extend(laplacian.iter().map(|share| LAPLACIAN_WEIGHT * share.sqrt()));
        values.push(contrast);
    }
    math::matrix(values, RING_DIMS)
}

fn fourier_magnitude(values: &[f32; 8], harmonic: usize) -> f32 {
    const HALF: f32 = std::f32::consts::FRAC_1_SQRT_2;
    const COSINES: [f32; 8] = [1.0, HALF, 0.0, -HALF, -1.0, -HALF, 0.0, HALF];
    let part = |shift: usize| (0..8).map(|at| values[at] * COSINES[(at * harmonic + shift) % 8]).sum::<f32>();
    (part(0).powi(2) + part(2).powi(2)).sqrt()
}

fn pyramid(grey: &Levels) -> [Levels<'static>; 4] {
    let (low, high) = grey.robust_extent();
    let gain = TOP / (f32::from(high) - f32::from(low)).max(1.0);
    let [fine, first, second, third] = dispatch!(Level::new(), simd => smooth_levels(simd, grey, (low, high), gain));
    let levels = |plane: Plane<i16>| {
        let step = if plane.width == grey.width && plane.height == grey.height { 1 } else { 2 };
        let holes =
            grey.holes.as_ref().map(|all| Plane::from_fn(plane.width, plane.height, |x, y| all.at(x * step, y * step)));
        Levels::from_words(plane, (grey.black - f32::from(low)) * gain, grey.span * gain, holes)
    };
    [fine, first, second, third].map(levels)
}

#[simd]
fn smooth_levels<S: Simd>(simd: S, grey: &Levels, (low, high): (i16, i16), gain: f32) -> [Plane<i16>; 4] {
    let mut fine = Plane::filled(grey.width, grey.height, 0);
    for y in 0..grey.height {
        grey.read_row(y, fine.row_mut(y));
        for level in fine.row_mut(y) {
            *level = ((f32::from((*level).max(low).min(high)) - f32::from(low)) * gain + ROUNDER).to_bits() as i16;
        }
    }
    let blurred = binomial(simd, &fine, 1);
    // A trace of blur breaks the ties that dim, coarsely quantised images are full of.
    fine.data.iter_mut().zip(&blurred.data).for_each(|(level, &blurred)| *level = (3 * *level + blurred + 2) >> 2);
    let first = binomial(simd, &blurred, 2);
    let second = binomial(simd, &first, 1);
    let third = binomial(simd, &second, 1);
    [fine, first, second, third]
}

/// The 3x3 binomial blur of every `step`th pixel.
#[inline(always)]
fn binomial<S: Simd>(_: S, plane: &Plane<i16>, step: usize) -> Plane<i16> {
    let width = plane.width;
    let height = plane.height;
    let mut out = Plane::filled(width.div_ceil(step), height.div_ceil(step), 0);
    let mut down = vec![0_u16; width + 2];
    let mut across = vec![0; width];
    for y in (0..height).step_by(step) {
        let [above, below] = [-1, 1].map(|dy| plane.row(mirror(y as isize + dy, height)));
        for (sum, &above, &own, &below) in itertools::izip!(&mut down[1..], above, plane.row(y), below) {
            *sum = (above + 2 * own + below) as u16;
        }
        (down[0], down[width + 1]) = (down[1 + mirror(-1, width)], down[1 + mirror(width as isize, width)]);
        for (sum, &left, &own, &right) in itertools::izip!(&mut across, &down, &down[1..], &down[2..]) {
            *sum = ((left + 2 * own + right + 8) >> 4) as i16;
        }
        match step {
            1 => out.row_mut(y).copy_from_slice(&across),
            _ => out.row_mut(y / step).iter_mut().zip(across.chunks(step)).for_each(|(level, sums)| *level = sums[0]),
        }
    }
    out
}

/// Centiles of red against green and of blue against green, as log ratios.
fn hue(picture: &Picture, range: Option<IntensityRange>, cells: &Cells) -> Matrix {
    if picture.channels == 1 {
        return Matrix::zeros((cells.count(), HUE_DIMS));
    }
    let small = picture.shrunk_for(cells.columns[0].len().max(cells.rows[0].len()), HUE_SIDE);
    let mut values = Vec::new();
    let bytes = small.to_bytes(range);
    let cells = cells.rescaled((picture.width, picture.height), (small.width, small.height), 1.0);
    for (rows, columns, channel) in itertools::iproduct!(&cells.rows, &cells.columns, [0, 2]) {
        let pixels = rows.clone().flat_map(|y| &bytes.as_chunks::<3>().0[y * small.width..][columns.clone()]);
        let ratios: Vec<f32> =
            pixels.map(|rgb| (f32::from(rgb[channel]) + HUE_OFFSET) / (f32::from(rgb[1]) + HUE_OFFSET)).collect();
        values.extend(HUE_SHARES.map(|share| HUE_WEIGHT * math::quantile(ratios.clone(), share).unwrap_or(1.0).ln()));
    }
    math::matrix(values, HUE_DIMS)
}
