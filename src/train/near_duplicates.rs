//! Finds images that show the same specimen, such as one part under several exposures. They cannot test each other.

use super::LabelledImage;
use crate::features::{FeatureSource, Fingerprint};
use crate::math::{self, Distance, Random, Search};
use crate::{Result, work};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, HashMap};

const STAGE: &str = "Looking for near-duplicates";
/// Each image is compared in detail with this many of the most alike. Longer series are joined through their members.
const CANDIDATES: usize = 6;
/// The search for those looks at no more images than this for each, which keeps its time linear.
const SEARCH_BUDGET: usize = 2000;
/// Unrelated pictures stay below this.
const MIN_SIMILARITY: f32 = 0.25;
/// How alike the images are anyway is judged by this many random pairs.
const RANDOM_PAIRS: usize = 12;
/// Among fewer images most pairs may be copies.
const MIN_IMAGES_FOR_PAIRS: usize = 4;
/// Up to here all pairs are taken, as a draw may hit the same few copies again and again.
const MAX_IMAGES_FOR_ALL_PAIRS: usize = 8;

/// The images that have a near-duplicate.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NearDuplicates {
    /// Those that can be held out together with theirs.
    pub grouped: usize,
    /// Those that cannot: they are all that there is of a class, or their twins are trained on.
    pub ungrouped: usize,
}

/// Joins the groups of near-duplicates, unless that would leave nothing to hold out.
pub fn join_groups(images: &mut [LabelledImage], source: &dyn FeatureSource) -> Result<NearDuplicates> {
    let labelled = images.iter().filter(|image| image.layer.rects().next().is_some()).cloned().collect_vec();
    // Copies in two classes cannot flatter a figure, so whole images are taken class by class.
    let mut by_class = BTreeMap::<_, (Vec<u32>, Vec<Fingerprint>)>::new();
    // All are read first and in their order, as a pack of features holds images of every class.
    for (image, fingerprint) in labelled.iter().zip(fingerprints(&labelled, source)?) {
        let class = image.layer.rects().next().filter(|_| image.layout.whole).map(|(_, label)| label.class);
        by_class.entry(class).or_default().extend([(image.group, fingerprint)]);
    }
    let mut found = NearDuplicates::default();
    let mut groups = JoinedGroups::default();
    for (given, fingerprints) in by_class.into_values() {
        let pairs = pairs(&fingerprints);
        let join_all = |groups: &mut JoinedGroups| {
            pairs.iter().for_each(|&[first, second]| groups.join(given[first], given[second]));
        };
        let mut own = JoinedGroups::default();
        join_all(&mut own);
        let count = pairs.as_flattened().iter().unique().count();
        if given.iter().map(|&group| own.find(group)).all_equal() {
            found.ungrouped += count;
        } else {
            found.grouped += count;
            join_all(&mut groups);
        }
    }
    for image in images {
        image.group = groups.find(image.group);
    }
    Ok(found)
}

/// The `groups` of some images, with those of near-duplicates joined.
pub(super) fn joined(groups: &[u32], fingerprints: &[Fingerprint]) -> Vec<u32> {
    let mut joined = JoinedGroups::default();
    pairs(fingerprints).into_iter().for_each(|[first, second]| joined.join(groups[first], groups[second]));
    groups.iter().map(|&group| joined.find(group)).collect()
}

/// Those of the `tested` images that have a near-duplicate among the `taught`. Each list has a source of its own.
pub fn between(
    (tested, tested_source): (&[LabelledImage], &dyn FeatureSource),
    (taught, taught_source): (&[LabelledImage], &dyn FeatureSource),
) -> Result<NearDuplicates> {
    let all = [fingerprints(tested, tested_source)?, fingerprints(taught, taught_source)?].concat();
    let is_across = |&[first, second]: &[usize; 2]| first < tested.len() && second >= tested.len();
    let twins = pairs(&all).into_iter().filter(is_across);
    Ok(NearDuplicates { grouped: 0, ungrouped: twins.map(|[first, _]| first).unique().count() })
}

fn fingerprints(images: &[LabelledImage], source: &dyn FeatureSource) -> Result<Vec<Fingerprint>> {
    work::try_map(STAGE, images.len(), |index| {
        let features = source.image_features(images[index].image)?;
        Ok(features.fingerprint.clone().expect("features to train or to test on have a fingerprint"))
    })
}

/// The near-duplicates, each pair with its lower index first.
fn pairs(all: &[Fingerprint]) -> Vec<[usize; 2]> {
    if all.len() < 2 {
        return Vec::new();
    }
    let coarse =
        math::matrix(all.iter().flat_map(|one| one.coarse.iter().copied()).collect(), Fingerprint::COARSE_DIMS);
    let search = Search::new(Distance::Euclidean, coarse.view()).within_budget(SEARCH_BUDGET);
    let mut candidates = Vec::new();
    for (own, nearest) in search.of_each_other(coarse.view(), CANDIDATES).into_iter().enumerate() {
        candidates.extend(nearest.iter().map(|other| [own.min(other.index as usize), own.max(other.index as usize)]));
    }
    candidates.sort_unstable();
    candidates.dedup();

    let limit = well_above(usual_similarity(all)).max(MIN_SIMILARITY);
    let are_duplicates = work::map(candidates.len(), |index| {
        let [first, second] = candidates[index].map(|image| &all[image]);
        let similarity = first.similarity(second);
        similarity > limit && similarity > well_above(first.similarity_out_of_place(second))
    });
    candidates.into_iter().zip(are_duplicates).filter_map(|(pair, is_duplicate)| is_duplicate.then_some(pair)).collect()
}

/// Different parts of one shape, shot in one place, are all alike. The lower quartile is not moved by a few copies.
fn usual_similarity(all: &[Fingerprint]) -> f32 {
    if all.len() < MIN_IMAGES_FOR_PAIRS {
        return 0.0;
    }
    let mut random = Random::new(0);
    let of_random_pair = |_| {
        let first = random.below(all.len());
        let second = (first + 1 + random.below(all.len() - 1)) % all.len();
        all[first].similarity(&all[second])
    };
    let similarities = if all.len() <= MAX_IMAGES_FOR_ALL_PAIRS {
        all.iter().tuple_combinations().map(|(first, second)| first.similarity(second)).collect()
    } else {
        (0..RANDOM_PAIRS).map(of_random_pair).collect()
    };
    math::quantile(similarities, 0.25).expect("there are pairs")
}

/// Twice a correlation, or for a high one half way to 1.
fn well_above(similarity: f32) -> f32 {
    (2.0 * similarity).min(similarity.midpoint(1.0))
}

/// A union-find structure: each group that was joined to another points to a lower one.
#[derive(Default)]
struct JoinedGroups(HashMap<u32, u32>);

impl JoinedGroups {
    fn find(&mut self, group: u32) -> u32 {
        let path = std::iter::successors(Some(group), |group| self.0.get(group).copied()).collect_vec();
        let (&root, joined) = path.split_last().expect("it starts at the group");
        self.0.extend(joined.iter().map(|&group| (group, root)));
        root
    }

    fn join(&mut self, first: u32, second: u32) {
        let first = self.find(first);
        let second = self.find(second);
        if first != second {
            self.0.insert(first.max(second), first.min(second));
        }
    }
}
