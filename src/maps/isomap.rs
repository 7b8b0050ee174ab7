//! Isomap (Tenenbaum et al. 2000) with landmarks (de Silva and Tenenbaum 2003), as in Turtinen 2007, 3.1.2.

use super::graph::{Graph, Neighbourhood};
use crate::math::{self, Distance, Matrix, Random, Search, View};
use crate::{Result, ensure, work};
use ndarray::{Array2, Axis};
use serde::{Deserialize, Serialize};

pub type Point = [f32; 2];

/// Shortest paths are found from this many landmarks. Each costs a search of the whole graph,
const LANDMARKS: usize = 100;
/// so a graph of more than `LARGE_GRAPH` samples gets fewer.
const LANDMARKS_IN_LARGE_GRAPH: usize = 64;
const LARGE_GRAPH: usize = 20_000;
/// Landmarks need not span the plane that all points do, so a few more axes are kept, and all points choose among them.
const SPARE_AXES: usize = 8;
/// Coordinates are divided by the root of their eigenvalue, so an axis below this share of the first would be noise.
const MIN_RELATIVE_EIGENVALUE: f64 = 1e-4;
/// The residual variance is estimated from the paths between the landmarks and at most this many samples.
const RESIDUAL_SAMPLES: usize = 2000;

/// A new sample is placed between this many placed ones, which is the fewest that span the plane.
const PLACING_NEIGHBOURS: usize = 3;
/// They are sought in about this many comparisons, which keeps placing linear in the number of samples.
const PLACING_COMPARISONS: usize = 256;
/// Keeps a division by a distance or an extent of zero finite.
const EPSILON: f32 = 1e-12;

/// Components that lie side by side take this many times their side, which leaves a gap between them.
const COMPONENT_PITCH: f32 = 1.25;
/// A row of them is this many times as wide as one square that held all samples would be.
const ROW_WIDTH: f32 = 1.2;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct IsomapOptions {
    pub neighbourhood: Neighbourhood,
    pub distance: Distance,
    /// Joins separate components by their shortest links. Otherwise each is laid out beside the others.
    pub join: bool,
}

impl Default for IsomapOptions {
    fn default() -> Self {
        Self { neighbourhood: Neighbourhood::Nearest(12), distance: Distance::default(), join: true }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Isomap {
    pub points: Vec<Point>,
    /// The size of each component of the graph before any joining, the largest first.
    pub components: Vec<usize>,
    /// One less the squared correlation of geodesic and mapped distances. Unjoined: of the largest component.
    pub residual_variance: f32,
    /// The median distance to the last neighbour: a first guess for an epsilon.
    pub typical_reach: f32,
}

impl Isomap {
    /// Lays the rows out in the plane, so that their distances are near those along the neighbourhood graph.
    ///
    /// ```
    /// use textonic::maps::{Isomap, IsomapOptions};
    ///
    /// // Three quarters of a circle unroll into a line as long as the arc.
    /// let arc = (0..=100).map(|step| 0.015 * std::f32::consts::PI * step as f32);
    /// let samples = textonic::math::matrix(arc.flat_map(|angle| [angle.cos(), angle.sin()]).collect(), 2);
    /// let map = Isomap::fit(samples.view(), &IsomapOptions::default())?;
    /// let length = (map.points[0][0] - map.points[100][0]).abs();
    /// assert!((length - 1.5 * std::f32::consts::PI).abs() < 0.05);
    /// # Ok::<(), textonic::Error>(())
    /// ```
    pub fn fit(samples: View, options: &IsomapOptions) -> Result<Self> {
        ensure!(!samples.is_empty(), "a map needs at least one sample");
        options.neighbourhood.check()?;
        options.distance.check(samples)?;
        let distance = options.distance.symmetric();
        work::report("Finding neighbours", 0, 1);
        let lists = options.neighbourhood.lists(samples, distance);
        let reaches = lists.iter().filter_map(|list| list.last()).map(|last| last.distance.sqrt()).collect();
        let mut graph = Graph::new(&lists, options.neighbourhood);
        drop(lists);
        let components = graph.components();
        let Embedding { points, residual_variance } = if options.join || components.len() == 1 {
            graph.join(&components, samples, distance);
            embed(&graph)
        } else {
            side_by_side(&graph, &components)
        };
        let typical_reach = math::quantile(reaches, 0.5).unwrap_or(0.0);
        Ok(Self { points, components: components.iter().map(Vec::len).collect(), residual_variance, typical_reach })
    }
}

/// Places new samples among their nearest placed ones, which stay where they are.
pub struct Placer {
    search: Search,
    points: Vec<Point>,
}

impl Placer {
    /// `points` says where each of the `placed` rows is.
    pub fn new(placed: View, points: Vec<Point>, distance: Distance) -> Self {
        Self { search: Search::new(distance.symmetric(), placed).within_budget(PLACING_COMPARISONS), points }
    }

    /// The mean of each row's neighbours, weighted by the inverse of their squared distance.
    pub fn place(&self, new: View) -> Vec<Point> {
        let weighted_mean = |neighbours: Vec<math::Match>| {
            let mut weights: Vec<f32> = neighbours.iter().map(|found| 1.0 / (found.distance + EPSILON)).collect();
            math::normalise(&mut weights);
            [0, 1].map(|axis| {
                let weighted = neighbours.iter().zip(&weights);
                weighted.map(|(found, weight)| weight * self.points[found.index as usize][axis]).sum()
            })
        };
        self.search.nearest(new, PLACING_NEIGHBOURS).into_iter().map(weighted_mean).collect()
    }
}

pub(super) struct Embedding {
    pub points: Vec<Point>,
    pub residual_variance: f32,
}

/// Landmark multidimensional scaling of a connected graph's geodesics.
pub(super) fn embed(graph: &Graph) -> Embedding {
    let count = graph.len();
    let wanted = if count > LARGE_GRAPH { LANDMARKS_IN_LARGE_GRAPH } else { LANDMARKS };
    let landmarks = Random::new(0).sample(count, wanted);
    let geodesics = work::map(landmarks.len(), |index| {
        work::report("Unfolding the map", index, landmarks.len());
        graph.geodesics(landmarks[index])
    });

    let spare = triangulate(&landmarks, &geodesics, count);
    let centred = &spare.t() - &math::mean(spare.t());
    let flat = math::product(centred.view(), math::principal_axes(centred.view(), 2).t());
    let points: Vec<Point> = math::rows(&flat).map(|point| [point[0], point[1]]).collect();

    let pairs = itertools::iproduct!(0..landmarks.len(), (0..count).step_by(count.div_ceil(RESIDUAL_SAMPLES)));
    let lengths = pairs.map(|(index, other)| {
        let [ax, ay] = points[landmarks[index]];
        let [bx, by] = points[other];
        (geodesics[index][other], ((ax - bx).powi(2) + (ay - by).powi(2)).sqrt())
    });
    let residual_variance = 1.0 - squared_correlation(lengths);
    Embedding { points, residual_variance }
}

/// Classical scaling of the landmarks, and from their `geodesics` the coordinates of all samples: a row for each axis.
fn triangulate(landmarks: &[usize], geodesics: &[Vec<f32>], count: usize) -> Matrix {
    let squared = Array2::from_shape_fn((landmarks.len(), landmarks.len()), |(a, b)| {
        f64::from(geodesics[a.min(b)][landmarks[a.max(b)]]).powi(2)
    });
    let means = squared.sum_axis(Axis(1)) / landmarks.len() as f64;
    let grand_mean = means.sum() / landmarks.len() as f64;
    let gram =
        Array2::from_shape_fn(squared.dim(), |(a, b)| -0.5 * (squared[(a, b)] - means[a] - means[b] + grand_mean));
    let (values, vectors) = math::eigen(gram);

    let mut axes = Matrix::zeros((SPARE_AXES, count));
    let is_significant = |&(_, &value): &(usize, &f64)| value > MIN_RELATIVE_EIGENVALUE * values[0];
    for (axis, &value) in values.iter().enumerate().take(SPARE_AXES).filter(is_significant) {
        let coordinates = axes.row_mut(axis).into_slice().expect("row-major");
        for (landmark, lengths) in geodesics.iter().enumerate() {
            let gain = (-0.5 * vectors[(landmark, axis)] / value.sqrt()) as f32;
            let mean = means[landmark] as f32;
            for (coordinate, length) in coordinates.iter_mut().zip(lengths) {
                *coordinate += gain * (length * length - mean);
            }
        }
    }
    axes
}

/// The square of Pearson's r. It is one if either side is constant.
fn squared_correlation(pairs: impl Iterator<Item = (f32, f32)>) -> f32 {
    let mut sums = [0.0; 6];
    for (x, y) in pairs {
        let x = f64::from(x);
        let y = f64::from(y);
        for (sum, term) in sums.iter_mut().zip([1.0, x, y, x * x, y * y, x * y]) {
            *sum += term;
        }
    }
    let [n, x, y, xx, yy, xy] = sums;
    let spread = (n * xx - x * x) * (n * yy - y * y);
    if spread > 0.0 { ((n * xy - x * y).powi(2) / spread).min(1.0) as f32 } else { 1.0 }
}

/// Each component in a square whose area follows its size, in rows from the largest down.
fn side_by_side(graph: &Graph, components: &[Vec<usize>]) -> Embedding {
    let row_width = COMPONENT_PITCH * (ROW_WIDTH * (graph.len() as f32).sqrt());
    let mut points = vec![[0.0; 2]; graph.len()];
    let mut residual_of_largest = None;
    let mut left = 0.0;
    let mut top = 0.0;
    let mut row_height = 0.0_f32;
    for members in components {
        let own = match members.len() {
            1 => Embedding { points: vec![[0.0; 2]], residual_variance: 0.0 },
            _ => embed(&graph.component(members)),
        };
        residual_of_largest.get_or_insert(own.residual_variance);
        let side = (members.len() as f32).sqrt();
        if left > 0.0 && left + side > row_width {
            left = 0.0;
            top += COMPONENT_PITCH * row_height;
            row_height = 0.0;
        }
        let [low, high] = bounds(&own.points);
        let gain = side / (high[0] - low[0]).max(high[1] - low[1]).max(EPSILON);
        for (&member, point) in members.iter().zip(own.points) {
            let within = |axis: usize| (point[axis] - (low[axis] + high[axis]) / 2.0) * gain + side / 2.0;
            points[member] = [left + within(0), top + within(1)];
        }
        left += COMPONENT_PITCH * side;
        row_height = row_height.max(side);
    }
    Embedding { points, residual_variance: residual_of_largest.unwrap_or(0.0) }
}

/// The least and the greatest corner of the box around the points.
pub fn bounds(points: &[Point]) -> [Point; 2] {
    let first = points.first().copied().unwrap_or_default();
    let mut low = first;
    let mut high = first;
    for &[x, y] in points {
        low = [low[0].min(x), low[1].min(y)];
        high = [high[0].max(x), high[1].max(y)];
    }
    [low, high]
}
