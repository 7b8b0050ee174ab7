//! From labelled images to a bounded set of examples.

use super::{Corpus, Layout, Lens, Place};
use crate::classify::Examples;
use crate::classify::examples::stratified;
use crate::math::{self, Random};
use crate::project::{ClassId, IGNORED, Label, Layer, Origin};
use crate::{Result, ensure};
use itertools::Itertools;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::sync::Arc;

/// The labels of one image.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lesson {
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
pub struct Sheet {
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

impl Sheet {
    /// A sheet for each lesson with a label. A recording that is all there is of a class is cut into stretches.
    pub fn of(lessons: &[Lesson]) -> (Vec<Self>, Grouping) {
        const STRETCHES: usize = 4;
        let sheets = crate::work::map(lessons.len(), |index| {
            let Lesson { image, group, moment, layout, layer } = &lessons[index];
            let labels =
                layer.patch_labels(layout).into_iter().map(|label| label.filter(|label| label.class != IGNORED));
            (
                *moment,
                layout.whole,
                Self { image: *image, group: *group, cols: layout.grid.cols(), labels: labels.collect() },
            )
        });
        let mut sheets: Vec<_> =
            sheets.into_iter().filter(|(.., sheet)| sheet.labels.iter().any(Option::is_some)).collect();
        let mut sets: BTreeMap<Option<ClassId>, Vec<usize>> = BTreeMap::new();
        for (index, (_, whole, sheet)) in sheets.iter().enumerate() {
            sets.entry(sheet.labels[0].filter(|_| *whole).map(|label| label.class)).or_default().push(index);
        }
        let mut next = lessons.iter().map(|lesson| lesson.group + 1).max().unwrap_or(0);
        let mut grouping = if sheets.len() == 1 && !sheets[0].1 { Grouping::Regions } else { Grouping::Groups };
        for mut members in sets.into_values().filter(|members| members.len() > 1) {
            if members.iter().map(|&index| sheets[index].2.group).all_equal() {
                members.sort_by_cached_key(|&index| sheets[index].0.abs_diff(i64::MIN));
                for (rank, &index) in members.iter().enumerate() {
                    sheets[index].2.group = next + (rank * STRETCHES / members.len()) as u32;
                }
                next = next + STRETCHES as u32;
                grouping = Grouping::StretchesOfTime;
            }
        }
        (sheets.into_iter().map(|(.., sheet)| sheet).collect(), grouping)
    }

    pub fn classes(&self) -> impl Iterator<Item = ClassId> {
        self.labels.iter().flatten().map(|label| label.class).dedup()
    }
}

pub struct Gathered {
    /// Expanded rows. Labels are indices into `class_ids`.
    pub examples: Examples,
    pub places: Vec<Place>,
    pub class_ids: Vec<ClassId>,
    /// The share of the examples whose labels were not given directly.
    pub unreliable: f32,
}

impl Gathered {
    /// At most about `most` examples. Each origin gets its part, so that a few corrections outweigh their number.
    pub fn new(corpus: Corpus, sheets: &[Sheet], most: usize, seed: u64) -> Result<Self> {
        let class_ids: Vec<ClassId> =
            sheets.iter().flat_map(Sheet::classes).unique().sorted_by_cached_key(|&id| u64::from(id)).collect();
        ensure!(!class_ids.is_empty(), "there is nothing to learn from: label at least one sample");
        let starts = sheets.iter().scan(0, |end, sheet| Some(std::mem::replace(end, *end + sheet.labels.len())));
        let starts = starts.collect_vec();
        let mut strata: BTreeMap<Origin, Vec<Vec<usize>>> = BTreeMap::new();
        for (index, sheet) in sheets.iter().enumerate() {
            for (patch, label) in sheet.labels.iter().enumerate().filter_map(|(patch, label)| Some((patch, (*label)?)))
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
            (&sheets[index], at - starts[index])
        };
        let chosen = chosen.into_iter().map(locate).collect_vec();
        let label = |&(sheet, patch): &(&Sheet, usize)| sheet.labels[patch].expect("chosen among the labelled");
        let places: Vec<Place> =
            chosen.iter().map(|&(sheet, patch)| Place { image: sheet.image as u32, patch: patch as u32 }).collect();
        // With one image, blocks of patches stand in for groups.
        let block = |patch: usize, cols: usize| (patch / cols / 4 * cols + patch % cols / 4) as u32;
        let group =
            |&(sheet, patch): &(&Sheet, usize)| if sheets.len() == 1 { block(patch, sheet.cols) } else { sheet.group };
        let examples = Examples {
            rows: corpus.rows(&places, &Lens::default())?,
            labels: chosen.iter().map(|at| class_ids.partition_point(|&id| id < label(at).class) as u16).collect(),
            groups: chosen.iter().map(group).collect(),
            classes: class_ids.len(),
            weights,
        };
        let unreliable =
            chosen.iter().filter(|at| label(at).origin != Origin::Direct).count() as f32 / chosen.len() as f32;
        Ok(Self { examples, places, class_ids, unreliable })
    }

    pub fn keep(&mut self, indices: &[usize]) {
        self.examples = self.examples.select(indices);
        self.places = indices.iter().map(|&index| self.places[index]).collect();
    }

    /// The examples, followed by the turned rows of those that have any, as far as there is room for `most` in all.
    pub fn with_turned(&self, corpus: Corpus, most: usize) -> Result<Examples> {
        let count = self.examples.len();
        let mut blocks = Vec::new();
        let mut sources = (0..count).collect::<Vec<_>>();
        for index in Random::new(0).sample(count, most.saturating_sub(count)) {
            let Some(turned) = corpus.source.description(self.places[index].image as usize)?.turned.clone() else {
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
