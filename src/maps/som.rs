//! The self-organizing map (Kohonen), as in Turtinen 2007, 3.1.1 and 5.2.

use super::{Kernel, Lattice, SomOptions, Start, Training};
use crate::math::{self, Distance, Match, Matrix, Random, References, View};
use crate::{Result, ensure, work};
use serde::{Deserialize, Serialize};

const STAGE: &str = "Sorting by texture";

/// However small the map, it may be trained on this many samples.
const MIN_SAMPLE_BUDGET: usize = 10_000;
/// The start along principal axes only needs a rough order, so it reads fewer samples.
const START_SAMPLES_PER_NODE: usize = 10;
/// The samples for each node in a batch at a radius of one. A wide neighbourhood averages over many nodes, so fewer
/// samples give it the same precision.
const BATCH_SAMPLES_PER_NODE: f32 = 25.0;
/// Neither the start nor a batch reads fewer than this, if there are as many.
const MIN_BATCH: usize = 2000;
/// Nodes are updated this many at a time, since the pulls between all pairs of a large map would take 400 MB.
const NODES_AT_ONCE: usize = 256;
/// A node that is pulled less than this in all stays where it is, as its mean would be rounding error.
const MIN_TOTAL_PULL: f32 = 1e-9;

/// A sequential epoch has a step for each sample, within these bounds for each node.
const MIN_STEPS_PER_NODE: usize = 2;
const MAX_STEPS_PER_NODE: usize = 20;
const STEPS_PER_REPORT: usize = 1000;
/// The learning rate falls geometrically from this, to `LAST_RATE_SHARE` of it.
const FIRST_RATE: f32 = 0.5;
const LAST_RATE_SHARE: f32 = 0.04;
/// The radius shrinks this much faster than training proceeds, so that the last sixth is at the last radius.
const RADIUS_PACE: f32 = 1.2;
/// A step leaves out the nodes that it would pull less than this, which late in training is most of them.
const MIN_PULL: f32 = 1e-3;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Som {
    pub lattice: Lattice,
    pub distance: Distance,
    /// A row for each node.
    pub codebook: Matrix,
}

impl Som {
    /// More samples than this for each node no longer move it.
    pub const SAMPLES_PER_NODE: usize = 100;

    /// Trains a map on a bounded random sample of the rows.
    ///
    /// ```
    /// use textonic::maps::{Som, SomOptions};
    ///
    /// // A chain of nodes lies along a line of samples, in order.
    /// let samples = textonic::math::matrix((0..100).map(|value| value as f32).collect(), 1);
    /// let som = Som::fit(samples.view(), &SomOptions { width: 5, height: 1, ..SomOptions::default() })?;
    /// let nodes: Vec<u32> = som.assign(samples.view()).iter().map(|winner| winner.index).collect();
    /// assert!(nodes.is_sorted() || nodes.iter().rev().is_sorted());
    /// assert_eq!(nodes[0].abs_diff(nodes[99]), 4);
    /// # Ok::<(), textonic::Error>(())
    /// ```
    pub fn fit(samples: View, options: &SomOptions) -> Result<Self> {
        options.check()?;
        ensure!(!samples.is_empty(), "a map needs at least one sample");
        options.distance.check(samples)?;
        let lattice = Lattice { width: options.width, height: options.height, topology: options.grid };
        let mut random = Random::new(options.seed);
        let budget = (Self::SAMPLES_PER_NODE * lattice.nodes()).max(MIN_SAMPLE_BUDGET);
        let mut chosen = random.sample(samples.nrows(), budget);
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
        let count = (START_SAMPLES_PER_NODE * self.lattice.nodes()).max(MIN_BATCH).min(samples.nrows());
        let samples = math::span(&samples.view(), 0..count);
        let embedded = self.distance.embed(samples);
        let projected = math::product(embedded.view(), math::principal_axes(embedded.view(), 2).t());

        // The first axis runs along the longer side. A side has a length, and a stride in the numbering of nodes.
        let across = (self.lattice.width, 1);
        let down = (self.lattice.height, self.lattice.width);
        let sides = if self.lattice.width >= self.lattice.height { [across, down] } else { [down, across] };
        let mut nodes = vec![0; count];
        for (coordinates, (length, stride)) in projected.columns().into_iter().zip(sides) {
            for (rank, sample) in math::order(&coordinates.to_vec()).into_iter().enumerate() {
                let position = (2 * rank + 1) * length / (2 * count);
                nodes[sample] += position * stride;
            }
        }
        self.move_to_means(samples, nodes, Kernel::Gaussian, options.radius_at(0.0));
    }

    fn train_in_batches(&mut self, samples: &Matrix, options: &SomOptions) {
        for epoch in 0..options.epochs {
            work::report(STAGE, epoch, options.epochs);
            let radius = options.radius_at((epoch + 1) as f32 / (options.epochs as f32 - 1.0).max(1.0));
            let needed = (BATCH_SAMPLES_PER_NODE * self.lattice.nodes() as f32 / (radius * radius)) as usize;
            let count = needed.max(MIN_BATCH).min(samples.nrows());
            let start = epoch * count % (samples.nrows() - count + 1);
            let batch = math::span(&samples.view(), start..start + count);
            let winners = self.assign(batch).into_iter().map(|winner| winner.index as usize).collect();
            self.move_to_means(batch, winners, options.neighbourhood, radius);
        }
    }

    /// One step of the batch map: each node becomes the mean of the samples, weighted by the pull of their winners.
    fn move_to_means(&mut self, samples: View, winners: Vec<usize>, kernel: Kernel, radius: f32) {
        let nodes = self.codebook.nrows();
        let (sums, hits) = math::sums_by_label(samples, winners.into_iter(), nodes);
        let positions: Vec<[f32; 2]> = (0..nodes).map(|node| self.lattice.position(node)).collect();
        // Only nodes that won a sample pull on the others.
        let won: Vec<usize> = (0..nodes).filter(|&node| hits[node] > 0.0).collect();
        let xs: Vec<f32> = won.iter().map(|&node| positions[node][0]).collect();
        let ys: Vec<f32> = won.iter().map(|&node| positions[node][1]).collect();
        let sums = math::select(sums.view(), &won);
        let hits: ndarray::Array1<f32> = won.iter().map(|&node| hits[node]).collect();
        for first in (0..nodes).step_by(NODES_AT_ONCE) {
            let targets = &positions[first..nodes.min(first + NODES_AT_ONCE)];
            let mut pulls = Vec::with_capacity(targets.len() * won.len());
            for [ax, ay] in targets {
                pulls.extend(xs.iter().zip(&ys).map(|(x, y)| (ax - x) * (ax - x) + (ay - y) * (ay - y)));
            }
            kernel.weigh(&mut pulls, radius);
            let pulls = math::matrix(pulls, won.len());
            let totals = math::product(pulls.view(), sums.view());
            let weights = pulls.dot(&hits);
            for (node, (total, &weight)) in totals.rows().into_iter().zip(&weights).enumerate() {
                if weight > MIN_TOTAL_PULL {
                    self.codebook.row_mut(first + node).assign(&(&total / weight));
                }
            }
        }
    }

    /// Kohonen's original rule: one sample at a time pulls its winner and the nodes around it.
    fn train_sequentially(&mut self, samples: &Matrix, options: &SomOptions, random: &mut Random) {
        let nodes = self.lattice.nodes();
        let steps = options.epochs * samples.nrows().clamp(MIN_STEPS_PER_NODE * nodes, MAX_STEPS_PER_NODE * nodes);
        for step in 0..steps {
            if step % STEPS_PER_REPORT == 0 {
                work::report(STAGE, step, steps);
            }
            let progress = step as f32 / steps as f32;
            let sample = math::row(samples, random.below(samples.nrows()));
            let distances: Vec<f32> =
                math::rows(&self.codebook).map(|node| self.distance.between(sample, node)).collect();
            let winner = math::argmin(&distances);
            let mut pulls: Vec<f32> = (0..nodes).map(|node| self.lattice.squared_distance(winner, node)).collect();
            options.neighbourhood.weigh(&mut pulls, options.radius_at(RADIUS_PACE * progress));
            let rate = FIRST_RATE * LAST_RATE_SHARE.powf(progress);
            // Each move is a weighted mean of a node and a sample, which keeps histograms normalised.
            for (node, pull) in math::rows_mut(&mut self.codebook).zip(pulls).filter(|(_, pull)| *pull > MIN_PULL) {
                for (value, target) in node.iter_mut().zip(sample) {
                    *value += rate * pull * (target - *value);
                }
            }
        }
    }

    /// The codebook, prepared for many searches.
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

    /// Whether it is well formed, and for rows of `dims` values. One read from a file may not be.
    pub fn takes(&self, dims: usize) -> bool {
        Lattice::check_size((self.lattice.width, self.lattice.height)).is_ok()
            && self.codebook.dim() == (self.lattice.nodes(), dims)
    }
}
