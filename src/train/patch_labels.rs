//! Each image's labels patch by patch, and the groups that may be held out from each other.

use crate::features::FeatureSource;
use crate::labels::{ClassId, IGNORED, Label, Layer, Layout, Origin};
use crate::{Result, work};
use itertools::{Itertools, iproduct};
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// A recording that cannot be held out whole is cut into this many stretches, so that most of it always trains.
const STRETCHES: usize = 4;

/// The labels of one image, in its own pixels.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LabelledImage {
    /// Its index in the source of features.
    pub image: usize,
    /// Images of one group are too alike to test each other.
    pub group: u32,
    /// Orders the images of a group in time.
    pub moment: i64,
    pub layout: Layout,
    pub layer: Arc<Layer>,
}

impl LabelledImage {
    /// The images without any label that lies on their empty pixels.
    pub fn on_data(images: &[Self], source: &dyn FeatureSource) -> Result<Vec<Self>> {
        let erased =
            |image: &Self| Ok(Self { layer: source.empty_pixels(image.image)?.erased_from(&image.layer), ..*image });
        images.iter().map(erased).collect()
    }
}

/// The labels of one image patch by patch, without what is ignored.
#[derive(Clone, Debug)]
pub struct PatchLabels {
    pub image: usize,
    pub group: u32,
    pub cols: usize,
    pub labels: Vec<Option<Label>>,
}

/// What the groups of some [`PatchLabels`] are.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Grouping {
    /// Those of the images.
    Groups,
    /// A class lay in a single group, which was cut by time.
    StretchesOfTime,
    /// There is one image, so only parts of it can be held out.
    Regions,
}

impl PatchLabels {
    /// One for each image with a label. A recording that is all there is of a class is cut into stretches.
    pub fn of(images: &[LabelledImage]) -> (Vec<Self>, Grouping) {
        let read = |thin: &[ClassId]| work::map(images.len(), |index| Self::read(&images[index], thin));
        let mut all = read(&[]);
        let thin = thin_classes(images, &all);
        if !thin.is_empty() {
            all = read(&thin);
        }
        let with_labels = images.iter().zip(all).filter(|(_, own)| own.labels.iter().any(Option::is_some));
        let (sources, mut all): (Vec<&LabelledImage>, Vec<Self>) = with_labels.unzip();
        if sources.len() == 1 && !sources[0].layout.whole {
            return (all, Grouping::Regions);
        }

        // Whole images are taken class by class. Images of patches hold several classes, and are taken all together.
        let mut sets: BTreeMap<Option<ClassId>, Vec<usize>> = BTreeMap::new();
        for (index, (source, own)) in sources.iter().zip(&all).enumerate() {
            let class = own.labels[0].filter(|_| source.layout.whole).map(|label| label.class);
            sets.entry(class).or_default().push(index);
        }
        let mut grouping = Grouping::Groups;
        let mut free_group = images.iter().map(|image| image.group + 1).max().unwrap_or(0);
        for mut members in sets.into_values() {
            let is_one_recording = members.len() > 1 && members.iter().map(|&index| all[index].group).all_equal();
            if is_one_recording {
                members.sort_by_key(|&index| sources[index].moment);
                for (rank, &index) in members.iter().enumerate() {
                    all[index].group = free_group + (rank * STRETCHES / members.len()) as u32;
                }
                free_group += STRETCHES as u32;
                grouping = Grouping::StretchesOfTime;
            }
        }
        (all, grouping)
    }

    pub(super) fn read(source: &LabelledImage, thin: &[ClassId]) -> Self {
        let labels = source.layer.patch_labels_keeping(&source.layout, thin);
        Self {
            image: source.image,
            group: source.group,
            cols: source.layout.grid.cols(),
            labels: labels.into_iter().map(|label| label.filter(|label| label.class != IGNORED)).collect(),
        }
    }

    /// A patch and the up to eight that touch it.
    pub fn around(&self, patch: usize) -> impl Iterator<Item = usize> + use<> {
        let cols = self.cols;
        let near = |at: usize, len: usize| at.saturating_sub(1)..len.min(at + 2);
        iproduct!(near(patch / cols, self.labels.len() / cols), near(patch % cols, cols))
            .map(move |(y, x)| y * cols + x)
    }

    /// Each at least once.
    pub fn classes(&self) -> impl Iterator<Item = ClassId> {
        self.labels.iter().flatten().map(|label| label.class).dedup()
    }

    pub fn are_all_direct(&self) -> bool {
        self.labels.iter().flatten().all(|label| label.origin == Origin::Direct)
    }
}

/// The classes that win no patch in most of the images where they are labelled directly.
fn thin_classes(images: &[LabelledImage], all: &[PatchLabels]) -> Vec<ClassId> {
    let mut leads: BTreeMap<ClassId, isize> = BTreeMap::new();
    for (image, own) in images.iter().zip(all).filter(|(image, _)| !image.layout.whole) {
        let winners: BTreeSet<ClassId> = own.classes().collect();
        let labels = image.layer.rects().map(|(_, label)| label);
        let direct = labels.filter(|label| label.is_taught_directly());
        for class in direct.map(|label| label.class).collect::<BTreeSet<_>>() {
            *leads.entry(class).or_default() += if winners.contains(&class) { 1 } else { -1 };
        }
    }
    leads.into_iter().filter(|&(_, lead)| lead <= 0).map(|(class, _)| class).collect()
}
