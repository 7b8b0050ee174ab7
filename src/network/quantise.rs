//! Making the weights file from the published floats. It has the same bytes on every target.

use super::attention::HEAD_DIMS;
use super::panel::LANES;
use super::positions::SIDE;
use super::weights::Tensors;
use super::{DIMS, HIDDEN, LAYERS, PATCH_VALUES};
use crate::{Context, Result};
use safetensors::Dtype;
use safetensors::tensor::TensorView;

/// The 8-bit weights file, from `model.safetensors` of `facebook/dinov2-small`.
pub fn quantise(float_file: &[u8]) -> Result<Vec<u8>> {
    let source = Tensors::new(float_file)?;
    let mut file = File::default();
    let positions = source.floats("embeddings.position_embeddings", (1 + SIDE * SIDE) * DIMS)?;
    let class_token = source.floats("embeddings.cls_token", DIMS)?;
    file.floats("class_token", &class_token.iter().zip(&positions).map(|(a, b)| a + b).collect::<Vec<_>>());
    file.halves("positions", &positions[DIMS..]);
    file.linear("embedding", &Dense::read(&source, "embeddings.patch_embeddings.projection", PATCH_VALUES, DIMS)?);
    for index in 0..LAYERS {
        write_layer(&source, index, &mut file)?;
    }
    file.floats("norm.gains", &source.floats("layernorm.weight", DIMS)?);
    file.floats("norm.biases", &source.floats("layernorm.bias", DIMS)?);
    file.finish()
}

/// Folds the layer's LayerNorms, LayerScales and the scale of its scores into its four linear parts.
fn write_layer(source: &Tensors, index: usize, file: &mut File) -> Result<()> {
    let dense =
        |name: &str, inputs, outputs| Dense::read(source, &format!("encoder.layer.{index}.{name}"), inputs, outputs);
    let vector = |name: &str| source.floats(&format!("encoder.layer.{index}.{name}"), DIMS);
    let score_scale = std::f32::consts::LOG2_E / (HEAD_DIMS as f32).sqrt();
    let qkv = dense("attention.attention.query", DIMS, DIMS)?
        .scaled(&[score_scale; DIMS])
        .beside(dense("attention.attention.key", DIMS, DIMS)?)
        .beside(dense("attention.attention.value", DIMS, DIMS)?)
        .after_norm(&vector("norm1.weight")?, &vector("norm1.bias")?);
    let projection = dense("attention.output.dense", DIMS, DIMS)?.scaled(&vector("layer_scale1.lambda1")?);
    let up = dense("mlp.fc1", DIMS, HIDDEN)?.after_norm(&vector("norm2.weight")?, &vector("norm2.bias")?);
    let down = dense("mlp.fc2", HIDDEN, DIMS)?.scaled(&vector("layer_scale2.lambda1")?);
    for (name, part) in [("qkv", qkv), ("projection", projection), ("up", up), ("down", down)] {
        file.linear(&format!("{index}.{name}"), &part);
    }
    Ok(())
}

/// A linear layer in floats, with a row of weights for each output.
struct Dense {
    inputs: usize,
    weights: Vec<f32>,
    biases: Vec<f32>,
}

impl Dense {
    fn read(source: &Tensors, name: &str, inputs: usize, outputs: usize) -> Result<Self> {
        let weights = source.floats(&format!("{name}.weight"), inputs * outputs)?;
        Ok(Self { inputs, weights, biases: source.floats(&format!("{name}.bias"), outputs)? })
    }

    fn outputs(&mut self) -> impl Iterator<Item = (&mut [f32], &mut f32)> {
        self.weights.chunks_exact_mut(self.inputs).zip(&mut self.biases)
    }

    /// With each output multiplied by its gain.
    fn scaled(mut self, gains: &[f32]) -> Self {
        for ((row, bias), gain) in self.outputs().zip(gains) {
            row.iter_mut().chain([bias]).for_each(|value| *value *= gain);
        }
        self
    }

    /// With each input first multiplied by its gain and moved by its shift.
    fn after_norm(mut self, gains: &[f32], shifts: &[f32]) -> Self {
        for (row, bias) in self.outputs() {
            for ((weight, gain), shift) in row.iter_mut().zip(gains).zip(shifts) {
                *bias += *weight * shift;
                *weight *= gain;
            }
        }
        self
    }

    /// With the outputs of `other` after its own.
    fn beside(mut self, other: Self) -> Self {
        self.weights.extend(other.weights);
        self.biases.extend(other.biases);
        self
    }
}

/// The name, type and bytes of each tensor.
#[derive(Default)]
struct File(Vec<(String, Dtype, Vec<u8>)>);

impl File {
    fn floats(&mut self, name: &str, values: &[f32]) {
        self.0.push((name.into(), Dtype::F32, values.iter().flat_map(|value| value.to_le_bytes()).collect()));
    }

    fn halves(&mut self, name: &str, values: &[f32]) {
        let bytes = values.iter().flat_map(|&value| half::f16::from_f32(value).to_le_bytes());
        self.0.push((name.into(), Dtype::F16, bytes.collect()));
    }

    /// Gives each output a scale of its own, and puts the weights in the order of [`Linear`](super::Linear).
    fn linear(&mut self, name: &str, dense: &Dense) {
        let mut bytes = vec![0; dense.weights.len()];
        let mut scales = Vec::new();
        for (output, row) in dense.weights.chunks_exact(dense.inputs).enumerate() {
            let scale = row.iter().fold(0.0, |peak, weight| weight.abs().max(peak)) / f32::from(i8::MAX);
            let panel = &mut bytes[output / LANES * LANES * dense.inputs..];
            for (input, weight) in row.iter().enumerate() {
                panel[2 * (input / 2 * LANES + output % LANES) + input % 2] = (weight / scale).round() as i8 as u8;
            }
            scales.push(scale);
        }
        self.0.push((format!("{name}.weights"), Dtype::I8, bytes));
        self.floats(&format!("{name}.scales"), &scales);
        self.floats(&format!("{name}.biases"), &dense.biases);
    }

    fn finish(&self) -> Result<Vec<u8>> {
        let views = self.0.iter().map(|(name, dtype, bytes)| {
            let shape = vec![8 * bytes.len() / dtype.bitsize()];
            (name, TensorView::new(*dtype, shape, bytes).expect("whole values"))
        });
        safetensors::serialize(views, None).about("writing the network's weights")
    }
}
