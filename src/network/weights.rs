//! Reading the weights file that [`quantise`](super::quantise) writes.

use super::layer::Layer;
use super::linear::Linear;
use super::positions::SIDE;
use super::{DIMS, HIDDEN, LAYERS, Network, PATCH_VALUES};
use crate::{Context, Result, ensure};
use safetensors::{Dtype, SafeTensors};

const SUBJECT: &str = "the network's weights";

impl Network {
    pub fn from_bytes(weights: &[u8]) -> Result<Self> {
        let file = Tensors::new(weights)?;
        let layer = |index: usize| {
            Ok(Layer {
                qkv: file.linear(&format!("{index}.qkv"), DIMS, 3 * DIMS)?,
                projection: file.linear(&format!("{index}.projection"), DIMS, DIMS)?,
                up: file.linear(&format!("{index}.up"), DIMS, HIDDEN)?,
                down: file.linear(&format!("{index}.down"), HIDDEN, DIMS)?,
            })
        };
        Ok(Self {
            embedding: file.linear("embedding", PATCH_VALUES, DIMS)?,
            positions: file.halves("positions", SIDE * SIDE * DIMS)?,
            class_token: file.floats("class_token", DIMS)?,
            layers: (0..LAYERS).map(layer).collect::<Result<_>>()?,
            gains: file.floats("norm.gains", DIMS)?,
            biases: file.floats("norm.biases", DIMS)?,
        })
    }
}

/// A safetensors file, whose tensors must have the type and the number of values that are asked for.
pub struct Tensors<'a>(SafeTensors<'a>);

impl<'a> Tensors<'a> {
    pub fn new(file: &'a [u8]) -> Result<Self> {
        SafeTensors::deserialize(file).map(Self).about(SUBJECT)
    }

    pub fn floats(&self, name: &str, len: usize) -> Result<Vec<f32>> {
        Ok(self.values(name, Dtype::F32, len)?.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect())
    }

    fn halves(&self, name: &str, len: usize) -> Result<Vec<f32>> {
        let values = self.values(name, Dtype::F16, len)?;
        Ok(values.iter().map(|&bytes| half::f16::from_le_bytes(bytes).to_f32()).collect())
    }

    fn linear(&self, name: &str, inputs: usize, outputs: usize) -> Result<Linear> {
        let weights = self.values::<1>(&format!("{name}.weights"), Dtype::I8, inputs * outputs)?;
        Ok(Linear {
            inputs,
            weights: bytemuck::cast_slice(weights.as_flattened()).to_vec(),
            scales: self.floats(&format!("{name}.scales"), outputs)?,
            biases: self.floats(&format!("{name}.biases"), outputs)?,
        })
    }

    fn values<const BYTES: usize>(&self, name: &str, dtype: Dtype, len: usize) -> Result<&'a [[u8; BYTES]]> {
        let tensor = self.0.tensor(name).about(SUBJECT)?;
        let values = tensor.data().as_chunks().0;
        ensure!(tensor.dtype() == dtype && values.len() == len, "{SUBJECT}: {name} has the wrong type or size");
        Ok(values)
    }
}
