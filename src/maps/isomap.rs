//! Isomap (Tenenbaum et al. 2000) with landmarks (de Silva and Tenenbaum 2003), as in Turtinen 2007, 3.1.2.

use super::graph::{Graph, Neighbourhood};
use crate::math::{self, Distance, Matrix, Random, Search, View};
use crate::{Result, ensure, work};
use ndarray::{Array2, Axis};
use serde::{Deserialize, Serialize};

pub type Point = [f32; 2];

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
        let (points, residual_variance) = if options.join || components.len() == 1 {
            graph.join(&components, samples, distance);
            unfold(&graph)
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
    pub fn new(placed: View, points: Vec<Point>, distance: Distance) -> Self {
        Self { search: Search::new(distance.symmetric(), placed).within_budget(256), points }
    }

    pub fn place(&self, new: View) -> Vec<Point> {
        let blend = |list: Vec<math::Match>| {
            let mut weights: Vec<f32> = list.iter().map(|found| 1.0 / (found.distance + 1e-12)).collect();
            math::normalise(&mut weights);
            [0, 1].map(|axis| {
                list.iter().zip(&weights).map(|(found, w)| w * self.points[found.index as usize][axis]).sum()
            })
        };
        self.search.nearest(new, 3).into_iter().map(blend).collect()
    }
}

/// Classical scaling of a connected graph's geodesics, and its residual variance.
pub(super) fn unfold(graph: &Graph) -> (Vec<Point>, f32) {
    // Landmarks need not span the plane that all points do, so keep a few more axes and let all points choose.
    const SPARE_AXES: usize = 8;
    let count = graph.len();
    let landmarks = Random::new(0).sample(count, if count > 20_000 { 64 } else { 100 });
    let paths = work::map(landmarks.len(), |index| {
        work::report("Unfolding the map", index, landmarks.len());
        graph.geodesics(landmarks[index])
    });
    let among = Array2::from_shape_fn((landmarks.len(), landmarks.len()), |(a, b)| {
        f64::from(paths[a.min(b)][landmarks[a.max(b)]]).powi(2)
    });
    let means = among.sum_axis(Axis(1)) / landmarks.len() as f64;
    let grand = means.sum() / landmarks.len() as f64;
    let centred = Array2::from_shape_fn(among.dim(), |(a, b)| -0.5 * (among[(a, b)] - means[a] - means[b] + grand));
    let (values, vectors) = math::eigen(centred);
    let mut spare = Matrix::zeros((SPARE_AXES, count));
    for (axis, &value) in values.iter().enumerate().take(SPARE_AXES).filter(|(_, v)| **v > 1e-4 * values[0]) {
        let coordinates = spare.row_mut(axis).into_slice().expect("row-major");
        for (landmark, lengths) in paths.iter().enumerate() {
            let gain = (-0.5 * vectors[(landmark, axis)] / value.sqrt()) as f32;
            let mean = means[landmark] as f32;
            coordinates.iter_mut().zip(lengths).for_each(|(sum, length)| *sum += gain * (length * length - mean));
        }
    }
    let spare = &spare.t() - &math::mean(spare.t());
    let flat = math::product(spare.view(), math::principal_axes(spare.view(), 2).t());
    let points: Vec<Point> = math::rows(&flat).map(|point| [point[0], point[1]]).collect();
    let pairs = itertools::iproduct!(0..landmarks.len(), (0..count).step_by(count.div_ceil(2000)));
    let lengths = pairs.map(|(index, other)| {
        let [ax, ay] = points[landmarks[index]];
        let [bx, by] = points[other];
        (paths[index][other], ((ax - bx).powi(2) + (ay - by).powi(2)).sqrt())
    });
    let residual = 1.0 - squared_correlation(lengths);
    (points, residual)
}

fn squared_correlation(pairs: impl Iterator<Item = (f32, f32)>) -> f32 {
    let mut sums = [0.0; 6];
    for (x, y) in pairs.map(|(x, y)| (f64::from(x), f64::from(y))) {
        sums.iter_mut().zip([1.0, x, y, x * x, y * y, x * y]).for_each(|(sum, term)| *sum += term);
    }
    let [n, x, y, xx, yy, xy] = sums;
    let spread = (n * xx - x * x) * (n * yy - y * y);
    if spread > 0.0 { ((n * xy - x * y).powi(2) / spread).min(1.0) as f32 } else { 1.0 }
}

/// Each component in a square whose area follows its size, shelved from the largest down.
fn side_by_side(graph: &Graph, components: &[Vec<usize>]) -> (Vec<Point>, f32) {
    const GAP: f32 = 1.25;
    let store_width = GAP * (1.2 * (graph.len() as f32).sqrt());
    let mut points = vec![[0.0; 2]; graph.len()];
    let mut residual = None;
    let mut left = 0.0;
    let mut top = 0.0;
    let mut store_height = 0.0_f32;
    for members in components {
        let (own, own_residual) = match members.len() {
            1 => (vec![[0.0; 2]], 0.0),
            _ => unfold(&graph.component(members)),
        };
        residual.get_or_insert(own_residual);
        let side = (members.len() as f32).sqrt();
        if left > 0.0 && left + side > store_width {
            left = 0.0;
            top = top + GAP * store_height;
            store_height = 0.0;
        }
        let [low, high] = bounds(&own);
        let gain = side / (high[0] - low[0]).max(high[1] - low[1]).max(1e-12);
        for (&member, point) in members.iter().zip(own) {
            let within = |axis: usize| (point[axis] - (low[axis] + high[axis]) / 2.0) * gain + side / 2.0;
            points[member] = [left + within(0), top + within(1)];
        }
        left = left + GAP * side;
        store_height = store_height.max(side);
    }
    (points, residual.unwrap_or(0.0))
}

/// The least and the greatest corner of the box around the points.
pub fn bounds(points: &[Point]) -> [Point; 2] {
    let first = points.first().copied().unwrap_or_default();
    points
        .iter()
        .fold([first; 2], |[low, high], &[x, y]| [[low[0].min(x), low[1].min(y)], [high[0].max(x), high[1].max(y)]])
}
