//! The transformer against its twin in plain floats: part by part, and as a whole with random weights.

#[path = "../support/float_network.rs"]
mod float_network;

use crate::support::assert_close;
use float_network::{float_tokens, mean_cosine};
use itertools::{Itertools, iproduct};
use ndarray::{Axis, concatenate};
use safetensors::{Dtype, tensor::TensorView};
use std::f32::consts::LOG2_E;
use std::sync::LazyLock;
use textonic::math::{Matrix, Random};
use textonic::network::panel::{LANES, Lanes, Panel, side_by_side};
use textonic::network::{DIMS, LAYERS, Network, PATCH, activations, attention, product, quantise};
#[cfg(target_arch = "wasm32")]
use wasm_bindgen_test::wasm_bindgen_test as test;
use xxhash_rust::xxh3::xxh3_64;

const PATCH_VALUES: usize = 3 * PATCH * PATCH;

static FLOAT_FILE: LazyLock<Vec<u8>> = LazyLock::new(random_float_file);
static WEIGHTS: LazyLock<Vec<u8>> = LazyLock::new(|| quantise(&FLOAT_FILE).unwrap());

/// Values between minus and plus `size`.
fn uniform(rows: usize, columns: usize, size: f32, seed: u64) -> Matrix {
    let mut random = Random::new(seed);
    Matrix::from_shape_simple_fn((rows, columns), || size * (2.0 * random.unit() - 1.0))
}

fn in_lanes(rows: &Matrix) -> Vec<Lanes> {
    let values = rows.iter().copied().collect_vec();
    values.chunks(LANES * rows.ncols()).flat_map(|group| side_by_side(group, rows.ncols())).collect()
}

fn restored(panel: &Panel, terms: usize) -> Matrix {
    Matrix::from_shape_vec((LANES, terms), (0..LANES).flat_map(|lane| panel.vector(lane).take(terms)).collect())
        .unwrap()
}

/// A file like the published one.
fn random_float_file() -> Vec<u8> {
    let mut linears = vec![("embeddings.patch_embeddings.projection".to_owned(), PATCH_VALUES, DIMS)];
    let mut vectors = vec!["embeddings.cls_token".to_owned(), "layernorm.weight".into(), "layernorm.bias".into()];
    for index in 0..LAYERS {
        let name = |part: &str| format!("encoder.layer.{index}.{part}");
        for part in ["attention.query", "attention.key", "attention.value", "output.dense"] {
            linears.push((name(&format!("attention.{part}")), DIMS, DIMS));
        }
        linears.extend([(name("mlp.fc1"), DIMS, 4 * DIMS), (name("mlp.fc2"), 4 * DIMS, DIMS)]);
        for half in [1, 2] {
            let parts =
                [format!("norm{half}.weight"), format!("norm{half}.bias"), format!("layer_scale{half}.lambda1")];
            vectors.extend(parts.map(|part| name(&part)));
        }
    }
    let mut tensors = vec![("embeddings.position_embeddings".to_owned(), (1 + 37 * 37) * DIMS, 1.0)];
    tensors.extend(vectors.into_iter().map(|name| (name, DIMS, 1.0)));
    for (name, inputs, outputs) in linears {
        tensors.push((format!("{name}.weight"), inputs * outputs, 3.0 / (inputs as f32).sqrt()));
        tensors.push((format!("{name}.bias"), outputs, 0.5));
    }
    let values = tensors.iter().zip(0..).map(|(&(_, len, size), seed)| uniform(1, len, size, seed)).collect_vec();
    let views = tensors.iter().zip(&values).map(|((name, len, _), values)| {
        (name, TensorView::new(Dtype::F32, vec![*len], bytemuck::cast_slice(values.as_slice().unwrap())).unwrap())
    });
    safetensors::serialize(views, None).unwrap()
}

#[test]
fn integer_products_equal_plain_sums() {
    for terms in [1, 2, 7, 64, 383, 385, 1536] {
        let left = Panel::new(&in_lanes(&uniform(LANES, terms, 1.0, 1)), 127);
        let right = Panel::new(&in_lanes(&uniform(LANES - 3, terms, 2.0, 2)), 32_000);
        let bias = uniform(LANES, 1, 1.0, 3);
        let mut out = [Lanes([f32::NAN; LANES]); LANES];
        product::multiply(&left, LANES, &right, &in_lanes(&bias)[0], &mut out);
        let expected = restored(&left, terms).dot(&restored(&right, terms).t()) + bias;
        assert_close(&out.map(|lanes| lanes.0).concat(), &expected, 2e-4);
    }
}

#[test]
fn the_greatest_integers_do_not_overflow() {
    let terms = 1601;
    for ((left, right), sign) in iproduct!([(171, i16::MAX - 171), (2364, 2365)], [-1.0, 1.0]) {
        assert!(product::can_multiply(left, right, terms) && !product::can_multiply(left + 1, right, terms));
        let left = Panel::new(&vec![Lanes([sign; LANES]); terms], left);
        let right = Panel::new(&vec![Lanes([1.0; LANES]); terms], right);
        let mut out = [Lanes::ZERO; LANES];
        product::multiply(&left, LANES, &right, &Lanes::ZERO, &mut out);
        assert_close(&out[LANES - 1].0, &[sign * terms as f32; LANES], 1e-3);
    }
}

#[test]
fn rounding_and_activations_equal_their_formulas() {
    for terms in [1, 2, 33, DIMS] {
        let mut values = uniform(LANES, terms, 10.0, 4);
        values.row_mut(5).fill(0.0);
        let mut lanes = in_lanes(&values);
        let check = |panel: Panel, expected: Matrix| assert_close(&restored(&panel, terms), &expected, 1e-3);
        check(Panel::new(&lanes, i16::MAX), values.clone());
        check(activations::standardise(&lanes, i16::MAX), float_network::standardised(&values));
        check(activations::softmax(&lanes, 8191), float_network::softmax(&values / LOG2_E));
        check(activations::gelu(&mut lanes, i16::MAX), values.mapv(float_network::gelu));
    }
}

#[test]
fn attention_equals_the_plain_one_and_ignores_spare_lanes() {
    for count in [1, 2, 15, 16, 17, 401_usize] {
        let [queries, keys, values] = [5, 6, 7].map(|seed| uniform(count, DIMS, 1.0, seed));
        let tokens = concatenate![Axis(1), &queries * LOG2_E, keys, values];
        let spare = uniform(count.next_multiple_of(LANES) - count, 3 * DIMS, 1000.0, 8);
        let mut out = vec![Lanes::ZERO; count.div_ceil(LANES) * DIMS];
        attention::attend(&in_lanes(&concatenate![Axis(0), tokens, spare]), count, &mut out);
        let found = iproduct!(0..count, 0..DIMS).map(|(token, dim)| out[token / LANES * DIMS + dim].0[token % LANES]);
        assert_close(&found.collect_vec(), &float_network::attention(&queries, &keys, &values), 3e-3);
    }
}

#[test]
fn tokens_are_close_to_those_of_floats() {
    let network = Network::from_bytes(&WEIGHTS).unwrap();
    for (cols, rows, layers) in [(1, 1, &[1, 2][..]), (4, 4, &[3, LAYERS]), (1, 15, &[1]), (41, 5, &[1])] {
        let patches = uniform(cols * rows, PATCH_VALUES, 1.0, 9);
        let patches = patches.as_slice().unwrap();
        let expected = float_tokens(&FLOAT_FILE, patches, cols, rows, layers);
        for (found, expected) in network.tokens(patches, cols, rows, layers).iter().zip_eq(&expected) {
            assert!(mean_cosine(found, expected) > 0.9998, "{cols}x{rows}: {}", mean_cosine(found, expected));
            assert_close(found, expected, 0.1);
        }
    }
}

#[test]
fn weights_and_tokens_have_the_same_bits_on_every_target() {
    let patches = uniform(6 * 3, PATCH_VALUES, 2.0, 10);
    let tokens = Network::from_bytes(&WEIGHTS).unwrap().tokens(patches.as_slice().unwrap(), 6, 3, &[LAYERS]);
    let hashes = [&WEIGHTS[..], bytemuck::cast_slice(tokens[0].as_slice().unwrap())].map(xxh3_64);
    assert_eq!(hashes, [12_148_849_967_066_659_836, 13_025_369_007_035_121_188]);
}

#[test]
fn other_files_are_refused() {
    let short = TensorView::new(Dtype::I8, vec![4], &[0; 4]).unwrap();
    let wrong_size = safetensors::serialize([("embedding.weights", short)], None).unwrap();
    for file in [&[][..], b"<!doctype html>", &WEIGHTS[..WEIGHTS.len() - 1], &wrong_size] {
        assert!(Network::from_bytes(file).is_err() && quantise(file).is_err());
    }
    assert!(Network::from_bytes(&FLOAT_FILE).is_err() && quantise(&WEIGHTS).is_err());
}
