//! k-means: Lloyd's algorithm from greedy k-means++ starts (Arthur and Vassilvitskii 2007).

use crate::math::{self, Distance, Match, Matrix, Random, References, View};

/// Each new centre is the best of this many draws, which is what makes the start greedy.
const LOCAL_TRIALS: usize = 4;
/// Lloyd's algorithm ends after this many iterations, so that its cost is bounded,
const MAX_ITERATIONS: usize = 30;
/// or when no more than one sample in this many changes its cluster.
const SAMPLES_PER_TOLERATED_MOVE: usize = 500;

pub struct Clusters {
    pub centres: Matrix,
    /// The centre of each sample.
    pub members: Vec<Match>,
}

/// At most `k` clusters: of `tries` starts, the one of least inertia. `samples` must not be empty.
///
/// There are fewer clusters if there are fewer different samples.
///
/// ```
/// use textonic::maps::kmeans;
/// use textonic::math::{self, Distance, Random};
///
/// let samples = math::matrix(vec![0.0, 1.0, 2.0, 10.0, 11.0, 12.0], 1);
/// let clusters = kmeans::cluster(samples.view(), 2, Distance::Euclidean, 1, &mut Random::new(0));
/// assert_eq!(clusters.representatives(), [1, 4]);
/// ```
pub fn cluster(samples: View, k: usize, distance: Distance, tries: usize, random: &mut Random) -> Clusters {
    let runs = (0..tries.max(1)).map(|_| lloyd(samples, initial_centres(samples, k, distance, random), distance));
    runs.min_by(|a, b| a.inertia().total_cmp(&b.inertia())).expect("at least one try")
}

impl Clusters {
    /// The sample nearest to each centre that has any, in rising order.
    pub fn representatives(&self) -> Vec<usize> {
        let mut best: Vec<Option<usize>> = vec![None; self.centres.nrows()];
        for (sample, member) in self.members.iter().enumerate() {
            let slot = &mut best[member.index as usize];
            if slot.is_none_or(|other| member.distance < self.members[other].distance) {
                *slot = Some(sample);
            }
        }
        itertools::sorted_unstable(best.into_iter().flatten()).collect()
    }

    /// The sum of the samples' distances to their centres.
    fn inertia(&self) -> f64 {
        self.members.iter().map(|member| f64::from(member.distance)).sum()
    }
}

/// Greedy k-means++.
fn initial_centres(samples: View, k: usize, distance: Distance, random: &mut Random) -> Matrix {
    let references = References::new(distance.symmetric(), samples);
    let mut chosen = vec![random.below(samples.nrows())];
    // Each sample's distance to the nearest centre so far.
    let mut nearest = references.distances(math::select(samples, &chosen).view()).row(0).to_vec();
    while chosen.len() < k.min(samples.nrows()) {
        let total: f32 = nearest.iter().sum();
        if total <= 0.0 {
            break;
        }
        let candidates: [usize; LOCAL_TRIALS] = std::array::from_fn(|_| draw_weighted(&nearest, total, random));
        // A row for each candidate: what `nearest` would become with it.
        let mut outcomes = references.distances(math::select(samples, &candidates).view());
        for outcome in math::rows_mut(&mut outcomes) {
            for (new, old) in outcome.iter_mut().zip(&nearest) {
                *new = new.min(*old);
            }
        }
        let best = math::argmin(&outcomes.sum_axis(ndarray::Axis(1)).to_vec());
        chosen.push(candidates[best]);
        nearest = outcomes.row(best).to_vec();
    }
    math::select(samples, &chosen)
}

/// An index, with a chance in proportion to its weight. `total` is the sum of the weights.
fn draw_weighted(weights: &[f32], total: f32, random: &mut Random) -> usize {
    let mut left = random.unit() * total;
    for (index, weight) in weights.iter().enumerate() {
        left -= weight;
        if left < 0.0 {
            return index;
        }
    }
    // Rounding left something over.
    math::argmax(weights)
}

fn lloyd(samples: View, mut centres: Matrix, distance: Distance) -> Clusters {
    let mut members = References::new(distance, centres.view()).nearest(samples);
    for _ in 0..MAX_ITERATIONS {
        let labels = members.iter().map(|member| member.index as usize);
        let (sums, counts) = math::sums_by_label(samples, labels, centres.nrows());
        for (index, &count) in counts.iter().enumerate() {
            if count > 0.0 {
                centres.row_mut(index).assign(&(&sums.row(index) / count));
            }
        }
        let reassigned = References::new(distance, centres.view()).nearest(samples);
        let moved = members.iter().zip(&reassigned).filter(|(old, new)| old.index != new.index).count();
        members = reassigned;
        if moved <= members.len() / SAMPLES_PER_TOLERATED_MOVE {
            break;
        }
    }
    Clusters { centres, members }
}
