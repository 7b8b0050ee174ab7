//! The default features for whole images: completed LBP on five rings of a small pyramid, with how directed, how
//! peaked and how contrasty each scale is, and hue. Invariant to rotation and to dimmer light.

use super::completed::{self, Completed, JOINT_BINS, LAPLACIAN_BINS};
use super::ring::Ring;
use crate::imaging::{IntensityRange, Levels, Picture, Plane, mirror};
use crate::labels::Cells;
use crate::math::{self, Matrix};
use fearless_simd::{Level, Simd, dispatch};
use fearless_simd_macros::simd;

/// Twelve bits: the sum of eight differences, or of a 3x3 binomial, then fits sixteen.
const TOP: f32 = 4080.0;
const HARMONICS: usize = 4;
const RING_DIMS: usize = JOINT_BINS + 7 * HARMONICS + LAPLACIAN_BINS + 1;
/// The level of the pyramid, the radius in its pixels, and the ring's weight. Levels 1 to 3 are at half size.
const RINGS: [(usize, f32, f32); 5] = [(0, 1.0, 1.0), (0, 2.0, 1.0), (1, 1.5, 0.7), (2, 2.5, 0.7), (3, 4.0, 0.7)];
const HUE_SHARES: [f32; 3] = [0.1, 0.5, 0.9];
/// The columns before those of hue.
pub const TEXTURE_DIMS: usize = RINGS.len() * RING_DIMS;
pub const DIMS: usize = TEXTURE_DIMS + 2 * HUE_SHARES.len();

/// A matrix for each of the `turns`, which move the rings' neighbours on by that share of a step.
/// Eight neighbours are blind only to eighths of a turn, so training also sees each image at half a step.
pub fn describe(picture: &Picture, range: Option<IntensityRange>, cells: &Cells, turns: &[f64]) -> Vec<Matrix> {
    let pyramid = pyramid(&Levels::grey(picture, range));
    let halved = cells.rescaled((picture.width, picture.height), (pyramid[1].width, pyramid[1].height), 1.0);
    let hue = hue(picture, range, cells);
    let turned = |&turn: &f64| {
        let rings = RINGS.iter().map(|&(level, radius, weight)| {
            let measured = completed::measure(
                &pyramid[level],
                Ring::new(8, radius),
                turn,
                if level == 0 { cells } else { &halved },
            );
            summarise(&measured, &pyramid[level]) * weight
        });
        math::join(&rings.chain([hue.clone()]).collect::<Vec<_>>())
    };
    turns.iter().map(turned).collect()
}

fn summarise(measured: &Completed, levels: &Levels) -> Matrix {
    let brightness = (measured.mean_level - levels.black).max(0.0);
    let unit = (TOP - levels.black).max(TOP) / TOP;
    let contrast = 0.25 * ((measured.mean_size + unit.min(1.0 + measured.mean_size)) / (brightness + unit)).ln();
    let mut values = Vec::with_capacity(measured.joint.nrows() * RING_DIMS);
    for (joint, signs, laplacian) in
        itertools::izip!(math::rows(&measured.joint), math::rows(&measured.signs), math::rows(&measured.laplacian))
    {
        values.extend(joint.iter().map(|share| share.sqrt()));
        // Turning the image shifts each run of eight bins round, which leaves its Fourier magnitudes alone.
        for directions in signs[1..57].as_chunks::<8>().0 {
            let roots = directions.map(f32::sqrt);
            values.extend((1..=HARMONICS).map(|harmonic| 0.75 * fourier_magnitude(&roots, harmonic)));
        }
        values.extend(laplacian.iter().map(|share| 2.0 * share.sqrt()));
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
            *level = ((f32::from((*level).max(low).min(high)) - f32::from(low)) * gain + 8_388_608.0).to_bits() as i16;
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

/// Centiles of red against green and of blue against green, as log ratios, from about a thousand pixels a cell.
fn hue(picture: &Picture, range: Option<IntensityRange>, cells: &Cells) -> Matrix {
    let dims = DIMS - TEXTURE_DIMS;
    if picture.channels == 1 {
        return Matrix::zeros((cells.count(), dims));
    }
    let small = picture.shrunk_for(cells.columns[0].len().max(cells.rows[0].len()), 32);
    let mut values = Vec::new();
    let bytes = small.to_bytes(range);
    let cells = cells.rescaled((picture.width, picture.height), (small.width, small.height), 1.0);
    for (rows, columns, channel) in itertools::iproduct!(&cells.rows, &cells.columns, [0, 2]) {
        let pixels = rows.clone().flat_map(|y| &bytes.as_chunks::<3>().0[y * small.width..][columns.clone()]);
        let ratios: Vec<f32> = pixels.map(|rgb| (f32::from(rgb[channel]) + 4.0) / (f32::from(rgb[1]) + 4.0)).collect();
        values.extend(HUE_SHARES.map(|share| 0.5 * math::quantile(ratios.clone(), share).unwrap_or(1.0).ln()));
    }
    math::matrix(values, dims)
}
