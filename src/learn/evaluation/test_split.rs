//! Which ground truth can test the labels, and what may be trained on beside it.

use super::{Evaluation, EvaluationMethod};
use crate::Result;
use crate::features::FeatureSource;
use crate::labels::{ClassId, IGNORED};
use crate::model::Model;
use crate::train::{LabelledImage, TrainingSpec, near_duplicates};
use serde::{Deserialize, Serialize};
use std::collections::HashSet;

/// No group of its truths has a label in its training.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct TestSplit {
    pub training: TrainingSpec,
    pub truths: Vec<LabelledImage>,
    /// The images whose labels were left out of the training. With none, the project's own model is the one to test.
    pub left_out: usize,
}

impl TestSplit {
    /// A few labels must not cost the test its images, so where the other images teach more, and every class, all of
    /// the `truths` are kept. Otherwise those of the labelled groups go. `None` if none is left.
    pub fn new(mut training: TrainingSpec, mut truths: Vec<LabelledImage>) -> Option<Self> {
        let tested: HashSet<u32> = truths.iter().map(|image| image.group).collect();
        let (inside, outside): (Vec<_>, Vec<_>) = teaching(&training).partition(|image| tested.contains(&image.group));
        let pixels = |images: &[&LabelledImage]| images.iter().copied().flat_map(labels).map(|(_, n)| n).sum::<u64>();
        let classes = |images: &[&LabelledImage]| -> HashSet<ClassId> {
            images.iter().copied().flat_map(labels).map(|(class, _)| class).collect()
        };
        let mut left_out = 0;
        if !inside.is_empty() && pixels(&inside) < pixels(&outside) && classes(&inside).is_subset(&classes(&outside)) {
            left_out = inside.len();
            training.labelled_images.retain(|image| !tested.contains(&image.group));
        } else {
            let taught: HashSet<u32> = inside.iter().map(|image| image.group).collect();
            truths.retain(|image| !taught.contains(&image.group));
        }
        (!truths.is_empty()).then_some(Self { training, truths, left_out })
    }

    /// The `model` is one of [`Self::training`].
    pub fn evaluate(&self, model: &Model, source: &dyn FeatureSource) -> Result<Evaluation> {
        let evaluation = super::test(model, &self.training.classes, &self.truths, source)?;
        let taught: Vec<_> = teaching(&self.training).cloned().collect();
        Ok(Evaluation {
            method: EvaluationMethod::TestSet { images: self.truths.len(), left_out: self.left_out },
            near_duplicates: near_duplicates::between((&self.truths, source), (&taught, source))?,
            ..evaluation
        })
    }
}

fn teaching(spec: &TrainingSpec) -> impl Iterator<Item = &LabelledImage> {
    spec.labelled_images.iter().filter(|image| labels(image).next().is_some())
}

/// The class and the pixels of each part of the image that teaches something.
fn labels(image: &LabelledImage) -> impl Iterator<Item = (ClassId, u64)> {
    image.layer.rects().filter(|(_, label)| label.class != IGNORED).map(|(rect, label)| (label.class, rect.pixels()))
}
