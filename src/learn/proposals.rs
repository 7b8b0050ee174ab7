//! Classes for a person who has none yet.

use crate::features::FeatureReader;
use crate::labels::PatchRef;
use crate::maps::{isomap::Point, kmeans};
use crate::math::{self, Distance, Match, Random, References};
use crate::{Result, ensure};
use std::cmp::Reverse;

/// The clusters are fitted to at most this many samples, and the others then join the nearest.
const MAX_FITTED: usize = 4000;
/// k-means depends on its start, so the best of a few is taken.
const KMEANS_TRIES: usize = 4;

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

/// Grades (Turtinen 2007, 5.2.2.3): k-means on an Isomap, ordered along its first axis and cut to equal sizes.
pub fn grades(points: &[Point], count: usize) -> Proposal {
    if points.is_empty() {
        return Vec::new();
    }
    let rows = math::matrix(points.concat(), 2);
    let clusters = kmeans::cluster(rows.view(), count, Distance::Euclidean, KMEANS_TRIES, &mut Random::new(0));
    let mut grades = members_by_distance(&clusters.members, count);
    let position = |members: &[usize]| points[members[0]][0];
    grades.sort_by(|a, b| position(a).total_cmp(&position(b)));
    let smallest = grades.iter().map(Vec::len).min().unwrap_or(0);
    for members in &mut grades {
        members.truncate(smallest);
    }
    proposal(points.len(), &grades)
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
