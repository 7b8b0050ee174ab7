//! The features of pixels, and the networks that run on them a row at a time.

use crate::support::*;
use itertools::{Itertools, iproduct};
use textonic::classify::Network;
use textonic::features::filter_bank::{COARSE, PixelSource, Responses};
use textonic::imaging::{Plane, Rect};
use textonic::math::{self, Matrix, Random, Standardiser};
use textonic::model::{Answer, PixelScale, PixelStage};
use textonic::train::Effort;
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;

const TILE: Rect = Rect { x: 0, y: 0, width: 96, height: 64 };

/// The 3x3 values about a place, row by row, with the outermost ones repeated.
fn around(plane: &Plane<f32>, x: usize, y: usize) -> [f32; 9] {
    let near = |at: usize, step: usize, len: usize| (at + step).clamp(1, len) - 1;
    std::array::from_fn(|at| plane.at(near(x, at % 3, plane.width), near(y, at / 3, plane.height)))
}

fn smoothed(plane: &Plane<f32>) -> Plane<f32> {
    let weights = [1.0, 2.0, 1.0, 2.0, 4.0, 2.0, 1.0, 2.0, 1.0];
    Plane::from_fn(plane.width, plane.height, |x, y| {
        around(plane, x, y).iter().zip(weights).map(|(a, b)| a * b / 16.0).sum()
    })
}

#[test]
fn the_finest_responses_are_the_gradient_and_the_eigenvalues_of_the_hessian() {
    let picture = noise(TILE.width, TILE.height, 0);
    let responses = PixelSource::new(&config("auto", Some(8)), &picture, 0).unwrap().responses(TILE, 100.0);
    let data = picture.to_bytes(None).into_iter().map(|value| f32::from(value) - 100.0).collect();
    let smooth = smoothed(&Plane { width: TILE.width, height: TILE.height, data });
    let root = |value: f32| value.signum() * ((value.abs() + 0.25).sqrt() - 0.5);
    for (y, x) in iproduct!(0..TILE.height, 0..TILE.width) {
        let [a, top, b, left, own, right, c, bottom, d] = around(&smooth, x, y);
        let [xx, yy, xy] = [left + right - 2.0 * own, top + bottom - 2.0 * own, (a + d - b - c) / 4.0];
        let (eigenvalues, _) = math::eigen(ndarray::array![[xx, xy], [xy, yy]].mapv(f64::from));
        let [lower, higher] =
            eigenvalues.iter().map(|&value| 2.0 * value as f32).sorted_by(f32::total_cmp).collect_array().unwrap();
        let expected = [own, root((right - left).hypot(bottom - top)), root(lower), root(higher)];
        assert_close(&[0, 2, 3, 4].map(|feature| responses.levels[0][feature].at(x, y)), &expected, 1e-3);
    }
}

#[test]
fn local_patterns_are_shares_of_riu2_codes() {
    // Bright spots, edges, dark spots and the rest, which follow the grey value and three strengths.
    let shares = |value: fn(usize, usize) -> u8| {
        let picture = grey(TILE.width, TILE.height, value);
        let responses = PixelSource::new(&config("auto", Some(8)), &picture, 0).unwrap().responses(TILE, 0.0);
        [4, 5, 6, 7].map(|feature| responses.levels[2][feature].at(12, 8))
    };
    assert_eq!(shares(|_, _| 7), [0.0, 0.0, 1.0, 0.0], "flat is all ones");
    assert_eq!(shares(|x, y| (x + 2 * y) as u8), [0.0, 1.0, 0.0, 0.0], "a slope has four");
    assert_eq!(shares(|x, _| (x % 2) as u8), [0.0, 0.0, 0.5, 0.5], "a bright line has two runs");
    assert_eq!(shares(|x, y| (x % 2 * (y % 2)) as u8), [0.25, 0.0, 0.75, 0.0], "a bright spot has none");
}

fn random_network(rows: &Matrix, classes: usize, random: &mut Random) -> Network {
    let layer =
        |(inputs, outputs): (usize, usize)| Matrix::from_shape_simple_fn((inputs + 1, outputs), || random.normal());
    let layers = [rows.ncols(), 10, 7, classes].into_iter().tuple_windows().map(layer).collect();
    Network { input: Standardiser::fit(rows.view(), 1e-3), layers }
}

fn rows(responses: &Responses) -> Matrix {
    let mut values = Vec::new();
    iproduct!(0..TILE.height, 0..TILE.width).for_each(|(y, x)| responses.read(x, y, &mut values));
    math::matrix(values, responses.feature_levels(0).len())
}

#[test]
fn a_mask_is_the_smoothed_scores_of_the_rows_that_training_reads() {
    let (picture, truth) = particles(TILE.width, TILE.height, 120.0, 0);
    let three = Plane::from_fn(TILE.width, TILE.height, |x, y| if x < 20 { 2 } else { truth.at(x, y) });
    let (document, images) = project(config("auto", Some(8)), [(picture.clone(), direct_labels(&three))]);
    let mut model = document.training_spec().train(&images, Effort::Quick { visible: None }).unwrap().model;

    let mut random = Random::new(0);
    let source = PixelSource::new(&model.config, &picture, 0).unwrap();
    let plain = source.responses(TILE, 0.0);
    let wide = math::owned(rows(&plain).slice(ndarray::s![.., plain.grey_columns()[COARSE]..]));
    let coarse = random_network(&wide, 3, &mut random);
    let rows = rows(&PixelStage::responses(Some(&coarse), &source, TILE, 0.0));
    let mut fine = random_network(&rows, 3, &mut random);
    fine.add_to_scores(-math::mean(fine.scores(rows.view()).view()));
    let scores = fine.scores(rows.view());
    model.pixels = Some(PixelStage {
        token_axes: None,
        scale: PixelScale::Shrunk(1),
        colours: 0,
        levelling: None,
        coarse: Some(coarse),
        fine,
        weight: 1.0,
    });

    let plane =
        |class| smoothed(&Plane { width: TILE.width, height: TILE.height, data: scores.column(class).to_vec() });
    let planes = [0, 1, 2].map(plane);
    let expected =
        Plane::from_fn(TILE.width, TILE.height, |x, y| math::argmax(&planes.each_ref().map(|own| own.at(x, y))) as u8);
    let Ok(Answer::Mask(found)) = model.classify(&picture) else { panic!("expected a mask") };
    assert_eq!(expected.data.iter().unique().count(), 3);
    assert!(share_equal(&found.data, &expected.data) > 0.999);
}
