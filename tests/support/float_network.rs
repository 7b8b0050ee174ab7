//! DINOv2-small in plain floats, straight from the published weights: the twin of `textonic::network`.

use ndarray::{Array1, Array2, Axis, concatenate, s};
use safetensors::SafeTensors;
use textonic::math::Matrix;
use textonic::network::DIMS;

const HEAD_DIMS: usize = 64;
/// The side of the grid of position embeddings.
const SIDE: usize = 37;

/// What `Network::tokens` approximates.
pub fn float_tokens(float_file: &[u8], patches: &[f32], cols: usize, rows: usize, layers: &[usize]) -> Vec<Matrix> {
    let weights = Weights(SafeTensors::deserialize(float_file).unwrap());
    let positions = weights.vector("embeddings.position_embeddings");
    let positions = positions.into_shape_with_order((1 + SIDE * SIDE, DIMS)).unwrap();
    let patches = Matrix::from_shape_vec((cols * rows, patches.len() / (cols * rows)), patches.to_vec()).unwrap();
    let patches = weights.linear(&patches, "embeddings.patch_embeddings.projection")
        + resizing(cols, rows).dot(&positions.slice(s![1.., ..]));
    let class_token = weights.vector("embeddings.cls_token") + positions.row(0);
    let mut tokens = concatenate![Axis(0), class_token.insert_axis(Axis(0)), patches];
    let mut found = Vec::new();
    for index in 0..layers[layers.len() - 1] {
        tokens = weights.layer(tokens, index);
        if layers.contains(&(index + 1)) {
            let normalised = weights.norm(&tokens, "layernorm");
            found.push(normalised.slice(s![1.., ..]).as_standard_layout().into_owned());
        }
    }
    found
}

/// The mean cosine of the angles between matching rows.
pub fn mean_cosine(a: &Matrix, b: &Matrix) -> f32 {
    assert_eq!(a.dim(), b.dim());
    let cosines = a.outer_iter().zip(b.outer_iter()).map(|(a, b)| a.dot(&b) / (a.dot(&a) * b.dot(&b)).sqrt());
    cosines.sum::<f32>() / a.nrows() as f32
}

struct Weights<'a>(SafeTensors<'a>);

impl Weights<'_> {
    fn vector(&self, name: &str) -> Array1<f32> {
        self.0.tensor(name).unwrap().data().as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
    }

    fn linear(&self, tokens: &Matrix, name: &str) -> Matrix {
        let bias = self.vector(&format!("{name}.bias"));
        let weight = self.vector(&format!("{name}.weight"));
        tokens.dot(&weight.into_shape_with_order((bias.len(), tokens.ncols())).unwrap().t()) + bias
    }

    fn norm(&self, tokens: &Matrix, name: &str) -> Matrix {
        standardised(tokens) * self.vector(&format!("{name}.weight")) + self.vector(&format!("{name}.bias"))
    }

    fn layer(&self, mut tokens: Matrix, index: usize) -> Matrix {
        let name = |part: &str| format!("encoder.layer.{index}.{part}");
        let normalised = self.norm(&tokens, &name("norm1"));
        let [queries, keys, values] = ["query", "key", "value"]
            .map(|part| self.linear(&normalised, &name(&format!("attention.attention.{part}"))));
        let mixed = attention(&(queries / (HEAD_DIMS as f32).sqrt()), &keys, &values);
        tokens += &(self.linear(&mixed, &name("attention.output.dense")) * self.vector(&name("layer_scale1.lambda1")));
        let hidden = self.linear(&self.norm(&tokens, &name("norm2")), &name("mlp.fc1")).mapv(gelu);
        tokens + self.linear(&hidden, &name("mlp.fc2")) * self.vector(&name("layer_scale2.lambda1"))
    }
}

pub fn standardised(tokens: &Matrix) -> Matrix {
    let mean = tokens.mean_axis(Axis(1)).unwrap().insert_axis(Axis(1));
    let variance = tokens.var_axis(Axis(1), 0.0).insert_axis(Axis(1));
    (tokens - mean) / (variance + 1e-6).sqrt()
}

pub fn softmax(mut scores: Matrix) -> Matrix {
    for mut row in scores.rows_mut() {
        let top = row.fold(f32::MIN, |top, &score| top.max(score));
        row.mapv_inplace(|score| (score - top).exp());
        row /= row.sum();
    }
    scores
}

pub fn attention(queries: &Matrix, keys: &Matrix, values: &Matrix) -> Matrix {
    let mut mixed = Matrix::zeros(values.dim());
    for first in (0..DIMS).step_by(HEAD_DIMS) {
        let head = s![.., first..first + HEAD_DIMS];
        let probabilities = softmax(queries.slice(head).dot(&keys.slice(head).t()));
        mixed.slice_mut(head).assign(&probabilities.dot(&values.slice(head)));
    }
    mixed
}

/// By the series of the normal distribution, which is flat beyond six.
pub fn gelu(value: f32) -> f32 {
    let x = f64::from(value).clamp(-6.0, 6.0);
    let terms = std::iter::successors(Some((x, 3.0)), |(term, odd)| Some((term * x * x / odd, odd + 2.0)));
    let series: f64 = terms.map(|(term, _)| term).take_while(|term| term.abs() > 1e-9).sum();
    value * (0.5 + series * (-x * x / 2.0).exp() / std::f64::consts::TAU.sqrt()) as f32
}

/// For each patch, the bicubic weight of each position embedding.
fn resizing(cols: usize, rows: usize) -> Matrix {
    let along = |len: usize| {
        let mut weights = Array2::<f64>::zeros((len, SIDE));
        for (at, tap) in itertools::iproduct!(0..len, -2..SIDE as isize + 2) {
            let x = ((at as f64 + 0.5) * SIDE as f64 / len as f64 - 0.5 - tap as f64).abs();
            weights[(at, tap.clamp(0, SIDE as isize - 1) as usize)] += match x {
                ..1.0 => 1.25 * x.powi(3) - 2.25 * x * x + 1.0,
                ..2.0 => -0.75 * x.powi(3) + 3.75 * x * x - 6.0 * x + 3.0,
                _ => 0.0,
            };
        }
        weights
    };
    ndarray::linalg::kron(&along(rows), &along(cols)).mapv(|weight| weight as f32)
}
