//! The SIMD code against naive twins, and what else differs by target. This runs natively and in release wasm.

mod pixel_stage;
#[path = "../support/mod.rs"]
mod support;

use proptest::prelude::*;
use support::{assert_close, config, seeded};
use textonic::features::{Mapping, Operator, Ring};
use textonic::imaging::{Levels, Picture, Plane, Samples};
use textonic::math::{self, Distance, Matrix, Random, References, Search};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

/// Few levels make many ties; 65536 levels reach both ends of 16 bits.
fn random_plane(width: usize, height: usize, levels: usize, seed: u64) -> Plane<i64> {
    let mut random = Random::new(seed);
    Plane::from_fn(width, height, |_, _| random.below(levels) as i64)
}

fn picture_of(plane: &Plane<i64>, is_deep: bool) -> Picture {
    let samples =
        if is_deep { Samples::U16(plane.map(|v| v as u16).data) } else { Samples::U8(plane.map(|v| v as u8).data) };
    Picture::new(plane.width, plane.height, samples).unwrap()
}

fn mirrored(plane: &Plane<i64>, x: i64, y: i64) -> i64 {
    let fold = |mut at: i64, len: i64| {
        while len > 1 && !(0..len).contains(&at) {
            at = if at < 0 { -at } else { 2 * (len - 1) - at };
        }
        at.clamp(0, len - 1) as usize
    };
    plane.at(fold(x, plane.width as i64), fold(y, plane.height as i64))
}

/// Neighbour `p` times 2^14, with weights rounded as the operator's documentation says, or with exact ones.
fn neighbour(plane: &Plane<i64>, x: usize, y: usize, ring: Ring, p: usize, is_exact: bool) -> f64 {
    let angle = std::f64::consts::TAU * p as f64 / ring.points as f64;
    let [dx, dy] = [angle.cos(), -angle.sin()].map(|unit| (f64::from(ring.radius) * unit * 1e6).round() / 1e6);
    let fx = dx - dx.floor();
    let fy = dy - dy.floor();
    let mut weights =
        [(1.0 - fx) * (1.0 - fy), fx * (1.0 - fy), (1.0 - fx) * fy, fx * fy].map(|weight| weight * 16384.0);
    if !is_exact {
        weights = weights.map(f64::round);
        let heaviest = (0..4).max_by_key(|&corner| weights[corner] as i64).unwrap();
        weights[heaviest] += 16384.0 - weights.iter().sum::<f64>();
    }
    let value = |corner: usize| {
        mirrored(
            plane,
            x as i64 + dx.floor() as i64 + corner as i64 % 2,
            y as i64 + dy.floor() as i64 + corner as i64 / 2,
        )
    };
    (0..4).map(|corner| weights[corner] * value(corner) as f64).sum()
}

fn naive_code(plane: &Plane<i64>, x: usize, y: usize, ring: Ring, tolerance: i64, is_exact: bool) -> u32 {
    let bar = 16384.0 * (plane.at(x, y) - tolerance) as f64 - 1e-3;
    (0..ring.points).map(|p| u32::from(neighbour(plane, x, y, ring, p, is_exact) >= bar) << p).sum()
}

fn naive_bin(code: u32, points: usize, mapping: Mapping) -> usize {
    let bits: Vec<bool> = (0..points).map(|p| code >> p & 1 == 1).collect();
    let ones = code.count_ones() as usize;
    let changes = (0..points).filter(|&p| bits[p] != bits[(p + 1) % points]).count();
    let least_turn = |code: u32| {
        (0..points)
            .map(|turn| ((u64::from(code) << turn | u64::from(code) >> (points - turn)) & ((1 << points) - 1)) as u32)
            .min()
            .unwrap()
    };
    match mapping {
        Mapping::Raw => code as usize,
        Mapping::RotationInvariant => (0..least_turn(code)).filter(|&smaller| least_turn(smaller) == smaller).count(),
        Mapping::RotationInvariantUniform => {
            if changes <= 2 {
                ones
            } else {
                points + 1
            }
        }
        Mapping::Uniform if changes > 2 => points * (points - 1) + 2,
        Mapping::Uniform if changes == 0 => ones.min(1) * (points * (points - 1) + 1),
        Mapping::Uniform => {
            1 + (ones - 1) * points
                + (points - (0..points).find(|&p| bits[p] && !bits[(p + points - 1) % points]).unwrap()) % points
        }
    }
}

fn naive_histograms(plane: &Plane<i64>, patch: usize, bins: usize, bin: impl Fn(usize, usize) -> usize) -> Matrix {
    let cols = plane.width.div_ceil(patch);
    let mut counts = Matrix::zeros((cols * plane.height.div_ceil(patch), bins));
    itertools::iproduct!(0..plane.height, 0..plane.width)
        .for_each(|(y, x)| counts[(y / patch * cols + x / patch, bin(x, y))] += 1.0);
    math::rows_mut(&mut counts).for_each(math::normalise);
    counts
}

fn naive_distance(distance: Distance, sample: &[f32], model: &[f32]) -> f32 {
    let term = |(&s, &m): (&f32, &f32)| match (distance, f64::from(s), f64::from(m)) {
        (Distance::Euclidean, s, m) => (s - m).powi(2),
        (Distance::Hellinger, s, m) => (s.sqrt() - m.sqrt()).powi(2),
        (Distance::ChiSquared, s, m) => {
            if s + m > 0.0 {
                (s - m).powi(2) / (s + m)
            } else {
                0.0
            }
        }
        (Distance::LogLikelihood, s, m) => {
            if s > 0.0 {
                s * (s.ln() - m.max(1e-6).ln())
            } else {
                0.0
            }
        }
    };
    sample.iter().zip(model).map(term).sum::<f64>() as f32
}

fn distances() -> impl Strategy<Value = Distance> {
    prop::sample::select(<Distance as strum::VariantArray>::VARIANTS)
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn codes_equal_the_naive_ones(
        width in 1..150_usize,
        height in 1..80_usize,
        points in 2..=32_usize,
        halves in 1..12_u8,
        levels in prop::sample::select(&[2, 256, 65536][..]),
        tolerance in 0..3_u8,
        seed: u64,
    ) {
        let plane = random_plane(width, height, levels, seed);
        let ring = Ring::new(points, f32::from(halves) / 2.0);
        let picture = picture_of(&plane, levels > 256);
        let range = Some(textonic::imaging::IntensityRange { black: 0.0, white: 65535.0 });
        let codes = Operator { mapping: Mapping::Raw, ring, tolerance: tolerance.into() }
            .code_image(&Levels::grey(&picture, range));
        let tolerance = i64::from(tolerance) * if levels > 256 { 257 } else { 1 };
        prop_assert_eq!(codes, Plane::from_fn(width, height, |x, y| naive_code(&plane, x, y, ring, tolerance, false)));
    }

    #[test]
    fn histograms_equal_the_naive_ones(
        width in 1..140_usize,
        height in 1..140_usize,
        patch in 2..100_usize,
        mapping in prop::sample::select(<Mapping as strum::VariantArray>::VARIANTS),
        points in 3..=32_usize,
        seed: u64,
    ) {
        let points = if mapping.max_points() < 32 { 3 + points % 6 } else { points };
        let plane = random_plane(width, height, 3, seed);
        let ring = Ring::new(points, 1.5);
        let found =
            config(&format!("{mapping}:{points},1.5"), Some(patch)).features_of(&picture_of(&plane, false)).unwrap();
        let expected = naive_histograms(&plane, patch, mapping.bins(points), |x, y| {
            naive_bin(naive_code(&plane, x, y, ring, 0, false), points, mapping)
        });
        assert_close(&found, &expected, 1e-6);
    }

    #[test]
    fn centre_symmetric_codes_equal_the_naive_ones(
        width in 1..90_usize,
        height in 1..90_usize,
        pairs in 1..=8_usize,
        seed: u64,
    ) {
        let plane = random_plane(width, height, 12, seed);
        let ring = Ring::new(2 * pairs, 2.0);
        let found = config(&format!("cs:{},2~2", 2 * pairs), Some(40)).features_of(&picture_of(&plane, false)).unwrap();
        let bit = |x, y, p| {
            usize::from(
                neighbour(&plane, x, y, ring, p, false) - neighbour(&plane, x, y, ring, p + pairs, false)
                    > 2.0 * 16384.0,
            ) << p
        };
        assert_close(
            &found,
            &naive_histograms(&plane, 40, 1 << pairs, |x, y| (0..pairs).map(|p| bit(x, y, p)).sum()),
            1e-6,
        );
    }

    #[test]
    fn completed_codes_equal_the_naive_ones(
        width in 1..70_usize,
        height in 1..70_usize,
        radius in 1..4_u8,
        seed: u64,
    ) {
        let bytes = random_plane(width, height, 256, seed);
        let ring = Ring::new(8, radius.into());
        let plane = bytes.map(|value| 128 * value);
        let differences = Plane::from_fn(width, height, |x, y| {
            std::array::from_fn::<i64, 8, _>(|p| {
                (neighbour(&plane, x, y, ring, p, false) / 16384.0 + 0.5).floor() as i64 - plane.at(x, y)
            })
        });
        let mean = |sum: i64, count: usize| (sum as f64 / count as f64) as f32;
        let size = mean(differences.data.iter().flatten().map(|d| d.abs()).sum(), 8 * plane.data.len());
        let level = mean(plane.data.iter().sum(), plane.data.len());
        let bin = |x, y| {
            let riu2 = |is_set: &dyn Fn(i64) -> bool| {
                naive_bin(
                    (0..8).map(|p| u32::from(is_set(differences.at(x, y)[p])) << p).sum(),
                    8,
                    Mapping::RotationInvariantUniform,
                )
            };
            20 * riu2(&|d| d >= 0) + 2 * riu2(&|d| d.abs() as f32 >= size) + usize::from(plane.at(x, y) as f32 >= level)
        };
        let found = config(&format!("clbp:8,{radius}"), Some(32)).features_of(&picture_of(&bytes, false)).unwrap();
        assert_close(&found, &naive_histograms(&plane, 32, 200, bin), 1e-5);
    }

    #[test]
    fn contrast_codes_equal_the_naive_ones(width in 1..70_usize, height in 1..70_usize, seed: u64) {
        let plane = random_plane(width, height, 256, seed);
        let bin = |x: usize, y: usize| {
            let around = [(-1, -1), (0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0)]
                .map(|(dx, dy)| mirrored(&plane, x as i64 + dx, y as i64 + dy));
            let (above, below): (Vec<i64>, Vec<i64>) = around.iter().partition(|&&value| value >= plane.at(x, y));
            let mean = |values: &[i64]| values.iter().sum::<i64>() as f64 / values.len() as f64;
            let octave = (1..8).filter(|&power| mean(&above) - mean(&below) + 1e-9 >= f64::from(1 << power)).count();
            8 * (0..8).map(|bit| usize::from(around[bit] >= plane.at(x, y)) << bit).sum::<usize>() + octave
        };
        assert_close(
            &config("lbpc", Some(32)).features_of(&picture_of(&plane, false)).unwrap(),
            &naive_histograms(&plane, 32, 2048, bin),
            1e-6,
        );
    }

    #[test]
    fn smoothing_equals_a_plain_gaussian(width in 1..50_usize, height in 1..50_usize, tenths in 4..30_u8, seed: u64) {
        let plane = random_plane(width, height, 256, seed);
        let sigma = f64::from(tenths) / 10.0;
        let picture = picture_of(&plane, false);
        let levels = Levels::grey(&picture, None);
        let smooth = textonic::features::prepared(&levels, Ring { smoothing: sigma as f32, ..Ring::new(8, 1.0) });
        let reach = (2.6 * sigma as f32).round() as i64;
        for (y, x) in itertools::iproduct!(0..height, 0..width) {
            let taps = || {
                itertools::iproduct!(-reach..=reach, -reach..=reach).map(|(dy, dx)| {
                    (
                        (-((dx * dx + dy * dy) as f64) / (2.0 * sigma * sigma)).exp(),
                        mirrored(&plane, x as i64 + dx, y as i64 + dy),
                    )
                })
            };
            let expected = taps().map(|(weight, value)| weight * value as f64).sum::<f64>()
                / taps().map(|(weight, _)| weight).sum::<f64>();
            prop_assert!((f64::from(smooth.at(x, y)) * 255.0 / f64::from(smooth.span) - expected).abs() < 0.01);
        }
    }

    #[test]
    fn distances_equal_their_formulas(distance in distances(), dims in 1..70_usize, count in 1..40_usize, seed: u64) {
        let mut random = Random::new(seed);
        let mut rows = Matrix::from_shape_fn((count + 5, dims), |(_, bin)| {
            if bin > 0 && random.below(4) == 0 { 0.0 } else { 0.01 + random.unit() }
        });
        math::rows_mut(&mut rows).for_each(math::normalise);
        let found = References::new(distance, math::span(&rows.view(), 0..count)).distances(rows.view());
        let expected = Matrix::from_shape_fn(found.dim(), |(sample, model)| {
            naive_distance(distance, math::row(&rows, sample), math::row(&rows, model))
        });
        assert_close(&found, &expected, 2e-5);
        assert_close(
            &Matrix::from_shape_fn(found.dim(), |(sample, model)| {
                distance.between(math::row(&rows, sample), math::row(&rows, model))
            }),
            &expected,
            2e-5,
        );
    }

    #[test]
    fn products_equal_plain_sums_in_any_layout(
        rows in 0..80_usize,
        terms in 0..300_usize,
        columns in 0..40_usize,
        layouts in 0..9_usize,
        seed: u64,
    ) {
        let mut random = Random::new(seed);
        let mut side = |rows: usize, columns: usize, layout: usize| match layout {
            0 => Matrix::from_shape_simple_fn((rows, columns), || random.unit() - 0.5),
            1 => Matrix::from_shape_simple_fn((columns, rows), || random.unit() - 0.5).reversed_axes(),
            _ => Matrix::from_shape_simple_fn((rows + 1, columns + 3), || random.unit() - 0.5)
                .slice_move(ndarray::s![1.., 3..]),
        };
let left = side(rows, terms, layouts % 3);
let right = side(terms, columns, layouts / 3);
        let sum = |(row, column)| (0..terms).map(|term| left[(row, term)] * right[(term, column)]).sum::<f32>();
        assert_close(&math::product(left.view(), right.view()), &Matrix::from_shape_fn((rows, columns), sum), 1e-4);
    }

    #[test]
    fn centiles_equal_those_of_sorting(
        width in 1..50_usize,
        height in 1..50_usize,
        levels in prop::sample::select(&[3, 256, 700, 65536][..]),
        seed: u64,
    ) {
        let mut plane = random_plane(width, height, levels, seed);
        let range = Some(textonic::imaging::IntensityRange { black: 0.0, white: 65535.0 });
        let config = textonic::features::FeatureConfig { range, ..config("centiles", None) };
        let found = config.features_of(&picture_of(&plane, levels > 256)).unwrap();
        plane.data.sort_unstable();
        let white = if levels > 256 { 65535.0 } else { 255.0 };
        let expected = [0.1, 0.3, 0.5, 0.7, 0.9]
            .map(|share| plane.data[(share * plane.data.len() as f32) as usize] as f32 / white);
        assert_close(&found, &expected.repeat(3), 1e-7);
    }

    #[test]
    fn vector_routines_equal_the_standard_ones(values in prop::collection::vec(-30.0..30.0_f32, 1..70)) {
        let mut powers = values.clone();
        math::exp_scaled(&mut powers, 0.7);
        prop_assert!(powers.iter().zip(&values).all(|(power, value)| (power / (0.7 * value).exp() - 1.0).abs() < 1e-5));
        math::logarithms(&mut powers);
        assert_close(&powers, &values.iter().map(|value| 0.7 * value).collect::<Vec<_>>(), 2e-5);
        prop_assert_eq!(values[math::argmax(&values)], values.iter().copied().fold(f32::MIN, f32::max));
        prop_assert_eq!(values[math::argmin(&values)], values.iter().copied().fold(f32::MAX, f32::min));
    }
}

#[test]
fn integer_weights_match_the_exact_definition_on_nearly_every_pixel() {
    let plane = random_plane(200, 200, 256, 1);
    for ring in [Ring::new(8, 1.0), Ring::new(16, 2.0), Ring::new(24, 3.0)] {
        let codes = Operator { mapping: Mapping::Raw, ring, tolerance: 0.0 }
            .code_image(&Levels::grey(&picture_of(&plane, false), None));
        let exact = Plane::from_fn(200, 200, |x, y| naive_code(&plane, x, y, ring, 0, true));
        assert!(support::share_equal(&codes.data, &exact.data) > 0.999, "{ring:?}");
    }
}

#[test]
fn the_pruned_search_finds_what_comparing_everything_finds() {
    let (models, _) = support::clusters(8, 250, 45, 0.4, 1);
    let (queries, _) = support::clusters(8, 10, 45, 0.5, 2);
    for distance in [Distance::Euclidean, Distance::Hellinger, Distance::ChiSquared] {
        for (query, found) in math::rows(&queries).zip(Search::new(distance, models.view()).nearest(queries.view(), 7))
        {
            let all: Vec<f32> = math::rows(&models).map(|model| naive_distance(distance, query, model)).collect();
            assert_eq!(found.iter().map(|one| one.index as usize).collect::<Vec<_>>(), math::order(&all)[..7]);
        }
    }
}

#[test]
fn halving_a_bright_picture_averages_it_at_every_depth() {
    let plane = Plane::from_fn(130, 66, |x, _| 255 - (x / 4) as i64);
    for (gain, is_deep) in [(1, false), (257, true)] {
        let small = picture_of(&plane.map(|value| gain * value), is_deep).resized(65, 33);
        let bytes = small.to_bytes(Some(textonic::imaging::IntensityRange { black: 0.0, white: 65535.0 }));
        assert!(bytes.iter().enumerate().all(|(at, &byte)| i64::from(byte).abs_diff(plane.at(at % 65 * 2, 0)) <= 1));
    }
}

#[test]
fn rust_and_javascript_read_text_alike() {
    use textonic::text::{decimal, lower};
    assert_eq!([".5", "2.", "+1e3", "-0.25E-1"].map(decimal), [0.5, 2.0, 1000.0, -0.025].map(Some));
    for text in ["", " 1", ".", "-", "1e", "1e999", "1.2.3", "0x10", "inf", "Infinity", "NaN", "1,5"] {
        assert_eq!(decimal(text), None, "{text}");
    }
    assert_eq!(["Sky", "ÄRM", "ΟΔΟΣ"].map(lower), ["sky", "ärm", "οδος"]);
}
