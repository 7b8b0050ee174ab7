//! A bounded, weighted sample of the labelled patches, with their features.

use super::PatchLabels;
use super::error::{Result, TrainingError};
use crate::classify::Examples;
use crate::classify::examples::stratified;
use crate::features::{FeatureReader, FeatureTransform};
use crate::labels::{ClassId, Label, Origin, PatchRef};
use crate::math::{self, Random};
use itertools::Itertools;
use std::collections::BTreeMap;

/// Suggestions weigh at most this share of the largest part that a person labelled, as they only repeat the model.
const SUGGESTED_SHARE: f32 = 0.3;
/// Answers and direct labels are raised towards this share of it, so that a few corrections outweigh their number.
const CORRECTED_SHARE: f32 = 0.4;
/// One stray answer must not take over.
const MAX_ANSWER_WEIGHT: f32 = 20.0;
/// The patches under a dab are all alike and from one place. Heavier, they also turn what was right elsewhere.
const MAX_DIRECT_WEIGHT: f32 = 2.0;
/// With one image, squares of this many patches on a side stand in for groups.
const GROUP_SIDE: usize = 4;

pub struct TrainingSet {
    /// Full rows. Labels are indices into `class_ids`.
    pub examples: Examples,
    pub patch_refs: Vec<PatchRef>,
    /// In rising order.
    pub class_ids: Vec<ClassId>,
    /// The share of the examples whose labels were not given directly, and so may be wrong.
    pub label_noise: f32,
}

/// A labelled patch, by the index of its image among the labels.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Labelled {
    image: u32,
    patch: u32,
}

impl TrainingSet {
    /// At most about `limit` examples, in the order of their images and patches.
    pub fn gather(reader: FeatureReader, labels: &[PatchLabels], limit: usize, seed: u64) -> Result<Self> {
        let class_ids: Vec<ClassId> = labels.iter().flat_map(PatchLabels::classes).unique().sorted().collect();
        if class_ids.is_empty() {
            return Err(TrainingError::NoLabels);
        }
        let drawn = draw(strata(labels, &class_ids), limit, &mut Random::new(seed));
        let weights: BTreeMap<Origin, f32> = drawn.keys().map(|&origin| (origin, weight(origin, &drawn))).collect();

        let mut patch_refs = Vec::new();
        let mut chosen_labels: Vec<Label> = Vec::new();
        let mut groups = Vec::new();
        for Labelled { image, patch } in drawn.into_values().flatten().sorted_unstable() {
            let image = &labels[image as usize];
            patch_refs.push(PatchRef { image: image.image as u32, patch });
            chosen_labels.push(image.labels[patch as usize].expect("drawn among the labelled"));
            groups.push(if labels.len() == 1 { square_of(patch as usize, image.cols) } else { image.group });
        }
        let examples = Examples {
            rows: reader.rows(&patch_refs, &FeatureTransform::default())?,
            labels: chosen_labels.iter().map(|label| class_index(&class_ids, label.class) as u16).collect(),
            groups,
            weights: chosen_labels.iter().map(|label| weights[&label.origin]).collect(),
            classes: class_ids.len(),
        };
        let indirect = chosen_labels.iter().filter(|label| label.origin != Origin::Direct).count();
        let label_noise = indirect as f32 / chosen_labels.len() as f32;
        Ok(Self { examples, patch_refs, class_ids, label_noise })
    }

    pub fn select(&self, indices: &[usize]) -> Self {
        Self {
            examples: self.examples.select(indices),
            patch_refs: indices.iter().map(|&index| self.patch_refs[index]).collect(),
            class_ids: self.class_ids.clone(),
            label_noise: self.label_noise,
        }
    }

    /// Examples of whole images, followed by their augmented rows as far as there is room for `limit` in all.
    pub fn augmented(&self, reader: FeatureReader, limit: usize) -> Result<Examples> {
        let count = self.examples.len();
        let mut sources: Vec<usize> = (0..count).collect();
        let mut added_rows = Vec::new();
        for index in Random::new(0).sample(count, limit.saturating_sub(count)) {
            let features = reader.source.image_features(self.patch_refs[index].image as usize)?;
            if let Some(augmented) = reader.config.expand_augmented(&features) {
                added_rows.push(augmented.into_owned());
                sources.push(index);
            }
        }
        let mut examples = self.examples.select(&sources);
        let added_rows = math::stack(&added_rows, examples.rows.ncols());
        examples.rows.slice_mut(ndarray::s![count.., ..]).assign(&added_rows);
        Ok(examples)
    }
}

fn class_index(class_ids: &[ClassId], class: ClassId) -> usize {
    class_ids.partition_point(|&id| id < class)
}

fn square_of(patch: usize, cols: usize) -> u32 {
    let row = patch / cols / GROUP_SIDE;
    let col = patch % cols / GROUP_SIDE;
    (row * cols + col) as u32
}

/// The labelled patches by origin, and within that by class.
type Strata = BTreeMap<Origin, Vec<Vec<Labelled>>>;

fn strata(labels: &[PatchLabels], class_ids: &[ClassId]) -> Strata {
    let mut strata = Strata::new();
    for (image, own) in (0..).zip(labels) {
        for (patch, label) in (0..).zip(&own.labels) {
            let Some(label) = label else { continue };
            let classes = strata.entry(label.origin).or_insert_with(|| vec![Vec::new(); class_ids.len()]);
            classes[class_index(class_ids, label.class)].push(Labelled { image, patch });
        }
    }
    strata
}

/// Every origin gets its part of the `limit`, the rarest first. What one cannot use goes to the commoner ones.
fn draw(strata: Strata, limit: usize, random: &mut Random) -> BTreeMap<Origin, Vec<Labelled>> {
    let mut waiting = strata.len();
    let mut left = limit;
    let mut drawn = BTreeMap::new();
    for (origin, classes) in
        strata.into_iter().sorted_by_key(|(_, classes)| classes.iter().map(Vec::len).sum::<usize>())
    {
        // Of what is left, the commonest origin is kept two parts, and each other gets one.
        let quota = if waiting > 1 { left / (waiting + 1) } else { left };
        let chosen = stratified(&classes, quota.max(1), random);
        left = left.saturating_sub(chosen.len());
        waiting -= 1;
        drawn.insert(origin, chosen);
    }
    drawn
}

/// How often the network sees an example of that origin, beside one labelled by the cluster.
fn weight(origin: Origin, drawn: &BTreeMap<Origin, Vec<Labelled>>) -> f32 {
    let by_a_person = drawn.iter().filter(|(origin, _)| **origin != Origin::Suggested);
    let Some(largest) = by_a_person.map(|(_, chosen)| chosen.len()).max() else { return 1.0 };
    let weight_for_share = |share: f32| share * largest as f32 / drawn[&origin].len() as f32;
    match origin {
        Origin::Suggested => weight_for_share(SUGGESTED_SHARE).min(1.0),
        Origin::Cluster => 1.0,
        Origin::Answer => weight_for_share(CORRECTED_SHARE).clamp(1.0, MAX_ANSWER_WEIGHT),
        Origin::Direct => weight_for_share(CORRECTED_SHARE).clamp(1.0, MAX_DIRECT_WEIGHT),
    }
}
