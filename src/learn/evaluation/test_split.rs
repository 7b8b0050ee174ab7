//! Which ground truth can test the labels, and what may be trained on beside it.

use super::{Evaluation, EvaluationMethod};
use crate::Result;
use crate::features::FeatureSource;
use crate::labels::{ClassId, IGNORED, Layer};
use crate::model::Model;
use crate::train::{LabelledImage, TrainingSpec, near_duplicates};
use serde::{Deserialize, Serialize};
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// No group of its truths has a label in its training, unless the two are separate areas of one scene.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestSplit {
    pub training: TrainingSpec,
    pub truths: Vec<LabelledImage>,
    /// The images whose labels were left out of the training. With none, the project's own model is the one to test.
    pub left_out: usize,
    /// The tested images that teach as well, in other places.
    pub shared: Vec<usize>,
}

impl TestSplit {
    /// A few labels must not cost the test its images, so where the other images teach more, and every class, all of
    /// the `truths` are kept. Otherwise those of the labelled groups go. `None` if none is left.
    pub fn new(mut training: TrainingSpec, truths: Vec<LabelledImage>) -> Option<Self> {
        let mut left_out = 0;
        let mut shared = Vec::new();
        let layers: HashMap<usize, &Layer> = truths.iter().map(|truth| (truth.image, &*truth.layer)).collect();
        for taught in &mut training.labelled_images {
            let Some(truth) = layers.get(&taught.image).filter(|truth| lies_apart(&taught.layer, truth)) else {
                continue;
            };
            let outside = taught.layer.combine(truth, |label, truth| label.filter(|_| truth.is_none()));
            left_out += usize::from(outside != *taught.layer);
            taught.layer = Arc::new(outside);
            shared.push(taught.image);
        }
        let (scenes, mut truths): (Vec<_>, Vec<_>) =
            truths.into_iter().partition(|truth| shared.contains(&truth.image));
        let tested: HashSet<u32> = truths.iter().map(|image| image.group).collect();
        let (inside, outside): (Vec<_>, Vec<_>) = teaching(&training).partition(|image| tested.contains(&image.group));
        let pixels = |images: &[&LabelledImage]| images.iter().copied().flat_map(labels).map(|(_, n)| n).sum::<u64>();
        let classes = |images: &[&LabelledImage]| -> HashSet<ClassId> {
            images.iter().copied().flat_map(labels).map(|(class, _)| class).collect()
        };
        if !inside.is_empty() && pixels(&inside) < pixels(&outside) && classes(&inside).is_subset(&classes(&outside)) {
            left_out += inside.len();
            training.labelled_images.retain(|image| !tested.contains(&image.group));
        } else {
            let taught: HashSet<u32> = inside.iter().map(|image| image.group).collect();
            truths.retain(|image| !taught.contains(&image.group));
        }
        truths.extend(scenes);
        (!truths.is_empty()).then_some(Self { training, truths, left_out, shared })
    }

    /// The `model` is one of [`Self::training`].
    pub fn evaluate(&self, model: &Model, source: &dyn FeatureSource) -> Result<Evaluation> {
        let evaluation = super::test(model, &self.training.classes, &self.truths, source)?;
        let taught: Vec<_> = teaching(&self.training).cloned().collect();
        let apart: Vec<_> = self.truths.iter().filter(|truth| !self.shared.contains(&truth.image)).cloned().collect();
        let images = self.truths.len();
        Ok(Evaluation {
            method: match self.shared.len() {
                0 => EvaluationMethod::TestSet { images, left_out: self.left_out },
                shared => EvaluationMethod::TestAreas { images, shared },
            },
            near_duplicates: near_duplicates::between((&apart, source), (&taught, source))?,
            ..evaluation
        })
    }
}

/// Whether the truth is of test areas beside the labels, and not a mask of all that they were drawn on.
pub fn lies_apart(labels: &Layer, truth: &Layer) -> bool {
    let pixels = |layer: &Layer| {
        layer.rects().filter(|(_, label)| label.class != IGNORED).map(|(rect, _)| rect.pixels()).sum::<u64>()
    };
    2 * pixels(&labels.combine(truth, |label, truth| truth.and(label))) < pixels(labels)
}

fn teaching(spec: &TrainingSpec) -> impl Iterator<Item = &LabelledImage> {
    spec.labelled_images.iter().filter(|image| labels(image).next().is_some())
}

/// The class and the pixels of each part of the image that teaches something.
fn labels(image: &LabelledImage) -> impl Iterator<Item = (ClassId, u64)> {
    image.layer.rects().filter(|(_, label)| label.class != IGNORED).map(|(rect, label)| (label.class, rect.pixels()))
}
