//! The self-organizing map (Kohonen), as in Turtinen 2007, 3.1.1 and 5.2.

use super::Lattice;
use super::{Kernel, SomOptions, Start, Training};
use crate::math::{self, Distance, Match, Matrix, Random, References, View};
use crate::{Result, ensure, work};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Som {
    pub lattice: Lattice,
    pub distance: Distance,
    pub codebook: Matrix,
}

impl Som {
    /// More samples than this for each node no longer move it.
    pub const SAMPLES_PER_NODE: usize = 100;

    pub fn fit(samples: View, options: &SomOptions) -> Result<Self> {
        let width = options.width;
        let height = options.height;
        options.check()?;
        ensure!(!samples.is_empty(), "a map needs at least one sample");
        options.distance.check(samples)?;
        let lattice = Lattice { width, height, topology: options.grid };
        let mut random = Random::new(options.seed);
        let mut chosen = random.sample(samples.nrows(), Self::SAMPLES_PER_NODE * lattice.nodes().max(100));
        random.shuffle(&mut chosen);
        let mut samples = math::select(samples, &chosen);
        // Hellinger is Euclidean between square roots, so that is where its averages belong.
        let is_rooted = options.distance == Distance::Hellinger;
        if is_rooted {
            samples.mapv_inplace(f32::sqrt);
        }
        let picks: Vec<usize> = (0..lattice.nodes()).map(|_| random.below(samples.nrows())).collect();
        let distance = if is_rooted { Distance::Euclidean } else { options.distance };
        let mut som = Self { lattice, distance, codebook: math::select(samples.view(), &picks) };
        if options.start == Start::PrincipalComponents {
            som.spread_along_principal_axes(&samples, options);
        }
        match options.training {
            Training::Batch => som.train_in_batches(&samples, options),
            Training::Sequential => som.train_sequentially(&samples, options, &mut random),
        }
        if is_rooted {
            som.codebook.mapv_inplace(|root| root * root);
        }
        Ok(Self { distance: options.distance, ..som })
    }

    /// Each node starts as an average of the samples that project near it, so histograms stay histograms.
    fn spread_along_principal_axes(&mut self, samples: &Matrix, options: &SomOptions) {
        let samples = math::span(&samples.view(), 0..samples.nrows().min(10 * self.lattice.nodes().max(200)));
        let embedded = self.distance.embed(samples);
        let projected = math::product(embedded.view(), math::principal_axes(embedded.view(), 2).t());
        let Lattice { width, height, .. } = self.lattice;
        let sides = if width >= height { [(width, 1), (height, width)] } else { [(height, width), (width, 1)] };
        let mut nodes = vec![0; samples.nrows()];
        for (coordinates, (side, stride)) in projected.columns().into_iter().zip(sides) {
            for (rank, sample) in math::order(&coordinates.to_vec()).into_iter().enumerate() {
                nodes[sample] += (2 * rank + 1) * side / (2 * samples.nrows()) * stride;
            }
        }
        self.move_to_means(samples, nodes, Kernel::Gaussian, options.radius_at(0.0));
    }

    fn train_in_batches(&mut self, samples: &Matrix, options: &SomOptions) {
        for epoch in 0..options.epochs {
            work::report("Sorting by texture", epoch, options.epochs);
            let radius = options.radius_at((epoch + 1) as f32 / (options.epochs as f32 - 1.0).max(1.0));
            // A wide neighbourhood averages over many nodes, so fewer samples give it the same precision.
            let needed = (25.0 * self.lattice.nodes() as f32 / (radius * radius)) as usize;
            let count = needed.max(2000).min(samples.nrows());
            let start = epoch * count % (samples.nrows() - count + 1);
            let batch = math::span(&samples.view(), start..start + count);
            let winners = self.assign(batch).into_iter().map(|winner| winner.index as usize).collect();
            self.move_to_means(batch, winners, options.neighbourhood, radius);
        }
    }

    fn move_to_means(&mut self, samples: View, winners: Vec<usize>, kernel: Kernel, radius: f32) {
        let nodes = self.codebook.nrows();
        let (sums, hits) = math::sums_by_label(samples, winners.into_iter(), nodes);
        let positions: Vec<[f32; 2]> = (0..nodes).map(|node| self.lattice.position(node)).collect();
        // Only nodes that won a sample pull on the others.
        let won: Vec<usize> = (0..nodes).filter(|&node| hits[node] > 0.0).collect();
        let (xs, ys): (Vec<f32>, Vec<f32>) = won.iter().map(|&node| (positions[node][0], positions[node][1])).unzip();
        let sums = math::select(sums.view(), &won);
        let hits: ndarray::Array1<f32> = won.iter().map(|&node| hits[node]).collect();
        for first in (0..nodes).step_by(256) {
            let targets = &positions[first..nodes.min(first + 256)];
            let mut pulls = Vec::with_capacity(targets.len() * won.len());
            for [ax, ay] in targets {
                pulls.extend(xs.iter().zip(&ys).map(|(x, y)| (ax - x) * (ax - x) + (ay - y) * (ay - y)));
            }
            kernel.weigh(&mut pulls, radius);
            let pulls = math::matrix(pulls, won.len());
            let totals = math::product(pulls.view(), sums.view());
            let weights = pulls.dot(&hits);
            for (node, (total, &weight)) in totals.rows().into_iter().zip(&weights).enumerate() {
                if weight > 1e-9 {
                    self.codebook.row_mut(first + node).assign(&(&total / weight));
                }
            }
        }
    }

    fn train_sequentially(&mut self, samples: &Matrix, options: &SomOptions, random: &mut Random) {
        let nodes = self.lattice.nodes();
        let steps = options.epochs * (samples.nrows().max(2 * nodes)).min(20 * nodes);
        for step in 0..steps {
            if step % 1000 == 0 {
                work::report("Sorting by texture", step, steps);
            }
            let progress = step as f32 / steps as f32;
            let sample = math::row(samples, random.below(samples.nrows()));
            let distances: Vec<f32> =
                math::rows(&self.codebook).map(|node| self.distance.between(sample, node)).collect();
            let winner = math::argmin(&distances);
            let mut pulls: Vec<f32> = (0..nodes).map(|node| self.lattice.squared_distance(winner, node)).collect();
            options.neighbourhood.weigh(&mut pulls, options.radius_at(1.2 * progress));
            let rate = 0.5 * 0.04_f32.powf(progress);
            // Each move is a weighted mean of a node and a sample, which keeps histograms normalised.
            for (node, pull) in math::rows_mut(&mut self.codebook).zip(pulls).filter(|(_, pull)| *pull > 1e-3) {
                node.iter_mut().zip(sample).for_each(|(value, target)| *value += rate * pull * (target - *value));
            }
        }
    }

    pub fn references(&self) -> References {
        References::new(self.distance, self.codebook.view())
    }

    /// The best-matching node of each sample.
    pub fn assign(&self, samples: View) -> Vec<Match> {
        self.references().nearest(samples)
    }

    /// Each node's mean distance to its neighbours: ridges run between clusters.
    pub fn u_matrix(&self) -> Vec<f32> {
        let length =
            |a, b| self.distance.symmetric().between(math::row(&self.codebook, a), math::row(&self.codebook, b)).sqrt();
        let height = |node| {
            let lengths: Vec<f32> = self.lattice.neighbours(node).map(|other| length(node, other)).collect();
            lengths.iter().sum::<f32>() / lengths.len().max(1) as f32
        };
        (0..self.lattice.nodes()).map(height).collect()
    }

    pub fn takes(&self, dims: usize) -> bool {
        Lattice::check_size((self.lattice.width, self.lattice.height)).is_ok()
            && self.codebook.dim() == (self.lattice.nodes(), dims)
    }
}
