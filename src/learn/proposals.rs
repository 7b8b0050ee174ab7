//! Classes for a person who has none yet.

use crate::Result;
use crate::features::FeatureReader;
use crate::labels::PatchRef;
use crate::maps::{isomap::Point, kmeans};
use crate::math::{self, Distance, Match, Random, References};

/// For each sample, the index of its proposed class, or none if it lies too far out to be suggested.
pub type Proposal = Vec<Option<u16>>;

/// The members of each cluster, nearest to its centre first.
fn ranked(members: &[Match], clusters: usize) -> Vec<Vec<usize>> {
    let mut ranked = vec![Vec::new(); clusters];
    for index in math::order(&members.iter().map(|member| member.distance).collect::<Vec<_>>()) {
        ranked[members[index].index as usize].push(index);
    }
    ranked.retain(|members| !members.is_empty());
    ranked
}

fn numbered(samples: usize, clusters: &[Vec<usize>], kept: impl Fn(usize) -> usize) -> Proposal {
    let mut proposal = vec![None; samples];
    for (class, members) in (0..).zip(clusters) {
        members.iter().take(kept(members.len())).for_each(|&index| proposal[index] = Some(class));
    }
    proposal
}

/// k-means on the features. The nearer part of each cluster is suggested, the largest cluster first.
pub fn by_features(reader: FeatureReader, patch_refs: &[PatchRef], count: usize) -> Result<Proposal> {
    crate::ensure!(!patch_refs.is_empty(), "there are no samples to group");
    let (transform, rows) = reader.sample_for_map(patch_refs, 4000, 0)?;
    let distance = reader.config.distance(None);
    let centres = kmeans::cluster(rows.view(), count, distance, 4, &mut Random::new(0)).centres;
    let references = References::new(distance, centres.view());
    let mut clusters = ranked(
        &reader.map("Proposing classes", patch_refs, |rows| references.nearest(transform.apply(&rows).view()))?,
        count,
    );
    clusters.sort_by_cached_key(|members| !(members.len() as u64));
    Ok(numbered(patch_refs.len(), &clusters, |size| (2 * size).div_ceil(3)))
}

/// Grades (Turtinen 2007, 5.2.2.3): k-means on an Isomap, ordered along its first axis and cut to equal sizes.
pub fn grades(points: &[Point], count: usize) -> Proposal {
    if points.is_empty() {
        return Vec::new();
    }
    let clusters =
        kmeans::cluster(math::matrix(points.concat(), 2).view(), count, Distance::Euclidean, 4, &mut Random::new(0));
    let mut grades = ranked(&clusters.members, count);
    grades.sort_by_cached_key(|members| math::sort_key(points[members[0]][0]));
    let smallest = grades.iter().map(Vec::len).min().unwrap_or(0);
    numbered(points.len(), &grades, |_| smallest)
}
