//! From labelled images to a bounded set of examples.

use crate::classify::Examples;
use crate::classify::examples::stratified;
use crate::features::{FeatureReader, FeatureTransform};
use crate::labels::{ClassId, IGNORED, Label, Layer, Origin};
use crate::labels::{Layout, PatchRef};
use crate::math::{self, Random};
use crate::{Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The labels of one image.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LabelledImage {
    /// Its index in the source of descriptions.
    pub image: usize,
    pub group: u32,
    /// Orders the images of a group in time.
    pub moment: i64,
    pub layout: Layout,
    pub layer: Arc<Layer>,
}

/// A lesson patch by patch, without what is ignored.
#[derive(Clone, Debug)]
pub struct PatchLabels {
    pub image: usize,
    pub group: u32,
    pub cols: usize,
    pub labels: Vec<Option<Label>>,
}

/// What stands in for groups where there are too few to hold any out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grouping {
    Groups,
    StretchesOfTime,
    Regions,
}

impl PatchLabels {
    /// A sheet for each lesson with a label. A recording that is all there is of a class is cut into stretches.
    pub fn of(labelled_images: &[LabelledImage]) -> (Vec<Self>, Grouping) {
        const STRETCHES: usize = 4;
        let all_labels = crate::work::map(labelled_images.len(), |index| {
            let LabelledImage { image, group, moment, layout, layer } = &labelled_images[index];
            let labels =
                layer.patch_labels(layout).into_iter().map(|label| label.filter(|label| label.class != IGNORED));
            (
                *moment,
                layout.whole,
                Self { image: *image, group: *group, cols: layout.grid.cols(), labels: labels.collect() },
            )
        });
        let mut all_labels: Vec<_> = all_labels
            .into_iter()
            .filter(|(.., patch_labels)| patch_labels.labels.iter().any(Option::is_some))
            .collect();
        let mut sets: BTreeMap<Option<ClassId>, Vec<usize>> = BTreeMap::new();
        for (index, (_, whole, patch_labels)) in all_labels.iter().enumerate() {
            sets.entry(patch_labels.labels[0].filter(|_| *whole).map(|label| label.class)).or_default().push(index);
        }
        let mut next = labelled_images.iter().map(|labelled_image| labelled_image.group + 1).max().unwrap_or(0);
        let mut grouping = if all_labels.len() == 1 && !all_labels[0].1 { Grouping::Regions } else { Grouping::Groups };
        for mut members in sets.into_values().filter(|members| members.len() > 1) {
            if members.iter().map(|&index| all_labels[index].2.group).all_equal() {
                members.sort_by_cached_key(|&index| all_labels[index].0.abs_diff(i64::MIN));
                for (rank, &index) in members.iter().enumerate() {
                    all_labels[index].2.group = next + (rank * STRETCHES / members.len()) as u32;
                }
                next = next + STRETCHES as u32;
                grouping = Grouping::StretchesOfTime;
            }
        }
        (all_labels.into_iter().map(|(.., patch_labels)| patch_labels).collect(), grouping)
    }

    pub fn classes(&self) -> impl Iterator<Item = ClassId> {
        self.labels.iter().flatten().map(|label| label.class).dedup()
    }
}

pub struct TrainingSet {
    /// Expanded rows. Labels are indices into `class_ids`.
    pub examples: Examples,
    pub patch_refs: Vec<PatchRef>,
    pub class_ids: Vec<ClassId>,
    /// The share of the examples whose labels were not given directly.
    pub unreliable: f32,
}

impl TrainingSet {
    /// At most about `most` examples. Each origin gets its part, so that a few corrections outweigh their number.
    pub fn new(reader: FeatureReader, all_labels: &[PatchLabels], most: usize, seed: u64) -> Result<Self> {
        let class_ids: Vec<ClassId> = all_labels
            .iter()
            .flat_map(PatchLabels::classes)
            .unique()
            .sorted_by_cached_key(|&id| u64::from(id))
            .collect();
        ensure!(!class_ids.is_empty(), "there is nothing to learn from: label at least one sample");
        let starts = all_labels
            .iter()
            .scan(0, |end, patch_labels| Some(std::mem::replace(end, *end + patch_labels.labels.len())));
        let starts = starts.collect_vec();
        let mut strata: BTreeMap<Origin, Vec<Vec<usize>>> = BTreeMap::new();
        for (index, patch_labels) in all_labels.iter().enumerate() {
            for (patch, label) in
                patch_labels.labels.iter().enumerate().filter_map(|(patch, label)| Some((patch, (*label)?)))
            {
                let classes = strata.entry(label.origin).or_insert_with(|| vec![Vec::new(); class_ids.len()]);
                classes[class_ids.partition_point(|&id| id < label.class)].push(starts[index] + patch);
            }
        }
        let mut random = Random::new(seed);
        let mut left = most;
        let mut taken = Vec::new();
        let by_size =
            strata.into_iter().sorted_by_cached_key(|(_, classes)| classes.iter().map(Vec::len).sum::<usize>() as u64);
        for (waiting, (origin, classes)) in (1..=by_size.len()).rev().zip(by_size) {
            let chosen = stratified(&classes, (left / if waiting > 1 { waiting + 1 } else { 1 }).max(1), &mut random);
            left = left.saturating_sub(chosen.len());
            taken.push((origin, chosen));
        }
        let largest =
            taken.iter().filter(|(origin, _)| *origin != Origin::Suggested).map(|(_, chosen)| chosen.len()).max();
        let weight = |origin, count: usize| match (origin, largest) {
            (Origin::Suggested, Some(largest)) => (0.3 * largest as f32 / count as f32).min(1.0),
            (Origin::Answer | Origin::Direct, Some(largest)) => (0.4 * largest as f32 / count as f32).clamp(1.0, 20.0),
            _ => 1.0,
        };
        let weighed =
            taken.iter().flat_map(|(origin, chosen)| chosen.iter().map(|&at| (at, weight(*origin, chosen.len()))));
        let (chosen, weights): (Vec<usize>, Vec<f32>) = weighed.sorted_by_cached_key(|&(at, _)| at as u64).unzip();
        let locate = |at: usize| {
            let index = starts.partition_point(|&start| start <= at) - 1;
            (&all_labels[index], at - starts[index])
        };
        let chosen = chosen.into_iter().map(locate).collect_vec();
        let label = |&(patch_labels, patch): &(&PatchLabels, usize)| {
            patch_labels.labels[patch].expect("chosen among the labelled")
        };
        let patch_refs: Vec<PatchRef> = chosen
            .iter()
            .map(|&(patch_labels, patch)| PatchRef { image: patch_labels.image as u32, patch: patch as u32 })
            .collect();
        // With one image, blocks of patches stand in for groups.
        let block = |patch: usize, cols: usize| (patch / cols / 4 * cols + patch % cols / 4) as u32;
        let group = |&(patch_labels, patch): &(&PatchLabels, usize)| {
            if all_labels.len() == 1 { block(patch, patch_labels.cols) } else { patch_labels.group }
        };
        let examples = Examples {
            rows: reader.rows(&patch_refs, &FeatureTransform::default())?,
            labels: chosen.iter().map(|at| class_ids.partition_point(|&id| id < label(at).class) as u16).collect(),
            groups: chosen.iter().map(group).collect(),
            classes: class_ids.len(),
            weights,
        };
        let unreliable =
            chosen.iter().filter(|at| label(at).origin != Origin::Direct).count() as f32 / chosen.len() as f32;
        Ok(Self { examples, patch_refs, class_ids, unreliable })
    }

    pub fn keep(&mut self, indices: &[usize]) {
        self.examples = self.examples.select(indices);
        self.patch_refs = indices.iter().map(|&index| self.patch_refs[index]).collect();
    }

    /// The examples, followed by the turned rows of those that have any, as far as there is room for `most` in all.
    pub fn with_turned(&self, reader: FeatureReader, most: usize) -> Result<Examples> {
        let count = self.examples.len();
        let mut blocks = Vec::new();
        let mut sources = (0..count).collect::<Vec<_>>();
        for index in Random::new(0).sample(count, most.saturating_sub(count)) {
            let Some(turned) = reader.source.image_features(self.patch_refs[index].image as usize)?.turned.clone()
            else {
                break;
            };
            blocks.push(turned);
            sources.push(index);
        }
        let mut examples = self.examples.select(&sources);
        examples.rows.slice_mut(ndarray::s![count.., ..]).assign(&math::stack(&blocks, self.examples.rows.ncols()));
        Ok(examples)
    }
}
