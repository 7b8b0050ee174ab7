//! Labelled samples, and how they are split so that no group is on both sides.

use crate::math::{self, Matrix, Random};
use std::collections::{BTreeMap, HashMap};

/// When examples are thinned, a class keeps at least this fraction of an even share.
const RAREST_SHARE: usize = 8;

#[derive(Clone, Debug)]
pub struct Examples {
    pub rows: Matrix,
    /// From 0 to `classes - 1`. A class may have no example.
    pub labels: Vec<u16>,
    /// Examples of one group are too alike to test each other.
    pub groups: Vec<u32>,
    /// How often the network sees each, relative to the others.
    pub weights: Vec<f32>,
    pub classes: usize,
}

impl Examples {
    /// Examples that are each a group of their own.
    pub fn new(rows: Matrix, labels: Vec<u16>) -> Self {
        let classes = labels.iter().max().map_or(0, |&last| usize::from(last) + 1);
        Self { groups: (0..labels.len() as u32).collect(), weights: vec![1.0; labels.len()], rows, labels, classes }
    }

    pub fn len(&self) -> usize {
        self.labels.len()
    }

    pub fn is_empty(&self) -> bool {
        self.labels.is_empty()
    }

    pub fn select(&self, indices: &[usize]) -> Self {
        Self {
            rows: math::select(self.rows.view(), indices),
            labels: indices.iter().map(|&index| self.labels[index]).collect(),
            groups: indices.iter().map(|&index| self.groups[index]).collect(),
            weights: indices.iter().map(|&index| self.weights[index]).collect(),
            classes: self.classes,
        }
    }

    pub fn with_rows(&self, rows: Matrix) -> Self {
        Self {
            rows,
            labels: self.labels.clone(),
            groups: self.groups.clone(),
            weights: self.weights.clone(),
            classes: self.classes,
        }
    }

    pub fn by_class(&self) -> Vec<Vec<usize>> {
        by_class(&self.labels, self.classes)
    }

    /// About `limit` of the examples, in order of class.
    pub fn capped(&self, limit: usize, random: &mut Random) -> Self {
        self.select(&stratified(&self.by_class(), limit, random))
    }

    pub fn folds(&self, count: usize, random: &mut Random) -> Vec<usize> {
        folds(&self.labels, &self.groups, count, random)
    }
}

pub fn by_class(labels: &[u16], classes: usize) -> Vec<Vec<usize>> {
    let mut members = vec![Vec::new(); classes];
    for (index, &label) in labels.iter().enumerate() {
        members[usize::from(label)].push(index);
    }
    members
}

/// About `limit` of the members. Classes keep their proportions, except that a rare one is not thinned out.
pub fn stratified<T: Clone>(classes: &[Vec<T>], limit: usize, random: &mut Random) -> Vec<T> {
    let total = classes.iter().map(Vec::len).sum::<usize>().max(1) as f64;
    let quota = |members: &[T]| {
        ((members.len() as f64 * limit as f64 / total).ceil() as usize).max(limit / (RAREST_SHARE * classes.len()))
    };
    classes.iter().flat_map(|members| random.choose(members, quota(members))).collect()
}

/// A fold for each sample. Groups stay whole, and those of one class are dealt round the folds.
pub fn folds(labels: &[u16], groups: &[u32], count: usize, random: &mut Random) -> Vec<usize> {
    let mut labels_of_groups: BTreeMap<u32, Vec<u16>> = BTreeMap::new();
    for (&group, &label) in groups.iter().zip(labels) {
        labels_of_groups.entry(group).or_default().push(label);
    }
    let mut order: Vec<_> =
        labels_of_groups.into_iter().map(|(group, labels)| (math::majority(labels), group)).collect();
    random.shuffle(&mut order);
    order.sort_by_key(|&(main_label, _)| main_label);
    let fold: HashMap<u32, usize> = order.iter().enumerate().map(|(rank, &(_, group))| (group, rank % count)).collect();
    groups.iter().map(|group| fold[group]).collect()
}

/// The indices outside and inside one fold.
pub fn split(folds: &[usize], held_out: usize) -> (Vec<usize>, Vec<usize>) {
    (0..folds.len()).partition(|&index| folds[index] != held_out)
}
