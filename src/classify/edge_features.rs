//! The features of the CRF's edges: the similarities of Turtinen 2007, Eq. 18, averaged over each of two views and
//! ranked into [`LEVELS`] steps. Edges of equal steps then share one table, whatever the size of the image.

use super::Tensors;
use super::belief::Edges;
use crate::math::{self, Matrix};
use crate::{Result, ensure};

pub(super) const LEVELS: usize = 6;
/// About this many nodes' edges of each image are enough to place the steps.
const EDGES_PER_IMAGE: usize = 500;

/// Measures how alike neighbouring patches are, in two views of their features.
#[derive(Clone, Debug, PartialEq)]
pub struct EdgeFeatures {
    /// For each view, one over the greatest value of each of its bins, and zero for the others.
    gains: [Vec<f32>; 2],
    steps: [[f32; LEVELS - 1]; 2],
}

impl EdgeFeatures {
    /// `grids` are the features of some training images, each with its number of columns.
    pub fn fit(grids: &[(&Matrix, usize)], views: &[Vec<usize>; 2]) -> Self {
        let mut tops = vec![1e-6_f32; grids[0].0.ncols()];
        for row in grids.iter().flat_map(|(rows, _)| math::rows(rows)) {
            tops.iter_mut().zip(row).for_each(|(top, value)| *top = top.max(value.abs()));
        }
        let gains =
            [0, 1].map(|view| (0..tops.len()).map(|bin| f32::from(views[view].contains(&bin)) / tops[bin]).collect());
        let mut fitted = Self { gains, steps: Default::default() };
        for view in 0..2 {
            let gaps = |&(rows, cols): &(&Matrix, usize)| {
                let edges = Edges::all(cols, rows.nrows()).step_by(1 + rows.nrows() / EDGES_PER_IMAGE);
                edges.map(|(a, b, _)| fitted.gap(view, rows, a, b)).collect::<Vec<_>>()
            };
            let gaps: Vec<f32> = grids.iter().flat_map(gaps).collect();
            let step = |level| math::quantile(gaps.clone(), (level + 1) as f32 / LEVELS as f32).unwrap_or(0.0);
            fitted.steps[view] = std::array::from_fn(step);
        }
        fitted
    }

    fn gap(&self, view: usize, rows: &Matrix, a: usize, b: usize) -> f32 {
        let mut sums = [0.0; 8];
        let [a, b, gains] = [math::row(rows, a), math::row(rows, b), &self.gains[view]].map(|row| row.as_chunks::<8>());
        for (a, b, gains) in itertools::izip!(a.0, b.0, gains.0) {
            (0..8).for_each(|lane| sums[lane] += (a[lane] - b[lane]).abs() * gains[lane]);
        }
        sums.iter().sum::<f32>()
            + itertools::izip!(a.1, b.1, gains.1).map(|(a, b, gain)| (a - b).abs() * gain).sum::<f32>()
    }

    pub fn edges(&self, rows: &Matrix, cols: usize) -> Edges {
        let mut tables = vec![[0; 2]; rows.nrows()];
        for (a, b, direction) in Edges::all(cols, rows.nrows()) {
            let [texture, colour] = [0, 1].map(|view| {
                let gap = self.gap(view, rows, a, b);
                self.steps[view].iter().filter(|&&step| gap > step).count()
            });
            tables[a][direction] = ((direction * LEVELS + texture) * LEVELS + colour) as u8;
        }
        Edges { cols, tables }
    }

    pub fn save(&self) -> Tensors {
        let mut tensors = Tensors::default();
        tensors.put_floats("gains", &[2, self.gains[0].len()], self.gains.concat());
        tensors.put_floats("steps", &[2, LEVELS - 1], self.steps.concat());
        tensors
    }

    pub fn load(tensors: &mut Tensors) -> Result<Self> {
        let gains = tensors.matrix("gains")?;
        let steps = tensors.matrix("steps")?;
        ensure!(gains.nrows() == 2 && steps.dim() == (2, LEVELS - 1), "the CRF needs two views of {LEVELS} levels");
        Ok(Self {
            gains: [0, 1].map(|view| gains.row(view).to_vec()),
            steps: [0, 1].map(|view| std::array::from_fn(|level| steps[(view, level)])),
        })
    }

    pub fn takes(&self, dims: usize) -> bool {
        self.gains.iter().all(|gains| gains.len() == dims)
    }
}
