//! The good cells that a detector remembers, in 8 bits.

use crate::classify::Tensors;
use crate::math::{self, Match, Matrix};
use crate::network::Vectors;
use crate::{Result, ensure};
use std::sync::{Arc, OnceLock};

#[derive(Clone)]
pub struct Memory {
    dims: usize,
    values: Vec<i8>,
    /// One for each row.
    scales: Vec<f32>,
    vectors: OnceLock<Arc<Vectors>>,
}

impl std::fmt::Debug for Memory {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "Memory({} by {})", self.count(), self.dims)
    }
}

impl Memory {
    pub fn new(rows: &Matrix) -> Self {
        let mut memory = Self { dims: rows.ncols(), values: Vec::new(), scales: Vec::new(), vectors: OnceLock::new() };
        memory.extend(rows);
        memory
    }

    pub fn extend(&mut self, rows: &Matrix) {
        for row in math::rows(rows) {
            let scale = row.iter().fold(f32::EPSILON, |peak, value| peak.max(value.abs())) / f32::from(i8::MAX);
            self.values.extend(row.iter().map(|value| (value / scale).round() as i8));
            self.scales.push(scale);
        }
        self.vectors.take();
    }

    pub fn count(&self) -> usize {
        self.scales.len()
    }

    /// For each row, the nearest of those remembered that `counts`.
    pub fn nearest(&self, rows: &Matrix, counts: impl Fn(usize) -> bool) -> Vec<Match> {
        self.vectors.get_or_init(|| Vectors::new(&self.rows()).into()).nearest(&Vectors::new(rows), counts)
    }

    fn rows(&self) -> Matrix {
        let rows = self.values.chunks(self.dims).zip(&self.scales);
        let values = rows.flat_map(|(row, scale)| row.iter().map(move |&value| f32::from(value) * scale));
        math::matrix(values.collect(), self.dims)
    }

    pub(super) fn takes(&self, dims: usize) -> bool {
        self.dims == dims && self.count() > 0
    }

    /// Four values go into each word, as a file has no tensors of bytes.
    pub fn save(&self, tensors: &mut Tensors) {
        let mut bytes: Vec<u8> = bytemuck::cast_slice(&self.values).into();
        bytes.resize(bytes.len().next_multiple_of(4), 0);
        tensors.put_indices("memory", bytemuck::pod_collect_to_vec::<u8, u32>(&bytes));
        tensors.put_vector("scales", &self.scales);
    }

    pub fn load(tensors: &mut Tensors, dims: usize) -> Result<Self> {
        let scales = tensors.vector("scales")?;
        let mut values: Vec<i8> = bytemuck::pod_collect_to_vec(&tensors.indices::<u32>("memory")?);
        let len = scales.len().saturating_mul(dims);
        ensure!(Some(values.len()) == len.checked_next_multiple_of(4), "its memory does not fit its features");
        values.truncate(len);
        Ok(Self { dims, values, scales, vectors: OnceLock::new() })
    }
}
