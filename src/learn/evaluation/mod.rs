//! Honest figures: only from groups that the classifier did not see, and never from suggested labels.

mod method;
mod test_split;
mod trial;

pub use method::EvaluationMethod;
pub use test_split::{TestSplit, lies_apart};

use super::confusion::Confusion;
use crate::features::FeatureSource;
use crate::labels::{Class, ClassId, Origin, PatchRef};
use crate::model::Model;
use crate::train::LabelledImage;
use crate::train::near_duplicates::NearDuplicates;
use crate::{Result, error, work};
use serde::{Deserialize, Serialize};
use std::collections::HashMap;
use trial::{Count, Sample, StageCounts, Trial};

/// The samples kept for each cell of the matrix, to look at.
const SHOWN_PER_CELL: usize = 60;
/// Masks are tested this many at a time, and the samples thinned in between, so that memory stays flat.
const IMAGES_AT_ONCE: usize = 64;
/// Accuracy is the main figure while labels by cluster outnumber direct ones by no more than this.
const MAX_CLUSTER_LABELS_PER_DIRECT: u64 = 4;

/// What a classifier that had not seen a labelled sample made of it. Classes are indices.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Outcome {
    pub patch_ref: PatchRef,
    pub truth: u16,
    pub predicted: u16,
    pub confidence: f32,
    pub is_direct: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Evaluation {
    pub method: EvaluationMethod,
    /// Among the tested images.
    pub near_duplicates: NearDuplicates,
    pub classes: Vec<Class>,
    /// Against direct labels: accuracy.
    pub direct: Confusion,
    /// Against labels by cluster, which follow from the features: only agreement.
    pub by_cluster: Confusion,
    /// For masks, the share of pixels right patch by patch, and then with context.
    pub stages: Option<[f32; 2]>,
    /// The most confident first.
    pub outcomes: Vec<Outcome>,
    stage_counts: StageCounts,
}

impl Evaluation {
    pub(super) fn empty(classes: &[Class], method: EvaluationMethod) -> Self {
        Self {
            method,
            near_duplicates: NearDuplicates::default(),
            classes: classes.to_vec(),
            direct: Confusion::new(classes.len()),
            by_cluster: Confusion::new(classes.len()),
            stages: None,
            outcomes: Vec::new(),
            stage_counts: StageCounts::default(),
        }
    }

    /// The sum of the parts of one evaluation, such as its folds.
    pub fn of_parts(parts: impl IntoIterator<Item = Self>) -> Result<Self> {
        let sum = parts.into_iter().reduce(|mut sum, part| {
            sum.direct.merge(&part.direct);
            sum.by_cluster.merge(&part.by_cluster);
            sum.stage_counts += part.stage_counts;
            sum.outcomes.extend(part.outcomes);
            sum
        });
        let mut sum = sum.filter(|sum| sum.direct.total() + sum.by_cluster.total() > 0).ok_or_else(|| {
            error!("there is nothing to test on: label at least two samples of a class, in different images")
        })?;
        sum.thin_outcomes();
        let StageCounts { right_by_patch, right_in_context, pixels } = sum.stage_counts;
        if pixels > 0 {
            sum.stages = Some([right_by_patch, right_in_context].map(|right| (right as f64 / pixels as f64) as f32));
        }
        Ok(sum)
    }

    /// How the figures were come by, in a sentence or two.
    pub fn description(&self) -> String {
        self.method.describe(self.near_duplicates)
    }

    /// What the matrices count.
    pub fn unit(&self) -> &'static str {
        if self.stages.is_some() { "pixels" } else { "images" }
    }

    /// Whether it is of images set aside for testing, and not of the training labels in turn.
    pub fn is_of_test_set(&self) -> bool {
        matches!(self.method, EvaluationMethod::TestSet { .. } | EvaluationMethod::TestAreas { .. })
    }

    /// Whether accuracy rests on enough labels to be the main figure, rather than agreement.
    pub fn has_enough_direct(&self) -> bool {
        MAX_CLUSTER_LABELS_PER_DIRECT * self.direct.total() >= self.by_cluster.total()
    }

    /// Adds what `model` makes of the images.
    pub(super) fn add(&mut self, model: &Model, images: &[LabelledImage], source: &dyn FeatureSource) -> Result<()> {
        let images = &LabelledImage::on_data(images, source)?;
        if model.config.unit.is_image() {
            self.add_trial(Trial::of_whole_images(model, images, source)?);
            return Ok(());
        }
        for batch in images.chunks(IMAGES_AT_ONCE) {
            let pixels: Vec<u64> = batch.iter().map(|image| image.layout.pixels()).collect();
            let run = |index: usize| Trial::of_mask(model, &batch[index], source);
            for trial in work::try_map_images(trial::STAGE, &pixels, run)? {
                self.add_trial(trial);
            }
            self.thin_outcomes();
        }
        Ok(())
    }

    fn add_trial(&mut self, trial: Trial) {
        for Count { truth, predicted, count } in trial.counts {
            if let (Some(row), Some(column)) = (self.index(truth.class), self.index(predicted)) {
                let confusion = if truth.origin == Origin::Direct { &mut self.direct } else { &mut self.by_cluster };
                confusion.add(row, column, count);
            }
        }
        self.stage_counts += trial.stage_counts;
        for Sample { patch_ref, truth, prediction } in trial.samples {
            if let (Some(row), Some(column)) = (self.index(truth.class), self.index(prediction.class)) {
                self.outcomes.push(Outcome {
                    patch_ref,
                    truth: row as u16,
                    predicted: column as u16,
                    confidence: prediction.confidence,
                    is_direct: truth.origin == Origin::Direct,
                });
            }
        }
    }

    fn index(&self, id: ClassId) -> Option<usize> {
        self.classes.iter().position(|class| class.id == id)
    }

    /// Keeps the most confident outcomes of each cell of each matrix.
    fn thin_outcomes(&mut self) {
        self.outcomes.sort_by(|a, b| b.confidence.total_cmp(&a.confidence).then(a.patch_ref.cmp(&b.patch_ref)));
        let mut seen_in_cell = HashMap::new();
        self.outcomes.retain(|outcome| {
            let seen = seen_in_cell.entry((outcome.truth, outcome.predicted, outcome.is_direct)).or_insert(0);
            *seen += 1;
            *seen <= SHOWN_PER_CELL
        });
    }
}

/// Tests a model on images that it was not trained on.
pub fn test(
    model: &Model,
    classes: &[Class],
    images: &[LabelledImage],
    source: &dyn FeatureSource,
) -> Result<Evaluation> {
    let mut evaluation = Evaluation::empty(classes, EvaluationMethod::TestSet { images: images.len(), left_out: 0 });
    evaluation.add(model, images, source)?;
    Evaluation::of_parts([evaluation])
}
