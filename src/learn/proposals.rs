//! Classes for a person who has none yet.

use crate::features::FeatureReader;
use crate::imaging::{Picture, Plane};
use crate::labels::PatchRef;
use crate::maps::{isomap::Point, kmeans};
use crate::math::{self, Match, Random, References};
use crate::{Result, ensure};
use std::cmp::Reverse;

/// The clusters are fitted to at most this many samples, and the others then join the nearest.
const MAX_FITTED: usize = 4000;
/// k-means depends on its start, so the best of a few is taken.
const KMEANS_TRIES: usize = 4;
/// Each of these is an original to decode.
const PROBES: usize = 16;
/// What is larger than this many doublings of a pixel is lighting or layout, and not texture.
const OCTAVES: usize = 6;

/// For each sample, the index of its proposed class, or none if it lies too far out to be suggested.
pub type Proposal = Vec<Option<u16>>;

/// k-means on the features. The nearer two thirds of each cluster are suggested, the largest cluster first.
pub fn by_features(reader: FeatureReader, patch_refs: &[PatchRef], count: usize) -> Result<Proposal> {
    ensure!(!patch_refs.is_empty(), "there are no samples to group");
    let (transform, rows) = reader.sample_for_map(patch_refs, MAX_FITTED, 0)?;
    let distance = reader.config.distance(None);
    let centres = kmeans::cluster(rows.view(), count, distance, KMEANS_TRIES, &mut Random::new(0)).centres;
    let references = References::new(distance, centres.view());
    let nearest =
        reader.map("Proposing classes", patch_refs, |rows| references.nearest(transform.apply(&rows).view()))?;
    let mut clusters = members_by_distance(&nearest, count);
    clusters.sort_by_key(|members| Reverse(members.len()));
    for members in &mut clusters {
        members.truncate((2 * members.len()).div_ceil(3));
    }
    Ok(proposal(patch_refs.len(), &clusters))
}

/// Grades (Turtinen 2007, 5.2.2.3): equal parts of an Isomap along its first axis, from its coarse end to its fine one.
///
/// `probes` are some of the points, such as [`probes`] chooses, each with the [`coarseness`] of its sample.
pub fn grades(points: &[Point], count: usize, probes: &[(usize, f32)]) -> Proposal {
    let mean = probes.iter().map(|(_, coarseness)| coarseness).sum::<f32>() / probes.len() as f32;
    let covariance: f32 = probes.iter().map(|&(index, coarseness)| points[index][0] * (coarseness - mean)).sum();
    let mut order = along_first_axis(points);
    if covariance > 0.0 {
        order.reverse();
    }
    let count = count.min(points.len());
    let mut proposal = vec![None; points.len()];
    for (rank, sample) in order.into_iter().enumerate() {
        proposal[sample] = Some((rank * count / points.len()) as u16);
    }
    proposal
}

/// A few points from all along the first axis, which tell its coarse end.
pub fn probes(points: &[Point]) -> Vec<usize> {
    along_first_axis(points).into_iter().step_by(points.len().div_ceil(PROBES).max(1)).collect()
}

/// The mean octave of the picture's variance: 0 if all of it is between neighbouring pixels, and one more for each
/// doubling of the structures' size.
pub fn coarseness(picture: &Picture) -> f32 {
    let mut plane = picture.brightness();
    let mut variances = vec![variance(&plane, 1)];
    while plane.width.min(plane.height) >= 2 && variances.len() <= OCTAVES {
        plane = plane.block_sums(2);
        variances.push(variance(&plane, 1 << (2 * variances.len())));
    }
    // What an octave still holds lies in all the octaves up to it.
    (variances[1..].iter().sum::<f64>() / variances[0].max(f64::EPSILON)) as f32
}

/// Of the means of squares of `pixels` pixels, whose `sums` are given.
fn variance(sums: &Plane<i32>, pixels: usize) -> f64 {
    let means: ndarray::Array1<f64> = sums.data.iter().map(|&sum| f64::from(sum) / pixels as f64).collect();
    means.var(0.0)
}

fn along_first_axis(points: &[Point]) -> Vec<usize> {
    math::order(&points.iter().map(|point| point[0]).collect::<Vec<_>>())
}

/// The members of each cluster that has any, nearest to its centre first. `nearest` has each sample's centre.
fn members_by_distance(nearest: &[Match], clusters: usize) -> Vec<Vec<usize>> {
    let distances: Vec<f32> = nearest.iter().map(|centre| centre.distance).collect();
    let mut members = vec![Vec::new(); clusters];
    for sample in math::order(&distances) {
        members[nearest[sample].index as usize].push(sample);
    }
    members.retain(|members| !members.is_empty());
    members
}

fn proposal(samples: usize, classes: &[Vec<usize>]) -> Proposal {
    let mut proposal = vec![None; samples];
    for (class, members) in (0..).zip(classes) {
        for &sample in members {
            proposal[sample] = Some(class);
        }
    }
    proposal
}
