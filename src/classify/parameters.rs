//! A fitted thing as plain data for a file: named tensors, and for a classifier a few named choices.

use crate::maps::{Lattice, Som};
use crate::math::Matrix;
use crate::{Context, Error, Result, error};
use std::collections::BTreeMap;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq)]
pub enum TensorValues {
    F32(Vec<f32>),
    U32(Vec<u32>),
}

/// In row-major order.
#[derive(Clone, Debug, PartialEq)]
pub struct Tensor {
    pub shape: Vec<usize>,
    pub values: TensorValues,
}

/// Tensors by name. Reading one takes it out, so that a large one is not copied.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tensors(pub BTreeMap<String, Tensor>);

fn misshapen(name: &str) -> Error {
    error!("the tensor {name} is missing, or of the wrong shape or type")
}

impl Tensors {
    pub fn put_floats(&mut self, name: &str, shape: &[usize], values: Vec<f32>) {
        self.0.insert(name.into(), Tensor { shape: shape.into(), values: TensorValues::F32(values) });
    }

    pub fn put_matrix(&mut self, name: &str, matrix: &Matrix) {
        self.put_floats(name, matrix.shape(), matrix.as_slice().expect("row-major").into());
    }

    pub fn put_vector(&mut self, name: &str, values: &[f32]) {
        self.put_floats(name, &[values.len()], values.into());
    }

    pub fn put_scalar(&mut self, name: &str, value: f32) {
        self.put_floats(name, &[], vec![value]);
    }

    pub fn put_indices(&mut self, name: &str, indices: impl IntoIterator<Item = impl Into<u32>>) {
        let values: Vec<u32> = indices.into_iter().map(Into::into).collect();
        self.0.insert(name.into(), Tensor { shape: vec![values.len()], values: TensorValues::U32(values) });
    }

    /// As `GROUP.0`, `GROUP.1` and so on.
    pub fn put_matrices(&mut self, group: &str, matrices: &[Matrix]) {
        for (index, matrix) in matrices.iter().enumerate() {
            self.put_matrix(&format!("{group}.{index}"), matrix);
        }
    }

    /// Each of the `members` as `GROUP.NAME`.
    pub fn put_group(&mut self, group: &str, members: Self) {
        self.0.extend(members.0.into_iter().map(|(name, tensor)| (format!("{group}.{name}"), tensor)));
    }

    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    fn floats<const RANK: usize>(&mut self, name: &str) -> Result<([usize; RANK], Vec<f32>)> {
        let Some(Tensor { shape, values: TensorValues::F32(values) }) = self.0.remove(name) else {
            return Err(misshapen(name));
        };
        Ok((shape.try_into().map_err(|_| misshapen(name))?, values))
    }

    pub fn matrix(&mut self, name: &str) -> Result<Matrix> {
        let (shape, values) = self.floats::<2>(name)?;
        Matrix::from_shape_vec(shape, values).map_err(|_| misshapen(name))
    }

    pub fn vector(&mut self, name: &str) -> Result<Vec<f32>> {
        Ok(self.floats::<1>(name)?.1)
    }

    pub fn scalar(&mut self, name: &str) -> Result<f32> {
        let (_, values) = self.floats::<0>(name)?;
        values.first().copied().ok_or_else(|| misshapen(name))
    }

    pub fn indices<T: TryFrom<u32>>(&mut self, name: &str) -> Result<Vec<T>> {
        let Some(Tensor { values: TensorValues::U32(values), .. }) = self.0.remove(name) else {
            return Err(misshapen(name));
        };
        values.into_iter().map(|value| T::try_from(value).map_err(|_| misshapen(name))).collect()
    }

    pub fn matrices(&mut self, group: &str) -> Result<Vec<Matrix>> {
        let mut members = self.group(group);
        (0..members.0.len()).map(|index| members.matrix(&index.to_string()).about(group)).collect()
    }

    /// The inverse of [`Self::put_group`].
    pub fn group(&mut self, group: &str) -> Self {
        let prefix = format!("{group}.");
        let mut members = Self::default();
        for (name, tensor) in std::mem::take(&mut self.0) {
            match name.strip_prefix(&prefix) {
                Some(member) => members.0.insert(member.into(), tensor),
                None => self.0.insert(name, tensor),
            };
        }
        members
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parameters {
    pub settings: BTreeMap<String, String>,
    pub tensors: Tensors,
}

impl Parameters {
    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.settings.insert(name.into(), value.to_string());
    }

    pub fn setting<T: FromStr<Err: std::fmt::Display>>(&self, name: &str) -> Result<T> {
        let text = self.settings.get(name).ok_or_else(|| error!("the setting {name} is missing"))?;
        text.parse().about(name)
    }

    pub fn put_som(&mut self, som: &Som) {
        self.set("width", som.lattice.width);
        self.set("height", som.lattice.height);
        self.set("topology", som.lattice.topology);
        self.set("distance", som.distance);
        self.tensors.put_matrix("codebook", &som.codebook);
    }

    pub fn som(&mut self) -> Result<Som> {
        let lattice = Lattice {
            width: self.setting("width")?,
            height: self.setting("height")?,
            topology: self.setting("topology")?,
        };
        Ok(Som { lattice, distance: self.setting("distance")?, codebook: self.tensors.matrix("codebook")? })
    }
}
