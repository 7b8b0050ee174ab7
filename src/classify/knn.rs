//! The vote of the k nearest examples (Turtinen 2007, 5.2).

use super::learner::{FitParams, Fitted, FittedClassifier, Learner, MethodInfo, Prediction};
use super::{Examples, Method, Parameters};
use crate::Result;
use crate::math::{self, Distance, Matrix, Search, View};
use std::sync::{Arc, OnceLock};

/// The nearest neighbour's vote weighs this much more, and each further one's half as much more, which settles ties.
const TIE_BREAK: f32 = 0.01;

#[derive(Debug)]
pub struct Knn {
    distance: Distance,
    k: usize,
    rows: Matrix,
    labels: Vec<u16>,
    search: OnceLock<Search>,
}

impl Learner for Knn {
    // The search shares work among the samples of a batch, so batches are large.
    const INFO: MethodInfo =
        MethodInfo { takes_a_distance: true, batch: 16_384, ..MethodInfo::titled("Nearest neighbours") };

    fn learn(examples: &Examples, params: &FitParams) -> Result<Fitted> {
        // A class with fewer examples than half of k could never win a vote.
        let rarest = examples.by_class().iter().map(Vec::len).min().unwrap_or(1).max(1);
        Ok(Arc::new(Self {
            distance: params.distance(),
            k: params.options.k.min(2 * rarest - 1),
            rows: examples.rows.clone(),
            labels: examples.labels.clone(),
            search: OnceLock::new(),
        }))
    }

    fn load(mut saved: Parameters) -> Result<Fitted> {
        Ok(Arc::new(Self {
            distance: saved.setting("distance")?,
            k: saved.setting("k")?,
            rows: saved.tensors.matrix("rows")?,
            labels: saved.tensors.indices("labels")?,
            search: OnceLock::new(),
        }))
    }
}

impl FittedClassifier for Knn {
    fn method(&self) -> Method {
        Method::Knn
    }

    /// Shares of the vote.
    fn predict(&self, samples: View, classes: usize) -> Prediction {
        let search = self.search.get_or_init(|| Search::new(self.distance, self.rows.view()));
        let mut shares = Matrix::zeros((samples.nrows(), classes));
        for (shares, neighbours) in math::rows_mut(&mut shares).zip(search.nearest(samples, self.k)) {
            for (rank, found) in neighbours.iter().enumerate() {
                let label = self.labels[found.index as usize];
                shares[usize::from(label)] += 1.0 + TIE_BREAK * 0.5_f32.powi(rank as i32);
            }
            math::normalise(shares);
        }
        shares.into()
    }

    fn takes(&self, dims: usize, classes: usize) -> bool {
        super::options::NEIGHBOURS.contains(&self.k)
            && !self.labels.is_empty()
            && self.rows.dim() == (self.labels.len(), dims)
            && self.labels.iter().all(|&label| usize::from(label) < classes)
    }

    fn save(&self) -> Parameters {
        let mut saved = Parameters::default();
        saved.set("distance", self.distance);
        saved.set("k", self.k);
        saved.tensors.put_matrix("rows", &self.rows);
        saved.tensors.put_indices("labels", self.labels.iter().copied());
        saved
    }
}
